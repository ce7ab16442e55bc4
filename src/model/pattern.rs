//! Wildcard patterns for addresses, types and stack names.

use wildmatch::WildMatchPattern;

/// `*` is any text and `?` any one character. Brackets and dots mean themselves, and so do `\*` and `\?`.
#[derive(Clone, Debug)]
pub(crate) struct Pattern(WildMatchPattern<'\0', '\u{1}'>);

impl Pattern {
    pub fn new(pattern: &str) -> Self {
        // The crate has no escapes, so the wildcards become characters that no address holds.
        let marked = pattern.replace('*', "\0").replace('?', "\u{1}");
        Self(WildMatchPattern::new(&marked.replace("\\\0", "*").replace("\\\u{1}", "?")))
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.matches(text)
    }
}
