//! That tools exist, and how they present themselves.

use serde_json::{Map, Value};

use crate::evidence::{Evidence, Skip, Subject};
use crate::rules::analysis::icons;
use crate::rules::analysis::items::{described, judge_each, judge_unique, named, titled};
use crate::rules::analysis::syntax::is_tool_name;
use crate::rules::{Fault, Group, Rule, Sets, Severity, Verdict};
use crate::spec::Revision::{V2025_06_18, V2025_11_25, V2026_07_28};
use crate::spec::{Basis, Revisions};

pub const AT_LEAST_ONE: Rule = Rule {
    id: "tools_at_least_one",
    title: "The server offers a tool",
    group: Group::Tools,
    severity: Severity::Critical,
    sets: Sets::CoreOnly,
    revisions: Revisions::All,
    basis: Basis::spec(V2025_11_25, "server/tools#listing-tools").advice(),
    fix: "Declare the tools capability and list a tool. If the server only serves prompts or resources, turn this rule off.",
    check: |evidence| {
        let count = match evidence.tools().items() {
            Err(Skip::NotApplicable) => 0,
            tools => tools?.len(),
        };
        let fault = (count == 0)
            .then(|| Fault::of(Subject::Server, "no_tools", "at least one tool", "none"));
        Ok(Verdict::from_iter(fault).detail("tools_count", count))
    },
};

pub const NAME_PRESENT_IN_ALL: Rule = Rule {
    id: "tools_name_present_in_all",
    title: "Every tool has a name",
    group: Group::Tools,
    severity: Severity::Critical,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: Basis::spec(V2025_11_25, "server/tools#tool"),
    fix: "Make each tool an object with a name that is not empty.",
    check: |evidence| {
        let tools = evidence.tools().items()?;
        let faults = tools
            .iter()
            .filter_map(|tool| named(tool, "a string that is not empty", |name| !name.is_empty()));
        Ok(counted(faults.collect(), "tools_with_empty_names"))
    },
};

pub const NAMES_UNIQUE: Rule = Rule {
    id: "tools_names_unique",
    title: "No two tools share a name",
    group: Group::Tools,
    severity: Severity::Critical,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: Basis::spec(V2025_11_25, "server/tools#tool-names"),
    fix: "Rename or remove the repeated tool: clients call tools by name.",
    check: |evidence| {
        let verdict = judge_unique(evidence.tools(), "duplicate_names", "duplicate_name")?;
        Ok(verdict.detail("name_counts", name_counts(evidence)))
    },
};

pub const NAMES_VALID_FORMAT: Rule = Rule {
    id: "tools_names_valid_format",
    title: "Every tool name has the standard form",
    group: Group::Tools,
    severity: Severity::High,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: Basis::spec(V2025_11_25, "server/tools#tool-names"),
    fix: "Name each tool with 1 to 128 ASCII letters, digits, underscores, hyphens and dots.",
    check: |evidence| {
        let names = evidence.tools().items()?.into_iter().map(|tool| tool.field("name"));
        let faults = names.filter_map(|name| {
            let expected = "1 to 128 ASCII letters, digits, underscores, hyphens and dots";
            name.require(is_tool_name(name.text()?), "invalid_name_format", expected)
        });
        Ok(counted(faults.collect(), "tools_with_invalid_names"))
    },
};

pub const TITLE_PRESENT_IN_ALL: Rule = Rule {
    id: "tools_title_present_in_all",
    title: "Every tool has a title",
    group: Group::Tools,
    severity: Severity::Low,
    sets: Sets::All,
    revisions: Revisions::Since(V2025_06_18),
    basis: Basis::spec(V2025_11_25, "server/tools#tool").advice(),
    fix: "Give each tool a top-level title for clients to show. A title under annotations does not count.",
    check: |evidence| judge_each(evidence.tools(), "tools_without_title", titled),
};

pub const DESCRIPTION_PRESENT_IN_ALL: Rule = Rule {
    id: "tools_description_present_in_all",
    title: "Every tool has a description",
    group: Group::Tools,
    severity: Severity::High,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: Basis::spec(V2025_11_25, "server/tools#tool").advice(),
    fix: "Say what the tool does, what it returns and when a model should pick it.",
    check: |evidence| judge_each(evidence.tools(), "tools_with_empty_descriptions", described),
};

pub const ICONS_VALID: Rule = Rule {
    id: "tools_icons_valid",
    title: "Every tool icon is valid",
    group: Group::Tools,
    severity: Severity::Low,
    sets: Sets::All,
    revisions: Revisions::Since(V2025_11_25),
    basis: Basis::spec(V2026_07_28, "schema#icon"),
    fix: "Give each icon an https URL or a base64 image data URI as its src, a valid mimeType, sizes such as 48x48 or any, and light or dark as its theme.",
    check: |evidence| judge_each(evidence.tools(), "invalid_icons", icons::item_faults),
};

fn counted(verdict: Verdict, key: &str) -> Verdict {
    let count = verdict.faults.len();
    verdict.detail(key, count)
}

fn name_counts(evidence: &Evidence) -> Map<String, Value> {
    let mut counts = Map::new();
    for name in evidence.tools().seen().iter().filter_map(|tool| tool.field("name").text()) {
        let count = counts.entry(name).or_insert(Value::Null);
        *count = (count.as_u64().unwrap_or(0) + 1).into();
    }
    counts
}
