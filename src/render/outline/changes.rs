//! What differs from the baseline: by class, by item, or as test cases.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::rules;
use super::section::{Outcome, Row, Section, capped};
use super::text::{Span, Text, Tone, name, prose, sentence, words};
use super::view::{Concern, Standing, View, item, label, statement, subject_of};
use super::word_diff::{Mark, word_diff};
use crate::evidence::{FindingSubject, SubjectKind};
use crate::report::ChangeClass::{self, Breaking, Compatible, Review};
use crate::report::{Finding, Location, SurfaceChange};
use crate::rules::Severity;
use crate::text::Untrusted;

const MOST_OF_A_CLASS: usize = 30;
/// Runs of a word diff that count as one line.
const RUNS_A_LINE: usize = 6;

/// Findings and changes on one scale, from the mildest to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Compatible,
    Review,
    /// Advice that failed the gate.
    Pressing(Severity),
    Breaking,
    Harm(Severity),
}

/// It becomes a row only if it is shown, since a word diff takes time.
struct Line<'r> {
    rank: Rank,
    location: Option<&'r Location>,
    cause: Cause<'r>,
}

enum Cause<'r> {
    Change(&'r SurfaceChange),
    /// The rule's title and fixes, the message, and the finding if the report has one.
    Finding(&'r (Text, Vec<Text>), &'r Untrusted, Option<&'r Finding>),
}

pub fn of_class(view: &View, class: ChangeClass) -> Section {
    let (title, tone) = match class {
        Breaking => ("Breaking changes", Tone::Bad),
        Review => ("Changes to review", Tone::Doubtful),
        Compatible => ("Compatible changes", Tone::Strong),
    };
    let changes = view.in_diff(|diff| &diff.surface_changes).iter().filter(|it| it.class == class);
    let rows = capped(changes.clone(), MOST_OF_A_CLASS, |change| {
        let place = change.location.as_ref().map(|location| ", " + view.path(location));
        let code = Tone::Dim.on("(" + name(&change.code) + place + ")");
        let text =
            item(&subject_of(change)) + ": " + prose(&change.message) + " " + code + intent(change);
        Row { below: edits(change, usize::MAX), ..Row::item(text) }
    });
    Section { tone, total: changes.count(), ..Section::new(title, rows) }
}

/// The items whose worst line is of `class`, with all their lines. A new finding breaks, unless
/// it is folded away.
pub fn by_item(view: &View, class: ChangeClass) -> Section {
    let (title, ranks) = match class {
        Breaking => (
            "What this change broke",
            Rank::Pressing(Severity::Low)..=Rank::Harm(Severity::Critical),
        ),
        Review => ("To review", Rank::Review..=Rank::Review),
        Compatible => ("Compatible changes", Rank::Compatible..=Rank::Compatible),
    };
    // Once for the rule, since its fix takes a look at each of its findings.
    let of_rule = |it| (rules::title(view, it), view.fixes(it.result, &it.findings));
    let phrases = Vec::from_iter(view.failures.iter().map(of_rule));
    let mut items = Vec::from_iter(lines(view, &phrases));
    items.iter_mut().for_each(|(_, lines)| lines.sort_by_key(|line| Reverse(line.rank)));
    items.retain(|(_, lines)| ranks.contains(&lines[0].rank));
    items.sort_by_key(|(_, lines)| Reverse(lines[0].rank));
    let entries = items.iter().map(|(subject, lines)| {
        let home = lines.iter().find_map(|line| line.location);
        let rows = capped(lines, view.most_lines, |line| {
            let (text, below) = match line.cause {
                Cause::Change(change) => told(view, change),
                Cause::Finding((rule, fixes), message, finding) => {
                    let hurts = finding.and_then(|finding| view.hurts(finding));
                    let below = hurts.into_iter().chain(fixes.iter().cloned()).collect();
                    (rule.clone() + ": " + sentence(message), below)
                }
            };
            let elsewhere = view.link(line.location.filter(|location| Some(*location) != home));
            Row { below, ..Row::item(text + elsewhere) }
        });
        Row::item(Tone::Strong.on(item(subject)) + view.link(home)).over(rows)
    });
    Section::new(title, entries)
}

fn lines<'r>(
    view: &'r View,
    phrases: &'r [(Text, Vec<Text>)],
) -> BTreeMap<FindingSubject, Vec<Line<'r>>> {
    let mut lines: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut add = |subject, rank, location, cause| {
        lines.entry(subject).or_default().push(Line { rank, location, cause });
    };
    for change in view.in_diff(|diff| &diff.surface_changes) {
        let rank = match change.class {
            Breaking => Rank::Breaking,
            Review => Rank::Review,
            Compatible => Rank::Compatible,
        };
        add(subject_of(change), rank, change.location.as_ref(), Cause::Change(change));
    }
    for (failure, rule) in view.failures.iter().zip(phrases) {
        let rank = match failure.concern {
            Concern::Harm => Rank::Harm(failure.result.severity),
            Concern::Pressing => Rank::Pressing(failure.result.severity),
            Concern::Advice => continue,
        };
        // A report of the Python mcpscore has only the rule's own message.
        if failure.findings.is_empty() && failure.standing == Standing::Regressed {
            let server = FindingSubject { kind: SubjectKind::Server, name: None };
            add(server, rank, None, Cause::Finding(rule, &failure.result.message, None));
        }
        for it in failure.findings.iter().filter(|it| it.waived.is_none()) {
            if view.is_news(failure, it) {
                add(
                    it.subject.clone(),
                    rank,
                    it.location.as_ref(),
                    Cause::Finding(rule, &it.message, Some(*it)),
                );
            }
        }
    }
    lines
}

