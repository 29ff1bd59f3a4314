//! Narrows a finding about an argument to that argument's line.

use std::collections::HashMap;
use std::path::Path;

use crate::locate::Lines;
use crate::report::Finding;
use crate::support::files;

const LONGEST_DEFINITION: usize = 2_000;

/// Reads each file once.
pub(super) struct Arguments<'r> {
    pub root: &'r Path,
    pub read: HashMap<String, Vec<String>>,
}

impl Arguments<'_> {
    /// None if the item's own lines do not declare it, as with a schema that is defined elsewhere.
    pub fn line_of(&mut self, finding: &Finding, item: &Lines) -> Option<Lines> {
        let pointer = finding.pointer.unescaped();
        let mut names =
            pointer.strip_prefix("/inputSchema")?.split("/properties/").skip(1).peekable();
        names.peek()?;
        let lines = self.read.entry(item.path.clone()).or_insert_with(|| {
            let text = files::read_source(&self.root.join(&item.path)).unwrap_or_default();
            text.lines().map(str::to_owned).collect()
        });
        let line = names.try_fold(item.line, |from, name| {
            let name = name.split('/').next()?;
            let mut numbers = (from..=item.end_line).take(LONGEST_DEFINITION);
            numbers.find(|at| lines.get(*at as usize - 1).is_some_and(|it| declares(it, name)))
        })?;
        (line > item.line).then(|| Lines { path: item.path.clone(), line, end_line: line })
    }
}

/// As a key, a typed parameter or a builder's first argument, at the start of the line.
fn declares(line: &str, name: &str) -> bool {
    let rest = line.trim_start().trim_start_matches(['"', '\'']).strip_prefix(name);
    let is_key =
        rest.is_some_and(|it| it.trim_start_matches(['"', '\'', '?', ' ']).starts_with(':'));
    // A tool has these itself, as plain strings.
    let is_text = rest.and_then(|it| it.split_once(':')).is_some_and(|(_, it)| {
        it.trim().is_empty() || it.trim_start().starts_with(['"', '\'', '`'])
    });
    (is_key && !is_text) || line.contains(&format!("(\"{name}\","))
}
