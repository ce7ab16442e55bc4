//! Bytes to clean lines.

pub(crate) mod files;
pub(crate) mod lines;
pub(crate) mod repository;
