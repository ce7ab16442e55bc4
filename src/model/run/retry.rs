//! Whether a later success is a retry of a failed run. A script may walk through several stacks without naming them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Command, Outcome, Run, Verb};
use crate::model::Address;

/// Where the job was, as far as its log has said.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Whereabouts {
    pub folder: Vec<String>,
    pub workspace: Option<String>,
}

/// The part of a command line that chooses what to work on. It may hold secrets, and is only ever compared.
#[derive(Clone, Debug, Default)]
pub(crate) struct Arguments {
    /// Sorted.
    pub choices: Vec<String>,
    /// The saved plan that it writes or applies.
    pub plan_file: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Retry {
    None,
    /// Nothing says whether it was the same stack, so it clears only what trying again can cure.
    Possible,
    Shown,
}

impl Run {
    /// Whether one of the stack's `later` runs did what this one failed to do.
    pub fn retry_among(&self, later: &[Self]) -> Retry {
        let touched: FxHashSet<_> = self.operations.iter().map(|operation| &operation.address).collect();
        let blamed: FxHashSet<_> = self.errors().filter_map(|error| error.address.as_ref()).collect();
        let weigh = |run: &Self| {
            let addresses = || run.operations.iter().map(|operation| &operation.address);
            let has_other_resources = !touched.is_empty()
                && (self.applying || !run.operations.is_empty())
                && !addresses().any(|address| touched.contains(address));
            // Unrelated stacks read the same data sources.
            let is_shared =
                |address: &Address| blamed.contains(address) || address.is_managed() && touched.contains(address);
            if has_other_resources || self.is_elsewhere(run) || self.has_other_ids(run) {
                Retry::None
            } else if self.command == run.command && self.arguments.is_some() && run.arguments.is_some()
                || addresses().any(is_shared)
            {
                Retry::Shown
            } else {
                Retry::Possible
            }
        };
        let successes = later.iter().filter(|run| run.outcome == Outcome::Succeeded && self.is_redone_by(run));
        successes.map(weigh).max().unwrap_or(Retry::None)
    }

    /// The log shows a change of folder, workspace or arguments between the two.
    pub fn is_elsewhere(&self, other: &Self) -> bool {
        let are_comparable = self.origin.file == other.origin.file
            || ![self, other].iter().any(|run| run.whereabouts == Whereabouts::default());
        let has_other_arguments = self.arguments.as_ref().zip(other.arguments.as_ref()).is_some_and(|(one, two)| {
            // `init` takes other options than `plan` does, and the apply of a saved plan takes none.
            let takes_choices = |run: &Self, arguments: &Arguments| match run.command {
                Command::Plan | Command::Destroy => true,
                Command::Apply => arguments.plan_file.is_none(),
                _ => false,
            };
            let are_alike = self.command == other.command && self.command != Command::Apply
                || takes_choices(self, one) && takes_choices(other, two);
            are_alike && one.choices != two.choices
                || one.plan_file.as_ref().zip(two.plan_file.as_ref()).is_some_and(|(one, two)| one != two)
        });
        are_comparable && self.whereabouts != other.whereabouts || has_other_arguments
    }

    fn is_redone_by(&self, run: &Self) -> bool {
        use Command::*;
        match (self.command, run.command) {
            // Files come in no telling order, and a lone error does not say which command it is from.
            (Unknown, _) if run.origin.file != self.origin.file => false,
            (one, other) if one == other => true,
            (Init, Plan | Apply | Destroy) | (Validate | Unknown, Plan | Apply) | (Plan, Apply) => true,
            (Unknown, Init) => self.errors().any(|error| error.detail.contains(" init")),
            // A destroy that fails looks like an apply. One that only cleans up after an apply mends nothing.
            (Apply, Destroy) | (Destroy, Apply) => self.only_deletes() && run.only_deletes(),
            _ => false,
        }
    }

    /// Two environments of the same code share every address, but no id.
    fn has_other_ids(&self, later: &Self) -> bool {
        let mut ids: FxHashMap<_, _> = self.refreshed_ids().collect();
        for written in self.operations.iter().filter(|operation| operation.verb.writes()) {
            ids.remove(&written.address);
        }
        let mut agreements =
            later.refreshed_ids().filter_map(|(address, id)| Some(*ids.get(address)? == id)).peekable();
        agreements.peek().is_some() && !agreements.any(|agrees| agrees)
    }

    fn refreshed_ids(&self) -> impl Iterator<Item = (&Address, &str)> {
        let refreshes = self.operations.iter().filter(|one| one.verb == Verb::Refresh && one.address.is_managed());
        refreshes.filter_map(|refresh| Some((&refresh.address, refresh.id.as_deref()?)))
    }

    fn only_deletes(&self) -> bool {
        let mut writes = self.operations.iter().filter(|operation| operation.verb.writes()).peekable();
        writes.peek().is_some() && writes.all(|operation| operation.verb == Verb::Delete)
    }
}
