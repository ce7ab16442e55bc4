//! What we know of resource types and attributes.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use serde::Deserialize;

use crate::model::{Address, Pattern};
use crate::rules::Settings;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Knowledge {
    stateful: FxHashSet<String>,
    revisions: FxHashSet<String>,
    computed: Vec<String>,
}

static KNOWLEDGE: LazyLock<Knowledge> =
    LazyLock::new(|| toml::from_str(include_str!("types.toml")).expect("the embedded list of types is valid"));
static COMPUTED: LazyLock<Vec<Pattern>> =
    LazyLock::new(|| KNOWLEDGE.computed.iter().map(|name| Pattern::new(name)).collect());

pub(crate) fn holds_data(address: &Address, settings: &Settings) -> bool {
    let kind = address.resource_type();
    let is_listed = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(kind));
    address.is_managed()
        && (KNOWLEDGE.stateful.contains(kind) || is_listed(&settings.more_stateful))
        && !is_listed(&settings.not_stateful)
}

pub(super) fn is_revision(address: &Address) -> bool {
    KNOWLEDGE.revisions.contains(address.resource_type())
}

pub(super) fn is_computed(attribute: &str) -> bool {
    COMPUTED.iter().any(|pattern| pattern.matches(attribute))
}
