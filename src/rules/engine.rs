//! Applies rule sets and the config's overrides, so that no rule has to.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use super::analysis::other_catalog::OtherCatalog;
use super::clients;
use super::extensions::apps_host;
use super::id::first_id;
use super::packaging::server_json::validity_for;
use super::registry::{self, package_rules, server_rules};
use super::rule::{Group, Rule, RuleInfo, RuleSet, Sets, Severity};
use super::verdict::Outcome;
use crate::evidence::{Evidence, Need, Needs, PackageEvidence, Skip};
use crate::spec::Client;
use crate::support::map_in_parallel;

/// Which rules run, and what they weigh.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub ruleset: RuleSet,
    pub overrides: BTreeMap<&'static str, Override>,
    /// The clients whose limits count, each as harm. None stands for all, with their usual weight.
    pub clients: Vec<Client>,
    /// A package is about to be published, so its `server.json` is judged in any rule set.
    pub ships: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Override {
    Off,
    Severity(Severity),
}

pub struct Judgement {
    pub rule: RuleInfo,
    /// The rule's own severity, unless the config gives another.
    pub severity: Severity,
    /// False for a harm rule outside the set, of which only the harm is kept.
    pub is_scored: bool,
    pub outcome: Outcome,
}

pub fn judge_server(evidence: &Evidence, policy: &Policy) -> Vec<Judgement> {
    let check = |rule: &Rule| {
        Skip::InsufficientData.when(is_unrecorded(rule, evidence, policy))?;
        rule.judge(evidence)
    };
    let rules: Vec<_> = server_rules().collect();
    let judgements = map_in_parallel(&rules, |&rule| policy.judge(rule, || check(rule)));
    let other = LazyLock::new(|| {
        let has_more = OtherCatalog::exists(evidence) && OtherCatalog::differs(evidence);
        has_more.then(|| OtherCatalog::whole(evidence))
    });
    let of_clients = map_in_parallel(clients::RULES, |rule| {
        let check = || clients::check(rule.id, evidence, other.as_ref(), &policy.clients);
        policy.judge(&clients::for_named(*rule, &policy.clients), check)
    });
    let of_hosts = map_in_parallel(apps_host::RULES, |rule| {
        policy.judge(rule, || judge_host_tools(rule, evidence, policy))
    });
    judgements.into_iter().chain(of_clients).chain(of_hosts).flatten().collect()
}

/// Puts the tools of MCP Apps hosts to each rule on items that runs and has the effect of `rule`.
fn judge_host_tools(rule: &RuleInfo, evidence: &Evidence, policy: &Policy) -> Outcome {
    let is_due = |it: &RuleInfo| it.impact.effect == rule.impact.effect && policy.runs(it.id);
    let mut faults = Vec::new();
    for catalog in &apps_host::catalogs(evidence)? {
        for it in server_rules().filter(|it| apps_host::bears_on_tools(it) && is_due(&it.info())) {
            faults.extend(apps_host::harm(catalog, evidence, &it.info(), |shown| it.judge(shown)));
        }
        let of_clients = clients::RULES.iter().map(|it| clients::for_named(*it, &policy.clients));
        for it in of_clients.filter(is_due) {
            let check = |shown: &Evidence| clients::check(it.id, shown, None, &policy.clients);
            faults.extend(apps_host::harm(catalog, evidence, &it, check));
        }
    }
    Ok(faults.into_iter().collect())
}

pub fn judge_package(evidence: &PackageEvidence, policy: &Policy) -> Vec<Judgement> {
    let rules = package_rules().copied().chain(validity_for(evidence));
    let rules = rules.filter(|rule| rule.group != Group::Shipping || evidence.shipment.is_some());
    rules.filter_map(|rule| policy.judge(&rule, || (rule.check)(evidence))).collect()
}

/// The rules that `policy` runs, and for which a recording may lack the probes.
pub fn unrecorded(evidence: &Evidence, policy: &Policy) -> impl Iterator<Item = &'static Rule> {
    server_rules().filter(|rule| is_unrecorded(rule, evidence, policy))
}

/// The listings and the probes of `core` are collected whichever rules run.
fn is_unrecorded(rule: &Rule, evidence: &Evidence, policy: &Policy) -> bool {
    let ids = [rule.id, first_id(rule.id)];
    evidence
        .recorded_for
        .as_ref()
        .is_some_and(|recorded| !ids.iter().any(|id| recorded.contains(*id)))
        && !(evidence.is_saved_catalog() || rule.reads_lists() || rule.sets.include(RuleSet::Core))
        && policy.runs(rule.id)
}

