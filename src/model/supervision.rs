//! What `tfculprit run` saw and did itself, beyond the child's output.

#[derive(Clone, Debug, Default)]
pub(crate) struct Supervision {
    /// The child did not end well, whatever it printed.
    pub failed: bool,
}
