//! What the runner's variables say about this job.

use url::Url;

use super::api::Api;
use super::event::Event;
use super::refusal::ApiError;
use super::workspace::Workspace;
use super::{credentials, variable};
use crate::error::Error;

pub struct Job {
    pub event: Event,
    pub workspace: Workspace,
}

impl Job {
    pub fn read() -> Result<Self, Error> {
        let not_a_job = |cause| Error::usage(cause, "Run this as a step of a GitHub workflow.");
        let workspace = Workspace::find()
            .map_err(|error| not_a_job(format!("cannot use GITHUB_WORKSPACE: {error}")))?;
        Ok(Self { event: Event::read().map_err(not_a_job)?, workspace })
    }

    /// Made on demand, since many runs need no API.
    pub fn api(&self) -> Result<Api, ApiError> {
        let required = |name| variable(name).ok_or(ApiError::Setup(format!("{name} is not set")));
        let (url, repository) = (required("GITHUB_API_URL")?, required("GITHUB_REPOSITORY")?);
        Api::new(&url, &repository, credentials::github_token().as_deref())
    }

    /// The page of this workflow run.
    pub fn url(&self) -> Option<Url> {
        let [server, repository, run] =
            ["GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_RUN_ID"].map(variable);
        Url::parse(&format!("{}/{}/actions/runs/{}", server?, repository?, run?)).ok()
    }
}
