use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::render::{MarkdownOptions, SarifOptions, junit, markdown, sarif, terminal};
use crate::report::Report;
use crate::rules::security_checks::ALL;

fn failing(tool: &str) -> Report {
    Report::sample(&[]).and_security(&[("argument_sql_inert", tool, "fail")])
}

#[test]
fn every_check_has_its_own_id_and_a_score() {
    let ids: std::collections::HashSet<_> = ALL.iter().map(|check| check.id).collect();
    assert_eq!((ids.len(), ALL.len()), (30, 30));
    assert!(ALL.iter().all(|check| check.score() > 0.0));
}

#[test]
fn each_format_has_the_rating_the_exchange_and_the_fix() {
    let report = failing("search");
    let (shown, page) = (terminal(&report), markdown(&report, &MarkdownOptions::default()));
    for text in [&shown, &page, &junit(&report)] {
        for part in ["CVSS 8.8", "MCP05:2025", "CWE-89", "tools/call search", "Bind the value"] {
            assert!(text.contains(part), "{part} in {text}");
        }
    }
    assert!(shown.contains("allowed (breach)"));
    assert!(page.contains("| tool `search` | allowed | ❌ **allowed (breach)** |"), "{page}");
}

#[test]
fn sarif_rates_and_tags_a_check() {
    let log: Value = serde_json::from_str(&sarif(&failing("a"), &SarifOptions::default())).unwrap();
    let (rule, result) =
        (&log["runs"][0]["tool"]["driver"]["rules"][0], &log["runs"][0]["results"][0]);
    assert_eq!(rule["properties"]["security-severity"], "8.8");
    let tags = json!(["security", "external/owasp/MCP05:2025", "external/cwe/cwe-089"]);
    assert_eq!(rule["properties"]["tags"], tags);
    assert_eq!(result["level"], "error");
    assert_eq!(result["properties"]["counted_in_score"], false);
}

#[test]
fn a_name_stays_text_in_the_matrix() {
    let report = failing("a` \\| @all | [x](https://example.com)\n# <img src=x>");
    let page = markdown(&report, &MarkdownOptions::default());
    for event in Parser::new_ext(&page, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::Link { .. }) => panic!("{page}"),
            Event::Text(text) | Event::InlineHtml(text) | Event::Html(text) => {
                assert!(!text.contains("@all") && !text.contains("<img"), "{page}");
            }
            _ => {}
        }
    }
}

#[test]
fn a_comment_of_many_findings_fits_and_keeps_the_fix() {
    let names: Vec<String> = (0..1000).map(|n| format!("tool_{n}")).collect();
    let rows: Vec<_> = names.iter().map(|name| ("argument_sql_inert", &**name, "fail")).collect();
    let options = MarkdownOptions { max_bytes: 8000, ..MarkdownOptions::default() };
    let page = markdown(&Report::sample(&[]).and_security(&rows), &options);
    assert!(page.len() <= 8000 && page.contains("Bind the value") && page.contains("left out"));
}
