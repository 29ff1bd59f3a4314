//! Draws the outline as the pull-request comment and the job summary, shortened to fit.
//!
//! No untrusted text starts a line or stands in a heading or an HTML block. In a table it has no bar.

use super::inert;
use super::outline::{
    self, Format, Kind, Mark, MarkdownOptions, Place, Row, Section, Span, Text, Tone, View, fleet,
    name, release, summary,
};
use crate::report::{Fleet, Report, Vanished};
use crate::text::Untrusted;

/// Lines shown under each entry, tried in turn until the text fits.
const LINES_SHOWN: [usize; 3] = [10, 3, 1];
/// Less would cut a server's summary down to its heading.
const LEAST_BYTES_EACH: usize = 6000;
/// For the fold around a summary, or a count of what is left out.
const MARGIN: usize = 300;

/// A section that can give way.
struct List {
    title: &'static str,
    is_folded: bool,
    /// Whole list items, worst first.
    entries: Vec<String>,
}

/// What is folded gives up its lines and then its entries before anything open loses a line.
pub fn markdown(report: &Report, options: &MarkdownOptions) -> String {
    let mut view = View::new(report, Format::Markdown, options);
    let versions = LINES_SHOWN.map(|most_lines| {
        view.most_lines = most_lines;
        outline::sections(&view)
    });
    fit(&versions, options.max_bytes)
}

/// `versions` has the same sections, with ever fewer lines.
pub(super) fn fit(versions: &[Vec<Section>; 3], max_bytes: usize) -> String {
    let at = |place| versions[0].iter().filter(move |section| section.place == place);
    let head = blocks(at(Place::Head));
    let foot: String = at(Place::Foot).map(|section| format!("\n{}", blocks([section]))).collect();
    let [open, folded] = [Place::Open, Place::Folded].map(|place| {
        versions.each_ref().map(|sections| {
            let lists = sections.iter().filter(|section| section.place == place);
            let is_folded = place == Place::Folded;
            Vec::from_iter(lists.map(|it| List {
                title: it.title,
                is_folded,
                entries: entries(it),
            }))
        })
    });
    let page = |open: &[List], folded: &[List], kept| {
        format!("{head}{}{foot}", body(open.iter().chain(folded), kept))
    };
    let fits = |open: &[List], folded: &[List], kept| page(open, folded, kept).len() <= max_bytes;
    let count = |lists: &[List]| lists.iter().map(|list| list.entries.len()).sum::<usize>();
    let ([.., least_open], [.., least_folded]) = (&open, &folded);
    let open = open.iter().find(|open| fits(open, least_folded, count(open))).unwrap_or(least_open);
    if let Some(folded) = folded.iter().find(|folded| fits(open, folded, usize::MAX)) {
        return page(open, folded, usize::MAX);
    }
    let counts: Vec<usize> = (0..count(open) + count(least_folded)).collect();
    let fitting = counts.partition_point(|kept| fits(open, least_folded, *kept));
    whole_lines(page(open, least_folded, fitting.saturating_sub(1)), max_bytes)
}

/// The first `kept` entries of all lists, and a count of the rest.
fn body<'l>(lists: impl Iterator<Item = &'l List>, mut kept: usize) -> String {
    let mut text = String::new();
    for List { title, is_folded, entries } in lists {
        let (total, shown) = (entries.len(), entries.len().min(kept));
        kept -= shown;
        let mut list = entries[..shown].concat();
        if shown < total {
            list += &format!("- … {} left out for length\n", total - shown);
        }
        let title = format!("{title} ({total})");
        text += "\n";
        text += &if *is_folded { fold(&title, &list) } else { format!("### {title}\n\n{list}") };
    }
    text
}

/// Cuts between lines, since half a code span would set its text free.
fn whole_lines(mut text: String, max_bytes: usize) -> String {
    if text.len() > max_bytes {
        let last_break = text.as_bytes()[..max_bytes].iter().rposition(|byte| *byte == b'\n');
        text.truncate(last_break.map_or(0, |index| index + 1));
    }
    text
}

/// What changed for the users of these servers, whole however long it is.
pub fn release_notes<'r>(
    reports: impl IntoIterator<Item = &'r Report>,
    gone: &[Vanished],
) -> String {
    let sections =
        release::sections(reports, gone).into_iter().map(|section| match section.title {
            "" => entries(&section).concat(),
            title => format!("### {title}\n\n{}", entries(&section).concat()),
        });
    Vec::from_iter(sections).join("\n")
}

/// The summary of an audit that could not run.
pub fn markdown_failure(cause: &Untrusted, options: &MarkdownOptions) -> String {
    whole_lines(blocks(&summary::failure(cause, options)), options.max_bytes)
}

