//! Picks the few files worth parsing, by searching their text.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use aho_corasick::AhoCorasick;

use super::Wanted;
use super::facts::File;
use super::labels::squash;
use super::sources;
use super::syntax::{Language, Spelling};
use crate::report::SubjectKind;

/// Longer names are not searched for: they come from the server, and the search grows with them.
const MAX_NAME_BYTES: usize = 300;
const ITEM_WORDS: [&str; 8] =
    ["tool", "Tool", "TOOL", "prompt", "Prompt", "resource", "Resource", "inputSchema"];
const SERVER_MARKS: [&str; 9] = [
    "McpServer(",
    "McpServer.",
    "MCPServer(",
    "FastMCP(",
    "mcp.NewServer(",
    "new Server(",
    "ServerInfo {",
    "ServerInfo::new",
    "serverInfo(",
];

/// Each way to read a name as a mount's prefix and the rest.
pub(super) fn prefix_splits(name: &str) -> impl Iterator<Item = (&str, &str)> {
    name.match_indices(['_', '-', '.', '/']).take(3).map(|(at, _)| (&name[..at], &name[at + 1..]))
}

fn searcher(patterns: BTreeSet<String>) -> Option<AhoCorasick> {
    let usable = patterns.iter().filter(|p| (1..=MAX_NAME_BYTES).contains(&p.len()));
    AhoCorasick::builder().ascii_case_insensitive(true).build(usable).ok()
}

/// Whether a match stands between two bytes that `fits` accepts.
fn occurs(searcher: &AhoCorasick, text: &str, fits: impl Fn(u8, u8) -> bool) -> bool {
    let byte = |at: usize| text.as_bytes().get(at).copied().unwrap_or(b' ');
    searcher
        .find_overlapping_iter(text)
        .any(|m| fits(byte(m.start().wrapping_sub(1)), byte(m.end())))
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Parses the files that spell a name, then those that use a constant which holds one.
pub(super) fn parse_relevant(
    root: &Path,
    code: &[(String, Language)],
    wanted: &[Wanted],
) -> Vec<File> {
    let mut names = HashSet::new();
    for item in wanted {
        names.insert(item.name.as_str());
        names.extend(item.uri.as_deref());
    }
    let rests: HashSet<_> =
        names.iter().flat_map(|n| prefix_splits(n)).map(|(_, rest)| rest).collect();
    let forms = |name: &&str| [(*name).to_owned(), squash(name), squash(name) + "async"];
    let (Some(whole), Some(unprefixed)) = (
        searcher(names.iter().flat_map(forms).collect()),
        searcher(rests.iter().map(|rest| (*rest).to_owned()).collect()),
    ) else {
        return Vec::new();
    };
    let wants_server = wanted.iter().any(|item| item.kind == SubjectKind::Server);
    let is_relevant = |text: &str, language| {
        // Without quotes, a name matters only as a function or a key beside a registration.
        let registers =
            language != Language::Go && ITEM_WORDS.iter().any(|word| text.contains(word));
        let fits = |before: u8, after: u8| {
            let quoted = before == after && b"\"'`".contains(&after);
            quoted || (registers && !is_word(before) && b"(<:,)".contains(&after))
        };
        let mounts = || text.contains(".mount(") || text.contains(".import_server(");
        occurs(&whole, text, fits)
            || (language == Language::Python
                && (mounts() || (registers && occurs(&unprefixed, text, fits))))
            || (wants_server && SERVER_MARKS.iter().any(|mark| text.contains(mark)))
    };
    let (mut files, mut unparsed) = (Vec::new(), Vec::new());
    for (path, language) in code {
        match sources::read(root, path) {
            Some(text) if is_relevant(&text, *language) => {
                files.push(File::parse(path, *language, text))
            }
            Some(_) => unparsed.push((path, *language)),
            None => {}
        }
    }
    let holders = files.iter().flat_map(|file| &file.constants).filter(|constant| {
        matches!(&constant.value, Some(Spelling::Literal(value)) if names.contains(value.as_str()))
    });
    let holders: BTreeSet<_> = holders
        .filter_map(|c| {
            if c.is_shared() {
                Some(c.name.clone())
            } else {
                Some(format!("{}.{}", c.owner.as_ref()?, c.name))
            }
        })
        .collect();
    let Some(holders) = searcher(holders).filter(|found| found.patterns_len() > 0) else {
        return files;
    };
    for (path, language) in unparsed {
        let uses = |text: &String| occurs(&holders, text, |a, b| !is_word(a) && !is_word(b));
        files.extend(
            sources::read(root, path).filter(uses).map(|text| File::parse(path, language, text)),
        );
    }
    files
}
