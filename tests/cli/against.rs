//! `--against`, in real repositories with a server on stdio.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Mcp, Outcome, Project, shell_server, sound_tool};

const GATES: &str = "[baseline]\nagainst = 'auto'\n[gate]\nfail_on_drift = 'breaking'\n";

fn server(names: &[&str]) -> String {
    shell_server(&Mcp::with_tools(names.iter().map(|name| sound_tool(name))), "", "")
}

fn config(keys: &str) -> String {
    format!("[server]\ncommand = 'sh server.sh'\n{keys}\n{GATES}")
}

fn git(project: &Project, words: &str) -> String {
    let mut git = Command::new("git");
    git.args("-c user.name=test -c user.email=test@example.com".split(' ')).args(words.split(' '));
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    let outcome = Outcome::from(git.current_dir(project.root()).output().unwrap());
    outcome.exits(0).stdout
}

fn commit(project: &Project) {
    git(project, "add --all");
    git(project, "commit --quiet --message change");
}

/// On a branch of `main`, which has these files.
fn branching(files: &[(&str, &str)]) -> Project {
    let project = Project::new().with_file(".gitignore", ".cache\nbuilt.sh\n");
    files.iter().for_each(|(path, content)| project.write(path, content));
    git(&project, "init --quiet --initial-branch=main");
    commit(&project);
    git(&project, "switch --quiet --create topic");
    project
}

fn notes() -> Project {
    branching(&[("server.sh", &server(&["find", "list"])), ("mcpscore.toml", &config(""))])
}

fn changes(outcome: &Outcome) -> Vec<Value> {
    let changes = outcome.json()["diff"]["surface_changes"].take();
    changes.as_array().unwrap().iter().map(|it| json!([it["code"], it["name"]])).collect()
}

#[track_caller]
fn assert_finds_removal(project: &Project) {
    assert_eq!(changes(&project.run(&["--json"]).exits(3)), [json!(["item_removed", "list"])]);
}

#[test]
fn a_removal_fails_until_the_lines_of_the_comment_are_pasted() {
    let project = notes();
    project.write("server.sh", server(&["find", "list", "count"]));
    project.run(&[]).exits(0);
    project.write("server.sh", server(&["find"]));
    let before = git(&project, "status --porcelain --branch");
    let comment = project.run(&["--markdown", "-"]).exits(3).stdout;
    assert_eq!(git(&project, "status --porcelain --branch"), before);
    let lines = comment.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    project.write("mcpscore.toml", config("") + lines);
    let notes = project.run(&["--release-notes", "-"]).exits(0).stdout;
    assert_eq!(notes, "### Breaking changes\n\n- **tool `list`**: The tool was removed.\n");
    project.write("server.sh", server(&["other"]));
    project.run(&[]).exits(3);
}

#[test]
fn the_base_is_built_once_and_an_absolute_path_leads_to_its_own_files() {
    let (project, log) = (notes(), tempfile::NamedTempFile::new().unwrap());
    let (root, log) = (project.root().display(), log.path().display());
    let keys = format!("command = 'sh {root}/built.sh'\nbuild = 'sh build.sh'");
    project.write("mcpscore.toml", format!("[server]\n{keys}\n{GATES}"));
    project.write("build.sh", format!("cp server.sh built.sh; echo >>{log}"));
    commit(&project);
    git(&project, "branch --force main");
    project.write("server.sh", server(&["find"]));
    assert_finds_removal(&project);
    assert_finds_removal(&project);
    assert_eq!(std::fs::read_to_string(log.to_string()).unwrap().len(), 3);
}

#[test]
fn a_moved_config_and_a_renamed_entry_are_followed() {
    let entry =
        |name, script| format!("[[servers]]\nname = '{name}'\ncommand = 'sh {script}'\n{GATES}");
    let project = branching(&[
        ("old/a.sh", &server(&["find", "list"])),
        ("old/mcpscore.toml", &entry("a", "a.sh")),
    ]);
    git(&project, "rm --quiet -r old");
    project.write("b.sh", server(&["find"]));
    project.write("mcpscore.toml", entry("b", "b.sh"));
    let reasons = project.run(&["--json"]).exits(3).json()["gate"]["reasons"].take();
    assert_eq!(reasons, json!(["`b`: Breaking changes: item_removed on `list`."]));
}

#[test]
fn only_a_base_without_the_source_is_a_first_run() {
    for (base, code, words) in [("README.md", 0, "First run"), ("server.sh", 3, "out of ink")] {
        let project = branching(&[(base, "echo out of ink >&2; exit 1")]);
        project.write("server.sh", server(&["find"]));
        project.write("mcpscore.toml", config(""));
        assert!(project.run(&[]).exits(code).stdout.contains(words), "{base}");
    }
}

