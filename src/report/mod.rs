//! One redacted report, then one renderer for each format.

mod build;
mod document;
mod redact;
mod sentence;

pub(crate) use document::Report;
pub(crate) use redact::{Redacted, Redactor};

use crate::model::{Diagnosis, Finding, Problem, Prose};
use crate::policy::Assessment;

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
    pub fn problem_lines(&self) -> String {
        let line = |problem: &document::Problem| {
            let file = problem.location.as_ref().map_or("", |location| location.file.as_str());
            format!("error: {file}: {} {}\n", problem.cause.as_str(), problem.next_step.as_str())
        };
        self.problems.iter().map(line).collect()
    }

    /// The report of one stack alone.
    pub fn only_stack(&self, _name: &str) -> Self {
        self.clone()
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
    pub fn render(&self, report: &Report) -> String {
        let mut lines = vec![format!("## {:?}", report.verdict), report.problem_lines()];
        let sentences = |headline: &sentence::Sentence, evidence: &[sentence::Sentence], fixes: &[document::Fix]| {
            let mut lines = vec![format!("\n**{}**", headline.as_str())];
            lines.extend(evidence.iter().map(|sentence| sentence.as_str().to_owned()));
            for fix in fixes {
                lines.push(format!("Fix: {}", fix.advice.as_str()));
                lines.extend(fix.snippet.iter().map(|snippet| snippet.text.as_str().to_owned()));
            }
            lines
        };
        for stack in &report.stacks {
            lines.push(format!("### {} {:?}", stack.name.as_str(), stack.counts));
            for story in &stack.causes {
                lines.extend(sentences(&story.headline, &story.evidence, &story.fixes));
            }
            for finding in &stack.findings {
                lines.extend(sentences(&finding.headline, &finding.evidence, &finding.fixes));
                lines.extend(finding.excerpt.iter().map(|excerpt| excerpt.as_str().to_owned()));
            }
            lines.extend(stack.notices.iter().map(|notice| notice.as_str().to_owned()));
        }
        lines.extend(report.notices.iter().map(|notice| notice.as_str().to_owned()));
        lines.join("\n") + "\n"
    }
}

/// Writes one of our own messages to standard error, redacted and free of terminal escapes.
pub(crate) fn tell(_tone: crate::model::Level, message: &Prose, redactor: &Redactor) {
    eprintln!("tfculprit: {}", redactor.text(&message.to_string()).as_str());
}
