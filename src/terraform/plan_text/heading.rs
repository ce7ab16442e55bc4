//! The sentences that open, divide and conclude a plan.

use crate::model::Summary;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Heading {
    Opening,
    ErroredOpening,
    Outputs,
    Partial,
    Summary(Summary),
    NoChanges,
    OutputsOnly,
    RefreshOnly,
    Failed,
}

/// Only the start of each, since prose wraps to the terminal's width.
const SENTENCES: &[(&str, Heading)] = &[
    ("An execution plan has been generated", Heading::Opening),
    ("The Terraform execution plan has been generated", Heading::Opening),
    ("Note: Objects have changed outside of", Heading::Opening),
    ("Changes to Outputs:", Heading::Outputs),
    ("Note: This is a partial plan", Heading::Partial),
    ("No changes. Infrastructure is up-to-date", Heading::NoChanges),
    ("No changes. Your infrastructure", Heading::NoChanges),
    ("No changes. No objects need to be destroyed", Heading::NoChanges),
    ("No current changes. This plan requires", Heading::OutputsOnly),
    ("This plan does nothing.", Heading::NoChanges),
    ("You can apply this plan to save these new output", Heading::OutputsOnly),
    ("This is a refresh-only plan", Heading::RefreshOnly),
    ("Planning failed.", Heading::Failed),
];

/// What follows the product's name.
const PRODUCT_SENTENCES: &[(&str, Heading)] = &[
    ("used the selected providers to generate", Heading::Opening),
    ("will perform the following actions", Heading::Opening),
    ("planned the following actions, but then", Heading::ErroredOpening),
];

impl Heading {
    pub fn parse(line: &str) -> Option<Self> {
        if !line.starts_with(|first: char| first.is_ascii_uppercase()) {
            return None;
        }
        if let Some(counts) = line.strip_prefix("Plan:") {
            return summary(counts).map(Self::Summary);
        }
        let (sentences, line) = match line.strip_prefix("Terraform ").or_else(|| line.strip_prefix("OpenTofu ")) {
            Some(rest) => (PRODUCT_SENTENCES, rest),
            None => (SENTENCES, line),
        };
        sentences.iter().find(|(start, _)| line.starts_with(start)).map(|&(_, heading)| heading)
    }
}

fn summary(counts: &str) -> Option<Summary> {
    let count = |verb| counts.split([',', '.']).find_map(|part| part.trim().strip_suffix(verb)?.parse().ok());
    Some(Summary { add: count(" to add")?, change: count(" to change")?, destroy: count(" to destroy")? })
}
