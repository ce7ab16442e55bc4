//! The commit status through which a build outside GitLab blocks a merge.

use gitlab::api::projects::repository::commits::{CommitStatusState, CreateCommitStatus};
use reqwest::StatusCode;
use serde::de::IgnoredAny;

use super::client::GitLab;
use super::environment::Job;
use super::failure::Failure;
use super::merge_request::MergeRequest;
use crate::model::{Prose, prose};
use crate::report::Redacted;

const LONGEST_FIELD: usize = 255;

pub(super) struct Status {
    pub name: Redacted,
    pub description: Redacted,
    pub passed: bool,
}

impl Status {
    /// Always on the commit that was judged: the merge request's head may have moved on to one that was not.
    pub fn post(
        self,
        gitlab: &GitLab,
        project: &str,
        request: Option<&MergeRequest>,
        job: &Job,
    ) -> Result<Prose, Failure> {
        let name_the_commit = || prose!("Set `GIT_COMMIT` to the commit that was pushed, not to a local merge of it.");
        let Some(commit) = &job.commit else {
            return Err(Failure::new(prose!("the commit that was judged is not known."), name_the_commit()));
        };
        let (name, description) = (self.name.cut(LONGEST_FIELD), self.description.cut(LONGEST_FIELD));
        let state = if self.passed { CommitStatusState::Success } else { CommitStatusState::Failed };
        let mut status = CreateCommitStatus::builder();
        status.project(project).commit(commit).state(state).name(name.as_str()).description(description.as_str());
        if let Some(url) = job.url.as_ref().filter(|url| url.len() <= LONGEST_FIELD) {
            status.target_url(url);
        }

        let request = request.filter(|request| !request.is_merged());
        let head_pipeline = request.and_then(|request| request.head_pipeline.as_ref());
        // Only the pipeline that the merge request shows can block it, so join that one if it is this commit's.
        let joined = head_pipeline.filter(|pipeline| pipeline.sha.as_ref() == Some(commit));
        if let Some(pipeline) = joined {
            status.pipeline_id(pipeline.id);
        } else if let Some(branch) = request.map(|request| &request.source_branch).or(job.branch.as_ref()) {
            status.ref_(branch);
        }
        if let Some(id) =
            joined.and_then(|pipeline| pipeline.project_id).or(request.and_then(|it| it.source_project_id))
        {
            status.project(id);
        }

        match gitlab.ask::<IgnoredAny>(&status.build()?) {
            Ok(_) => {
                let state = if self.passed { "success" } else { "failed" };
                Ok(prose!("Set the commit status `{}` to {}.", name.as_str(), state))
            }
            Err(failure) if failure.is(StatusCode::NOT_FOUND) && job.commit_may_be_local => {
                Err(Failure { next_step: name_the_commit(), ..failure })
            }
            Err(failure) => Err(failure),
        }
    }
}
