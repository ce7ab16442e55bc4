//! Redacted prose, kept as one string with its code spans between backticks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Redactor;
use crate::model::{Prose, Span};

const LONGEST_CODE: usize = 300;
const LONGEST_WORDS: usize = 1_000;

/// Plain text in which backticks enclose code, as in Markdown. Nothing else in it is markup.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub(super) struct Sentence(String);

impl Sentence {
    pub fn new(prose: &Prose, redactor: &Redactor) -> Self {
        let spans = prose.0.iter().map(|span| match span {
            Span::Words(words) => redactor.text(words).cut(LONGEST_WORDS).as_str().replace('`', "'"),
            Span::Code(code) => code_span(redactor.text(code).cut(LONGEST_CODE).as_str()),
        });
        Self(spans.collect())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn prose(&self) -> Prose {
        let (mut spans, mut rest) = (Vec::new(), self.0.as_str());
        while let Some((words, code, after)) = split_at_code(rest) {
            spans.extend([Span::Words(words.to_owned()), Span::Code(code.to_owned())]);
            rest = after;
        }
        spans.push(Span::Words(rest.to_owned()));
        spans.retain(|span| !matches!(span, Span::Words(words) if words.is_empty()));
        Prose(spans)
    }
}

fn split_at_code(text: &str) -> Option<(&str, &str, &str)> {
    let (words, rest) = text.split_at(text.find('`')?);
    let (fence, rest) = rest.split_at(rest.find(|c| c != '`')?);
    let (code, after) = rest.split_once(fence)?;
    Some((words, code.strip_prefix(' ').and_then(|code| code.strip_suffix(' ')).unwrap_or(code), after))
}

/// `code` between backticks that nothing in it can close.
pub(super) fn code_span(code: &str) -> String {
    let code = if code.is_empty() { "\"\"" } else { code };
    let fence = "`".repeat(longest_backtick_run(code) + 1);
    let padding = if code.starts_with(['`', ' ']) || code.ends_with('`') { " " } else { "" };
    format!("{fence}{padding}{code}{padding}{fence}")
}

pub(super) fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
