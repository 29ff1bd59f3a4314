//! The baseline format: a report less all that can be worked out again.
//!
//! No total is stored, and an item's findings lie beside it, so that git can merge two branches
//! which each add an item.

use std::collections::HashMap;

use serde::de::Error;
use serde_json::{Map, Value, from_value, json};

use super::findings::{StoredFinding, silence_weaknesses};
use super::verdicts::Verdicts;
use crate::evidence::Subject;
use crate::report::identity::Identities;
use crate::report::{Document, Fleet, Report, SCHEMA_VERSION, Surface, TokenCost};
use crate::spec::ListKind;
use crate::text::json;

/// Its `schema_version`, by which an earlier release knows to ask for an upgrade.
pub const FORMAT_VERSION: u32 = 2;

const WORKED_OUT: [&str; 9] = [
    "schema_version",
    "score",
    "max_score",
    "summary",
    "results",
    "skipped_rules",
    "readiness",
    "unscored",
    "findings",
];

type Object = Map<String, Value>;

pub fn packed(document: Document) -> Value {
    let body = match document {
        Document::One(report) => packed_report(*report),
        Document::Many(mut fleet) => {
            let reports = std::mem::take(&mut fleet.reports).into_iter().map(packed_report);
            let mut body = object(json!(fleet));
            body["reports"] = reports.collect();
            body
        }
    };
    let mut file = object(json!({"schema_version": FORMAT_VERSION, "format": "baseline"}));
    file.extend(body.into_iter().filter(|(key, _)| key != "schema_version"));
    file.into()
}

fn packed_report(mut report: Report) -> Object {
    // The Python mcpscore's findings cannot be told, nor which rules an earlier release knew.
    if report.unscored.is_none() {
        return object(json!(report));
    }
    let package = report.package_audit.take().map(|package| packed_report(*package));
    let mut packed = object(json!(report));
    packed.retain(|key, _| !WORKED_OUT.contains(&key.as_str()));
    drop_defaults(&mut packed, &json!(Report::default()));
    if let Some(clients) = packed.get_mut("clients").and_then(Value::as_object_mut) {
        clients.shift_remove("token_cost");
    }
    if let Some(mut surface) = packed.shift_remove("surface").map(object) {
        drop_defaults(&mut surface, &json!(Surface::default()));
        let mut surface = surface.into();
        each_item(&mut surface, |item| drop(item.shift_remove("digest")));
        packed.insert("surface".into(), surface);
    }
    let identities = Identities::of_report(&report);
    let mut places = HashMap::new();
    for place in item_places(&report) {
        places.entry(identities.subject(place)).or_insert(place);
    }
    for finding in report.findings.iter().flatten().filter(|it| it.security.is_none()) {
        let place = places.get(&finding.subject).copied().unwrap_or(whole(&report));
        let holder = match place {
            Subject::Item(kind, index) => packed["surface"][kind.as_str()][index].as_object_mut(),
            _ => Some(&mut packed),
        };
        let list = holder.map(|it| it.entry("findings").or_insert(json!([])));
        if let Some(list) = list.and_then(Value::as_array_mut) {
            list.push(StoredFinding::of(finding, place, &identities).written());
        }
    }
    packed.insert("rules".into(), json!(Verdicts::of(&report)));
    packed.extend(package.map(|package| ("package_audit".into(), package.into())));
    packed
}

pub fn unpacked(file: Value) -> serde_json::Result<Document> {
    let mut body = object(file);
    body.insert("schema_version".into(), SCHEMA_VERSION.into());
    let Some(reports) = body.insert("reports".into(), json!([])) else {
        return Ok(Document::One(Box::new(unpacked_report(body)?)));
    };
    let Value::Array(reports) = reports else { return Err(Error::custom("`reports` is no list")) };
    let reports = reports.into_iter().map(|report| unpacked_report(object(report)));
    let reports = reports.collect::<Result<_, _>>()?;
    Ok(Document::Many(Box::new(Fleet { reports, ..from_value(body.into())? })))
}

fn unpacked_report(mut packed: Object) -> serde_json::Result<Report> {
    if packed.contains_key("results") {
        return from_value(packed.into());
    }
    let rules = packed.shift_remove("rules").ok_or_else(|| Error::missing_field("rules"))?;
    let verdicts: Verdicts = from_value(rules)?;
    let package = packed.shift_remove("package_audit").map(|it| unpacked_report(object(it)));
    let own_findings = packed.shift_remove("findings");
    let mut of_items = HashMap::new();
    if let Some(surface) = packed.get_mut("surface") {
        each_item(surface, |item| drop(item.insert("digest".into(), "".into())));
        for kind in ListKind::ALL {
            let items = surface.get_mut(kind.as_str()).and_then(Value::as_array_mut);
            for (index, item) in items.into_iter().flatten().enumerate() {
                let findings = item.get_mut("findings").map(Value::take);
                of_items.insert(Subject::Item(kind, index), findings);
            }
        }
    }
    let mut whole_report = object(json!(Report::default()));
    whole_report.extend(packed);
    let mut report: Report = from_value(whole_report.into())?;
    report.schema_version = SCHEMA_VERSION;
    for (_, items) in report.surface.iter_mut().flat_map(Surface::lists_mut) {
        items.iter_mut().for_each(|item| item.digest = item.definition.digest());
    }
    if let Some((clients, surface)) = report.clients.as_mut().zip(report.surface.as_ref()) {
        clients.token_cost = TokenCost::of(surface);
    }

    let (identities, mut findings) = (Identities::of_report(&report), Vec::new());
    for (place, stored) in of_items.into_iter().chain([(whole(&report), own_findings)]) {
        for written in stored.map_or(Ok(Vec::new()), json::literals)? {
            findings.push(StoredFinding::read(written)?.restored(place, &identities, &verdicts));
        }
    }
    findings.sort_by_cached_key(|it| {
        (it.rule_id.clone(), it.subject.clone(), it.pointer.clone(), it.fingerprint.clone())
    });
    verdicts.restore(&mut report, &findings);
    report.findings = Some(findings);
    report.list_security_findings();
    silence_weaknesses(&mut report);
    report.package_audit = package.transpose()?.map(Box::new);
    Ok(report)
}

fn whole(report: &Report) -> Subject {
    if report.package.is_some() { Subject::Package } else { Subject::Server }
}

fn item_places(report: &Report) -> impl Iterator<Item = Subject> {
    let count = |kind| report.surface.as_ref().map_or(0, |surface| surface.items(kind).len());
    let of_kind = move |kind| (0..count(kind)).map(move |index| Subject::Item(kind, index));
    ListKind::ALL.into_iter().flat_map(of_kind)
}

/// In every list of the surface and of its views.
fn each_item(surface: &mut Value, mut visit: impl FnMut(&mut Object)) {
    let members = surface.as_object_mut().into_iter().flatten();
    let mut pending = Vec::from_iter(members.filter(|it| it.0 != "capabilities").map(|it| it.1));
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => {
                items.iter_mut().filter_map(Value::as_object_mut).for_each(&mut visit)
            }
            Value::Object(members) => pending.extend(members.values_mut()),
            _ => {}
        }
    }
}

fn drop_defaults(members: &mut Object, defaults: &Value) {
    members.retain(|key, value| defaults.get(key) != Some(value));
}

fn object(value: Value) -> Object {
    if let Value::Object(members) = value { members } else { Object::new() }
}
