//! GitLab and Jenkins: where we are running, and talking to them.
//!
//! Jenkins gives a build no API to call, so its annotations are report files that the Jenkinsfile publishes.

mod client;
mod comments;
mod environment;
mod failed_jobs;
mod failure;
mod issues;
mod marker;
mod merge_request;
mod poster;
mod sign_off;
mod status;

pub(crate) use environment::links;
pub(crate) use failed_jobs::{JobLog, failed_job_logs};
pub(crate) use poster::Poster;
pub(crate) use sign_off::Role;

/// What the command line says about posting. It overrides the environment.
pub(crate) struct Options {
    pub when: When,
    pub gitlab_url: Option<String>,
    pub project: Option<String>,
    pub merge_request: Option<u64>,
    pub comment_key: Option<String>,
    pub skip_no_changes: bool,
    pub approver_role: Role,
    pub allow_self_approval: bool,
    pub issue: bool,
    pub commit_status: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum When {
    /// Where there is a destination and a token; a failure only warns
    Auto,
    /// Exit 3 if a run that passed cannot be posted
    Always,
    /// Neither post nor look for sign-off
    Never,
}
