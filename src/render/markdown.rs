//! The pull-request comment and the job summary.
//!
//! No untrusted text starts a line or stands in a table, a heading or HTML.

use url::Url;

use super::inert::{code, prose, words};
use super::outline::{self, Failure, LONGEST_NAME, LONGEST_SENTENCE, ScoreRow, Standing, Verdict};
use super::smoke;
use crate::report::{CheckVerdict, Report, RuleId, Smoke};
use crate::text::Untrusted;

/// Findings shown under each rule, tried in turn until the text fits.
const INSTANCES_SHOWN: [usize; 3] = [10, 3, 1];
const MOST_CAUSE_LINES: usize = 30;

#[derive(Clone, Debug)]
pub struct MarkdownOptions {
    /// The text is never longer. Leave room for whatever you add to it.
    pub max_bytes: usize,
    /// Sentences to read before anything else, such as that the config was loosened.
    pub notices: Vec<Untrusted>,
    /// Where the whole report is, such as the workflow run.
    pub details_url: Option<Url>,
}

impl Default for MarkdownOptions {
    /// Fits a comment, with room for its marker.
    fn default() -> Self {
        Self { max_bytes: 64_000, notices: Vec::new(), details_url: None }
    }
}

pub fn markdown(report: &Report, options: &MarkdownOptions) -> String {
    let (head, failures) = (head(report, options), outline::failures(report));
    let foot = format!("\nRules: {}.{}\n", outline::tally(report), details_link(options));
    let page = |sections: &[Section], kept| format!("{head}{}{foot}", body(sections, kept));
    let mut sections = Vec::new();
    for most in INSTANCES_SHOWN {
        sections = self::sections(report, &failures, most);
        if let Some([failed, skipped]) = report.smoke.as_ref().map(smoke_sections) {
            sections.insert(0, failed);
            sections.push(skipped);
        }
        let whole = page(&sections, usize::MAX);
        if whole.len() <= options.max_bytes {
            return whole;
        }
    }
    let entries = sections.iter().map(|section| section.entries.len()).sum();
    let counts: Vec<usize> = (0..entries).collect();
    let fitting = counts.partition_point(|kept| page(&sections, *kept).len() <= options.max_bytes);
    whole_lines(page(&sections, fitting.saturating_sub(1)), options.max_bytes)
}

/// The summary of an audit that could not run.
pub fn markdown_failure(cause: &Untrusted, options: &MarkdownOptions) -> String {
    let mut text = format!(
        "## ❌ mcpscore: The audit could not run\n{}\nNothing was judged, so no gate passed.{}\n\n",
        notices(options),
        details_link(options)
    );
    let lines: Vec<Untrusted> = cause.lines().collect();
    for line in lines.iter().take(MOST_CAUSE_LINES) {
        text += &format!("- {}\n", code(line, LONGEST_SENTENCE));
    }
    if lines.len() > MOST_CAUSE_LINES {
        text += &format!("- … and {} more lines\n", lines.len() - MOST_CAUSE_LINES);
    }
    whole_lines(text, options.max_bytes)
}

/// Cuts between lines, since half a code span would set its text free.
fn whole_lines(mut text: String, max_bytes: usize) -> String {
    if text.len() > max_bytes {
        let last_break = text.as_bytes()[..max_bytes].iter().rposition(|byte| *byte == b'\n');
        text.truncate(last_break.map_or(0, |index| index + 1));
    }
    text
}

fn notices(options: &MarkdownOptions) -> String {
    let notice = |text| format!("\n> **Note:** {}\n", prose(text, LONGEST_SENTENCE));
    options.notices.iter().map(notice).collect()
}

fn details_link(options: &MarkdownOptions) -> String {
    options.details_url.iter().map(|url| format!(" [Full report](<{url}>)")).collect()
}

