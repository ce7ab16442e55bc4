//! What a reader is told first.

use std::cmp::Reverse;

use crate::model::{Rule, Topic};
use crate::report::document::{Finding, Level, Stack, Story};
use crate::report::sentence::Sentence;

/// Something that is told in full: headline, evidence and fix.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Finding(&'a Finding),
    Story(&'a Story),
}

impl Subject<'_> {
    pub fn headline(&self) -> &Sentence {
        match self {
            Self::Finding(finding) => &finding.headline,
            Self::Story(story) => &story.headline,
        }
    }
}

/// The worst first. At one level: why the run failed, then why the plan destroys, then the rest.
pub(super) fn subjects(stack: &Stack) -> Vec<Subject<'_>> {
    let findings = stack.findings.iter().filter(|finding| !is_brief(finding, stack));
    let mut subjects: Vec<_> = findings.map(Subject::Finding).chain(stack.causes.iter().map(Subject::Story)).collect();
    // A merging job may have judged the findings anew, so a story's own level only orders it among the stories.
    let story_ceiling = briefs(stack).map(|finding| finding.level).max().unwrap_or(Level::Note);
    let top_story = stack.causes.iter().map(|story| story.level).max().flatten();
    subjects.sort_by_key(|subject| match subject {
        Subject::Finding(finding) => match Rule::from_id(&finding.rule) {
            Some(Rule::StateNotSaved) => (Reverse(Level::Block), 0),
            Some(rule) if rule.topic() == Topic::Run || rule == Rule::MassVanished => (Reverse(finding.level), 1),
            _ => (Reverse(finding.level), 3),
        },
        Subject::Story(story) if story.level == top_story => (Reverse(story_ceiling), 2),
        Subject::Story(story) => (Reverse(story.level.unwrap_or(Level::Note).min(story_ceiling)), 4),
    });
    subjects
}

/// The findings that need only a line, since the stories explain them.
pub(super) fn briefs(stack: &Stack) -> impl Iterator<Item = &Finding> {
    stack.findings.iter().filter(|finding| is_brief(finding, stack))
}

fn is_brief(finding: &Finding, stack: &Stack) -> bool {
    !stack.causes.is_empty() && finding.follows_from_stories()
}