/// One verdict, one table, and then as many of the servers' summaries as fit.
pub fn markdown_of_fleet(servers: &Fleet, options: &MarkdownOptions) -> String {
    let mut text = blocks(&[summary::notices(options), fleet::heading(servers)]) + "\n";
    text += &blocks([&summary::remarks(servers.gate.as_ref(), Vec::new())]);
    let foot = format!("\n{}\n", drawn(&summary::details_link("", options)));
    let room = |text: &str| options.max_bytes.saturating_sub(text.len() + foot.len() + MARGIN);
    text += &fleet_table(servers, room(&text) / 2);
    let reports = fleet::reports(servers);
    for (index, report) in reports.iter().enumerate() {
        let left = reports.len() - index;
        if room(&text) < LEAST_BYTES_EACH + MARGIN {
            text += &format!("\nThe details of {left} more are in the JSON report.\n");
            break;
        }
        let max_bytes = (room(&text) / left).saturating_sub(MARGIN).max(LEAST_BYTES_EACH);
        let own = MarkdownOptions {
            max_bytes,
            notices: Vec::new(),
            details_url: None,
            ..options.clone()
        };
        let title = format!("<code>{}</code>", plain(report.label()).shortened(50).unescaped());
        text += &format!("\n{}", fold(&title, &markdown(report, &own)));
    }
    whole_lines(text + &foot, options.max_bytes)
}

fn fleet_table(servers: &Fleet, max_bytes: usize) -> String {
    let table = fleet::table(servers, |icon, server| icon + name(&plain(server)));
    let (header, rows) = (&table[0], &table[1..]);
    let figures = " --: |".repeat(header.cells.len() - 1);
    let mut text = format!("\n{}| --- | --- |{figures}\n", table_row(header));
    for (index, next) in rows.iter().map(table_row).enumerate() {
        if text.len() + next.len() > max_bytes {
            return text + &format!("\n… {} left out for length\n", rows.len() - index);
        }
        text += &next;
    }
    text
}

/// A name that can stand in a table and in HTML, since nothing in it has a meaning there.
fn plain(name: &Untrusted) -> Untrusted {
    let is_plain = |character: char| character.is_alphanumeric() || " ._-/".contains(character);
    Untrusted::of(&name.visible().replace(|character| !is_plain(character), "·"))
}

/// Sections that stay whole. A title folds one.
fn blocks<'s>(sections: impl IntoIterator<Item = &'s Section>) -> String {
    let blocks = sections.into_iter().filter_map(|section| {
        let gap = if section.rows.first()?.kind == Kind::Notice { "\n" } else { "" };
        let block = entries(section).join(gap);
        Some(if section.title.is_empty() { block } else { fold(section.title, &block) })
    });
    Vec::from_iter(blocks).join("\n")
}

fn fold(title: &str, content: &str) -> String {
    format!("<details><summary>{title}</summary>\n\n{content}\n</details>\n")
}

/// A table's header goes with its first row, so that it never stands alone.
fn entries(section: &Section) -> Vec<String> {
    let mut entries = Vec::from_iter(section.rows.iter().map(|row| match row.kind {
        _ if !row.cells.is_empty() => table_row(row),
        Kind::Heading => entry("## ", row),
        Kind::Notice => entry("> ", row),
        Kind::Toml => {
            let lines = String::from_iter(row.below.iter().map(|line| line.plain() + "\n"));
            format!("{}\n\n```toml\n{lines}```\n", drawn(&row.text))
        }
        Kind::Line if section.title.is_empty() => entry("", row),
        _ => entry("- ", row),
    }));
    if let Some((header, first)) = section.header.as_ref().zip(entries.first_mut()) {
        let (headings, rule) = match header.kind {
            Kind::Figures => (table_row(header).replacen("|  |", "| |", 1), "--:|"),
            _ => (table_row(header), "---|"),
        };
        first.insert_str(0, &format!("{headings}|---|{}\n", rule.repeat(header.cells.len())));
    }
    entries
}

fn entry(lead: &str, row: &Row) -> String {
    let below: String = row.below.iter().map(|line| format!("<br>{}", drawn(line))).collect();
    let indent = lead.len() - lead.trim_start().len() + 2;
    let rows: String =
        row.rows.iter().map(|row| entry(&format!("{:indent$}- ", ""), row)).collect();
    format!("{lead}{}{below}\n{rows}", drawn(&row.text))
}

/// A bar ends a cell even in a code span, and parsers differ on a backslash before one.
fn table_row(row: &Row) -> String {
    let cells = [&row.text].into_iter().chain(&row.cells);
    let cells = Vec::from_iter(cells.map(|cell| drawn(cell).replace('|', r"\u{7c}")));
    format!("| {} |\n", cells.join(" | "))
}

