//! A story's headline and proof.

use super::edit::Edit;
use super::explanation::{Explained, Gap, Hashed, Why};
use super::sameness::Sameness;
use super::story::Group;
use super::tree;
use crate::model::{Action, Certainty, Prose, Reason, Value, counted, holds_secret, prose, without_keys};

/// A longer value is left to the diff below the story.
const LONGEST_QUOTE: usize = 120;
/// Enough of a hash to recognise it in the plan.
const HASH_DIGITS: usize = 8;

pub(super) fn describe(group: &Group) -> (Prose, Vec<Prose>) {
    let (headline, mut proof) = match &group.first().why {
        Why::Same { sameness, file, hashed } => same(group, *sameness, file.as_deref(), *hashed),
        Why::Lookalike { file } => (
            script(group, file.as_deref()).then(prose!(" differs only in characters that this log does not show.")),
            vec![prose!(
                "its removed and added lines read the same, as they do when line endings change. The plan's JSON would settle it."
            )],
        ),
        Why::Lookup { data } => (
            prose!("`{}` now returns another value, which changes ", data).then(attribute_of(group)).then(prose!(".")),
            Vec::from_iter(
                old_and_new(group).map(|values| values.then(prose!(" The new value is the data source's."))),
            ),
        ),
        Why::DeferredRead => deferred_read(group),
        Why::Unstable { function } => (
            attribute_of(group).then(prose!(" gets a new value on every run.")),
            vec![match function {
                Some(function) => prose!("its expression calls `{}()`.", function),
                None => prose!(
                    "it is unknown until apply, and no other change feeds it, as with `timestamp()` or `uuid()`. `--source` would name the function."
                ),
            }],
        ),
        Why::Vanished => (
            subject(group).then(prose!(
                " {} deleted outside Terraform, and the re-creation replaces what depends on the old object.",
                verb(group, "was", "were")
            )),
            vec![prose!(
                "the state has {}, but the refresh did not find {}.",
                verb(group, "it", "them"),
                verb(group, "it", "them")
            )],
        ),
        Why::UndoesDrift => (
            attribute_of(group)
                .then(prose!(" was changed outside Terraform, and putting it back takes a replacement.")),
            vec![
                prose!("the refresh found another value than the state had. ")
                    .then(old_and_new(group).unwrap_or_default()),
            ],
        ),
        Why::Tainted => (
            subject(group).then(prose!(
                " {} tainted. An earlier apply failed while creating it, or someone ran `terraform taint`.",
                verb(group, "is", "are")
            )),
            vec![prose!("the state marks it so.")],
        ),
        Why::Requested => (
            subject(group).then(prose!(" {} named in `-replace`.", verb(group, "is", "are"))),
            vec![prose!("the plan says that it was requested.")],
        ),
        Why::Renamed => renamed(group),
        Why::Shifted { family } => shifted(group, *family),
        Why::Removed => removed(group),
        Why::Deposed => (
            prose!("An earlier replacement of ")
                .then(subject(group))
                .then(prose!(" failed halfway, and the old object is deleted now.")),
            Vec::new(),
        ),
        Why::Edited => edited(group),
        Why::EditedScript { file } => (
            script(group, file.as_deref()).then(prose!(" differs in content from what is deployed.")),
            vec![prose!(
                "it gives the new hash in `{}`, and no change of line endings or final newline gives the old one.",
                group.attribute()
            )],
        ),
        Why::NowRefersTo { block } => {
            (attribute_of(group).then(prose!(" now refers to `{}`, which this plan creates.", block)), Vec::new())
        }
        Why::Unknown(gap) => unknown(group, *gap),
    };
    let root = group.first();
    if root.edit.is_some() && root.attributes.len() > 1 {
        let others = Prose::list(root.attributes.iter().filter(|name| *name != group.attribute()), 4);
        proof.push(match group.case.edits[root.change].are_guessed && group.change().action == Action::Replace {
            true => prose!("Also changed: ")
                .then(others)
                .then(prose!(". This JSON does not say which one forces; the plan's text does.")),
            false => prose!("Also changed: ").then(others).then(prose!(".")),
        });
    }
    (headline, proof)
}

