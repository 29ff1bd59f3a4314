//! A rule as code scanning describes it.

use serde_json::{Value, json};
use serde_sarif::sarif::{
    MultiformatMessageString, PropertyBag, ReportingConfiguration, ReportingDescriptor, ResultLevel,
};

use super::alert::{Alert, inert};
use crate::rules::{self, Group, Registered, Severity};
use crate::spec::Basis;

/// Escaping can make a character a dozen, and a description may have 1,024.
const LONGEST_FOREIGN_TITLE: usize = 80;

/// `alert` is the rule's worst. A security severity holds for all results of a rule and outranks
/// their levels, so one that has both harm and advice gets none.
pub fn of(alert: &Alert, has_advice: bool) -> ReportingDescriptor {
    let (id, level) = (alert.finding.rule_id.as_str(), alert.level());
    let explained = |title: &str, fix: &str, basis: Basis, tags, facts| {
        let (basis, url) = (basis.label(), basis.url());
        let help = format!("{fix}\n\nBasis: {basis}, {url}");
        let texts = [title.to_owned(), format!("{title}. Basis: {basis}."), help];
        let properties = Some(PropertyBag { tags: Some(tags), ..properties(facts) });
        ReportingDescriptor { help_uri: Some(url), properties, ..titled(id, level, texts) }
    };
    let registered = rules::look_up(id);
    if let Some(Registered::Security(check)) = registered {
        let owasp = check.owasp_ids().map(|id| format!("external/owasp/{id}"));
        let cwe = format!("external/cwe/cwe-{:03}", check.cwe);
        let tags = ["security".to_owned()].into_iter().chain(owasp).chain([cwe]).collect();
        let score = format!("{:.1}", check.score());
        let facts =
            json!({"category": "security_plan", "security-severity": score, "cvss": check.vector});
        return explained(check.title, check.fix, check.basis, tags, facts);
    }
    if let Some(Registered::Smoke(check)) = registered {
        let (tags, facts) = (vec!["smoke".to_owned()], json!({"category": "smoke"}));
        return explained(check.title(), check.fix(), check.basis(), tags, facts);
    }
    if let Some(Registered::Rule(rule)) = registered {
        let group = rule.group.as_str();
        let is_rated = rule.group == Group::Security && !(has_advice && alert.finding.is_harm());
        let score = is_rated.then(|| security_severity(alert.rank()));
        let facts = json!({"category": group, "security-severity": score});
        return explained(rule.title, rule.fix, rule.basis, vec![group.to_owned()], facts);
    }
    // A stored report can name a rule that this version lacks.
    let title = inert(&alert.title.shortened(LONGEST_FOREIGN_TITLE));
    let title = if title.is_empty() { id } else { &title };
    titled(id, level, [title; 3].map(str::to_owned))
}

/// `texts` are the short description, the full one and the help.
pub fn titled(id: &str, level: ResultLevel, texts: [String; 3]) -> ReportingDescriptor {
    let [short, full, help] = texts.map(|it| MultiformatMessageString::builder().text(it).build());
    let words = id.split('_').filter_map(|word| word.split_at_checked(1));
    let name: String = words.map(|(initial, rest)| initial.to_ascii_uppercase() + rest).collect();
    ReportingDescriptor::builder()
        .id(id)
        .name(name)
        .short_description(short)
        .full_description(full)
        .help(help)
        .default_configuration(ReportingConfiguration::builder().level(json!(level)).build())
        .build()
}

fn security_severity(severity: Severity) -> &'static str {
    match severity {
        // GitHub documents critical as "over 9.0".
        Severity::Critical => "9.1",
        Severity::High => "7.0",
        Severity::Medium => "5.0",
        Severity::Low => "2.0",
    }
}

/// The members of `object` that are set.
pub fn properties(object: Value) -> PropertyBag {
    let members = object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let members = members.map(|(name, value)| (name.clone(), value.clone()));
    PropertyBag { tags: None, additional_properties: members.collect() }
}
