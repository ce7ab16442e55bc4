//! One issue for each stack that has drifted.

use gitlab::api::projects::issues::{CreateIssue, EditIssue, IssueState, IssueStateEvent, Issues};
use serde::Deserialize;

use super::client::{FULL_PAGE, GitLab};
use super::failure::Failure;
use super::marker::Marker;
use super::merge_request::User;
use crate::model::{Level, Prose, Rule, Topic, prose};
use crate::policy::StackRulings;
use crate::report::Redacted;

const LABEL: &str = "tfculprit-drift";
/// A title holds 255 characters.
const LONGEST_NAME: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Drift {
    Found,
    Absent,
    /// The check failed, or did not cover the whole stack.
    Unknown,
}

/// The open issues that the token's user has written in a project.
pub(super) struct DriftIssues<'a> {
    gitlab: &'a GitLab,
    project: &'a str,
    own_user: u64,
    open: Vec<(Marker, Issue)>,
}

#[derive(Deserialize)]
struct Issue {
    iid: u64,
    description: Option<String>,
    author: Option<User>,
    #[serde(default)]
    web_url: String,
}

impl Drift {
    pub fn of(stack: &StackRulings, run_failed: bool) -> Self {
        let rules = || stack.rulings.iter().filter(|ruling| ruling.level > Level::Note).map(|it| it.finding.rule);
        if rules().any(|rule| matches!(rule, Rule::Drift | Rule::MassVanished)) {
            Self::Found
        } else if run_failed || rules().any(|rule| rule.topic() == Topic::Run || rule == Rule::PartialPlan) {
            Self::Unknown
        } else {
            Self::Absent
        }
    }
}

impl<'a> DriftIssues<'a> {
    pub fn read(gitlab: &'a GitLab, project: &'a str, own_user: u64) -> Result<Self, Failure> {
        let endpoint = Issues::builder().project(project).state(IssueState::Opened).author(own_user).build()?;
        let issues: Vec<Issue> = gitlab.list(&endpoint, FULL_PAGE)?;
        let own = issues.into_iter().filter(|issue| issue.author.as_ref().is_some_and(|user| user.id == own_user));
        let open = own.filter_map(|issue| Some((Marker::read(issue.description.as_deref()?)?, issue))).collect();
        Ok(Self { gitlab, project, own_user, open })
    }

    fn owned_by(&self, run: &Marker) -> Option<&(Marker, Issue)> {
        self.open.iter().find(|(marker, _)| marker.key == run.key && marker.stack == run.stack)
    }

    /// Opens, updates or closes the stack's issue, and says which.
    pub fn settle(&self, stack: Redacted, drift: Drift, run: &Marker, text: &str) -> Result<Prose, Failure> {
        let (name, description) = (stack.cut(LONGEST_NAME), run.above(text));
        let name = name.as_str();
        let Some((marker, issue)) = self.owned_by(run) else {
            return Ok(match drift {
                Drift::Found => prose!("Opened an issue for `{}`: {}", name, self.add(name, run, &description)?),
                Drift::Absent => prose!("No issue for `{}`, which has no drift.", name),
                Drift::Unknown => prose!("No issue for `{}`, which could not be checked in full.", name),
            });
        };
        if drift == Drift::Unknown || marker.is_of_later_pipeline_than(run) {
            let why = if drift == Drift::Unknown { "the check was not complete" } else { "a newer pipeline wrote it" };
            return Ok(prose!("Left the issue for `{}` as it is, since {}: {}", name, why, issue.web_url));
        }
        let mut edit = EditIssue::builder();
        edit.project(self.project).issue(issue.iid).description(description);
        if drift == Drift::Absent {
            edit.state_event(IssueStateEvent::Close);
        }
        self.gitlab.ask::<Issue>(&edit.build()?)?;
        let done = if drift == Drift::Absent { "Closed" } else { "Updated" };
        Ok(prose!("{} the issue for `{}`: {}", done, name, issue.web_url))
    }

    fn add(&self, stack: &str, run: &Marker, description: &str) -> Result<String, Failure> {
        // Mentions work in a title too, except in a code span.
        let title = format!("Terraform drift in `{}`", stack.replace(|it: char| it == '`' || it.is_control(), " "));
        let endpoint =
            CreateIssue::builder().project(self.project).title(title).description(description).label(LABEL).build()?;
        let find = || {
            let now_open = Self::read(self.gitlab, self.project, self.own_user)?.open;
            Ok(now_open.into_iter().find(|(marker, _)| marker == run).map(|(_, issue)| issue))
        };
        Ok(self.gitlab.create(&endpoint, find)?.web_url)
    }
}