fn same(group: &Group, sameness: Sameness, file: Option<&str>, hashed: Option<Hashed>) -> (Prose, Vec<Prose>) {
    let ending = |is_crlf| if is_crlf { "CRLF" } else { "LF" };
    let with = |has| if has { "with" } else { "without" };
    let (difference, old_form) = match sameness {
        Sameness::LineEndings { was_crlf } => (
            prose!(" has {} line endings here, but was applied with {}.", ending(!was_crlf), ending(was_crlf)),
            format!("with {}", ending(was_crlf)),
        ),
        Sameness::FinalNewline { was_there } => (
            prose!(" {} a final newline.", if was_there { "lost" } else { "gained" }),
            format!("{} that newline", with(was_there)),
        ),
        Sameness::ByteOrderMark { was_there } => (
            prose!(" {} a byte-order mark.", if was_there { "lost" } else { "gained" }),
            format!("{} the mark", with(was_there)),
        ),
        Sameness::Identical => (prose!(" changed only in white space at its start or end."), String::new()),
        Sameness::Spacing => (prose!(" changed only in white space."), "with other white space".to_owned()),
        Sameness::Packing => (prose!(" is the same text, compressed differently."), String::new()),
        Sameness::Json => (prose!(" is the same JSON, written differently."), "written the other way".to_owned()),
        Sameness::Order => (prose!(" has the same items in another order."), String::new()),
        Sameness::LetterCase => (prose!(" changed only in letter case."), String::new()),
    };
    let proof = match (hashed, sameness) {
        (Some(Hashed { algorithm, is_of_file }), _) => {
            let (old, new) = group.edit().filter(|_| !is_secret(group)).map_or_else(Default::default, |edit| {
                (short_hash(&edit.lost_texts()), short_hash(&edit.gained_texts()))
            });
            prose!(
                if is_of_file {
                    "its {} is the new `{}`"
                } else {
                    "the {} of the text that the code gives is the new `{}`"
                },
                algorithm.name(),
                group.attribute()
            )
            .then(new)
            .then(prose!("; {} it is the old one", old_form))
            .then(old)
            .then(prose!("."))
        }
        (_, Sameness::Identical) => prose!(
            "the plan marks it but shows no changed line, and it trims values before printing them. The plan's JSON would settle it."
        ),
        (_, Sameness::LetterCase) if let Some(values) = old_and_new(group) => values,
        _ => prose!("the old and new `{}` are equal apart from that.", group.attribute()),
    };
    let is_all = group.first().certainty == Certainty::Proven
        && sameness < Sameness::Spacing
        && group.edit().is_some_and(|edit| edit.lost_texts().len() == 1);
    let headline = script(group, file).then(difference);
    let may_matter = matches!(sameness, Sameness::Spacing | Sameness::Order | Sameness::LetterCase);
    let caveat = may_matter.then(|| prose!("The plan cannot show whether that matters to what reads the value."));
    (
        if is_all { headline.then(prose!(" Nothing else in it changed.")) } else { headline },
        [proof].into_iter().chain(caveat).collect(),
    )
}

fn short_hash(hashes: &[&str]) -> Prose {
    hashes
        .first()
        .and_then(|hash| hash.get(..HASH_DIGITS))
        .map_or_else(Prose::default, |start| prose!(" (`{}`)", start))
}

fn deferred_read(group: &Group) -> (Prose, Vec<Prose>) {
    let headline = subject(group).then(prose!(" is read only during apply, so every value taken from it is unknown."));
    let reason = match group.change().reason {
        Some(Reason::DependencyPending) => prose!("the plan says that it depends on something with pending changes."),
        _ => prose!("the plan reads it during apply, as it does under a `depends_on` or when an argument is unknown."),
    };
    let doubt = prose!(
        "That the replacements take their values from it is inferred; the plan's JSON or `--source` would show it."
    );
    let is_inferred = group.case.plan.code.block(&group.change().address).is_none();
    (headline, [reason].into_iter().chain(is_inferred.then_some(doubt)).collect())
}

fn renamed(group: &Group) -> (Prose, Vec<Prose>) {
    let new = group
        .case
        .renames
        .new_of(group.first().change)
        .map(|new| group.case.plan.changes[new].address.to_string())
        .unwrap_or_default();
    let example = prose!("`{}` is now `{}`", group.change().address, new);
    let headline = match group.roots.len() {
        1 => example.then(prose!(", and without a `moved` block it is destroyed and created again.")),
        count => prose!("{} resources have new addresses, and without `moved` blocks they are destroyed and created again. For one, ", count).then(example).then(prose!(".")),
    };
    let proof = match group.first().certainty {
        Certainty::Proven => prose!("what is destroyed and what is created have the same type, name and plain values."),
        _ => prose!(
            "what is destroyed and what is created have the same type, and agree on their name or on all that is known of them."
        ),
    };
    (headline, vec![proof])
}

