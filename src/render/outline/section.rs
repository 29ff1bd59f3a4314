//! Sections and rows: all that a format gets to draw.

use super::text::{Text, Tone};
use crate::text::Untrusted;

/// One without rows is not shown.
#[derive(Default)]
pub struct Section {
    /// Without one, the rows stand for themselves.
    pub title: &'static str,
    pub tone: Tone,
    pub place: Place,
    /// The headings of the columns, if the rows are a table.
    pub header: Option<Row>,
    /// Worst first.
    pub rows: Vec<Row>,
    /// How many there were before any was left out.
    pub total: usize,
}

/// In the order of reading. Where room is short, only the two in the middle give way.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    #[default]
    Head,
    Open,
    /// Behind its title.
    Folded,
    Foot,
}

#[derive(Default)]
pub struct Row {
    pub kind: Kind,
    /// Of the whole line.
    pub tone: Tone,
    pub text: Text,
    /// The columns after `text`.
    pub cells: Vec<Text>,
    /// Further lines of the same row.
    pub below: Vec<Text>,
    pub rows: Vec<Row>,
    pub source: Option<Source>,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    /// Of a list.
    #[default]
    Item,
    Line,
    Heading,
    Notice,
    /// TOML to copy, in the lines below the text. They are ours, with any server text escaped.
    Toml,
    /// The count of rows that only the JSON report has.
    Rest,
    /// The header of a table of numbers. Its first column has no heading.
    Figures,
}

/// The lines that a row is about.
pub struct Source {
    /// From the repository's root.
    pub path: Untrusted,
    pub line: u32,
    pub excerpt: Vec<Untrusted>,
}

/// A row as a test case.
#[derive(Default)]
pub enum Outcome {
    #[default]
    Passed,
    /// The type of the failure, and its message.
    Failed(&'static str, Text),
    Skipped(Text),
    NotRun(Text),
}

impl Section {
    pub fn new(title: &'static str, rows: impl IntoIterator<Item = Row>) -> Self {
        let rows = Vec::from_iter(rows);
        Self { title, tone: Tone::Strong, total: rows.len(), rows, ..Self::default() }
    }

    pub fn untitled(rows: impl IntoIterator<Item = Row>) -> Self {
        Self::new("", rows)
    }

    pub fn under(self, header: Row) -> Self {
        Self { header: Some(header), ..self }
    }

    /// Else it has the place that the order of sections gives it.
    pub fn folded_if(self, is_minor: bool) -> Self {
        if is_minor { Self { place: Place::Folded, ..self } } else { self }
    }
}

impl Row {
    pub fn new(kind: Kind, text: impl Into<Text>) -> Self {
        Self { kind, text: text.into(), ..Self::default() }
    }

    pub fn item(text: impl Into<Text>) -> Self {
        Self::new(Kind::Item, text)
    }

    pub fn line(text: impl Into<Text>) -> Self {
        Self::new(Kind::Line, text)
    }

    pub fn aside(text: impl Into<Text>) -> Self {
        Self { tone: Tone::Dim, ..Self::line(text) }
    }

    pub fn case(name: impl Into<Text>, outcome: Outcome) -> Self {
        Self { outcome, ..Self::item(name) }
    }

    pub fn columns(cells: impl IntoIterator<Item = impl Into<Text>>) -> Self {
        let mut cells = cells.into_iter().map(Into::<Text>::into);
        let first = Self::line(cells.next());
        Self { cells: cells.collect(), ..first }
    }

    pub fn over(mut self, rows: impl IntoIterator<Item = Self>) -> Self {
        self.rows.extend(rows);
        self
    }
}

/// The first `most`, and then a count of the rest, for which no row is made.
pub fn capped<T>(
    all: impl IntoIterator<Item = T>,
    most: usize,
    row: impl Fn(T) -> Row,
) -> Vec<Row> {
    let mut all = all.into_iter();
    let mut rows: Vec<Row> = all.by_ref().take(most).map(row).collect();
    let more = all.count();
    let rest = || Row { kind: Kind::Rest, ..Row::aside(format!("… and {more} more")) };
    rows.extend((more > 0).then(rest));
    rows
}
