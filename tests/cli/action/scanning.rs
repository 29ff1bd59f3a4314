//! `upload-sarif`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::flawed_server;
use super::step::Step;
use crate::support::{Loopback, Mcp, Response};

const UPLOADS: &str = "/code-scanning/sarifs";
const STATUS: &str = "/code-scanning/sarifs/a1";

fn status(name: &str) -> Response {
    Response::json(200, &json!({"processing_status": name, "errors": ["too many alerts"]}))
}

fn uploading(step: Step, server: &Loopback) -> Step {
    step.github.can(UPLOADS, [Response::json(202, &json!({"id": "a1"}))]);
    step.github.can(STATUS, [status("complete")]);
    let step =
        step.with_variable("GITHUB_SHA", "5ca1e").with_variable("GITHUB_REF", "refs/heads/main");
    step.with("target", &server.url()).with("upload-sarif", "true")
}

/// Each request's body, with its SARIF unpacked.
fn uploads(step: &Step) -> Vec<Value> {
    let unpacked = |mut body: Value| {
        let gzipped = STANDARD.decode(body["sarif"].as_str().unwrap()).unwrap();
        body["sarif"] =
            serde_json::from_reader(flate2::read::GzDecoder::new(&gzipped[..])).unwrap();
        body
    };
    step.github.requests_to(UPLOADS).iter().map(|request| unpacked(request.json())).collect()
}

#[test]
fn a_mended_server_replaces_the_results_of_its_category() {
    let (flawed, sound) = (flawed_server(), Mcp::sound().serve());
    let step = uploading(Step::on_push(), &flawed).with("fail-on", "high");
    let line = r#"server.tool("search", "😀", search);"#;
    step.project.write("server.ts", line);
    step.run().exits(3);
    let step = step.with("target", &sound.url()).with("fail-on", "").with("source", ".");
    step.run().exits(0);
    let step = step.with("sarif-category", "api");
    step.run().exits(0);
    let runs: Vec<Value> = uploads(&step).iter().map(|it| it["sarif"]["runs"][0].clone()).collect();
    let ids: Vec<_> =
        runs.iter().map(|run| run["automationDetails"]["id"].as_str().unwrap()).collect();
    assert!(ids[0] == ids[1] && ids[0].ends_with('/') && ids[2] == "api/", "{ids:?}");
    let flaw = |run: &Value| {
        let mut results = run["results"].as_array().unwrap().iter();
        results.find(|result| result["ruleId"] == "tools_description_present_in_all").cloned()
    };
    let region = &flaw(&runs[0]).unwrap()["locations"][0]["physicalLocation"]["region"];
    assert_eq!(region["endColumn"], line.encode_utf16().count() + 1);
    assert_eq!(flaw(&runs[1]), None);
}

#[test]
fn a_pull_requests_results_are_never_filed_under_a_branch() {
    let server = flawed_server();
    for (event, reference, filed) in [
        ("pull_request", "refs/pull/7/merge", ["refs/pull/7/merge", "5ca1e"]),
        ("pull_request", "refs/heads/main", ["refs/pull/7/head", "feed"]),
        ("pull_request_target", "refs/heads/main", ["refs/pull/7/head", "feed"]),
    ] {
        let step =
            uploading(Step::on_pull_request(), &server).with_variable("GITHUB_EVENT_NAME", event);
        let step = step.with_variable("GITHUB_REF", reference);
        step.run().exits(0);
        let upload = uploads(&step).remove(0);
        assert_eq!([&upload["ref"], &upload["commit_sha"]], filed);
        assert_eq!(upload.as_object().unwrap().len(), 3);
    }
    for event in ["workflow_run", "issue_comment"] {
        let step = uploading(Step::on(event, &json!({})), &server);
        assert!(step.run().exits(0).stdout.contains("Nothing was uploaded"));
        assert!(uploads(&step).is_empty());
    }
}

#[test]
fn an_audit_that_missed_something_uploads_nothing() {
    let unlisted = Mcp::sound()
        .serve_with(|request| request.calls("tools/list").then(|| request.error(200, -32603)));
    let [dead, locked] = [500, 401].map(|status| Loopback::serve(move |_| Response::empty(status)));
    for (server, code, cause) in
        [(dead, 2, "did not finish"), (locked, 0, "is partial"), (unlisted, 0, "is incomplete")]
    {
        let step = uploading(Step::on_push(), &server);
        assert!(step.run().exits(code).stdout.contains(cause), "{cause}");
        assert!(uploads(&step).is_empty());
    }
}

#[test]
fn a_rejection_is_waited_for_and_reported() {
    let server = flawed_server();
    let step = uploading(Step::on_push(), &server);
    step.github.can(UPLOADS, [Response::empty(502), Response::json(202, &json!({"id": "a1"}))]);
    step.github.can(STATUS, [status("pending"), status("failed")]);
    let log = step.run().exits(0).stdout;
    assert!(log.lines().any(|line| line.starts_with("::error") && line.contains("many alerts")));
    assert!(step.summary().contains("too many alerts"));
}

#[test]
fn a_forks_token_only_warns() {
    let server = flawed_server();
    let step = uploading(Step::on_pull_request_from("other/notes", "ba5e"), &server);
    step.github.state().is_read_only = true;
    let log = step.run().exits(0).stdout;
    assert!(log.contains("A fork's token cannot upload") && !log.contains("::error"), "{log}");
    assert_eq!(uploads(&step).len(), 1);
}
