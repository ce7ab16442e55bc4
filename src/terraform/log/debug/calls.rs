//! Pairs providers' requests with their answers, to find the ones that had none.

use std::time::Duration;

use jiff::Timestamp;

use rustc_hash::FxHashMap;

use crate::model::{Call, Location, between};

/// Terraform makes ten calls at a time, so a log with more open ones does not show the answers.
const MOST_OPEN: usize = 1000;
/// No client waits this long between two attempts.
const LONGEST_PAUSE: Duration = Duration::from_secs(10 * 60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Sent,
    Answered,
    Retrying(u32),
    /// This attempt failed with no answer.
    Broken(u32),
    /// A retry whose number is not given.
    Again,
    /// An answer that will be retried.
    Refused,
    GivenUp,
}

/// What a record says of its request. The fields come in any order, and on any of the record's lines.
#[derive(Clone, Default)]
pub(super) struct Fields {
    pub request: Option<String>,
    pub resource_type: Option<String>,
    pub method: Option<String>,
    pub service: Option<String>,
    pub status: Option<u16>,
}

#[derive(Clone)]
pub(super) struct Exchange {
    pub event: Event,
    pub fields: Fields,
    pub time: Option<Timestamp>,
    pub origin: Location,
}

#[derive(Clone, Default)]
pub(super) struct Calls {
    open: FxHashMap<String, Open>,
    /// The line of the latest request that was answered.
    last_answered: Option<u64>,
    /// When a request was last sent for each type of resource.
    pub last_sent: FxHashMap<String, Timestamp>,
}

#[derive(Clone)]
struct Open {
    call: Call,
    /// Old providers give requests no id, so all of one name are counted together.
    in_flight: u32,
    is_retrying: bool,
    last_line: Option<u64>,
    last_time: Option<Timestamp>,
}

impl Event {
    /// Reads a provider's message. Old ones name the call there, having no fields.
    pub fn of(message: &str) -> Option<(Self, Option<&str>)> {
        let attempt = |rest: &str| number_after(rest, ", attempt ");
        if let Some(old) = message.strip_prefix("[aws-sdk-go] DEBUG: ") {
            let (event, rest) = match old.split_once(' ')? {
                ("Request", rest) => (Self::Sent, rest),
                ("Response", rest) => (Self::Answered, rest),
                ("Retrying", rest) => {
                    (Self::Retrying(attempt(rest).map_or(2, |retry: u32| retry.saturating_add(1))), rest)
                }
                ("Send", rest) => (Self::Broken(attempt(rest).map_or(1, |retry: u32| retry.saturating_add(1))), rest),
                _ => return None,
            };
            return Some((event, rest.trim_start_matches("Request ").split([' ', ',']).next()));
        }
        let starts = |phrases: [&str; 2]| phrases.iter().any(|phrase| message.starts_with(phrase));
        let event = if starts(["HTTP Request Sent", "Sending HTTP Request"]) {
            Self::Sent
        } else if starts(["HTTP Response Received", "Received HTTP Response"]) {
            Self::Answered
        } else if message.starts_with("retrying request ") {
            Self::Retrying(attempt(message)?)
        } else if starts(["request failed with unretryable", "Response contains error"]) && !message.contains("cancel")
        {
            Self::GivenUp
        } else {
            return Self::of_other_sdk(message);
        };
        Some((event, None))
    }

    /// The retries of Google's providers, which name no call, and of the HTTP client that Azure's and many others use.
    fn of_other_sdk(message: &str) -> Option<(Self, Option<&str>)> {
        if let Some(words) = message.strip_prefix("Retry Transport: ") {
            let count = number_after(words, "request attempt ")
                .filter(|&retry| retry > 0)
                .map(|retry: u32| Self::Retrying(retry.saturating_add(1)));
            let end =
                number_after(words, "Returning after ").filter(|&attempts: &u32| attempts > 1).map(|_| Self::GivenUp);
            return Some((count.or(end)?, Some("")));
        }
        if message.starts_with("Dismissed an error as retryable") {
            return Some((Self::Refused, Some("")));
        }
        let is_retry = message.contains(": retrying in ") && message.contains(" left)");
        let request = is_retry.then(|| message.split(": retrying in ").next()?.split(['?', '(']).next()).flatten()?;
        Some((Self::Again, Some(request.trim_end())))
    }
}

