//! A published release as the baseline.

use crate::app::shipping;
use crate::collect::shipped;
use crate::config::Settings;
use crate::config::settings::Subject;
use crate::evidence::{Setback, Step};
use crate::gate::Baseline;
use crate::report;
use crate::spec::Coordinate;
use crate::support::{Console, Error, Exit, files};
use crate::text::Untrusted;

/// Also says which release it is.
pub(super) async fn baseline(
    coordinate: &Coordinate,
    settings: &Settings,
    console: &Console,
) -> Result<(String, Baseline), Error> {
    if matches!(settings.subject, Subject::Fleet(_)) {
        return Err(Error::usage(
            "a release is one server, and this is a list",
            "Compare with a commit.",
        ));
    }
    let shop = shipping::workshop(settings, console)?;
    let parcel = shipped::fetch(coordinate, &shop).await?;
    let (evidence, installed) = shipping::try_out(parcel, &shop, None, settings, console).await?;
    let label = Coordinate {
        version: evidence.resolved_version().map(str::to_owned),
        ..coordinate.clone()
    }
    .to_string();
    let baseline = match (installed, evidence.shipment.and_then(|shipment| shipment.setback)) {
        (Some(report), _) => {
            Baseline::Found(Box::new(report::fit_to_commit(&report, &files::repository_root())))
        }
        // A mistyped name must not pass as a first release.
        (_, Some(Setback { step: Step::Install, output, .. })) => {
            let next_step =
                "Check the name and the registry. Before a first release, compare with a commit.";
            let error =
                Error::new(Exit::Unreachable, format!("cannot install {coordinate}"), next_step);
            return Err(error.with_excerpt(output.iter().map(String::as_str)));
        }
        (_, setback) => {
            let (cause, output) = setback.map(|it| (it.cause, it.output)).unwrap_or_default();
            let text = format!(
                "The release {label} could not be audited: {cause}. Compare with an earlier one."
            );
            Baseline::Unstarted {
                explanation: Untrusted::of(&text),
                output: output.iter().map(|it| Untrusted::of(it)).collect(),
            }
        }
    };
    Ok((label, baseline))
}
