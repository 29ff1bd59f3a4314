//! Holds the plan against the catalog, before any tool is called.

use serde_json::{Map, Value};

use super::plan::{PlannedCall, SecurityPlan, Step, StepKind};
use crate::checks::arguments::{InputSchema, NoSample};
use crate::checks::shared::suggestion;
use crate::evidence::Evidence;
use crate::support::Error;

struct Validation<'a> {
    plan: &'a SecurityPlan,
    evidence: &'a Evidence,
}

/// The error names the config's line.
pub fn validate(plan: &SecurityPlan, evidence: &Evidence) -> Result<(), Error> {
    if evidence.is_partial() {
        return Ok(());
    }
    let against = Validation { plan, evidence };
    for named in plan.untested.iter().chain(plan.identities.iter().flat_map(|it| &it.hidden)) {
        against.definition(StepKind::Tool, &named.tool, &named.place)?;
    }
    plan.calls.iter().try_for_each(|call| against.call(call))?;
    let mut steps: Vec<&Step> = plan.calls.iter().flat_map(|call| &call.readback).collect();
    steps.extend(plan.rate_limit.iter().map(|limit| &limit.step));
    steps.extend(plan.upstream.iter().map(|upstream| &upstream.step));
    for handle in &plan.handles {
        steps.push(&handle.mint);
        against.filled_later(&handle.spend, &handle.argument)?;
    }
    if let Some(injection) = &plan.injection {
        steps.extend(injection.readback.iter().chain([&injection.trigger]));
        against.filled_later(&injection.store, &injection.argument)?;
    }
    steps.into_iter().try_for_each(|step| against.arguments(step).map(drop))
}

/// Whether a call of the tool cannot be made from its schema alone.
pub fn needs_arguments(tool: &Value) -> bool {
    let schema = InputSchema::compile(&tool["inputSchema"]);
    schema.is_ok_and(|schema| schema.without_addresses().sample(&Map::new()).is_err())
}

impl<'a> Validation<'a> {
    fn call(&self, call: &PlannedCall) -> Result<(), Error> {
        let step = &call.step;
        let arguments = self.arguments(step)?;
        call.inputs.iter().try_for_each(|(name, _)| self.has_argument(step, name, "inputs"))?;
        let is_sent = |marker: &String| step.name.contains(marker) || holds(&arguments, marker);
        if call.marker.as_ref().is_some_and(is_sent) {
            let next_step = "An echo would look like a leak. Choose text that only the data holds.";
            return Err(self.fault(step, "marker", "the request contains its marker", next_step));
        }
        Ok(())
    }

    /// A check supplies `argument`.
    fn filled_later(&self, step: &Step, argument: &str) -> Result<(), Error> {
        self.has_argument(step, argument, "argument")?;
        self.arguments(step).map(drop)
    }

    /// What the step will send.
    fn arguments(&self, step: &Step) -> Result<Value, Error> {
        let given = Value::from(step.arguments.clone());
        let Some(definition) = self.definition(step.kind, &step.name, &step.place)? else {
            return Ok(given);
        };
        let mismatch = if step.kind == StepKind::Prompt {
            prompt_mismatch(step, definition)
        } else {
            // A schema that cannot be used is the server's fault, for which the checks skip.
            let Ok(schema) = InputSchema::compile(&definition["inputSchema"]) else {
                return Ok(given);
            };
            match schema.sample(&step.arguments) {
                Ok(arguments) => return Ok(arguments),
                Err(NoSample::Given(mismatch)) => Some(mismatch),
                Err(NoSample::Generated(_)) => None,
            }
        };
        let Some(mismatch) = mismatch else { return Ok(given) };
        let cause = format!("the arguments do not fit `{}`: {mismatch}", step.name);
        Err(self.fault(step, "arguments", &cause, "Correct them, and give each required one."))
    }

    fn has_argument(&self, step: &Step, name: &str, key: &str) -> Result<(), Error> {
        let Some(definition) = self.definition(step.kind, &step.name, &step.place)? else {
            return Ok(());
        };
        let mut names: Vec<&str> = declared(definition).collect();
        property_names(&definition["inputSchema"], &mut names);
        if names.contains(&name) {
            return Ok(());
        }
        let cause = format!("`{}` has no argument `{name}`", step.name);
        Err(self.fault(step, key, &cause, &suggestion(name, names)))
    }

    /// None for a resource, which need not be listed, and where the list broke off.
    fn definition(
        &self,
        kind: StepKind,
        name: &str,
        place: &str,
    ) -> Result<Option<&'a Value>, Error> {
        if kind == StepKind::Resource {
            return Ok(None);
        }
        let catalog = self.evidence.catalog(kind.list());
        let items: Vec<&Value> = catalog.seen().iter().filter_map(|item| item.raw()).collect();
        let found = items.iter().copied().find(|item| item["name"] == name);
        let is_absent = catalog.listing.is_some_and(|listing| listing.is_unimplemented());
        if found.is_some() || (catalog.is_incomplete() && !is_absent) {
            return Ok(found);
        }
        let names: Vec<&str> = items.iter().filter_map(|item| item["name"].as_str()).collect();
        let cause = format!("{place}: the server lists no {} `{name}`", kind.as_str());
        Err(Error::usage(cause, suggestion(name, names)))
    }

    fn fault(&self, step: &Step, key: &str, cause: &str, next_step: &str) -> Error {
        Error::usage(format!("{}: {cause}", self.plan.key_places.of(step, key)), next_step)
    }
}

/// A prompt's arguments.
fn declared(prompt: &Value) -> impl Iterator<Item = &str> {
    let arguments = prompt["arguments"].as_array().into_iter().flatten();
    arguments.filter_map(|it| it["name"].as_str())
}

fn prompt_mismatch(step: &Step, prompt: &Value) -> Option<String> {
    step.arguments.iter().find_map(|(name, value)| {
        if declared(prompt).all(|known| known != name) {
            return Some(format!("it has no argument `{name}`"));
        }
        (!value.is_string()).then(|| format!("`{name}` is not a string"))
    })
}

/// Also those of definitions and alternatives, which a reference may make the tool's own.
fn property_names<'s>(schema: &'s Value, names: &mut Vec<&'s str>) {
    let members = |key: &str| schema[key].as_object().into_iter().flatten();
    names.extend(members("properties").map(|(name, _)| name.as_str()));
    let branches = ["allOf", "anyOf", "oneOf"].map(|key| schema[key].as_array());
    let mut inner: Vec<&Value> = branches.into_iter().flatten().flatten().collect();
    inner.extend(["then", "else"].into_iter().filter_map(|key| schema.get(key)));
    if schema.get("$ref").is_some() || !inner.is_empty() {
        inner.extend(members("$defs").chain(members("definitions")).map(|(_, value)| value));
    }
    inner.into_iter().for_each(|inner| property_names(inner, names));
}

fn holds(value: &Value, marker: &str) -> bool {
    match value {
        Value::String(text) => text.contains(marker),
        Value::Array(items) => items.iter().any(|item| holds(item, marker)),
        Value::Object(members) => {
            members.iter().any(|(key, member)| key.contains(marker) || holds(member, marker))
        }
        other => other.to_string().contains(marker),
    }
}
