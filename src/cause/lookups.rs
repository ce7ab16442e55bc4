//! Tells whether a new value is what a data source now returns.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Case;
use super::edit::Edit;
use super::explanation::Why;
use crate::model::{Action, Address, Certainty, Change, Plan};

/// Beyond this many, a data source's results are matched only against whole values.
const MOST_RESULTS_SEARCHED: usize = 256;
/// These only compute from the code, so a new result is an edit and not news from outside.
const LOCAL_DATA_SOURCES: &[&str] =
    &["template_file", "cloudinit_config", "policy_document", "archive_file", "null_data_source", "local_file"];

pub(super) struct Lookups<'a> {
    case: &'a Case<'a>,
    /// The results of data sources, by block; plan text has only their ids.
    results: FxHashMap<String, FxHashSet<&'a str>>,
    ids: FxHashMap<&'a str, &'a Address>,
}

impl<'a> Lookups<'a> {
    pub fn new(case: &'a Case<'a>) -> Self {
        let plan = case.plan;
        let is_lookup = |address: &Address| {
            address.is_data() && !LOCAL_DATA_SOURCES.iter().any(|kind| address.resource_type().ends_with(kind))
        };
        let (mut results, mut ids) = (FxHashMap::<_, FxHashSet<_>>::default(), FxHashMap::default());
        // 0.13 lists a data source whose result is new as a read.
        let read = plan
            .changes
            .iter()
            .filter(|change| change.action == Action::Read)
            .map(|change| (&change.address, &change.after));
        for (address, result) in plan
            .data
            .iter()
            .map(|(address, result)| (address, result))
            .chain(read)
            .filter(|(address, _)| is_lookup(address))
        {
            let texts = results.entry(address.block()).or_default();
            result.each_text(&mut |text| _ = texts.insert(text));
            ids.extend(result.get("id").text().map(|id| (id, address)));
        }
        for (address, id) in plan.refreshed.iter().filter(|(address, _)| is_lookup(address)) {
            results.entry(address.block()).or_default().insert(id);
            ids.entry(id).and_modify(|known| *known = address.min(known)).or_insert(address);
        }
        Self { case, results, ids }
    }

    pub fn explain(&self, change: &Change, edit: &Edit) -> Option<(Why, Certainty)> {
        let ingredients = self.case.resolver.attribute(&change.address, &edit.attribute);
        let depends_on = self.case.plan.depends_on.get(&change.address.block()).map_or(&[][..], Vec::as_slice);
        let (lost, gained) = (edit.lost_texts(), edit.gained_texts());
        // A data source that gives only an unchanged part of the value, such as the account's id, is not the cause.
        let is_news = |result: &&str| {
            let is_in =
                |texts: &[&str]| texts.iter().any(|text| text == result || (result.len() > 3 && text.contains(result)));
            is_in(&gained) && !is_in(&lost)
        };
        let referred = || ingredients.targets.iter().map(|target| &target.block);
        let through_gaps = depends_on.iter().filter(|_| ingredients.has_gaps);
        if let Some(data) = referred().chain(through_gaps).find(|block| {
            self.results.get(*block).is_some_and(|results| {
                gained
                    .iter()
                    .filter_map(|text| results.get(text))
                    .chain(results.iter().take(MOST_RESULTS_SEARCHED))
                    .any(is_news)
            })
        }) {
            // The state shows that it used this data source at the last apply too.
            let is_sure =
                depends_on.contains(data) && referred().any(|block| block == data) && ingredients.variables.is_empty();
            return Some((
                Why::Lookup { data: data.clone() },
                if is_sure { Certainty::Proven } else { Certainty::Likely },
            ));
        }
        let by_id = || {
            gained
                .iter()
                .find_map(|text| self.ids.get(text))
                .filter(|_| ingredients.has_gaps)
                .map(|address| address.block())
        };
        // Plan text does not show results, so a lookup that is the value's only ingredient must do.
        let by_code = || match &ingredients.targets[..] {
            [only] if !self.case.plan.forms.json && self.results.contains_key(&only.block) => Some(only.block.clone())
                .filter(|_| {
                    ingredients.variables.is_empty()
                        && is_plain_reference(self.case.plan, &change.address, &edit.attribute)
                }),
            _ => None,
        };
        by_id().or_else(by_code).map(|data| (Why::Lookup { data }, Certainty::Likely))
    }
}

/// Whether the source gives the attribute a value from elsewhere, with no text of its own around it.
fn is_plain_reference(plan: &Plan, address: &Address, attribute: &str) -> bool {
    let text = plan.code.block(address).and_then(|block| block.attributes.get(attribute)?.text.as_deref());
    text.is_some_and(|text| !text.trim_start_matches("\"${").trim_end_matches("}\"").contains(['"', '<']))
}
