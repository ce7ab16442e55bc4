//! One redacted report, then one renderer for each format.

mod redact;

pub(crate) use redact::{Redacted, Redactor};

use crate::model::{Diagnosis, Finding, Problem, Prose};
use crate::policy::Assessment;

pub(crate) struct Report {}

/// Everything that a report is made from.
pub(crate) struct Material<'a> {
    pub diagnoses: &'a [Diagnosis],
    pub earlier: &'a [EarlierStack],
    /// Its stacks are those of `diagnoses`, then those of `earlier`.
    pub assessment: &'a Assessment,
    /// Files in searched folders that were not artifacts.
    pub skipped: &'a [String],
    pub links: &'a Links,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Links {
    pub commit: Option<String>,
    pub job_url: Option<String>,
    /// Where the CI system will serve `report.html`.
    pub report_url: Option<String>,
}

/// A `report.json` of another job.
#[derive(Default)]
pub(crate) struct EarlierReport {
    pub stacks: Vec<EarlierStack>,
    /// What that job could not judge. It stays a problem.
    pub problems: Vec<Problem>,
}

pub(crate) struct EarlierStack {
    pub name: String,
    /// To be judged again under this job's policy.
    pub findings: Vec<Finding>,
}

impl EarlierReport {
    /// `None` if the JSON is not one of our reports.
    pub fn read(_json: &str, _file: &str) -> Option<Result<Self, Problem>> {
        None
    }
}

impl Report {
    pub fn new(_material: &Material, _redactor: &Redactor) -> Self {
        Self {}
    }

    /// The report of one stack alone.
    pub fn only_stack(&self, _name: &str) -> Self {
        Self {}
    }

    /// One line: verdict and cause.
    pub fn summary(&self) -> String {
        String::new()
    }

    /// No stack changes anything, and there is no finding or problem.
    pub fn has_no_changes(&self) -> bool {
        false
    }
}

/// The comment's Handlebars template: ours, or the team's.
#[derive(Default)]
pub(crate) struct CommentTemplate {}

impl CommentTemplate {
    /// At most 50,000 bytes, which leaves room for a marker.
    pub fn render(&self, _report: &Report) -> String {
        String::new()
    }
}

/// Writes one of our own messages to standard error, redacted and free of terminal escapes.
pub(crate) fn tell(_tone: crate::model::Level, message: &Prose, redactor: &Redactor) {
    eprintln!("tfculprit: {}", redactor.text(&message.to_string()).as_str());
}
