//! Reads a plan as Terraform prints it for people, one clean line at a time.

use std::sync::Arc;

use crate::model::Plan;

/// What a line meant to the reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Claim {
    /// Part of the plan. It may imitate an error or a progress line, so no one else may read it.
    Plan,
    /// The line that shows the plan to be whole or failed, such as `Plan: …`, `No changes.` or `Planning failed.`
    Conclusion,
    /// This plan is concluded and the line opens another: finish this reader and offer the line to a new one.
    NextPlan,
    NotMine,
}

#[derive(Clone)]
pub(crate) struct PlanText {}

impl PlanText {
    pub fn new(_file: Arc<str>) -> Self {
        Self {}
    }

    /// `text` has no prefix, colour or line ending, but keeps its indentation and a CR that belongs to a value.
    pub fn accept(&mut self, _text: &str, _line: u64) -> Claim {
        Claim::NotMine
    }

    /// `None` if no line was part of a plan.
    pub fn finish(self) -> Option<Plan> {
        None
    }
}
