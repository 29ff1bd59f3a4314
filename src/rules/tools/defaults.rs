//! Whether the defaults of an input schema are values that it accepts.

use jsonschema::json::cmp::equal;
use serde_json::Value;

use crate::evidence::{Evidence, Field, Skip};
use crate::rules::analysis::dialect::Dialect;
use crate::rules::analysis::items::judge;
use crate::rules::analysis::schema::{JSON_TYPES, objects};
use crate::rules::{Fault, Group, Rule, Sets, Severity, Verdict};
use crate::spec::{Basis, Revisions};

pub const INPUT_DEFAULTS_MATCH_TYPE: Rule = Rule {
    id: "tools_input_defaults_match_type",
    title: "Every input default fits its schema",
    group: Group::Tools,
    severity: Severity::Medium,
    sets: Sets::SinceStandard,
    revisions: Revisions::All,
    basis: Basis::external(
        "JSON Schema 2020-12 Validation §9.2",
        "https://json-schema.org/draft/2020-12/json-schema-validation#section-9.2",
    )
    .advice(),
    fix: "Change the default to a value that the type, enum and const beside it accept. For a default of null, add null to the type.",
    check: judge_defaults,
};

fn judge_defaults(evidence: &Evidence) -> Result<Verdict, Skip> {
    let tools = evidence.tools();
    let (mut any_read, mut any_unread) = (false, false);
    let verdict = judge(tools, &tools.items()?, "mismatched_defaults", |tool| {
        let schema = tool.field("inputSchema");
        let read =
            Dialect::of(&schema).and_then(|dialect| Some((dialect, dialect.subschemas(&schema)?)));
        let Some((dialect, subschemas)) = read else {
            any_unread |= objects(&schema).any(|node| has_default(&node.field));
            return Vec::new();
        };
        any_read |= subschemas.iter().any(has_default);
        subschemas.iter().filter_map(|subschema| default_fault(subschema, dialect)).collect()
    });
    Skip::InsufficientData.when(!any_read && any_unread)?;
    Skip::NotApplicable.when(!any_read)?;
    Ok(verdict)
}

fn has_default(subschema: &Field) -> bool {
    subschema.field("default").raw().is_some()
}

fn default_fault(subschema: &Field, dialect: Dialect) -> Option<Fault> {
    let default = subschema.field("default");
    let value = default.raw().filter(|_| !dialect.ignores(subschema))?;
    let keyword = |name| subschema.field(name).raw();
    let allowed = keyword("enum").and_then(Value::as_array);
    let constant = keyword("const").filter(|_| dialect >= Dialect::Draft6);
    let checks = [
        (
            keyword("type").is_none_or(|types| fits_type(value, types, dialect)),
            "a value of the declared type",
        ),
        (
            allowed.is_none_or(|allowed| allowed.iter().any(|one| equal(one, value))),
            "a value of the enum",
        ),
        (constant.is_none_or(|constant| equal(constant, value)), "the value of const"),
    ];
    checks
        .into_iter()
        .find_map(|(holds, expected)| default.require(holds, "default_type_mismatch", expected))
}

/// A `type` that is itself malformed rejects nothing: another rule owns that fault.
fn fits_type(value: &Value, types: &Value, dialect: Dialect) -> bool {
    let names = types.as_array().map_or(std::slice::from_ref(types), Vec::as_slice);
    let fits = |name: &str| match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
        Value::Number(number) => {
            let is_whole = number.as_f64().is_some_and(|number| number.fract() == 0.0);
            let is_integer = !number.is_f64() || (is_whole && dialect >= Dialect::Draft6);
            name == "number" || (name == "integer" && is_integer)
        }
    };
    names.is_empty()
        || names
            .iter()
            .any(|name| name.as_str().is_none_or(|name| !JSON_TYPES.contains(&name) || fits(name)))
}
