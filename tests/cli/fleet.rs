//! Many servers: lists, one gate, baselines by name, shards and their merge.

mod clients;
mod shards;

use serde_json::Value;

use crate::support::{Loopback, Mcp, Project, Request, Response};

/// A server at every path, except that none answers below `/dead`.
pub fn host(mcp: Mcp) -> Loopback {
    Loopback::serve(move |request| match request.path.as_str() {
        path if path.starts_with("/dead") || path.contains(".well-known") => Response::empty(404),
        _ => mcp.answer(&Request { path: "/mcp".into(), ..request.clone() }),
    })
}

pub fn config(host: &Loopback, names: &[impl AsRef<str>]) -> String {
    let entry = |name| format!("[[servers]]\nname = '{name}'\nurl = '{}/{name}'\n", host.origin);
    names.iter().map(AsRef::as_ref).map(entry).collect()
}

fn project(host: &Loopback, names: &[impl AsRef<str>]) -> Project {
    Project::new().with_file("mcpscore.toml", config(host, names))
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap()).collect()
}

#[test]
fn a_dead_server_fails_the_run_and_stops_no_other() {
    let host = host(Mcp::sound());
    let project = project(&host, &["b", "dead", "a"]);
    let outputs = ["--sarif", "s", "--junit", "j", "--markdown", "m", "--write-baseline", "base"];
    let document = project.run(&[&["--json"], &outputs[..]].concat()).exits(2).json();
    assert_eq!(names(&document["reports"]), ["a", "b"]);
    assert_eq!(names(&document["unaudited"]), ["dead"]);
    assert_eq!(document["gate"]["passed"], false);
    let sarif = project.read_json("s");
    let runs = sarif["runs"].as_array().unwrap().iter();
    let categories: Vec<_> = runs.map(|run| &run["automationDetails"]["id"]).collect();
    assert_eq!(categories, ["mcpscore/a/", "mcpscore/b/"]);
    assert!(project.read("j").contains("mcpscore.dead.gate"));
    assert!(project.read("m").contains("| ❌ `dead` | not audited |"));
    assert!(!project.path("base").exists());

    project.run(&["--only", "a,b"]).exits(0);
    project.run(&["--only", "a", "--fail-on", "low"]).exits(3);
    project.run(&["--only", "daed"]).exits(1).complains("`dead`");
}

#[test]
fn a_credential_reaches_only_the_server_that_names_it() {
    let host = host(Mcp::sound());
    let project = Project::new()
        .with_file("mcpscore.toml", config(&host, &["a", "b"]) + "token = { env = 'OF_B' }")
        .with_variable("OF_B", "token-of-b")
        .with_variable("MCPSCORE_TOKEN", "token-of-nobody");
    project.run(&[]).exits(0).complains("MCPSCORE_TOKEN");
    let sent = |path: &str, token: &str| {
        let requests = host.requests();
        let mut at_path = requests.iter().filter(|request| request.path == path);
        at_path.any(|request| request.header("authorization").is_some_and(|it| it.contains(token)))
    };
    assert!(sent("/b", "token-of-b") && !sent("/a", "token-of") && !sent("/b", "nobody"));
    project.run(&["--token", "for-all"]).exits(1).complains("does not go with a list");
}

#[test]
fn baselines_match_by_name_and_a_vanished_server_is_no_pass() {
    let (host, emptied) = (host(Mcp::sound()), host(Mcp::with_tools([])));
    let project = project(&host, &["a", "b"]);
    project.run(&["--write-baseline", "base"]).exits(0);
    let gated = ["--baseline", "base", "--fail-on-drift", "breaking", "--report", "new"];
    project.run(&[&gated[..], &["--only", "a"]].concat()).exits(0);
    project.run(&["--only", "a", "--write-baseline", "base"]).exits(1).complains("is kept");

    project.write("mcpscore.toml", config(&host, &["b", "a", "c"]));
    project.run(&gated).exits(0);
    project.run(&["diff", "base", "new", "--fail-on-drift", "any"]).exits(3);
    project.run(&["diff", "base", "new", "--fail-on-new", "low"]).exits(3);

    project.write("mcpscore.toml", config(&host, &["a"]) + &config(&emptied, &["b"]));
    project.run(&gated).exits(3);
    let reports = &project.read_json("new")["reports"];
    assert_eq!([&reports[0]["gate"]["passed"], &reports[1]["gate"]["passed"]], [true, false]);

    project.write("mcpscore.toml", config(&host, &["a"]));
    project.run(&gated).exits(3);
    assert_eq!(names(&project.read_json("new")["vanished"]), ["b"]);
    project.run(&[&host.url(), "--baseline", "base"]).exits(1).complains("a list of servers");
}

#[test]
fn a_faulty_list_is_refused() {
    for (config, words) in [
        ("[[servers]]\ncatalog = 'a'", "needs a `name`"),
        ("[[servers]]\nname = 'a'", "give a `url`"),
        ("servers = [{name = 'a', catalog = 'a'}, {name = 'a', catalog = 'b'}]", "two servers"),
        ("server.catalog = 'a'\nservers = [{name = 'a', catalog = 'a'}]", "a single server"),
    ] {
        Project::new().with_file("mcpscore.toml", config).run(&[]).exits(1).complains(words);
    }
}

#[test]
fn an_entry_inherits_the_server_table_but_another_url_gets_no_credential() {
    let (own, other) = (Mcp::sound().serve(), Mcp::sound().serve());
    let config = format!(
        "[server]\nurl = '{}'\ntoken = {{ env = 'KEY' }}\n[[servers]]\nname = 'a'\n[[servers]]\nname = 'b'\nurl = '{}'",
        own.url(),
        other.url()
    );
    Project::new()
        .with_file("mcpscore.toml", config)
        .with_variable("KEY", "opaque-token-1234")
        .run(&[])
        .exits(0);
    let has_token = |server: &crate::support::Loopback| {
        server
            .requests()
            .iter()
            .any(|it| it.header("authorization") == Some("Bearer opaque-token-1234"))
    };
    assert_eq!([has_token(&own), has_token(&other)], [true, false]);
}
