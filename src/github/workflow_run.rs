//! The finished run that started a `workflow_run` job, and the pull requests that it was for.

use serde::Deserialize;
use url::form_urlencoded;

use super::api::Api;
use super::refusal::ApiError;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WorkflowRun {
    pub id: u64,
    pub run_attempt: u64,
    pub workflow_id: u64,
    pub event: String,
    pub conclusion: Option<String>,
    pub head_sha: String,
    head_branch: Option<String>,
    /// None once a fork is deleted.
    head_repository: Option<Repository>,
}

#[derive(Deserialize)]
pub struct OpenPullRequest {
    pub number: u64,
    /// The test merge, which is what a `pull_request` job checks out.
    pub merge_commit_sha: Option<String>,
    head: Head,
}

#[derive(Deserialize)]
struct Head {
    sha: String,
    repo: Option<Repository>,
}

#[derive(Deserialize, PartialEq)]
struct Repository {
    full_name: String,
}

impl WorkflowRun {
    /// Those that are still at this run's commit. The event's own list is empty for a fork, and
    /// anyone can push another's commit to a fork of their own, so the repository has to match too.
    pub async fn pull_requests(&self, api: &Api) -> Result<Vec<OpenPullRequest>, ApiError> {
        let (Some(repository), Some(branch)) = (&self.head_repository, &self.head_branch) else {
            return Ok(Vec::new());
        };
        let owner = repository.full_name.split('/').next().unwrap_or_default();
        let head: String =
            form_urlencoded::byte_serialize(format!("{owner}:{branch}").as_bytes()).collect();
        let route = api.route(&format!("/pulls?state=open&head={head}"));
        let mut open = api.list::<OpenPullRequest>(&route).await?;
        open.retain(|pull| {
            pull.head.sha == self.head_sha && pull.head.repo == self.head_repository
        });
        Ok(open)
    }
}
