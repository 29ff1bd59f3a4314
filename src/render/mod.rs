//! A report as text. The terminal, Markdown and JUnit draw one outline. All of it is pure.

mod badge;
pub mod inert;
mod junit;
mod markdown;
mod outline;
pub mod rule_text;
mod sarif;
mod terminal;

pub use badge::badge;
pub use junit::{junit, junit_failure, junit_of_fleet};
pub use markdown::{markdown, markdown_failure, markdown_of_fleet, release_notes};
pub use outline::{MarkdownOptions, prose, statement, subject_of};
pub use sarif::{Accepted, MOST_SARIF_RUNS, SarifOptions, closing_run, sarif, sarif_of_fleet};
pub use terminal::{terminal_of, terminal_of_fleet};

pub use crate::text::inert_json as json;

#[cfg(test)]
pub fn terminal(report: &crate::report::Report) -> String {
    terminal_of(report, false)
}

#[cfg(test)]
mod tests {
    //! The outputs that people read, and hostile text in every format.

    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag};
    use serde_json::{Value, json};

    use super::*;
    use crate::evidence::Skip;
    use crate::gate::{Baseline, Thresholds, apply};
    use crate::report::samples::{FAIL, HURTS, PASS, Row, text};
    use crate::report::{FailOn, Report};
    use crate::rules::Severity::{Critical, High, Low, Medium};
    use crate::spec::ListKind;

    const DESCRIBED: &str = "tools_description_present_in_all";

    /// Each holds `evil`, and each would do something if it were printed as it is.
    const HOSTILE: [&str; 12] = [
        "@evil @org/evil",
        "evil#1 GH-1evil evil/repo#2",
        "[evil](https://evil.example) ![evil](//evil.example/x.png)",
        "www.evil.example evil@example.com <https://evil.example>",
        "<img src=evil> </details> <!-- evil -->",
        "` @evil `` @evil ``` @evil",
        "\\`@evil\\",
        "x|evil|\n|-|-|\n\n# evil.\r\n---",
        "\n::error::evil\u{2028}::stop-commands::evil ##[error]evil",
        "\u{1b}]8;;evil\u{7}\u{1b}[2J\u{9b}2J\u{202e}evil",
        "**evil** _evil_ ~~evil~~ $evil$ :evil_face: &#64;evil [^evil]",
        "(`@evil`)(\"@evil\"). `",
    ];

    fn gated(mut report: Report, baseline: Baseline, thresholds: Thresholds) -> Report {
        apply(&mut report, &baseline, &thresholds);
        report
    }

    fn regression() -> Report {
        let changes = [
            ("server_name_present", Critical, PASS, PASS),
            ("server_title_present", Medium, FAIL, PASS),
            ("server_icons_present", Low, FAIL, FAIL),
            (DESCRIBED, High, PASS, FAIL),
            ("tools_title_present_in_all", Low, Err(Skip::NotApplicable), FAIL),
            ("tools_names_unique", Critical, PASS, Err(Skip::InsufficientData)),
            ("tools_annotations_present", Medium, PASS, Err(Skip::NotApplicable)),
            ("readiness_2026_server_discover", Critical, FAIL, FAIL),
        ];
        let package =
            [("package_resolves", Critical, PASS), ("package_license_declared", Medium, FAIL)];
        let unscored = [("client_old_debt", Medium, FAIL)];
        let old = Report::sample(&changes.map(|(id, severity, then, _)| (id, severity, then)))
            .and_unscored(&unscored);
        let new = Report::sample(&changes.map(|(id, severity, _, now)| (id, severity, now)))
            .and_unscored(&unscored)
            .and_harm(DESCRIBED)
            .and_tool_findings(
                DESCRIBED,
                &["alerts", "forecast", "geocode", "history", "radar", "tides", "wind"],
                "description: expected text, found nothing.",
            );
        gated(
            new.and_package(&package),
            Baseline::Found(Box::new(old.and_package(&package))),
            Thresholds {
                fail_on_new: Some(FailOn::Harm),
                max_drop: Some(2.0),
                ..Thresholds::default()
            },
        )
    }

    fn first_run() -> Report {
        gated(
            Report::sample(&[
                ("server_name_present", Critical, PASS),
                ("server_icons_present", Low, FAIL),
                (DESCRIBED, High, FAIL),
            ])
            .and_harm(DESCRIBED),
            Baseline::Missing { path: "mcpscore-baseline.json".into(), first_run: true },
            Thresholds { min_score: Some(50), max_drop: Some(0.0), ..Thresholds::default() },
        )
    }

    fn partial_against_python() -> Report {
        let report = Report::sample(&[("server_name_present", Critical, PASS)]);
        let old = Report { ruleset: None, ..report.clone() };
        gated(report.and_partial(), Baseline::Found(Box::new(old)), Thresholds::default())
    }

    fn plain_terminal(report: &Report) -> String {
        anstream::adapter::strip_str(&terminal(report)).to_string()
    }

    #[test]
    fn reports_read_as_in_the_snapshots() {
        for (name, report) in [
            ("regression", regression()),
            ("first_run", first_run()),
            ("partial", partial_against_python()),
        ] {
            insta::assert_snapshot!(format!("terminal_{name}"), plain_terminal(&report));
            let comment = markdown(&report, &MarkdownOptions::default());
            insta::assert_snapshot!(format!("markdown_{name}"), comment);
        }
    }

    /// The rule `mixed` finds harm on one tool, and has advice for another.
    fn mixed(fail_on: FailOn) -> Report {
        let mut report = Report::sample(&[("wordy", Critical, FAIL), ("mixed", Low, FAIL)])
            .and_tool_findings("wordy", &["chatty"], "Too long.")
            .and_tool_findings("mixed", &["broken", "plain"], "Odd.");
        let harm = &mut report.findings.as_mut().unwrap()[1];
        (harm.effect, harm.hurts) = (Some(crate::rules::Effect::Breaks), Some(HURTS.into()));
        gated(
            report,
            Baseline::NotAsked,
            Thresholds { fail_on: Some(fail_on), ..Default::default() },
        )
    }

    #[test]
    fn harm_leads_and_advice_is_folded_unless_it_failed_the_gate() {
        for (level, is_blamed) in [(FailOn::Harm, false), (FailOn::AtLeast(High), true)] {
            let report = mixed(level);
            let page = markdown(&report, &MarkdownOptions::default());
            let (open, folded) = page.split_once("<details>").unwrap();
            for text in [open, &plain_terminal(&report)] {
                assert!(text.contains("broken") && text.contains(HURTS), "{text}");
                assert_eq!((text.contains("chatty"), text.contains("plain")), (is_blamed, false));
                assert!(!is_blamed || text.find("broken") < text.find("chatty"), "{text}");
            }
            assert!(folded.contains("`plain`") && terminal_of(&report, true).contains("plain"));

            let xml = junit(&report);
            assert!(xml.contains(&format!(r#"message="{HURTS} "#)), "{xml}");
            assert!(xml.find(r#"type="breaks""#).unwrap() < xml.find("chatty").unwrap(), "{xml}");
            assert_eq!(xml.contains(r#"type="CRITICAL""#), is_blamed, "{xml}");

            let log: Value =
                serde_json::from_str(&sarif(&report, &SarifOptions::default())).unwrap();
            let results = log["runs"][0]["results"].as_array().unwrap();
            let levels = Vec::from_iter(results.iter().map(|result| &result["level"]));
            assert_eq!(levels, ["error", "warning", "note"]);
        }
    }

    #[test]
    fn old_findings_are_unfolded_when_they_fail_the_gate() {
        let report = Report::sample(&[("old", Low, FAIL)]).and_harm("old");
        let is_open = |thresholds| {
            let report =
                gated(report.clone(), Baseline::Found(Box::new(report.clone())), thresholds);
            markdown(&report, &MarkdownOptions::default()).contains("### Already failing")
        };
        assert!(is_open(Thresholds { fail_on: Some(FailOn::Harm), ..Thresholds::default() }));
        assert!(!is_open(Thresholds { fail_on_new: Some(FailOn::Harm), ..Thresholds::default() }));
    }

    #[test]
    fn an_audit_that_could_not_run_shows_its_cause() {
        let options = MarkdownOptions {
            notices: vec!["This change lowers min_score.".into()],
            details_url: "https://example.com/runs/1".parse().ok(),
            ..MarkdownOptions::default()
        };
        let cause = text("the server exited with status 1\n\nError: no module named app");
        insta::assert_snapshot!("markdown_failure", markdown_failure(&cause, &options));
    }

    /// A stored report can put `payload` wherever the format allows free text.
    fn report_of(payload: &str) -> Report {
        fn fill(value: &mut Value, payload: &str) {
            const FREE: &str = "target name version message rule_name suggested_fix partial_reason \
                            negotiated_version path waived hurts";
            match value {
                Value::Array(items) => items.iter_mut().for_each(|item| fill(item, payload)),
                Value::Object(members) => {
                    for (key, member) in members {
                        if FREE.split(' ').any(|free| free == key) {
                            *member = payload.into();
                        }
                        fill(member, payload);
                    }
                }
                _ => {}
            }
        }
        let mut report =
            json!(regression().and_partial().and_listing_error(ListKind::Tools, 1, -1));
        let location = json!({"path": "", "line": 1, "end_line": 2});
        let findings = report["findings"].as_array_mut().unwrap();
        findings.iter_mut().for_each(|finding| finding["location"] = location.clone());
        let waived = findings.iter().position(|finding| finding["rule_id"] == DESCRIBED).unwrap();
        findings[waived]["waived"] = "".into();
        report["diff"]["resolved_findings"] = json!([findings[waived]]);
        let change = |kind, class, text| {
            json!({"kind": kind, "name": "", "class": class, "code": payload, "pointer": payload,
            "message": "", "location": location, "text": text})
        };
        report["diff"]["surface_changes"] = json!([
            change("tool", "breaking", Value::Null),
            change("prompt", "review", json!({"old": "", "new": payload})),
            change("prompt", "review", json!({"old": payload, "new": ""})),
            change("resource", "compatible", Value::Null),
        ]);
        fill(&mut report, payload);
        report["gate"]["reasons"] = json!([payload]);
        report["gate"]["notes"] = json!([payload]);
        serde_json::from_value(report).unwrap()
    }

    /// Everything but text and code spans, and all the text outside code spans.
    fn structure_and_text(page: &str) -> (Vec<String>, String) {
        let (mut structure, mut outside) = (Vec::new(), String::new());
        for event in Parser::new_ext(page, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
            match event {
                Event::Code(_) => {}
                Event::Text(text) => outside += &text,
                other => structure.push(format!("{other:?}")),
            }
        }
        (structure, outside)
    }

    #[test]
    fn hostile_text_stays_inside_code_spans_and_changes_no_structure() {
        let page = |payload: &str| {
            let options = MarkdownOptions {
                notices: vec![text(payload)],
                refresh_command: Some(text(payload)),
                ..Default::default()
            };
            let one_line = text(&payload.replace('\n', " "));
            markdown(&report_of(payload), &options) + "\n" + &markdown_failure(&one_line, &options)
        };
        let (harmless, _) = structure_and_text(&page("harmless"));
        for payload in HOSTILE {
            let page = page(payload);
            let (structure, outside) = structure_and_text(&page);
            assert_eq!(structure, harmless, "{payload:?}");
            assert!(!outside.contains(['@', '#', '`', '<', '[', '\\', '$', '_']), "{outside}");
            assert!(!outside.contains("evil.example") && !outside.contains("GH-"), "{outside}");
            assert!(page.contains("evil") && !page.contains("<!--"), "{page}");
        }
    }

    #[test]
    fn hostile_paths_make_no_link_of_their_own() {
        let root = "https://example.com/blob/feed/";
        let options = MarkdownOptions { source_url: root.parse().ok(), ..Default::default() };
        let ours = regex::Regex::new(&format!("^{root}[A-Za-z0-9%/._-]+#L1-L2$")).unwrap();
        let mut links = 0;
        for (first, second) in
            HOSTILE.iter().flat_map(|first| HOSTILE.map(|second| (first, second)))
        {
            let page = markdown(&report_of(&format!("{first}]({second}")), &options);
            for event in Parser::new_ext(&page, Options::all()) {
                match event {
                    Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                        assert!(ours.is_match(&dest_url), "{dest_url}");
                        links += 1;
                    }
                    Event::Html(html) | Event::InlineHtml(html) => assert!(!html.contains("evil")),
                    Event::Text(text) => assert!(!text.contains(['@', '#', '[', '<']), "{text}"),
                    _ => {}
                }
            }
        }
        assert!(links > 0);
    }

    #[test]
    fn hostile_text_moves_no_cursor_and_commands_no_runner() {
        let colours = regex::Regex::new("\u{1b}\\[[0-9;]*m").unwrap();
        let harmless = terminal(&report_of("harmless"));
        for payload in HOSTILE {
            let shown = terminal(&report_of(payload));
            assert_eq!(colours.find_iter(&shown).count(), colours.find_iter(&harmless).count());
            assert_eq!(shown.lines().count(), harmless.lines().count(), "{payload:?}");
            for line in colours.replace_all(&shown, "").lines() {
                assert!(!line.contains(|c: char| c.is_control() || c == '\u{202e}'), "{line:?}");
                assert!(!line.trim_start().starts_with("::") && !line.contains("##["), "{line:?}");
            }
        }
    }

    #[test]
    fn endless_text_is_cut() {
        let report = report_of(&"é".repeat(100_000));
        let longest =
            |report| plain_terminal(report).lines().map(|line| line.chars().count()).max();
        let mut unchanged = report.clone();
        unchanged.diff.as_mut().unwrap().surface_changes.clear();
        assert!(longest(&unchanged) < Some(700), "{:?}", longest(&unchanged));
        // A change has a name, a sentence, a code and a path on one line.
        assert!(longest(&report) < Some(1300), "{:?}", longest(&report));
        let comment = markdown(&report, &MarkdownOptions::default());
        assert!(comment.len() <= 64_000 && comment.contains("Already failing"));
    }

    #[test]
    fn a_long_page_loses_its_least_important_entries_and_counts_them() {
        let ids = (0..60).map(|number| &*format!("old_{number}").leak());
        let rows = |last| -> Vec<Row> {
            ids.clone().map(|id| (id, Critical, FAIL)).chain([("late", Low, last)]).collect()
        };
        let baseline = Baseline::Found(Box::new(Report::sample(&rows(PASS))));
        let report =
            gated(Report::sample(&rows(FAIL)).and_harm("late"), baseline, Thresholds::default());
        let within =
            |max_bytes| markdown(&report, &MarkdownOptions { max_bytes, ..Default::default() });

        let page = within(1500);
        let left_out = 60 - page.matches("`old_").count();
        assert!(page.contains("`late`") && page.contains("</details>\n\nAudit of "), "{page}");
        assert!(left_out < 60 && page.contains(&format!("… {left_out} left out")), "{page}");
        for max_bytes in (0..9000).step_by(211) {
            let page = within(max_bytes);
            assert!(page.len() <= max_bytes && (page.is_empty() || page.ends_with('\n')));
        }
    }

    #[test]
    fn every_format_draws_a_section_that_it_knows_nothing_of() {
        use outline::{Outcome, Place, Row, Section, name};
        let section = |place| {
            let row = Row::case("tool " + name(&"@a\n<b>".into()), Outcome::Skipped("Slow".into()));
            Section { place, ..Section::new("Slow tools", [row.over([Row::item("3 s")])]) }
        };
        let plain =
            |place| anstream::adapter::strip_str(&terminal::paragraph(&section(place))).to_string();
        assert_eq!(plain(Place::Open), "Slow tools (1)\n  - tool @a\\n<b>\n    - 3 s\n");
        assert_eq!(plain(Place::Folded), "Slow tools (1)\n");
        let page = markdown::fit(&[(); 3].map(|()| vec![section(Place::Open)]), 1000);
        assert_eq!(page, "\n### Slow tools (1)\n\n- tool `@a\\n<b>`\n  - 3 s\n");
        let xml = junit::document([junit::suite(&section(Place::Open), None)]);
        assert!(
            xml.contains(r#"name="tool @a\n&lt;b&gt;" classname="mcpscore.slow_tools""#),
            "{xml}"
        );
    }

    /// Hostile pieces in any order, among markup and arbitrary characters.
    fn hostile_text() -> impl Strategy<Value = String> {
        let piece = prop_oneof![
            prop::sample::select(HOSTILE.to_vec()).prop_map(str::to_owned),
            r#"\]\]>|</failure>|<!\[CDATA\[|&#0;|"/>|\{0\}|%0A|[\x00\x0c\x{85}\x{fffe}\x{ffff}]"#,
            "(?s).{1,4}",
        ];
        prop::collection::vec(piece, 1..5).prop_map(|pieces| format!("evil{}", pieces.concat()))
    }

    proptest! {
        #![proptest_config(crate::support::seeded(32))]

        #[test]
        fn any_text_stays_text_in_every_format(payload in hostile_text()) {
            let (report, harmless) = (report_of(&payload), report_of("harmless"));
            let page = |report| markdown(report, &MarkdownOptions::default());
            prop_assert_eq!(structure_and_text(&page(&report)).0, structure_and_text(&page(&harmless)).0);
            prop_assert_eq!(terminal(&report).lines().count(), terminal(&harmless).lines().count());
            prop_assert_eq!(badge(&[&report], false), badge(&[&harmless], false));

            let (document, xml) = (json(&report), junit(&report));
            prop_assert_eq!(serde_json::from_str::<Value>(&document).unwrap(), json!(report));
            let marks = |xml: &str| ['<', '"'].map(|mark| xml.matches(mark).count());
            prop_assert_eq!(marks(&xml), marks(&junit(&harmless)));
            prop_assert!(!xml.contains(['\u{fffe}', '\u{ffff}']), "{}", xml);

            let log = |report| sarif(report, &SarifOptions::default());
            let results = |report| {
                let log: Value = serde_json::from_str(&log(report)).unwrap();
                log["runs"][0]["results"].as_array().unwrap().len()
            };
            prop_assert_eq!(results(&report), results(&harmless));

            for output in [plain_terminal(&report), page(&report), document, xml, log(&report)] {
                for line in output.split('\n') {
                    let acts = |c: char| c.is_control() || c == '\u{202e}';
                    prop_assert!(!line.contains(acts) && !line.contains("##["), "{:?}", line);
                    prop_assert!(!line.trim_start().starts_with("::"), "{:?}", line);
                }
            }
        }
    }
}
