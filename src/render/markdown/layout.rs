//! Sections, and how they are shortened to fit.

/// Lines shown under each entry, tried in turn until the text fits.
const LINES_SHOWN: [usize; 3] = [10, 3, 1];

/// A titled list. One with no entries is not shown.
pub(super) struct Section {
    title: &'static str,
    folded: bool,
    /// Whole list items, worst first.
    entries: Vec<String>,
}

impl Section {
    pub fn open(title: &'static str, entries: impl IntoIterator<Item = String>) -> Self {
        Self { title, folded: false, entries: entries.into_iter().collect() }
    }

    pub fn folded(title: &'static str, entries: impl IntoIterator<Item = String>) -> Self {
        Self { folded: true, ..Self::open(title, entries) }
    }
}

pub(super) fn fold(title: &str, content: &str) -> String {
    format!("\n<details><summary>{title}</summary>\n\n{content}\n</details>\n")
}

/// A list item with the first `most` of its lines below it.
pub(super) fn entry(title: &str, lines: &[String], most: usize) -> String {
    let lines: String = capped(lines, most).map(|line| format!("  - {line}\n")).collect();
    format!("- {title}\n{lines}")
}

/// A bar ends a cell even in a code span, and parsers differ on a backslash before one.
pub(super) fn table_row(first: String, others: impl Iterator<Item = String>) -> String {
    let cells = [first].into_iter().chain(others).map(|cell| cell.replace('|', r"\u{7c}"));
    format!("| {} |\n", cells.collect::<Vec<_>>().join(" | "))
}

/// The first `most`, and then a count of the rest.
pub(super) fn capped(lines: &[String], most: usize) -> impl Iterator<Item = String> {
    let rest = (lines.len() > most).then(|| format!("… and {} more", lines.len() - most));
    lines.iter().take(most).cloned().chain(rest)
}

/// `sections` makes them with at most so many lines an entry. What is folded gives up its lines
/// and then its entries before anything open loses a line.
pub(super) fn fit(
    head: &str,
    sections: impl Fn(usize) -> Vec<Section>,
    foot: &str,
    max_bytes: usize,
) -> String {
    let versions = LINES_SHOWN.map(|most| -> (Vec<Section>, Vec<Section>) {
        sections(most).into_iter().partition(|section| !section.folded)
    });
    let page = |open: &[Section], folded: &[Section], kept| {
        format!("{head}{}{foot}", body(open.iter().chain(folded), kept))
    };
    let fits =
        |open: &[Section], folded: &[Section], kept| page(open, folded, kept).len() <= max_bytes;
    let count = |sections: &[Section]| sections.iter().map(|s| s.entries.len()).sum::<usize>();
    let [.., (least_open, least_folded)] = &versions;
    let mut open = versions.iter().map(|(open, _)| open);
    let open = open.find(|open| fits(open, least_folded, count(open))).unwrap_or(least_open);
    let mut folded = versions.iter().map(|(_, folded)| folded);
    if let Some(folded) = folded.find(|folded| fits(open, folded, usize::MAX)) {
        return page(open, folded, usize::MAX);
    }
    let counts: Vec<usize> = (0..count(open) + count(least_folded)).collect();
    let fitting = counts.partition_point(|kept| fits(open, least_folded, *kept));
    whole_lines(page(open, least_folded, fitting.saturating_sub(1)), max_bytes)
}

/// The first `kept` entries of all sections, and a count of the rest.
fn body<'s>(sections: impl Iterator<Item = &'s Section>, mut kept: usize) -> String {
    let mut text = String::new();
    for Section { title, folded, entries } in sections.filter(|s| !s.entries.is_empty()) {
        let (total, shown) = (entries.len(), entries.len().min(kept));
        kept -= shown;
        let mut list = entries[..shown].concat();
        if shown < total {
            list += &format!("- … {} left out for length\n", total - shown);
        }
        let title = format!("{title} ({total})");
        text += &if *folded { fold(&title, &list) } else { format!("\n### {title}\n\n{list}") };
    }
    text
}

/// Cuts between lines, since half a code span would set its text free.
pub(super) fn whole_lines(mut text: String, max_bytes: usize) -> String {
    if text.len() > max_bytes {
        let last_break = text.as_bytes()[..max_bytes].iter().rposition(|byte| *byte == b'\n');
        text.truncate(last_break.map_or(0, |index| index + 1));
    }
    text
}
