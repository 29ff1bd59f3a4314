//! What every section is written from, and the phrases that sections share.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use super::section::{Row, Source, capped};
use super::text::{Span, Text, Tone, name, prose, sentence, words};
use crate::checks::ShownExchange;
use crate::evidence::{FindingSubject, SubjectKind};
use crate::report::{Diff, Finding, Location, Report, RuleResult, SurfaceChange};
use crate::rules::RuleId;
use crate::text::Untrusted;

/// Markdown reads entities and backslashes even in a link's address.
const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const LONGEST_LINKED_PATH: usize = 500;
pub const MOST_EXCHANGES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Terminal,
    Markdown,
    Junit,
}

#[derive(Clone, Debug)]
pub struct MarkdownOptions {
    /// The text is never longer. Leave room for whatever you add to it.
    pub max_bytes: usize,
    /// Sentences to read before anything else, such as that the config was loosened.
    pub notices: Vec<Untrusted>,
    /// Where the whole report is, such as the workflow run.
    pub details_url: Option<Url>,
    /// Where the source root is shown, at the commit that was audited.
    pub source_url: Option<Url>,
    /// The shell command that writes the baseline anew.
    pub refresh_command: Option<Untrusted>,
    /// The baseline was read at a pull request's base, so a refresh counts only once it is merged.
    pub baseline_is_at_base: bool,
}

impl Default for MarkdownOptions {
    /// Fits a comment, with room for its marker.
    fn default() -> Self {
        Self {
            max_bytes: 64_000,
            notices: Vec::new(),
            details_url: None,
            source_url: None,
            refresh_command: None,
            baseline_is_at_base: false,
        }
    }
}

/// How a failure stands to the baseline.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Regressed,
    New,
    /// It failed before, or there is no baseline to tell.
    Known,
}

/// How much of a reader's attention a finding gets, from the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Concern {
    Harm,
    /// Advice that failed the gate, or a finding of a release that knew no effects.
    Pressing,
    Advice,
}

impl Concern {
    pub fn of(finding: &Finding, report: &Report) -> Self {
        match (finding.is_harm(), report.folds(finding)) {
            (true, _) => Self::Harm,
            (false, false) => Self::Pressing,
            (false, true) => Self::Advice,
        }
    }
}

pub struct Failure<'r> {
    pub result: &'r RuleResult,
    pub standing: Standing,
    /// That of its worst finding.
    pub concern: Concern,
    /// False for a rule that stands outside the score.
    pub counted: bool,
    /// None in a report of the Python mcpscore.
    pub findings: Vec<&'r Finding>,
}

pub struct View<'r> {
    pub report: &'r Report,
    pub format: Format,
    pub options: &'r MarkdownOptions,
    /// Under each entry.
    pub most_lines: usize,
    /// Advice is shown in full in the terminal.
    pub is_verbose: bool,
    /// A rule has one for each concern among its findings. Worst first: by concern, then what the
    /// baseline did not have, then what counts, then by severity.
    pub failures: Vec<Failure<'r>>,
    fingerprints: HashSet<&'r Untrusted>,
    new: HashSet<(&'r Untrusted, &'r FindingSubject, &'r RuleId)>,
}

impl<'r> View<'r> {
    pub fn new(report: &'r Report, format: Format, options: &'r MarkdownOptions) -> Self {
        let of_rules = report.parts().flat_map(|it| failures_in(it, report));
        let mut failures = Vec::from_iter(of_rules.flat_map(|it| by_concern(it, report)));
        failures.sort_by_key(|it| {
            let is_lapsed = !it.counted && it.concern != Concern::Harm;
            (it.concern, it.standing == Standing::Known, is_lapsed, Reverse(it.result.severity))
        });
        let new = report.diff.iter().flat_map(|diff| &diff.new_findings);
        let new = new.map(|it| (&it.fingerprint, &it.subject, &it.rule_id)).collect();
        let fingerprints = report.new_fingerprints();
        let (most_lines, is_verbose) = (usize::MAX, false);
        Self { report, format, options, most_lines, is_verbose, failures, fingerprints, new }
    }

    pub fn is_terminal(&self) -> bool {
        self.format == Format::Terminal
    }

