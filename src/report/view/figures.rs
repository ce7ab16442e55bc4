//! The cascade, the timeline and the list of changes, as lines of text.

use std::time::Duration;

use crate::model::{counted, spelled};
use crate::report::document::{Branch, Change, Operation, OperationState, Timeline};
use crate::report::fair_shares;
use crate::report::markup::visible;

pub(super) const DEEPEST: usize = 8;
const WIDEST_CELL: usize = 160;
const MOST_BRANCH_ATTRIBUTES: usize = 4;

pub(super) fn tree(branches: &[Branch]) -> String {
    let digits = |depth| branches.iter().filter(|it| it.depth == depth).map(|it| it.count.to_string().len()).max();
    let rows = branches.iter().zip(stems(branches)).map(|(branch, stem)| {
        let width = digits(branch.depth).unwrap_or(0);
        [format!("{stem}{:>width$} {}", branch.count, branch.label), fate(branch), attributes(branch)]
    });
    table(rows.collect())
}

/// The lines to the left of each branch. Read from the end, it is known whether a level has more to come.
pub(super) fn stems(branches: &[Branch]) -> Vec<String> {
    let mut continues = [false; DEEPEST + 1];
    let stem = |branch: &Branch| {
        let depth = branch.depth.min(DEEPEST);
        let stem = (1..=depth).map(|level| match (level == depth, continues[level]) {
            (true, true) => "├─ ",
            (true, false) => "└─ ",
            (false, true) => "│  ",
            (false, false) => "   ",
        });
        let stem = stem.collect();
        continues[depth] = true;
        continues[depth + 1..].fill(false);
        stem
    };
    let mut stems: Vec<_> = branches.iter().rev().map(stem).collect();
    stems.reverse();
    stems
}

pub(super) fn fate(branch: &Branch) -> String {
    let done = match branch.action.as_str() {
        action @ ("create" | "update" | "replace" | "delete") => format!("{action}d"),
        "read" => "read at apply".to_owned(),
        other => other.to_owned(),
    };
    if branch.loses_data { format!("{done}, data lost") } else { done }
}

pub(super) fn attributes(branch: &Branch) -> String {
    let mut names: Vec<_> = branch.attributes.iter().take(MOST_BRANCH_ATTRIBUTES).map(|name| name.as_str()).collect();
    if branch.attributes.len() > MOST_BRANCH_ATTRIBUTES {
        names.push("…");
    }
    let doubt = if branch.tie.as_deref() == Some("proximity") { " (likely link)" } else { "" };
    format!("{}{doubt}", names.join(", ")).trim_start().to_owned()
}

pub(super) fn timeline_title(timeline: &Timeline) -> String {
    let Timeline { finished, failed, unfinished, never_ran, .. } = timeline;
    let parts =
        [(*failed, "failed"), (*unfinished, "unfinished"), (*finished, "finished"), (never_ran.len(), "never ran")];
    let parts: Vec<_> =
        parts.iter().filter(|(count, _)| *count > 0).map(|(count, state)| format!("{count} {state}")).collect();
    format!("Timeline: {}", parts.join(", "))
}

pub(super) fn timeline(timeline: &Timeline, most: usize) -> String {
    let ran = timeline.operations.iter().take(most).map(|operation| {
        [
            state(operation).to_owned(),
            elapsed(operation),
            operation.action.clone(),
            operation.address.as_str().to_owned(),
        ]
    });
    let waited = timeline.never_ran.iter().take(most);
    let waited = waited.map(|address| ["never ran", "", "", address.as_str()].map(str::to_owned));
    table(ran.chain(waited).collect())
}

/// How many rows `most` leaves out.
pub(super) fn timeline_rest(timeline: &Timeline, most: usize) -> usize {
    let ran = timeline.finished.saturating_add(timeline.failed).saturating_add(timeline.unfinished);
    let unlisted = ran.saturating_sub(timeline.operations.len().min(most));
    unlisted.saturating_add(timeline.never_ran.len().saturating_sub(most))
}

