//! The baseline of a run. A pull request's is read at its base, where it cannot edit it.

use std::path::Path;

use super::contents;
use super::job::Job;
use super::refusal::ApiError;
use crate::app;
use crate::baseline::Baseline;
use crate::config::Settings;
use crate::console::Console;
use crate::error::Error;

pub async fn baseline(
    job: &Job,
    settings: &Settings,
    console: &Console,
) -> Result<Baseline, Error> {
    let tracked = settings.baseline.as_deref().and_then(|path| job.workspace.in_checkout(path));
    let (Some(pull_request), Some((checkout, path))) = (&job.event.pull_request, tracked) else {
        return app::stored_baseline(settings, console);
    };
    let commit = pull_request.base_commit(&checkout).ok_or_else(|| {
        Error::usage("the event names no base commit to read the baseline at", "")
    })?;
    let place = format!("{path} (base commit {commit:.7})");
    let file = async { contents::file_at(&job.api()?, &commit, &path).await };
    match file.await.map_err(|error| unreadable(&place, &error))? {
        Some(bytes) => {
            let report = app::stored_report(&bytes, Path::new(&place), "baseline")?;
            Ok(Baseline::Found(Box::new(report)))
        }
        None => Ok(Baseline::Missing { path: console.redactor().text(&place), first_run: true }),
    }
}

pub fn is_read_at_base(job: &Job, settings: &Settings) -> bool {
    let tracked = settings.baseline.as_deref().and_then(|path| job.workspace.in_checkout(path));
    job.event.pull_request.is_some() && tracked.is_some()
}

fn unreadable(place: &str, error: &ApiError) -> Error {
    let next_step = match error {
        ApiError::Refused { .. } => {
            "Check that `github-token` has the permission `contents: read`."
        }
        ApiError::RateLimited(_) | ApiError::Unavailable(_) => "Run the job again later.",
        ApiError::Setup(_) => "",
    };
    Error::usage(format!("cannot read the baseline {place}: {error}"), next_step)
}