#[test]
fn a_shallow_clone_fetches_the_merge_base_and_gains_no_ref() {
    let origin = notes();
    origin.write("server.sh", server(&["find"]));
    commit(&origin);
    git(&origin, "switch --quiet main");
    origin.write("server.sh", server(&["find", "list", "later"]));
    commit(&origin);
    let clone = Project::new();
    std::fs::remove_dir(clone.path(".git")).unwrap();
    git(
        &clone,
        &format!("clone --quiet --depth=1 --branch=topic file://{} .", origin.root().display()),
    );
    let refs = git(&clone, "for-each-ref");
    assert_finds_removal(&clone);
    assert_eq!(git(&clone, "for-each-ref"), refs);
    clone.run(&["--against", "no-such-tag"]).exits(1).complains("no-such-tag");
}

#[test]
fn a_submodule_is_copied_at_the_commit_that_the_base_pins() {
    let inner = branching(&[("server.sh", &server(&["find", "list"]))]);
    let project =
        branching(&[("mcpscore.toml", &config("").replace("sh server", "sh inner/server"))]);
    git(
        &project,
        &format!("-c protocol.file.allow=always submodule add {} inner", inner.root().display()),
    );
    commit(&project);
    git(&project, "branch --force main");
    project.write("inner/server.sh", server(&["find"]));
    assert_finds_removal(&project);
}

#[test]
fn what_would_be_the_same_on_both_sides_is_refused() {
    let (project, served) = (notes(), Mcp::sound().serve());
    project.run(&[&served.url()]).exits(1).complains("served already");
    let elsewhere = Project::new().with_file("notes", format!("#!/bin/sh\n{}", server(&["find"])));
    let program = elsewhere.path("notes");
    assert!(Command::new("chmod").arg("+x").arg(&program).status().unwrap().success());
    project.write("README.md", "An MCP server");
    commit(&project);
    let outcome =
        project.run(&["--against", "HEAD", "--stdio", program.to_str().unwrap()]).exits(3);
    assert!(outcome.stdout.contains("both sides would run"), "{outcome:?}");
}

#[test]
fn a_forks_code_is_not_built_where_the_job_has_secrets() {
    let [base, head] =
        ["ours", "theirs"].map(|name| json!({"sha": name, "repo": {"full_name": name}}));
    let project = notes()
        .with_file(
            "event.json",
            json!({"pull_request": {"number": 7, "base": base, "head": head}}).to_string(),
        )
        .with_variable("GITHUB_EVENT_NAME", "pull_request_target")
        .with_variable("GITHUB_EVENT_PATH", "event.json");
    project.run(&["--build", "touch ran"]).exits(1).complains("a fork's code");
    assert!(!project.path("ran").exists());
}

#[test]
fn a_build_with_an_operator_of_the_shell_is_refused() {
    notes().run(&["--build", "true && false"]).exits(1).complains("no shell runs it");
}

#[test]
fn a_build_that_installs_outside_the_repository_is_not_compared_with_itself() {
    let shared = tempfile::NamedTempFile::new().unwrap();
    let shared = shared.path().display();
    let keys = format!("command = 'sh run.sh'\nbuild = 'cp server.sh {shared}'");
    let project = branching(&[
        ("server.sh", &server(&["find", "list"])),
        ("run.sh", &format!(". {shared}")),
        ("mcpscore.toml", &format!("[server]\n{keys}\n{GATES}")),
    ]);
    project.write("server.sh", server(&["find"]));
    assert_finds_removal(&project);
}

#[test]
fn a_waiver_that_the_base_has_is_spent() {
    let waiver = "[[waivers]]\nchange = 'item_removed'\nsubject = 'list'\nreason = 'Once'\n";
    let files =
        [("server.sh", &*server(&["find", "list"])), ("mcpscore.toml", &(config("") + waiver))];
    let project = branching(&files);
    project.write("server.sh", server(&["find"]));
    assert_finds_removal(&project);
}

#[test]
fn a_server_that_is_moved_and_rewritten_is_no_first_run() {
    let project = branching(&[("old.sh", &format!("# tools/list\n{}", "true\n".repeat(500)))]);
    git(&project, "rm --quiet old.sh");
    project.write("server.sh", server(&["find"]));
    project.write("mcpscore.toml", config(""));
    git(&project, "add --all");
    project.run(&[]).exits(3);
}
