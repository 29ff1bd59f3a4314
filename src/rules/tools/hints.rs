//! Whether behaviour hints agree with each other and with the wording of the tool.

use super::behaviour::HINTS;
use crate::evidence::Field;
use crate::rules::analysis::intent::{Intent, intent};
use crate::rules::analysis::items::judge_those;
use crate::rules::{Fault, Group, Rule, Sets, Severity};
use crate::spec::Revision::V2025_11_25;
use crate::spec::{Basis, Revisions};

pub const ANNOTATIONS_DESTRUCTIVE_DECLARED: Rule = Rule {
    id: "tools_annotations_destructive_declared",
    title: "No tool that deletes claims to be harmless",
    group: Group::Tools,
    severity: Severity::High,
    sets: Sets::SinceStandard,
    revisions: Revisions::All,
    basis: Basis::spec(V2025_11_25, "schema#toolannotations"),
    fix: "Set readOnlyHint to false and destructiveHint to true on a tool that deletes, so that clients ask before they call it.",
    check: |evidence| {
        let is_destructive = |tool: &Field| intent_of(tool) == Some(Intent::Destructive);
        judge_those(evidence.tools(), is_destructive, "misdeclared_tools", |tool| {
            let claims = [("readOnlyHint", true), ("destructiveHint", false)];
            claims
                .map(|(name, claim)| refuse(tool, name, claim, "the tool deletes"))
                .into_iter()
                .flatten()
        })
    },
};

pub const ANNOTATIONS_READ_ONLY_DECLARED: Rule = Rule {
    id: "tools_annotations_read_only_declared",
    title: "Reading tools say whether they are read-only",
    group: Group::Tools,
    severity: Severity::Low,
    sets: Sets::SinceStandard,
    revisions: Revisions::All,
    basis: Basis::spec(V2025_11_25, "schema#toolannotations").advice(),
    fix: "Set readOnlyHint on a tool that only reads: left out, it means that the tool may change things.",
    check: |evidence| {
        let is_hinted_reader = |tool: &Field| {
            HINTS.iter().any(|name| hint(tool, name).boolean().is_some())
                && intent_of(tool) == Some(Intent::Reading)
        };
        judge_those(evidence.tools(), is_hinted_reader, "tools_without_read_only_hint", |tool| {
            let read_only = hint(tool, "readOnlyHint");
            read_only.require(
                read_only.is_given(),
                "read_tool_without_read_only_hint",
                "true or false",
            )
        })
    },
};

pub const ANNOTATIONS_HINTS_CONSISTENT: Rule = Rule {
    id: "tools_annotations_hints_consistent",
    title: "No tool is both read-only and destructive",
    group: Group::Tools,
    severity: Severity::Low,
    sets: Sets::SinceStandard,
    revisions: Revisions::All,
    basis: Basis::spec(V2025_11_25, "schema#toolannotations").advice(),
    fix: "Set whichever of readOnlyHint and destructiveHint is untrue to false.",
    check: |evidence| {
        let is_read_only = |tool: &Field| hint(tool, "readOnlyHint").boolean() == Some(true);
        judge_those(evidence.tools(), is_read_only, "contradictory_tools", |tool| {
            refuse(tool, "destructiveHint", true, "the tool is read-only")
        })
    },
};

fn hint<'e>(tool: &Field<'e>, name: &str) -> Field<'e> {
    tool.field("annotations").field(name)
}

fn intent_of(tool: &Field) -> Option<Intent> {
    let text = |member| tool.field(member).text().unwrap_or_default();
    intent(text("name"), text("description"))
}

/// A fault if the hint makes this `claim`.
fn refuse(tool: &Field, name: &str, claim: bool, why: &str) -> Option<Fault> {
    let hint = hint(tool, name);
    hint.require(
        hint.boolean() != Some(claim),
        "contradictory_hint",
        &format!("{}, since {why}", !claim),
    )
}
