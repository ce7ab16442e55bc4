//! Reads the output of `terraform show -json PLAN`.

use crate::model::{Location, Plan};

#[derive(Debug)]
pub(crate) enum NotAPlan {
    /// Broken, cut off (`is_eof`), nested too deep, or with a wrong type where a plan has a known key.
    Json(serde_json::Error),
    /// Whole JSON, but something else: a state, GitLab's three counts, a report.
    OtherJson,
}

/// Reads the JSON document that `text` starts with, and says how many bytes it took. Anything may follow it.
pub(crate) fn read(_text: &str, _origin: Location) -> Result<(Plan, usize), NotAPlan> {
    Err(NotAPlan::OtherJson)
}
