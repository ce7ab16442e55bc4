//! Finds the job's merge request.

use gitlab::api::projects::merge_requests::{self, MergeRequestDiffs, MergeRequestState};
use gitlab::api::projects::repository::commits;
use serde::Deserialize;

use super::client::{DIFFS_A_PAGE, FULL_PAGE, GitLab};
use super::environment::{Job, Lead, open_merge_request};
use super::failure::{Failure, if_found};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct MergeRequest {
    /// As we address it: an id or a path.
    #[serde(skip)]
    pub project: String,
    pub iid: u64,
    state: String,
    /// The head of the source branch.
    pub sha: Option<String>,
    pub author: Option<User>,
    pub labels: Vec<String>,
    pub web_url: String,
    pub source_branch: String,
    target_branch: String,
    pub source_project_id: Option<u64>,
    target_project_id: Option<u64>,
    pub head_pipeline: Option<Pipeline>,
}

#[derive(Deserialize)]
pub(super) struct User {
    pub id: u64,
    #[serde(default)]
    pub username: String,
}

#[derive(Deserialize)]
pub(super) struct Pipeline {
    pub id: u64,
    pub sha: Option<String>,
    pub project_id: Option<u64>,
}

#[derive(Deserialize)]
struct Diff {
    old_path: String,
    new_path: String,
}

impl MergeRequest {
    pub fn find(gitlab: &GitLab, project: &str, lead: &Lead, job: &Job) -> Result<Option<Self>, Failure> {
        let found = match lead {
            Lead::Number(number) => Some((project.to_owned(), *number)),
            // Merged first: a branch that takes merges can itself be the source of an open merge request.
            Lead::Branch(branch) => match merged_into(gitlab, project, branch, job)?.or_else(open_merge_request) {
                None => open_from(gitlab, project, branch)?,
                found => found,
            },
        };
        let Some((project, iid)) = found else {
            return Ok(None);
        };
        let endpoint = merge_requests::MergeRequest::builder().project(project.clone()).merge_request(iid).build()?;
        Ok(Some(Self { project, iid, ..gitlab.ask(&endpoint)? }))
    }

    pub fn is_merged(&self) -> bool {
        self.state == "merged"
    }

    /// The wanted paths among those that it adds, changes, moves or deletes.
    pub fn changed_paths(&self, gitlab: &GitLab, wanted: impl Fn(&str) -> bool) -> Result<Vec<String>, Failure> {
        let endpoint = MergeRequestDiffs::builder().project(&self.project).merge_request(self.iid).build()?;
        let diffs: Vec<Diff> = gitlab.list(&endpoint, DIFFS_A_PAGE)?;
        Ok(diffs
            .into_iter()
            .filter_map(|diff| [diff.new_path, diff.old_path].into_iter().find(|path| wanted(path)))
            .collect())
    }
}

fn merged_into(gitlab: &GitLab, project: &str, branch: &str, job: &Job) -> Result<Option<(String, u64)>, Failure> {
    let Some(commit) = &job.commit else {
        return Ok(None);
    };
    let endpoint = commits::MergeRequests::builder().project(project).sha(commit).build()?;
    let related: Vec<MergeRequest> = if_found(gitlab.list(&endpoint, FULL_PAGE))?.unwrap_or_default();
    let merged = related.iter().filter(|request| request.is_merged() && request.target_branch == branch);
    Ok(merged.map(|request| (project.to_owned(), request.iid)).max())
}

fn open_from(gitlab: &GitLab, project: &str, branch: &str) -> Result<Option<(String, u64)>, Failure> {
    let endpoint = merge_requests::MergeRequests::builder()
        .project(project)
        .state(MergeRequestState::Opened)
        .source_branch(branch)
        .build()?;
    let open: Vec<MergeRequest> = gitlab.list(&endpoint, FULL_PAGE)?;
    // A fork can have a branch of the same name.
    let own = open.iter().filter(|request| request.source_project_id == request.target_project_id);
    Ok(own.map(|request| (project.to_owned(), request.iid)).max())
}
