//! A stdio server that cannot run twice at once gets the verdicts of one that can.
#![cfg(unix)]

use serde_json::Value;

use crate::support::{Mcp, Project, shell_server};

const DUAL_ERA: &str = r#"*server/discover*) answer '"result":{"resultType":"complete",'\
'"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}' ;;"#;
const IGNORES_OTHER_ERAS: &str = r#"*protocolVersion\":\"20[29][69]*) ;;"#;
const WAITS: &str = "until take_lock; do sleep 0.01; done; on_line=";

/// The process whose first request is `$LOSER` finds the lock taken, and then runs `$LOSS` for
/// each line. The winner holds on until that has happened.
const LOCKING: &str = r#"
await() { until [ -e "$1" ]; do sleep 0.01; done; }
take_lock() { mkdir lock 2>/dev/null && trap 'rmdir lock' EXIT; }
contend() {
  case $line in *"$LOSER"*) await taken ;; esac
  if take_lock; then on_line=; touch taken; await lost
  else on_line=$LOSS; touch lost; eval "$LOSS"; fi
}
read() { command read "$@" && { eval "$on_line"; true; }; }
trap exit TERM; on_line=contend"#;

fn verdicts(prelude: &str, era: &str, flags: &[&str]) -> [Value; 4] {
    let busy = r#"*'"id"'*busy) answer '"error":{"code":-32603,"message":"Locked"}' ;;"#;
    let script = shell_server(&Mcp::sound(), prelude, &format!("{busy}\n{era}"));
    let project = Project::new().with_file("server.sh", script);
    let outcome = project.run(&[&["--json"], flags, &["--stdio", "sh", "server.sh"]].concat());
    assert_eq!(project.path("lost").exists(), prelude == LOCKING);
    let report = outcome.exits(0).json();
    ["results", "readiness", "skipped_rules", "spec"].map(|key| report[key].clone())
}

fn assert_unmoved(era: &str, loss: &str, flags: &[&str]) {
    let expected = verdicts("", era, flags);
    for loser in ["initialize", "server/discover"] {
        let (loser, loss) = (format!("--env=LOSER={loser}"), format!("--env=LOSS={loss}"));
        let found = verdicts(LOCKING, era, &[flags, &[&loser, &loss]].concat());
        assert!(found == expected, "{loser} {loss} {era}");
    }
}

fn assert_unmoved_in_both_eras(loss: &str) {
    assert_unmoved("", loss, &[]);
    assert_unmoved(DUAL_ERA, loss, &[]);
}

#[test]
fn the_second_process_dies_at_once_or_after_its_greeting() {
    assert_unmoved_in_both_eras("exit 1");
    assert_unmoved_in_both_eras("case $line in *tools/list*) exit 1 ;; esac");
}

#[test]
fn the_second_process_answers_everything_or_its_lists_with_errors() {
    assert_unmoved_in_both_eras(r#"line="$line busy""#);
    assert_unmoved(DUAL_ERA, r#"case $line in *tools/list*) line="$line busy" ;; esac"#, &[]);
}

#[test]
fn the_second_process_waits_for_the_first() {
    assert_unmoved_in_both_eras(WAITS);
}

#[test]
fn a_process_that_answers_nothing_gives_up_the_lock() {
    assert_unmoved(IGNORES_OTHER_ERAS, WAITS, &["--timeout", "1", "--startup-timeout", "4"]);
}

#[test]
fn an_unusual_refusal_of_discover_costs_no_third_start() {
    let refusal = r#"*server/discover*) answer '"error":{"code":0,"message":"Too early"}' ;;"#;
    let script = shell_server(&Mcp::sound(), "echo >> starts", refusal);
    let project = Project::new().with_file("server.sh", script);
    project.run(&["--stdio", "sh", "server.sh"]).exits(0);
    assert_eq!(project.read("starts").lines().count(), 2);
}
