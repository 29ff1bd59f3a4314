//! `--client-credentials`.

use serde_json::json;

use super::assert_signed_in;
use crate::support::oauth::{CLIENT, Realm, Running, SECRET, TOKEN, form};
use crate::support::{Mcp, Outcome, Project, Request, Response};

fn with_secret(secret: &str) -> Project {
    Project::new().with_variable("MCPSCORE_CLIENT_SECRET", secret)
}

fn sign_in(project: &Project, realm: &Running, flags: &[&str]) -> Outcome {
    let grant = ["--client-credentials", "--client-id", CLIENT, "--issuer", &realm.issuer.origin];
    project.run(&[&[&realm.server.url(), "--json", "-v"], &grant[..], flags].concat())
}

#[test]
fn the_secret_buys_a_token_for_this_server_and_its_scope() {
    let realm = Realm::default().serve();
    assert_signed_in(sign_in(&with_secret(SECRET), &realm, &[]));
    let asked = form(&realm.sent_to("/token")[0].body);
    assert_eq!(asked.keys().collect::<Vec<_>>(), ["grant_type", "resource", "scope"]);
    assert_eq!((&*asked["scope"], &asked["resource"]), ("notes", &realm.server.url()));
    for request in realm.server.requests() {
        assert!(!request.header("authorization").unwrap_or_default().starts_with("Basic"));
    }
    assert!(!format!("{:?}", realm.issuer.requests()).contains(TOKEN));
}

#[test]
fn the_secret_is_posted_where_the_issuer_or_the_client_needs_that() {
    for (methods, tries) in [(json!(["client_secret_post"]), 1), (json!(null), 2)] {
        let metadata = json!({"token_endpoint_auth_methods_supported": methods});
        let realm = Realm { metadata, posts_secret: true, ..Realm::default() }.serve();
        assert_signed_in(sign_in(&with_secret(SECRET), &realm, &[]));
        assert_eq!(realm.sent_to("/token").len(), tries);
    }
}

#[test]
fn a_config_can_say_it_all_and_a_token_flag_beats_it() {
    let (realm, other) = (Realm::default().serve(), Realm::default().serve());
    let config = format!(
        "[server]\nurl = '{}'\n[server.oauth]\ngrant = 'client_credentials'\nissuer = '{}'\n\
         client_id = '{CLIENT}'\nclient_secret = {{ env = 'KEY' }}\nscope = 'a b'",
        realm.server.url(),
        realm.issuer.origin
    );
    let project = Project::new().with_file("mcpscore.toml", config).with_variable("KEY", SECRET);
    assert_signed_in(project.run(&["--json"]));
    assert_signed_in(project.run(&["--json", "--token", TOKEN]));
    assert_eq!(project.run(&[&other.server.url(), "--json"]).json()["partial"], true);
    let [asked] = &realm.sent_to("/token")[..] else { panic!("one run signs in") };
    assert_eq!(form(&asked.body)["scope"], "a b");
}

#[test]
fn the_server_cannot_choose_where_the_secret_goes() {
    let (ours, hostile) = (Realm::default().serve(), Realm::default().serve());
    let outcome = sign_in(&with_secret(SECRET), &hostile, &["--issuer", &ours.issuer.origin]);
    outcome.exits(1).complains("the server names the issuer");
    assert!(hostile.issuer.requests().is_empty() && ours.sent_to("/token").is_empty());
}

#[test]
fn the_server_gets_no_token_that_is_meant_for_another() {
    let other = Realm::default().serve();
    let resource = json!({"resource": other.server.url()});
    let realm = Realm { resource, ..Realm::default() }.serve();
    sign_in(&with_secret(SECRET), &realm, &[]).exits(1).complains("does not cover");
    assert!(realm.issuer.requests().is_empty());
}

#[test]
fn a_wrong_secret_is_told_and_not_shown() {
    let outcome = sign_in(&with_secret("sesame-wrong"), &Realm::default().serve(), &[]);
    let outcome = outcome.exits(1).complains("invalid_client").complains("[redacted]");
    assert!(!outcome.stderr.contains("sesame"), "{outcome:?}");
}

#[test]
fn an_answer_without_a_usable_token_ends_the_run() {
    let other = Realm::default().serve();
    let elsewhere = format!("{}/token", other.issuer.origin);
    for (answer, complaint) in [
        (Response::empty(307).and_header("location", &elsewhere), "HTTP 307"),
        (Response::json(400, &json!({"error": "invalid_scope"})), "--scope"),
        (Response::text(200, "text/html", "<p>"), "without an access token"),
        (Response::json(200, &json!({"access_token": TOKEN, "token_type": "DPoP"})), "DPoP"),
        (Response::json(200, &json!({"access_token": "a\nb"})), "does not fit"),
    ] {
        let realm = Realm { token_answer: Some(answer), ..Realm::default() }.serve();
        sign_in(&with_secret(SECRET), &realm, &[]).exits(1).complains(complaint);
    }
    assert!(other.issuer.requests().is_empty());
}

#[cfg(unix)]
#[test]
fn a_started_server_is_awaited_first_and_never_sees_the_secret() {
    let project = with_secret(SECRET);
    let realm = Realm { up_with: Some(project.path("up")), ..Realm::default() }.serve();
    let start = "sh -c 'env > seen; touch up; exec sleep 600'";
    assert_signed_in(sign_in(&project, &realm, &["--start", start]));
    assert!(!project.read("seen").contains("sesame"));
}

#[test]
fn the_challenge_is_found_wherever_the_gate_stands() {
    let gates: [fn(&Request) -> Option<&'static str>; 3] = [
        // Legacy SSE.
        |request| (request.verb == "GET").then_some(r#", scope="read""#),
        |request| request.calls("tools/list").then_some(r#", scope="read""#),
        |request| Some(if request.calls("tools/list") { r#", scope="read""# } else { "" }),
    ];
    for (index, gate) in gates.into_iter().enumerate() {
        let issuer = Realm::default().serve().issuer;
        let server = Mcp::sound().serve_with(move |request| match gate(request) {
            _ if request.path != "/mcp" => None,
            Some(scope) if request.header("authorization").is_none() => Some(
                Response::empty(401)
                    .and_header("www-authenticate", &format!("Bearer realm=a{scope}")),
            ),
            _ => (index == 0).then(|| Response::empty(405)),
        });
        let realm = Running { issuer, server };
        sign_in(&with_secret(SECRET), &realm, &[]);
        assert_eq!(form(&realm.sent_to("/token")[0].body)["scope"], "read", "{index}");
    }
}

#[test]
fn an_identity_of_the_security_plan_gets_its_token_by_its_own_secret() {
    let realm = Realm::default().serve();
    let config = format!(
        "[security.identities.owner]\nclient_id = '{CLIENT}'\nclient_secret_env = 'KEY'\nissuer = '{}'",
        realm.issuer.origin
    );
    let project = Project::new().with_file("mcpscore.toml", config).with_variable("KEY", SECRET);
    assert_signed_in(project.run(&["--json", "--security", "--dry-run", &realm.server.url()]));
}
