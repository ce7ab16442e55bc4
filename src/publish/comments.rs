//! Our comments on a merge request: which one a run owns, and writing it.

use gitlab::api::projects::merge_requests::notes::{CreateMergeRequestNote, EditMergeRequestNote, MergeRequestNotes};
use jiff::Timestamp;
use reqwest::StatusCode;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::client::{FULL_PAGE, GitLab};
use super::environment::Job;
use super::failure::Failure;
use super::marker::{Digest, Marker};
use super::merge_request::{MergeRequest, User};

/// A merge request, with the comments that the token's user has left on it.
pub(super) struct Conversation {
    pub request: MergeRequest,
    /// Oldest first.
    pub comments: Vec<Comment>,
    own_user: u64,
}

pub(super) struct Comment {
    pub id: u64,
    pub marker: Marker,
}

#[derive(Deserialize)]
struct Note {
    id: u64,
    body: Option<String>,
    author: Option<User>,
    updated_at: Option<Timestamp>,
}

impl Conversation {
    pub fn read(gitlab: &GitLab, request: MergeRequest, own_user: u64) -> Result<Self, Failure> {
        let mut conversation = Self { request, comments: Vec::new(), own_user };
        for note in conversation.own_notes(gitlab)? {
            let Some(mut marker) = note.body.as_deref().and_then(Marker::read) else {
                continue;
            };
            marker.written_by(note.updated_at.unwrap_or(Timestamp::MAX));
            conversation.comments.push(Comment { id: note.id, marker });
        }
        conversation.comments.sort_by_key(|comment| comment.id);
        Ok(conversation)
    }

    /// Anyone can paste a marker, so the author decides what is ours.
    fn own_notes(&self, gitlab: &GitLab) -> Result<Vec<Note>, Failure> {
        let endpoint =
            MergeRequestNotes::builder().project(&self.request.project).merge_request(self.request.iid).build()?;
        let mut notes: Vec<Note> = gitlab.list(&endpoint, FULL_PAGE)?;
        notes.retain(|note| note.author.as_ref().is_some_and(|author| author.id == self.own_user));
        Ok(notes)
    }

    /// The comment that a run with this marker takes over.
    ///
    /// A run that could read nothing knows neither its stack nor its phase, and a job's one stack can become several.
    /// Such a run takes over what an earlier attempt of the job left, so that an outdated verdict does not stand.
    pub fn owned_by(&self, run: &Marker) -> Option<&Comment> {
        let same_key = || self.comments.iter().filter(|comment| comment.marker.key == run.key);
        let is_exact = |old: &Marker| old.stack == run.stack && old.phase == run.phase;
        let is_left_over = |old: &Marker| {
            let earlier_attempt = run.job.is_none() || old.job != run.job;
            let stack_fits = old.stack == run.stack || (earlier_attempt && old.stack.and(run.stack).is_none());
            stack_fits && (old.phase == run.phase || old.phase.and(run.phase).is_none())
        };
        let exact = same_key().rfind(|comment| is_exact(&comment.marker));
        exact.or_else(|| same_key().find(|comment| is_left_over(&comment.marker)))
    }

    /// The commit counts for more than the pipeline's number: a child pipeline of an old push can start last.
    pub fn is_newer(&self, comment: &Marker, run: &Marker, job: &Job) -> bool {
        let head = self.request.sha.as_deref().filter(|_| !self.request.is_merged()).map(Digest::of);
        let is_at_head = |marker: &Marker| Some(marker.commit? == head?);
        match (is_at_head(comment), is_at_head(run)) {
            (Some(true), Some(false)) if !job.commit_may_be_local => true,
            (Some(false), Some(true)) => false,
            _ => comment.is_of_later_pipeline_than(run),
        }
    }

    /// False if the comment has been deleted since it was read, or may not be edited.
    pub fn edit(&self, gitlab: &GitLab, id: u64, body: &str) -> Result<bool, Failure> {
        let MergeRequest { project, iid, .. } = &self.request;
        let endpoint =
            EditMergeRequestNote::builder().project(project).merge_request(*iid).note(id).body(body).build()?;
        match gitlab.ask::<IgnoredAny>(&endpoint) {
            Err(failure) if failure.is(StatusCode::FORBIDDEN) || failure.is(StatusCode::NOT_FOUND) => Ok(false),
            other => other.map(|_| true),
        }
    }

    pub fn add(&self, gitlab: &GitLab, body: &str) -> Result<u64, Failure> {
        let MergeRequest { project, iid, .. } = &self.request;
        let endpoint = CreateMergeRequestNote::builder().project(project).merge_request(*iid).body(body).build()?;
        let is_new = |note: &Note| self.comments.iter().all(|comment| comment.id != note.id);
        let is_this = |note: &Note| note.body.as_deref().and_then(Marker::read) == Marker::read(body);
        let find = || Ok(self.own_notes(gitlab)?.into_iter().find(|note| is_this(note) && is_new(note)));
        Ok(gitlab.create(&endpoint, find)?.id)
    }

    pub fn url_of(&self, comment: u64) -> String {
        format!("{}#note_{comment}", self.request.web_url)
    }
}