impl Policy {
    /// Whether the rule runs with the set and is not turned off, or is given a severity by the config.
    pub fn runs(&self, id: &str) -> bool {
        match self.overrides.get(id) {
            Some(setting) => *setting != Override::Off,
            None => registry::find(id).is_some_and(|rule| {
                self.joins(rule.group)
                    || clients::for_named(rule, &self.clients).runs_in(self.ruleset)
            }),
        }
    }

    /// Whether the group runs beside the set, with its advice.
    fn joins(&self, group: Group) -> bool {
        self.ships && matches!(group, Group::Registry | Group::Shipping)
    }

    /// What has to be gathered for the rules that run. Any server rule of `preview` may read the
    /// transcript, so none has to say so.
    pub fn needs(&self) -> Needs {
        let is_newer = |rule: &Rule| rule.sets == Sets::Preview && self.runs(rule.id);
        let declared = registry::all().filter(|rule| self.runs(rule.id)).flat_map(|rule| {
            let is_asked_for =
                rule.sets.include(self.ruleset) || self.overrides.contains_key(rule.id);
            rule.needs.iter().filter(move |need| is_asked_for || !need.is_intrusive())
        });
        let scores_apps = self.ruleset == RuleSet::Preview
            || self.overrides.iter().any(|(id, setting)| {
                *setting != Override::Off
                    && registry::find(id).is_some_and(|it| it.group == Group::Apps)
            });
        let declared = declared.copied().chain(scores_apps.then_some(Need::HiddenApps));
        declared.chain(server_rules().any(is_newer).then_some(Need::Transcript)).collect()
    }

    /// None for a rule outside the set that the config does not ask for.
    fn judge<C>(&self, rule: &Rule<C>, check: impl FnOnce() -> Outcome) -> Option<Judgement> {
        let setting = self.overrides.get(rule.id).copied();
        let (severity, is_scored) = match setting {
            Some(Override::Severity(severity)) => (severity, true),
            _ if rule.group == Group::Shipping => (rule.severity, false),
            _ if rule.sets.include(self.ruleset) => (rule.severity, true),
            None if rule.runs_in(self.ruleset) || self.joins(rule.group) => (rule.severity, false),
            _ => return None,
        };
        let mut outcome = catch_unwind(AssertUnwindSafe(check)).unwrap_or(Err(Skip::RuleError));
        if let Ok(verdict) = &mut outcome {
            let keeps_advice = is_scored || self.joins(rule.group);
            let is_off = |id| self.overrides.get(id) == Some(&Override::Off);
            verdict
                .faults
                .retain(|it| (keeps_advice || !it.is_advice) && !it.found_by.is_some_and(is_off));
        }
        let outcome = match (outcome, setting) {
            (Ok(_) | Err(Skip::RuleError), Some(Override::Off)) => Err(Skip::DisabledByConfig),
            // Replayed evidence can lack a probe that was withheld when it was recorded.
            (Err(Skip::DisabledByConfig), None | Some(Override::Severity(_))) => {
                Err(Skip::InsufficientData)
            }
            (outcome, _) => outcome,
        };
        Some(Judgement { rule: rule.info(), severity, is_scored, outcome })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::TestRunner;

    use super::*;
    use crate::rules::prelude::*;
    use crate::support::seeded;

    #[test]
    fn a_rule_that_panics_is_skipped() {
        let rule = server_rules().next().unwrap();
        let overrides = [(rule.id, Override::Severity(Severity::Low))].into();
        let judgement = Policy { overrides, ..Policy::default() }.judge(rule, || panic!("a fault"));
        assert!(matches!(judgement.unwrap().outcome, Err(Skip::RuleError)));
    }

    #[test]
    fn a_rule_that_is_off_finds_nothing_through_another() {
        let fault = Fault::of(Subject::Server, "hidden", "plain text", "a hidden character");
        let fault = Fault { found_by: Some("catalog_hidden_unicode"), ..fault };
        let passes = |overrides| {
            let check = || Ok(Verdict::from_iter([fault.clone()]));
            let policy = Policy { overrides, ..Policy::default() };
            let rule = rule("catalog_stateless_text_safe").info();
            policy.judge(&rule, check).unwrap().outcome.unwrap().passed()
        };
        assert!(!passes([].into()) && passes([("catalog_hidden_unicode", Override::Off)].into()));
    }

    #[test]
    fn a_rule_outside_its_set_gets_no_intrusive_probe() {
        let needs = |ruleset| Policy { ruleset, ..Policy::default() }.needs();
        assert!(needs(RuleSet::Standard).contains(&Sent(ZeroAsId)));
        assert!(!needs(RuleSet::Standard).into_iter().any(Need::is_intrusive));
        assert!(needs(RuleSet::Preview).contains(&Need::Cancellation));
        assert!(needs(RuleSet::Core).is_empty());
    }

    const WORDS: &str = "name title description uri uriTemplate mimeType size icons src sizes \
    annotations lastModified arguments execution inputSchema outputSchema type object properties \
    required items anyOf default enum pattern $ref $schema x-mcp-header 2025-W02 a://[ é";

    fn any_json() -> impl Strategy<Value = Value> {
        let word = || select(Vec::from_iter(WORDS.split_whitespace().map(str::to_owned)));
        let scalar = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            word().prop_map(Value::from),
            ".{0,8}".prop_map(Value::from),
        ];
        scalar.prop_recursive(5, 96, 8, move |inner| {
            prop_oneof![
                1 => prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                3 => prop::collection::vec((word(), inner), 0..8).prop_map(Value::from_iter),
            ]
        })
    }

