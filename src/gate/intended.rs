//! Marks the changes that a team means to make: by a waiver for each, or by the version.

use super::thresholds::{Drift, Thresholds};
use crate::diff::version;
use crate::report::{ChangeClass, Report, WaiverStatus};
use crate::text::Untrusted;

/// Comes after the diff. Returns a note, if the version is what lets breaks through.
pub(super) fn mark(
    report: &mut Report,
    old: Option<&Report>,
    thresholds: &Thresholds,
) -> Option<String> {
    let versions = old.and_then(version::of).zip(version::of(report).cloned());
    let diff = report.diff.as_mut()?;
    for waiver in report.waivers.iter_mut().filter(|waiver| waiver.of_change) {
        // Else a waiver that was left in would excuse every later change of its kind.
        let is_spent = old.iter().flat_map(|old| &old.waivers).any(|it| it.is_same_as(waiver));
        let changes = diff.surface_changes.iter_mut();
        let covered = changes.filter(|it| !is_spent && waiver.covers_change(it));
        let covered = Vec::from_iter(covered);
        waiver.findings = covered.len();
        // Of many servers, another may need the waiver.
        let is_only_here = report.name.is_none() || waiver.server.is_some();
        waiver.status = match waiver.findings {
            _ if waiver.status == WaiverStatus::Expired => continue,
            1.. => WaiverStatus::Active,
            0 if is_only_here && diff.surface_gaps.is_empty() => WaiverStatus::Stale,
            0 => WaiverStatus::Unchecked,
        };
        covered.into_iter().for_each(|change| change.waived = Some(waiver.reason.clone()));
    }
    let (then, now) = versions.filter(|(then, now)| {
        thresholds.fail_on_drift == Some(Drift::Semver) && version::may_break(then, now)
    })?;
    let [then, now] = [then, &now].map(|version| version.shortened(40).visible());
    let rise = format!("version rises from {then} to {now}");
    let mut note = None;
    for change in diff.surface_changes.iter_mut().filter(|it| it.class == ChangeClass::Breaking) {
        change.waived.get_or_insert_with(|| Untrusted::of(&format!("The {rise}.")));
        note = Some(format!("Breaking changes pass, since the {rise}."));
    }
    note
}
