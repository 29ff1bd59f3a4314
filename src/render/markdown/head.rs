//! The verdict, the scores, and what limits their meaning.

use super::MarkdownOptions;
use super::layout::{capped, fold};
use crate::render::inert::{code, prose, words};
use crate::render::outline::{self, LONGEST_NAME, LONGEST_SENTENCE, ScoreRow, Verdict};
use crate::render::{security, smoke};
use crate::report::Report;
use crate::text::Untrusted;

/// Of each kind, so that they cannot crowd out the findings.
const MOST_SENTENCES: usize = 20;

pub(super) fn sentences<'t>(texts: impl IntoIterator<Item = &'t Untrusted>) -> Vec<String> {
    let texts: Vec<_> = texts.into_iter().map(|text| prose(text, LONGEST_SENTENCE)).collect();
    capped(&texts, MOST_SENTENCES).collect()
}

/// They stand above the verdict, since they say how far to trust it.
pub(super) fn notices(options: &MarkdownOptions) -> String {
    sentences(&options.notices).iter().map(|text| format!("> ⚠️ {text}\n\n")).collect()
}

pub(super) fn icon(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Passed => "✅",
        Verdict::Failed => "❌",
        Verdict::Ungated => "ℹ️",
    }
}

pub(super) fn verdict(report: &Report) -> String {
    let verdict = Verdict::of(report);
    let icon = icon(verdict);
    let delta = report.diff.as_ref().and_then(|diff| diff.score_delta);
    let delta = delta.map(|delta| format!(" ({})", outline::signed(delta))).unwrap_or_default();
    let (title, percentage) = (verdict.title(), report.main_score().percentage());
    let reasons = sentences(report.gate.iter().flat_map(|gate| &gate.reasons));
    let paragraphs = [
        format!("## {icon} mcpscore: {title} · {percentage}%{delta}\n"),
        if report.diff.is_some() { moved_scores(report) } else { score_table(report) },
        reasons.iter().map(|reason| format!("- ❌ {reason}\n")).collect::<String>()
            + &caveats(report),
        super::clients::cost(report),
        report.smoke.iter().map(|run| format!("Smoke checks: {}.\n", smoke::tally(run))).collect(),
        report
            .security
            .iter()
            .map(|run| format!("Security checks: {}.\n", security::tally(run)))
            .collect(),
    ];
    paragraphs.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}

/// The deltas that the heading does not give.
fn moved_scores(report: &Report) -> String {
    let moved = |row: &ScoreRow| {
        let delta = outline::signed(row.delta.filter(|delta| *delta != 0.0)?);
        Some(format!("{} {}% (**{delta}**)", row.label, row.score.percentage()))
    };
    let moved: Vec<String> = outline::score_rows(report).iter().skip(1).filter_map(moved).collect();
    if moved.is_empty() { String::new() } else { moved.join(" · ") + "\n" }
}

/// Beside a baseline, what changed matters more than the table.
pub(super) fn folded_scores(report: &Report) -> String {
    report.diff.iter().map(|_| fold("Scores", &score_table(report))).collect()
}

fn score_table(report: &Report) -> String {
    let compared = report.diff.is_some();
    let row = |row: &ScoreRow| {
        let ScoreRow { label, score, .. } = row;
        let label = if row.is_category { format!("↳ {label}") } else { format!("**{label}**") };
        let remark = row.remark.map(|remark| format!(" ({remark})")).unwrap_or_default();
        let change = match row.delta {
            _ if !compared => String::new(),
            Some(delta) if delta < 0.0 => format!(" **{}** |", outline::signed(delta)),
            Some(delta) => format!(" {} |", outline::signed(delta)),
            None => " not compared |".to_owned(),
        };
        let (percentage, earned, possible) = (score.percentage(), score.earned, score.possible);
        format!("| {label}{remark} | {percentage}% | {earned}/{possible} |{change}\n")
    };
    let header = if compared {
        "| | Result | Points | Change |\n|---|--:|--:|--:|\n"
    } else {
        "| | Result | Points |\n|---|--:|--:|\n"
    };
    header.to_owned() + &outline::score_rows(report).iter().map(row).collect::<String>()
}

pub(super) fn subject(report: &Report) -> String {
    let targets: Vec<_> = report.parts().map(|part| code(&part.target, LONGEST_NAME)).collect();
    let revision = report.spec.negotiated_version.as_ref();
    let facts: Vec<String> = [format!("Audit of {}", targets.join(" and "))]
        .into_iter()
        .chain(revision.map(|revision| format!("MCP {}", code(revision, LONGEST_NAME))))
        .chain(outline::circumstances(report))
        .collect();
    facts.join(" · ") + ". "
}

fn caveats(report: &Report) -> String {
    let caveats = outline::caveats(report).into_iter().map(|(caveat, cause)| match cause {
        Some(cause) => format!("{} Cause: {}", words(&caveat), code(cause, LONGEST_SENTENCE)),
        None => words(&caveat),
    });
    let notes = sentences(report.gate.iter().flat_map(|gate| &gate.notes));
    caveats.chain(notes).map(|text| format!("- ⚠️ {text}\n")).collect()
}
