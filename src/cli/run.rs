//! `tfculprit run`.

use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct RunArgs {}

impl RunArgs {
    pub fn execute(self) -> ExitCode {
        ExitCode::from(2)
    }
}
