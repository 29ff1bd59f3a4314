//! `baseline: artifact`: the report that an earlier run on the default branch uploaded.

mod search;

use std::path::Path;

use self::search::{Found, Search};
use super::job::Job;
use super::{archive, base, inputs};
use crate::app;
use crate::baseline::Baseline;
use crate::config::settings::Format;
use crate::config::{ConfigFile, Settings};
use crate::error::Error;
use crate::text::Redactor;

const KEYWORD: &str = "artifact";
const DEFAULT_NAME: &str = "mcpscore-report";

/// `./artifact` still names a file.
pub fn is_asked(settings: &Settings) -> bool {
    settings.baseline.as_deref() == Some(Path::new(KEYWORD))
}

/// A config's paths are joined to its folder, the keyword too.
pub fn is_asked_by(config: &ConfigFile) -> bool {
    config.options.baseline.path == Some(config.path.with_file_name(KEYWORD))
}

pub fn adopt_from(config: Option<&ConfigFile>, settings: &mut Settings) {
    if config.is_some_and(|it| is_asked_by(it) && it.options.baseline.path == settings.baseline) {
        settings.baseline = Some(KEYWORD.into());
    }
}

/// The baseline, and a notice if it is not the base commit's.
pub async fn baseline(
    job: &Job,
    settings: &Settings,
    redactor: &Redactor,
) -> Result<(Baseline, Option<String>), Error> {
    let name = inputs::text("artifact-name").unwrap_or_else(|| DEFAULT_NAME.to_owned());
    let place = format!("artifact `{name}`");
    let unreadable = |error| base::unreadable("baseline", &place, "actions: read", &error);
    let api = job.api().map_err(unreadable)?;
    let reports = settings.outputs.iter().filter(|output| output.format == Format::Json);
    let file_name = reports.filter_map(|output| output.destination.path()?.file_name()).next();
    let mut search = Search::new(&api, job, &name, file_name).await.map_err(unreadable)?;
    let base = job.event.base_commit(job.workspace.root());
    let found = search.best(base.as_deref()).await.map_err(unreadable)?;
    let Some(Found { zip, commit }) = found else { return Ok((search.absence(redactor), None)) };

    let place = format!("{place} of commit {commit:.7}");
    let bytes = archive::report_in(&zip, file_name).map_err(|cause| {
        let next_step = "Upload the file at `report-path`, and no other, under that name.";
        Error::usage(format!("cannot use the baseline {place}: {cause}"), next_step)
    })?;
    let notice = base.filter(|base| *base != commit).map(|base| {
        format!("The base commit {base:.7} has no whole report, so the baseline is the {place}.")
    });
    Ok((app::baseline_from(&bytes, Path::new(&place))?, notice))
}
