//! What `tfculprit run` saw and did itself, beyond the child's output.

use std::process::ExitStatus;
use std::time::Duration;

use super::Operation;

#[derive(Clone, Debug, Default)]
pub(crate) struct Supervision {
    /// `terraform plan`, or a script's name. Never the arguments, which may hold secrets.
    pub command: String,
    /// The child did not end well, whatever it printed.
    pub failed: bool,
    /// `None` in a report written while the child still runs.
    pub status: Option<ExitStatus>,
    pub stop: Option<Stop>,
}

#[derive(Clone, Debug)]
pub(crate) struct Stop {
    pub reason: StopReason,
    /// How long the child had run.
    pub after: Duration,
    pub force: Force,
    /// What had begun and not ended at that moment, longest first.
    pub in_flight: Vec<Operation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopReason {
    Deadline,
    /// A plan made no progress for this long.
    Stall(Duration),
    Prompt,
    /// Someone sent us the signal of this name.
    Signal(&'static str),
}

/// The hardest step that it took to stop the child.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Force {
    /// Terraform waits for calls in flight, saves the state and releases the lock.
    Interrupt,
    /// Terraform abandons calls in flight, and may leave the lock.
    SecondInterrupt,
    Kill,
}
