//! How long each type of resource takes, and how to ask its cloud what is wrong.

use std::sync::LazyLock;

use serde::Deserialize;

use super::template::FixTemplate;
use crate::model::{Pattern, Verb};

static TYPES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        entry: Vec<Entry>,
    }
    toml::from_str::<File>(include_str!("data/types.toml")).expect("a test reads the types").entry
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    #[serde(deserialize_with = "patterns")]
    types: Vec<Pattern>,
    create: Option<Minutes>,
    update: Option<Minutes>,
    delete: Option<Minutes>,
    cloud: Option<String>,
    failed_create: Option<FailedCreate>,
    ask: Option<FixTemplate>,
    #[serde(default)]
    create_checks: Vec<FixTemplate>,
    #[serde(default)]
    update_checks: Vec<FixTemplate>,
    #[serde(default)]
    delete_checks: Vec<FixTemplate>,
    more_time: Option<FixTemplate>,
}

fn patterns<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Pattern>, D::Error> {
    Ok(Vec::<String>::deserialize(deserializer)?.iter().map(|pattern| Pattern::new(pattern)).collect())
}

/// From and to.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Minutes(pub u64, pub u64);

/// Where a create that was accepted, and then failed or timed out, leaves the resource.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum FailedCreate {
    /// The provider records the id before it waits.
    Tainted,
    /// The provider records the id only after the wait.
    NotInState,
    /// The resource only waits, and makes no object.
    Nothing,
}

/// Each thing comes from the first entry that matches the type and has it, so a cloud's entry fills in for its types.
pub(super) struct ResourceType(Vec<&'static Entry>);

impl ResourceType {
    pub fn named(name: &str) -> Self {
        Self(TYPES.iter().filter(|entry| entry.types.iter().any(|pattern| pattern.matches(name))).collect())
    }

    pub fn usual(&self, verb: Verb) -> Option<Minutes> {
        self.0.iter().find_map(|entry| match verb {
            Verb::Create => entry.create,
            Verb::Update => entry.update,
            Verb::Delete => entry.delete,
            _ => None,
        })
    }

    pub fn cloud(&self) -> Option<&'static str> {
        self.0.iter().find_map(|entry| entry.cloud.as_deref())
    }

    pub fn failed_create(&self) -> Option<FailedCreate> {
        self.0.iter().find_map(|entry| entry.failed_create)
    }

    /// The commands that show the resource's status and the cloud's reason, the most particular first.
    pub fn ways_to_ask(&self) -> impl Iterator<Item = &'static FixTemplate> {
        self.0.iter().filter_map(|entry| entry.ask.as_ref())
    }

    pub fn checks(&self, verb: Verb) -> impl Iterator<Item = &'static FixTemplate> {
        self.0.iter().flat_map(move |entry| match verb {
            Verb::Update => &entry.update_checks,
            Verb::Delete => &entry.delete_checks,
            _ => &entry.create_checks,
        })
    }

    pub fn more_time(&self) -> Option<&'static FixTemplate> {
        self.0.iter().find_map(|entry| entry.more_time.as_ref())
    }
}

#[cfg(test)]
mod tests {
    use super::super::facts::exists;
    use super::super::template::Template;
    use super::*;

    #[test]
    fn durations_are_ranges_and_commands_use_facts_that_exist() {
        for entry in TYPES.iter() {
            assert!([entry.create, entry.update, entry.delete].iter().flatten().all(|usual| usual.0 < usual.1));
            let checks = [&entry.create_checks, &entry.update_checks, &entry.delete_checks].into_iter().flatten();
            let fixes = checks.chain(&entry.ask).chain(&entry.more_time);
            for fact in fixes.flat_map(FixTemplate::templates).flat_map(Template::facts) {
                assert!(exists(fact), "{fact}");
            }
        }
    }
}
