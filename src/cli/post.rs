//! The options that say where the report is posted.

use std::path::Path;

use crate::model::{Diagnosis, Problem};
pub(super) use crate::publish::JobLog;
use crate::publish::{self, Options, Poster, Role, When};
use crate::report::Links;

#[derive(clap::Args)]
#[command(next_help_heading = "GitLab (the token is read from GITLAB_TOKEN)")]
pub(super) struct PostArgs {
    /// When to post
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    post: When,
    /// Which comment this run owns [default: the job's name, with the stack's if there is only one]
    #[arg(long, value_name = "KEY")]
    comment_key: Option<String>,
    /// Post no new comment when nothing changes; an old one is still updated
    #[arg(long)]
    skip_no_changes: bool,
    /// The lowest role whose tfculprit-approved label counts
    #[arg(long, value_name = "ROLE", default_value = "maintainer")]
    approver_role: Role,
    /// Count the label even if the merge request's author added it
    #[arg(long)]
    allow_self_approval: bool,
    /// In place of a comment, keep an issue open for each stack that has drifted
    #[arg(long)]
    issue: bool,
    /// Also set a commit status, so that a build outside GitLab can block the merge
    #[arg(long)]
    commit_status: bool,
    /// GitLab's address, with any path prefix [default: GITLAB_BASE_URL, or the CI system's]
    #[arg(long, value_name = "URL")]
    gitlab_url: Option<String>,
    /// The project's id or full path [default: the CI system's]
    #[arg(long, value_name = "PROJECT")]
    project: Option<String>,
    /// The merge request's number [default: the CI system's]
    #[arg(long, value_name = "NUMBER", conflicts_with = "issue")]
    mr: Option<u64>,
}

impl PostArgs {
    /// From the environment alone.
    pub fn links(&self, out: Option<&Path>) -> Links {
        publish::links(out)
    }

    pub fn failed_job_logs(&self) -> Result<Vec<JobLog>, Problem> {
        publish::failed_job_logs(&self.options())
    }

    /// Reads the merge request, if there is one.
    pub fn poster(&self, diagnoses: &[Diagnosis]) -> Poster {
        Poster::new(self.options(), diagnoses)
    }

    fn options(&self) -> Options {
        Options {
            when: self.post,
            gitlab_url: self.gitlab_url.clone(),
            project: self.project.clone(),
            merge_request: self.mr,
            comment_key: self.comment_key.clone(),
            skip_no_changes: self.skip_no_changes,
            approver_role: self.approver_role,
            allow_self_approval: self.allow_self_approval,
            issue: self.issue,
            commit_status: self.commit_status,
        }
    }
}
