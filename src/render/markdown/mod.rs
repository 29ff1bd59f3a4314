//! The pull-request comment and the job summary.
//!
//! No untrusted text starts a line or stands in a heading or an HTML block. In a table it has no bar.

mod changes;
mod clients;
mod fleet;
mod head;
mod layout;
mod lines;
mod refresh;
mod rules;
mod security;
mod smoke;
#[cfg(test)]
mod tests;

use url::Url;

pub use fleet::markdown_of_fleet;

use super::inert::code;
use super::outline::{self, LONGEST_SENTENCE};
use crate::report::Report;
use crate::text::Untrusted;
use layout::{Section, whole_lines};
use lines::Writer;

const MOST_CAUSE_LINES: usize = 30;

#[derive(Clone, Debug)]
pub struct MarkdownOptions {
    /// The text is never longer. Leave room for whatever you add to it.
    pub max_bytes: usize,
    /// Sentences to read before anything else, such as that the config was loosened.
    pub notices: Vec<Untrusted>,
    /// Where the whole report is, such as the workflow run.
    pub details_url: Option<Url>,
    /// Where the source root is shown, at the commit that was audited.
    pub source_url: Option<Url>,
    /// The shell command that writes the baseline anew.
    pub refresh_command: Option<Untrusted>,
    /// The baseline was read at a pull request's base, so a refresh counts only once it is merged.
    pub baseline_is_at_base: bool,
}

impl Default for MarkdownOptions {
    /// Fits a comment, with room for its marker.
    fn default() -> Self {
        Self {
            max_bytes: 64_000,
            notices: Vec::new(),
            details_url: None,
            source_url: None,
            refresh_command: None,
            baseline_is_at_base: false,
        }
    }
}

pub fn markdown(report: &Report, options: &MarkdownOptions) -> String {
    let head = head::notices(options) + &head::verdict(report);
    let foot = format!(
        "{}{}\n{}Rules: {}.{}\n",
        head::folded_scores(report),
        refresh::advice(report, options),
        head::subject(report),
        outline::tally(report),
        details_link(options)
    );
    let sections = |most_lines| sections(&Writer::new(report, options, most_lines));
    layout::fit(&head, sections, &foot, options.max_bytes)
}

/// In the order of reading, which is also the order in which they keep their room.
/// A new kind of result gets a file that makes a [`Section`], and a place in this list.
fn sections(writer: &Writer) -> Vec<Section> {
    let [broken, to_review, compatible] = changes::sections(writer);
    vec![
        security::failed(writer),
        broken,
        smoke::failed(writer.report),
        to_review,
        clients::table(writer.report),
        security::matrix(writer.report),
        rules::lost(writer),
        rules::unasked(writer),
        rules::fixed(writer),
        rules::failed(writer),
        rules::uncounted(writer),
        rules::waived(writer),
        security::waived(writer),
        compatible,
        rules::dropped(writer),
        smoke::skipped(writer.report),
        security::skipped(writer.report),
        security::planned(writer.report),
    ]
}

/// The summary of an audit that could not run.
pub fn markdown_failure(cause: &Untrusted, options: &MarkdownOptions) -> String {
    let mut text = format!(
        "{}## ❌ mcpscore: The audit could not run\n\nNothing was judged, so no gate passed.{}\n\n",
        head::notices(options),
        details_link(options)
    );
    let lines: Vec<Untrusted> = cause.lines().collect();
    for line in lines.iter().take(MOST_CAUSE_LINES) {
        text += &format!("- {}\n", code(line, LONGEST_SENTENCE));
    }
    if lines.len() > MOST_CAUSE_LINES {
        text += &format!("- … and {} more lines\n", lines.len() - MOST_CAUSE_LINES);
    }
    whole_lines(text, options.max_bytes)
}

fn details_link(options: &MarkdownOptions) -> String {
    options.details_url.iter().map(|url| format!(" [Full report](<{url}>)")).collect()
}
