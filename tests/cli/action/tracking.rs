//! The tracking issue of scheduled runs, and the badge.

use serde_json::json;

use super::step::Step;
use crate::support::github::{BOT, Fault, refusal};
use crate::support::{Mcp, shell_server, sound_tool};

fn nightly(event: &str) -> Step {
    let step = Step::on(event, &json!({})).with("command", "sh server.sh").with("issue", "true");
    step.with("fail-on", "high").with("badge-path", "badge.svg")
}

fn serve_undescribed(step: &Step, name: &str) {
    let mut tool = sound_tool(name);
    tool["description"].take();
    step.project.write("server.sh", shell_server(&Mcp::with_tools([tool]), "", ""));
}

fn field(step: &Step, at: usize, key: &str) -> String {
    step.github.state().issues[at][key].as_str().unwrap().to_owned()
}

#[test]
fn one_issue_follows_a_failure_until_it_recovers() {
    let step = nightly("schedule");
    serve_undescribed(&step, "search");
    step.run().exits(3);
    step.project.write("server.sh", "exit 1");
    step.run().exits(2);
    assert!(step.project.read("badge.svg").contains("not audited"));
    serve_undescribed(&step, "find");
    step.run().exits(3);
    let body = field(&step, 0, "body");
    let (new, gone) = body.split_once("**No longer reported**").unwrap();
    assert!(new.contains("`tools_description_present_in_all find"), "{body}");
    assert!(gone.contains("`tools_description_present_in_all search"), "{body}");
    assert_eq!((body.matches("%  failed").count(), body.matches("  not audited").count()), (2, 1));

    step.project.write("server.sh", shell_server(&Mcp::sound(), "", ""));
    step.run().exits(0);
    step.run().exits(0);
    assert_eq!(step.github.state().issues.len(), 1);
    assert_eq!(field(&step, 0, "state"), "closed");
    let comments = step.github.comments();
    assert!(comments.len() == 1 && comments[0].contains("passes again"), "{comments:?}");
}

#[test]
fn the_issue_is_found_after_a_502_and_behind_pages_of_lookalikes() {
    let step = nightly("workflow_dispatch");
    let fault = Fault { verb: "POST", answer: refusal(502, ""), takes_effect: true };
    step.github.state().faults.push(fault);
    step.run().exits(2);
    let first = field(&step, 0, "body");
    for _ in 0..70 {
        step.github.state().add_issue("stranger", &first);
        step.github.state().add_issue(BOT, &first)["pull_request"] = json!({});
    }
    step.run().exits(2);
    assert_eq!((step.github.count("POST"), step.github.count("PATCH")), (1, 1));
    assert!(field(&step, 0, "body").contains("Since the last run"));
}

#[test]
fn a_refusal_only_warns_and_a_push_opens_nothing() {
    let step = nightly("schedule");
    let fault = Fault { verb: "POST", answer: refusal(410, "Disabled"), takes_effect: false };
    step.github.state().faults.push(fault);
    assert!(step.run().exits(2).stdout.contains("Turn issues on"));
    step.github.state().is_read_only = true;
    assert!(step.run().exits(2).stdout.contains("`issues: write`"));
    let step = nightly("push");
    step.run().exits(2);
    assert_eq!(step.github.count("POST"), 0);
}
