//! The time at the start of a line. It is found by its shape, and parsed only when someone asks.

use jiff::Timestamp;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

#[derive(Clone, Copy)]
pub(crate) struct Stamp<'a>(pub &'a [u8]);

impl<'a> Stamp<'a> {
    pub const NONE: Self = Self(b"");

    /// Splits `[2026-03-02T09:15:00.123Z]`, `2026/03/02 09:15:00`, `09:15:00` and the like from what follows.
    pub(super) fn split(text: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (inside, bracketed) = text.strip_prefix(b"[").map_or((text, false), |inside| (inside, true));
        let clock = match inside {
            [b'1' | b'2', _, _, _, b'-' | b'/', _, _, b'-' | b'/', _, _, b'T' | b' ', clock @ ..] => clock,
            _ => inside,
        };
        let [b'0'..=b'2', _, b':', b'0'..=b'5', _, b':', b'0'..=b'6', b'0'..=b'9', rest @ ..] = clock else {
            return None;
        };
        let tail = rest.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b',' | b'Z' | b'+' | b'-' | b':'));
        let (stamp, rest) = inside.split_at(inside.len() - rest.len() + tail.count());
        let rest = if bracketed { rest.strip_prefix(b"]")? } else { rest };
        matches!(rest, [] | [b' ' | b'\t', ..]).then_some((Self(stamp), rest))
    }

    pub fn has_date(self) -> bool {
        matches!(self.0.get(4), Some(b'-' | b'/'))
    }

    /// The time, taken as UTC unless it names a zone.
    pub fn utc(self) -> Option<Timestamp> {
        let mut zone = Offset::UTC;
        self.time(&mut zone)
    }

    /// `None` without a date. A stamp that names its zone updates `zone`, and one that does not is read in it.
    pub fn time(self, zone: &mut Offset) -> Option<Timestamp> {
        if !self.has_date() {
            return None;
        }
        let mut buffer = [0; 40];
        let text = buffer.get_mut(..self.0.len())?;
        text.copy_from_slice(self.0);
        (*text.get_mut(4)?, *text.get_mut(7)?) = (b'-', b'-');
        let pieces = Pieces::parse(&*text).ok()?;
        *zone = pieces.to_numeric_offset().unwrap_or(*zone);
        zone.to_timestamp(pieces.date().to_datetime(pieces.time()?)).ok()
    }
}
