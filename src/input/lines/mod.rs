//! Turns the bytes of a log into lines without colour or the prefixes of CI systems and Terragrunt.
//!
//! Lines stay bytes here: most of a debug log is thrown away unread, and decoding it would cost more than all else.

mod buffer;
mod colour;
mod gitlab;
mod job;
mod mend;
mod prefix;
mod stamp;
mod terragrunt;

use memchr::{memchr, memchr2};

use buffer::LineBuffer;
pub(crate) use job::JobLine;
pub(crate) use mend::mend;
pub(crate) use prefix::{Anchor, FindAnchor};
pub(crate) use stamp::Stamp;

const ESCAPE: u8 = 0x1b;

#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    /// With its indentation, and with a CR that belongs to a value.
    pub text: &'a [u8],
    pub number: u64,
    /// The innermost of the line's times.
    pub stamp: Stamp<'a>,
    /// The Terragrunt unit or parallel branch that printed it. Empty for none.
    pub unit: &'a [u8],
    pub speaker: Speaker,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Speaker {
    /// Terraform, or anything else in the job.
    Program,
    Terragrunt,
    TerragruntError,
}

#[derive(Clone)]
pub(crate) struct LineReader {
    /// The line that the last piece ended in.
    partial: LineBuffer,
    number: u64,
    streams: gitlab::Streams,
    cleaner: Cleaner,
}

#[derive(Clone)]
struct Cleaner {
    prefixes: prefix::Prefixes,
    plain: Vec<u8>,
    /// The file's own lines end in CR LF.
    crlf: bool,
}

impl LineReader {
    /// A line that holds a JSON plan may be `plan_limit` bytes long.
    pub fn new(plan_limit: usize, find_anchor: FindAnchor) -> Self {
        Self {
            partial: LineBuffer::new(plan_limit),
            number: 0,
            streams: gitlab::Streams::new(plan_limit),
            cleaner: Cleaner { prefixes: prefix::Prefixes::new(find_anchor), plain: Vec::new(), crlf: true },
        }
    }

    pub fn feed(&mut self, mut bytes: &[u8], sink: &mut impl FnMut(Line<'_>)) {
        let mut follows_trace = false;
        // One search finds the end of a plain line and proves that it is plain.
        while let Some(first) = memchr2(b'\n', ESCAPE, bytes) {
            let coloured = bytes[first] == ESCAPE;
            let end = if coloured { memchr(b'\n', &bytes[first..]).map(|more| first + more) } else { Some(first) };
            let Some(end) = end else { break };
            let is_trace = self.partial.is_empty() && is_provider_trace(bytes);
            if std::mem::replace(&mut follows_trace, is_trace) && is_trace && is_provider_trace(&bytes[end + 1..]) {
                self.number += 1;
            } else if self.partial.is_empty() && end <= buffer::LONGEST_LINE {
                self.take(&bytes[..end], coloured, sink);
            } else {
                self.partial.push(&bytes[..end]);
                self.take_partial(sink);
            }
            bytes = &bytes[end + 1..];
        }
        self.partial.push(bytes);
    }

    pub fn finish(mut self, sink: &mut impl FnMut(Line<'_>)) {
        if !self.partial.is_empty() {
            self.take_partial(sink);
        }
        self.streams.flush(|_| true, &mut |held| self.cleaner.clean(held, true, sink));
    }

    /// The end of the line that has no newline yet, without colour.
    pub fn unfinished_end(&self) -> Vec<u8> {
        let (bytes, mut plain) = (self.partial.bytes(), Vec::new());
        colour::strip(&bytes[bytes.len().saturating_sub(256)..], &mut plain);
        plain
    }

    fn take_partial(&mut self, sink: &mut impl FnMut(Line<'_>)) {
        let line = self.partial.take();
        self.take(&line, memchr(ESCAPE, &line).is_some(), sink);
    }

    fn take(&mut self, mut text: &[u8], coloured: bool, sink: &mut impl FnMut(Line<'_>)) {
        self.number += 1;
        // Files that were joined keep their byte-order marks.
        text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let cleaner = &mut self.cleaner;
        if let Some(piece) = gitlab::Piece::of(text) {
            let crlf = cleaner.crlf;
            return self.streams.add(&piece, self.number, crlf, &mut |held| cleaner.clean(held, true, sink));
        }
        self.streams.flush(|_| true, &mut |held| cleaner.clean(held, true, sink));
        cleaner.clean(Line::new(text, self.number, Stamp::NONE), coloured, sink);
    }
}

/// Providers' traces are most of a large log, and tell only the time. Of a row of them, the first and the last say all.
fn is_provider_trace(text: &[u8]) -> bool {
    const WORDS: &[u8; 36] = b" [TRACE] provider.terraform-provider";
    let stamp_lengths = ["2006-01-02T15:04:05.000Z".len(), "2006-01-02T15:04:05.000-0700".len()];
    text.starts_with(b"20")
        && stamp_lengths.iter().any(|&at| text.get(at..).and_then(<[u8]>::first_chunk) == Some(WORDS))
}

impl<'a> Line<'a> {
    fn new(text: &'a [u8], number: u64, stamp: Stamp<'a>) -> Self {
        Self { text, number, stamp, unit: b"", speaker: Speaker::Program }
    }
}

impl Cleaner {
    fn clean(&mut self, line: Line<'_>, coloured: bool, sink: &mut impl FnMut(Line<'_>)) {
        if !coloured {
            return sink(Self::unwrap(&mut self.prefixes, &mut self.crlf, line));
        }
        colour::strip(line.text, &mut self.plain);
        for text in self.plain.split(|&byte| byte == b'\n') {
            sink(Self::unwrap(&mut self.prefixes, &mut self.crlf, Line { text, ..line }));
        }
    }

    fn unwrap<'a>(prefixes: &mut prefix::Prefixes, crlf: &mut bool, mut line: Line<'a>) -> Line<'a> {
        let returns = line.text.iter().rev().take_while(|&&byte| byte == b'\r').count();
        let whole = line.text;
        line.text = &whole[..whole.len() - returns];
        prefixes.strip(&mut line);
        // Values are always indented, so any other line shows how the file ends its own.
        if returns == 0 || !line.text.starts_with(b" ") {
            *crlf = returns > 0;
        } else if returns > usize::from(*crlf) {
            line.text = &whole[whole.len() - returns - line.text.len()..whole.len() - usize::from(*crlf)];
        }
        line
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_a_row_of_provider_traces_the_first_and_the_last_are_read() {
        let trace = "2026-03-02T09:15:00.123Z [TRACE] provider.terraform-provider-aws: Called\n";
        let mut numbers = Vec::new();
        let log = trace.repeat(4) + "Error: one\n" + trace;
        LineReader::new(0, |_| None).feed(log.as_bytes(), &mut |line| numbers.push(line.number));
        assert_eq!(numbers, [1, 4, 5, 6]);
    }
}
