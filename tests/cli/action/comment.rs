//! One comment a server, whatever GitHub does.

use super::step::Step;
use crate::support::github::{BASE_COMMIT, BOT, Fault, refusal};
use crate::support::{Loopback, Mcp, Response};

fn step() -> (Step, Loopback) {
    let server = Mcp::sound().serve();
    (Step::on_pull_request().with("target", &server.url()), server)
}

#[test]
fn the_comment_is_updated_in_place_under_any_kind_of_token() {
    for login in [BOT, "a-person", "an-app[bot]"] {
        let (step, _server) = step();
        step.github.state().login = login.to_owned();
        step.run().exits(0);
        let first = step.github.state().comments[0].clone();
        let step = step.with("min-score", "1");
        step.run().exits(0);
        let comments = &step.github.state().comments;
        assert_eq!(comments.len(), 1, "{login}");
        assert_eq!(comments[0]["id"], first["id"]);
        assert_ne!(comments[0]["body"], first["body"]);
    }
}

#[test]
fn it_is_found_on_any_page_and_only_by_its_author() {
    let (step, _server) = step();
    step.run().exits(0);
    let ours = step.github.comments().remove(0);
    let stale = format!("{}\nstale", ours.lines().next().unwrap());
    {
        let mut state = step.github.state();
        state.comments.clear();
        for login in [Some("a-stranger"), Some("another[bot]"), None].repeat(45) {
            state.add_comment(login, &stale);
        }
        state.add_comment(Some(BOT), &format!("Another action quotes {stale}"));
        state.add_comment(Some(BOT), &stale);
    }
    step.run().exits(0);
    let mut comments = step.github.comments();
    assert_eq!((comments.pop().unwrap(), comments.len()), (ours, 136));
    assert!(comments.iter().all(|body| body.ends_with("stale")));
    assert_eq!(step.github.count("POST"), 1);
}

#[test]
fn each_server_has_its_own() {
    let (step, _server) = step();
    step.run().exits(0);
    let other = Mcp::sound().serve();
    let step = step.with("target", &other.url());
    step.run().exits(0);
    assert_eq!(step.github.comments().len(), 2);
}

#[test]
fn a_retry_never_posts_twice() {
    let limited = refusal(403, "secondary rate limit").and_header("retry-after", "1");
    for (answer, takes_effect, posts) in
        [(Response::empty(502), true, 1), (Response::empty(502), false, 2), (limited, false, 2)]
    {
        let (step, _server) = step();
        step.github.state().faults.push(Fault { verb: "POST", answer, takes_effect });
        assert!(!step.run().exits(0).stdout.contains("::warning"));
        assert_eq!((step.github.comments().len(), step.github.count("POST")), (1, posts));
    }
}

#[test]
fn a_token_that_cannot_write_only_warns() {
    let server = Mcp::sound().serve();
    for (step, advice) in [
        (Step::on_pull_request(), "pull-requests: write"),
        (Step::on_pull_request_from("a-stranger/notes", BASE_COMMIT), "fork"),
        (Step::on_pull_request().with("github-token", ""), "github-token"),
        (Step::on_pull_request().with("github-token", "two\nlines"), "github-token"),
    ] {
        step.github.state().is_read_only = true;
        let step = step.with("target", &server.url());
        let outcome = step.run().exits(0);
        let warning = outcome.stdout.lines().find(|line| line.starts_with("::warning"));
        assert!(warning.unwrap().contains(advice), "{outcome:?}");
        assert!(step.summary().contains("mcpscore"));
        assert!(step.github.count("POST") <= 1);
    }
}

#[test]
fn it_can_be_turned_off() {
    let (step, _server) = step();
    let step = step.with("comment", "false");
    step.run().exits(0);
    assert!(step.github.comments().is_empty());
}

#[test]
fn an_app_posts_no_copy_and_leaves_other_apps_alone() {
    for has_graphql in [true, false] {
        let (step, _server) = step();
        step.github.state().login = "an-app[bot]".to_owned();
        step.github.state().has_graphql = has_graphql;
        step.run().exits(0);
        let ours = step.github.comments().remove(0);
        let other = if has_graphql { ours.replace("an-app", "another") } else { ours };
        step.github.state().add_comment(Some("another[bot]"), &other);
        let step = step.with("min-score", "1");
        step.run().exits(0);
        let comments = step.github.comments();
        assert!(comments[0].contains("Gate passed") && comments[1] == other, "{comments:?}");
        assert_eq!((step.github.count("POST"), step.github.count("DELETE")), (1, 0));
    }
}

#[test]
fn rate_limits_are_waited_out_within_bounds() {
    let primary = |reset: &str| {
        let answer = refusal(403, "API rate limit exceeded");
        answer.and_header("x-ratelimit-remaining", "0").and_header("x-ratelimit-reset", reset)
    };
    let secondary = || refusal(429, "secondary rate limit").and_header("retry-after", "1");
    for (answers, posts, comments) in [
        (vec![primary("1")], 2, 1),
        (vec![primary("99999999999")], 1, 0),
        (vec![secondary(), secondary(), secondary()], 3, 0),
        (vec![refusal(403, "The issue is locked.")], 1, 0),
    ] {
        let (step, _server) = step();
        let fault = |answer| Fault { verb: "POST", answer, takes_effect: false };
        step.github.state().faults.extend(answers.into_iter().map(fault));
        assert_eq!(step.run().exits(0).stdout.contains("No comment was posted"), comments == 0);
        assert_eq!((step.github.count("POST"), step.github.comments().len()), (posts, comments));
    }
}

#[test]
fn a_fork_fails_by_its_audit_alone() {
    let server = super::flawed_server();
    let step = Step::on_pull_request_from("a-stranger/notes", BASE_COMMIT);
    step.github.state().is_read_only = true;
    let step = step.with("target", &server.url()).with("fail-on", "low");
    step.run().exits(3);
    assert!(step.summary().contains("Gate failed"));
}

#[test]
fn a_bad_input_withdraws_the_steps_own_result_and_quotes_nothing() {
    for (input, value, says) in [
        ("args", "--fail-under sesame", "could not run"),
        ("config", "missing.toml", "could not run"),
        ("target", "http://127.0.0.1:0/mcp", "Out of date"),
    ] {
        let (step, server) = step();
        let run = |step: Step, name, id| {
            step.with_variable("GITHUB_ACTION", name).with_variable("GITHUB_RUN_ID", id)
        };
        let other = Mcp::sound().serve();
        let step = run(step, "other", "1").with("min-score", "1").with("target", &other.url());
        step.run().exits(0);
        let step = run(step, "this", "1").with("target", &server.url());
        step.run().exits(0);
        let step = run(step, "this", "2").with(input, value);
        assert!(matches!(step.run().code, Some(1 | 2)));
        let comments = step.github.comments();
        assert!(comments[0].contains("Gate passed"), "{comments:?}");
        assert!(comments[1].contains(says) && !comments[1].contains("Gate passed"), "{comments:?}");
        assert!(!comments[1].contains("sesame"));
    }
}

#[test]
fn neither_an_earlier_run_nor_a_job_of_the_same_matrix_replaces_a_result() {
    let (step, _server) = step();
    let step = step.with_variable("GITHUB_RUN_ID", "2");
    step.run().exits(0);
    let current = step.github.comments();
    let step = step.with_variable("GITHUB_RUN_ID", "1").with("min-score", "1");
    step.run().exits(0);
    let step = step.with_variable("GITHUB_RUN_ID", "2").with("command", "'unclosed");
    step.run().exits(1);
    assert_eq!(step.github.comments(), current);
}
