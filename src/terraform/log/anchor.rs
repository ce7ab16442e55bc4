//! Words that Terraform prints at the start of a line, which show up whatever a CI system put before them.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::PROMPT;
use super::progress::Progress;
use crate::input::lines::{Anchor, mend};

#[derive(Clone, Copy)]
enum Kind {
    Opening,
    /// Other programs open lines with it too.
    Common,
    /// Indented by two spaces.
    Prompt,
    AfterAddress,
    /// The level of a debug record, after its time.
    AfterTime,
}

const PHRASES: &[(&str, Kind)] = &[
    ("╷", Kind::Opening),
    ("│ Error: ", Kind::Opening),
    ("{\"@level\":", Kind::Opening),
    ("{\"format_version\":", Kind::Common),
    ("Initializing the backend...", Kind::Opening),
    ("Initializing modules...", Kind::Opening),
    ("Initializing provider plugins", Kind::Opening),
    ("Acquiring state lock. This", Kind::Opening),
    ("Refreshing Terraform state in-memory", Kind::Opening),
    ("Note: Objects have changed outside", Kind::Opening),
    ("An execution plan has been generated", Kind::Opening),
    ("Terraform used the selected providers", Kind::Opening),
    ("OpenTofu used the selected providers", Kind::Opening),
    ("Terraform will perform the following", Kind::Opening),
    ("OpenTofu will perform the following", Kind::Opening),
    ("Changes to Outputs:", Kind::Opening),
    ("No changes. Your infrastructure", Kind::Opening),
    ("No changes. Infrastructure is", Kind::Opening),
    ("Planning failed. ", Kind::Opening),
    ("Apply complete! Resources:", Kind::Common),
    ("Error: ", Kind::Common),
    (PROMPT, Kind::Prompt),
    (": Refreshing state", Kind::AfterAddress),
    (": Reading...", Kind::AfterAddress),
    (": Creating...", Kind::AfterAddress),
    (": Modifying...", Kind::AfterAddress),
    (": Destroying...", Kind::AfterAddress),
    (": Still ", Kind::AfterAddress),
    (" [TRACE] ", Kind::AfterTime),
    (" [DEBUG] ", Kind::AfterTime),
    (" [INFO]  ", Kind::AfterTime),
];

static SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let phrases = PHRASES.iter().map(|(phrase, _)| phrase);
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(phrases).expect("a few short phrases")
});

pub(super) fn find(line: &[u8]) -> Option<Anchor> {
    let found = SEARCH.find(line)?;
    let before = &line[..found.start()];
    let mut word_starts = (0..before.len()).filter(|&at| at == 0 || matches!(before[at - 1], b' ' | b'\t'));
    let (at, is_weak) = match PHRASES[found.pattern()].1 {
        Kind::Opening => (before.len(), false),
        Kind::Common => (before.len(), true),
        Kind::Prompt => (before.len().saturating_sub(2), true),
        Kind::AfterAddress => (word_starts.find(|&at| Progress::of(&mend(&line[at..], true)).is_some())?, false),
        Kind::AfterTime => {
            let is_date = |at: &usize| matches!(before[*at..], [b'2', _, _, _, b'-' | b'/', _, _, b'-' | b'/', ..]);
            (word_starts.rfind(is_date)?, true)
        }
    };
    Some(Anchor { at, is_weak })
}
