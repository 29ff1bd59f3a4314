//! Finding, reading and layering the config.

use serde_json::json;

use crate::support::{Mcp, Outcome, Project};

fn run_in(project: &Project, folder: &str, flags: &[&str]) -> Outcome {
    std::fs::create_dir_all(project.path(folder)).unwrap();
    project.command(flags).current_dir(project.path(folder)).output().unwrap().into()
}

fn untitled() -> Mcp {
    let mut mcp = Mcp::sound();
    mcp.tools[0].as_object_mut().unwrap().remove("title");
    mcp
}

#[test]
fn a_config_above_names_the_server_and_anchors_its_paths() {
    let server = untitled().serve();
    let config = format!(
        "ruleset = 'Core'\n[server]\nurl = '{}'\n[output]\nreport = 'out/report.json'\n\
         [gate]\nfail_on = 'CRITICAL'\n[rules]\ntools_title_present_in_all = 'Critical'\n\
         server_icons_present = 'off'",
        server.url()
    );
    let project = Project::new()
        .with_file("mcpscore.toml", config)
        .with_file("app/pyproject.toml", "[project]\nname = 'app'");
    run_in(&project, "app/src", &[]).exits(3);

    let report = project.read_json("out/report.json");
    assert_eq!(report["ruleset"], "core");
    assert_eq!(report["config"]["disabled"], json!(["server_icons_present"]));
    assert_eq!(report["config"]["reranked"]["tools_title_present_in_all"]["to"], "CRITICAL");
    assert_eq!(report["config"]["gate"]["failed"], json!(["tools_title_present_in_all"]));
}

#[test]
fn flags_beat_the_config_and_the_search_ends_at_the_repository() {
    let server = untitled().serve();
    let url = server.url();
    let project = Project::new()
        .with_file("pyproject.toml", "[tool.mcpscore.gate]\nmin_score = 100")
        .with_file("inner/.git", "");
    project.run(&[&url]).exits(3);
    project.run(&[&url, "--fail-under", "1"]).exits(0);
    project.run(&[&url, "--no-config"]).exits(0);
    run_in(&project, "inner", &[&url]).exits(0);
    project.with_file("mcpscore.toml", "").run(&[&url]).exits(0);
}

#[test]
fn a_configured_credential_goes_to_the_configured_server_alone() {
    let (ours, other) = (Mcp::sound().serve(), Mcp::sound().serve());
    let config = format!("[server]\nurl = '{}'\ntoken = {{ env = 'KEY' }}", ours.url());
    let project = Project::new().with_file("mcpscore.toml", config).with_variable("KEY", "sesame");
    project.run(&[]).exits(0);
    project.run(&[&other.url()]).exits(0);
    assert!(ours.requests().iter().any(|r| r.header("authorization") == Some("Bearer sesame")));
    assert!(other.requests().iter().all(|r| r.header("authorization") != Some("Bearer sesame")));
}

#[cfg(unix)]
#[test]
fn a_configured_command_runs_in_the_configs_folder() {
    let config = "[server]\ncommand = ['sh', '-c', 'echo $MODE > seen']\nenv = { MODE = 'test' }";
    let project = Project::new().with_file("app/audit.toml", config);
    project.run(&["--config", "app/audit.toml"]).exits(2);
    assert_eq!(project.read("app/seen"), "test\n");
}

#[test]
fn a_fault_is_shown_at_its_line() {
    let cases = [
        ("[gate]\nmin_scor = 1", "mcpscore.toml:2: unknown key `min_scor`", "mean `min_score`?"),
        ("\n\n[gates]", "mcpscore.toml:3: unknown key `gates`", "Did you mean `gate`?"),
        ("[gate]\nfail_on = 'hihg'", "2 | fail_on = 'hihg'", "low, medium, high, critical"),
        ("[gate]\nmin_score = 0.85", "mcpscore.toml:2", "a whole number"),
        ("[rules]\nno_such_rule = false", "mcpscore.toml:2", "off, low"),
        ("[gate\n", "mcpscore.toml:1", "not valid TOML"),
        ("[server]\ncommand = []", "mcpscore.toml:2", "expected a program"),
        ("[server]\ntoken = 'sesame'", "token = '******'", "environment variable"),
    ];
    for (config, place, advice) in cases {
        let project = Project::new().with_file("mcpscore.toml", config);
        project.run(&["server.py"]).exits(1).complains(place).complains(advice);
    }
    let project = Project::new().with_file("pyproject.toml", "[project]");
    project.run(&["a.py", "--config", "pyproject.toml"]).exits(1).complains("[tool.mcpscore]");
    project.run(&["a.py", "--config", "gone.toml"]).exits(1).complains("cannot read the config");
}

#[test]
fn a_mistyped_rule_gets_a_suggestion_in_a_config_saved_as_utf_16() {
    let server = Mcp::sound().serve();
    let config = "\u{feff}[rules]\r\nserver_icon_present = 'off'\r\n";
    let bytes: Vec<u8> = config.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let outcome = Project::new().with_file("mcpscore.toml", bytes).run(&[&server.url(), "--json"]);
    let outcome = outcome.exits(0).complains("toml:2").complains("mean `server_icons_present`?");
    assert_eq!(outcome.json()["config"]["unknown"], json!(["server_icon_present"]));
}
