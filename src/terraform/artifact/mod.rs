//! Tells what an artifact is by its content, and hands it to its reader.

mod refusal;
pub(crate) mod saved_plan;
#[cfg(test)]
mod tests;

use std::io::Read;
use std::sync::Arc;

use memchr::{memchr_iter, memmem};

pub(crate) use refusal::Refusal;

use super::log::LogParser;
use super::plan_json::{self, NotAPlan};
use crate::input::files::{Input, Limits};
use crate::model::{Location, Plan, Problem, Run};

const PIECE: usize = 256 << 10;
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

struct Reader {
    file: Arc<str>,
    log: LogParser,
    /// Lines passed so far.
    lines: u64,
    contents: Contents,
}

/// Streams a log. From the first JSON document on, the rest is held in memory instead.
pub(crate) fn read(mut input: Input<'_>, file: &str, limits: Limits) -> Result<Contents, Refusal> {
    let mut buffer = Vec::with_capacity(PIECE + OPENING);
    let mut fill = |buffer: &mut Vec<u8>, most: u64| input.bytes.by_ref().take(most).read_to_end(buffer);
    let mut total = fill(&mut buffer, PIECE as u64)? as u64;
    if let Some(refusal) = Refusal::of_format(&buffer) {
        return Err(refusal);
    }
    let otherwise = if buffer.trim_ascii().is_empty() { Refusal::Empty } else { Refusal::OtherText };
    let stored = input.size.unwrap_or(0);
    let mut reader = Reader::new(file.into(), limits);

    let mut at_document = opens_with_document(&buffer);
    while !at_document {
        if total.max(stored) > limits.log.0 {
            return Err(Refusal::TooLarge("log", limits.log));
        }
        let start = indented_plan_start(&buffer);
        at_document = start.is_some();
        // The end is kept for the next search, since an opening may lie across two pieces.
        let passed = start.unwrap_or(buffer.len().saturating_sub(OPENING));
        reader.pass_to_log(&buffer[..passed]);
        buffer.drain(..passed);
        match fill(&mut buffer, PIECE as u64)? {
            0 if !at_document => {
                reader.pass_to_log(&buffer);
                return reader.finish().ok_or(otherwise);
            }
            count => total += count as u64,
        }
    }

    let unread = stored.saturating_sub(total);
    if unread <= limits.plan.0 {
        buffer.reserve_exact(usize::try_from(unread).unwrap_or(0));
        fill(&mut buffer, limits.plan.0)?;
    }
    if unread.max(buffer.len() as u64) > limits.plan.0 {
        return Err(Refusal::TooLarge("JSON plan", limits.plan));
    }
    let text = String::from_utf8(buffer).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    reader.read_documents(&text);
    reader.finish().ok_or(Refusal::OtherJson(text))
}

impl Reader {
    fn new(file: Arc<str>, limits: Limits) -> Self {
        Self { log: LogParser::new(file.clone(), limits.plan.0), file, lines: 0, contents: Contents::default() }
    }

    fn pass_to_log(&mut self, bytes: &[u8]) {
        self.lines += memchr_iter(b'\n', bytes).count() as u64;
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

fn contains(text: &[u8], part: &str) -> bool {
    memmem::find(text, part.as_bytes()).is_some()
}
