//! The options that choose the policy.

use std::path::PathBuf;

use crate::model::{Problem, Rule};
use crate::policy::Policy;

#[derive(clap::Args)]
pub(super) struct PolicyArgs {
    /// The config file [default: the nearest .tfculprit.toml, up to the repository's root]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// This job means it, so the rule only warns. Repeatable
    #[arg(long, value_name = "RULE", value_parser = Rule::parse, value_delimiter = ',')]
    allow: Vec<Rule>,
    /// Findings never fail the job. Unreadable input and a failed Terraform under `run` still do
    #[arg(long)]
    warn_only: bool,
}

impl PolicyArgs {
    pub fn load(&self) -> Result<Policy, Problem> {
        Ok(Policy::load(self.config.as_deref())?.lenient(&self.allow, self.warn_only))
    }
}
