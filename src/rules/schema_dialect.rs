//! Whether tool schemas hold up under the default dialect of the stateless revision.

use std::collections::BTreeSet;

use jsonschema::draft202012::meta;
use serde_json::{Map, Value, json};

use super::analysis::dialect::DEFAULT_DIALECT;
use super::analysis::pattern::is_pattern;
use super::analysis::schema::{APPLICATORS, SCHEMA_MAPS, objects, subschemas_where};
use super::analysis::syntax::starts_with_ignoring_case;
use super::{Fault, Group, Rule, Sets, Severity, Verdict};
use crate::evidence::{Evidence, Field, Skip};
use crate::spec::Revision::V2026_07_28;
use crate::spec::{Basis, Revisions};

pub const RULES: &[Rule] = &[TOOL_SCHEMA_DIALECT];

const TOOL_SCHEMA_DIALECT: Rule = Rule {
    id: "readiness_2026_tool_schema_dialect",
    title: "Tool schemas are valid JSON Schema 2020-12 and need no network",
    group: Group::Readiness,
    severity: Severity::Low,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: Basis::spec(V2026_07_28, "basic#schema-dialect"),
    fix: "Make each schema valid under JSON Schema 2020-12 or name its dialect in $schema, and move what a remote $ref points at into $defs.",
    check: judge_schemas,
};

fn judge_schemas(evidence: &Evidence) -> Result<Verdict, Skip> {
    let tools = evidence.tools();
    Skip::InsufficientData.when(!tools.is_usable())?;
    let mut faults = Vec::new();
    let mut offenders = Map::new();
    for tool in tools.seen() {
        let schemas = ["inputSchema", "outputSchema"].map(|member| tool.field(member));
        let found: Vec<_> = schemas.iter().flat_map(schema_faults).collect();
        if !found.is_empty() {
            let reasons: BTreeSet<_> = found.iter().map(|fault| fault.reason).collect();
            let name = tool.field("name").text().unwrap_or_default();
            offenders.insert(name.to_owned(), json!(reasons));
        }
        faults.extend(found);
    }
    Ok(Verdict::from_iter(faults).detail("offending_tools", offenders))
}

fn schema_faults(schema: &Field) -> Vec<Fault> {
    let mut faults: Vec<_> =
        objects(schema).filter_map(|node| remote_reference(&node.field)).collect();
    let dialect = schema.field("$schema");
    if dialect.is_given() && dialect.text() != Some(DEFAULT_DIALECT) {
        return faults;
    }
    let is_valid = schema.raw().is_none_or(meta::is_valid);
    // The one applicator that this dialect dropped holds no schema here.
    for subschema in subschemas_where(schema, |_, keyword| keyword != "additionalItems") {
        if !is_valid {
            faults.extend(keyword_faults(&subschema));
        }
        faults.extend(pattern_faults(&subschema));
    }
    faults
}

fn remote_reference(object: &Field) -> Option<Fault> {
    let reference = object.field("$ref");
    let target = reference.text()?;
    let is_remote =
        ["http://", "https://"].iter().any(|web| starts_with_ignoring_case(target, web));
    reference.require(!is_remote, "network_ref", "a reference within the schema")
}

/// Each keyword is tried alone and without its subschemas, which get their own turn. That finds
/// every fault once, where the validator's own error tree can grow far beyond the schema's size.
fn keyword_faults(subschema: &Field) -> impl Iterator<Item = Fault> {
    subschema.members().into_iter().filter_map(|(keyword, field)| {
        let alone = json!({keyword: without_subschemas(keyword, field.raw()?)});
        let expected = "a value that JSON Schema 2020-12 allows for this keyword";
        field.require(meta::is_valid(&alone), "invalid_schema", expected)
    })
}

fn without_subschemas(keyword: &str, value: &Value) -> Value {
    let emptied = |value: &Value| if value.is_object() { json!({}) } else { value.clone() };
    match value {
        Value::Object(map) if SCHEMA_MAPS.contains(&keyword) => {
            map.iter().map(|(name, schema)| (name.clone(), emptied(schema))).collect()
        }
        Value::Array(schemas) if APPLICATORS.contains(&keyword) => {
            schemas.iter().map(emptied).collect()
        }
        _ if APPLICATORS.contains(&keyword) => emptied(value),
        _ => value.clone(),
    }
}

fn pattern_faults(subschema: &Field) -> impl Iterator<Item = Fault> {
    let pattern = subschema.field("pattern");
    let own = pattern.text().map(|text| (text, pattern));
    let patterns = own.into_iter().chain(subschema.field("patternProperties").members());
    patterns.filter(|(text, _)| !is_pattern(text)).map(|(text, field)| {
        field.fault("invalid_pattern", "a regular expression").found(format!("\"{text}\""))
    })
}
