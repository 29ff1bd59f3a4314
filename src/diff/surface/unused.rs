//! A client cannot lose what the baseline shows that it could not use. Such a change is for review.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::lists::Side;
use crate::report::{ChangeClass, Report, Surface, SurfaceChange};
use crate::spec::apps::FLAT_LINK;
use crate::spec::{Era, ListKind, SKILLS_EXTENSION, codes};
use crate::text::{Untrusted, child_pointer};

const BROKEN: &str = "It did not work in the baseline.";
const IDLE: &str = "Nothing in the baseline used it.";

pub(super) fn reclass(old: &Side, new: &Side, changes: &mut [SurfaceChange]) {
    let (report, surface, new) = (old.report, old.surface, new.surface);
    let mut breaking = changes.iter_mut().filter(|it| it.class == ChangeClass::Breaking).peekable();
    if breaking.peek().is_none() {
        return;
    }
    let tools = surface.tools.iter().map(|tool| (&tool.name, tool.definition.unescaped()));
    let faults = report.findings.iter().flatten().map(|it| (it.rule_id.as_str(), &it.subject.name));
    let before = Before { report, surface, new, tools: tools.collect(), faults: faults.collect() };
    for change in breaking {
        if let Some(excuse) = before.excuse(change) {
            change.class = ChangeClass::Review;
            change.message = Untrusted::of(&format!("{} {excuse}", change.message.unescaped()));
        }
    }
}

struct Before<'r> {
    report: &'r Report,
    surface: &'r Surface,
    /// What has become of `surface`.
    new: &'r Surface,
    tools: HashMap<&'r Option<Untrusted>, &'r Value>,
    /// Rule and subject of each finding.
    faults: HashSet<(&'r str, &'r Option<Untrusted>)>,
}

impl Before<'_> {
    fn excuse(&self, change: &SurfaceChange) -> Option<&'static str> {
        let pointer = change.pointer.unescaped();
        let had_fault = |rule: &'static str| self.faults.contains(&(rule, &change.name));
        let was_broken = match (change.code.unescaped(), pointer.split('/').nth(1)) {
            ("capability_removed", _) => return self.of_capability(pointer),
            // Without the capability, clients must not ask for a task.
            ("task_support_changed", _) => {
                let versions = self.new.tools.iter().filter(|tool| tool.name == change.name);
                !self.report.catalog_only
                    && had_fault("tools_execution_consistent")
                    && !versions.map(|tool| tool.definition.unescaped()).any(runs_as_task)
            }
            ("mime_type_changed", _) => {
                had_fault("resources_mime_types_valid")
                    || had_fault("resource_templates_mime_types_valid")
            }
            ("output_schema_removed", _) if had_fault("tools_output_schema_valid") => true,
            (_, Some("outputSchema")) => had_fault("tools_output_schema_root_object"),
            (_, Some("inputSchema")) => !self.tools.get(&change.name)?["inputSchema"].is_object(),
            _ => false,
        };
        was_broken.then_some(BROKEN)
    }

    fn of_capability(&self, pointer: &str) -> Option<&'static str> {
        let failed = |rule: &'static str| {
            self.report.result_of(&rule.into()).is_some_and(|result| !result.passed)
        };
        let any_item = |test: fn(&Value) -> bool| {
            self.surface.all_items().any(|item| test(item.definition.unescaped()))
        };
        let is_empty = |kind: ListKind| {
            let mut views = self.surface.views.values().filter_map(|view| view.lists.get(&kind));
            // A list that needs a service may hold anything where it has one.
            let error = self.report.listing_errors.get(&kind);
            error.is_none_or(|it| it.error_code == Some(codes::METHOD_NOT_FOUND))
                && self.surface.items(kind).is_empty()
                && views.all(Vec::is_empty)
        };
        let has_no_templates = is_empty(ListKind::ResourceTemplates);
        let is_stateless = self.report.spec.era == Some(Era::Modern);
        let skills = child_pointer("/capabilities/extensions", SKILLS_EXTENSION);
        let (is_idle, is_broken) = match Vec::from_iter(pointer.split('/').skip(2))[..] {
            ["logging", ..] => return Some("Clients work without it, and it is deprecated."),
            ["tools"] => (is_empty(ListKind::Tools), false),
            ["prompts"] => (is_empty(ListKind::Prompts), false),
            ["resources"] => {
                let is_read = !self.surface.skills.is_empty() || any_item(has_interface);
                (is_empty(ListKind::Resources) && has_no_templates && !is_read, false)
            }
            ["completions"] => {
                (has_no_templates && !any_item(has_arguments), failed("completions_result_valid"))
            }
            // From 2026-07-28 on, tasks are an extension.
            ["tasks", ..] => (is_stateless || !any_item(runs_as_task), false),
            [_, "listChanged" | "subscribe"] => {
                (false, is_stateless && failed("readiness_2026_subscription_acknowledged_first"))
            }
            _ if pointer == skills => (false, failed("skills_list_supported")),
            _ if pointer == child_pointer(&skills, "directoryRead") => {
                (false, failed("skills_directory_read"))
            }
            _ => (false, false),
        };
        is_broken.then_some(BROKEN).or(is_idle.then_some(IDLE))
    }
}

/// The page of an MCP App is a resource that need not be listed.
fn has_interface(item: &Value) -> bool {
    !(item["_meta"]["ui"].is_null() && item["_meta"][FLAT_LINK].is_null())
}

fn has_arguments(item: &Value) -> bool {
    item["arguments"].as_array().is_some_and(|all| !all.is_empty())
}

fn runs_as_task(item: &Value) -> bool {
    matches!(item["execution"]["taskSupport"].as_str(), Some("optional" | "required"))
}