fn shifted(group: &Group, family: usize) -> (Prose, Vec<Prose>) {
    let family = &group.shifts.families[family];
    let (lost, gained) = family.moves.iter().fold((0, 0), |(lost, gained), (from, to)| {
        (from.saturating_sub(*to).max(lost), to.saturating_sub(*from).max(gained))
    });
    let event = match (lost, gained) {
        (_, 0) => format!("lost {} before its end", counted(lost, "item")),
        (0, _) => format!("gained {} before its end", counted(gained, "item")),
        _ => "changed its order".to_owned(),
    };
    let slide = if family.moves.len() == 1 { "slides" } else { "slide" };
    let headline = prose!(
        "The `count` list of `{}` {}, so {} {} to another index.",
        family.counted,
        event,
        counted(family.moves.len(), "item"),
        slide
    );
    let proof = family.moves.first_key_value().map(|(from, to)| {
        prose!(
            "the new `{}` of `[{}]` is the old one of `[{}]`{}.",
            family.attribute,
            to,
            from,
            if family.moves.len() > 1 { ", and so on" } else { "" }
        )
    });
    (headline, Vec::from_iter(proof))
}

fn removed(group: &Group) -> (Prose, Vec<Prose>) {
    if group.roots.len() > 1 && group.case.is_destroy_plan {
        return (
            prose!(
                "This plan destroys {} and does nothing else, as a destroy plan does.",
                counted(group.roots.len(), "resource")
            ),
            Vec::new(),
        );
    }
    let module = group.change().address.module_prefixes().nth(1).map(without_keys).filter(|_| group.roots.len() > 1);
    let lost_its_key = |root: &Explained| {
        let change = &group.case.plan.changes[root.change];
        let says_so = matches!(&change.reason, Some(Reason::Other(reason)) if ["count", "each", "repetition"].iter().any(|word| reason.split([' ', '_']).any(|own| own == *word)));
        says_so || group.case.plan.code.block(&change.address).is_some()
    };
    let place = if group.roots.iter().all(lost_its_key) {
        "among the instances of `count` or `for_each`"
    } else {
        "asked for by the code"
    };
    let gone = Prose::from_backticks(&format!(" {} no longer {place}.", verb(group, "is", "are")));
    let headline = module
        .map_or_else(|| subject(group), |module| prose!("{} of `{}`", counted(group.roots.len(), "resource"), module))
        .then(gone);
    let doubt = prose!(
        "the plan also creates resources of the same type, with other settings. If those are these, renamed and edited, add `moved` blocks."
    );
    (headline, Vec::from_iter((group.first().certainty != Certainty::Proven).then_some(doubt)))
}

fn edited(group: &Group) -> (Prose, Vec<Prose>) {
    let change = group.change();
    let is_one_attribute = group.roots.iter().all(|root| root.attributes == group.first().attributes);
    let what = if is_one_attribute {
        attribute_of(group)
    } else {
        prose!("One value that ").then(subject(group)).then(prose!(" share"))
    };
    let headline = match change.action {
        Action::Update => what.then(prose!(" changed in place, and what depends on it is replaced.")),
        _ => what.then(prose!(" changed, and it cannot change in place.")),
    };
    let ingredients = group.case.resolver.attribute(&change.address, group.attribute());
    let (lost, gained) = group.edit().map_or_else(Default::default, |edit| (edit.lost_texts(), edit.gained_texts()));
    let brings_the_news = |name: &&&str| {
        let is_news =
            |text: &str| gained.iter().any(|new| new.contains(text)) && !lost.iter().any(|old| old.contains(text));
        group.case.plan.variables.get(**name).is_some_and(|value| value.any(&|part| part.text().is_some_and(is_news)))
    };
    let mut variables: Vec<String> =
        ingredients.variables.iter().filter(brings_the_news).map(|name| format!("var.{name}")).collect();
    variables.sort();
    variables.dedup();
    let origin = match variables.is_empty() {
        false => prose!(" The new value comes from ").then(Prose::list(variables, 3)).then(prose!(".")),
        true if group.first().certainty == Certainty::Proven => Prose::default(),
        true if change.action == Action::Update => prose!(" That this is what replaces the others is inferred."),
        true if ingredients.has_gaps => prose!(" `--source DIR` would show whether it is an edit or a lookup."),
        true => Prose::default(),
    };
    let values = old_and_new(group).unwrap_or_else(|| prose!("the old and new values differ in content."));
    (headline, vec![values.then(origin)])
}

