//! Marks the findings that the config accepts. Scores stay as they are.

use jiff::civil::Date;

use crate::checks::CheckVerdict;
use crate::evidence::Skip;
use crate::report::{Finding, Report, WaiverStatus, WaiverUse, server_name};
use crate::rules::{self, Registered, RuleId};
use crate::text::{Redactor, Untrusted, closest};

#[derive(Clone, Debug)]
pub struct Waiver {
    /// Or the code of a change.
    pub rule: RuleId,
    pub waived: Waived,
    pub subject: Option<String>,
    /// The one server of a list that it holds for.
    pub server: Option<String>,
    pub reason: String,
    /// The last day on which it holds.
    pub expires: Option<Date>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Waived {
    #[default]
    Findings,
    /// Anywhere in the item, or at one place.
    Change { pointer: Option<String> },
}

impl Waiver {
    /// Whether the two are for changes at different places of an item.
    pub fn is_elsewhere_than(&self, other: &Self) -> bool {
        self.pointer().zip(other.pointer()).is_some_and(|(own, other)| own != other)
    }

    fn pointer(&self) -> Option<&String> {
        if let Waived::Change { pointer } = &self.waived { pointer.as_ref() } else { None }
    }

    /// Whether this accepts all that `other` does, for however long.
    pub fn includes(&self, other: &Self) -> bool {
        self.rule == other.rule
            && (self.waived == Waived::Findings) == (other.waived == Waived::Findings)
            && (self.pointer().is_none() || self.pointer() == other.pointer())
            && (self.subject.is_none() || self.subject == other.subject)
            && (self.server.is_none() || self.server == other.server)
    }

    pub fn last_day(&self) -> Date {
        self.expires.unwrap_or(Date::MAX)
    }
}

/// Replaces the marks that a stored report came with, since those may have expired.
pub fn waive(report: &mut Report, waivers: &[Waiver], today: Date, redactor: &Redactor) {
    let findings = report.all_findings();
    let failed =
        Vec::from_iter(report.smoke.iter().flat_map(|it| it.with_verdict(CheckVerdict::Fail)));
    let faults = findings.iter().map(|it| (&it.rule_id, &it.subject.name));
    let faults = faults.chain(failed.iter().map(|it| (&it.check_id, it.name())));
    let judge = |waiver: &Waiver| {
        let mut used = WaiverUse {
            rule_id: waiver.rule.clone(),
            of_change: waiver.waived != Waived::Findings,
            pointer: waiver.pointer().map(|pointer| redactor.text(pointer)),
            subject: waiver.subject.as_ref().map(|name| redactor.text(name)),
            server: waiver.server.as_deref().map(server_name),
            reason: redactor.text(&waiver.reason),
            expires: waiver.expires.map(|day| redactor.text(&day.to_string())),
            status: WaiverStatus::Unchecked,
            findings: 0,
        };
        used.findings = faults.clone().filter(|(rule, name)| used.covers(rule, name)).count();
        used.status = match used.findings {
            _ if waiver.last_day() < today => WaiverStatus::Expired,
            1.. => WaiverStatus::Active,
            0 if !used.of_change && would_show_fault(report, waiver) => WaiverStatus::Stale,
            0 => WaiverStatus::Unchecked,
        };
        used
    };
    let mut uses: Vec<WaiverUse> = waivers.iter().map(judge).collect();
    uses.retain(|waiver| waiver.server.is_none() || waiver.server == report.name);
    let reason_for = |rule: &RuleId, subject: &Option<Untrusted>| {
        let mut active = uses.iter().filter(|waiver| waiver.status == WaiverStatus::Active);
        active.find(|waiver| waiver.covers(rule, subject)).map(|waiver| waiver.reason.clone())
    };
    let of_package = report.package_audit.iter_mut().flat_map(|package| &mut package.findings);
    for finding in report.findings.iter_mut().chain(of_package).flatten() {
        finding.waived = reason_for(&finding.rule_id, &finding.subject.name);
    }
    let checks = report.smoke.iter_mut().flat_map(|smoke| &mut smoke.checks);
    for check in checks.filter(|check| check.verdict == CheckVerdict::Fail) {
        check.waived = reason_for(&check.check_id, check.name());
    }
    report.waivers = uses;
}

fn would_show_fault(report: &Report, waiver: &Waiver) -> bool {
    // Of many servers, another may need the waiver.
    let is_only_here = report.name.is_none() || waiver.server.is_some();
    let registered = rules::look_up(waiver.rule.as_str());
    if let Some(Registered::Smoke(waived)) = registered {
        let run = report.smoke.iter().filter(|run| run.reason.is_none() && is_only_here);
        let mut checks = run
            .flat_map(|run| &run.checks)
            .filter(|check| {
                let tool = check.name().as_ref().map(Untrusted::unescaped);
                check.check_id.as_str() == waived.witness().id()
                    && waiver.subject.as_deref().is_none_or(|it| tool == Some(it))
            })
            .peekable();
        return checks.peek().is_some() && checks.all(|it| it.verdict == CheckVerdict::Pass);
    }
    if let Some(Registered::Security(_)) = registered {
        let run = report.security_run().filter(|run| run.is_conclusive() && is_only_here);
        let mut verdicts = run.iter().flat_map(|run| run.verdicts_of(&waiver.rule)).peekable();
        return verdicts.peek().is_some() && verdicts.all(|it| it.verdict != CheckVerdict::Skip);
    }
    let judged = report.result_of(&waiver.rule);
    let names_subjects = report.findings.is_some() || judged.is_some_and(|result| result.passed);
    let is_moot = !report.catalog_only && report.skip_of(&waiver.rule) == Some(Skip::NotApplicable);
    let saw_all = !report.partial && report.unread_lists().next().is_none();
    !matches!(registered, Some(Registered::Rule(_)))
        || (is_only_here && saw_all && (is_moot || (judged.is_some() && names_subjects)))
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
    let checks = report.smoke.iter().flat_map(|smoke| &smoke.checks);
    let of_smoke = match checks.filter(|check| check.waived.is_some()).count() {
        0 => None,
        1 => Some("1 failed smoke check is waived.".to_owned()),
        count => Some(format!("{count} failed smoke checks are waived.")),
    };
    report.waivers.iter().filter_map(complaint).chain(tally).chain(of_smoke).collect()
}

fn complaint(waiver: &WaiverUse) -> Option<String> {
    let rule = waiver.rule_id.as_str();
    let fault = match (waiver.status, &waiver.expires) {
        (WaiverStatus::Expired, Some(day)) => {
            let next =
                if waiver.findings > 0 { "Mend the fault, or renew it" } else { "Remove it" };
            format!("expired after {}. {next}.", day.unescaped())
        }
        (WaiverStatus::Stale, _) if waiver.of_change => {
            "matches no change. If it is merged, it is spent: remove it.".to_owned()
        }
        (WaiverStatus::Stale, _) if rules::ids().all(|id| id != rule) => {
            match closest(rule, rules::ids()) {
                Some(id) => format!("is stale: there is no such rule. Did you mean {id}?"),
                None => "is stale: there is no such rule. Remove it.".to_owned(),
            }
        }
        (WaiverStatus::Stale, _) => "is stale: it matches no finding. Remove it.".to_owned(),
        _ => return None,
    };
    Some(format!("{} {fault}", waiver.label()))
}
