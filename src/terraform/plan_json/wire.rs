//! The parts of the plan JSON that we read. Values stay borrowed text until a change needs them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::model::Value;

#[derive(Deserialize)]
pub(super) struct Document<'a> {
    pub format_version: Option<String>,
    pub terraform_version: Option<String>,
    pub variables: Option<BTreeMap<String, Output>>,
    #[serde(borrow)]
    pub planned_values: Option<PlannedValues<'a>>,
    #[serde(borrow)]
    pub resource_changes: Option<Vec<Entry<'a>>>,
    #[serde(borrow)]
    pub resource_drift: Option<Vec<Entry<'a>>>,
    pub deferred_changes: Option<Vec<IgnoredAny>>,
    #[serde(borrow)]
    pub output_changes: Option<BTreeMap<String, Delta<'a>>>,
    #[serde(borrow)]
    pub prior_state: Option<State<'a>>,
    pub configuration: Option<Value>,
    pub errored: Option<bool>,
    pub complete: Option<bool>,
}

#[derive(Deserialize)]
pub(super) struct PlannedValues<'a> {
    #[serde(borrow)]
    pub outputs: Option<&'a RawValue>,
}

/// Also a variable, which has no `sensitive`.
#[derive(Deserialize)]
pub(super) struct Output {
    #[serde(default)]
    pub value: Value,
    #[serde(default)]
    pub sensitive: bool,
}

#[derive(Deserialize)]
pub(super) struct Entry<'a> {
    #[serde(borrow)]
    pub address: Cow<'a, str>,
    pub previous_address: Option<String>,
    pub deposed: Option<String>,
    #[serde(borrow)]
    pub change: Delta<'a>,
    pub action_reason: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Delta<'a> {
    #[serde(borrow)]
    pub actions: Vec<&'a str>,
    pub before: Option<&'a RawValue>,
    pub after: Option<&'a RawValue>,
    pub after_unknown: Option<&'a RawValue>,
    pub before_sensitive: Option<&'a RawValue>,
    pub after_sensitive: Option<&'a RawValue>,
    pub replace_paths: Option<Vec<Vec<Value>>>,
    pub importing: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct State<'a> {
    #[serde(borrow)]
    pub values: Option<StateValues<'a>>,
}

#[derive(Deserialize)]
pub(super) struct StateValues<'a> {
    #[serde(borrow)]
    pub outputs: Option<&'a RawValue>,
    #[serde(borrow)]
    pub root_module: Option<StateModule<'a>>,
}

#[derive(Deserialize)]
pub(super) struct StateModule<'a> {
    #[serde(default)]
    pub address: String,
    #[serde(borrow)]
    pub resources: Option<Vec<StateResource<'a>>>,
    #[serde(borrow)]
    pub child_modules: Option<Vec<StateModule<'a>>>,
}

#[derive(Deserialize)]
pub(super) struct StateResource<'a> {
    #[serde(borrow, default)]
    pub address: Cow<'a, str>,
    pub index: Option<&'a RawValue>,
    pub values: Option<&'a RawValue>,
    pub sensitive_values: Option<&'a RawValue>,
    pub depends_on: Option<&'a RawValue>,
    #[serde(default)]
    pub tainted: bool,
    pub deposed_key: Option<IgnoredAny>,
}
