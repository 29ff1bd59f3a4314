//! What came of each rule, in few bytes. A rule that was judged and has no finding passed.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::evidence::Skip;
use crate::report::{Finding, Report, RuleResult, SkippedRule, Unscored};
use crate::rules::{self, Group, RuleId, RuleInfo, Severity, first_id};

/// The strings hold a mark per rule. A later release can tell by them which of its rules are new.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Verdicts {
    scored: String,
    unscored: String,
    judged: String,
    /// A line each, since a new tool can add one, and git merges by line.
    judged_on_items: BTreeSet<RuleId>,
    /// Any other rule that was not judged did not apply.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    skipped: BTreeMap<RuleId, Skip>,
    /// Where they are not the rule's own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    severities: BTreeMap<RuleId, Severity>,
    counts_readiness: bool,
}

fn mark(id: &str) -> String {
    URL_SAFE.encode(Sha256::digest(first_id(id)))[..3].to_owned()
}

fn marks<'r>(ids: impl Iterator<Item = &'r RuleId>) -> String {
    Vec::from_iter(BTreeSet::from_iter(ids.map(|id| mark(id.as_str())))).join(" ")
}

fn depends_on_items(rule: RuleInfo) -> bool {
    use Group::{Apps, Clients, Features, Skills, Tools};
    rule.reads_lists() || matches!(rule.group, Tools | Features | Clients | Skills | Apps)
}

impl Verdicts {
    pub fn of(report: &Report) -> Self {
        let judged = || report.all_results().map(|result| &result.rule_id);
        let asked = || judged().chain(report.all_skipped().map(|skipped| &skipped.rule_id));
        let is_named = |id: &&RuleId| rules::find(id.as_str()).is_none_or(depends_on_items);
        let telling = report
            .all_skipped()
            .filter(|it| !matches!(it.reason, Skip::NotApplicable | Skip::RequiresModernSupport));
        let reranked = report.all_results().filter(|result| {
            rules::find(result.rule_id.as_str()).is_none_or(|it| it.severity != result.severity)
        });
        Self {
            scored: marks(asked().filter(|id| !report.is_unscored(id))),
            unscored: marks(asked().filter(|id| report.is_unscored(id))),
            judged: marks(judged().filter(|id| !is_named(id))),
            judged_on_items: judged().filter(is_named).cloned().collect(),
            skipped: telling.map(|it| (it.rule_id.clone(), it.reason)).collect(),
            severities: reranked.map(|it| (it.rule_id.clone(), it.severity)).collect(),
            counts_readiness: report.readiness.counted_in_main,
        }
    }

    pub fn severity_of(&self, id: &RuleId) -> Severity {
        let own = rules::find(id.as_str()).map(|rule| rule.severity);
        self.severities.get(id).copied().or(own).unwrap_or(Severity::Low)
    }

    /// Gives `report` its results, skips and scores.
    pub fn restore(&self, report: &mut Report, findings: &[Finding]) {
        let [scored, unscored, judged] = [&self.scored, &self.unscored, &self.judged]
            .map(|marks| HashSet::<&str>::from_iter(marks.split_whitespace()));
        let failed: BTreeMap<_, _> = findings.iter().map(|it| (&it.rule_id, &it.message)).collect();
        let known = rules::all().map(|rule| RuleId::from(rule.id));
        let named = self.judged_on_items.iter().chain(failed.keys().copied()).cloned();
        let mut outside = Unscored::default();
        for id in BTreeSet::from_iter(known.chain(named)) {
            let (rule, mark) = (rules::find(id.as_str()), mark(id.as_str()));
            let is_scored = !unscored.contains(&*mark);
            let is_readiness = is_scored && rule.is_some_and(|it| it.group == Group::Readiness);
            if failed.contains_key(&id)
                || self.judged_on_items.contains(&id)
                || judged.contains(&*mark)
            {
                let (severity, failure) = (self.severity_of(&id), failed.get(&id));
                let title = rule.map(|rule| rule.title.into()).unwrap_or_default();
                let results = match (is_scored, is_readiness) {
                    (_, true) => &mut report.readiness.results,
                    (true, _) => &mut report.results,
                    (false, _) => &mut outside.results,
                };
                results.push(RuleResult {
                    message: failure.copied().unwrap_or(&title).clone(),
                    suggested_fix: failure.and(rule).map(|rule| rule.fix.into()),
                    passed: failure.is_none(),
                    rule_id: id,
                    rule_name: title,
                    severity,
                    severity_value: severity.weight(),
                    details: Default::default(),
                });
            } else if let Some(rule) = rule.filter(|_| !is_scored || scored.contains(&*mark)) {
                let reason = self.skipped.get(&id).copied().unwrap_or(Skip::NotApplicable);
                let skips =
                    if is_scored { &mut report.skipped_rules } else { &mut outside.skipped_rules };
                skips.push(SkippedRule::new(&rule, reason));
                report.readiness.skipped += usize::from(is_readiness);
            }
        }
        (report.unscored, report.readiness.counted_in_main) =
            (Some(outside), self.counts_readiness);
        report.add_up();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_rules_share_a_mark() {
        let marks = Vec::from_iter(rules::all().map(|rule| mark(rule.id)));
        assert_eq!(BTreeSet::from_iter(&marks).len(), marks.len());
    }
}
