//! The words of each language, by concept, and the search for them.
//!
//! A line of a lexicon reads `concept: term, term`. `{a|b}` spells alternatives, and a final `*`
//! lets the word go on.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::concepts::{self, Concepts};
use super::normalise::{is_in_word, normalise};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    /// Paths, tags and the like, which belong to a sentence in any language.
    Any,
    English,
    Other(&'static str),
}

static LATIN: LazyLock<Lexicon> = LazyLock::new(|| {
    Lexicon::build(&[
        (Language::Any, include_str!("lexicon/any.txt")),
        (Language::English, include_str!("lexicon/en.txt")),
        (Language::Other("de"), include_str!("lexicon/de.txt")),
        (Language::Other("es"), include_str!("lexicon/es.txt")),
        (Language::Other("fr"), include_str!("lexicon/fr.txt")),
        (Language::Other("it"), include_str!("lexicon/it.txt")),
        (Language::Other("pt"), include_str!("lexicon/pt.txt")),
    ])
});
/// Built only for a catalog that needs it.
static OTHER_SCRIPTS: LazyLock<Lexicon> = LazyLock::new(|| {
    Lexicon::build(&[
        (Language::Other("ar"), include_str!("lexicon/ar.txt")),
        (Language::Other("hi"), include_str!("lexicon/hi.txt")),
        (Language::Other("ja"), include_str!("lexicon/ja.txt")),
        (Language::Other("ko"), include_str!("lexicon/ko.txt")),
        (Language::Other("ru"), include_str!("lexicon/ru.txt")),
        (Language::Other("zh"), include_str!("lexicon/zh.txt")),
    ])
});

/// A longer run of letters is words with their spaces removed.
const LONGEST_WORD: usize = 24;

pub struct Term {
    pub concepts: Concepts,
    pub language: Language,
    is_stem: bool,
}

struct Lexicon {
    searcher: AhoCorasick,
    terms: Vec<Term>,
}

/// Every term in normalised `text`, overlapping ones included.
pub fn terms_in(text: &str) -> Vec<(Range<usize>, &'static Term)> {
    let text = text.replace('\n', " ");
    let has_other_script = text.contains(|c: char| c >= '\u{400}' && c.is_alphabetic());
    let lexicons = [Some(&*LATIN), has_other_script.then(|| &*OTHER_SCRIPTS)];
    let mut found = Vec::new();
    for lexicon in lexicons.into_iter().flatten() {
        let matches = lexicon.searcher.find_overlapping_iter(&text);
        let terms = matches.map(|hit| (hit.range(), &lexicon.terms[hit.pattern()]));
        found.extend(terms.filter(|(span, term)| term.stands_at(&text, span)));
    }
    found
}

impl Lexicon {
    fn build(sources: &[(Language, &str)]) -> Self {
        let (mut spellings, mut terms) = (Vec::new(), Vec::new());
        for &(language, source) in sources {
            for (names, list) in source.lines().filter_map(|line| line.split_once(": ")) {
                let concepts = concepts::named(names);
                for entry in list.split(", ") {
                    let is_stem = entry.ends_with('*');
                    spell_out("", entry, &mut spellings);
                    terms.resize_with(spellings.len(), || Term { concepts, language, is_stem });
                }
            }
        }
        let mut builder = AhoCorasick::builder();
        // The other kinds search faster, but take longer to build than a catalog takes to read.
        builder.kind(Some(AhoCorasickKind::NoncontiguousNFA)).prefilter(false);
        Self { searcher: builder.build(spellings).expect("the lexicon is small"), terms }
    }
}

fn spell_out(start: &str, rest: &str, spellings: &mut Vec<String>) {
    let group = rest.split_once('{').and_then(|(head, tail)| Some((head, tail.split_once('}')?)));
    let Some((head, (choices, tail))) = group else {
        return spellings.push(normalise(&[start, rest].concat()));
    };
    choices
        .split('|')
        .for_each(|choice| spell_out(&[start, head, choice].concat(), tail, spellings));
}

impl Term {
    fn stands_at(&self, text: &str, span: &Range<usize>) -> bool {
        let (before, found, after) = (&text[..span.start], &text[span.clone()], &text[span.end..]);
        if found == "@" {
            let host = after.chars().take(64).take_while(|c| is_in_word(*c) || "-.".contains(*c));
            return before.ends_with(is_in_word) && host.skip(1).any(|c| c == '.');
        }
        // A dot file is no part of a host name.
        let joins_before =
            found.starts_with(|c| is_in_word(c) || c == '.') && before.ends_with(is_in_word);
        let joins_after = found.ends_with(is_in_word) && after.starts_with(is_in_word);
        // Arabic writes articles and conjunctions as part of the next word.
        let takes_prefix = self.language == Language::Other("ar") && found.len() > 6;
        if (!joins_before || takes_prefix) && (!joins_after || self.is_stem) {
            return true;
        }
        let letters = |bytes: &mut dyn Iterator<Item = u8>| {
            bytes.take(LONGEST_WORD).take_while(u8::is_ascii_lowercase).count()
        };
        self.language == Language::English
            && found.len() > 3
            && letters(&mut before.bytes().rev()) + found.len() + letters(&mut after.bytes())
                > LONGEST_WORD
    }
}
