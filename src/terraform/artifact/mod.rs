//! Tells what an artifact is by its content, and hands it to its reader.

mod refusal;
pub(crate) mod saved_plan;
#[cfg(test)]
mod tests;

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::{mem, panic, thread};

use memchr::{memchr_iter, memmem};

pub(crate) use refusal::Refusal;

use super::log::LogParser;
use super::plan_json::{self, NotAPlan};
use crate::input::files::{Input, Limits};
use crate::model::{Location, Plan, Problem, Run};

const PIECE: u64 = 256 << 10;
/// Enough of a JSON document to see its first keys, however it is indented.
const OPENING: usize = 256;

/// How a JSON plan begins, without white space: as Terraform writes it, or with its keys sorted.
const PLAN_OPENINGS: [&str; 5] = [
    r#"{"format_version""#,
    r#"{"applyable""#,
    r#"{"checks":[{"address""#,
    r#"{"configuration":{"provider_config""#,
    r#"{"configuration":{"root_module""#,
];

/// What Terraform wrote in one artifact.
#[derive(Default)]
pub(crate) struct Contents {
    /// JSON documents. A plan printed in a log belongs to its run.
    pub plans: Vec<Plan>,
    pub runs: Vec<Run>,
    /// Parts that were Terraform's but could not be read.
    pub problems: Vec<Problem>,
}

struct Source<'a> {
    input: Input<'a>,
    limits: Limits,
    /// Read, but not passed on.
    buffer: Vec<u8>,
    total: u64,
    /// Lines passed on.
    lines: u64,
}

struct Reader {
    file: Arc<str>,
    log: LogParser,
    /// Lines passed so far.
    lines: u64,
    contents: Contents,
}

/// Streams a log. From the first JSON document on, the rest is held in memory instead.
pub(crate) fn read(input: Input<'_>, file: &str, limits: Limits) -> Result<Contents, Refusal> {
    let mut source = Source { input, limits, buffer: Vec::new(), total: 0, lines: 0 };
    source.fill(PIECE)?;
    if let Some(refusal) = Refusal::of_format(&source.buffer) {
        return Err(refusal);
    }
    let otherwise = if source.buffer.trim_ascii().is_empty() { Refusal::Empty } else { Refusal::OtherText };
    let mut reader = Reader::new(file.into(), limits);
    if !opens_with_document(&source.buffer) && !source.stream_into(&mut reader.log)? {
        return reader.finish().ok_or(otherwise);
    }
    reader.lines = source.lines;
    let text = source.into_text()?;
    reader.read_documents(&text);
    reader.finish().ok_or(Refusal::OtherJson(text))
}

impl Source<'_> {
    fn fill(&mut self, most: u64) -> io::Result<usize> {
        let count = self.input.bytes.by_ref().take(most).read_to_end(&mut self.buffer)?;
        self.total += count as u64;
        Ok(count)
    }

    /// Reads on one thread while `log` parses on this one. Says whether it stopped at a JSON document.
    fn stream_into(&mut self, log: &mut LogParser) -> Result<bool, Refusal> {
        let (send_piece, pieces) = mpsc::sync_channel(2);
        let (give_back, spares) = mpsc::channel();
        thread::scope(|scope| {
            let reading = thread::Builder::new().spawn_scoped(scope, move || self.send_pieces(&send_piece, &spares))?;
            for piece in pieces {
                log.feed(&piece);
                let _ = give_back.send(piece);
            }
            reading.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
        })
    }

    fn send_pieces(&mut self, pieces: &SyncSender<Vec<u8>>, spares: &Receiver<Vec<u8>>) -> Result<bool, Refusal> {
        let mut is_last = false;
        loop {
            if self.total.max(self.input.size.unwrap_or(0)) > self.limits.log.0 {
                return Err(Refusal::TooLarge("log", self.limits.log));
            }
            let document = indented_plan_start(&self.buffer);
            // The end is kept for the next search, since an opening may lie across two pieces.
            let end = document.unwrap_or(self.buffer.len().saturating_sub(if is_last { 0 } else { OPENING }));
            let mut piece = mem::replace(&mut self.buffer, spares.try_recv().unwrap_or_default());
            self.buffer.clear();
            self.buffer.extend(piece.drain(end..));
            self.lines += count_lines(&piece);
            if pieces.send(piece).is_err() || is_last || document.is_some() {
                return Ok(document.is_some());
            }
            is_last = self.fill(PIECE)? == 0;
        }
    }

    fn into_text(mut self) -> Result<String, Refusal> {
        let limit = self.limits.plan;
        let unread = self.input.size.unwrap_or(0).saturating_sub(self.total);
        if unread <= limit.0 {
            self.buffer.reserve_exact(usize::try_from(unread).unwrap_or(0));
            self.fill(limit.0)?;
        }
        if unread.max(self.buffer.len() as u64) > limit.0 {
            return Err(Refusal::TooLarge("JSON plan", limit));
        }
        Ok(String::from_utf8(self.buffer)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }
}

