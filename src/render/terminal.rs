//! Draws the outline for a person, a paragraph for each section.

use std::collections::HashSet;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use super::outline::{
    self, Format, Kind, Mark, MarkdownOptions, Place, Row, Section, Source, Span, Text, Tone, View,
    fleet, sentence,
};
use crate::report::{Fleet, Report};
use crate::text::Untrusted;

const MOST_LINES: usize = 5;
/// Of more servers, only those that failed are shown in full.
const MOST_IN_FULL: usize = 10;
const LONGEST_SOURCE_LINE: usize = 110;
/// In bytes, after the indent. A word diff breaks only between its runs.
const LONGEST_DIFF_LINE: usize = 596;

/// Always coloured: write it through `anstream`, which strips the colours off a terminal.
pub fn terminal_of(report: &Report, is_verbose: bool) -> String {
    Vec::from_iter(sections_of(report, is_verbose).iter().map(paragraph)).join("\n")
}

fn sections_of(report: &Report, is_verbose: bool) -> Vec<Section> {
    let options = MarkdownOptions::default();
    let mut view = View::new(report, Format::Terminal, &options);
    (view.most_lines, view.is_verbose) = (MOST_LINES, is_verbose);
    let mut sections = outline::sections(&view);
    if view.is_brief() {
        let foot = sections.extract_if(.., |section| section.place == Place::Foot);
        let foot = Section::untitled(Vec::from_iter(foot.flat_map(|section| section.rows)));
        sections.push(Section { place: Place::Foot, ..foot });
    }
    sections
}

/// An entry that several servers share, as the modes of one do, is shown under the first.
pub fn terminal_of_fleet(servers: &Fleet, is_verbose: bool) -> String {
    let (is_few, mut shown) = (servers.reports.len() <= MOST_IN_FULL, HashSet::new());
    let in_full = servers.reports.iter().filter(|report| is_few || report.failed_its_gate());
    let in_full = in_full.map(|report| {
        let (mut sections, mut repeats) = (sections_of(report, is_verbose), 0);
        for section in sections.iter_mut().filter(|it| it.place == Place::Open) {
            let before = section.rows.len();
            section.rows.retain(|row| row.kind != Kind::Item || shown.insert(wording(row)));
            repeats += before - section.rows.len();
        }
        sections.retain(|section| !section.rows.is_empty());
        let same = Row::aside(format!("It also has {repeats} of the entries above."));
        sections.splice(
            1.min(sections.len())..1.min(sections.len()),
            (repeats > 0).then(|| Section::untitled([same])),
        );
        let own = Vec::from_iter(sections.iter().map(paragraph)).join("\n");
        drawn(&fleet::banner(report.label()).text) + "\n" + &own
    });
    Vec::from_iter(in_full.chain(fleet::ending(servers).iter().map(paragraph))).join("\n")
}

pub(super) fn paragraph(section: &Section) -> String {
    let Section { title, tone, place, header, rows, total } = section;
    let (mut lines, mut tree) = (Vec::new(), Vec::new());
    let depth = usize::from(!title.is_empty());
    lines.extend((depth > 0).then(|| paint(*tone, &format!("{title} ({total})"))));
    if *place != Place::Folded {
        flatten(header.as_slice(), depth, &mut tree);
        flatten(rows, depth.max(usize::from(header.is_some())), &mut tree);
    }
    let (widths, mut shown) = (widths(&tree), HashSet::new());
    for (depth, row) in tree {
        let indent = "  ".repeat(depth);
        // An item that stands under nothing is a paragraph of its own.
        if row.kind == Kind::Item && depth == 0 && !lines.is_empty() {
            lines.push(String::new());
        }
        let text = match row.kind {
            _ if !row.cells.is_empty() => aligned(row, indent.len(), &widths),
            Kind::Item if depth > 0 => format!("- {}", drawn(&row.text)),
            Kind::Rest => drawn(&row.text) + " (--json lists all)",
            _ => drawn(&row.text),
        };
        lines.push(paint(row.tone, &format!("{indent}{text}")));
        let source = row.source.iter().flat_map(|it| source(it, shown.insert((&it.path, it.line))));
        for below in row.below.iter().map(drawn).chain(source) {
            lines.extend(below.lines().map(|line| format!("{indent}  {line}")));
        }
    }
    lines.join("\n") + "\n"
}

/// With all that is below it.
fn wording(row: &Row) -> Vec<String> {
    let mut tree = Vec::new();
    flatten(std::slice::from_ref(row), 0, &mut tree);
    tree.into_iter().flat_map(|(_, row)| row.below.iter().chain([&row.text])).map(drawn).collect()
}

