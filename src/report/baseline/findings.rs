//! A finding as a baseline stores it: without what its rule and its place in the file tell.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, from_value, json};

use super::verdicts::Verdicts;
use crate::evidence::{FindingSubject, Subject};
use crate::report::identity::Identities;
use crate::report::{Finding, Report};
use crate::rules::{self, Effect, RuleId};
use crate::text::Untrusted;

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredFinding {
    rule_id: RuleId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    subject: Option<FindingSubject>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pointer: Option<Untrusted>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    signs: BTreeSet<Untrusted>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fingerprint: Option<Untrusted>,
    /// These three are only for harm.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    effect: Option<Effect>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hurts: Option<Untrusted>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    message: Option<Untrusted>,
}

fn usual_hurts(rule: &RuleId) -> Option<Untrusted> {
    rules::find(rule.as_str())?.impact.hurts.map(Into::into)
}

fn unless<T: PartialEq + Clone>(value: &T, implied: &T) -> Option<T> {
    (value != implied).then(|| value.clone())
}

impl StoredFinding {
    /// `beside` is what it is stored with.
    pub fn of(finding: &Finding, beside: Subject, identities: &Identities) -> Self {
        let Finding { rule_id, pointer, .. } = finding;
        let harm = Some(finding).filter(|it| it.is_harm());
        Self {
            rule_id: rule_id.clone(),
            subject: unless(&finding.subject, &identities.subject(beside)),
            pointer: unless(pointer, &Untrusted::default()),
            signs: finding.signs.clone(),
            fingerprint: unless(
                &finding.fingerprint,
                &identities.plain_fingerprint(rule_id, beside, pointer),
            ),
            effect: harm.and_then(|it| it.effect),
            hurts: harm.and_then(|it| unless(&it.hurts, &usual_hurts(rule_id))?),
            message: harm.map(|it| it.message.clone()),
        }
    }

    /// Most advice fits one line: the rule, the pointer and the signs.
    pub fn written(&self) -> Value {
        let more = self.pointer.iter().chain(&self.signs).map(Untrusted::unescaped);
        let line = Vec::from_iter([self.rule_id.as_str()].into_iter().chain(more)).join(" ");
        let is_whole = Self::read(line.as_str().into()).is_ok_and(|read| read == *self);
        if is_whole { line.into() } else { json!(self) }
    }

    pub fn read(written: Value) -> serde_json::Result<Self> {
        let Value::String(line) = &written else { return from_value(written) };
        let mut words = line.split(' ').peekable();
        let (rule_id, pointer) = (words.next(), words.next_if(|word| word.starts_with('/')));
        from_value(json!({"rule_id": rule_id, "pointer": pointer, "signs": Vec::from_iter(words)}))
    }

    pub fn restored(self, beside: Subject, identities: &Identities, rules: &Verdicts) -> Finding {
        let Self { rule_id, signs, effect, .. } = self;
        let pointer = self.pointer.unwrap_or_default();
        let told_by_signs = || {
            let signs = Vec::from_iter(signs.iter().map(|sign| sign.unescaped().replace('_', " ")));
            let place = pointer.unescaped().strip_prefix('/').unwrap_or("Found");
            Untrusted::of(&format!("{place}: {}.", signs.join(", ")))
        };
        Finding {
            severity: rules.severity_of(&rule_id),
            effect: effect.or(Some(Effect::Advice)),
            hurts: effect.and_then(|_| self.hurts.or_else(|| usual_hurts(&rule_id))),
            subject: self.subject.unwrap_or_else(|| identities.subject(beside)),
            message: self.message.unwrap_or_else(told_by_signs),
            fingerprint: self
                .fingerprint
                .unwrap_or_else(|| identities.plain_fingerprint(&rule_id, beside, &pointer)),
            rule_id,
            pointer,
            signs,
            location: None,
            waived: None,
            security: None,
            sdk: None,
        }
    }
}

/// The messages and exchanges of security findings hold nonces and the server's data.
pub fn silence_weaknesses(report: &mut Report) {
    for finding in report.findings.iter_mut().flatten() {
        if let Some(weakness) = &mut finding.security {
            weakness.exchanges.clear();
            finding.message = "The check failed.".into();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_reads_back_the_same_is_written_on_one_line() {
        let written = |pointer: &str, sign: &str| {
            let finding = json!({"rule_id": "a", "pointer": pointer, "signs": [sign]});
            StoredFinding::read(finding).unwrap().written()
        };
        assert_eq!(written("/title", "missing"), "a /title missing");
        for (pointer, sign) in [("/my title", "missing"), ("title", "missing"), ("/title", "a b")] {
            assert_eq!(written(pointer, sign)["pointer"], pointer);
        }
    }
}
