//! The rules, and what is true of each whatever the input.

mod catalog;

pub(crate) use catalog::Rule;

/// What a finding costs. Ordered from harmless to blocking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Level {
    Note,
    Warn,
    Block,
}

/// What a rule judges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Topic {
    /// What a whole plan would do. A person can decide that it is intended.
    Plan,
    /// A command that failed or did not finish. No one can approve that.
    Run,
}

impl Rule {
    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.id() == id)
    }

    /// The error for an id that names no rule suggests the nearest one that does.
    pub fn parse(id: &str) -> Result<Self, String> {
        Self::from_id(id).ok_or_else(|| match Self::nearest(id) {
            Some(rule) => format!("there is no rule `{id}`; did you mean `{}`?", rule.id()),
            None => format!("there is no rule `{id}`; `tfculprit explain` lists the rules"),
        })
    }

    fn nearest(id: &str) -> Option<Self> {
        let id = id.to_lowercase();
        let likeness = |rule: Self| strsim::jaro_winkler(&id, rule.id());
        let nearest = Self::ALL.iter().copied().max_by(|&a, &b| likeness(a).total_cmp(&likeness(b)));
        nearest.filter(|&rule| likeness(rule) > 0.8)
    }
}

impl Level {
    pub fn id(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warn => "warn",
            Self::Block => "block",
        }
    }
}
