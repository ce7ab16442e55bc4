//! The one log parser, for files and live runs alike. It does no I/O.

use std::sync::Arc;

use jiff::Timestamp;

use crate::model::{Operation, Problem, Run};

#[derive(Clone)]
pub(crate) struct LogParser {}

/// What a log held. No run and no problem means that nothing in it was Terraform's.
#[derive(Debug, Default)]
pub(crate) struct Log {
    pub runs: Vec<Run>,
    /// Parts that were Terraform's but could not be read, such as a cut-off JSON plan.
    pub problems: Vec<Problem>,
}

impl LogParser {
    /// A JSON plan printed into the log may be `plan_limit` bytes long. Any other overlong line is cut.
    pub fn new(_file: Arc<str>, _plan_limit: u64) -> Self {
        Self {}
    }

    /// Takes the next piece of the log: UTF-8, perhaps invalid, cut anywhere.
    pub fn feed(&mut self, _bytes: &[u8]) {}

    /// In a live run: the time of what is fed next.
    pub fn set_time(&mut self, _now: Timestamp) {}

    /// Grows whenever the log shows work being done. Lines that only say "still waiting" do not count.
    pub fn progress(&self) -> u64 {
        0
    }

    /// The log so far ends at a prompt.
    pub fn is_at_prompt(&self) -> bool {
        false
    }

    /// Terraform has printed `Interrupt received`.
    pub fn saw_interrupt(&self) -> bool {
        false
    }

    /// Operations that have begun and not ended.
    pub fn running(&self) -> Vec<Operation> {
        Vec::new()
    }

    pub fn finish(self) -> Log {
        Log::default()
    }
}

/// Joins the runs of one stack's logs, given log by log: a console log and its TF_LOG file tell of the same command.
pub(crate) fn merge_runs(logs: Vec<Vec<Run>>) -> Vec<Run> {
    logs.into_iter().flatten().collect()
}
