//! Marks the findings that the config accepts. Scores stay as they are.

use jiff::civil::Date;

use crate::evidence::Skip;
use crate::report::{CheckVerdict, Finding, Report, RuleId, WaiverStatus, WaiverUse};
use crate::rules::{self, security_checks};
use crate::text::{Redactor, Untrusted, closest};

#[derive(Clone, Debug)]
pub struct Waiver {
    pub rule: RuleId,
    pub subject: Option<String>,
    pub reason: String,
    /// The last day on which it holds.
    pub expires: Option<Date>,
}

impl Waiver {
    /// Whether this accepts all that `other` does, for however long.
    pub fn includes(&self, other: &Self) -> bool {
        self.rule == other.rule && (self.subject.is_none() || self.subject == other.subject)
    }

    pub fn last_day(&self) -> Date {
        self.expires.unwrap_or(Date::MAX)
    }
}

/// Replaces the marks that a stored report came with, since those may have expired.
pub fn waive(report: &mut Report, waivers: &[Waiver], today: Date, redactor: &Redactor) {
    let findings = report.all_findings();
    let judge = |waiver: &Waiver| {
        let subject = waiver.subject.as_ref().map(|name| redactor.text(name));
        let matched = findings.iter().filter(|f| matches(&waiver.rule, &subject, f)).count();
        let status = match matched {
            _ if waiver.last_day() < today => WaiverStatus::Expired,
            1.. => WaiverStatus::Active,
            0 if would_show_fault(report, waiver) => WaiverStatus::Stale,
            0 => WaiverStatus::Unchecked,
        };
        WaiverUse {
            rule_id: waiver.rule.clone(),
            subject,
            reason: redactor.text(&waiver.reason),
            expires: waiver.expires.map(|day| redactor.text(&day.to_string())),
            status,
            findings: matched,
        }
    };
    let uses: Vec<WaiverUse> = waivers.iter().map(judge).collect();
    let of_package = report.package_audit.iter_mut().flat_map(|package| &mut package.findings);
    for finding in report.findings.iter_mut().chain(of_package).flatten() {
        let mut active = uses.iter().filter(|waiver| waiver.status == WaiverStatus::Active);
        let waiver = active.find(|waiver| matches(&waiver.rule_id, &waiver.subject, finding));
        finding.waived = waiver.map(|waiver| waiver.reason.clone());
    }
    report.waivers = uses;
}

fn matches(rule: &RuleId, subject: &Option<Untrusted>, finding: &Finding) -> bool {
    *rule == finding.rule_id && (subject.is_none() || *subject == finding.subject.name)
}

/// Whether a waiver of this run would accept a finding of another.
pub(super) fn cover(report: &Report, finding: &Finding) -> bool {
    let mut in_force = report.waivers.iter().filter(|it| it.status != WaiverStatus::Expired);
    in_force.any(|waiver| matches(&waiver.rule_id, &waiver.subject, finding))
}

fn known_ids() -> impl Iterator<Item = &'static str> {
    rules::all().map(|rule| rule.id).chain(security_checks::ALL.iter().map(|check| check.id))
}

fn would_show_fault(report: &Report, waiver: &Waiver) -> bool {
    if security_checks::find(waiver.rule.as_str()).is_some() {
        let run = report.security_run().filter(|run| run.is_conclusive() && report.name.is_none());
        let mut verdicts = run.iter().flat_map(|run| run.verdicts_of(&waiver.rule)).peekable();
        return verdicts.peek().is_some() && verdicts.all(|it| it.verdict != CheckVerdict::Skip);
    }
    let judged = report.result_of(&waiver.rule);
    let names_subjects = report.findings.is_some() || judged.is_some_and(|result| result.passed);
    let is_moot = !report.catalog_only && report.skip_of(&waiver.rule) == Some(Skip::NotApplicable);
    let saw_all = !report.partial && report.unread_lists().next().is_none();
    rules::find(waiver.rule.as_str()).is_none()
        // Of many servers, another may need the waiver.
        || (report.name.is_none() && saw_all && (is_moot || (judged.is_some() && names_subjects)))
}

/// What a reader has to know of the waivers, a sentence each.
pub(super) fn notes(report: &Report) -> Vec<String> {
    let is_waived = |finding: &&Finding| finding.waived.is_some() && finding.security.is_none();
    let waived = report.all_findings().iter().filter(is_waived).count();
    let tally = match waived {
        0 => None,
        1 => Some("1 finding is waived. It still counts in the score.".to_owned()),
        _ => Some(format!("{waived} findings are waived. They still count in the score.")),
    };
    report.waivers.iter().filter_map(complaint).chain(tally).collect()
}

fn complaint(waiver: &WaiverUse) -> Option<String> {
    let rule = waiver.rule_id.as_str();
    let subject = waiver.subject.as_ref().map(|name| format!(" on `{}`", name.unescaped()));
    let fault = match (waiver.status, &waiver.expires) {
        (WaiverStatus::Expired, Some(day)) => {
            let next =
                if waiver.findings > 0 { "Mend the fault, or renew it" } else { "Remove it" };
            format!("expired after {}. {next}.", day.unescaped())
        }
        (WaiverStatus::Stale, _) if known_ids().all(|id| id != rule) => {
            match closest(rule, known_ids()) {
                Some(id) => format!("is stale: there is no such rule. Did you mean {id}?"),
                None => "is stale: there is no such rule. Remove it.".to_owned(),
            }
        }
        (WaiverStatus::Stale, _) => "is stale: it matches no finding. Remove it.".to_owned(),
        _ => return None,
    };
    Some(format!("The waiver of {rule}{} {fault}", subject.unwrap_or_default()))
}