pub(super) fn state(operation: &Operation) -> &'static str {
    match operation.state {
        OperationState::Finished => "finished",
        OperationState::Failed => "failed",
        OperationState::Unfinished => "unfinished",
    }
}

pub(super) fn elapsed(operation: &Operation) -> String {
    operation.seconds.map(duration).unwrap_or_default()
}

/// As Terraform writes it.
pub(super) fn duration(seconds: u64) -> String {
    spelled(Duration::from_secs(seconds))
}

/// At most `most` of the changes, from as many blocks as possible, with Terraform's symbols.
pub(super) fn changes(changes: &[Change], most: usize) -> String {
    let groups: Vec<_> = changes.chunk_by(|one, next| one.action == next.action && one.block == next.block).collect();
    let shares = fair_shares(&groups.iter().map(|group| group.len()).collect::<Vec<_>>(), most);
    let (mut lines, mut unlisted) = (Vec::new(), 0);
    for (group, share) in groups.into_iter().zip(shares) {
        if share == 0 {
            unlisted += group.len();
            continue;
        }
        let has_attributes = group[0].attributes.as_ref().is_some_and(|attributes| !attributes.is_empty());
        if lines.last().is_some_and(|last: &String| has_attributes || last.starts_with("     ")) {
            lines.push(String::new());
        }
        for alike in group[..share].chunk_by(|one, next| one.attributes == next.attributes) {
            lines.extend(alike.iter().map(heading));
            lines.extend(attribute_lines(alike));
        }
        if share < group.len() {
            lines.push(format!("    … and {} more of {}", group.len() - share, cell(group[0].block.as_str())));
        }
    }
    if unlisted > 0 {
        lines.push(format!("… and {}", counted(unlisted, "more change")));
    }
    lines.join("\n")
}

fn heading(change: &Change) -> String {
    let (symbol, wording) = match change.action.as_str() {
        "create" => ("+", None),
        "update" => ("~", None),
        "replace" => ("-/+", None),
        "delete" => ("-", None),
        "read" => ("<=", Some("read at apply")),
        "no-op" => ("", None),
        other => (".", Some(other)),
    };
    let remarks: Vec<_> = wording.into_iter().chain(change.remarks.iter().map(|remark| remark.as_str())).collect();
    let remarks = if remarks.is_empty() { String::new() } else { format!("  # {}", cell(&remarks.join(", "))) };
    format!("{symbol:<3} {}{remarks}", cell(change.address.as_str()))
}

fn attribute_lines(alike: &[Change]) -> Vec<String> {
    let Change { attributes, attributes_omitted, .. } = &alike[0];
    let mut lines = Vec::new();
    for attribute in attributes.iter().flatten() {
        let [path, before, after] = [&attribute.path, &attribute.before, &attribute.after].map(|it| cell(it.as_str()));
        let forces = if attribute.forces_replacement { "  # forces replacement" } else { "" };
        lines.push(format!("      {path}: {before} → {after}{forces}"));
    }
    if *attributes_omitted > 0 {
        lines.push(format!("      … and {}", counted(*attributes_omitted, "more attribute")));
    }
    if alike.len() > 1 && !lines.is_empty() {
        lines.insert(0, format!("    each of these {}:", alike.len()));
    }
    lines
}

fn table<const COLUMNS: usize>(rows: Vec<[String; COLUMNS]>) -> String {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|text| cell(&text))).collect();
    let widths: [_; COLUMNS] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; COLUMNS]| {
        let cells =
            row.iter().zip(widths).filter(|(_, width)| *width > 0).map(|(cell, width)| format!("{cell:<width$}"));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// One line, so that no value can pose as a row of its own.
fn cell(text: &str) -> String {
    visible(&super::shortened(text, WIDEST_CELL))
}
