//! Decides which tools are called, in what order, and with what.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use super::plan::SmokePlan;
use crate::checks::arguments::{InputSchema, NoSample, Opening, Variation};
use crate::checks::captures::Captures;
use crate::checks::schema::bounded;
use crate::checks::shared::suggestion;
use crate::spec::is_marked_read_only;
use crate::text::{is_listed, is_named};

const MAKING: &str = "add append create file insert log make new open post put record register save start store submit write";
const DELETING: &str = "clear delete destroy drop erase purge remove reset truncate wipe";
const ENDING: &str = "archive cancel close revoke";
const BOUNDS: &str =
    "minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems";
const MOST_PAST_BOUNDS: usize = 8;
const LONGEST_SHOWN_TEXT: usize = 100;
const LONGEST_TO_PASTE: usize = 250;
const MOST_SHOWN_ITEMS: usize = 5;

/// In the order of calling, so that there is something to read, and it is still there.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Makes,
    Reads,
    Changes,
    /// Its effect may be hard to undo, and works once.
    Ends,
    Deletes,
}

/// The calls of one tool that fit its schema.
#[derive(Default)]
pub struct Calls {
    /// The config's arguments, with whatever else is required.
    pub configured: Option<Value>,
    /// What the others vary. For a tool that writes, it has nothing of the config's.
    pub base: Option<Value>,
    pub openings: Vec<Opening>,
    pub variations: Vec<Variation>,
}

impl Role {
    pub fn of(tool: &Value) -> Self {
        let has = |list| is_named(tool["name"].as_str().unwrap_or_default(), list);
        match () {
            () if is_marked_read_only(tool) => Self::Reads,
            () if has(DELETING) => Self::Deletes,
            () if has(ENDING) => Self::Ends,
            () if has(MAKING) => Self::Makes,
            () if tool["annotations"]["destructiveHint"] == true => Self::Ends,
            () => Self::Changes,
        }
    }
}

pub fn required(tool: &Value) -> usize {
    tool["inputSchema"]["required"].as_array().map_or(0, Vec::len)
}

/// A slip in `exclude` would otherwise call the very tool that was to be spared.
pub fn check_names(plan: &SmokePlan, names: &BTreeSet<&str>) -> Result<(), String> {
    if let Some(named) = plan.consented().find(|it| plan.excluded.contains(it)) {
        return Err(format!(
            "{}: `{}` is in `exclude` too. Remove one of the two.",
            named.place, named.tool
        ));
    }
    let given = plan.arguments.iter().map(|(named, _)| named);
    let mut named = plan.excluded.iter().chain(given).chain(plan.consented());
    let Some(unknown) = named.find(|named| !names.contains(named.tool.as_str())) else {
        return Ok(());
    };
    let next_step = suggestion(&unknown.tool, names.iter().copied());
    Err(format!("{}: the server lists no tool `{}`. {next_step}", unknown.place, unknown.tool))
}

/// Holds the config's arguments against their schemas, as far as they are known before setup.
pub async fn check_arguments(
    plan: &SmokePlan,
    tools: &[&Value],
    captures: &Captures,
) -> Result<(), String> {
    for (named, given) in &plan.arguments {
        let Some(tool) = tools.iter().find(|tool| tool["name"] == *named.tool) else { continue };
        let (raw, known) = (tool["inputSchema"].clone(), captures.fill_known(given));
        let is_whole = known.len() == given.len();
        let sample = bounded(move || InputSchema::compile(&raw).map(|it| it.sample(&known))).await;
        if let (Ok(Ok(Err(NoSample::Given(fault)))), true) = (sample, is_whole) {
            return Err(format!(
                "{}: the arguments for `{}` do not fit its inputSchema: {fault}.",
                named.place, named.tool
            ));
        }
    }
    Ok(())
}

/// Each tool with the reason not to call it, if there is one.
pub fn consent<'t>(
    tools: &[&'t Value],
    plan: &SmokePlan,
) -> Vec<(&'t Value, Option<&'static str>)> {
    let mut namesakes: BTreeMap<Option<&str>, usize> = BTreeMap::new();
    tools.iter().for_each(|tool| *namesakes.entry(tool["name"].as_str()).or_default() += 1);
    // An excluded name that the base lacks may be a slip, or the new name of one of its tools.
    let is_unsure =
        plan.is_of_base && plan.excluded.iter().any(|it| !namesakes.contains_key(&Some(&it.tool)));
    let reason = |tool: &Value| {
        if plan.excluded.iter().any(|named| tool["name"] == *named.tool) {
            Some("The config excludes this tool.")
        } else if (is_unsure || !plan.call_all) && !is_marked_read_only(tool) {
            Some("Not called: it lacks readOnlyHint: true. --call-all calls it too.")
        } else if namesakes[&tool["name"].as_str()] > 1 {
            Some("Not called: several tools have this name, so a call could reach any of them.")
        } else if tool["execution"]["taskSupport"] == "required" {
            Some("Not called: it runs only as a task.")
        } else {
            None
        }
    };
    tools.iter().map(|tool| (*tool, reason(tool))).collect()
}