    /// One of the diff's lists, which is empty without a baseline.
    pub fn in_diff<T>(&self, list: fn(&Diff) -> &Vec<T>) -> &'r [T] {
        self.report.diff.as_ref().map(|diff| list(diff).as_slice()).unwrap_or_default()
    }

    pub fn is_new(&self, finding: &Finding) -> bool {
        self.fingerprints.contains(&finding.fingerprint)
    }

    /// Whether the change brought it. A rule that passed before has only such findings.
    pub fn is_news(&self, failure: &Failure, finding: &Finding) -> bool {
        failure.standing == Standing::Regressed
            || self.new.contains(&(&finding.fingerprint, &finding.subject, &finding.rule_id))
    }

    /// Harm comes first, then what the baseline lacks, and what is waived last.
    pub fn new_first<'f>(&self, findings: &[&'f Finding]) -> Vec<&'f Finding> {
        let mut findings = findings.to_vec();
        findings.sort_by_key(|it| {
            (it.waived.is_some(), Concern::of(it, self.report), !self.is_new(it))
        });
        findings
    }

    /// Its subject, place and message, and the exchanges that show it.
    pub fn finding(&self, finding: &Finding) -> Row {
        let (subject, location) = (&finding.subject, finding.location.as_ref());
        let lead = match self.format {
            Format::Markdown => item(subject) + self.link(location) + ": ",
            Format::Junit => words(location.map(|at| self.path(at) + ": ")) + label(subject) + ": ",
            Format::Terminal if finding.security.is_some() => label(subject) + ": ",
            Format::Terminal if is_item(subject) => named(subject.kind.as_str(), subject) + ": ",
            Format::Terminal => Text::default(),
        };
        let exchanges = finding.security.iter().flat_map(|weakness| &weakness.exchanges);
        let below = exchanges.take(MOST_EXCHANGES.min(self.most_lines)).map(exchange).collect();
        Row { below, source: self.source(location), ..Row::item(lead + sentence(&finding.message)) }
    }

    /// The same, and whether it is waived or new.
    pub fn marked(&self, finding: &Finding) -> Row {
        let mark = match &finding.waived {
            Some(reason) if self.format == Format::Markdown => " Reason: " + sentence(reason),
            Some(reason) => Tone::Dim.on(" (waived: " + sentence(reason) + ")"),
            None => self.is_new(finding).then(|| Tone::Bad.on(" (new)")).into(),
        };
        let row = self.finding(finding);
        Row { text: row.text + mark, ..row }
    }

    /// A row for each, and whom they hurt: above them all if that is the same, else after each.
    pub fn listing(&self, findings: &[&Finding], row: fn(&Self, &Finding) -> Row) -> Vec<Row> {
        let is_shared = findings.windows(2).all(|pair| pair[0].hurts == pair[1].hurts);
        let shared = findings.first().filter(|_| is_shared).and_then(|first| self.hurts(first));
        let rows = capped(findings, self.most_lines, |finding| {
            let row = row(self, finding);
            let own = self.hurts(finding).filter(|_| !is_shared).map(|hurts| " " + hurts);
            Row { text: row.text + own, ..row }
        });
        shared.map(Row::line).into_iter().chain(rows).collect()
    }

    pub fn hurts(&self, finding: &Finding) -> Option<Text> {
        let label = if self.is_terminal() { "harm:" } else { "Harm:" };
        finding.hurts.as_ref().map(|hurts| Tone::Bad.on(label) + " " + prose(hurts))
    }

    /// Beside a baseline, the terminal says only what changed.
    pub fn is_brief(&self) -> bool {
        self.is_terminal() && !self.is_verbose && self.report.diff.is_some()
    }

    pub fn fix(&self, fix: Text) -> Text {
        Tone::Hint.on(if self.is_terminal() { "fix:" } else { "Fix:" }) + " " + fix
    }

    /// The rule's fix, then that it fails by the SDK's default, and what to do on that SDK.
    pub fn fixes(&self, result: &RuleResult, findings: &[&Finding]) -> Vec<Text> {
        let fix = result.suggested_fix.as_ref().map(|fix| self.fix(prose(fix)));
        let sdk = findings.iter().find_map(|finding| finding.sdk.as_ref());
        let sdk = sdk.map(|sdk| Tone::Hint.on("SDK default:") + " " + prose(&sdk.remark()));
        fix.into_iter().chain(sdk).collect()
    }

    pub fn source(&self, location: Option<&Location>) -> Option<Source> {
        let (sources, location) = (&self.report.sources, location?);
        let excerpt = sources.excerpts.get(&(location.path.clone(), location.line));
        // Worst first. Several excerpts would push the first finding off the screen.
        let second = self.in_diff(|diff| &diff.new_findings).get(1);
        let excerpt =
            excerpt.filter(|_| !(self.is_brief() && second.is_some_and(Finding::is_harm)));
        let (path, excerpt) = (sources.repository_path(location), excerpt.cloned());
        Some(Source { path, line: location.line, excerpt: excerpt.unwrap_or_default() })
    }

    /// `path:line`, from the repository's root.
    pub fn path(&self, location: &Location) -> Text {
        sentence(&self.report.sources.repository_path(location)) + format!(":{}", location.line)
    }

    /// To follow an item's name. Empty if there is no location.
    pub fn link(&self, location: Option<&Location>) -> Text {
        let Some(location) = location else { return Text::default() };
        let label = name(&location.path) + format!(":{}", location.line);
        match self.options.source_url.as_ref().and_then(|root| address(root, location)) {
            Some(address) => words(" at ") + Span::Link(label, address),
            None => " at " + label,
        }
    }
}

