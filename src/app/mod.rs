//! The pipeline: collect, judge, compare with the baseline, gate, render and publish.

mod audit;
mod offline;
mod outcome;
mod places;
mod plan;
mod signals;
mod stored;
mod verbose;

pub use outcome::Outcome;
pub use places::Search;
pub use signals::until_signalled;
pub use stored::{baseline_from, stored_baseline, stored_outcome};

use std::path::Path;

use crate::baseline::{self, Baseline, Thresholds, Waiver};
use crate::config::Settings;
use crate::console::Console;
use crate::error::Error;
use crate::files;
use crate::text::Redactor;

/// Audits and gates. It writes nothing: that is for [`Outcome::publish`].
pub async fn run(settings: &Settings, baseline: &Baseline, console: &Console) -> Outcome {
    let (mut report, recording) = match audit::report(settings, console).await {
        Ok((report, seen)) => (Ok(report), offline::record(&seen, settings, console)),
        Err(error) => (Err(error), None),
    };
    console.end_progress();
    if let Ok(report) = &mut report {
        report.audited_in = files::repository_root();
        baseline::waive(report, &settings.waivers, today(), console.redactor());
        baseline::apply(report, baseline, &settings.thresholds);
    }
    let mut outcome = Outcome::of(report).with_recording(recording);
    outcome.markdown.refresh_command = settings.refresh_command.clone();
    outcome.located(&Search::of_audit(settings), console)
}

/// Gates the report at `new` against the one at `old`.
pub fn diff(
    old: &Path,
    new: &Path,
    thresholds: &Thresholds,
    waivers: &[Waiver],
) -> Result<Outcome, Error> {
    let old = Baseline::Found(Box::new(stored::read(old, "baseline")?));
    let mut report = stored::read(new, "report")?;
    // Smoke checks gate the run that made them, not a later comparison.
    report.smoke = None;
    baseline::waive(&mut report, waivers, today(), &Redactor::default());
    report.audited_in = files::repository_root();
    baseline::apply(&mut report, &old, thresholds);
    Ok(Outcome::of(Ok(report)))
}

fn today() -> jiff::civil::Date {
    jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now()).date()
}
