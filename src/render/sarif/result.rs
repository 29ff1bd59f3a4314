//! Findings and changes of surface as results.

use serde_json::{Value, json};
use serde_sarif::sarif::{self as format, Location, Message, ReportingDescriptor, ResultLevel};

use super::alert::{Alert, about, inert};
use super::descriptor::{self, properties};
use super::location;
use crate::render::outline::{Text, subject_of};
use crate::report::{ChangeClass, Report};
use crate::text::Untrusted;

/// The only fingerprint that code scanning reads.
const FINGERPRINT: &str = "primaryLocationLineHash";
/// Each class that is reported, and the id, level and title of its rule.
const CLASSES: [(ChangeClass, &str, ResultLevel, &str); 2] = [
    (
        ChangeClass::Breaking,
        "surface_change_breaking",
        ResultLevel::Error,
        "A change breaks the server's clients",
    ),
    (
        ChangeClass::Review,
        "surface_change_review",
        ResultLevel::Warning,
        "A change to what the server offers needs review",
    ),
];
const HELP: &str = "Undo the change or, if it is intended, refresh the baseline.";

pub fn of_finding(alert: &Alert, rule_index: usize, place: Location) -> format::Result {
    let finding = &alert.finding;
    let facts = json!({
        "effect": finding.effect,
        "severity": finding.severity,
        "severity_value": finding.severity.weight(),
        "readiness": alert.is_readiness,
        "counted_in_score": alert.is_counted,
        "security_plan": alert.is_of_plan().then_some(true),
    });
    let rule = (finding.rule_id.as_str(), rule_index, alert.level());
    result(rule, &alert.message(), place, &finding.fingerprint, facts)
}

/// At most `most`, worst first, and only those with lines, since no other would show on a pull
/// request. Their rules are added to `rules`.
pub fn of_changes(
    report: &Report,
    rules: &mut Vec<ReportingDescriptor>,
    most: usize,
) -> Vec<format::Result> {
    let mut results = Vec::new();
    for (class, id, level, title) in CLASSES {
        let changes = report.diff.iter().flat_map(|diff| &diff.surface_changes);
        let of_class =
            changes.filter(|it| it.class == class && it.waived.is_none()).filter_map(|change| {
                let place = location::of_source(change.location.as_ref()?, &report.sources)?;
                let identity = json!([change.kind, change.name, change.code, change.pointer]);
                let fingerprint = Untrusted::digest(&identity.to_string());
                let text = about(&subject_of(change), &change.message);
                let facts = json!({"class": class, "code": change.code});
                Some(result((id, rules.len(), level), &text, place, &fingerprint, facts))
            });
        let before = results.len();
        results.extend(of_class.take(most - before));
        let texts =
            [title.to_owned(), format!("{title}, compared with the baseline."), HELP.into()];
        rules.extend((results.len() > before).then(|| descriptor::titled(id, level, texts)));
    }
    results
}

fn result(
    (rule_id, rule_index, level): (&str, usize, ResultLevel),
    text: &Text,
    place: Location,
    fingerprint: &Untrusted,
    facts: Value,
) -> format::Result {
    format::Result::builder()
        .rule_id(rule_id)
        .rule_index(rule_index as i64)
        .level(level)
        .message(Message::builder().text(text.escaped(inert)).build())
        .locations([place])
        .partial_fingerprints([(FINGERPRINT.to_owned(), fingerprint.unescaped().to_owned())])
        .properties(properties(facts))
        .build()
}