/// The error is the reason to skip the tool.
pub async fn calls(tool: &Value, given: Option<Map<String, Value>>) -> Result<Calls, String> {
    let (raw, reads) = (tool["inputSchema"].clone(), Role::of(tool) == Role::Reads);
    let made = bounded(move || {
        let schema = match (InputSchema::compile(&raw), &given) {
            (Ok(schema), _) => schema,
            (Err(cause), None) => return Err(cause),
            (Err(_), Some(_)) => {
                return Ok(Calls { configured: given.map(Value::from), ..Calls::default() });
            }
        };
        let configured = given.map(|given| schema.ordinary(&given).unwrap_or(given.into()));
        let base = match (configured.clone().filter(|_| reads), schema.ordinary(&Map::new())) {
            (Some(base), _) | (_, Ok(base)) => base,
            _ if configured.is_some() => return Ok(Calls { configured, ..Calls::default() }),
            (_, Err(NoSample::Given(cause) | NoSample::Generated(cause))) => return Err(cause),
        };
        let (openings, variations) = (schema.openings(&base), schema.variations(&base));
        Ok(Calls { configured, base: Some(base), openings, variations })
    });
    made.await.flatten().map_err(|cause| {
        format!("No arguments could be made for its inputSchema: {cause}. Give some under [smoke.arguments].")
    })
}

/// Variants of fitting arguments that a tool has to refuse, each with what is wrong.
pub async fn invalid_calls(tool: &Value, arguments: &Value) -> Vec<(Value, String)> {
    derived(tool, arguments, |schema, sample| {
        let past = schema.violations(sample).into_iter().filter(|it| is_listed(BOUNDS, it.keyword));
        let past =
            past.map(|it| (it.arguments, format!("{} past its `{}`", it.pointer, it.keyword)));
        schema.plain_violations(sample).take(1).chain(past.take(MOST_PAST_BOUNDS)).collect()
    })
    .await
}

pub async fn derived<T: Default + Send + 'static>(
    tool: &Value,
    arguments: &Value,
    make: impl FnOnce(&InputSchema, &Value) -> T + Send + 'static,
) -> T {
    let (raw, arguments) = (tool["inputSchema"].clone(), arguments.clone());
    let made = bounded(move || InputSchema::compile(&raw).map(|schema| make(&schema, &arguments)));
    made.await.flatten().unwrap_or_default()
}

/// Whether some `enum` or `const` of the schema has the value.
pub fn is_choice(schema: &Value, value: &Value) -> bool {
    match schema {
        Value::Object(members) => {
            schema["const"] == *value
                || schema["enum"].as_array().is_some_and(|all| all.contains(value))
                || members.values().any(|inner| is_choice(inner, value))
        }
        Value::Array(items) => items.iter().any(|inner| is_choice(inner, value)),
        _ => false,
    }
}

/// Whole, to be sent again, unless it would crowd out the rest of a message.
pub fn to_paste(arguments: &Value) -> String {
    Some(arguments.to_string())
        .filter(|it| it.len() <= LONGEST_TO_PASTE)
        .unwrap_or_else(|| shown(arguments))
}

/// As JSON, with the length in place of a long text or list.
pub fn shown(value: &Value) -> String {
    fn brief(value: &Value) -> Value {
        match value {
            Value::String(text) if text.len() > LONGEST_SHOWN_TEXT => {
                format!("<{} characters>", text.chars().count()).into()
            }
            Value::Array(items) if items.len() > MOST_SHOWN_ITEMS => {
                format!("<{} items>", items.len()).into()
            }
            Value::Array(items) => items.iter().map(brief).collect(),
            Value::Object(members) => {
                members.iter().map(|(key, it)| (key.clone(), brief(it))).collect()
            }
            other => other.clone(),
        }
    }
    brief(value).to_string()
}
