use super::*;
use crate::evidence::Skip;
use crate::spec::ListKind::{Prompts, ResourceTemplates, Resources, Tools};

const UNIQUENESS: [(ListKind, &str, &str); 4] = [
    (Tools, "tools_names_unique", "/name"),
    (Prompts, "prompts_names_unique", "/name"),
    (Resources, "resources_uris_unique", "/uri"),
    (ResourceTemplates, "resource_templates_unique", "/uriTemplate"),
];

#[test]
fn sound_items_pass_and_unseen_lists_skip() {
    for kind in [Prompts, Resources, ResourceTemplates] {
        for rule in family(kind) {
            rule.assert_passes(&Evidence::legacy().with_items(kind, json!([sound_item()])));
            rule.assert_skips(&Evidence::legacy(), Skip::NotApplicable);
            rule.assert_skips(&Evidence::legacy().with_items(kind, json!([])), Skip::NotApplicable);
            rule.assert_skips(&Evidence::partial(), Skip::InsufficientData);
            let unreadable = Evidence::legacy().with_broken_listing(kind, &[]);
            rule.assert_skips(&unreadable, Skip::InsufficientData);
        }
    }
}

#[test]
fn uniqueness_needs_the_whole_list_and_blames_every_twin() {
    for (kind, id, pointer) in UNIQUENESS {
        let twins = json!([sound_item(), sound_item()]);
        rule(id)
            .assert_fails_at(&Evidence::legacy().with_items(kind, twins.clone()), &[pointer; 2]);
        let cut_short = Evidence::legacy().with_broken_listing(kind, &[twins]);
        rule(id).assert_skips(&cut_short, Skip::InsufficientData);
    }
    let nameless = Evidence::legacy().with_broken_listing(Prompts, &[json!([{}])]);
    rule("prompts_names_unique").assert_fails_at(&nameless, &["/name"]);
}

#[test]
fn icons_are_judged_in_every_list() {
    let table = r#"
        {"icons": null} =>
        {"icons": {}} => icons_valid /icons
        {"icons": [1, {}]} => icons_valid /icons/0 /icons/1/src
        {"icons": [{"src": "javascript:a"}, {"src": "http:///a"}]} => icons_valid /icons/0/src /icons/1/src
        {"icons": [{"src": "data:image/png;base64,AAA"}]} => icons_valid /icons/0/src
        {"icons": [{"src": "data:text/html;base64,AAAA"}]} => icons_valid /icons/0/src
        {"icons": [{"src": "http://a", "mimeType": "png", "theme": "x"}]} => icons_valid /icons/0/mimeType /icons/0/theme
        {"icons": [{"src": "http://a", "sizes": ["048x48"]}]} => icons_valid /icons/0/sizes/0
    "#;
    for kind in ListKind::ALL {
        assert_table(&Evidence::legacy(), kind, table);
    }
}

#[test]
fn resources_and_templates() {
    let shared = r#"
        7 => names_present
        {"name": " "} => names_present /name
        {"title": 1, "description": null} => description_present /description titles_present /title
        {"mimeType": ""} => mime_types_valid /mimeType
        {"mimeType": null, "annotations": null, "size": null, "_meta": 1} =>
        {"annotations": []} => annotations_valid /annotations
        {"annotations": {"lastModified": "today"}} => annotations_valid /annotations/lastModified
        {"annotations": {"priority": 2, "audience": ["all"]}} => annotations_valid /annotations/priority /annotations/audience/0
    "#;
    let resources = r#"
        {"uri": "no scheme"} => uris_valid /uri
        {"uri": null, "size": -1} => sizes_valid /size uris_valid /uri
        {"size": "5"} => sizes_valid /size
        {"size": 0.5} => sizes_valid /size
    "#;
    let templates = r#"
        {"uriTemplate": "a/{user-id}"} => uri_templates_valid /uriTemplate
        {"uriTemplate": 1} => uri_templates_valid /uriTemplate
    "#;
    assert_table(&Evidence::legacy(), Resources, &[shared, resources].concat());
    assert_table(&Evidence::modern(), ResourceTemplates, &[shared, templates].concat());
}

#[test]
fn prompts() {
    let table = r#"
        null => names_unique
        {"name": 1} => names_unique /name
        {"title": "", "description": []} => description_present /description titles_present /title
        {"arguments": null} =>
        {"arguments": {}} => argument_names_present /arguments
        {"arguments": [1, {"description": "A"}]} => argument_names_present /arguments/0 /arguments/1/name
        {"arguments": [{"name": "a", "required": "yes"}]} => arguments_documented /arguments/0/description /arguments/0/required
        {"arguments": [{"name": "a", "description": "A"}, {"name": "a", "description": "A"}]} => argument_names_unique /arguments/0/name /arguments/1/name
    "#;
    assert_table(&Evidence::legacy(), Prompts, table);
}
