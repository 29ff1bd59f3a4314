//! A rule as code scanning describes it.

use serde_json::json;
use serde_sarif::sarif::{
    MultiformatMessageString, PropertyBag, ReportingConfiguration, ReportingDescriptor,
};

use super::message::inert;
use super::{Alert, properties};
use crate::rules::security_checks::{self, CheckInfo};
use crate::rules::{self, Group, RuleInfo, Severity};
use crate::spec::Basis;

/// Escaping can make a character a dozen, and a description may have 1,024.
const LONGEST_FOREIGN_TITLE: usize = 80;

pub fn of(alert: &Alert) -> ReportingDescriptor {
    let id = alert.finding.rule_id.as_str();
    let mut descriptor = ReportingDescriptor::builder()
        .id(id)
        .name(pascal_case(id))
        .default_configuration(
            ReportingConfiguration::builder().level(json!(alert.level())).build(),
        )
        .build();
    if let Some(check) = security_checks::find(id) {
        describe_check(&mut descriptor, check);
        return descriptor;
    }
    match rules::find(id) {
        Some(rule) => describe(&mut descriptor, &rule, alert.finding.severity),
        // A stored report can name a rule that this version lacks.
        None => {
            let title = inert(&alert.title.shortened(LONGEST_FOREIGN_TITLE));
            let title = Some(text(if title.is_empty() { id.to_owned() } else { title }));
            descriptor.short_description = title.clone();
            descriptor.full_description = title.clone();
            descriptor.help = title;
        }
    }
    descriptor
}

fn explain(descriptor: &mut ReportingDescriptor, title: &str, fix: &str, basis: Basis) {
    let (basis, url) = (basis.label(), basis.url());
    descriptor.short_description = Some(text(title));
    descriptor.full_description = Some(text(format!("{title}. Basis: {basis}.")));
    descriptor.help = Some(text(format!("{fix}\n\nBasis: {basis}, {url}")));
    descriptor.help_uri = Some(url);
}

fn describe_check(descriptor: &mut ReportingDescriptor, check: &CheckInfo) {
    explain(descriptor, check.title, check.fix, check.basis);
    let tag = |id: &String| match id.strip_prefix("CWE-") {
        Some(number) => format!("external/cwe/cwe-{number:0>3}"),
        None => format!("external/owasp/{id}"),
    };
    let mut tags = vec!["security".to_owned()];
    tags.extend(check.mappings().iter().map(tag));
    let score = format!("{:.1}", check.score());
    descriptor.properties = Some(PropertyBag {
        tags: Some(tags),
        ..properties(
            json!({"category": "security_plan", "security-severity": score, "cvss": check.vector}),
        )
    });
}

fn describe(descriptor: &mut ReportingDescriptor, rule: &RuleInfo, severity: Severity) {
    explain(descriptor, rule.title, rule.fix, rule.basis);
    let group = rule.group.as_str();
    let security_severity = (rule.group == Group::Security).then(|| security_severity(severity));
    descriptor.properties = Some(PropertyBag {
        tags: Some(vec![group.to_owned()]),
        ..properties(json!({"category": group, "security-severity": security_severity}))
    });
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

pub fn text(text: impl Into<String>) -> MultiformatMessageString {
    MultiformatMessageString::builder().text(text).build()
}

pub fn pascal_case(id: &str) -> String {
    let words = id.split('_').filter_map(|word| word.split_at_checked(1));
    words.map(|(initial, rest)| initial.to_ascii_uppercase() + rest).collect()
}
