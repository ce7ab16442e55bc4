//! From the artifacts on the command line to stacks.

use std::path::{Path, PathBuf};

use super::post::JobLog;
use crate::model::{Problem, Stack};
use crate::report::EarlierStack;

#[derive(clap::Args)]
pub(super) struct LoadArgs {
    /// Plans, logs and earlier reports: files, folders, or - for standard input
    #[arg(value_name = "ARTIFACT")]
    artifacts: Vec<PathBuf>,
}

/// Everything that there is to judge.
#[derive(Default)]
pub(super) struct Loaded {
    pub stacks: Vec<Stack>,
    pub earlier: Vec<EarlierStack>,
    pub skipped: Vec<String>,
    pub problems: Vec<Problem>,
}

impl LoadArgs {
    /// `job_logs` is `Some` under `--failed-jobs`.
    pub fn load(
        &self,
        _stack: Option<&str>,
        _out: Option<&Path>,
        _job_logs: Option<Result<Vec<JobLog>, Problem>>,
    ) -> Loaded {
        Loaded::default()
    }
}
