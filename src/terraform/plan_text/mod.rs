//! Reads a plan as Terraform prints it for people, one clean line at a time.
//!
//! Only heredocs rely on indentation, so a plan pasted without it still reads.

mod body;
mod header;
mod heading;
mod heredoc;
mod legacy;
mod token;

use std::sync::Arc;

use crate::model::{Change, Location, Plan, PlanEnding, Value};
use body::Body;
use heading::Heading;

/// What a line meant to the reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Claim {
    /// Part of the plan. It may imitate an error or a progress line, so no one else may read it.
    Plan,
    /// The line that shows the plan to be whole or failed, such as `Plan: …`, `No changes.` or `Planning failed.`
    Conclusion,
    /// The line opens another plan: finish this reader and offer the line to a new one.
    NextPlan,
    NotMine,
}

#[derive(Clone)]
pub(crate) struct PlanText {
    plan: Plan,
    open: Option<Entry>,
    /// A heading, a summary or a resource's body was seen. A lone header may be the output of a `grep`.
    is_plan: bool,
    is_errored: bool,
    is_concluded: bool,
}

/// The part of the plan that the next line may continue.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a reader holds only one")]
enum Entry {
    Resource {
        change: Change,
        is_drift: bool,
        body: Option<Body>,
    },
    Legacy(Change),
    Outputs(Body),
    /// A deferred resource or an invoked action: it has a body, but is no change of this plan.
    Other(Option<Body>),
}

impl PlanText {
    pub fn new(file: Arc<str>) -> Self {
        let mut plan = Plan { origin: Location::file(file), ..Plan::default() };
        plan.forms.text = true;
        Self { plan, open: None, is_plan: false, is_errored: false, is_concluded: false }
    }

    /// `text` has no prefix, colour or line ending, but keeps its indentation and a CR that belongs to a value.
    pub fn accept(&mut self, text: &str, line: u64) -> Claim {
        let claim = self.read(text, line);
        if matches!(claim, Claim::Plan | Claim::Conclusion) {
            self.plan.origin.line.get_or_insert(line);
        }
        claim
    }

    /// `None` if no line was part of a plan.
    pub fn finish(mut self) -> Option<Plan> {
        self.close_entry();
        self.plan.ending = match (self.is_errored, self.is_concluded) {
            (true, _) => PlanEnding::Errored,
            (false, true) => PlanEnding::Whole,
            (false, false) => PlanEnding::CutOff,
        };
        self.is_plan.then_some(self.plan)
    }

    fn read(&mut self, text: &str, line: u64) -> Claim {
        if self.body().is_some_and(|body| body.accept_heredoc_line(text)) {
            return Claim::Plan;
        }
        let trimmed = text.trim();
        if trimmed.is_empty() {
            return Claim::NotMine;
        }
        if let Some(heading) = Heading::parse(trimmed) {
            return self.read_heading(heading);
        }
        if !self.is_concluded
            && let Some(header) = header::parse(trimmed)
        {
            self.open_entry(header, line);
            return Claim::Plan;
        }
        if self.continue_entry(text, trimmed) {
            return Claim::Plan;
        }
        if !self.is_concluded
            && self.body().is_none()
            && let Some(mut change) = legacy::resource_line(trimmed)
        {
            self.close_entry();
            change.line = Some(line);
            self.open = Some(Entry::Legacy(change));
            return if self.is_plan { Claim::Plan } else { Claim::NotMine };
        }
        Claim::NotMine
    }

