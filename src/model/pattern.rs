//! Wildcard patterns for addresses, types and stack names.

use wildmatch::WildMatch;

/// `*` is any text and `?` any one character. Brackets and dots mean themselves.
#[derive(Clone, Debug)]
pub(crate) struct Pattern(WildMatch);

impl Pattern {
    pub fn new(pattern: &str) -> Self {
        Self(WildMatch::new(pattern))
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.matches(text)
    }
}
