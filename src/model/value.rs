//! Attribute values: known, unknown, sensitive or not shown.

use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Value {
    #[default]
    Null,
    Bool(bool),
    /// As written, so that no digit is lost.
    Number(String),
    Text(String),
    List(Vec<Value>),
    /// Also a nested block, and the inside of `jsonencode(…)` in plan text. Plan text leaves out unchanged members.
    Map(BTreeMap<String, Value>),
    /// `(known after apply)`.
    Unknown,
    /// Marked sensitive. Plan JSON has the value inside; plan text has `NotShown`.
    Sensitive(Box<Value>),
    /// The artifact does not say.
    NotShown,
}

impl Value {
    /// The value under its sensitive mark, if it has one. For classifying, never for showing.
    pub fn unmarked(&self) -> &Self {
        match self {
            Self::Sensitive(inner) => inner.unmarked(),
            other => other,
        }
    }

    /// A member of a map; `Null` if there is none.
    pub fn get(&self, name: &str) -> &Self {
        match self.unmarked() {
            Self::Map(members) => members.get(name).unwrap_or(&Self::Null),
            _ => &Self::Null,
        }
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &Self)> {
        let members = match self.unmarked() {
            Self::Map(members) => Some(members),
            _ => None,
        };
        members.into_iter().flatten().map(|(name, value)| (name.as_str(), value))
    }

    pub fn text(&self) -> Option<&str> {
        match self.unmarked() {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Whether `test` holds for this value or one at any depth below it.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::List(items) => items.iter().any(|item| item.any(test)),
                Self::Map(members) => members.values().any(|member| member.any(test)),
                Self::Sensitive(inner) => inner.any(test),
                _ => false,
            }
    }

    pub fn has_unknown(&self) -> bool {
        self.any(&|value| matches!(value, Self::Unknown))
    }

    pub fn has_sensitive(&self) -> bool {
        self.any(&|value| matches!(value, Self::Sensitive(_)))
    }

    /// Calls `visit` with every string at any depth, sensitive ones too.
    pub fn each_text<'a>(&'a self, visit: &mut impl FnMut(&'a str)) {
        match self {
            Self::Text(text) => visit(text),
            Self::List(items) => items.iter().for_each(|item| item.each_text(visit)),
            Self::Map(members) => members.values().for_each(|member| member.each_text(visit)),
            Self::Sensitive(inner) => inner.each_text(visit),
            _ => {}
        }
    }

    /// Null, or an empty string, list or map: providers swap these freely.
    pub fn is_empty(&self) -> bool {
        match self.unmarked() {
            Self::Null => true,
            Self::Text(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Map(members) => members.values().all(Self::is_empty),
            _ => false,
        }
    }
}

impl From<serde_json::Value> for Value {
    fn from(json: serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(flag),
            Json::Number(number) => Self::Number(number.to_string()),
            Json::String(text) => Self::Text(text),
            Json::Array(items) => Self::List(items.into_iter().map(Self::from).collect()),
            Json::Object(members) => {
                Self::Map(members.into_iter().map(|(name, member)| (name, member.into())).collect())
            }
        }
    }
}