/// In the order of the results of `part`, which is `report` or its package.
pub fn failures_in<'r>(part: &'r Report, report: &Report) -> Vec<Failure<'r>> {
    let counted: HashSet<&RuleId> = part.counted_results().map(|it| &it.rule_id).collect();
    let groups = grouped(part.findings.iter().flatten(), |finding| &finding.rule_id);
    let findings: HashMap<_, _> = groups.into_iter().map(|all| (&all[0].rule_id, all)).collect();
    let failure = |result: &'r RuleResult| {
        let id = &result.rule_id;
        let standing = match &report.diff {
            Some(diff) if diff.regressed.contains(id) => Standing::Regressed,
            Some(diff) if diff.new_rules.contains(id) => Standing::New,
            _ => Standing::Known,
        };
        let findings: Vec<&Finding> = findings.get(id).cloned().unwrap_or_default();
        let concern = findings.iter().map(|it| Concern::of(it, report)).min();
        let concern = concern.unwrap_or(Concern::Pressing);
        Failure { result, standing, concern, counted: counted.contains(id), findings }
    };
    part.all_results().filter(|result| !result.passed).map(failure).collect()
}

fn by_concern<'r>(failure: Failure<'r>, report: &Report) -> Vec<Failure<'r>> {
    if failure.findings.is_empty() {
        return vec![failure];
    }
    let Failure { result, standing, counted, findings, .. } = failure;
    let part = |findings: Vec<&'r Finding>| Failure {
        result,
        standing,
        concern: Concern::of(findings[0], report),
        counted,
        findings,
    };
    grouped(findings, |finding| Concern::of(finding, report)).into_iter().map(part).collect()
}

/// In the order in which the keys first appear. No group is empty.
pub fn grouped<T: Copy, K: Eq + Hash>(
    all: impl IntoIterator<Item = T>,
    key: impl Fn(T) -> K,
) -> Vec<Vec<T>> {
    let (mut groups, mut indices) = (Vec::<Vec<T>>::new(), HashMap::new());
    for each in all {
        let index = *indices.entry(key(each)).or_insert(groups.len());
        groups.resize_with(indices.len(), Vec::new);
        groups[index].push(each);
    }
    groups
}

/// None for a path that could lead out of the source root.
fn address(root: &Url, &Location { ref path, line, end_line }: &Location) -> Option<String> {
    let path = path.unescaped();
    let is_inside = path.split('/').all(|segment| !matches!(segment, "" | "." | ".."));
    (is_inside && path.len() <= LONGEST_LINKED_PATH).then(|| {
        let root = root.as_str().trim_end_matches('/');
        let end = if end_line > line { format!("-L{end_line}") } else { String::new() };
        format!("{root}/{}#L{line}{end}", utf8_percent_encode(path, ESCAPED_IN_PATHS))
    })
}

pub fn subject_of(change: &SurfaceChange) -> FindingSubject {
    FindingSubject { kind: change.kind, name: change.name.clone() }
}

pub fn is_item(subject: &FindingSubject) -> bool {
    !matches!(subject.kind, SubjectKind::Server | SubjectKind::Package)
}

/// As in "tool `search`", "unnamed tool" or "server".
pub fn item(subject: &FindingSubject) -> Text {
    let noun = subject.kind.label(None);
    if is_item(subject) { named(noun, subject) } else { noun.into() }
}

fn named(noun: impl Into<Text>, subject: &FindingSubject) -> Text {
    match &subject.name {
        Some(item) => words(noun) + " " + Tone::Key.on(name(item)),
        None => "unnamed " + words(noun),
    }
}

/// As in `tool "search"`, for formats that have no other way to set a name apart.
pub fn label(subject: &FindingSubject) -> Text {
    words(subject.kind.label(None)) + subject.name.as_ref().map(|it| " \"" + name(it) + "\"")
}

/// A finding or a change on one line.
pub fn statement(subject: &FindingSubject, message: &Untrusted) -> Text {
    label(subject) + ": " + sentence(message)
}

pub fn exchange(exchange: &ShownExchange) -> Text {
    let [who, request, response] =
        [&exchange.identity, &exchange.request, &exchange.response].map(sentence);
    "As " + who + ", sent " + request + " and got " + response
}

/// Percentage points with their sign.
pub fn signed(delta: f64) -> String {
    if delta == 0.0 { "±0".to_owned() } else { format!("{delta:+}") }
}
