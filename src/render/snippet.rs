//! The source of a finding, as the terminal shows it.

use std::collections::HashSet;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::outline::LONGEST_SENTENCE;
use crate::report::{Location, Sources};
use crate::text::Untrusted;

const LONGEST_LINE: usize = 110;

/// Shows the lines of a place once, and from then on only names it.
pub(super) struct Snippets<'r> {
    sources: &'r Sources,
    shown: HashSet<(Untrusted, u32)>,
}

impl<'r> Snippets<'r> {
    pub fn new(sources: &'r Sources) -> Self {
        Self { sources, shown: HashSet::new() }
    }

    /// `path:line`, from the repository's root, as one line that nothing acts on.
    pub fn name(&self, location: &Location) -> String {
        let path = self.sources.repository_path(location);
        format!("{}:{}", path.shortened(LONGEST_SENTENCE).terminal(), location.line)
    }

    pub fn of(&mut self, location: &Location) -> Vec<String> {
        let mut lines = vec![format!("    --> {}", self.name(location))];
        let place = (location.path.clone(), location.line);
        if let Some(excerpt) = self.sources.excerpts.get(&place)
            && self.shown.insert(place)
        {
            lines.extend(drawn(excerpt, location.line).lines().map(|line| format!("    {line}")));
        }
        lines
    }
}

fn drawn(excerpt: &[Untrusted], line: u32) -> String {
    let lines: Vec<_> =
        excerpt.iter().map(|line| line.shortened(LONGEST_LINE).terminal()).collect();
    let Some(first) = lines.first() else { return String::new() };
    let marked = first.len() - first.trim_start().len()..first.len();
    let source = lines.join("\n");
    let snippet = Snippet::source(&source)
        .line_start(line as usize)
        .fold(false)
        .annotation(AnnotationKind::Primary.span(marked));
    Renderer::styled().render(&[Group::with_level(Level::WARNING).element(snippet)])
}
