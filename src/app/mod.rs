//! The pipeline: collect, judge, compare with the baseline, gate, render and publish.

pub mod against;
mod audit;
pub mod build;
mod calls;
mod fleet;
mod locations;
mod offline;
mod outcome;
mod plan;
mod project;
mod shipping;
mod stored;
mod termination;
mod verbose;

pub use locations::Search;
pub use outcome::{Outcome, stored_outcome};
pub use stored::{baseline_from, stored_baseline};
pub use termination::{until_signalled, watch_deadline};

use std::mem::ManuallyDrop;
use std::path::Path;

use crate::config::Settings;
use crate::config::settings::Subject;
use crate::evidence::Evidence;
use crate::gate::{self, Baseline, Thresholds, Waiver};
use crate::report::Document;
use crate::support::{Console, Error};
use crate::text::Redactor;
use audit::Audit;
use project::Audited;
use stored::{check_shape, prepare};

/// Builds, audits and gates. It writes nothing: that is for [`Outcome::publish`].
pub async fn run(settings: &Settings, baseline: &Baseline, console: &Console) -> Outcome {
    let is_many = matches!(settings.subject, Subject::Fleet(_) | Subject::Shards(_));
    let ready = async {
        check_shape(baseline, is_many)?;
        build::checkout(settings, console).await
    };
    match ready.await {
        Ok(()) => run_built(settings, baseline, None, console).await,
        Err(error) => Outcome::of(Err(error)),
    }
}

/// `audited` is the audit of the one server, if that is made already.
async fn run_built(
    settings: &Settings,
    baseline: &Baseline,
    audited: Option<Result<Audit, Error>>,
    console: &Console,
) -> Outcome {
    let search = Search::of_audit(settings);
    let mut outcome = match &settings.subject {
        Subject::Fleet(plan) => {
            let fleet = fleet::audit(plan, settings, baseline, console).await;
            Outcome::of_document(Ok(Document::Many(Box::new(fleet)))).rooted(&search)
        }
        Subject::Shards(paths) => {
            let fleet = fleet::merge::shards(paths, baseline, &settings.thresholds);
            Outcome::of_document(fleet.map(Box::new).map(Document::Many)).located(&search, console)
        }
        _ => {
            let audited = match audited {
                Some(audited) => audited,
                None => audit::report(settings, Audited::Alone, console).await,
            };
            gated(audited, settings, baseline, console).located(&search, console)
        }
    };
    outcome.markdown.refresh_command = settings.refresh_command.clone();
    outcome
}

fn gated(
    audited: Result<Audit, Error>,
    settings: &Settings,
    baseline: &Baseline,
    console: &Console,
) -> Outcome {
    let (mut report, recording) = match audited {
        // The process ends soon, and freeing a large catalog takes as long as reading it.
        Ok((report, seen)) => {
            (Ok(report), offline::record(&ManuallyDrop::new(seen), settings, console))
        }
        Err(error) => (Err(error), None),
    };
    console.end_progress();
    if let Ok(report) = &mut report {
        prepare(report, baseline, &settings.waivers, console.redactor());
        let baseline = baseline.masked_like(std::slice::from_ref(report), console.redactor());
        gate::apply(report, &baseline, &settings.thresholds);
    }
    Outcome::of(report).with_recording(recording)
}

/// What the one server shows of itself.
pub async fn evidence(settings: &Settings, console: &Console) -> Result<Option<Evidence>, Error> {
    build::checkout(settings, console).await?;
    let audited = audit::report(settings, Audited::Alone, console).await;
    console.end_progress();
    Ok(audited?.1.server.map(|server| server.evidence))
}

/// Gates the document at `new` against the one at `old`.
pub fn diff(
    old: &Path,
    new: &Path,
    thresholds: &Thresholds,
    waivers: &[Waiver],
) -> Result<Outcome, Error> {
    let old = stored::read(old, "baseline")?.into();
    let mut new = stored::read(new, "report")?;
    check_shape(&old, matches!(new, Document::Many(_)))?;
    for report in new.reports_mut() {
        // Smoke checks gate the run that made them, not a later comparison.
        report.smoke = None;
        prepare(report, &old, waivers, &Redactor::default());
    }
    match &mut new {
        Document::One(report) => gate::apply(report, &old, thresholds),
        Document::Many(fleet) => gate::apply_to_fleet(fleet, &old, thresholds),
    }
    Ok(Outcome::of_document(Ok(new)))
}
