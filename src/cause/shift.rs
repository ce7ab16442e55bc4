//! Finds `count` lists whose items have slid to other indexes.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::Case;
use super::edit::Edit;
use super::link::Links;
use crate::model::{Action, Address, Value};

/// How far a slide is followed from one counted resource to the next.
const MOST_FOLLOWER_STEPS: usize = 4;

/// The instances of one resource or module under `count`.
pub(super) struct Family {
    /// The address up to the index: `aws_iam_user.team`, `module.site`.
    pub counted: String,
    /// From an item's old index to its new one, for those that slid.
    pub moves: BTreeMap<usize, usize>,
    pub targets: BTreeSet<usize>,
    /// By index, the change that shows the slide best.
    pub members: BTreeMap<usize, usize>,
    /// Those of `members` that exist before the plan.
    pub old_indexes: BTreeSet<usize>,
    /// The attribute that shows it.
    pub attribute: String,
    /// Other counted resources whose instances each follow the one with the same index.
    pub followers: Vec<String>,
    destroys: bool,
}

#[derive(Default)]
pub(super) struct Shifts {
    pub families: Vec<Family>,
    family_of: FxHashMap<usize, usize>,
}

impl Family {
    /// Everything that must be renumbered together.
    pub fn all_counted(&self) -> impl Iterator<Item = &String> {
        [&self.counted].into_iter().chain(&self.followers)
    }
}

impl Shifts {
    pub fn find(case: &Case, links: &[Links]) -> Self {
        // By the address around the index, then by the index.
        let mut rows: BTreeMap<(&str, &str), BTreeMap<usize, usize>> = BTreeMap::new();
        for (at, change) in case.plan.changes.iter().enumerate().filter(|(_, change)| change.deposed.is_none()) {
            for (head, index, tail) in indexes(&change.address) {
                rows.entry((head, tail)).or_default().insert(index, at);
            }
        }
        let mut shifts = Self::default();
        let mut by_head = FxHashMap::default();
        for ((head, _), members) in rows.iter().filter(|(_, members)| members.len() > 1) {
            let Some((attribute, moves)) = slide(case, links, members) else { continue };
            let existing = members.iter().filter(|(_, member)| case.plan.changes[**member].action != Action::Create);
            let old_indexes = existing.map(|(&index, _)| index).collect();
            let family = Family {
                counted: (*head).to_owned(),
                targets: moves.values().copied().collect(),
                moves,
                members: members.clone(),
                old_indexes,
                attribute,
                followers: Vec::new(),
                destroys: false,
            };
            let at = *by_head.entry(*head).or_insert(shifts.families.len());
            if at == shifts.families.len() {
                shifts.families.push(family);
            } else if family.moves.len() > shifts.families[at].moves.len() {
                shifts.families[at] = family;
            }
        }
        for _ in 0..MOST_FOLLOWER_STEPS {
            for ((head, _), members) in &rows {
                let leader = |(&index, &member): (&usize, &usize)| {
                    let above = links[member]
                        .parents
                        .iter()
                        .flat_map(|&(parent, _)| indexes(&case.plan.changes[parent].address));
                    above.filter(|(_, own, _)| *own == index).find_map(|(head, ..)| by_head.get(head).copied())
                };
                if !by_head.contains_key(head)
                    && let Some(at) = members.iter().find_map(leader)
                {
                    by_head.insert(head, at);
                    shifts.families[at].followers.push((*head).to_owned());
                }
            }
        }
        for ((head, _), members) in &rows {
            let Some(&at) = by_head.get(head) else { continue };
            let family = &mut shifts.families[at];
            for (index, &member) in members {
                let action = &case.plan.changes[member].action;
                let slides = family.moves.contains_key(index) || family.targets.contains(index);
                if *action == Action::Delete
                    || (slides && case.edits[member].list.iter().any(Edit::has_known_difference))
                {
                    family.destroys |= action.destroys();
                    shifts.family_of.insert(member, at);
                }
            }
        }
        shifts
    }

    pub fn family_of(&self, change: usize) -> Option<usize> {
        self.family_of.get(&change).copied()
    }

    /// An index that slides by an update in place is part of the story, if anything in the list is destroyed.
    pub fn must_be_told(&self, change: usize) -> bool {
        self.family_of(change).is_some_and(|family| self.families[family].destroys)
    }
}

/// Each numeric key in the address, with the text before and after its brackets.
fn indexes(address: &Address) -> impl Iterator<Item = (&str, usize, &str)> {
    let text = address.as_str();
    let ends = address.module_prefixes().skip(1).map(str::len).chain([text.len()]);
    ends.filter_map(move |end| {
        let (head, index) = text[..end].strip_suffix(']')?.rsplit_once('[')?;
        Some((head, index.parse().ok()?, &text[end..]))
    })
}

/// The attribute whose old values turn up again at other indexes, and where each went.
fn slide(case: &Case, links: &[Links], members: &BTreeMap<usize, usize>) -> Option<(String, BTreeMap<usize, usize>)> {
    let changes = &case.plan.changes;
    let own_edits = members
        .values()
        .filter(|&&member| links[member].parents.is_empty())
        .flat_map(|&member| &case.edits[member].list);
    let mut attributes: Vec<&str> =
        own_edits.filter(|edit| !edit.is_unknown()).map(|edit| edit.attribute.as_str()).collect();
    attributes.sort_unstable();
    attributes.dedup();
    let moves_of = |attribute: &str| {
        // A value that several instances had, such as a zone, cannot show where one of them went.
        let mut old_index: FxHashMap<&Value, Option<usize>> = FxHashMap::default();
        for (&index, &member) in members {
            let old = changes[member].before.get(attribute);
            if !old.is_empty() && !matches!(old.unmarked(), Value::NotShown | Value::Bool(_)) {
                old_index.entry(old).and_modify(|index| *index = None).or_insert(Some(index));
            }
        }
        let arrivals = members
            .iter()
            .filter_map(|(&to, &member)| Some(((*old_index.get(changes[member].after.get(attribute))?)?, to)));
        let arrivals: Vec<(usize, usize)> = arrivals.filter(|(from, to)| from != to).collect();
        let mut moves: BTreeMap<usize, usize> = arrivals.iter().copied().collect();
        if moves.len() < arrivals.len() {
            moves.clear();
        }
        // 0.11 prints nothing of the last one, which it deletes.
        let blind = members
            .iter()
            .find(|(_, member)| changes[**member].action == Action::Delete && changes[**member].before.is_empty());
        if let Some(((&last, _), (&from, &to))) = blind.zip(moves.last_key_value())
            && last == from + 1
        {
            moves.insert(last, to + 1);
        }
        moves
    };
    let slides = attributes.into_iter().map(|attribute| (attribute.to_owned(), moves_of(attribute)));
    slides.filter(|(_, moves)| !moves.is_empty()).max_by_key(|(attribute, moves)| (moves.len(), attribute == "name"))
}
