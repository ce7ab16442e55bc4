//! Names the cause of one root.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Case;
use super::edit::Edit;
use super::graph::Graph;
use super::hash::{Algorithm, Proof};
use super::origin::Origins;
use super::sameness::{self, Sameness};
use super::shift::Shifts;
use crate::model::{Action, Address, Cause, Certainty, Change, Reason, Tie, Value};

/// Beyond this many, a data source's results are matched only against whole values.
const MOST_RESULTS_SEARCHED: usize = 256;
/// These only compute from the code, so a new result is an edit and not news from outside.
const LOCAL_DATA_SOURCES: &[&str] =
    &["template_file", "cloudinit_config", "policy_document", "archive_file", "null_data_source", "local_file"];
/// Attribute names under which providers and people keep the hash of a text.
const HASH_NAMES: &[&str] =
    &["user_data", "custom_data", "hash", "md5", "checksum", "etag", "script", "content", "sha1", "sha256"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Why {
    /// The old and new values mean the same.
    Same {
        sameness: Sameness,
        file: Option<String>,
        hashed: Option<Hashed>,
    },
    /// The log shows changed lines that read the same.
    Lookalike {
        file: Option<String>,
    },
    Lookup {
        data: String,
    },
    DeferredRead,
    Unstable {
        function: Option<String>,
    },
    Vanished,
    UndoesDrift,
    Tainted,
    Requested,
    Renamed,
    Shifted {
        family: usize,
    },
    Removed,
    Deposed,
    Edited,
    /// The source gives the new hash, and no other form of it the old one.
    EditedScript {
        file: Option<String>,
    },
    NowRefersTo {
        block: String,
    },
    Unknown(Gap),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Hashed {
    pub algorithm: Algorithm,
    /// The hash is of the file as it lies, and not of a text made from it.
    pub is_of_file: bool,
}

/// Where the evidence stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Gap {
    Hash,
    Sensitive,
    NoValues,
    Trigger,
    UnknownValue,
}

#[derive(Clone, Debug)]
pub(super) struct Explained {
    pub change: usize,
    pub why: Why,
    pub certainty: Certainty,
    /// The edit that the explanation is about, among the change's own.
    pub edit: Option<usize>,
    pub attributes: Vec<String>,
}

/// A block, an attribute, and its old and new value.
type SameEdit<'a> = (String, &'a str, &'a Value, &'a Value);

pub(super) struct Classifier<'a> {
    case: &'a Case<'a>,
    graph: &'a Graph,
    shifts: &'a Shifts,
    pub origins: Origins<'a>,
    drift: FxHashMap<&'a Address, &'a Change>,
    /// The results of data sources, by block; plan text has only their ids.
    lookups: FxHashMap<String, FxHashSet<&'a str>>,
    lookup_ids: FxHashMap<&'a str, &'a Address>,
    /// Thousands of instances share one script.
    scripts: FxHashMap<SameEdit<'a>, Option<(Why, Certainty)>>,
}

impl Why {
    pub fn cause(&self) -> Cause {
        match self {
            Self::Same { sameness, .. } => sameness.cause(),
            Self::Lookalike { .. } => Cause::LineEndings,
            Self::Lookup { .. } => Cause::DataSource,
            Self::DeferredRead => Cause::DeferredRead,
            Self::Unstable { .. } => Cause::UnstableValue,
            Self::Vanished | Self::UndoesDrift => Cause::Drift,
            Self::Tainted => Cause::Tainted,
            Self::Requested => Cause::Requested,
            Self::Renamed => Cause::Renamed,
            Self::Shifted { .. } => Cause::IndexShift,
            Self::Removed | Self::Deposed => Cause::Removed,
            Self::Edited | Self::EditedScript { .. } | Self::NowRefersTo { .. } => Cause::ValueChanged,
            Self::Unknown(_) => Cause::Unknown,
        }
    }

    /// Of several attributes, the highest explains the replacement: mending a lower one would not prevent it.
    fn weight(&self) -> u8 {
        match self.cause() {
            cause if cause.is_needless() => 0,
            Cause::Unknown => 1,
            Cause::DataSource => 2,
            Cause::Drift => 3,
            Cause::UnstableValue => 5,
            _ => 4,
        }
    }
}

