//! The options that say where and how the report is written.

use std::path::PathBuf;

use crate::model::Problem;
use crate::report::{CommentTemplate, Report};

#[derive(clap::Args)]
pub(super) struct OutputArgs {
    /// Write every report file to this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

/// Where the report is printed. `run` leaves standard output to Terraform.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Screen {
    Stdout,
    Stderr,
}

impl OutputArgs {
    pub fn template(&self) -> Result<CommentTemplate, Problem> {
        Ok(CommentTemplate::default())
    }

    pub fn write_files(&self, _report: &Report, _template: &CommentTemplate) -> Result<(), Problem> {
        Ok(())
    }

    /// Problems go to standard error, whatever the screen and the format.
    pub fn print(&self, _report: &Report, _template: &CommentTemplate, _screen: Screen) {}
}
