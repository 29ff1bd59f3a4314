//! The baseline of a run. A change's is read at its base, where the change cannot edit it.

use std::path::{Path, PathBuf};

use reqwest::StatusCode;
use serde::Deserialize;

use super::base_config::BaseConfig;
use super::job::Job;
use super::refusal::ApiError;
use super::{artifact, contents};
use crate::app;
use crate::baseline::Baseline;
use crate::config::{ConfigFile, Settings};
use crate::console::Console;
use crate::error::Error;

/// A file of the repository at the base commit.
pub struct BaseFile {
    /// Its path and commit, for messages.
    place: String,
    /// None if the commit lacks it.
    pub bytes: Option<Vec<u8>>,
}

/// The baseline, and what to tell the reader if it is not the one that they expect.
pub async fn baseline(
    job: &Job,
    settings: &Settings,
    config: Option<&ConfigFile>,
    base_config: BaseConfig,
    console: &Console,
) -> Result<(Baseline, Option<String>), Error> {
    let (earlier, was_artifact) = match &base_config {
        BaseConfig::Found(base) => {
            (base.options.baseline.path.clone(), artifact::is_asked_by(base))
        }
        _ => (None, false),
    };
    // A change between a file and an artifact is no first run.
    if !artifact::is_asked(settings) {
        return match committed(job, settings, config, base_config, console).await? {
            Baseline::Missing { first_run: true, .. } if was_artifact => {
                artifact::baseline(job, settings, console.redactor()).await
            }
            baseline => Ok((baseline, None)),
        };
    }
    let found = artifact::baseline(job, settings, console.redactor()).await?;
    if let (Baseline::Absent { first_run: true, .. }, Some(path)) = (&found.0, earlier)
        && !was_artifact
        && let Some(BaseFile { place, bytes: Some(bytes) }) = file(job, &path, "baseline").await?
    {
        let notice = format!("There is no baseline artifact yet, so the baseline is {place}.");
        return Ok((app::baseline_from(&bytes, Path::new(&place))?, Some(notice)));
    }
    Ok(found)
}

/// A change that moves the baseline is still compared with the one that its base used.
async fn committed(
    job: &Job,
    settings: &Settings,
    config: Option<&ConfigFile>,
    base_config: BaseConfig,
    console: &Console,
) -> Result<Baseline, Error> {
    let Some(path) = settings.baseline.as_deref() else { return Ok(Baseline::NotAsked) };
    let own = file(job, path, "baseline").await?;
    let is_missing = own.as_ref().is_some_and(|file| file.bytes.is_none());
    let configured = config.and_then(|config| config.options.baseline.path.as_deref());
    let earlier = match base_config {
        BaseConfig::Found(base) => base.options.baseline.path,
        // Without it, a first run cannot be told from a move.
        BaseConfig::Unreadable(error) if is_missing => return Err(error),
        _ => None,
    };
    let is_moved = earlier.as_deref() != configured && (is_missing || configured == Some(path));
    let earlier = match earlier.filter(|_| is_moved) {
        None if is_missing => renamed_from(job, path).await,
        earlier => earlier,
    };
    let moved = match earlier {
        Some(earlier) => file(job, &earlier, "baseline").await?.filter(|file| file.bytes.is_some()),
        None => None,
    };
    // A push is merged already, so a file that only the checkout has is better than none.
    match moved.or(own).filter(|file| file.bytes.is_some() || job.event.is_proposal()) {
        None => app::stored_baseline(settings, console),
        Some(BaseFile { place, bytes: Some(bytes) }) => {
            app::baseline_from(&bytes, Path::new(&place))
        }
        Some(BaseFile { place, bytes: None }) => {
            Ok(Baseline::Missing { path: console.redactor().text(&place), first_run: true })
        }
    }
}

pub fn is_read_at_base(job: &Job, settings: &Settings) -> bool {
    let tracked = settings.baseline.as_deref().and_then(|path| job.workspace.in_checkout(path));
    job.event.is_proposal() && tracked.is_some()
}

/// None if the event has no base commit, or `path` is outside the workspace.
pub async fn file(job: &Job, path: &Path, role: &str) -> Result<Option<BaseFile>, Error> {
    let Some((checkout, path)) = job.workspace.in_checkout(path) else { return Ok(None) };
    let commit = match job.event.base_commit(&checkout) {
        Some(commit) => commit,
        None if job.event.is_proposal() => {
            let cause = format!("the event names no base commit to read the {role} at");
            return Err(Error::usage(cause, ""));
        }
        None => return Ok(None),
    };
    let place = format!("{path} (base commit {commit:.7})");
    let bytes = match async { contents::file_at(&job.api()?, &commit, &path).await }.await {
        // A forced push can leave its `before` unknown.
        Err(ApiError::Refused { status: StatusCode::NOT_FOUND, message })
            if job.event.is_push() && message.starts_with("No commit found") =>
        {
            return Ok(None);
        }
        bytes => bytes.map_err(|error| unreadable(role, &place, "contents: read", &error))?,
    };
    Ok(Some(BaseFile { place, bytes }))
}

/// Finds a move that the workflow makes and no config shows, if the token may read pull requests.
pub async fn renamed_from(job: &Job, path: &Path) -> Option<PathBuf> {
    const PER_PAGE: usize = 100;
    const MOST_PAGES: usize = 30;
    #[derive(Deserialize)]
    struct Changed {
        filename: String,
        previous_filename: Option<String>,
    }
    let (checkout, path) = job.workspace.in_checkout(path)?;
    let (api, number) = (job.api().ok()?, job.event.pull_request.as_ref()?.number);
    for page in 1..=MOST_PAGES {
        let route = api.route(&format!("/pulls/{number}/files?per_page={PER_PAGE}&page={page}"));
        let files: Vec<Changed> = api.get(&route).await.ok()?;
        let found = files.iter().find(|file| file.filename == path);
        if found.is_some() || files.len() < PER_PAGE {
            return Some(checkout.join(found?.previous_filename.as_ref()?));
        }
    }
    None
}

pub fn unreadable(role: &str, place: &str, permission: &str, error: &ApiError) -> Error {
    let next_step = match error {
        ApiError::Refused { .. } => {
            &format!("Check that `github-token` has the permission `{permission}`.")
        }
        ApiError::RateLimited(_) | ApiError::Unavailable(_) => "Run the job again later.",
        ApiError::Setup(_) => "",
    };
    Error::usage(format!("cannot read the {role} {place}: {error}"), next_step)
}
