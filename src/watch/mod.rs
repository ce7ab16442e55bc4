//! The child process, its clock and its signals.
