//! The example that the README starts with.

use std::process::Command;

use crate::support::{Outcome, Project, build_example};

const BASELINE: &str = "examples/weather/mcpscore-baseline.json";

/// In this repository and the caller's environment, which Cargo needs to run the server.
fn audit_example(arguments: &[&str]) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mcpscore"));
    command.args(["--config", "examples/weather/mcpscore.toml"]).args(arguments);
    command.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap().into()
}

#[test]
fn the_example_matches_its_baseline_and_passes_its_gate() {
    build_example("weather");
    let scratch = Project::new();
    let fresh = scratch.path("baseline.json");
    audit_example(&["--write-baseline", fresh.to_str().unwrap()]);
    crate::generated::assert_current(BASELINE, &scratch.read("baseline.json"));
    let outcome = audit_example(&["--json"]);
    assert_eq!(outcome.exits(0).json()["diff"]["score_delta"].as_f64(), Some(0.0));
}

#[cfg(unix)]
#[test]
fn pass_env_hands_on_the_variables_that_are_set() {
    let config = r#"
        [server]
        command = ["sh", "-c", "echo $SET ${UNSET-unset} ${OTHER-withheld} > seen"]
        pass_env = ["SET", "UNSET"]
    "#;
    let project = Project::new().with_file("mcpscore.toml", config);
    let project = project.with_variable("SET", "one").with_variable("OTHER", "two");
    project.run(&[]).exits(2);
    assert_eq!(project.read("seen"), "one unset withheld\n");
}