    /// The findings about the first item of each list. Every rule runs.
    fn findings_of_first(evidence: &Evidence) -> Vec<(&'static str, String)> {
        let findings = server_rules().flat_map(|rule| {
            let faults = rule.judge(evidence).unwrap_or_default().faults.into_iter();
            let of_first = faults.filter(|fault| matches!(fault.subject, Subject::Item(_, 0)));
            of_first.map(|fault| (rule.id, fault.pointer))
        });
        findings.collect()
    }

    #[test]
    fn no_json_panics_a_rule_or_hides_a_finding() {
        let flawed =
            json!({"name": "a b", "icons": [{}], "inputSchema": {"properties": {"a": {}}}});
        let listing = |server: &Evidence, items: Value| {
            let add = |server: Evidence, kind| server.with_items(kind, items.clone());
            ListKind::ALL.into_iter().fold(server.clone(), add)
        };
        for server in [legacy(), modern()] {
            let alone = findings_of_first(&listing(&server, json!([flawed])));
            assert!(alone.len() > 10);
            let outcome = TestRunner::new(seeded(96)).run(&any_json(), |junk| {
                let tool = json!({"inputSchema": junk, "outputSchema": junk, "icons": [junk]});
                let evidence = listing(&server, json!([flawed, junk, tool]));
                let beside = findings_of_first(&evidence.with_greeting("serverInfo", junk));
                prop_assert!(alone.iter().all(|finding| beside.contains(finding)));
                Ok(())
            });
            outcome.unwrap();
        }
    }

    #[test]
    fn the_deepest_schema_is_read_to_its_end() {
        let schema = (0..116).fold(json!({"type": "text"}), |inner, _| json!({"not": inner}));
        let evidence = modern().with_tools(json!([{"inputSchema": schema}]));
        let pointer = format!("/inputSchema{}/type", "/not".repeat(116));
        rule("readiness_2026_tool_schema_dialect").assert_fails_at(&evidence, &[&pointer]);
        rule("tools_input_schema_valid")
            .assert_fails_at(&evidence, &["/inputSchema/type", &pointer]);
    }

    #[test]
    fn a_huge_key_is_not_copied_into_every_finding_below_it() {
        let children = Value::from_iter((0..100).map(|index| (index.to_string(), json!({}))));
        let schema = json!({"properties": {"k".repeat(100_000): {"properties": children}}});
        let evidence = modern().with_items(Tools, json!([{"inputSchema": schema}]));
        let faults = rule("tools_input_properties_documented").judge(&evidence).unwrap().faults;
        let pointers =
            std::collections::BTreeSet::from_iter(faults.iter().map(|fault| &fault.pointer));
        assert_eq!(pointers.len(), 101);
        assert!(pointers.iter().all(|pointer| pointer.len() < 600));
    }
}
