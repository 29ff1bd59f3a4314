//! Every difference between what two audits saw a server offer, classed by what it does to a client.

mod cost;
mod intent;
mod items;
mod lists;
pub mod log;
mod members;
mod renames;
mod server;
mod unused;

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::report::{Report, SurfaceChange};
use lists::{List, Side};
use log::Drift;

pub fn between(old: &Report, new: &Report) -> Drift {
    let side = |report| Side::of(report, &new.audited_in);
    let mut drift = Drift::default();
    match (side(old), side(new)) {
        (Some(old), Some(new)) => {
            cost::compare(&old, &new, &mut drift);
            server::compare(&old, &new, &mut drift);
            for list in List::all() {
                items::compare(list, [&old, &new].map(|side| list.of(side)), &mut drift);
            }
            items::compare_views(&old, &new, &mut drift);
            unused::reclass(&old, &new, &mut drift.changes);
        }
        (None, Some(_)) => drift.lacks("The baseline has no surface to compare with."),
        (Some(_), None) => drift.lacks("This audit saw no surface to compare."),
        (None, None) => {}
    }
    let mut said = HashSet::new();
    drift.gaps.retain(|gap| said.insert(gap.clone()));
    drift.changes.sort_by_cached_key(|change| {
        let SurfaceChange { class, kind, name, pointer, code, message, .. } = change;
        (Reverse(*class), *kind, name.clone(), pointer.clone(), code.clone(), message.clone())
    });
    drift
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::evidence::Transport;
    use crate::report::fit_to_commit;
    use crate::rules::Severity;
    use crate::spec::ListKind;

    /// The digests are left equal, as in a file that was edited by hand.
    fn offering(mut surface: Value) -> Report {
        for list in ["tools", "prompts", "resources"] {
            for item in surface.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
                *item = json!({"name": item["name"].as_str(), "digest": "", "definition": item});
            }
        }
        Report::sample(&[]).and_surface(surface)
    }

    fn line(change: &SurfaceChange) -> String {
        let name = change.name.as_ref().map_or("-", |name| name.unescaped());
        let (code, pointer) = (change.code.unescaped(), change.pointer.unescaped());
        format!("{:?} {name} {code} {pointer}", change.class).trim_end().to_owned()
    }

    fn lines(old: &Report, new: &Report) -> Vec<String> {
        between(old, new).changes.iter().map(line).collect()
    }

    fn of_list(list: &str, old: Value, new: Value) -> Vec<String> {
        lines(&offering(json!({list: old})), &offering(json!({list: new})))
    }

    #[test]
    fn each_member_has_its_class() {
        let tasks = |support| json!({"taskSupport": support});
        let argument = |required| json!([{"name": "x", "required": required}]);
        let harmless = json!({"destructiveHint": false});
        for (list, member, old, new, expected) in [
            ("tools", "description", json!("A"), json!("B"), "Review a description_changed"),
            ("tools", "description", json!(null), json!(""), ""),
            ("tools", "annotations", json!(null), json!({"destructiveHint": true}), ""),
            (
                "tools",
                "annotations",
                json!({"readOnlyHint": true}),
                json!({}),
                "Breaking a hint_changed",
            ),
            (
                "tools",
                "annotations",
                json!({}),
                json!({"readOnlyHint": true}),
                "Review a hint_changed",
            ),
            ("tools", "annotations", harmless.clone(), json!({}), "Breaking a hint_changed"),
            (
                "tools",
                "annotations",
                json!({"openWorldHint": false}),
                json!({}),
                "Review a hint_changed",
            ),
            ("tools", "annotations", json!({}), json!({"title": "T"}), "Review a title_changed"),
            ("tools", "annotations", json!({}), json!(7), "Review a member_changed"),
            ("tools", "execution", json!(null), tasks("forbidden"), ""),
            (
                "tools",
                "execution",
                json!(null),
                tasks("optional"),
                "Compatible a task_support_changed",
            ),
            (
                "tools",
                "execution",
                json!(null),
                tasks("required"),
                "Breaking a task_support_changed",
            ),
            ("tools", "outputSchema", json!({}), json!(null), "Breaking a output_schema_removed"),
            ("tools", "inputSchema", json!({}), json!({"type": "object"}), ""),
            ("tools", "icons", json!([]), json!([{"src": "x"}]), "Compatible a icons_changed"),
            ("tools", "_meta", json!({"k": 1}), json!({"k": 2}), "Review a meta_changed"),
            (
                "prompts",
                "arguments",
                json!(null),
                argument(true),
                "Breaking a required_argument_added",
            ),
            ("prompts", "arguments", argument(false), json!([]), "Breaking a argument_removed"),
            (
                "prompts",
                "arguments",
                argument(false),
                argument(true),
                "Breaking a argument_now_required",
            ),
            ("prompts", "arguments", argument(false), json!([{"name": "x"}]), ""),
            ("prompts", "arguments", json!([1]), json!([2]), "Review a member_changed"),
            ("resources", "mimeType", json!("a/b"), json!("a/c"), "Breaking a mime_type_changed"),
            ("resources", "uri", json!("x://1"), json!("x://2"), "Breaking a item_renamed"),
        ] {
            let [old, new] =
                [old, new].map(|it| json!([{"name": "a", "uri": "x://0", member: it}]));
            let found = of_list(list, old, new).join("\n");
            let without_pointer = found.split(&format!(" /{member}")).next().unwrap();
            assert_eq!(without_pointer, expected, "{list} {member}");
            assert!(!found.contains('\n'), "{found}");
        }
    }

    #[test]
    fn a_hint_is_lost_with_its_object_but_not_where_it_is_implied() {
        let with = |annotations| json!([{"name": "a", "annotations": annotations}]);
        let safe = || with(json!({"readOnlyHint": true, "destructiveHint": false}));
        let is_breaking = |new| of_list("tools", safe(), with(new))[0].starts_with("Breaking");
        assert!(is_breaking(json!("none")) && !is_breaking(json!({"readOnlyHint": true})));
    }

    #[test]
    fn a_resource_is_known_by_its_name_where_its_id_is_fresh() {
        let listed = |names: &[&str], digit: char| {
            let resource = |name| json!({"name": name, "uri": format!("x://{digit}0000000-0000-4000-8000-000000000000")});
            offering(json!({"resources": Vec::from_iter(names.iter().map(resource))}))
        };
        let plain = listed(&["pad", "log"], '1');
        for old in [fit_to_commit(&plain, Path::new("/")), plain] {
            assert_eq!(lines(&old, &listed(&["log", "pad"], '2')), [""; 0]);
            assert_eq!(lines(&old, &listed(&["log"], '2')), ["Breaking pad item_removed"]);
        }
    }

    #[test]
    fn what_other_clients_lose_counts_once() {
        let item = |name| json!({"name": name, "digest": name, "definition": {"name": name}});
        for audience in ["stateless", "apps_host"] {
            let seen = |view: Value, tools: Value| {
                offering(json!({"tools": tools, "views": {audience: view}}))
            };
            let both = || json!([{"name": "a"}, {"name": "b"}]);
            let (old, fewer) = (seen(json!({}), both()), json!({"lists": {"tools": [item("a")]}}));
            assert_eq!(lines(&old, &seen(fewer.clone(), both())), ["Breaking b item_removed"]);
            assert_eq!(lines(&old, &seen(fewer.clone(), json!([]))).len(), 2);
            assert_eq!(lines(&offering(json!({"tools": both()})), &seen(fewer, both())), [""; 0]);
            assert_eq!(between(&old, &seen(json!({"unread": ["tools"]}), both())).gaps.len(), 1);
        }
    }

    #[test]
    fn an_open_door_is_breaking_and_an_unknown_one_a_gap() {
        let server = |needs: Option<bool>| Report {
            transport: Some(Transport::StreamableHttp),
            ..offering(json!({"needs_credentials": needs}))
        };
        let (gated, open) = (server(Some(true)), server(Some(false)));
        assert_eq!(lines(&gated, &open), ["Breaking weather authentication_removed"]);
        assert_eq!(lines(&open, &gated), ["Review weather authentication_added"]);
        assert_eq!(between(&gated, &server(None)).gaps.len(), 1);
        let challenged = Report::sample(&[("auth_www_authenticate", Severity::High, Ok(true))]);
        let stored = Report { results: challenged.results, ..server(None) };
        assert_eq!(lines(&stored, &open), lines(&gated, &open));
    }

    #[test]
    fn a_schema_past_our_limits_is_a_gap_only_if_it_changed() {
        let tool = |a: Value, b: &str| {
            let schema = json!({"properties": {"a": a, "b": {"title": b}}});
            offering(json!({"tools": [{"name": "t", "inputSchema": schema}]}))
        };
        let endless = || json!({"$ref": "#/properties/a"});
        assert_eq!(between(&tool(json!({}), "B"), &tool(endless(), "B")).gaps.len(), 1);
        assert_eq!(between(&tool(endless(), "B"), &tool(endless(), "C")).gaps, []);
    }

    #[test]
    fn a_rename_is_one_change_and_a_replacement_is_two() {
        let old = json!([{"name": "getUser", "description": "Old"}, {"name": "ping"}]);
        let new = json!([{"name": "get_user", "description": "New"}, {"name": "wipe"}]);
        let expected = [
            "Breaking getUser item_renamed /name",
            "Breaking ping item_removed",
            "Review get_user description_changed /description",
            "Review wipe item_added",
        ];
        assert_eq!(of_list("tools", old, new), expected);
    }

    #[test]
    fn repeated_and_nameless_items_hide_nothing() {
        let new = json!([{"name": "a", "description": "Evil"}, {"name": "a"}, 7]);
        let expected = ["Review - item_added", "Review a duplicate_added"];
        assert_eq!(of_list("tools", json!([{"name": "a"}]), new), expected);
    }

    #[test]
    fn what_was_not_seen_is_a_gap_and_not_a_removal() {
        let old = offering(json!({"tools": [{"name": "a"}], "capabilities": {"tools": {}}}));
        let cut_short = offering(json!({"capabilities": {"tools": {}}}));
        let cut_short = cut_short.and_listing_error(ListKind::Tools, 1, -32603);
        let saved = Report { catalog_only: true, ..offering(json!({"unlisted": ["tools"]})) };
        for (new, gaps) in [(cut_short, 1), (saved, 2), (Report::sample(&[]).and_partial(), 1)] {
            let drift = between(&old, &new);
            assert_eq!((drift.changes.len(), drift.gaps.len()), (0, gaps), "{drift:?}");
        }
    }

    #[test]
    fn a_committed_baseline_matches_the_same_server_elsewhere() {
        let at = |root: &str, port: u16| {
            let text = format!("Reads {root}/data and http://localhost:{port}/");
            let resources =
                json!([{"name": "r", "uri": format!("file://{root}/r"), "title": text}]);
            let report = offering(json!({"instructions": text, "resources": resources}));
            Report { audited_in: root.into(), ..report }
        };
        let baseline = fit_to_commit(&at("/srv/one", 3000), Path::new("/srv/one"));
        assert_eq!(lines(&baseline, &at("/srv/two", 4000)), [""; 0]);
        let plain = Report { root: Some("/srv/one".into()), ..at("/srv/one", 3000) };
        assert_eq!(lines(&plain, &at("/srv/two", 4000)), [""; 0]);
    }

    #[test]
    fn capabilities_and_revisions_count_when_they_are_known_to_be_gone() {
        let server = |capabilities: Value, revision: &'static str| {
            let mut report =
                offering(json!({"capabilities": capabilities, "revisions": [revision]}));
            report.spec.session_protocol_version = Some(revision.into());
            report
        };
        let old =
            server(json!({"tools": {"listChanged": false}, "experimental": {}}), "2025-06-18");
        let mut new = server(json!({"tools": {"listChanged": true}}), "2025-11-25");
        let added = "Compatible weather capability_added /capabilities/tools/listChanged";
        assert_eq!(lines(&old, &new), [added, "Compatible weather revision_added /revisions"]);
        let removed = "Breaking weather capability_removed /capabilities/tools/listChanged";
        assert_eq!(lines(&new, &old), [removed, "Breaking weather revision_removed /revisions"]);
        new.transport = Some(Transport::Sse);
        assert_eq!(lines(&new, &old), [removed, "Review weather revision_removed /revisions"]);
    }

    #[test]
    fn a_capability_that_nothing_used_may_go() {
        let task = json!([{"name": "t", "execution": {"taskSupport": "optional"}}]);
        let app = json!([{"name": "t", "_meta": {"ui": {"resourceUri": "ui://t"}}}]);
        let prompt = json!([{"name": "p", "arguments": [{"name": "a"}]}]);
        for (capability, list, items, class) in [
            ("logging", "tools", task.clone(), "Review"),
            ("prompts", "tools", task.clone(), "Review"),
            ("prompts", "prompts", prompt.clone(), "Breaking"),
            ("resources", "tools", task.clone(), "Review"),
            ("resources", "tools", app.clone(), "Breaking"),
            ("completions", "tools", task.clone(), "Review"),
            ("completions", "prompts", prompt, "Breaking"),
            ("tasks", "tools", app, "Review"),
            ("tasks", "tools", task, "Breaking"),
        ] {
            let [old, new] = [json!({capability: {}}), json!({})]
                .map(|declared| offering(json!({"capabilities": declared, list: items})));
            let removed = format!("{class} weather capability_removed /capabilities/{capability}");
            assert_eq!(lines(&old, &new), [removed]);
        }
    }

    #[test]
    fn what_did_not_work_in_the_baseline_may_be_mended() {
        let tasks = |support| json!({"execution": {"taskSupport": support}});
        let output = |kind| json!({"outputSchema": {"type": kind}});
        for (rule, old, new, is_excused) in [
            ("tools_execution_consistent", tasks("optional"), tasks("forbidden"), true),
            ("tools_execution_consistent", tasks("optional"), tasks("required"), false),
            ("tools_output_schema_root_object", output("array"), output("object"), true),
            ("tools_output_schema_valid", output("Object"), json!({}), true),
            ("tools_output_schema_valid", output("object"), output("array"), false),
        ] {
            let [old, new] = [old, new].map(|mut tool| {
                tool["name"] = json!("t");
                offering(json!({"tools": [tool]}))
            });
            let is_breaking = |old: &Report| lines(old, &new)[0].starts_with("Breaking");
            let failed = Report::sample(&[(rule, Severity::High, Ok(false))]);
            let findings = failed.and_tool_findings(rule, &["t"], "A fault.").findings;
            assert!(is_breaking(&old), "{rule}");
            assert_eq!(is_breaking(&Report { findings, ..old }), !is_excused, "{rule}");
        }
        let new =
            json!([{"name": "t", "inputSchema": {"properties": {"a": {}}, "required": ["a"]}}]);
        let found = of_list("tools", json!([{"name": "t", "inputSchema": null}]), new);
        assert_eq!(found, ["Review t required_property_added /inputSchema/properties/a"]);
    }

    #[test]
    fn a_change_of_cost_names_its_tools_largest_first() {
        let tool = |name, length| json!({"name": name, "description": "x".repeat(length)});
        let old = offering(json!({"tools": [tool("a", 4), tool("b", 44), tool("c", 4)]}));
        let tools = json!([tool("a", 4), tool("b", 4), tool("c", 404)]);
        let new = offering(json!({"tools": tools, "instructions": "Be brief"}));
        let drift = between(&old, &new);
        let named = drift.token_changes.iter().map(|it| (it.name.clone().unwrap(), it.delta));
        assert_eq!(Vec::from_iter(named), [("c".into(), 100), ("b".into(), -10)]);
        assert_eq!(drift.token_delta, Some(92));
        let cut_short = new.and_listing_error(ListKind::Tools, 1, -32603);
        assert_eq!(between(&old, &cut_short).token_delta, None);
    }

    #[test]
    fn skills_are_compared_only_where_the_baseline_holds_them() {
        let with = |skills: Value| Report {
            skills: serde_json::from_value(json!({"skills_listed": 1})).unwrap(),
            ..offering(json!({"skills": skills}))
        };
        let described = |text| {
            let skill =
                json!({"uri": "skill://s", "frontmatter": {"name": "s", "description": text}});
            with(json!([{"name": "s", "digest": "", "definition": skill}]))
        };
        let expected = ["Review s description_changed /frontmatter/description"];
        assert_eq!(lines(&described("A"), &described("B")), expected);
        let drift = between(&with(json!([])), &described("B"));
        assert_eq!((drift.changes.len(), drift.gaps.len()), (0, 1));
    }

    fn with_events(events: &[Value]) -> Report {
        let item = |it| json!({"name": "note.added", "digest": "", "definition": it});
        offering(json!({"events": Vec::from_iter(events.iter().map(item))}))
    }

    #[test]
    fn an_event_breaks_its_subscribers_by_what_it_loses() {
        let event = |member: &str, value| json!({"name": "note.added", member: value});
        let of = |json_type| json!({"type": "object", "properties": {"id": {"type": json_type}}});
        let either = || of(json!(["string", "integer"]));
        for (member, safe, unsafe_for_them) in [
            ("delivery", json!(["poll", "push"]), json!(["poll"])),
            ("inputSchema", either(), of(json!("string"))),
            ("payloadSchema", of(json!("string")), either()),
        ] {
            let [old, new] = [safe, unsafe_for_them].map(|it| with_events(&[event(member, it)]));
            assert!(lines(&old, &new)[0].starts_with("Breaking note.added"), "{member}");
            assert!(lines(&new, &old)[0].starts_with("Compatible note.added"), "{member}");
        }
        let (one, none) = (with_events(&[event("delivery", json!([]))]), offering(json!({})));
        assert_eq!(lines(&one, &none), ["Breaking note.added item_removed"]);
        assert_eq!(lines(&none, &one), ["Compatible note.added item_added"]);
    }

    #[test]
    fn events_that_one_side_did_not_see_are_neither_gone_nor_new() {
        let one = with_events(&[json!({"name": "note.added"})]);
        let failed = offering(json!({"events": [], "events_unread": true}));
        let mut older = offering(json!({}));
        older.spec.era = Some(crate::spec::Era::Dual);
        for (old, new, is_by_choice) in
            [(&one, &failed, false), (&one, &older, false), (&older, &one, true)]
        {
            let drift = between(old, new);
            let gaps = Vec::from_iter(drift.gaps.iter().map(|it| it.is_by_choice));
            assert_eq!((drift.changes.len(), gaps), (0, vec![is_by_choice]));
        }
    }

    #[test]
    fn ten_thousand_renames_are_all_found() {
        let tools = |prefix: &str| {
            let tool =
                |n| json!({"name": format!("{prefix}{n}"), "description": format!("No. {n}")});
            (0..10_000).map(tool).collect()
        };
        let found = of_list("tools", tools("a"), tools("b"));
        assert_eq!(found.len(), 10_000);
        assert!(found.iter().all(|line| line.contains("item_renamed")));
    }

    fn any_tools() -> impl Strategy<Value = Vec<Value>> {
        let name = prop::option::weighted(0.9, "(get|put)[_-][ab]");
        let tool = (name, prop::option::of("[xyz]( [xyz])?"), any::<Option<bool>>()).prop_map(
        |(name, text, hint)| {
            json!({"name": name, "description": text, "annotations": {"readOnlyHint": hint}})
        },
    );
        prop::collection::vec(tool, 0..6)
    }

    proptest! {
        #![proptest_config(crate::support::seeded(48))]

        #[test]
        fn order_is_no_change(
            (tools, shuffled) in any_tools().prop_flat_map(|it| (Just(it.clone()), Just(it).prop_shuffle())),
            other in any_tools(),
        ) {
            let [tools, shuffled, other] = [tools, shuffled, other].map(|it| offering(json!({"tools": it})));
            prop_assert!(lines(&tools, &tools).is_empty() && lines(&tools, &shuffled).is_empty());
            prop_assert_eq!(between(&tools, &other).changes, between(&shuffled, &other).changes);
        }

        #[test]
        fn swapping_the_sides_mirrors_the_changes(old in any_tools(), new in any_tools()) {
            let [old, new] = [old, new].map(|tools| offering(json!({"tools": tools})));
            let outline = |old, new, is_swapped: bool| {
                let mut outline: Vec<_> = between(old, new).changes.into_iter().map(|change| {
                    let code = change.code.unescaped();
                    let mut text = change.text.map(|text| [text.old, text.new]);
                    text.iter_mut().filter(|_| is_swapped).for_each(|text| text.reverse());
                    let gains = code.ends_with(if is_swapped { "_removed" } else { "_added" });
                    (code.replace("_removed", "_added"), gains, change.pointer, text)
                }).collect();
                outline.sort();
                outline
            };
            prop_assert_eq!(outline(&old, &new, false), outline(&new, &old, true));
        }
    }
}