impl<'a> Classifier<'a> {
    pub fn new(case: &'a Case<'a>, graph: &'a Graph, shifts: &'a Shifts) -> Self {
        let plan = case.plan;
        let is_lookup = |address: &Address| {
            address.is_data() && !LOCAL_DATA_SOURCES.iter().any(|kind| address.resource_type().ends_with(kind))
        };
        let (mut lookups, mut lookup_ids) = (FxHashMap::<_, FxHashSet<_>>::default(), FxHashMap::default());
        for (address, result) in plan.data.iter().filter(|(address, _)| is_lookup(address)) {
            let texts = lookups.entry(address.block()).or_default();
            result.each_text(&mut |text| _ = texts.insert(text));
            lookup_ids.extend(result.get("id").text().map(|id| (id, address)));
        }
        for (address, id) in plan.refreshed.iter().filter(|(address, _)| is_lookup(address)) {
            lookups.entry(address.block()).or_default().insert(id);
            lookup_ids.entry(id).and_modify(|known| *known = address.min(known)).or_insert(address);
        }
        let drift = plan.drift.iter().map(|entry| (&entry.address, entry)).collect();
        Self {
            case,
            graph,
            shifts,
            origins: Origins::new(case),
            drift,
            lookups,
            lookup_ids,
            scripts: FxHashMap::default(),
        }
    }

    pub fn explain(&mut self, root: usize) -> Explained {
        let case = self.case;
        let (change, edits) = (&case.plan.changes[root], &case.edits[root]);
        // Among guesses, a value that is known to change outweighs one that merely became unknown.
        let has_known = edits.are_guessed && edits.list.iter().any(Edit::has_known_difference);
        let own: Vec<_> =
            edits.list.iter().enumerate().filter(|(_, edit)| !has_known || edit.has_known_difference()).collect();
        let mut attributes: Vec<String> = own.iter().map(|(_, edit)| edit.attribute.clone()).collect();
        attributes.sort();
        attributes.dedup();
        if let Some((why, certainty)) = self.by_action(root, change) {
            return Explained { change: root, why, certainty, edit: None, attributes };
        }
        let explained = own.iter().map(|&(at, edit)| (self.by_edit(root, change, edit), at));
        let Some(((why, certainty), edit)) = explained.min_by_key(|((why, _), _)| std::cmp::Reverse(why.weight()))
        else {
            let gap = if change.after == Value::NotShown { Gap::NoValues } else { Gap::UnknownValue };
            return Explained {
                change: root,
                why: Why::Unknown(gap),
                certainty: Certainty::Unknown,
                edit: None,
                attributes,
            };
        };
        let is_one_of_several = edits.are_guessed && attributes.len() > 1;
        let is_doubtful =
            is_one_of_several || (change.action == Action::Update && !self.has_follower(root, Tie::Reference));
        let certainty = if is_doubtful { certainty.min(Certainty::Likely) } else { certainty };
        Explained { change: root, why, certainty, edit: Some(edit), attributes }
    }

    fn by_action(&self, root: usize, change: &Change) -> Option<(Why, Certainty)> {
        let proven_if = |is_sure| if is_sure { Certainty::Proven } else { Certainty::Likely };
        Some(match (&change.action, &change.reason) {
            (Action::Create, _) => (Why::Vanished, Certainty::Proven),
            (Action::Read, reason) => (
                Why::DeferredRead,
                proven_if(*reason == Some(Reason::DependencyPending) && self.has_follower(root, Tie::Dependency)),
            ),
            (_, Some(Reason::Tainted)) => (Why::Tainted, Certainty::Proven),
            (_, Some(Reason::Requested)) => (Why::Requested, Certainty::Proven),
            (_, Some(Reason::Triggered)) => (Why::Unknown(Gap::Trigger), Certainty::Unknown),
            _ if change.deposed.is_some() => (Why::Deposed, Certainty::Proven),
            _ if self.case.renames.new_of(root).is_some() => {
                (Why::Renamed, proven_if(self.case.renames.agrees_on_name(root)))
            }
            _ if let Some(family) = self.shifts.family_of(root) => {
                (Why::Shifted { family }, proven_if(self.shifts.families[family].moves.len() > 1))
            }
            (Action::Delete, _) => (Why::Removed, proven_if(!self.case.renames.may_have_twin(change))),
            _ => return None,
        })
    }

    /// Whether something follows from it by evidence at least as strong as `weakest`.
    fn has_follower(&self, root: usize, weakest: Tie) -> bool {
        let is_sure = |&child: &usize| {
            self.graph.links[child].parents.iter().any(|&(parent, tie)| parent == root && tie <= weakest)
        };
        self.graph.children[root].iter().any(is_sure)
    }

