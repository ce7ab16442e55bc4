//! The options that say where the report is posted.

use std::path::Path;

use crate::model::{Diagnosis, Problem};
use crate::policy::Assessment;
use crate::report::{CommentTemplate, Links, Redactor, Report};

#[derive(clap::Args)]
pub(super) struct PostArgs {}

/// The log of a failed job of this pipeline.
pub(super) struct JobLog {
    pub job_name: String,
    pub bytes: Vec<u8>,
}

/// One run's dealings with GitLab.
pub(super) struct Poster {}

impl PostArgs {
    /// From the environment alone.
    pub fn links(&self, _out: Option<&Path>) -> Links {
        Links::default()
    }

    pub fn failed_job_logs(&self) -> Result<Vec<JobLog>, Problem> {
        Ok(Vec::new())
    }

    pub fn poster(&self, _diagnoses: &[Diagnosis]) -> Poster {
        Poster {}
    }
}

impl Poster {
    /// Reads the merge request and applies its sign-off. Says whether the assessment changed.
    pub fn review(&mut self, _assessment: &mut Assessment) -> bool {
        false
    }

    /// Posts, and says on standard error what came of it. False if `--post always` could not be honoured.
    pub fn post(
        self,
        _report: &Report,
        _assessment: &Assessment,
        _template: &CommentTemplate,
        _redactor: &Redactor,
    ) -> bool {
        true
    }
}
