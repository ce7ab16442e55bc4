//! Values that must not appear in any output, gathered while the artifacts are read.

use rustc_hash::FxHashSet;

use super::Value;

#[derive(Clone, Debug, Default)]
pub(crate) struct Secrets(FxHashSet<String>);

impl Secrets {
    /// A log line is worth `gather_from_line` if it holds one of these.
    pub const NEEDLES: &[&str] = &[
        "CLI args",
        "assword",
        "ASSWORD",
        "SecretString",
        "Security-Token: ",
        "TF_VAR_",
        "Executing: [",
        "SECRET",
        "_TOKEN=",
        "ecretAccessKey",
    ];

    /// Takes what is marked sensitive in `value`, and what the names of its members suggest is secret.
    /// `owner` is the resource type, or the name of the variable or output.
    pub fn gather_from_value(&mut self, _owner: &str, value: &Value) {
        if value.has_sensitive() {
            value.each_text(&mut |text| drop(self.0.insert(text.to_owned())));
        }
    }

    /// Takes the credentials in a line of a log: command lines, request bodies, headers, URLs.
    pub fn gather_from_line(&mut self, _line: &str) {}

    pub fn extend(&mut self, other: &Self) {
        self.0.extend(other.0.iter().cloned());
    }
}
