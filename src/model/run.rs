//! One Terraform command, as its logs show it.

use std::time::Duration;

use jiff::Timestamp;

use super::{Address, Location, Plan, Secrets};

#[derive(Clone, Debug, Default)]
pub(crate) struct Run {
    /// Its first line.
    pub origin: Location,
    /// The Terragrunt unit, or the `-chdir` folder, where the log names one.
    pub unit: Option<String>,
    pub command: Command,
    pub outcome: Outcome,
    /// The plan that it printed. Taken out when the stack is put together.
    pub plan: Option<Plan>,
    /// In the order they began.
    pub operations: Vec<Operation>,
    /// Planned, or seen waiting, but never begun.
    pub never_ran: Vec<Address>,
    /// Errors and warnings in the order printed, without repeats.
    pub diagnostics: Vec<Diagnostic>,
    /// Terraform or the CI system says that the command was told to stop, or was killed.
    pub interrupted: bool,
    /// The text of the prompt at which the log ends.
    pub open_prompt: Option<String>,
    /// A provider's waiter gave up on a poll that never came back, so a "last state" may be stale.
    pub grace_period_exceeded: bool,
    pub secrets: Secrets,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Command {
    Init,
    Validate,
    Plan,
    Apply,
    Destroy,
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Outcome {
    Succeeded,
    Failed,
    /// The log ends with Terraform still at work.
    #[default]
    Unfinished,
}

#[derive(Clone, Debug)]
pub(crate) struct Operation {
    pub address: Address,
    pub verb: Verb,
    pub id: Option<String>,
    pub started: Option<Timestamp>,
    /// How long it took, or had run when last seen.
    pub elapsed: Option<Duration>,
    pub state: OperationState,
    /// Where it began.
    pub origin: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Verb {
    Create,
    Update,
    Delete,
    Read,
    Refresh,
    Import,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OperationState {
    Completed,
    /// An error names it.
    Failed,
    /// It began, and the log would show its end, but does not.
    Unfinished,
    /// Plain output shows when a refresh begins and never when it ends.
    EndNotShown,
}

#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    pub is_error: bool,
    /// After `Error: `, with any lines that continue it.
    pub summary: String,
    /// The rest, line by line as printed, without the box and the source snippet.
    pub detail: String,
    /// From `with ADDRESS,`, or recovered from the operations.
    pub address: Option<Address>,
    /// From `on FILE line N`.
    pub source: Option<Location>,
    pub origin: Location,
}

impl Run {
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error)
    }
}
