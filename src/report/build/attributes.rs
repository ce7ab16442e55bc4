//! What differs between the old and the new object, down to the smallest part that makes the point.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use super::values::{shown, shown_list, text_difference};
use crate::model::{Action, Change, Value};
use crate::report::Redactor;
use crate::report::document::Attribute;

const MOST_ATTRIBUTES: usize = 12;
const LONGEST_PATH: usize = 150;

/// The differences, and how many more there are. `blamed` are the attributes that the stories name.
pub(super) fn compare(
    change: &Change,
    blamed: Option<&BTreeSet<&str>>,
    redactor: &Redactor,
) -> (Vec<Attribute>, usize) {
    let may_be_shown = |name: &str| {
        let (old, new) = (change.before.get(name), change.after.get(name));
        old != new || new.is_hidden() || change.forcing.iter().any(|path| path[0] == name)
    };
    let (before, after) =
        redactor.change_of(change.address.resource_type(), &change.before, &change.after, may_be_shown);
    let mut comparison = Comparison { change, blamed, redactor, found: Vec::new(), omitted: 0 };
    let (forcing, others): (Vec<_>, Vec<_>) =
        names(&before, &after).into_iter().partition(|name| comparison.matters(&[(*name).to_owned()]));
    for name in forcing.into_iter().chain(others) {
        let (old, new, mut path) = (before.get(name), after.get(name), vec![name.to_owned()]);
        let count = comparison.found.len();
        comparison.walk(&mut path, old, new);
        if comparison.found.len() == count && comparison.forces(&path) {
            comparison.add(&path, || (shown(old), shown(new)));
        }
    }
    // Plan text shows a hidden value as the same on both sides. If nothing else differs, it is what changes.
    if comparison.found.is_empty() && change.action == Action::Update {
        for (name, value) in after.members().filter(|(_, value)| value.is_hidden()) {
            comparison.add(&[name.to_owned()], || (shown(value), shown(value)));
        }
    }
    (comparison.found, comparison.omitted)
}

struct Comparison<'a> {
    change: &'a Change,
    blamed: Option<&'a BTreeSet<&'a str>>,
    redactor: &'a Redactor,
    found: Vec<Attribute>,
    omitted: usize,
}

