use super::Settings;
use crate::model::{Diagnosis, Finding};

pub(super) fn check(_diagnosis: &Diagnosis, _settings: &Settings) -> Vec<Finding> {
    Vec::new()
}

/// What to say in a live log about an operation that has run far longer than usual, with the command to check it.
pub(crate) fn overdue_notice(
    _operation: &crate::model::Operation,
    _settings: &Settings,
) -> Option<crate::model::Prose> {
    None
}
