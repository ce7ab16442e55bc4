//! The loop that watches the child until it and everything that it started are gone.

use std::io::{self, IsTerminal};
use std::process::Command;
use std::sync::mpsc::RecvTimeoutError;
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::signal_name;

use super::family::Family;
use super::invocation::Program;
use super::ladder::{Ladder, Step};
use super::record::{Record, contain};
use super::relay::Relay;
use super::{Account, Event, Invocation, Timing};
use crate::model::{Force, Stop, StopReason, Supervision};

const TICK: Duration = Duration::from_millis(20);
const REPORT_EVERY: Duration = Duration::from_secs(1);
/// An answer that was piped in is taken at once.
const PROMPT_WAIT: Duration = Duration::from_secs(5);

pub(super) struct Supervisor<'a> {
    invocation: &'a Invocation,
    timing: Timing,
    listener: &'a mut dyn FnMut(Event),
    family: Family,
    record: Record,
    started: Instant,
    last_output: Instant,
    last_progress: Instant,
    last_reported: Instant,
    progress: Option<(u64, u64)>,
    saw_interrupt: bool,
    stop: Option<Stop>,
    ladder: Option<Ladder>,
}

impl<'a> Supervisor<'a> {
    pub fn run(
        mut command: Command,
        invocation: &'a Invocation,
        timing: Timing,
        record: Record,
        listener: &'a mut dyn FnMut(Event),
    ) -> io::Result<Account> {
        // They stay caught after the child has ended, so that a late one cannot cost the report.
        let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ])?;
        let relay = Relay::attach(&mut command)?;
        let family = Family::start(command)?;
        let now = Instant::now();
        let mut supervisor = Self {
            invocation,
            timing,
            listener,
            family,
            record,
            started: now,
            last_output: now,
            last_progress: now,
            last_reported: now,
            progress: None,
            saw_interrupt: false,
            stop: None,
            ladder: None,
        };
        while !supervisor.family.is_gone() {
            supervisor.listen(&relay);
            // A file size limit is a failed write, not a request to stop.
            signals.pending().filter(|signal| *signal != SIGXFSZ).for_each(|signal| supervisor.obey(signal));
            supervisor.reap();
            supervisor.watch_clock();
            if supervisor.climb() == Some(Step::GiveUp) {
                break;
            }
        }
        relay.close().for_each(|piece| supervisor.record.output.feed(&piece));
        supervisor.record.close_trace();
        Ok(supervisor.account())
    }

    /// Takes in what the child writes, for about one tick.
    fn listen(&mut self, relay: &Relay) {
        let began = Instant::now();
        while let Some(left) = TICK.checked_sub(began.elapsed()) {
            match relay.copy.recv_timeout(left) {
                Ok(piece) => {
                    self.record.output.feed(&piece);
                    self.last_output = Instant::now();
                }
                Err(RecvTimeoutError::Disconnected) => thread::sleep(left),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        self.record.follow_trace();
        let progress = self.record.progress();
        if progress.is_none() || progress != self.progress {
            (self.progress, self.last_progress) = (progress, Instant::now());
        }
        if !self.saw_interrupt && self.record.saw_interrupt() {
            self.saw_interrupt = true;
            // A Docker runner signals Terraform seconds before it signals us.
            self.warn_of_danger();
        }
    }

    fn obey(&mut self, signal: i32) {
        let is_first = self.note_stop(StopReason::Signal(signal_name(signal).unwrap_or("a signal")));
        // The keyboard's signals have reached Terraform too, and what follows is up to the person at it.
        let is_typed = self.family.shares_terminal && matches!(signal, SIGINT | SIGQUIT);
        if !is_typed {
            self.ladder.get_or_insert_with(|| Ladder::after_a_pause(self.timing.grace));
        }
        self.warn_of_danger();
        if let Some(stop) = self.stop.as_ref().filter(|_| is_first && !is_typed) {
            self.tell(Event::Stopping(stop.reason));
        }
    }

    fn reap(&mut self) {
        let was_running = self.family.status.is_none();
        self.family.reap();
        let Some(status) = self.family.status.filter(|_| was_running) else { return };
        // A wrapper can die before the Terraform that it started has saved the state.
        let was_cut_short = self.stop.is_some() || status.code().is_none() || !self.record.running().is_empty();
        if self.invocation.program != Program::Terraform && was_cut_short {
            self.ladder.get_or_insert_with(|| Ladder::after_a_pause(self.timing.grace));
        } else {
            self.ladder = Some(Ladder::sweep());
        }
    }

    fn watch_clock(&mut self) {
        if self.ladder.is_some() {
            return;
        }
        if let Some(reason) = self.reason_to_stop() {
            self.note_stop(reason);
            self.ladder = Some(Ladder::at_once(self.timing.grace));
            self.tell(Event::Stopping(reason));
            self.climb();
            self.warn_of_danger();
        } else if self.last_reported.elapsed() >= REPORT_EVERY {
            self.last_reported = Instant::now();
            self.tell(Event::Running(self.record.running()));
        }
    }

    fn reason_to_stop(&mut self) -> Option<StopReason> {
        if self.timing.deadline.is_some_and(|deadline| self.started.elapsed() >= deadline) {
            return Some(StopReason::Deadline);
        }
        if self.record.is_at_prompt() {
            self.last_progress = Instant::now();
            let can_be_answered = io::stdin().is_terminal();
            return (!can_be_answered && self.last_output.elapsed() >= PROMPT_WAIT).then_some(StopReason::Prompt);
        }
        let limit = self.timing.stall.filter(|_| self.invocation.is_plan())?;
        let quiet = self.last_progress.elapsed();
        let may_wait_for_lock = self.started.elapsed() < self.invocation.lock_timeout().saturating_add(limit);
        (quiet >= limit && !may_wait_for_lock).then_some(StopReason::Stall(limit))
    }

    /// Says whether this is the first reason.
    fn note_stop(&mut self, reason: StopReason) -> bool {
        let is_first = self.stop.is_none() && self.family.status.is_none_or(|status| !status.success());
        if is_first {
            self.record.close_trace();
            let (after, in_flight) = (self.started.elapsed(), self.record.in_flight());
            self.stop = Some(Stop { reason, after, force: Force::Interrupt, in_flight });
        }
        is_first
    }

    fn climb(&mut self) -> Option<Step> {
        let ladder = self.ladder.as_mut()?;
        let is_sweep = ladder.is_sweep;
        let step = ladder.climb(self.saw_interrupt).filter(|_| !self.family.is_gone())?;
        self.family.signal(step.signal());
        if let (Some(force), Some(stop), false) = (step.force(), &mut self.stop, is_sweep) {
            stop.force = force;
            self.tell(Event::Forcing(force));
        }
        Some(step)
    }

    fn warn_of_danger(&mut self) {
        self.tell(Event::Endangered(Box::new(self.account())));
    }

    fn tell(&mut self, event: Event) {
        contain(|| (self.listener)(event));
    }

    fn account(&self) -> Account {
        let status = self.family.status;
        let output = self.record.output.log();
        let runs = output.as_ref().map_or(&[][..], |log| &log.runs);
        let ended_well =
            status.and_then(|status| status.code()).is_some_and(|code| self.invocation.accepts_status(code, runs));
        let failed = !ended_well || self.stop.is_some();
        let supervision = Supervision { command: self.invocation.label(), failed, status, stop: self.stop.clone() };
        Account { output, trace: self.record.trace.log(), supervision }
    }
}
