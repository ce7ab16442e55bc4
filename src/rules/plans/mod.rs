use super::Settings;
use crate::model::{Diagnosis, Finding};

pub(super) fn check(_diagnosis: &Diagnosis, _settings: &Settings) -> Vec<Finding> {
    Vec::new()
}
