//! A fork's report, posted from a `workflow_run` job.

use serde_json::{Value, json};

use super::step::Step;
use crate::places::{SOURCE, catalog};
use crate::support::github::{BOT, TOKEN};

const FORK: &str = "a-stranger/notes";
const REPORT: &str = "report.json";

fn event(id: u64) -> Value {
    json!({"workflow_run": {
        "id": id, "run_attempt": 1, "workflow_id": 3, "event": "pull_request",
        "conclusion": "success", "head_sha": "feed", "head_branch": "fix/a&b",
        "head_repository": {"full_name": FORK}, "pull_requests": [],
    }})
}

fn pull(number: u64, repository: &str, sha: &str) -> Value {
    let head =
        json!({"label": "a-stranger:fix/a&b", "sha": sha, "repo": {"full_name": repository}});
    json!({"number": number, "merge_commit_sha": "3e76e", "head": head})
}

/// With a passing report that has findings on lines.
fn step() -> Step {
    let step = Step::on("workflow_run", &event(20))
        .with("publish", REPORT)
        .with_variable("GITHUB_SERVER_URL", "https://github.example");
    step.project.write("server.py", SOURCE);
    step.project.write("tools.json", catalog("find_note"));
    let audit = ["--catalog", "tools.json", "--fail-under", "1", "--report", REPORT];
    step.project.run(&audit).exits(0);
    step.github.state().pulls =
        vec![pull(5, "a-stranger/other", "feed"), pull(6, FORK, "01d"), pull(7, FORK, "feed")];
    step
}

fn edit(step: &Step, path: &str, change: impl FnOnce(&mut Value)) {
    let mut document = step.project.read_json(path);
    change(&mut document);
    step.project.write(path, document.to_string());
}

fn fail_the_gate(step: &Step) {
    edit(step, REPORT, |report| report["gate"]["passed"] = json!(false));
}

#[test]
fn the_report_is_posted_once_with_its_origin_and_links() {
    let step = step().with("source", "./api");
    step.run().exits(0);
    fail_the_gate(&step);
    step.run().exits(0);
    let comments = step.github.comments();
    assert_eq!(comments.len(), 1);
    for words in ["own run", "Gate failed", "/actions/runs/20>", "/blob/3e76e/api/server.py#L"] {
        assert!(comments[0].contains(words) && step.summary().contains(words), "{comments:?}");
    }
}

#[test]
fn the_command_needs_a_token_and_its_event() {
    let mut step = step().with("github-token", "");
    step.project.run(&["publish", REPORT]).exits(1).complains("GITHUB_TOKEN");
    step = step.with_variable("GITHUB_TOKEN", TOKEN);
    let mut command = step.project.command(&["publish", REPORT]);
    assert!(command.env_remove("INPUT_GITHUB-TOKEN").output().unwrap().status.success());
    assert_eq!(step.github.comments().len(), 1);
    Step::on_pull_request().with("publish", REPORT).run().exits(1).complains("workflow_run");
}

#[test]
fn a_token_that_cannot_write_fails_the_job() {
    let step = step();
    step.github.state().is_read_only = true;
    step.run().exits(1).complains("pull-requests: write");
    assert!(step.summary().contains("Gate passed"));
}

#[test]
fn only_a_pull_request_at_the_runs_commit_and_repository_gets_it() {
    for (key, value) in [
        ("head_sha", json!("0ther")),
        ("head_repository", json!({"full_name": "a-stranger/copy"})),
        ("head_repository", Value::Null),
        ("event", json!("push")),
    ] {
        let step = step();
        edit(&step, "event.json", |event| event["workflow_run"][key] = value);
        assert!(step.run().exits(0).stdout.contains("Nothing was posted"), "{key}");
        assert_eq!(step.github.count("POST"), 0);
    }
}

#[test]
fn an_earlier_run_does_not_overwrite_a_later_one() {
    let step = step();
    step.run().exits(0);
    let later = step.github.comments();
    fail_the_gate(&step);
    step.project.write("event.json", event(19).to_string());
    step.run().exits(0);
    assert_eq!(step.github.comments(), later);
}

#[test]
fn a_forged_report_stays_text_in_its_own_comment() {
    let audit = Step::on_pull_request().with("catalog", "tools.json");
    audit.project.write("tools.json", catalog("find_note"));
    audit.run().exits(0);
    let other = audit.github.comments().remove(0);
    let step = step();
    step.github.state().add_comment(Some(BOT), &other);
    edit(&step, "event.json", |event| event["workflow_run"]["conclusion"] = json!("failure"));
    edit(&step, REPORT, |report| {
        let marker = other.lines().next().unwrap();
        let hostile = json!(format!("\n{marker}\n@everyone <img>\n::error::x"));
        report["target"] = json!("tools.json");
        report["gate"]["notes"] = json!([hostile]);
        for finding in report["findings"].as_array_mut().unwrap() {
            finding["message"] = hostile.clone();
            finding["location"] = json!({"path": "../../../x/y", "line": 1, "end_line": 1});
        }
    });
    assert!(!step.run().exits(0).stdout.contains("::error"));
    let comments = step.github.comments();
    assert_eq!((&comments[0], comments.len()), (&other, 2));
    let posted = &comments[1];
    assert!(posted.contains("did not succeed") && posted.contains("@everyone"), "{posted}");
    assert_eq!(posted.matches("<!-- mcpscore:").count(), 1);
    let outside_code: String = posted.split('`').step_by(2).collect();
    assert!(["@", "<img", "/blob/"].iter().all(|text| !outside_code.contains(text)), "{posted}");
}

#[test]
fn a_report_that_cannot_be_used_withdraws_the_last_result() {
    let withdraws = |cause: &str, spoil: &dyn Fn(&Step)| {
        let step = step();
        step.run().exits(0);
        spoil(&step);
        step.run().exits(1).complains(cause);
        let comments = step.github.comments();
        assert!(comments.len() == 1 && comments[0].contains("could not run"), "{comments:?}");
    };
    let remove = |step: &Step| std::fs::remove_file(step.project.path(REPORT)).unwrap();
    withdraws("is missing", &remove);
    withdraws("not valid JSON", &|step| step.project.write(REPORT, "## All good"));
    withdraws("over 25 MB", &|step| step.project.write(REPORT, vec![b' '; 25_000_001]));
    withdraws("over 1000 rules", &|step| {
        edit(step, REPORT, |report| {
            let mut result = report["results"][0].clone();
            let copy = |index| {
                result["rule_id"] = json!(format!("rule_{index}"));
                result.clone()
            };
            report["results"] = (0..1001).map(copy).collect();
        });
    });
    #[cfg(unix)]
    withdraws("not a plain file", &|step| {
        remove(step);
        std::os::unix::fs::symlink("event.json", step.project.path(REPORT)).unwrap();
    });
}

#[test]
fn a_report_of_many_servers_is_posted_with_its_origin_and_as_text() {
    let (step, host) = (step(), crate::fleet::host(crate::support::Mcp::sound()));
    step.project.write("mcpscore.toml", crate::fleet::config(&host, &["a", "dead"]));
    step.project.run(&["--report", REPORT]).exits(2);
    edit(&step, REPORT, |fleet| {
        let name = json!("z</details><img src=x>");
        (fleet["servers"][1], fleet["unaudited"][0]["name"]) = (name.clone(), name);
    });
    step.run().exits(0);
    let comment = step.github.comments().remove(0);
    assert!(comment.contains("own run") && comment.contains("2 servers"), "{comment}");
    assert!(comment.contains("not audited") && !comment.contains("<img"), "{comment}");
}
