//! Stretches of text that may be base64 or hex, and what they would say.

use std::ops::Range;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::bytes::{Regex, RegexBuilder};

use crate::model::base64_bytes;

/// Either alphabet, also broken into lines, or escaped for a URL or for JSON.
const RUN: &str = r"(?:[\w+/-]{60,}(?:\r?\n|\\n) *)*(?:[\w+/-]|%2[BF]|\\/){8,}(?:=|%3D){0,2}";

pub(super) fn runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    static RUNS: LazyLock<Regex> =
        LazyLock::new(|| RegexBuilder::new(RUN).unicode(false).build().expect("a valid pattern"));
    let runs = may_be_encoded(text).then(|| RUNS.find_iter(text.as_bytes()));
    runs.into_iter().flatten().map(|run| run.range()).filter(|run| may_be_encoded(&text[run.clone()]))
}

/// Rules out nearly every address and sentence: base64 has capitals inside its words, and hex is long.
fn may_be_encoded(text: &str) -> bool {
    let bytes = text.as_bytes();
    bytes.windows(2).any(|pair| pair[0].is_ascii_alphanumeric() && pair[1].is_ascii_uppercase())
        || bytes.split(|byte| !byte.is_ascii_hexdigit()).any(|digits| digits.len() >= 16)
}

/// The encoding may start anywhere in the run, so base64 is read from each of its four alignments.
pub(super) fn readings(run: &str) -> impl Iterator<Item = Vec<u8>> {
    let digits: String = (percent_decode_str(&run.replace(r"\n", "")))
        .filter_map(|byte| match byte {
            b'-' => Some('+'),
            b'_' => Some('/'),
            _ => (byte.is_ascii_alphanumeric() || b"+/".contains(&byte)).then_some(byte.into()),
        })
        .collect();
    hex::decode(&digits).into_iter().chain((0..4).filter_map(move |skipped| base64_bytes(digits.get(skipped..)?)))
}