impl Comparison<'_> {
    fn walk(&mut self, path: &mut Vec<String>, old: &Value, new: &Value) {
        if old == new || self.is_noise(path, old, new) {
            return;
        }
        match (old, new) {
            (Value::Map(_), Value::Map(_) | Value::Null) | (Value::Null, Value::Map(_)) => {
                for name in names(old, new) {
                    self.descend(path, name.to_owned(), old.get(name), new.get(name));
                }
            }
            (Value::List(old), Value::List(new)) => self.walk_lists(path, old, new),
            (Value::Text(old), Value::Text(new)) => self.walk_texts(path, old, new),
            (Value::Sensitive(_), Value::Sensitive(inner)) if matches!(**inner, Value::Number(_)) => {
                self.add(path, || (shown(old), "(sensitive, changed)".to_owned()));
            }
            _ => self.add(path, || (shown(old), shown(new))),
        }
    }

    /// Items that both lists have are left out, so that one insertion does not show as a change to all that follow.
    fn walk_lists(&mut self, path: &mut Vec<String>, old: &[Value], new: &[Value]) {
        let (gone, come) = (missing_from(new, old), missing_from(old, new));
        if gone.is_empty() && come.is_empty() {
            let how = if old.len() == new.len() { "in another order" } else { "with other repeats" };
            return self.add(path, || (shown_list(old), format!("(the same items {how})")));
        }
        for [old, new] in paired(gone, come) {
            let index = new.or(old).map_or(0, |(index, _)| index);
            let [old, new] = [old, new].map(|item| item.map_or(&Value::Null, |(_, value)| value));
            self.descend(path, index.to_string(), old, new);
        }
    }

    fn walk_texts(&mut self, path: &mut Vec<String>, old: &str, new: &str) {
        match Value::of_document(old).zip(Value::of_document(new)) {
            Some((old, new)) if old == new => {
                self.add(path, || ("(JSON)".to_owned(), "(the same JSON, written differently)".to_owned()));
            }
            Some((old, new)) => {
                let (old, new) = self.redactor.change(self.change.address.resource_type(), &old, &new);
                self.walk(path, &old, &new);
            }
            None => self.add(path, || text_difference(old, new)),
        }
    }

    fn descend(&mut self, path: &mut Vec<String>, step: String, old: &Value, new: &Value) {
        path.push(step);
        self.walk(path, old, new);
        path.pop();
    }

    /// A new object has new computed values, and providers swap null for empty, zero or false.
    fn is_noise(&self, path: &[String], old: &Value, new: &Value) -> bool {
        if self.change.forcing.iter().any(|forcing| forcing == path) {
            return false;
        }
        let is_default = *old == Value::Bool(false) || matches!(old, Value::Number(number) if number == "0");
        let is_unknown = *new.unmarked() == Value::Unknown || (old.is_empty() && new.has_unknown());
        let is_recomputed = is_unknown && self.change.action == Action::Replace;
        let mirrors_a_tag = matches!(path, [all, tag] if all == "tags_all"
            && self.change.before.get("tags").get(tag) != self.change.after.get("tags").get(tag));
        ((old.is_empty() || is_default) && new.is_empty()) || (is_recomputed && !self.matters(path)) || mirrors_a_tag
    }

    fn matters(&self, path: &[String]) -> bool {
        let is_blamed = || self.blamed.zip(path.first()).is_some_and(|(names, name)| names.contains(name.as_str()));
        if self.change.forcing.is_empty() { is_blamed() } else { self.forces(path) }
    }

    fn forces(&self, path: &[String]) -> bool {
        self.change.forcing.iter().any(|forcing| forcing.iter().zip(path).all(|(left, right)| left == right))
    }

    fn add(&mut self, path: &[String], sides: impl FnOnce() -> (String, String)) {
        if self.found.len() == MOST_ATTRIBUTES {
            self.omitted += 1;
            return;
        }
        let (before, after) = sides();
        self.found.push(Attribute {
            path: self.redactor.text(&path.join(".")).cut(LONGEST_PATH),
            before: self.redactor.text(&before),
            after: self.redactor.text(&after),
            forces_replacement: self.forces(path),
        });
    }
}

fn names<'a>(old: &'a Value, new: &'a Value) -> BTreeSet<&'a str> {
    old.members().chain(new.members()).map(|(name, _)| name).collect()
}

fn missing_from<'a>(others: &[Value], items: &'a [Value]) -> Vec<Item<'a>> {
    let others: BTreeSet<_> = others.iter().collect();
    items.iter().enumerate().filter(|(_, item)| !others.contains(item)).collect()
}

/// An item of a list, with its index.
type Item<'a> = (usize, &'a Value);

/// Pairs each new item with the most alike of the next few old ones, since a set's order changes with its items.
fn paired<'a>(gone: Vec<Item<'a>>, come: Vec<Item<'a>>) -> Vec<[Option<Item<'a>>; 2]> {
    // The shorter side chooses, so that an item that was only added takes no other's partner.
    if gone.len() < come.len() {
        return paired(come, gone).into_iter().map(|[new, old]| [old, new]).collect();
    }
    let mut gone = VecDeque::from(gone);
    let pair = |new: Item<'a>| {
        let likeness = |old: &Value| old.members().filter(|&(name, member)| member == new.1.get(name)).count();
        let best = (0..gone.len().min(MOST_ATTRIBUTES)).min_by_key(|&at| Reverse(likeness(gone[at].1)));
        [best.and_then(|at| gone.remove(at)), Some(new)]
    };
    let mut pairs: Vec<_> = come.into_iter().map(pair).collect();
    pairs.extend(gone.into_iter().map(|old| [Some(old), None]));
    pairs
}
