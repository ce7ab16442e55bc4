//! Plain functions from the model to findings.

pub(crate) mod errors;
mod hangs;
mod plans;
mod settings;
mod supervised;

pub(crate) use plans::{holds_data, notices as plan_notices};
pub(crate) use settings::*;

use crate::model::{Diagnosis, Finding};

type Check = fn(&Diagnosis, &Settings) -> Vec<Finding>;

const CHECKS: &[Check] = &[errors::check, hangs::check, plans::check];

pub(crate) fn evaluate(diagnosis: &Diagnosis, settings: &Settings) -> Vec<Finding> {
    let mut findings = CHECKS.iter().flat_map(|check| check(diagnosis, settings)).collect();
    supervised::amend(&diagnosis.stack, &mut findings);
    findings
}
