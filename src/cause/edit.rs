//! The differences that make a change happen, apart from those that only follow from it.

use rustc_hash::FxHashSet;

use crate::model::{Action, Change, Code, Reason, Value};

/// The only attributes that can replace the resources that have them. Terraform does not always mark them.
const TRIGGERS: &[&str] = &["triggers_replace", "triggers", "keepers"];

/// Updated in place by most resources, so the reason for a replacement only if nothing else can be.
const SELDOM_FORCING: &[&str] = &[
    "tags",
    "tags_all",
    "volume_tags",
    "labels",
    "timeouts",
    "description",
    "vpc_security_group_ids",
    "instance_type",
    "iam_instance_profile",
    "monitoring",
];

const LONGEST_PLAIN_NUMBER: usize = 5;

#[derive(Debug)]
pub(super) struct Edit {
    pub attribute: String,
    /// Narrowed to the part of the attribute that forces, where the artifact says which.
    pub before: Value,
    pub after: Value,
}

#[derive(Debug, Default)]
pub(super) struct Edits {
    pub list: Vec<Edit>,
    /// The artifact marks nothing, so these are only the attributes that might force.
    pub are_guessed: bool,
}

impl Edits {
    pub fn of(change: &Change, code: &Code) -> Self {
        let differing = || change.before.paired(&change.after).filter(|(_, before, after)| differs(before, after));
        let whole = |(name, before, after): (&str, &Value, &Value)| Edit {
            attribute: name.to_owned(),
            before: before.clone(),
            after: after.clone(),
        };
        let block = code.block(&change.address);
        let is_configured = |name: &str| block.map(|block| block.attributes.contains_key(name));
        match change.action {
            Action::Replace if !change.forcing.is_empty() => {
                let narrowed = |path: &Vec<String>| Edit {
                    attribute: path[0].clone(),
                    before: narrow(&change.before, path),
                    after: narrow(&change.after, path),
                };
                Self { list: change.forcing.iter().map(narrowed).collect(), are_guessed: false }
            }
            Action::Replace
                if matches!(change.reason, Some(Reason::Tainted | Reason::Requested | Reason::Triggered)) =>
            {
                Self::default()
            }
            Action::Replace => {
                let is_trigger = |name: &str| TRIGGERS.contains(&name);
                let triggers = change.before.paired(&change.after).filter(|(name, before, after)| {
                    is_trigger(name)
                        && (differs(before, after)
                            || matches!(after.unmarked(), Value::NotShown)
                            || change.unseen_in(name).is_some())
                });
                let list: Vec<_> = triggers.map(whole).collect();
                if !list.is_empty() {
                    return Self { list, are_guessed: false };
                }
                // A replacement makes every computed attribute unknown, and empties some that the code never set.
                let candidates = || {
                    differing()
                        .filter(|(name, _, after)| **after != Value::Unknown || is_configured(name) == Some(true))
                };
                let is_likely = |(name, _, after): &(&str, &Value, &Value)| {
                    !SELDOM_FORCING.contains(name)
                        && (is_configured(name) == Some(true) || !(after.is_empty() || after.has_unknown()))
                };
                let likely: Vec<_> = candidates().filter(is_likely).map(whole).collect();
                Self {
                    list: if likely.is_empty() { candidates().map(whole).collect() } else { likely },
                    are_guessed: true,
                }
            }
            Action::Update => {
                let is_input = |(name, _, after): &(&str, &Value, &Value)| {
                    *name != "tags_all" && (**after != Value::Unknown || is_configured(name) != Some(false))
                };
                Self { list: differing().filter(is_input).map(whole).collect(), are_guessed: true }
            }
            Action::Read if change.reason != Some(Reason::DependencyPending) => {
                let unknown_arguments = change
                    .after
                    .members()
                    .filter(|(name, after)| after.has_unknown() && is_configured(name) == Some(true));
                Self {
                    list: unknown_arguments.map(|(name, after)| whole((name, &Value::Null, after))).collect(),
                    are_guessed: true,
                }
            }
            _ => Self::default(),
        }
    }
}

impl Edit {
    pub fn is_unknown(&self) -> bool {
        self.after.has_unknown()
    }

    /// Whether some part is known to change, whatever the unknown parts turn out to be.
    pub fn has_known_difference(&self) -> bool {
        known_difference(&self.before, &self.after)
    }

    /// Whether the old value is a date or a UUID, as `timestamp()` and `uuid()` give.
    pub fn looks_generated(&self) -> bool {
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
        let has_uuid = |text| !self.attribute.ends_with("id") && fits(text, "ffffffff-ffff-ffff-ffff-ffffffffffff");
        self.lost_texts()
            .into_iter()
            .filter(is_short)
            .any(|text| fits(text, "9999-99-99") || has_date_in_digits(text) || has_uuid(text))
    }

    /// The old strings that the new value no longer has.
    pub fn lost_texts(&self) -> Vec<&str> {
        only_in(&self.before, &self.after)
    }

    pub fn gained_texts(&self) -> Vec<&str> {
        only_in(&self.after, &self.before)
    }
}

/// The old SDK stores `false`, `0` and `""` for what is not set, and plans null.
pub(super) fn is_unset(value: &Value) -> bool {
    value.is_empty() || matches!(value.unmarked().scalar(), Some("false" | "0"))
}

fn differs(before: &Value, after: &Value) -> bool {
    before.unmarked() != after.unmarked()
        && !(after.is_empty() && is_unset(before))
        && !(before.is_empty() && is_unset(after))
}

fn known_difference(before: &Value, after: &Value) -> bool {
    match (before.unmarked(), after.unmarked()) {
        (_, Value::Unknown) => false,
        (_, Value::Map(_)) => before.paired(after).any(|(_, before, after)| known_difference(before, after)),
        (Value::List(old), Value::List(new)) if after.has_unknown() => match (&old[..], &new[..]) {
            ([old], [new]) => known_difference(old, new),
            _ => !only_in(after, before).is_empty(),
        },
        _ => differs(before, after),
    }
}

fn only_in<'a>(one: &'a Value, other: &Value) -> Vec<&'a str> {
    // Some providers take an id as a number. A short one is a size or a port.
    fn text(leaf: &Value) -> Option<&str> {
        leaf.scalar().filter(|text| text.len() > if leaf.text().is_some() { 0 } else { LONGEST_PLAIN_NUMBER })
    }
    let (mut own, mut others) = (Vec::new(), FxHashSet::default());
    other.each_leaf(&mut |leaf| others.extend(text(leaf)));
    one.each_leaf(&mut |leaf| own.extend(text(leaf).filter(|text| !others.contains(text))));
    own
}

/// Plan JSON's paths index into lists; those of plan text do not, and then mean every item.
fn narrow(value: &Value, path: &[String]) -> Value {
    let Some((step, rest)) = path.split_first() else { return value.clone() };
    match value {
        Value::Sensitive(inner) => Value::Sensitive(Box::new(narrow(inner, path))),
        Value::Map(_) => narrow(value.get(step), rest),
        Value::List(items) => match (step.parse::<usize>(), &items[..]) {
            (Ok(index), _) => items.get(index).map_or(Value::Null, |item| narrow(item, rest)),
            (Err(_), [only]) => narrow(only, path),
            (Err(_), _) => Value::List(items.iter().map(|item| narrow(item, path)).collect()),
        },
        whole => whole.clone(),
    }
}
