//! What differs between the old and the new object, down to the smallest part that makes the point.

use std::collections::BTreeSet;

use crate::model::{Action, Change, Value, counted};
use crate::report::Redactor;
use crate::report::document::Attribute;

const MOST_ATTRIBUTES: usize = 12;
/// Characters of a value that are shown, and how many of them come before the first difference.
const WIDTH: usize = 72;
const LEAD_IN: usize = 24;

/// The differences, and how many more there are. `blamed` are the attributes that the stories name.
pub(super) fn compare(
    change: &Change,
    blamed: Option<&BTreeSet<&str>>,
    redactor: &Redactor,
) -> (Vec<Attribute>, usize) {
    let (before, after) = redactor.change(change.address.resource_type(), &change.before, &change.after);
    let mut comparison = Comparison { change, blamed, redactor, found: Vec::new(), omitted: 0 };
    let (forcing, others): (Vec<_>, Vec<_>) =
        names(&before, &after).into_iter().partition(|name| comparison.matters(&[(*name).to_owned()]));
    for name in forcing.into_iter().chain(others) {
        let (old, new, mut path) = (before.get(name), after.get(name), vec![name.to_owned()]);
        let count = comparison.found.len();
        comparison.walk(&mut path, old, new);
        // Plan text shows a hidden value as the same on both sides.
        if comparison.found.len() == count && comparison.forces(&path) {
            comparison.add(&path, || (shown(old), shown(new)));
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
        let is_hidden_in_text = matches!(new, Value::Sensitive(inner) if **inner == Value::NotShown);
        if (old == new && !is_hidden_in_text) || self.is_noise(path, old, new) {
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
        for position in 0..gone.len().max(come.len()) {
            let (old, new) = (gone.get(position), come.get(position));
            let index = new.or(old).map_or(0, |&(index, _)| index);
            let [old, new] = [old, new].map(|item| item.map_or(&Value::Null, |&(_, value)| value));
            self.descend(path, index.to_string(), old, new);
        }
    }

    fn walk_texts(&mut self, path: &mut Vec<String>, old: &str, new: &str) {
        if let Some((old, new)) = document(old).zip(document(new)).filter(|(old, new)| old != new) {
            let (old, new) = self.redactor.change(self.change.address.resource_type(), &old, &new);
            return self.walk(path, &old, &new);
        }
        self.add(path, || text_difference(old, new));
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
        let is_reset = *new == Value::Unknown || (*new == Value::Null && is_default);
        (old.is_empty() && new.is_empty()) || (self.change.action == Action::Replace && is_reset && !self.matters(path))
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
            path: self.redactor.text(&path.join(".")).cut(2 * WIDTH),
            before: self.redactor.text(&before),
            after: self.redactor.text(&after),
            forces_replacement: self.forces(path),
        });
    }
}

fn names<'a>(old: &'a Value, new: &'a Value) -> BTreeSet<&'a str> {
    old.members().chain(new.members()).map(|(name, _)| name).collect()
}

fn missing_from<'a>(others: &[Value], items: &'a [Value]) -> Vec<(usize, &'a Value)> {
    let others: BTreeSet<_> = others.iter().collect();
    items.iter().enumerate().filter(|(_, item)| !others.contains(item)).collect()
}

/// JSON in a string, such as a policy or container definitions.
fn document(text: &str) -> Option<Value> {
    let json = text.trim_start().starts_with(['{', '[']).then_some(text)?;
    serde_json::from_str::<serde_json::Value>(json).ok().map(Value::from)
}

/// The first line that differs, around its first difference.
fn text_difference(old: &str, new: &str) -> (String, String) {
    if is_encoded(old) || is_encoded(new) {
        return (shown_text(old), shown_text(new));
    }
    let same: usize = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).map(|(c, _)| c.len_utf8()).sum();
    let line_start = old[..same].rfind('\n').map_or(0, |at| at + 1);
    let [old_line, new_line] = [old, new].map(|text| text[line_start..].split_inclusive('\n').next().unwrap_or(""));
    let fits = [old_line, new_line].iter().all(|line| line.chars().nth(WIDTH).is_none());
    let skip = if fits { 0 } else { old[line_start..same].chars().count().saturating_sub(LEAD_IN) };
    let (before, after) = (quoted(old_line, skip), quoted(new_line, skip));
    if old_line == old && new_line == new {
        return (before, after);
    }
    let line = old[..same].matches('\n').count() + 1;
    let more = if old[line_start + old_line.len()..] == new[line_start + new_line.len()..] { "" } else { " and later" };
    (before, format!("{after} (line {line}{more})"))
}

fn shown(value: &Value) -> String {
    match value {
        Value::Null => "null".to_owned(),
        Value::Bool(flag) => flag.to_string(),
        Value::Number(number) => number.chars().take(WIDTH).collect(),
        Value::Text(text) => shown_text(text),
        Value::List(items) => shown_list(items),
        Value::Map(members) => format!("({})", counted(members.len(), "attribute")),
        Value::Unknown => "(known after apply)".to_owned(),
        Value::Sensitive(_) => "(sensitive)".to_owned(),
        Value::NotShown => "(not shown)".to_owned(),
    }
}

fn shown_list(items: &[Value]) -> String {
    if items.len() > 3 || items.iter().any(|item| matches!(item, Value::List(_) | Value::Map(_))) {
        return format!("({})", counted(items.len(), "item"));
    }
    format!("[{}]", items.iter().map(shown).collect::<Vec<_>>().join(", "))
}

fn shown_text(text: &str) -> String {
    match text.lines().count() {
        _ if is_encoded(text) => format!("({} encoded characters)", text.len()),
        0 | 1 => quoted(text, 0),
        lines => format!("({lines} lines)"),
    }
}

/// A piece of base64 tells a reader nothing, and may hold what the redactor cannot see.
fn is_encoded(text: &str) -> bool {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    text.len() > WIDTH && text.len().is_multiple_of(4) && text.bytes().all(is_base64)
}

/// Debug quoting makes CR, tabs and a byte-order mark visible.
fn quoted(line: &str, skip: usize) -> String {
    let mut characters = line.chars().skip(skip);
    let part: String = characters.by_ref().take(WIDTH).collect();
    let [head, tail] = [skip > 0, characters.next().is_some()].map(|is_cut| if is_cut { "…" } else { "" });
    format!("{head}{part:?}{tail}")
}
