use serde_json::json;

use super::*;
use crate::evidence::{ListingEnd, Reply};

fn answering_cursor(server: Evidence, kind: ListKind, reply: Reply) -> Evidence {
    server.with_items(kind, json!([])).with_cursor_reply(kind, reply)
}

fn with_scopes(scopes: &[Value]) -> Evidence {
    let pages = scopes.iter().map(|scope| json!({"tools": [], "cacheScope": scope})).collect();
    Evidence::modern().with_listing(ListKind::Tools, Listing { pages, end: ListingEnd::LastPage })
}

fn on_two_connections(first: Evidence, second: Evidence) -> Evidence {
    Evidence { second_connection: second.stateless, ..first }
}

#[test]
fn an_invalid_cursor_is_refused_as_invalid_params() {
    let rules = [TOOLS_CURSOR, RESOURCES_CURSOR, TEMPLATES_CURSOR, PROMPTS_CURSOR];
    for (kind, rule) in ListKind::ALL.into_iter().zip(rules) {
        for server in [Evidence::legacy, Evidence::modern] {
            let answering = |reply| answering_cursor(server(), kind, reply);
            rule.assert_passes(&answering(Reply::with_error(-32602)));
            rule.assert_fails(&answering(Reply::with_error(-32603)));
            rule.assert_fails(&answering(Reply::with_result(json!({kind.member(): []}))));
            rule.assert_skips(&answering(Reply::default().over_http(429)), Skip::InsufficientData);
            rule.assert_skips(&server(), Skip::NotApplicable);
        }
        rule.assert_skips(&Evidence::partial(), Skip::InsufficientData);
    }
}

#[test]
fn only_templates_may_be_unimplemented() {
    let unknown = |kind| answering_cursor(Evidence::legacy(), kind, Reply::with_error(-32601));
    TEMPLATES_CURSOR.assert_skips(&unknown(ListKind::ResourceTemplates), Skip::NotApplicable);
    RESOURCES_CURSOR.assert_fails(&unknown(ListKind::Resources));
}

#[test]
fn pages_share_one_valid_cache_scope() {
    let (public, private) = (|| json!("public"), || json!("private"));
    CACHE_SCOPE.assert_passes(&with_scopes(&[private(), private()]));
    CACHE_SCOPE.assert_fails(&with_scopes(&[private(), private(), public()]));
    CACHE_SCOPE.assert_fails(&with_scopes(&[json!(null), json!(null)]));
    CACHE_SCOPE.assert_skips(&with_scopes(&[json!("shared")]), Skip::NotApplicable);
    CACHE_SCOPE.assert_skips(&Evidence::legacy(), Skip::NotApplicable);
}

#[test]
fn an_unread_list_withholds_a_cache_scope_pass_but_hides_no_fault() {
    let beside_unread = |second: &str| {
        with_scopes(&[json!("public"), json!(second)]).with_broken_listing(ListKind::Prompts, &[])
    };
    CACHE_SCOPE.assert_skips(&beside_unread("public"), Skip::InsufficientData);
    CACHE_SCOPE.assert_fails(&beside_unread("private"));
}

#[test]
fn two_connections_list_the_same_items_in_any_order() {
    for (kind, rule) in [
        (ListKind::Tools, TOOLS_INDEPENDENT),
        (ListKind::Resources, RESOURCES_INDEPENDENT),
        (ListKind::Prompts, PROMPTS_INDEPENDENT),
    ] {
        let listing = |keys: &[&str]| {
            let items = keys.iter().map(|key| json!({kind.key(): key})).collect();
            Evidence::modern().with_items(kind, items)
        };
        let beside = |second| on_two_connections(listing(&["a", ""]), second);
        rule.assert_passes(&beside(listing(&["", "a"])));
        rule.assert_fails(&beside(listing(&["a", "", "b"])));
        rule.assert_fails(&beside(Evidence::modern()));
        let broken = Evidence::modern().with_broken_listing(kind, &[json!([])]);
        rule.assert_skips(&beside(broken), Skip::InsufficientData);
        let undeclared = on_two_connections(Evidence::modern(), Evidence::modern());
        rule.assert_skips(&undeclared, Skip::NotApplicable);
        rule.assert_skips(&Evidence::legacy().with_items(kind, json!([])), Skip::NotApplicable);
    }
}
