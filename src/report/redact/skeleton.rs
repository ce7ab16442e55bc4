//! Text reduced to its letters and digits.
//!
//! Every encoder escapes another set of punctuation, and Terraform wraps lines at will. With escapes undone and all
//! punctuation and white space dropped, each such copy of a secret equals the secret.

use std::ops::Range;

#[derive(Default)]
pub(super) struct Skeleton {
    pub bytes: Vec<u8>,
    /// For each byte, what it was in the text.
    sources: Vec<Range<usize>>,
}

impl Skeleton {
    pub fn of(text: &str) -> Self {
        let mut skeleton = Self::default();
        let mut at = 0;
        while let Some(next) = text[at..].chars().next() {
            let (length, meaning) = escape(&text[at..]).unwrap_or((next.len_utf8(), Meaning::Character(next)));
            let mut buffer = [0; 4];
            let bytes = match meaning {
                Meaning::Byte(ref byte) => std::slice::from_ref(byte),
                // The side of an error's box, which a wrapped line begins with.
                Meaning::Character('│') | Meaning::Punctuation => &[],
                Meaning::Character(c) => c.encode_utf8(&mut buffer).as_bytes(),
            };
            for &byte in bytes.iter().filter(|byte| is_kept(byte)) {
                skeleton.bytes.push(byte);
                skeleton.sources.push(at..at + length);
            }
            at += length;
        }
        skeleton
    }

    /// Two, because what looks like an escape in a secret may be its own text.
    pub fn of_secret(secret: &str) -> [Vec<u8>; 2] {
        [Self::of(secret).bytes, secret.bytes().filter(is_kept).collect()]
    }

    pub fn source(&self, range: Range<usize>) -> Range<usize> {
        self.sources[range.start].start..self.sources[range.end - 1].end
    }
}

fn is_kept(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

enum Meaning {
    Character(char),
    Byte(u8),
    Punctuation,
}

/// The length and meaning of the URL, JSON, HCL or XML escape that `text` starts with, however often it was applied.
fn escape(text: &str) -> Option<(usize, Meaning)> {
    let number = |digits: &str| u32::from_str_radix(digits, 16).ok();
    let (rest, meaning) = match text.as_bytes().first()? {
        b'%' => {
            let byte = |digits: &str| digits.get(..2).and_then(number).and_then(|byte| u8::try_from(byte).ok());
            let digits = text.strip_prefix("%25").filter(|again| byte(again).is_some()).unwrap_or(&text[1..]);
            (digits.get(2..)?, Meaning::Byte(byte(digits)?))
        }
        b'\\' => {
            let rest = text.trim_start_matches('\\');
            let code = rest.strip_prefix('u').and_then(|digits| digits.get(..4)).and_then(number);
            match code {
                Some(code) => (&rest[5..], char::from_u32(code).map_or(Meaning::Punctuation, Meaning::Character)),
                None => (rest.strip_prefix(['n', 'r', 't']).unwrap_or(rest), Meaning::Punctuation),
            }
        }
        b'&' => {
            let entities = ["&amp;", "&lt;", "&gt;", "&quot;", "&apos;", "&#34;", "&#39;"];
            (entities.iter().find_map(|entity| text.strip_prefix(entity))?, Meaning::Punctuation)
        }
        _ => return None,
    };
    Some((text.len() - rest.len(), meaning))
}
