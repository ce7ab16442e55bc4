//! What a rule has to say. Rules state facts; `policy` decides what they cost.

use std::fmt;
use std::sync::Arc;

use super::{Action, Address, Prose, Rule};

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub rule: Rule,
    /// The resources at fault, never those that only wait for them.
    pub subjects: Vec<Subject>,
    /// One sentence that says what is wrong.
    pub headline: Prose,
    /// How we know and what follows, the most telling first.
    pub evidence: Vec<Prose>,
    /// Terraform's own words, uncut.
    pub excerpt: Option<String>,
    /// The best one first.
    pub fixes: Vec<Fix>,
    pub certainty: Certainty,
    /// Where the artifact shows it.
    pub artifact: Option<Location>,
    /// Where the code has it.
    pub source: Option<Location>,
    pub standing: Standing,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Subject {
    pub address: Address,
    /// What the plan or the run does to it.
    pub action: Option<Action>,
}

/// Whether there is still something to stop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Standing {
    #[default]
    Open,
    /// The plan has been applied to the end, so the finding can only warn.
    Applied,
    /// The same command succeeded later, so the finding is a note.
    Recovered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Certainty {
    Unknown,
    Likely,
    Proven,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fix {
    pub advice: Prose,
    pub snippet: Option<Snippet>,
}

/// Lines to paste. Whoever builds one quotes artifact text for its language.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Snippet {
    /// A code fence's language: `sh`, `hcl`, `toml` or `text`.
    pub language: String,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Location {
    /// An artifact as the user named it, or a source file relative to the repository.
    pub file: Arc<str>,
    pub line: Option<u64>,
}

/// Why something could not be judged. Any problem makes the verdict `error`.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub location: Option<Location>,
    pub cause: Prose,
    pub next_step: Prose,
}

impl Finding {
    pub fn new(rule: Rule, headline: Prose) -> Self {
        Self {
            rule,
            subjects: Vec::new(),
            headline,
            evidence: Vec::new(),
            excerpt: None,
            fixes: Vec::new(),
            certainty: Certainty::Proven,
            artifact: None,
            source: None,
            standing: Standing::Open,
        }
    }
}

impl Certainty {
    pub fn id(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Likely => "likely",
            Self::Proven => "proven",
        }
    }
}

impl Fix {
    pub fn advice(advice: Prose) -> Self {
        Self { advice, snippet: None }
    }

    pub fn ignore_changes(advice: Prose, attributes: &[&str]) -> Self {
        Self::paste(advice, "hcl", format!("lifecycle {{\n  ignore_changes = [{}]\n}}", attributes.join(", ")))
    }

    pub fn paste(advice: Prose, language: &str, text: String) -> Self {
        Self { advice, snippet: Some(Snippet { language: language.to_owned(), text }) }
    }
}

/// `text` as one word of a POSIX shell command.
pub(crate) fn shell_word(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./:=,@+".contains(&byte);
    if !text.is_empty() && text.bytes().all(is_plain) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

impl Location {
    pub fn file(file: impl Into<Arc<str>>) -> Self {
        Self { file: file.into(), line: None }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(formatter, ":{line}"))
    }
}