fn unknown(group: &Group, gap: Gap) -> (Prose, Vec<Prose>) {
    let has_source = group.case.plan.code.has_source();
    let changed = || attribute_of(group).then(prose!(" changed."));
    let replaced = || subject(group).then(prose!(" {} replaced", verb(group, "is", "are")));
    let (headline, missing) = match gap {
        Gap::Hash if has_source => (
            changed(),
            prose!(
                "the provider stores only its hash, and no file, heredoc or template in the source gives the new one. Compare the script with the one last applied, line endings first."
            ),
        ),
        Gap::Hash => (
            changed(),
            prose!(
                "the provider stores only its hash. With `--source DIR` we can tell an edit from a change of line endings."
            ),
        ),
        Gap::Sensitive => (
            changed(),
            prose!(
                "it is sensitive, so the plan's text hides whether it was edited or follows another change. The plan's JSON would settle it."
            ),
        ),
        Gap::NoValues => (
            replaced().then(prose!(".")),
            prose!("this output has no values. Give `terraform show -json` of the saved plan."),
        ),
        Gap::Trigger => (
            replaced().then(prose!(" through `replace_triggered_by`.")),
            prose!("the plan's text does not name the trigger. The plan's JSON or `--source DIR` would."),
        ),
        Gap::UnknownValue if group.edit().is_none() => (
            replaced().then(prose!(".")),
            prose!("no attribute is marked or seen to force it. The plan's JSON and text together may show one."),
        ),
        Gap::UnknownValue => (
            attribute_of(group).then(prose!(" is unknown until apply.")),
            prose!(
                "no other change is seen to feed it.{}",
                if has_source { "" } else { " `--source DIR` would show what it is made from." }
            ),
        ),
    };
    (headline, vec![missing])
}

/// `aws_vpc.main`; 14 `aws_instance.this`; 5 resources.
fn subject(group: &Group) -> Prose {
    match (group.roots.len(), tree::label(group.addresses())) {
        (1, label) => prose!("`{}`", label),
        (count, label) if label.is_empty() => prose!("{} resources", count),
        (count, label) => prose!("{} `{}`", count, label),
    }
}

fn attribute_of(group: &Group) -> Prose {
    prose!("`{}` of ", group.attribute()).then(subject(group))
}

fn script(group: &Group, file: Option<&str>) -> Prose {
    file.map_or_else(|| attribute_of(group), |file| prose!("`{}`", file))
}

fn verb<'w>(group: &Group, singular: &'w str, plural: &'w str) -> &'w str {
    if group.roots.len() == 1 { singular } else { plural }
}

fn is_secret(group: &Group) -> bool {
    let change = group.change();
    [&change.before, &change.after]
        .iter()
        .any(|object| holds_secret(change.address.resource_type(), group.attribute(), object))
}

/// "`ami` goes from `a` to `b`.", if both are short and no secret.
fn old_and_new(group: &Group) -> Option<Prose> {
    let edit = group.edit().filter(|_| !is_secret(group))?;
    let (old, new) = quotable(edit)?;
    let values = |root: &Explained| quotable(&group.case.edits[root.change].list[root.edit?]);
    let is_shared = group.roots.iter().all(|root| values(root) == Some((old, new)));
    let place = if is_shared { Prose::default() } else { prose!("in `{}`, ", group.change().address) };
    Some(place.then(prose!("`{}` goes from `{}` to `{}`.", edit.attribute, old, new)))
}

fn quotable(edit: &Edit) -> Option<(&str, &str)> {
    let single = |texts: Vec<&'_ str>| matches!(texts[..], [_]);
    let (old, new) = match (&edit.before, &edit.after) {
        (Value::Null, new) => ("null", new.scalar()?),
        (old, Value::Null) => (old.scalar()?, "null"),
        (old, new) if old.scalar().is_some() => (old.scalar()?, new.scalar()?),
        _ if single(edit.lost_texts()) && single(edit.gained_texts()) => (edit.lost_texts()[0], edit.gained_texts()[0]),
        _ => return None,
    };
    [old, new]
        .iter()
        .all(|text| (1..=LONGEST_QUOTE).contains(&text.len()) && !text.contains('\n'))
        .then_some((old, new))
}
