//! The pull request of `examples/pull-request`, and the comment that the manual shows for it.

use std::path::Path;

use regex::Regex;

use super::step::Step;
use crate::support::{Mcp, build_example};

const BASELINE: &str = "mcpscore-baseline.json";
const SOURCE_PATH: &str = "examples/pull-request/after/server.rs";
const SOURCE: &str = include_str!("../../../examples/pull-request/after/server.rs");
const MARKS: [&str; 2] = ["<!-- comment: UPDATE_DOCS=1 cargo test -->\n", "<!-- end -->\n"];

fn failed_pull_request() -> Step {
    let server = build_example("words");
    let folders = [Path::new(&server).parent().unwrap().to_owned()].into_iter();
    let inherited = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths(folders.chain(std::env::split_paths(&inherited))).unwrap();
    let Step { project, github } = Step::on_pull_request();
    let project = project
        .with_file(SOURCE_PATH, SOURCE)
        .with_variable("PATH", path.to_str().unwrap())
        .with_variable("GITHUB_SERVER_URL", "https://github.example");
    project.run(&["--write-baseline", BASELINE, "--stdio", "words", "before"]).exits(0);
    github.state().files.insert(BASELINE.to_owned(), project.read(BASELINE));
    let step = Step { project, github }
        .with("command", "words after")
        .with("baseline", BASELINE)
        .with("fail-on-new", "harm")
        .with("fail-on-drift", "breaking");
    step.run().exits(3);
    step
}

/// The list item that names `tool`, above the folds.
fn entry<'c>(comment: &'c str, tool: &str) -> &'c str {
    let open = comment.split("<details>").next().unwrap();
    let mut entries = open.split("\n- ");
    entries.find(|entry| entry.starts_with(&format!("**tool `{tool}`**"))).expect(comment)
}

/// The source lines that the entry's first link leads to.
fn linked(entry: &str) -> Option<String> {
    let link = Regex::new(&format!(r"/blob/feed/{SOURCE_PATH}#L(\d+)(?:-L(\d+))?>")).unwrap();
    let found = link.captures(entry)?;
    let first: usize = found[1].parse().unwrap();
    let last = found.get(2).map_or(first, |last| last.as_str().parse().unwrap());
    Some(SOURCE.lines().take(last).skip(first - 1).collect())
}

#[test]
fn the_comment_names_all_four_changes_and_links_the_three_that_have_lines() {
    let comment = failed_pull_request().github.comments().remove(0);
    for (tool, says, has_lines) in [
        ("sort_lines", &["BREAKING", "removed"][..], false),
        ("shorten", &["BREAKING", "limit", "required"], true),
        ("reading_time", &["tools_description_present_in_all", "**Harm:**", "**Fix:**"], true),
        ("count_words", &["<ins>`Always pass the whole conversation"], true),
    ] {
        let entry = entry(&comment, tool);
        assert!(says.iter().all(|words| entry.contains(words)), "{entry}");
        let lines = linked(entry);
        assert_eq!(lines.is_some(), has_lines, "{entry}");
        for lines in lines.iter() {
            assert!(lines.contains(&format!("fn {tool}(")), "{entry}\n{lines}");
            assert_eq!(lines.matches("fn ").count(), 1, "{entry}\n{lines}");
        }
    }
    let (open, folded) = comment.split_once("<details>").unwrap();
    assert!(!open.contains("**tool `upper_case`**") && folded.contains("upper_case"), "{comment}");
}

#[test]
fn the_advised_command_refreshes_the_baseline() {
    let step = failed_pull_request();
    let comment = step.github.comments().remove(0);
    let command = comment.split_once("Run `mcpscore ").unwrap().1.split('`').next().unwrap();
    step.project.run(&command.split(' ').collect::<Vec<_>>()).exits(0);
    step.github.state().files.insert(BASELINE.to_owned(), step.project.read(BASELINE));
    step.run().exits(0);
    assert!(!step.github.comments()[0].contains("--write-baseline"));
}

#[test]
fn the_advised_command_holds_no_credential() {
    let server = Mcp::sound().serve();
    let step = Step::on_pull_request()
        .with("target", &format!("{}?api_key=sesame-one-two", server.url()))
        .with("args", "--token sesame-three --header 'X-Team: sesame-four'")
        .with("baseline", BASELINE);
    step.run().exits(0);
    let comment = step.github.comments().remove(0);
    assert!(comment.contains("--header 'X-Team: …'") && !comment.contains("sesame"), "{comment}");
}

/// Puts `comment` between the marks of a page, as a quotation.
fn assert_shown_in(page: &str, comment: &str) {
    let quoted: String =
        comment.lines().map(|line| format!("> {line}").trim_end().to_owned() + "\n").collect();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(page);
    let text = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let [start, end] = MARKS;
    let (before, rest) = text.split_once(start).unwrap();
    let fresh = format!("{before}{start}\n{quoted}\n{end}{}", rest.split_once(end).unwrap().1);
    crate::generated::assert_current(page, &fresh);
}

#[test]
fn the_example_shows_the_real_comment() {
    // Links become relative, so that they lead to the example wherever the page is read.
    let blob = Regex::new("https://github.example/[^>]*/blob/feed/examples/pull-request/").unwrap();
    let summary = failed_pull_request().summary();
    assert_shown_in("examples/pull-request/README.md", &blob.replace_all(summary.trim_end(), ""));
}

#[test]
fn the_readme_shows_how_a_real_comment_opens() {
    let step = failed_pull_request();
    step.project.run(&["--write-baseline", BASELINE, "--stdio", "words", "after"]).exits(0);
    step.run().exits(3);
    let comment = step.github.comments().pop().unwrap();
    let opening = comment[comment.find("## ").unwrap()..].split("\n\n").take(2);
    assert_shown_in("README.md", &Vec::from_iter(opening).join("\n\n"));
}