fn number_after<T: std::str::FromStr>(text: &str, words: &str) -> Option<T> {
    text.split_once(words)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

impl Fields {
    /// For a record that has none, and names its call in its message.
    pub fn of_message(name: &str, message: &str) -> Self {
        let status = number_after(message, "(status: ").or_else(|| number_after(message, "error code "));
        Self { request: Some(name.to_owned()), method: Some(name.to_owned()), status, ..Self::default() }
    }
    /// Takes `key=value` pairs from one line of a record.
    pub fn gather(&mut self, line: &[u8]) {
        for at in memchr::memchr_iter(b'=', line) {
            let before = &line[..at];
            let value = || String::from_utf8_lossy(value(&line[at + 1..])).into_owned();
            if before.ends_with(b" tf_req_id") {
                self.request = Some(value());
            } else if before.ends_with(b" tf_resource_type") || before.ends_with(b" tf_data_source_type") {
                self.resource_type = Some(value());
            } else if before.ends_with(b" rpc.method") || before.ends_with(b" aws.operation") {
                self.method = Some(value());
            } else if before.ends_with(b" rpc.service") || before.ends_with(b" aws.service") {
                self.service = Some(value());
            } else if before.ends_with(b"status_code") {
                self.status = value().parse().ok();
            }
        }
    }

    fn name(&self) -> String {
        match (&self.service, &self.method) {
            (Some(service), Some(method)) if !method.contains('/') => format!("{service}/{method}"),
            (_, method) => method.clone().unwrap_or_default(),
        }
    }
}

fn value(text: &[u8]) -> &[u8] {
    match text.strip_prefix(b"\"") {
        Some(quoted) => {
            let end = memchr::memchr_iter(b'"', quoted).find(|&at| !quoted[..at].ends_with(b"\\"));
            &quoted[..end.unwrap_or(quoted.len())]
        }
        None => &text[..memchr::memchr(b' ', text).unwrap_or(text.len())],
    }
}

impl Calls {
    pub fn record(&mut self, exchange: Exchange) {
        let Exchange { event, mut fields, time, origin } = exchange;
        let Some(key) = fields.request.take() else { return };
        let has_id = fields.method.as_ref() != Some(&key);
        if let (Event::Sent, Some(kind), Some(time)) = (event, &fields.resource_type, time) {
            self.last_sent.insert(kind.clone(), time);
        }
        let line = origin.line;
        let known = self.open.remove(&key).filter(|known| !has_id || event != Event::Sent || known.is_retrying);
        let mut open = match known {
            Some(known) => known,
            None if !matches!(event, Event::Answered | Event::Refused | Event::GivenUp)
                && self.open.len() < MOST_OPEN =>
            {
                let (name, resource_type) = (fields.name(), fields.resource_type);
                let call =
                    Call { name, resource_type, began: time, attempts: 1, status: None, overtaken: false, origin };
                Open { call, in_flight: 0, is_retrying: false, last_line: line, last_time: time }
            }
            None => return,
        };
        (open.is_retrying, open.last_time) = (matches!(event, Event::Retrying(_)), time);
        match event {
            Event::Sent => (open.in_flight, open.last_line) = (if has_id { 1 } else { open.in_flight + 1 }, line),
            Event::Retrying(attempt) => open.call.attempts = open.call.attempts.max(attempt),
            Event::Broken(attempt) => {
                open.in_flight = open.in_flight.saturating_sub(1);
                open.call.attempts = open.call.attempts.max(attempt);
            }
            Event::Again => {
                (open.call.attempts, open.call.status) = (open.call.attempts.saturating_add(1), fields.status)
            }
            Event::Refused => open.call.status = fields.status,
            Event::Answered => {
                open.in_flight = open.in_flight.saturating_sub(1);
                open.call.status = fields.status;
                self.last_answered = self.last_answered.max(open.last_line);
                let will_retry = open.call.attempts > 1 && fields.status.is_some_and(|status| status >= 400);
                if open.in_flight == 0 && !will_retry {
                    return;
                }
            }
            Event::GivenUp => return,
        }
        self.open.insert(key, open);
    }

    /// For when the graph has been walked to its end, so that no call can still be open.
    pub fn forget(&mut self) {
        self.open.clear();
    }

    pub fn finish(self, end: Option<Timestamp>) -> Vec<Call> {
        // Some clients do not log the attempt that succeeds.
        let is_recent = |open: &Open| between(open.last_time, end).is_none_or(|pause| pause < LONGEST_PAUSE);
        let open =
            self.open.into_values().filter(|open| open.in_flight > 0 || open.call.attempts > 1 && is_recent(open));
        let mut calls: Vec<_> =
            open.map(|open| Call { overtaken: self.last_answered > open.call.origin.line, ..open.call }).collect();
        calls.sort_by_key(|call| call.origin.line);
        calls
    }
}
