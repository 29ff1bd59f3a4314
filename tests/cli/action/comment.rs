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
