//! Compares two reports by finding.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::evidence::Skip;
use crate::report::{Finding, Report, RuleId, SubjectKind, Surface, SurfaceChange};
use crate::rules::clients;
use crate::spec::ListKind;
use crate::text::Untrusted;

const TEXT_RULES: &str = "catalog_";

/// The findings of `new` that `old` lacks, worst first.
pub(super) fn added(old: &Report, new: &Report, changes: &[SurfaceChange]) -> Vec<Finding> {
    let is_new = |finding: &Finding| {
        was_asked(old, &finding.rule_id)
            || subject_differs(finding, old, new)
            || is_of_grown_catalog(finding, old, new)
    };
    // Else a text that was already at fault could take on any order for free.
    let edited: HashSet<_> = changes.iter().map(|it| (it.kind, &it.name, &it.pointer)).collect();
    let is_in_edited_text = |Finding { rule_id, subject, pointer, .. }: &Finding| {
        rule_id.as_str().starts_with(TEXT_RULES)
            && edited.contains(&(subject.kind, &subject.name, pointer))
    };
    let mut findings = only_in(new, old, is_new);
    let listed: HashSet<_> = findings.iter().map(|it| it.fingerprint.clone()).collect();
    let others = new.all_findings().into_iter().filter(|it| !listed.contains(&it.fingerprint));
    findings.extend(others.filter(is_in_edited_text));
    findings.sort_by_key(|finding| Reverse(finding.severity));
    findings
}

/// The findings of `old` that `new` looked for and did not find, worst first.
pub(super) fn resolved(old: &Report, new: &Report) -> Vec<Finding> {
    let is_gone = |finding: &Finding| {
        if finding.security.is_some() {
            return is_cleared(finding, old, new);
        }
        let (rule, kind) = (&finding.rule_id, finding.subject.kind);
        let is_unseen = new.unread_lists().any(|list| kind == list.into())
            || (kind == SubjectKind::Skill && new.has_unread_skills());
        // As when the only prompt is removed, which leaves its rules nothing to judge.
        let went_with_subject = !new.catalog_only
            && new.skip_of(rule) == Some(Skip::NotApplicable)
            && subject_differs(finding, old, new);
        let is_spared = new.spares_clients_of(old, rule) && !subject_differs(finding, old, new);
        !is_unseen && !is_spared && (new.result_of(rule).is_some() || went_with_subject)
    };
    only_in(old, new, is_gone)
}

/// The security findings of `old` that `new` lacks for want of a test, and that no waiver covers.
pub(super) fn unchecked(old: &Report, new: &Report) -> Vec<Finding> {
    only_in(old, new, |finding| {
        finding.security.is_some()
            && !is_cleared(finding, old, new)
            && !super::waivers::cover(new, finding)
    })
}

fn is_cleared(finding: &Finding, old: &Report, new: &Report) -> bool {
    let is_unlisted = |surface: &Surface| {
        let list = ListKind::ALL.into_iter().find(|list| finding.subject.kind == (*list).into());
        list.is_some_and(|list| digests(surface, list, &finding.subject.name).is_empty())
    };
    let is_gone = new.is_whole()
        && subject_differs(finding, old, new)
        && new.surface.as_ref().is_some_and(is_unlisted);
    new.security_run().is_some_and(|run| run.clears(finding, is_gone))
}

/// Whether the audit put the rule to the server, whatever came of it.
pub(super) fn was_asked(report: &Report, rule: &RuleId) -> bool {
    if report.security_run().is_some_and(|run| run.verdicts_of(rule).next().is_some()) {
        return true;
    }
    match report.skip_of(rule) {
        None => report.result_of(rule).is_some(),
        Some(Skip::DisabledByConfig) => false,
        Some(_) => !report.catalog_only,
    }
}

fn only_in(side: &Report, other: &Report, counts: impl Fn(&Finding) -> bool) -> Vec<Finding> {
    let by_identity = side.findings.is_some() && other.findings.is_some();
    let key = |finding: &Finding| {
        (finding.rule_id.clone(), by_identity.then(|| finding.fingerprint.clone()))
    };
    let known: HashSet<_> = other.all_findings().iter().map(key).collect();
    let mut findings = side.all_findings();
    findings.retain(|finding| !known.contains(&key(finding)) && counts(finding));
    findings.sort_by_cached_key(|finding| {
        let Finding { severity, rule_id, subject, pointer, fingerprint, .. } = finding.clone();
        (Reverse(severity), rule_id, subject, pointer, fingerprint)
    });
    findings
}

/// A client's limit on the tools as a whole, where the change adds to them.
fn is_of_grown_catalog(finding: &Finding, old: &Report, new: &Report) -> bool {
    let surfaces = old.surface.as_ref().zip(new.surface.as_ref());
    clients::is_rule(finding.rule_id.as_str())
        && finding.subject.kind == SubjectKind::Server
        && finding.pointer.unescaped().is_empty()
        && surfaces.is_some_and(|(old, new)| new.tools.len() > old.tools.len())
}

/// False where the surfaces do not hold the subject, as for a fault on the wire.
fn subject_differs(finding: &Finding, old: &Report, new: &Report) -> bool {
    let (Some(old), Some(new)) = (&old.surface, &new.surface) else { return false };
    let kind = finding.subject.kind;
    if let Some(list) = ListKind::ALL.into_iter().find(|list| kind == (*list).into()) {
        let name = &finding.subject.name;
        return digests(old, list, name) != digests(new, list, name);
    }
    match finding.pointer.unescaped().split('/').nth(1) {
        Some("instructions") => old.instructions != new.instructions,
        Some("capabilities") => old.capabilities != new.capabilities,
        _ => false,
    }
}

fn digests<'s>(
    surface: &'s Surface,
    list: ListKind,
    name: &Option<Untrusted>,
) -> HashSet<&'s Untrusted> {
    surface.items(list).iter().filter(|item| item.name == *name).map(|item| &item.digest).collect()
}
