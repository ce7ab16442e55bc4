//! `tfculprit explain`.

use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct ExplainArgs {}

impl ExplainArgs {
    pub fn execute(self) -> ExitCode {
        ExitCode::from(2)
    }
}