fn head(report: &Report, options: &MarkdownOptions) -> String {
    let verdict = Verdict::of(report);
    let icon = match verdict {
        Verdict::Passed => "✅",
        Verdict::Failed => "❌",
        Verdict::Ungated => "ℹ️",
    };
    let delta = report.diff.as_ref().and_then(|diff| diff.score_delta);
    let delta = delta.map(|delta| format!(" ({})", outline::signed(delta))).unwrap_or_default();
    let (title, percentage) = (verdict.title(), report.main_score().percentage());
    let reasons = report.gate.iter().flat_map(|gate| &gate.reasons);
    let paragraphs = [
        format!("## {icon} mcpscore: {title} · {percentage}%{delta}\n{}", notices(options)),
        reasons.map(|reason| format!("- ❌ {}\n", prose(reason, LONGEST_SENTENCE))).collect(),
        score_table(report),
        subject(report),
        report.smoke.iter().map(|run| format!("Smoke checks: {}.\n", smoke::tally(run))).collect(),
        caveats(report),
    ];
    paragraphs.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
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

fn subject(report: &Report) -> String {
    let targets: Vec<_> = report.parts().map(|part| code(&part.target, LONGEST_NAME)).collect();
    let revision = report.spec.negotiated_version.as_ref();
    let facts: Vec<String> = [format!("Audit of {}", targets.join(" and "))]
        .into_iter()
        .chain(revision.map(|revision| format!("MCP {}", code(revision, LONGEST_NAME))))
        .chain(outline::circumstances(report))
        .collect();
    facts.join(" · ") + "\n"
}

fn caveats(report: &Report) -> String {
    let caveats = outline::caveats(report).into_iter().map(|(caveat, cause)| match cause {
        Some(cause) => format!("{} Cause: {}", words(&caveat), code(cause, LONGEST_SENTENCE)),
        None => words(&caveat),
    });
    let notes = report.gate.iter().flat_map(|gate| &gate.notes);
    let notes = notes.map(|note| prose(note, LONGEST_SENTENCE));
    caveats.chain(notes).map(|text| format!("- ⚠️ {text}\n")).collect()
}

struct Section {
    title: &'static str,
    folded: bool,
    /// One for each rule, worst first.
    entries: Vec<String>,
}

/// In the order of reading, which is also the order in which they keep their room.
fn sections(report: &Report, failures: &[Failure], most_instances: usize) -> Vec<Section> {
    let failed = |title, folded, is_wanted: &dyn Fn(&Failure) -> bool| {
        let wanted = failures.iter().filter(|failure| is_wanted(failure));
        Section { title, folded, entries: wanted.map(|f| failure(f, most_instances)).collect() }
    };
    let Some(diff) = &report.diff else {
        return vec![
            failed("Failed rules", false, &|failure| failure.counted),
            failed("Readiness, not in the score", true, &|failure| !failure.counted),
        ];
    };
    let listed = |(title, rules): (&'static str, &[RuleId]), folded| {
        let entries = rules.iter().map(|id| format!("- `{id}`\n")).collect();
        Section { title, folded, entries }
    };
    let [lost, fixed, dropped] = outline::rule_lists(diff);
    vec![
        failed("Regressions", false, &|failure| failure.standing != Standing::Known),
        listed(lost, false),
        listed(fixed, false),
        failed("Already failing in the baseline", true, &|f| f.standing == Standing::Known),
        listed(dropped, true),
    ]
}

fn smoke_sections(smoke: &Smoke) -> [Section; 2] {
    let entry = |id: &RuleId, tools: Vec<&Untrusted>, message| {
        let tools = smoke::tool_list(tools, |name| code(name, LONGEST_NAME));
        format!("- `{id}`{tools}: {}\n", code(message, LONGEST_SENTENCE))
    };
    let failed = smoke.with_verdict(CheckVerdict::Fail);
    let failed = failed.map(|c| entry(&c.check_id, c.tool_name.iter().collect(), &c.message));
    let skipped = smoke::skipped(smoke).into_iter().map(|s| entry(s.check_id, s.tools, s.message));
    [
        Section { title: "Failed smoke checks", folded: false, entries: failed.collect() },
        Section {
            title: "Why smoke checks were skipped",
            folded: true,
            entries: skipped.collect(),
        },
    ]
}

fn failure(failure: &Failure, most_instances: usize) -> String {
    let result = failure.result;
    let mut text = format!("- **{}** `{}`", result.severity.as_str(), result.rule_id);
    if failure.standing == Standing::New {
        text += " (not judged in the baseline)";
    }
    text += if failure.counted { "\n" } else { " (not in the score)\n" };
    let (instances, more) = failure.instances(most_instances);
    for instance in instances {
        let item = match instance.item {
            Some((kind, Some(name))) => format!("{kind} {}", code(name, LONGEST_NAME)),
            Some((kind, None)) => format!("unnamed {kind}"),
            None => "Finding".to_owned(),
        };
        text += &format!("  - {item}: {}\n", code(instance.message, LONGEST_SENTENCE));
    }
    if more > 0 {
        text += &format!("  - … and {more} more\n");
    }
    if let Some(fix) = &result.suggested_fix {
        text += &format!("  - **Fix:** {}\n", prose(fix, LONGEST_SENTENCE));
    }
    text
}

/// The first `kept` entries of all sections, and a count of the rest.
fn body(sections: &[Section], mut kept: usize) -> String {
    let mut text = String::new();
    for Section { title, folded, entries } in sections.iter().filter(|s| !s.entries.is_empty()) {
        let (total, shown) = (entries.len(), entries.len().min(kept));
        kept -= shown;
        let mut list = entries[..shown].concat();
        if shown < total {
            list += &format!("- … {} left out for length\n", total - shown);
        }
        text += &if *folded {
            format!("\n<details><summary>{title} ({total})</summary>\n\n{list}\n</details>\n")
        } else {
            format!("\n### {title} ({total})\n\n{list}")
        };
    }
    text
}
