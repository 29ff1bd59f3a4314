//! Holds what calls came to against a baseline, and lists failed smoke checks as findings.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Finding, Report};
use crate::checks::{Behaviour, CheckVerdict, SmokeCheck, SmokeSummary};
use crate::rules::smoke_checks::Check;
use crate::rules::{self, Registered, Severity};
use crate::text::{Redactor, Untrusted};

impl Report {
    /// Adds a check for each tool that has a call which worked in `old` too.
    pub fn compare_behaviour(&mut self, old: &Report) {
        let Some(smoke) = &mut self.smoke else { return };
        let calls = |it: &'_ Behaviour| {
            Vec::from_iter(it.calls.iter().map(|call| (it.tool.clone(), call.clone())))
        };
        let worked = old.behaviour.iter().filter(|it| it.refusal.is_none());
        let then: HashMap<_, _> =
            worked.flat_map(|it| calls(it).into_iter().map(move |key| (key, it))).collect();
        let mut changes: BTreeMap<&Untrusted, Option<String>> = BTreeMap::new();
        for now in &self.behaviour {
            for (key, then) in calls(now).iter().filter_map(|key| Some((key, then.get(key)?))) {
                let call = |how| format!("{} {} {how}.", key.0.unescaped(), key.1.unescaped());
                let first = changes.entry(&now.tool).or_default();
                *first = first.take().or_else(|| now.change_since(then).map(call));
            }
        }
        let check = Check::BehaviourKept;
        smoke.checks.extend(changes.into_iter().map(|(tool, change)| SmokeCheck {
            check_id: check.id().into(),
            tool_name: Some(tool.clone()),
            item: None,
            verdict: if change.is_some() { CheckVerdict::Fail } else { CheckVerdict::Pass },
            message: Untrusted::of(
                change.as_deref().unwrap_or("Its calls do what they did in the baseline."),
            ),
            details: Redactor::default().json(&serde_json::json!({"basis": check.basis().label()})),
            waived: None,
        }));
        smoke.summary = SmokeSummary::of(&smoke.checks);
    }

    /// Makes `findings` hold each failed smoke check of this report, and no other.
    pub fn list_smoke_findings(&mut self) {
        let Some(findings) = &mut self.findings else { return };
        findings.retain(|finding| finding.smoke_check().is_none());
        let failed = self.smoke.iter().flat_map(|smoke| smoke.with_verdict(CheckVerdict::Fail));
        let mut seen = HashSet::new();
        findings.extend(
            failed.map(SmokeCheck::finding).filter(|it| seen.insert(it.fingerprint.clone())),
        );
    }

    pub fn smoke_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().flatten().filter(|finding| finding.smoke_check().is_some())
    }
}

impl Finding {
    pub fn smoke_check(&self) -> Option<Check> {
        let id = Some(self.rule_id.as_str()).filter(|id| id.starts_with("smoke_"))?;
        if let Registered::Smoke(check) = rules::look_up(id)? { Some(check) } else { None }
    }
}

impl SmokeCheck {
    fn finding(&self) -> Finding {
        let subject = self.subject();
        let place = serde_json::json!([subject.kind.as_str(), subject.name]);
        let mut finding = Finding {
            rule_id: self.check_id.clone(),
            severity: Severity::High,
            effect: None,
            hurts: None,
            subject,
            pointer: Untrusted::default(),
            message: self.message.clone(),
            fingerprint: Untrusted::digest(&format!("{}\n{place}", self.check_id)),
            signs: Default::default(),
            location: None,
            waived: None,
            sdk: None,
            security: None,
        };
        finding.effect = finding.smoke_check().map(Check::effect);
        finding
    }
}
