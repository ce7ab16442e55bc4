//! Base64 and gzip, in which boot scripts carry their secrets.

use std::io::Read;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD_INDIFFERENT};
use flate2::read::GzDecoder;

/// No cloud takes a boot script near this size, and a crafted archive must not fill the memory.
const MOST_UNPACKED_BYTES: u64 = 1 << 20;

/// Also for a piece cut out of a longer encoding, which ends anywhere.
pub(crate) fn base64_bytes(text: &str) -> Option<Vec<u8>> {
    const LENIENT: GeneralPurpose =
        GeneralPurpose::new(&STANDARD, NO_PAD_INDIFFERENT.with_decode_allow_trailing_bits(true));
    let digits = text.trim_end_matches('=').as_bytes();
    LENIENT.decode(&digits[..digits.len() - usize::from(digits.len() % 4 == 1)]).ok()
}

/// The text in `bytes`, gzipped or not. `None` if they are binary.
pub(crate) fn unpacked_text(mut bytes: Vec<u8>) -> Option<String> {
    let mut unpacked = Vec::new();
    // What a cut-off archive yields before its error is as telling as a whole one.
    if bytes.starts_with(&[0x1f, 0x8b]) {
        GzDecoder::new(&bytes[..]).take(MOST_UNPACKED_BYTES).read_to_end(&mut unpacked).ok();
        bytes = unpacked;
    }
    String::from_utf8(bytes).ok().filter(|text| !text.contains(|c: char| c.is_control() && !c.is_whitespace()))
}
