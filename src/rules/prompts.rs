//! The items of `prompts/list`.

use super::analysis::icons;
use super::analysis::items::{
    described, judge_each, judge_unique, named, named_in_words, repeated, titled,
};
use super::{Fault, Group, Rule, Sets, Severity, Verdict};
use crate::evidence::{Evidence, Field, Skip};
use crate::spec::ListKind::Prompts;
use crate::spec::Revision::{V2025_06_18, V2025_11_25, V2026_07_28};
use crate::spec::{Basis, Revisions};

pub const RULES: &[Rule] = &[
    ARGUMENT_NAMES_PRESENT,
    ARGUMENT_NAMES_UNIQUE,
    ARGUMENTS_DOCUMENTED,
    DESCRIPTION_PRESENT,
    ICONS_VALID,
    NAMES_UNIQUE,
    TITLES_PRESENT,
];

const NAMES_UNIQUE: Rule = Rule {
    id: "prompts_names_unique",
    title: "Every prompt has a name of its own",
    group: Group::Prompts,
    severity: Severity::High,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: Basis::spec(V2026_07_28, "server/prompts#prompt"),
    fix: "Give each prompt a string name that no other prompt has: clients get prompts by name.",
    check: judge_names,
};

const ARGUMENT_NAMES_PRESENT: Rule = Rule {
    id: "prompts_argument_names_present",
    title: "Every prompt argument has a name",
    group: Group::Prompts,
    severity: Severity::Medium,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: Basis::spec(V2026_07_28, "schema#promptargument"),
    fix: "Make arguments an array of objects, each with a name that is not blank.",
    check: |evidence| {
        judge_each(evidence.catalog(Prompts), "prompts_with_unnamed_arguments", unnamed_arguments)
    },
};

const ARGUMENT_NAMES_UNIQUE: Rule = Rule {
    id: "prompts_argument_names_unique",
    title: "No prompt repeats an argument name",
    group: Group::Prompts,
    severity: Severity::High,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: Basis::spec(V2026_07_28, "server/prompts#getting-a-prompt"),
    fix: "Rename or remove the repeated argument: a request carries one value for each name.",
    check: |evidence| {
        judge_each(evidence.catalog(Prompts), "duplicate_arguments", repeated_arguments)
    },
};

const ARGUMENTS_DOCUMENTED: Rule = Rule {
    id: "prompts_arguments_documented",
    title: "Every prompt argument has a description",
    group: Group::Prompts,
    severity: Severity::Low,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: Basis::spec(V2026_07_28, "schema#promptargument").advice(),
    fix: "Say in description what to enter for each argument. Where given, title is a string and required a boolean.",
    check: |evidence| {
        judge_each(evidence.catalog(Prompts), "undocumented_arguments", undocumented_arguments)
    },
};

const TITLES_PRESENT: Rule = Rule {
    id: "prompts_titles_present",
    title: "Every prompt has a title",
    group: Group::Prompts,
    severity: Severity::Low,
    sets: Sets::All,
    revisions: Revisions::Since(V2025_06_18),
    basis: Basis::spec(V2026_07_28, "server/prompts#prompt").advice(),
    fix: "Give each prompt a title for clients to show in place of its name.",
    check: |evidence| judge_each(evidence.catalog(Prompts), "prompts_without_title", titled),
};

const DESCRIPTION_PRESENT: Rule = Rule {
    id: "prompts_description_present",
    title: "Every prompt has a description",
    group: Group::Prompts,
    severity: Severity::Medium,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: Basis::spec(V2026_07_28, "server/prompts#prompt").advice(),
    fix: "Say in description what the prompt provides and when it is of use.",
    check: |evidence| {
        judge_each(evidence.catalog(Prompts), "prompts_without_description", described)
    },
};

const ICONS_VALID: Rule = Rule {
    id: "prompts_icons_valid",
    title: "Every prompt icon is valid",
    group: Group::Prompts,
    severity: Severity::Low,
    sets: Sets::All,
    revisions: Revisions::Since(V2025_11_25),
    basis: Basis::spec(V2026_07_28, "schema#icon"),
    fix: "Give each icon an https URL or a base64 image data URI as its src, a valid mimeType, sizes such as 48x48 or any, and light or dark as its theme.",
    check: |evidence| judge_each(evidence.catalog(Prompts), "invalid_icons", icons::item_faults),
};

/// A prompt with no name fails even in a listing that is too short to prove the rest unique.
fn judge_names(evidence: &Evidence) -> Result<Verdict, Skip> {
    let prompts = evidence.catalog(Prompts);
    let unnamed: Vec<_> =
        prompts.items()?.iter().filter_map(|prompt| named(prompt, "a string", |_| true)).collect();
    let mut verdict = match judge_unique(prompts, "duplicate_names", "duplicate_name") {
        Err(_) if !unnamed.is_empty() => Verdict::default(),
        outcome => outcome?,
    };
    verdict.faults.extend(unnamed);
    Ok(verdict)
}

fn unnamed_arguments(prompt: &Field) -> Vec<Fault> {
    let arguments = prompt.field("arguments");
    let list = arguments.if_given(arguments.is_array(), "invalid_arguments", "an array");
    list.into_iter().chain(arguments.elements().iter().filter_map(named_in_words)).collect()
}

fn repeated_arguments(prompt: &Field) -> Vec<Fault> {
    let arguments = prompt.field("arguments").elements();
    let names = arguments.iter().map(|argument| argument.field("name"));
    let twins = repeated(names.filter_map(|name| Some((name.text()?, name))));
    twins
        .iter()
        .map(|twin| twin.fault("duplicate_argument_name", "a name that no other argument has"))
        .collect()
}

fn undocumented_arguments(prompt: &Field) -> Vec<Fault> {
    let arguments = prompt.field("arguments").elements();
    let faults = arguments.iter().filter(|argument| argument.is_object()).flat_map(|argument| {
        let required = argument.field("required");
        [
            described(argument),
            argument.field("title").text_if_given("invalid_title", "a string", |_| true),
            required.if_given(required.boolean().is_some(), "invalid_required", "a boolean"),
        ]
    });
    faults.flatten().collect()
}
