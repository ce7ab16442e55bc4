//! How large an artifact may be.

use std::fmt;
use std::str::FromStr;

const UNITS: [(&str, u32); 4] = [("TiB", 40), ("GiB", 30), ("MiB", 20), ("KiB", 10)];

/// A number of bytes, written as `512M` or `2GiB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Size(pub u64);

/// Sizes after gunzip.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// A JSON plan is held in memory.
    pub plan: Size,
    pub log: Size,
}

impl Default for Limits {
    fn default() -> Self {
        Self { plan: Size(1 << 30), log: Size(16 << 30) }
    }
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.trim_end_matches(char::is_alphabetic);
        let unit = text[number.len()..].to_ascii_uppercase();
        let shift = match unit.trim_end_matches('B').trim_end_matches('I') {
            "" => Some(0),
            letter => UNITS.iter().find(|(name, _)| name[..1] == *letter).map(|(_, shift)| *shift),
        };
        let bytes =
            number.trim().parse::<u64>().ok().zip(shift).and_then(|(count, shift)| count.checked_mul(1 << shift));
        bytes.map(Self).ok_or("expected a whole number and a unit, such as 512M or 4G")
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match UNITS.iter().find(|(_, shift)| self.0 > 0 && self.0.trailing_zeros() >= *shift) {
            Some((name, shift)) => write!(formatter, "{} {name}", self.0 >> shift),
            None => write!(formatter, "{} bytes", self.0),
        }
    }
}
