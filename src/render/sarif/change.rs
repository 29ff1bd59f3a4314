//! Surface changes as results. Only those with lines, since no other would show on a pull request.

use serde_json::json;
use serde_sarif::sarif::{
    self as format, ReportingConfiguration, ReportingDescriptor, ResultLevel,
};

use super::descriptor::{pascal_case, text};
use super::{location, message, properties};
use crate::report::{ChangeClass, Report, SurfaceChange};
use crate::text::Untrusted;

struct Class {
    class: ChangeClass,
    id: &'static str,
    level: ResultLevel,
    title: &'static str,
}

const CLASSES: [Class; 2] = [
    Class {
        class: ChangeClass::Breaking,
        id: "surface_change_breaking",
        level: ResultLevel::Error,
        title: "A change breaks the server's clients",
    },
    Class {
        class: ChangeClass::Review,
        id: "surface_change_review",
        level: ResultLevel::Warning,
        title: "A change to what the server offers needs review",
    },
];
const HELP: &str = "Undo the change or, if it is intended, refresh the baseline.";

/// At most `most`, worst first. Their rules are added to `rules`.
pub fn results(
    report: &Report,
    rules: &mut Vec<ReportingDescriptor>,
    most: usize,
) -> Vec<format::Result> {
    let mut results = Vec::new();
    for class in &CLASSES {
        let changes = report.diff.iter().flat_map(|diff| &diff.surface_changes);
        let changes = changes.filter(|change| change.class == class.class);
        let before = results.len();
        let of_class = changes.filter_map(|change| result(change, class, rules.len(), report));
        results.extend(of_class.take(most - before));
        rules.extend((results.len() > before).then(|| descriptor(class)));
    }
    results
}

fn result(
    change: &SurfaceChange,
    class: &Class,
    rule_index: usize,
    report: &Report,
) -> Option<format::Result> {
    let place = location::of_source(change.location.as_ref()?, &report.sources)?;
    let identity = json!([change.kind, change.name, change.code, change.pointer]).to_string();
    let fingerprint = Untrusted::digest(&identity).unescaped().to_owned();
    let text = message::about(change.kind, change.name.as_ref(), &change.message);
    let result = format::Result::builder()
        .rule_id(class.id)
        .rule_index(rule_index as i64)
        .level(class.level)
        .message(format::Message::builder().text(text).build())
        .locations([place])
        .partial_fingerprints([(super::FINGERPRINT.to_owned(), fingerprint)])
        .properties(properties(json!({"class": change.class, "code": change.code})));
    Some(result.build())
}

fn descriptor(class: &Class) -> ReportingDescriptor {
    ReportingDescriptor::builder()
        .id(class.id)
        .name(pascal_case(class.id))
        .short_description(text(class.title))
        .full_description(text(format!("{}, compared with the baseline.", class.title)))
        .help(text(HELP))
        .default_configuration(ReportingConfiguration::builder().level(json!(class.level)).build())
        .build()
}
