//! Sentences that keep our own words apart from text taken out of artifacts.

use std::fmt::{self, Display};

/// One or more sentences. Text from an artifact goes into a code span, whole: `report` redacts it and only then cuts it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Prose(pub Vec<Span>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Span {
    Words(String),
    Code(String),
}

/// ``prose!("`{}` is replaced {} times", address, count)``. Only the pattern's own backticks make code spans, so no
/// argument can close one. Placeholders are positional `{}` only.
macro_rules! prose {
    ($pattern:expr $(, $argument:expr)* $(,)?) => {
        $crate::model::Prose::fill($pattern, &[$(&$argument),*])
    };
}
pub(crate) use prose;

impl Prose {
    pub fn fill(pattern: &str, arguments: &[&dyn Display]) -> Self {
        debug_assert_eq!(pattern.matches("{}").count(), arguments.len(), "{pattern}");
        let mut arguments = arguments.iter();
        let mut spans = Vec::new();
        for (position, part) in pattern.split('`').enumerate() {
            let mut pieces = part.split("{}");
            let mut text = pieces.next().unwrap_or_default().to_owned();
            for piece in pieces {
                text.extend(arguments.next().map(ToString::to_string));
                text.push_str(piece);
            }
            match position % 2 {
                0 if text.is_empty() => {}
                0 => spans.push(Span::Words(text)),
                _ => spans.push(Span::Code(text)),
            }
        }
        Self(spans)
    }

    /// For a library's or the team's own message, in which backticks mark code.
    pub fn from_backticks(text: &str) -> Self {
        let span =
            |(at, part): (usize, &str)| if at % 2 == 0 { Span::Words(part.into()) } else { Span::Code(part.into()) };
        Self(text.split('`').enumerate().map(span).collect())
    }

    /// Appends `more` with nothing in between.
    #[must_use]
    pub fn then(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    /// `a`, `b` and 3 more.
    pub fn list<T: Display>(items: impl IntoIterator<Item = T>, most: usize) -> Self {
        let mut items = items.into_iter();
        let mut parts: Vec<_> = items.by_ref().take(most).map(|item| prose!("`{}`", item)).collect();
        match items.count() {
            0 => {}
            more => parts.push(prose!("{} more", more)),
        }
        let last = parts.len().saturating_sub(1);
        parts.into_iter().enumerate().fold(Self::default(), |list, (at, part)| match at {
            0 => part,
            _ if at == last => list.then(prose!(" and ")).then(part),
            _ => list.then(prose!(", ")).then(part),
        })
    }
}

/// "1 resource", "2 resources". For nouns whose plural adds an s.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Unredacted and unescaped: not for output.
impl Display for Prose {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|span| match span {
            Span::Words(words) => formatter.write_str(words),
            Span::Code(code) => write!(formatter, "`{code}`"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_argument_cannot_close_its_code_span() {
        let spans = prose!("`{}` is {}", "a` @all `{}", 2).0;
        assert_eq!(spans, [Span::Code("a` @all `{}".into()), Span::Words(" is 2".into())]);
    }

    #[test]
    fn a_long_list_counts_the_rest() {
        assert_eq!(Prose::list(1..=5, 2).to_string(), "`1`, `2` and 3 more");
    }
}