    fn read_heading(&mut self, heading: Heading) -> Claim {
        self.close_entry();
        let opens_a_plan =
            matches!(heading, Heading::Opening | Heading::ErroredOpening | Heading::NoChanges | Heading::Failed);
        let repeats_the_summary = self.plan.summary.is_some() && matches!(heading, Heading::Summary(_));
        if repeats_the_summary {
            return Claim::NotMine;
        }
        if opens_a_plan
            && (self.is_concluded || (self.is_plan && !self.plan.changes.is_empty() && heading != Heading::Failed))
        {
            return Claim::NextPlan;
        }
        self.is_plan = true;
        match heading {
            Heading::Opening => return Claim::Plan,
            Heading::ErroredOpening => {
                self.is_errored = true;
                return Claim::Plan;
            }
            Heading::Outputs => {
                self.open = Some(Entry::Outputs(Body::of_outputs()));
                return Claim::Plan;
            }
            Heading::Partial => {
                self.plan.deferred = self.plan.deferred.max(1);
                return Claim::Plan;
            }
            Heading::Summary(summary) => self.plan.summary = Some(summary),
            Heading::RefreshOnly => self.plan.refresh_only = true,
            Heading::Failed => self.is_errored = true,
            Heading::NoChanges | Heading::OutputsOnly => {}
        }
        if std::mem::replace(&mut self.is_concluded, true) { Claim::Plan } else { Claim::Conclusion }
    }

    fn open_entry(&mut self, header: header::Header, line: u64) {
        self.close_entry();
        self.open = Some(match header {
            header::Header::Change(change) => {
                Entry::Resource { change: Change { line: Some(line), ..change }, is_drift: false, body: None }
            }
            header::Header::Drift(change) => {
                Entry::Resource { change: Change { line: Some(line), ..change }, is_drift: true, body: None }
            }
            header::Header::Deferred => {
                self.plan.deferred += 1;
                Entry::Other(None)
            }
            header::Header::Invocation => Entry::Other(None),
        });
    }

    fn continue_entry(&mut self, text: &str, trimmed: &str) -> bool {
        let accepted = match &mut self.open {
            None => false,
            Some(Entry::Legacy(change)) => legacy::attribute_line(change, trimmed),
            Some(Entry::Outputs(body) | Entry::Other(Some(body)) | Entry::Resource { body: Some(body), .. }) => {
                body.accept(text)
            }
            Some(Entry::Other(body)) => {
                *body = header::opening_symbol(trimmed).map(Body::of_resource);
                body.is_some() || trimmed.starts_with('#')
            }
            Some(Entry::Resource { change, body, .. }) => match header::opening_symbol(trimmed) {
                Some(symbol) => {
                    header::settle_action(change, symbol);
                    *body = Some(Body::of_resource(symbol));
                    true
                }
                None => return header::read_reason(change, trimmed),
            },
        };
        self.is_plan |= accepted;
        // The list of outputs has no closing line.
        let ends_outputs = !accepted
            && matches!(self.open, Some(Entry::Outputs(_)))
            && self.body().is_some_and(|body| body.is_at_top());
        if ends_outputs || self.body().is_some_and(|body| body.is_closed()) {
            self.close_entry();
        }
        accepted
    }

    fn body(&mut self) -> Option<&mut Body> {
        match self.open.as_mut()? {
            Entry::Outputs(body) => Some(body),
            Entry::Resource { body, .. } | Entry::Other(body) => body.as_mut(),
            Entry::Legacy(_) => None,
        }
    }

    fn close_entry(&mut self) {
        let (change, is_drift) = match self.open.take() {
            None | Some(Entry::Other(_)) => return,
            Some(Entry::Outputs(body)) => {
                let (before, after) = body.finish().values;
                let removed = before.members().filter(|(name, _)| *after.get(name) == Value::Null);
                self.plan.outputs_changed += after.members().count() + removed.count();
                before
                    .members()
                    .chain(after.members())
                    .for_each(|(name, value)| self.plan.secrets.gather_from_named(name, value));
                return;
            }
            Some(Entry::Legacy(change)) => (legacy::finish(change), false),
            Some(Entry::Resource { change, is_drift, body: None }) => (change, is_drift),
            Some(Entry::Resource { change, is_drift, body: Some(body) }) => {
                let body::Diff { values: (before, after), forcing, unseen } = body.finish();
                (Change { before, after, forcing, unseen, ..change }, is_drift)
            }
        };
        self.plan.secrets.gather_from_value(change.address.resource_type(), &change.before);
        self.plan.secrets.gather_from_value(change.address.resource_type(), &change.after);
        if is_drift { &mut self.plan.drift } else { &mut self.plan.changes }.push(change);
    }
}

#[cfg(test)]
mod tests;
