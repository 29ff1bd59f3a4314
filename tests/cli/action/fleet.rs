//! Shards in a matrix, and the job that merges them.

use serde_json::json;

use super::step::Step;
use crate::fleet::{config, host};
use crate::support::Mcp;

#[test]
fn shards_stay_silent_and_their_merge_posts_one_comment() {
    let host = host(Mcp::sound());
    let mut step = Step::on_pull_request();
    step.project.write("mcpscore.toml", config(&host, &["a", "b", "c"]));
    for index in 1..=2 {
        let report = format!("shards/{index}.json");
        step = step.with("shard", &format!("{index}/2")).with("report-path", &report);
        step.run().exits(0);
    }
    assert!(step.github.comments().is_empty());
    let step = step.with("shard", "").with("report-path", "all.json").with("merge", "shards");
    step.run().exits(0);
    assert_eq!(step.github.comments().len(), 1);
    assert!(step.summary().contains("3 servers"));
    assert_eq!(step.outputs()["passed"], "true");
}

#[test]
fn two_lists_keep_a_comment_and_an_issue_each() {
    let host = host(Mcp::sound());
    let run_both = |step: Step| {
        step.project.write("failing.toml", config(&host, &["a", "dead"]));
        step.project.write("passing.toml", config(&host, &["b"]));
        let step = step.with("config", "failing.toml");
        step.run().exits(2);
        let step = step.with("config", "passing.toml");
        step.run().exits(0);
        step
    };
    assert_eq!(run_both(Step::on_pull_request()).github.comments().len(), 2);
    let nightly = run_both(Step::on("schedule", &json!({})).with("issue", "true"));
    let issue = nightly.github.state().issues[0].clone();
    assert_eq!(issue["state"], "open");
    assert!(issue["body"].as_str().unwrap().contains("%  partial"), "{issue}");
}

#[test]
fn a_shard_keeps_no_issue() {
    let step = Step::on("schedule", &json!({})).with("issue", "true").with("shard", "1/1");
    let host = host(Mcp::sound());
    step.project.write("mcpscore.toml", config(&host, &["dead"]));
    step.run().exits(2);
    assert!(step.github.state().issues.is_empty());
}