fn flatten<'s>(rows: &'s [Row], depth: usize, tree: &mut Vec<(usize, &'s Row)>) {
    for row in rows {
        tree.push((depth, row));
        flatten(&row.rows, depth + 1, tree);
    }
}

fn width(text: &Text) -> usize {
    text.plain().chars().count()
}

/// Of each column, over the rows that have columns. The indent counts towards the first.
fn widths(tree: &[(usize, &Row)]) -> Vec<usize> {
    let mut widths = Vec::new();
    for (depth, row) in tree.iter().filter(|(_, row)| !row.cells.is_empty()) {
        widths.resize(widths.len().max(row.cells.len() + 1), 0);
        let own = [2 * depth + width(&row.text)].into_iter().chain(row.cells.iter().map(width));
        widths.iter_mut().zip(own).for_each(|(widest, own)| *widest = own.max(*widest));
    }
    widths
}

fn aligned(row: &Row, indent: usize, widths: &[usize]) -> String {
    let cells = [&row.text].into_iter().chain(&row.cells).enumerate().map(|(column, cell)| {
        let taken = width(cell) + if column == 0 { indent } else { 0 };
        let padding = " ".repeat(if column < row.cells.len() { widths[column] - taken } else { 0 });
        match &cell.0[..] {
            [Span::Toned(tone, text)] => paint(*tone, &(drawn(text) + &padding)),
            _ => drawn(cell) + &padding,
        }
    });
    Vec::from_iter(cells).join("  ")
}

fn paint(tone: Tone, text: &str) -> String {
    let style = match tone {
        Tone::Plain => Style::new(),
        Tone::Strong | Tone::Key => Style::new().bold(),
        Tone::Dim | Tone::Lapsed => Style::new().dimmed(),
        Tone::Bad => AnsiColor::Red.on_default().bold(),
        Tone::Doubtful => AnsiColor::Yellow.on_default().bold(),
        Tone::Good => AnsiColor::Green.on_default().bold(),
        Tone::Hint => AnsiColor::Cyan.on_default(),
    };
    format!("{style}{text}{style:#}")
}

fn drawn(text: &Text) -> String {
    let span = |span: &Span| match span {
        Span::Toned(tone, text) => paint(*tone, &drawn(text)),
        Span::Edits(runs) => edits(runs),
        other => Text::from(other.clone()).plain(),
    };
    text.0.iter().map(span).collect()
}

/// The bar keeps a CI runner from reading the start of a line as a command.
fn edits(runs: &[(Mark, Untrusted)]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for (mark, run) in runs {
        let text = mark.around(run.terminal());
        let run = match mark {
            // With the bracket of a removal after it, `##` would start a command.
            Mark::Kept if text.ends_with("##") => text + " ",
            Mark::Kept => text,
            Mark::Removed => paint(Tone::Bad, &text),
            Mark::Added => paint(Tone::Good, &text),
        };
        match lines.last_mut().filter(|line| line.len() + run.len() <= LONGEST_DIFF_LINE) {
            Some(line) => *line += &run,
            None => lines.push(format!("| {run}")),
        }
    }
    lines.join("\n")
}

/// The lines of a place are shown once, and from then on it is only named.
fn source(Source { path, line, excerpt }: &Source, is_first: bool) -> Vec<String> {
    let mut shown = vec![format!("--> {}:{line}", sentence(path).plain())];
    let lines =
        Vec::from_iter(excerpt.iter().map(|it| it.shortened(LONGEST_SOURCE_LINE).terminal()));
    if let Some(first) = lines.first().filter(|_| is_first) {
        let marked = first.len() - first.trim_start().len()..first.len();
        let snippet = Snippet::source(lines.join("\n"))
            .line_start(*line as usize)
            .fold(false)
            .annotation(AnnotationKind::Primary.span(marked));
        shown
            .push(Renderer::styled().render(&[Group::with_level(Level::WARNING).element(snippet)]));
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::TextChange;

    #[test]
    fn a_word_diff_reads_without_colours_and_acts_on_nothing() {
        let change = TextChange { old: "Get it".into(), new: "Get \u{1b}[2J ##[x]".into() };
        let plain = anstream::adapter::strip_str(&edits(&outline::word_diff(&change))).to_string();
        assert_eq!(plain, r"| Get [-it-]{+\u{1b}[2J ## [x]+}");
    }
}
