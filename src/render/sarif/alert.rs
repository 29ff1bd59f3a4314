//! A finding, with what its report knows about it, and its text.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_sarif::sarif::ResultLevel;
use strum::IntoEnumIterator;

use crate::evidence::FindingSubject;
use crate::render::outline::{MOST_EXCHANGES, Text, exchange, prose, quoted, sentence, words};
use crate::report::{Finding, Report};
use crate::rules::Severity;
use crate::rules::smoke_checks::Check;
use crate::text::{Pattern, Untrusted, spliced};

const LONGEST_NAME: usize = 128;

/// The userinfo of a web URL, then its query and fragment: where credentials travel.
static PRIVATE_URL_PARTS: [Pattern; 2] = [
    Pattern::new(&["://"], r#"(?i:https?)://([^\s"/?#]*@)"#),
    Pattern::new(&["://"], r#"(?i:https?)://[^\s"?#]*([?#][^\s"]*[^\s".,]|)"#),
];

pub struct Alert<'r> {
    pub finding: Finding,
    pub title: &'r Untrusted,
    pub fix: Option<&'r Untrusted>,
    pub report: &'r Report,
    pub is_readiness: bool,
    pub is_counted: bool,
}

impl<'r> Alert<'r> {
    pub fn all_of(report: &'r Report) -> Vec<Self> {
        let main = report.results.iter().map(|result| (result, false));
        let readiness = report.readiness.results.iter().map(|result| (result, true));
        let unscored = report.unscored.iter().flat_map(|it| &it.results).map(|it| (it, false));
        let failed = main.chain(readiness).chain(unscored).filter(|(result, _)| !result.passed);
        failed
            .flat_map(|(result, is_readiness)| {
                let findings =
                    report.findings_under(result).into_iter().filter(|f| f.waived.is_none());
                let (title, fix) = (&result.rule_name, result.suggested_fix.as_ref());
                let is_counted = report.counted_results().any(|it| it.rule_id == result.rule_id);
                findings.map(move |finding| Self {
                    finding,
                    title,
                    fix,
                    report,
                    is_readiness,
                    is_counted,
                })
            })
            .chain(report.security_findings().filter_map(|finding| Self::of_check(finding, report)))
            .chain(report.smoke_findings().filter_map(|finding| Self::of_call(finding, report)))
            .collect()
    }

    fn of_check(finding: &'r Finding, report: &'r Report) -> Option<Self> {
        let weakness = finding.security.as_ref()?;
        let (title, fix) = (&weakness.title, Some(&weakness.fix));
        Some(Self {
            finding: finding.clone(),
            title,
            fix,
            report,
            is_readiness: false,
            is_counted: false,
        })
    }

    fn of_call(finding: &'r Finding, report: &'r Report) -> Option<Self> {
        static WORDS: LazyLock<BTreeMap<Check, [Untrusted; 2]>> = LazyLock::new(|| {
            Check::iter().map(|it| (it, [it.title(), it.fix()].map(Untrusted::of))).collect()
        });
        let [title, fix] =
            WORDS.get(&finding.smoke_check().filter(|_| finding.waived.is_none())?)?;
        let (finding, fix) = (finding.clone(), Some(fix));
        Some(Self { finding, title, fix, report, is_readiness: false, is_counted: false })
    }

    pub fn is_of_plan(&self) -> bool {
        self.finding.security.is_some()
    }

    /// How much the finding matters. Code scanning's own check fails from `High` up, so all harm
    /// reaches that and no advice does. A finding of a release that knew no effects keeps its severity.
    pub fn rank(&self) -> Severity {
        let severity = self.finding.severity;
        if self.finding.is_harm() || self.is_of_plan() {
            severity.max(Severity::High)
        } else if !self.is_counted {
            Severity::Low
        } else if self.finding.is_advice() {
            severity.min(Severity::Medium)
        } else {
            severity
        }
    }

    pub fn level(&self) -> ResultLevel {
        match self.rank() {
            Severity::Critical | Severity::High => ResultLevel::Error,
            Severity::Medium => ResultLevel::Warning,
            Severity::Low => ResultLevel::Note,
        }
    }

    /// The item, whom it hurts, what is wrong with it, and the fix. The first sentence is the title.
    pub fn message(&self) -> Text {
        let Finding { subject, message, hurts, security, sdk, .. } = &self.finding;
        let lead = match hurts {
            Some(hurts) => about(subject, hurts) + " " + sentence(message),
            None => about(subject, message),
        };
        let exchanges = security.iter().flat_map(|it| &it.exchanges).take(MOST_EXCHANGES);
        exchanges.fold(lead, |text, it| text + " " + exchange(it) + ".")
            + self.fix.map(|fix| " Fix: " + prose(fix))
            + sdk.as_ref().map(|sdk| " SDK default: " + prose(&sdk.remark()))
    }
}

pub fn about(subject: &FindingSubject, message: &Untrusted) -> Text {
    let mut kind = subject.kind.label(None);
    kind[..1].make_ascii_uppercase();
    let name = subject.name.as_ref().map(|name| " \"" + quoted(name, LONGEST_NAME) + "\"");
    words(kind) + name + ": " + sentence(message)
}

/// One line that forms no link, placeholder or HTML. SARIF gives brackets and braces a meaning even
/// in plain text.
pub fn inert(text: &Untrusted) -> String {
    let without = |text: String, it: &Pattern| spliced(&text, it.spans(&text).map(|at| (at, "")));
    let shown = PRIVATE_URL_PARTS.iter().fold(text.visible(), without);
    let mut escaped = String::with_capacity(shown.len());
    for character in shown.chars() {
        match character {
            '\\' | '[' | ']' | '<' => escaped.push('\\'),
            '{' | '}' => escaped.push(character),
            _ => {}
        }
        escaped.push(character);
    }
    escaped
}
