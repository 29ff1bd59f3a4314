//! A registry's credential goes to that registry, and nowhere else.

use super::addresses::project;
use super::{answer, packument};
use crate::support::{Loopback, Outcome, Project, Response};

fn secret() -> String {
    ["open", "sesame", "42"].join("-")
}

/// Files a token under `registry`, to be read from `variable`.
fn logged_in(registry: &Loopback, variable: &str) -> Project {
    let place = registry.origin.trim_start_matches("http:");
    let npmrc = format!("registry={}\n{place}/:_authToken=${{{variable}}}", registry.origin);
    project().with_file(".npmrc", npmrc).with_variable(variable, &secret())
}

fn credentials_seen(registry: &Loopback) -> Vec<String> {
    let requests = registry.requests();
    requests
        .iter()
        .filter_map(|request| Some(request.header("authorization")?.to_owned()))
        .collect()
}

#[track_caller]
fn assert_not_shown(outcome: &Outcome) {
    assert!(!format!("{outcome:?}").contains(&secret()), "{outcome:?}");
}

#[test]
fn a_token_reaches_its_registry_and_no_output() {
    let registry = Loopback::serve(|request| {
        let mut document = packument();
        document["versions"]["2.0.0"]["deprecated"] = request.header("authorization").into();
        Response::json(200, &document)
    });
    let outcome = logged_in(&registry, "NPM_TOKEN")
        .run(&["--package", "npm:weather", "--json", "-v"])
        .exits(0);
    assert_eq!(credentials_seen(&registry), [format!("Bearer {}", secret())]);
    assert!(outcome.stdout.contains("Bearer [redacted]"));
    assert_not_shown(&outcome);
}

#[test]
fn a_password_in_the_index_url_is_sent_and_never_shown() {
    let index = Loopback::serve(|_| Response::empty(403));
    let url = index.origin.replace("//", &format!("//me:{}@", secret()));
    let outcome =
        project().with_variable("PIP_INDEX_URL", &url).run(&["--package", "pypi:weather", "-v"]);
    assert_not_shown(&outcome.exits(2).complains("refused the credential"));
    assert!(credentials_seen(&index)[0].starts_with("Basic "));
}

#[test]
fn another_registry_gets_no_token() {
    let (own, other) = (Loopback::serve(answer), Loopback::serve(answer));
    let project = logged_in(&own, "NPM_TOKEN").with_variable("MCPSCORE_TOKEN", &secret());
    project.run(&["--package", "npm:weather", "--npm-registry", &other.origin]).exits(0);
    assert_eq!((other.requests().len(), credentials_seen(&other).len()), (1, 0));
}

#[test]
fn a_redirect_to_another_origin_is_followed_only_without_a_credential() {
    let other = Loopback::serve(answer);
    let location = format!("{}/weather", other.origin);
    let own = Loopback::serve(move |_| Response::empty(302).and_header("location", &location));
    logged_in(&own, "NPM_TOKEN")
        .run(&["--package", "npm:weather"])
        .exits(2)
        .complains("another origin");
    assert!(other.requests().is_empty());
    project().run(&["--package", "npm:weather", "--npm-registry", &own.origin]).exits(0);
}

#[test]
fn a_projects_npmrc_cannot_read_the_audits_own_tokens() {
    let registry = Loopback::serve(answer);
    for variable in ["MCPSCORE_TOKEN", "GITHUB_TOKEN", "INPUT_GITHUB-TOKEN"] {
        logged_in(&registry, variable).run(&["--package", "npm:weather"]).exits(0);
    }
    assert_eq!((registry.requests().len(), credentials_seen(&registry).len()), (3, 0));
}