fn drawn(text: &Text) -> String {
    let span = |span: &Span| match span {
        Span::Words(words) => words.to_string(),
        Span::Id(id) => format!("`{id}`"),
        Span::Quoted(text, limit) => inert::code(text, *limit),
        Span::Prose(text, limit) => inert::prose(text, *limit),
        Span::Toned(Tone::Plain | Tone::Key | Tone::Dim, text) => drawn(text),
        Span::Toned(_, text) => {
            // Emphasis cannot start with a space.
            let text = drawn(text);
            let (spaces, words) = text.split_at(text.len() - text.trim_start().len());
            format!("{spaces}**{words}**")
        }
        Span::Link(text, address) => format!("[{}](<{address}>)", drawn(text)),
        Span::Edits(runs) => {
            let runs = runs.iter().map(|(mark, run)| match (mark, inert::trimmed_code(run)) {
                (Mark::Kept, code) => code,
                (Mark::Removed, code) => format!("<del>{code}</del>"),
                (Mark::Added, code) => format!("<ins>{code}</ins>"),
            });
            Vec::from_iter(runs).join(" ")
        }
    };
    text.0.iter().map(span).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::report::samples::{FAIL, PASS, text};
    use crate::report::{Diff, Location};
    use crate::rules::Severity::High;

    const RULE: &str = "tools_description_present_in_all";
    const ROOT: &str = "https://example.com/o/r/blob/feed/";

    fn change(name: &str, class: &str, message: &str) -> Value {
        json!({"kind": "tool", "name": name, "class": class, "code": "sample", "pointer": "",
        "message": message})
    }

    /// The tools `new`, `old` and `waived` have a finding each.
    fn report(changes: Vec<Value>) -> Report {
        let mut report = Report::sample(&[(RULE, High, FAIL)]).and_harm(RULE).and_tool_findings(
            RULE,
            &["new", "old", "waived"],
            "Undescribed.",
        );
        let findings = report.findings.as_mut().unwrap();
        findings[0].location = Some(Location { path: "src/a.ts".into(), line: 3, end_line: 5 });
        findings[2].waived = Some("Goes in 3.0".into());
        let new_findings = vec![findings[0].clone()];
        let surface_changes = serde_json::from_value(changes.into()).unwrap();
        Report { diff: Some(Diff { new_findings, surface_changes, ..Diff::default() }), ..report }
    }

    fn options() -> MarkdownOptions {
        MarkdownOptions {
            source_url: ROOT.parse().ok(),
            refresh_command: Some("mcpscore --write-baseline b.json".into()),
            ..MarkdownOptions::default()
        }
    }

    #[test]
    fn each_item_is_named_once_under_its_worst_line() {
        let mut reworded = change("reworded", "review", "The description changed.");
        reworded["text"] = json!({"old": "Finds a city.", "new": "Finds every city."});
        let mut report = report(vec![
            change("new", "compatible", "It was added."),
            change("wider", "compatible", "It has a new optional input."),
            reworded,
            change("strict", "review", "A hint changed."),
            change("strict", "breaking", "An input is required."),
        ]);
        let diff = report.diff.as_mut().unwrap();
        let mut resolved = diff.new_findings[0].clone();
        resolved.subject.name = Some("mended".into());
        diff.resolved_findings.push(resolved);
        let notices = vec!["This change lowers min_score.".into()];
        let page = markdown(&report, &MarkdownOptions { notices, ..options() });
        for name in ["new", "old", "waived", "wider", "reworded", "strict", "mended"] {
            assert_eq!(page.matches(&format!("tool `{name}`")).count(), 1, "{name}: {page}");
        }
        insta::assert_snapshot!(page);
    }

    #[test]
    fn no_path_leads_a_link_out_of_the_source_root() {
        let link = |path: &str| {
            let mut report = report(Vec::new());
            report.findings.as_mut().unwrap()[0].location.as_mut().unwrap().path = text(path);
            let page = markdown(&report, &options());
            let (_, rest) = page.split_once(ROOT)?;
            Some(rest.split_once('>').unwrap().0.to_owned())
        };
        assert_eq!(
            link("a b/&period;\\#?>).ts").unwrap(),
            "a%20b/%26period%3B%5C%23%3F%3E%29.ts#L3-L5"
        );
        for path in ["../../evil", "a/../../evil", "//evil.example", "https://evil.example", ""] {
            assert_eq!(link(path), None, "{path}");
        }
    }

    #[test]
    fn the_worst_items_keep_their_room() {
        let many =
            |class| (0..3000).map(move |n| change(&format!("{class}_{n}"), class, "Changed."));
        let last = change("zzz", "breaking", "Gone.");
        let changes = many("compatible").chain(many("review")).chain([last]).collect();
        let page = markdown(&report(changes), &options());
        assert!(page.len() <= 64_000 && page.contains("`zzz`") && page.contains("`review_0`"));
        assert!(!page.contains("`compatible_") && page.contains("… 3000 left out"));
        assert!(page.contains("--write-baseline"));
    }

    #[test]
    fn folded_entries_cost_an_open_one_no_line() {
        let broken = (0..8).map(|n| change("tool", "breaking", &format!("Break {n}.")));
        let mild = (0..3000).map(|n| change(&format!("mild_{n}"), "compatible", "Changed."));
        let page = markdown(&report(broken.chain(mild).collect()), &options());
        assert!(page.contains("Break 7.") && page.contains("left out for length"));
    }

    #[test]
    fn a_refresh_is_advised_only_for_a_stale_baseline_and_a_whole_audit() {
        let advises = |report: &Report| markdown(report, &options()).contains("--write-baseline");
        let first_run = Report::sample(&[(RULE, High, PASS)]);
        assert!(advises(&first_run) && advises(&report(Vec::new())));
        assert!(!advises(&report(Vec::new()).and_partial()));
        assert!(!advises(&Report { diff: Some(Diff::default()), ..first_run }));
    }
}
