//! Shards in a matrix, and the job that merges them.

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
