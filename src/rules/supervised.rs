//! What only `tfculprit run` knows: how the child ended, and why we stopped it.

use crate::model::{Finding, Stack};

pub(super) fn amend(_stack: &Stack, _findings: &mut Vec<Finding>) {}
