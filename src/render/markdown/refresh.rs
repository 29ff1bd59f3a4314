//! How to bring the baseline up to date, when it is behind.

use super::MarkdownOptions;
use crate::render::inert::code;
use crate::report::{Diff, Report};

const LONGEST_COMMAND: usize = 2000;

pub(super) fn advice(report: &Report, options: &MarkdownOptions) -> String {
    // A baseline written from an audit that saw too little would hide what it missed.
    let saw_all = !report.partial && report.diff.iter().all(|diff| diff.lost_rules.is_empty());
    let Some(command) = options.refresh_command.as_ref().filter(|_| saw_all) else {
        return String::new();
    };
    let command = code(command, LONGEST_COMMAND);
    match &report.diff {
        None => format!("\n**To start a baseline,** run {command} and commit the file.\n"),
        Some(diff) if is_stale(diff) => {
            let when = if options.baseline_is_at_base {
                " A pull request is compared with its base, so the new file counts once merged."
            } else {
                ""
            };
            format!("\n**If all this is intended,** refresh the baseline: {command}.{when}\n")
        }
        Some(_) => String::new(),
    }
}

fn is_stale(diff: &Diff) -> bool {
    let rules = [&diff.regressed, &diff.fixed, &diff.new_rules, &diff.dropped_rules];
    !(rules.iter().all(|rules| rules.is_empty())
        && diff.new_findings.is_empty()
        && diff.resolved_findings.is_empty()
        && diff.surface_changes.is_empty()
        && diff.mismatches.is_empty())
}
