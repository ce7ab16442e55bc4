//! The hidden first line of our comments and issues. It is a stored format, described in `docs/gitlab.md`: add
//! fields, but never change what one means.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::environment::Job;

const OPENING: &str = "<!-- tfculprit:1 ";
const CLOSING: &str = " -->";
/// Keeps a marker under 8,000 bytes.
pub(super) const MOST_SHOWINGS: usize = 150;
/// Longer than a write can take, with its retries.
const LONGEST_WRITE: SignedDuration = SignedDuration::from_mins(2);

/// Holds only digests and numbers, so nothing in it can end the HTML comment or give away a name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Marker {
    pub key: Digest,
    /// Only where the key is the job's name and the run had one stack.
    pub stack: Option<Digest>,
    /// `None` if no input could be read.
    pub phase: Option<Phase>,
    pub job: Option<Digest>,
    pub series: Option<Digest>,
    pub pipeline: Option<u64>,
    pub commit: Option<Digest>,
    #[serde(default)]
    pub shown: Vec<Showing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Phase {
    Plan,
    Apply,
}

/// A finding, when the comment began to show it and when it ceased to, in Unix milliseconds by GitLab's clock.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Showing(Digest, i64, Option<i64>);

/// The first 8 bytes of a text's SHA-256.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Digest([u8; 8]);

impl Marker {
    pub fn new(key: &str, stack: Option<&str>, phase: Option<Phase>, job: &Job) -> Self {
        Self {
            key: Digest::of(key),
            stack: stack.map(Digest::of),
            phase,
            job: job.id.as_deref().map(Digest::of),
            series: job.series.as_deref().map(Digest::of),
            pipeline: job.pipeline,
            commit: job.commit.as_deref().map(Digest::of),
            shown: Vec::new(),
        }
    }

    /// Only the very start of a body is read, where no text from an artifact can be.
    pub fn read(body: &str) -> Option<Self> {
        serde_json::from_str(body.lines().next()?.strip_prefix(OPENING)?.strip_suffix(CLOSING)?).ok()
    }

    pub fn above(&self, text: &str) -> String {
        let json = serde_json::to_string(self).expect("digests and numbers are valid JSON");
        format!("{OPENING}{json}{CLOSING}\n{text}")
    }

    pub fn is_of_later_pipeline_than(&self, other: &Self) -> bool {
        self.series == other.series && self.pipeline.zip(other.pipeline).is_some_and(|(ours, theirs)| ours > theirs)
    }

    /// A write cannot know when it will land, so it stores the latest time that it could. The note's own
    /// `updated_at` is exact, until a reply or an emoji moves it on. The earlier of the two is never too early.
    pub fn written_by(&mut self, updated_at: Timestamp) {
        for Showing(_, from, _) in &mut self.shown {
            *from = updated_at.as_millisecond().min(*from);
        }
    }

    pub fn showed(&self, finding: Digest, time: Timestamp) -> bool {
        let time = time.as_millisecond();
        self.shown
            .iter()
            .any(|&Showing(shown, from, until)| shown == finding && from < time && until.is_none_or(|end| time < end))
    }

    /// Records that `findings` are shown, each since the time in `before` if it has been there all along.
    /// With `keep_past`, those that have gone are remembered, so that a sign-off outlives a run that failed.
    pub fn show(&mut self, findings: &[Digest], before: &[Showing], now: Timestamp, keep_past: bool) {
        let findings = &findings[..findings.len().min(MOST_SHOWINGS)];
        let now = now.as_millisecond();
        let current = findings.iter().map(|&finding| {
            let unbroken = before.iter().find(|Showing(shown, _, until)| *shown == finding && until.is_none());
            unbroken.copied().unwrap_or(Showing(finding, now + LONGEST_WRITE.as_secs() * 1000, None))
        });
        let past = before
            .iter()
            .filter(|Showing(shown, _, until)| keep_past && (until.is_some() || !findings.contains(shown)))
            .map(|&Showing(shown, from, until)| Showing(shown, from, until.or(Some(now + 1000))));
        self.shown = current.chain(past).take(MOST_SHOWINGS).collect();
    }
}

impl Digest {
    pub fn of(text: &str) -> Self {
        let hash = Sha256::digest(text);
        Self(std::array::from_fn(|at| hash[at]))
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        hex::encode(digest.0)
    }
}

impl TryFrom<String> for Digest {
    type Error = hex::FromHexError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        hex::FromHex::from_hex(text).map(Self)
    }
}
