//! The inputs that sign in.

use super::step::Step;
use crate::support::github::TOKEN;
use crate::support::oauth::{CLIENT, Realm, SECRET, form};

#[test]
fn a_client_signs_in_at_the_issuer_that_the_workflow_names() {
    let realm = Realm::default().serve();
    let step = |secret| {
        let step = Step::on_push().with("target", &realm.server.url()).with("scope", "read");
        step.with("client-id", CLIENT).with("client-secret", secret)
    };
    step(SECRET).run().exits(1).complains("needs the input `issuer`");
    step(TOKEN).with("issuer", &realm.issuer.origin).run().exits(1).complains("own token");
    assert!(realm.issuer.requests().is_empty());

    let step = step(SECRET).with("issuer", &realm.issuer.origin);
    let outcome = step.run().exits(0);
    assert_eq!(step.project.read_json("mcpscore-report.json")["partial"], false);
    assert_eq!(form(&realm.sent_to("/token")[0].body)["scope"], "read");
    assert!(!format!("{outcome:?}{}", step.summary()).contains("sesame"));
}