    fn by_edit(&mut self, root: usize, change: &'a Change, edit: &'a Edit) -> (Why, Certainty) {
        let ingredients = self.case.resolver.attribute(&change.address, &edit.attribute);
        if let Some((function, is_sure)) =
            ingredients.unstable.filter(|&(name, is_sure)| edit.is_unknown() || (name == "plantimestamp" && is_sure))
        {
            return (
                Why::Unstable { function: Some(function.to_owned()) },
                if is_sure { Certainty::Proven } else { Certainty::Likely },
            );
        }
        if edit.is_unknown() && !edit.has_known_difference() {
            return self.by_unknown_value(root, change, edit);
        }
        if edit.after.any(&Value::is_hidden) && !edit.has_known_difference() {
            return (Why::Unknown(Gap::Sensitive), Certainty::Unknown);
        }
        let key = (change.address.block(), edit.attribute.as_str(), &edit.before, &edit.after);
        if !self.scripts.contains_key(&key) {
            let found = self.by_likeness(change, edit).or_else(|| self.by_hash(change, edit));
            self.scripts.insert(key.clone(), found);
        }
        let by_content = self.scripts[&key].clone();
        match by_content {
            Some(needless) if needless.0.cause().is_needless() => needless,
            _ if self.undoes_drift(change, &edit.attribute) => (Why::UndoesDrift, Certainty::Proven),
            _ => self.by_lookup(change, edit).or(by_content).unwrap_or_else(|| {
                // Without the code, a new value may as well come from a lookup.
                let is_from_code = !ingredients.has_gaps
                    && !ingredients.targets.iter().any(|target| Address::lenient(&target.block).is_data());
                (Why::Edited, if is_from_code { Certainty::Proven } else { Certainty::Likely })
            }),
        }
    }

    fn by_unknown_value(&self, root: usize, change: &Change, edit: &Edit) -> (Why, Certainty) {
        if let Some(target) = self.graph.links[root].new_target {
            return (Why::NowRefersTo { block: self.case.plan.changes[target].address.block() }, Certainty::Proven);
        }
        let ingredients = self.case.resolver.attribute(&change.address, &edit.attribute);
        let is_from_plan = self.case.plan.code.block(&change.address).is_some_and(|block| !block.is_from_source);
        // The plan leaves function calls out, so an unknown value that comes from nothing else is one.
        let comes_from_nothing = is_from_plan && !ingredients.has_gaps && !self.case.edits[root].are_guessed;
        if comes_from_nothing || looks_generated(edit) {
            return (Why::Unstable { function: None }, Certainty::Likely);
        }
        (Why::Unknown(Gap::UnknownValue), Certainty::Unknown)
    }

    fn by_likeness(&self, change: &Change, edit: &Edit) -> Option<(Why, Certainty)> {
        let sameness = sameness::of_values(&edit.before, &edit.after)?;
        let file = || self.origins.file_behind(&change.address, edit);
        let same = |sameness, file| Why::Same { sameness, file, hashed: None };
        Some(match sameness {
            Sameness::Identical if change.reformatted.contains(&edit.attribute) => {
                (same(Sameness::Json, file()), Certainty::Proven)
            }
            Sameness::Identical if change.lookalike.contains(&edit.attribute) => {
                (Why::Lookalike { file: file() }, Certainty::Likely)
            }
            // Plan text trims a heredoc, so one with no changed line differs at its very start or end.
            Sameness::Identical
                if !self.case.plan.forms.json
                    && edit.before == edit.after
                    && edit.after.any(&|value| value.text().is_some_and(|text| text.contains('\n'))) =>
            {
                (same(sameness, file()), Certainty::Likely)
            }
            Sameness::Identical => return None,
            Sameness::Order | Sameness::LetterCase => (same(sameness, None), Certainty::Proven),
            _ => (same(sameness, file()), Certainty::Proven),
        })
    }