impl Reader {
    fn new(file: Arc<str>, limits: Limits) -> Self {
        Self { log: LogParser::new(file.clone(), limits.plan.0), file, lines: 0, contents: Contents::default() }
    }

    fn pass_to_log(&mut self, bytes: &[u8]) {
        self.lines += count_lines(bytes);
        self.log.feed(bytes);
    }

    /// `text` starts with a JSON document. Whatever lies between the plans is read as a log.
    fn read_documents(&mut self, mut text: &str) {
        while !text.is_empty() {
            let (blank, document) = text.split_at(text.len() - text.trim_start().len());
            self.pass_to_log(blank.as_bytes());
            let taken = self.read_document(document);
            let rest = &document[taken..];
            let next = if taken > 0 && opens_plan(rest.as_bytes()) { 0 } else { next_plan_start(rest) };
            self.pass_to_log(&rest.as_bytes()[..next]);
            text = &rest[next..];
        }
    }

    /// Says how many bytes the log parser must not see.
    fn read_document(&mut self, text: &str) -> usize {
        let line = self.lines + 1;
        let origin = Location { file: self.file.clone(), line: (line > 1).then_some(line) };
        let taken = match plan_json::read(text, origin) {
            Ok((plan, taken)) => {
                self.contents.plans.push(plan);
                taken
            }
            Err(NotAPlan::Json(error)) if error.is_eof() || opens_plan(text.as_bytes()) => {
                self.contents.problems.push(refusal::broken_json(&self.file, line, &error));
                next_plan_start(text)
            }
            Err(_) => 0,
        };
        // Keeps the log's line numbers true.
        memchr_iter(b'\n', &text.as_bytes()[..taken]).for_each(|_| self.pass_to_log(b"\n"));
        taken
    }

    fn finish(self) -> Option<Contents> {
        let (mut contents, log) = (self.contents, self.log.finish());
        contents.runs = log.runs;
        contents.problems.extend(log.problems);
        (contents.plans.len() + contents.runs.len() + contents.problems.len() > 0).then_some(contents)
    }
}

/// A log of one JSON record a line is not a document.
fn opens_with_document(head: &[u8]) -> bool {
    let head = head.trim_ascii_start();
    let first_line = head.split(|byte| *byte == b'\n').next().unwrap_or_default();
    let is_record = || [r#""@level""#, r#""@message""#, r#""msg""#].iter().any(|key| contains(first_line, key));
    head.starts_with(b"{") && (opens_plan(head) || !is_record())
}

fn opens_plan(text: &[u8]) -> bool {
    PLAN_OPENINGS.iter().any(|opening| {
        let solid = text.iter().take(OPENING).filter(|byte| !byte.is_ascii_whitespace());
        solid.take(opening.len()).eq(opening.as_bytes())
    })
}

/// Where lines that start with `{` begin, the first line aside.
fn brace_lines(text: &[u8]) -> impl Iterator<Item = usize> {
    memmem::find_iter(text, b"\n{").map(|newline| newline + 1)
}

fn next_plan_start(text: &str) -> usize {
    brace_lines(text.as_bytes()).find(|start| opens_plan(&text.as_bytes()[*start..])).unwrap_or(text.len())
}

/// The log parser reads a plan that is on one line, but not one spread over many.
fn indented_plan_start(text: &[u8]) -> Option<usize> {
    brace_lines(text).find(|start| matches!(text.get(start + 1), Some(b'\r' | b'\n')) && opens_plan(&text[*start..]))
}

fn count_lines(text: &[u8]) -> u64 {
    memchr_iter(b'\n', text).count() as u64
}

fn contains(text: &[u8], part: &str) -> bool {
    memmem::find(text, part.as_bytes()).is_some()
}
