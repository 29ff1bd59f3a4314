//! What a server offers and its baseline lacks. A later change could remove that unseen.

use super::baseline::Baseline;
use super::wording::{change_label, listed};
use crate::diff::surface;
use crate::report::Report;
use crate::text::Untrusted;

/// The codes of a new item, argument or output field.
const ADDITIONS: [&str; 9] = [
    "item_added",
    "argument_renamed",
    "property_renamed",
    crate::report::ITEM_RENAMED,
    "optional_argument_added",
    "required_argument_added",
    "property_added",
    "required_property_added",
    "output_schema_added",
];

/// Says that `copy` is stale, if it is. Without one, each report's own diff tells.
pub fn staleness<'r>(
    reports: impl Iterator<Item = &'r Report>,
    copy: Option<&Baseline>,
    refresh_command: Option<&Untrusted>,
) -> Option<String> {
    let lacking: Vec<String> = reports.flat_map(|report| lacking(report, copy)).collect();
    let command = refresh_command.map_or("mcpscore --write-baseline", Untrusted::unescaped);
    (!lacking.is_empty()).then(|| {
        let lacking = listed(lacking);
        format!(
            "The baseline is stale. Run `{command}` and commit the file, which lacks: {lacking}."
        )
    })
}

fn lacking(report: &Report, copy: Option<&Baseline>) -> Vec<String> {
    let changes = match copy {
        Some(Baseline::Found(old)) => &surface::between(old, report).changes,
        Some(Baseline::OfMany(fleet)) => match fleet.report_of(report.label()) {
            Some(old) => &surface::between(old, report).changes,
            None => return vec![format!("the server `{}`", report.label().unescaped())],
        },
        _ => match &report.diff {
            Some(diff) => &diff.surface_changes,
            None => return Vec::new(),
        },
    };
    changes.iter().filter(|it| ADDITIONS.contains(&it.code.unescaped())).map(change_label).collect()
}
