//! The options that choose the policy.

use crate::model::Problem;
use crate::policy::Policy;

#[derive(clap::Args)]
pub(super) struct PolicyArgs {}

impl PolicyArgs {
    pub fn load(&self) -> Result<Policy, Problem> {
        Ok(Policy::default())
    }
}
