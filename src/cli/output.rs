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

    pub fn write_files(&self, report: &Report, template: &CommentTemplate) -> Result<(), Problem> {
        let Some(out) = &self.out else { return Ok(()) };
        let write = || {
            std::fs::create_dir_all(out)?;
            std::fs::write(out.join("report.json"), serde_json::to_vec_pretty(report)?)?;
            std::fs::write(out.join("report.md"), template.render(report))
        };
        write().map_err(|error| Problem {
            location: None,
            cause: crate::model::prose!("Cannot write to `{}`: {}.", out.display(), error),
            next_step: crate::model::prose!("Give `--out` a folder that this job may write to."),
        })
    }

    /// Problems go to standard error, whatever the screen and the format.
    pub fn print(&self, report: &Report, template: &CommentTemplate, screen: Screen) {
        match screen {
            Screen::Stdout => print!("{}", template.render(report)),
            Screen::Stderr => eprint!("{}", template.render(report)),
        }
        eprint!("{}", report.problem_lines());
    }
}
