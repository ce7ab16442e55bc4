//! The child process of `tfculprit run`: its output, its clock and its signals.

mod account;
mod family;
mod invocation;
mod ladder;
mod record;
mod relay;
mod supervisor;
mod timing;

use std::os::unix::fs::PermissionsExt;
use std::path::{self, PathBuf};
use std::{env, io};

use tempfile::TempDir;

pub(crate) use account::Account;
pub(crate) use invocation::Invocation;
pub(crate) use timing::{Timing, job_time_left, parse_duration};

use self::record::{Record, TraceFile};
use self::supervisor::Supervisor;
use crate::model::{Force, Operation, StopReason};

/// What the caller is told while the child runs.
pub(crate) enum Event {
    /// About once a second.
    Running(Vec<Operation>),
    Stopping(StopReason),
    Forcing(Force),
    /// We may be killed before the child ends, so this is the time to write a report.
    Endangered(Box<Account>),
}

/// A child that has ended.
pub(crate) struct Ended {
    pub account: Account,
    pub saved_plan: Option<PathBuf>,
    /// Holds our plan file and trace, which are full of secrets, until this is dropped.
    _private: Option<TempDir>,
}

/// Fails only if the child could not be started.
pub(crate) fn run(invocation: &Invocation, timing: Timing, listener: &mut dyn FnMut(Event)) -> io::Result<Ended> {
    // Without it there is less to report, which is no reason not to run.
    let private = invocation.is_plan().then(private_folder).and_then(Result::ok);
    let private_path = private.as_ref().map(TempDir::path);
    let (mut command, saved_plan) = invocation.command(private_path);
    let trace_file = TraceFile::arrange(&mut command, private_path);
    let record = Record::new(&invocation.output_name(), &format!("{} (trace)", invocation.label()), trace_file);
    let account = Supervisor::run(command, invocation, timing, record, listener)?;
    Ok(Ended { account, saved_plan, _private: private })
}

fn private_folder() -> io::Result<TempDir> {
    let parent = path::absolute(env::temp_dir())?;
    tempfile::Builder::new().prefix("tfculprit-").permissions(PermissionsExt::from_mode(0o700)).tempdir_in(parent)
}
