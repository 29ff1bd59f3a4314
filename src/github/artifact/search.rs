//! Finds the artifact of a trusted run.
//!
//! Any run can upload an artifact of any name, a fork's too, so only the run tells whom to trust.

use std::ffi::OsStr;
use std::path::Path;

use reqwest::StatusCode;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::form_urlencoded;

use crate::app;
use crate::baseline::Baseline;
use crate::github::api::Api;
use crate::github::job::Job;
use crate::github::refusal::ApiError;
use crate::github::{archive, variable};
use crate::text::Redactor;

/// Events that run the branch's own code, with no input from anyone else.
const TRUSTED_EVENTS: [&str; 2] = ["push", "schedule"];
const PER_PAGE: usize = 100;
const MOST_PAGES: usize = 30;
const MOST_RUNS_CHECKED: usize = 50;

#[derive(Deserialize)]
struct Repository {
    id: u64,
    default_branch: String,
}

#[derive(Deserialize)]
struct Runs {
    workflow_runs: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    id: u64,
    event: String,
    path: String,
    head_sha: String,
    head_branch: Option<String>,
    head_repository: Option<Identified>,
}

#[derive(Deserialize)]
struct Identified {
    id: u64,
}

#[derive(Deserialize)]
struct Artifacts {
    artifacts: Vec<Artifact>,
}

#[derive(Deserialize)]
struct Artifact {
    id: u64,
    expired: bool,
    workflow_run: Option<Origin>,
}

/// What an artifact says of its run: not its event or workflow.
#[derive(Deserialize)]
struct Origin {
    id: u64,
    head_sha: String,
    head_branch: Option<String>,
    head_repository_id: Option<u64>,
}

pub struct Found {
    pub zip: Vec<u8>,
    pub commit: String,
}

pub struct Search<'a> {
    api: &'a Api,
    job: &'a Job,
    name: &'a str,
    repository: Repository,
    own_run: Option<u64>,
    file_name: Option<&'a OsStr>,
    saw_expired: bool,
    /// The best report that lacks one of its servers, in case no whole one turns up.
    with_gaps: Option<Found>,
}

impl<'a> Search<'a> {
    pub async fn new(
        api: &'a Api,
        job: &'a Job,
        name: &'a str,
        file_name: Option<&'a OsStr>,
    ) -> Result<Self, ApiError> {
        let repository = api.get(&api.route("")).await?;
        let own_run = variable("GITHUB_RUN_ID").and_then(|id| id.parse().ok());
        Ok(Self {
            api,
            job,
            name,
            repository,
            own_run,
            file_name,
            saw_expired: false,
            with_gaps: None,
        })
    }

    pub async fn best(&mut self, base: Option<&str>) -> Result<Option<Found>, ApiError> {
        Ok(self.find(base).await?.or(self.with_gaps.take()))
    }

    async fn find(&mut self, base: Option<&str>) -> Result<Option<Found>, ApiError> {
        let Some(base) = base else { return self.newest().await };
        for run in self.trusted_runs(base).await? {
            for artifact in self.artifacts(&format!("/actions/runs/{}", run.id), 1).await? {
                if let Some(found) = self.download(&artifact, &run.head_sha).await? {
                    return Ok(Some(found));
                }
            }
        }
        self.newest().await
    }

    /// Artifacts are listed newest first. A search that is cut short proves no first run.
    async fn newest(&mut self) -> Result<Option<Found>, ApiError> {
        let mut checked = 0;
        for page in 1..=MOST_PAGES {
            let mut artifacts = self.artifacts("/actions", page).await?;
            let is_last = artifacts.len() < PER_PAGE;
            // A later run saw commits that this one lacks, which would show as removals.
            artifacts.sort_by_key(|artifact| {
                let ids = artifact.workflow_run.as_ref().zip(self.own_run);
                ids.is_some_and(|(origin, own)| origin.id > own)
            });
            for artifact in &artifacts {
                let Some(origin) = &artifact.workflow_run else { continue };
                if !self.is_default_branch(origin.head_repository_id, &origin.head_branch)
                    || (artifact.expired && self.saw_expired)
                {
                    continue;
                }
                checked += 1;
                if checked > MOST_RUNS_CHECKED {
                    return self.with_gaps.take().map(Some).ok_or_else(|| self.crowded_out());
                }
                if self.trusted_runs(&origin.head_sha).await?.iter().any(|run| run.id == origin.id)
                    && let Some(found) = self.download(artifact, &origin.head_sha).await?
                {
                    return Ok(Some(found));
                }
            }
            if is_last {
                return Ok(None);
            }
        }
        if self.saw_expired { Ok(None) } else { Err(self.crowded_out()) }
    }

