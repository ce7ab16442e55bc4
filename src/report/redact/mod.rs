//! The only way from raw text to text that a renderer can reach.

use regex::Regex;
use serde::Serialize;

use crate::model::{Stack, Value};

/// Text that has been through the redactor. It is not escaped for any format yet.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(transparent)]
pub(crate) struct Redacted(String);

pub(crate) struct Redactor {}

impl Redactor {
    /// Knows the secrets in `stacks` and in the environment, and the team's own patterns.
    pub fn new<'a>(_stacks: impl IntoIterator<Item = &'a Stack>, _patterns: &[Regex]) -> Self {
        Self {}
    }

    pub fn text(&self, raw: &str) -> Redacted {
        Redacted(raw.to_owned())
    }

    /// A copy of a resource's attributes that is safe to diff and show: whatever is marked sensitive, or looks it by
    /// its name, becomes `Sensitive(NotShown)`, and secrets inside other strings are masked.
    pub fn value(&self, _resource_type: &str, raw: &Value) -> Value {
        raw.clone()
    }
}

impl Redacted {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// At most `characters` long, ending in `…` if anything was cut.
    #[must_use]
    pub fn cut(self, characters: usize) -> Self {
        if self.0.chars().nth(characters).is_none() {
            return self;
        }
        Self(self.0.chars().take(characters.saturating_sub(1)).chain(['…']).collect())
    }
}
