//! Signing in, against a loopback authorization server.

#[cfg(unix)]
mod browser;
mod client_credentials;

use crate::support::{Mcp, Outcome, Project};

#[track_caller]
fn assert_signed_in(outcome: Outcome) {
    let outcome = outcome.exits(0);
    let report = outcome.json();
    assert_eq!((&report["authenticated"], &report["partial"]), (&true.into(), &false.into()));
    assert!(!format!("{outcome:?}").contains("sesame"), "{outcome:?}");
}

#[test]
fn a_wrong_combination_exits_1_before_any_request() {
    let server = Mcp::sound().serve();
    let url = server.url();
    let project = Project::new().with_variable("KEY", "sesame-key").with_variable("BLANK", "");
    let cases = [
        ("--client-id a", "--client-id needs --oauth"),
        ("--callback-port 80", "--callback-port needs --oauth"),
        ("--scope a", "--scope needs --oauth or --client-credentials"),
        ("--oauth --callback-port 0", "from 1 to 65535"),
        ("--oauth --callback-port 65536", "from 1 to 65535"),
        ("--oauth --token sesame", "another credential"),
        ("--oauth --header authorization:sesame", "another credential"),
        ("--oauth --client-credentials", "cannot be used with"),
        ("--oauth --issuer id", "expected a URL"),
        ("--oauth --client-id a --client-secret-env KEY", "needs --issuer"),
        ("--client-credentials", "MCPSCORE_CLIENT_SECRET is not set"),
        ("--client-credentials --client-secret-env sesame", "is not set"),
        ("--client-credentials --client-secret-env BLANK", "is empty"),
        ("--client-credentials --client-secret-env KEY", "needs --client-id"),
        ("--client-credentials --client-secret-env KEY --client-id a", "needs --issuer"),
        ("--client-credentials --client-secret-env KEY --start a --env KEY", "would get"),
    ];
    for (flags, complaint) in cases {
        let words: Vec<&str> = [url.as_str()].into_iter().chain(flags.split(' ')).collect();
        let outcome = project.run(&words).exits(1).complains(complaint);
        assert!(!outcome.stderr.contains("sesame"), "{outcome:?}");
    }
    project.run(&["server.py", "--oauth"]).exits(1).complains("needs a URL");
    project.run(&["--oauth", "--stdio", "server"]).exits(1).complains("needs a URL");
    let project = project.with_variable("MCPSCORE_TOKEN", "sesame");
    project.run(&[&url, "--oauth"]).exits(1).complains("another credential");
    let project = project.with_file("mcpscore.toml", "[server.oauth]\nclient_secret = 'sesame'");
    let outcome = project.run(&[&url]).exits(1).complains("holds no credential");
    assert!(!outcome.stderr.contains("sesame"), "{outcome:?}");
    assert!(server.requests().is_empty());
}

#[test]
fn a_server_that_asks_for_nothing_cannot_be_signed_in_to() {
    let server = Mcp::sound().serve();
    let flags = [&server.url(), "--oauth", "--header", "Authorization:"];
    Project::new().run(&flags).exits(1).complains("no challenge");
}
