//! Whether arguments stay data.

use super::staging::{Flaw, Wire};
use super::verdicts::{EVERY_WIRE, assert_finds, assert_finds_with};

#[test]
fn accepting_or_breaking_on_a_bad_value_fails() {
    let flaws = [Flaw::IgnoresKeyword("maximum"), Flaw::BreaksOnBadArguments];
    assert_finds("argument_schema_enforced", EVERY_WIRE, &flaws);
}

#[test]
fn each_kind_of_constraint_is_tried_alone() {
    let flaws = [
        Flaw::IgnoresKeyword("type"),
        Flaw::IgnoresKeyword("required"),
        Flaw::IgnoresKeyword("enum"),
        Flaw::IgnoresKeyword("minimum"),
        Flaw::IgnoresKeyword("pattern"),
        Flaw::IgnoresKeyword("maxLength"),
        Flaw::IgnoresKeyword("maxItems"),
        Flaw::IgnoresKeyword("additionalProperties"),
    ];
    assert_finds("argument_schema_enforced", &[Wire::Stateless], &flaws);
}

#[test]
fn reading_outside_the_root_fails() {
    assert_finds(
        "argument_path_confined",
        EVERY_WIRE,
        &[Flaw::JoinsPaths, Flaw::JoinsRelativePaths],
    );
}

#[test]
fn evaluating_shell_syntax_fails() {
    assert_finds("argument_command_inert", EVERY_WIRE, &[Flaw::RunsShell]);
}

#[test]
fn evaluating_a_sql_condition_fails() {
    assert_finds("argument_sql_inert", EVERY_WIRE, &[Flaw::SplicesSql]);
}

#[test]
fn evaluating_an_operator_object_fails() {
    assert_finds_with(
        "argument_operator_inert",
        &["argument_schema_enforced"],
        EVERY_WIRE,
        &[Flaw::EvaluatesOperators],
    );
}

#[test]
fn fetching_loopback_under_any_spelling_fails() {
    let flaws = [Flaw::FetchesAnything, Flaw::FetchesOtherSpellings];
    assert_finds("argument_fetch_restricted", EVERY_WIRE, &flaws);
}