    /// Explains an edit in which nothing changes but hashes.
    fn by_hash(&mut self, change: &Change, edit: &Edit) -> Option<(Why, Certainty)> {
        let mut pairs = Vec::new();
        changed_texts(&edit.attribute, &edit.before, &edit.after, &mut pairs)?;
        let mut explanations = Vec::new();
        for (name, old, new) in pairs {
            let algorithm = Algorithm::of(new).filter(|&algorithm| Algorithm::of(old) == Some(algorithm))?;
            let ingredients = self.case.resolver.attribute(&change.address, &edit.attribute);
            let variables = ingredients.variables.iter().filter_map(|name| self.case.plan.variables.get(*name));
            let is_written_out = variables
                .chain(ingredients.constants.iter().copied())
                .any(|value| value.any(&|part| part.text() == Some(new)));
            let is_named_hash = HASH_NAMES.iter().any(|word| name.contains(word) || edit.attribute.contains(word));
            explanations.push(match self.origins.prove_hash(&change.address, &edit.attribute, algorithm, old, new) {
                Some(Proof { file, sameness: Some(sameness) }) => {
                    let text = file.as_ref().and_then(|path| self.case.files?.read(path));
                    let is_of_file = text.is_some_and(|text| algorithm.hash(&text) == new);
                    (Why::Same { sameness, file, hashed: Some(Hashed { algorithm, is_of_file }) }, Certainty::Proven)
                }
                Some(Proof { file, sameness: None }) => (Why::EditedScript { file }, Certainty::Likely),
                // A commit's id looks like a SHA-1 too.
                None if is_written_out || (algorithm == Algorithm::Sha1 && ingredients.has_gaps && !is_named_hash) => {
                    return None;
                }
                None => (Why::Unknown(Gap::Hash), Certainty::Unknown),
            });
        }
        explanations.into_iter().max_by_key(|(why, _)| why.weight())
    }

    /// The refresh changed the attribute, and the plan gives it the value that the state had.
    fn undoes_drift(&self, change: &Change, attribute: &str) -> bool {
        self.drift.get(&change.address).is_some_and(|entry| {
            let (recorded, found) = (entry.before.get(attribute).normalized(), entry.after.get(attribute).normalized());
            recorded != found
                && (change.after.get(attribute).normalized() == recorded || change.after.get(attribute).has_unknown())
        })
    }

    fn by_lookup(&self, change: &Change, edit: &Edit) -> Option<(Why, Certainty)> {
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
            self.lookups.get(*block).is_some_and(|results| {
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
                .find_map(|text| self.lookup_ids.get(text))
                .filter(|_| ingredients.has_gaps)
                .map(|address| address.block())
        };
        // Plan text does not show results, so a lookup that is the value's only ingredient must do.
        let by_code = || match &ingredients.targets[..] {
            [only] if !self.case.plan.forms.json && self.lookups.contains_key(&only.block) => Some(only.block.clone())
                .filter(|_| {
                    ingredients.variables.is_empty()
                        && self.origins.is_plain_reference(&change.address, &edit.attribute)
                }),
            _ => None,
        };
        by_id().or_else(by_code).map(|data| (Why::Lookup { data }, Certainty::Likely))
    }
}

/// Collects each pair of strings that differ, with its name. `None` if anything but a string differs.
fn changed_texts<'v>(
    name: &'v str,
    before: &'v Value,
    after: &'v Value,
    pairs: &mut Vec<(&'v str, &'v str, &'v str)>,
) -> Option<()> {
    match (before.unmarked(), after.unmarked()) {
        (old, new) if old == new => {}
        (Value::Text(old), Value::Text(new)) => pairs.push((name, old, new)),
        (Value::Map(_), Value::Map(_)) => {
            before.paired(after).try_for_each(|(name, old, new)| changed_texts(name, old, new, pairs))?
        }
        (Value::List(old), Value::List(new)) if old.len() == new.len() => {
            old.iter().zip(new).try_for_each(|(old, new)| changed_texts(name, old, new, pairs))?
        }
        _ => return None,
    }
    Some(())
}

/// Whether the old value is a date or a UUID, as `timestamp()` and `uuid()` give.
pub(super) fn looks_generated(edit: &Edit) -> bool {
    let fits = |text: &str, shape: &str| {
        let is_like = |(byte, wanted): (&u8, u8)| match wanted {
            b'9' => byte.is_ascii_digit(),
            b'f' => byte.is_ascii_hexdigit(),
            _ => *byte == wanted,
        };
        text.as_bytes().windows(shape.len()).any(|window| window.iter().zip(shape.bytes()).all(is_like))
    };
    // Azure's ids hold a subscription's UUID, and scripts all sorts of dates.
    let is_short = |text: &&str| text.len() <= 64 && !text.contains('/');
    let has_date_in_digits = |text: &str| {
        text.split(|c: char| !c.is_ascii_digit())
            .any(|digits| digits.starts_with("20") && [8, 12, 14].contains(&digits.len()))
    };
    let has_uuid = |text| !edit.attribute.ends_with("id") && fits(text, "ffffffff-ffff-ffff-ffff-ffffffffffff");
    edit.lost_texts()
        .into_iter()
        .filter(is_short)
        .any(|text| fits(text, "9999-99-99") || has_date_in_digits(text) || has_uuid(text))
}