/// A change's line, and below it a word diff and a fix.
fn told(view: &View, change: &SurfaceChange) -> (Text, Vec<Text>) {
    let class = match change.class {
        Breaking => Tone::Bad.on("BREAKING"),
        Review => Tone::Doubtful.on("REVIEW"),
        Compatible => "Compatible:".into(),
    };
    let mut below = edits(change, view.most_lines.saturating_mul(RUNS_A_LINE));
    let is_open = change.class == Breaking && change.waived.is_none();
    below.extend(is_open.then(|| view.fix(remedy(change).into())));
    (class + " " + prose(&change.message) + intent(change), below)
}

fn intent(change: &SurfaceChange) -> Option<Text> {
    change.waived.as_ref().map(|reason| Tone::Dim.on(" (intended: " + sentence(reason) + ")"))
}

fn remedy(change: &SurfaceChange) -> &'static str {
    match change.pointer.unescaped().split('/').nth(1) {
        Some("inputSchema" | "arguments") => {
            "Accept the calls that worked before, and give a new argument a default."
        }
        Some("outputSchema") => "Keep returning what the old schema promised.",
        _ => "Keep offering it until its clients have moved on.",
    }
}

/// One line, or none if no text changed.
fn edits(change: &SurfaceChange, most_runs: usize) -> Vec<Text> {
    let Some(mut runs) = change.text.as_ref().map(word_diff) else { return Vec::new() };
    let more = runs.iter().skip(most_runs).filter(|(mark, _)| *mark != Mark::Kept).count();
    runs.truncate(most_runs);
    vec![words(Span::Edits(runs)) + (more > 0).then(|| format!(" … and {more} more edits"))]
}

/// Only a breaking change fails. Whether one to review is allowed is for the gate to say.
pub fn cases(view: &View) -> Section {
    let cases = view.in_diff(|diff| &diff.surface_changes).iter().map(|change| {
        let subject = subject_of(change);
        let outcome = match change.class {
            _ if let Some(reason) = &change.waived => {
                Outcome::Skipped("Intended: " + sentence(reason))
            }
            Breaking => Outcome::Failed("breaking", statement(&subject, &change.message)),
            Review => Outcome::Skipped("To review: " + statement(&subject, &change.message)),
            Compatible => Outcome::Passed,
        };
        let name = sentence(&change.code) + " " + label(&subject) + " " + sentence(&change.pointer);
        Row { source: view.source(change.location.as_ref()), ..Row::case(name, outcome) }
    });
    Section::new("Surface", cases)
}
