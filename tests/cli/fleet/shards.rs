//! `--shard` and `merge`.

use serde_json::Value;

use super::{config, host, project};
use crate::support::{Mcp, Project};

fn without_times(mut document: Value) -> Value {
    for report in document["reports"].as_array_mut().unwrap() {
        report["generated_at"] = Value::Null;
    }
    document
}

fn run_shard(project: &Project, index: u32, count: u32, more: &[&str]) -> Option<i32> {
    let (shard, report) = (format!("{index}/{count}"), format!("of-{count}/{index}.json"));
    project.run(&[&["--shard", &shard, "--report", &report], more].concat()).code
}

#[test]
fn two_hundred_servers_in_four_shards_merge_into_the_result_of_one_run() {
    let host = host(Mcp::sound());
    let names: Vec<_> = (1..200).map(|n| format!("s{n}")).chain(["dead".to_owned()]).collect();
    let project = project(&host, &names);
    let gate = ["--fail-under", "50"];
    project.run(&[&gate[..], &["--report", "whole", "--markdown", "whole.md"]].concat()).exits(2);
    let mut codes = [1, 2, 3, 4].map(|index| run_shard(&project, index, 4, &gate).unwrap());
    codes.sort_unstable();
    assert_eq!(codes, [0, 0, 0, 2]);
    project.run(&["merge", "of-4", "--report", "merged", "--markdown", "merged.md"]).exits(2);
    let [whole, merged] = ["whole", "merged"].map(|path| without_times(project.read_json(path)));
    assert_eq!(whole["reports"].as_array().unwrap().len(), 199);
    assert_eq!(whole["reports"][0], merged["reports"][0]);
    assert!(whole == merged);
    assert_eq!(project.read("whole.md"), project.read("merged.md"));
    assert!(project.read("merged.md").len() <= 64_000);
}

#[test]
fn a_merge_takes_each_shard_of_one_run_once_and_forgives_nothing() {
    let host = host(Mcp::sound());
    let project = project(&host, &["a", "b", "c"]);
    for index in [1, 2] {
        run_shard(&project, index, 2, &[]);
    }
    project.run(&["merge", "of-2"]).exits(0);
    project.run(&["merge", "of-2", "--fail-on", "low"]).exits(3);
    project.run(&["merge", "of-2/1.json"]).exits(1).complains("no report of shard 2/2");
    project.run(&["merge", "of-2", "of-2/1.json"]).exits(1).complains("both shard 1/2");

    assert_eq!(run_shard(&project, 1, 1, &["--fail-on", "low"]), Some(3));
    project.run(&["merge", "of-1", "--fail-under", "1"]).exits(3);
    project.run(&["merge", "of-1", "of-2"]).exits(1).complains("the number of shards");

    project.write("mcpscore.toml", config(&host, &["a", "b"]));
    run_shard(&project, 2, 2, &[]);
    project.run(&["merge", "of-2"]).exits(1).complains("the list of servers");
    project.run(&["--shard", "3/2"]).exits(1).complains("I/N");
}