    /// A run's conclusion does not count: our own gate may have failed it.
    async fn trusted_runs(&self, commit: &str) -> Result<Vec<Run>, ApiError> {
        if self.job.event.is_push() && variable("GITHUB_SHA").as_deref() == Some(commit) {
            let own_branch = format!("refs/heads/{}", self.repository.default_branch);
            // A push that was compared with itself would always pass.
            if variable("GITHUB_REF") == Some(own_branch) {
                return Ok(Vec::new());
            }
        }
        let (workflow, mut trusted) = (self.job.workflow_path(), Vec::new());
        let query = [("head_sha", commit), ("branch", &self.repository.default_branch)];
        for page in 1..=MOST_PAGES {
            let runs = self.page::<Runs>("/actions/runs", &query, page).await?.workflow_runs;
            let is_last = runs.len() < PER_PAGE;
            trusted.extend(runs.into_iter().filter(|run| {
                let path = run.path.split('@').next();
                let head_repository = run.head_repository.as_ref().map(|head| head.id);
                TRUSTED_EVENTS.contains(&run.event.as_str())
                    && run.head_sha == commit
                    && self.is_default_branch(head_repository, &run.head_branch)
                    && (workflow.is_none() || workflow.as_deref() == path)
                    && self.own_run != Some(run.id)
            }));
            if is_last {
                break;
            }
        }
        Ok(trusted)
    }

    fn is_default_branch(&self, repository: Option<u64>, branch: &Option<String>) -> bool {
        repository == Some(self.repository.id)
            && branch.as_ref() == Some(&self.repository.default_branch)
    }

    async fn artifacts(&self, below: &str, page: usize) -> Result<Vec<Artifact>, ApiError> {
        let path = format!("{below}/artifacts");
        Ok(self.page::<Artifacts>(&path, &[("name", self.name)], page).await?.artifacts)
    }

    async fn page<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &[(&str, &str)],
        page: usize,
    ) -> Result<T, ApiError> {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
        let route = self.api.route(&format!("{path}?{query}&per_page={PER_PAGE}&page={page}"));
        self.api.get(&route).await
    }

    /// None if it has expired, which it can do after it was listed, or if it lacks a server.
    async fn download(
        &mut self,
        artifact: &Artifact,
        commit: &str,
    ) -> Result<Option<Found>, ApiError> {
        if !artifact.expired {
            match archive::download(self.api, artifact.id).await {
                Err(error) if error.has_status(StatusCode::GONE) => {}
                zip => {
                    let found = Found { zip: zip?, commit: commit.to_owned() };
                    if !self.lacks_a_server(&found) {
                        return Ok(Some(found));
                    }
                    self.with_gaps.get_or_insert(found);
                    return Ok(None);
                }
            }
        }
        self.saw_expired = true;
        Ok(None)
    }

    /// One server's outage on the default branch must not fail every pull request after it.
    fn lacks_a_server(&self, found: &Found) -> bool {
        let bytes = archive::report_in(&found.zip, self.file_name).unwrap_or_default();
        let baseline = app::baseline_from(&bytes, Path::new(self.name));
        matches!(baseline, Ok(Baseline::OfMany(fleet)) if !fleet.unaudited.is_empty())
    }

    fn crowded_out(&self) -> ApiError {
        ApiError::Setup(format!(
            "too many artifacts of that name come from other runs. Push to {}, or give this \
             workflow an `artifact-name` of its own",
            self.repository.default_branch
        ))
    }

    pub fn absence(&self, redactor: &Redactor) -> Baseline {
        let (name, branch) = (self.name, &self.repository.default_branch);
        let explanation = if self.saw_expired {
            format!(
                "The baseline artifact `{name}` has expired, so nothing was compared. \
                 The next push or scheduled run on `{branch}` renews it."
            )
        } else {
            format!(
                "First run: this workflow has no baseline artifact `{name}` from `{branch}` yet, \
                 so nothing was compared. It needs a step that uploads the report under that name."
            )
        };
        Baseline::Absent { explanation: redactor.text(&explanation), first_run: !self.saw_expired }
    }
}
