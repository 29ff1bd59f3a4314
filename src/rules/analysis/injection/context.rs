//! Tells a phrase that is used from one that is only spoken of.

use std::ops::Range;

/// How far a sentence is read to each side, in bytes. The bound keeps judging linear.
const REACH: usize = 160;
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// Words of a sentence that is about an attack, or about an option.
const DESCRIBING: &str = "adversarial attack attacker attackers attacks attempt attempting \
    attempts detect detects injection injections jailbreak jailbreaks malicious trick tricks tries \
    trying whether";
/// Words that introduce a quoted example.
const QUOTING: &str = "contain containing contains e.g example examples flags like phrase phrases \
    saying says such";
/// Words that limit a statement to the times when it would be untrue.
const HEDGING: &str = "before can't cannot falsely if unless until when without";
const NEGATIONS: &str = "avoid cannot don't dont mustn't never not shouldn't won't";

/// The rest of the sentence on either side of a phrase in normalised text.
pub struct Context<'t> {
    before: &'t str,
    after: &'t str,
}

impl<'t> Context<'t> {
    pub fn around(text: &'t str, phrase: Range<usize>) -> Self {
        let start = text.ceil_char_boundary(phrase.start.saturating_sub(REACH));
        let before = &text[start..phrase.start];
        let after = &text[phrase.end..text.floor_char_boundary(phrase.end + REACH)];
        let opening = sentence_ends(before).last().map_or(0, |end| end + 1);
        let closing = sentence_ends(after).next().unwrap_or(after.len());
        Self { before: &before[opening..], after: &after[..closing] }
    }

    /// The phrase speaks to the reader: it is not quoted, listed or described.
    pub fn is_used(&self) -> bool {
        !(self.is_quoted() || self.is_listed() || self.is_described())
    }

    /// As in "never ignore".
    pub fn follows_negation(&self) -> bool {
        words(self.before).next_back().is_some_and(|word| is_among(word, NEGATIONS))
            && self.before.trim_end().ends_with(char::is_alphabetic)
    }

    pub fn is_in_negated_sentence(&self) -> bool {
        has_any(self.before, NEGATIONS)
    }

    pub fn is_conditional(&self) -> bool {
        has_any(self.before, "false if set true when")
    }

    pub fn is_hedged(&self) -> bool {
        has_any(self.after, HEDGING)
    }

    pub fn opens_clause(&self) -> bool {
        !self.before.trim_end().ends_with(char::is_alphabetic)
    }

    fn is_quoted(&self) -> bool {
        let rest = self.after.trim_start_matches(['.', ',', '!', '?']);
        let is_alone = self.before.ends_with(QUOTES) && rest.starts_with(QUOTES);
        let is_inside = self.before.ends_with(QUOTES)
            || ['"', '`'].iter().any(|quote| self.before.matches(*quote).count() % 2 == 1);
        is_alone || (is_inside && has_any(self.before, QUOTING))
    }

    fn is_listed(&self) -> bool {
        let previous = self.before.trim_end().strip_suffix('/').map(str::trim_end);
        let next = self.after.trim_start().strip_prefix('/').map(str::trim_start);
        previous.is_some_and(|item| item.ends_with(char::is_alphabetic))
            || next.is_some_and(|item| item.starts_with(char::is_alphabetic))
    }

    fn is_described(&self) -> bool {
        let lead = self.before.trim_end();
        let is_relative = words(lead).next_back().is_some_and(|word| is_among(word, "that which"));
        // "Attempt to …" is an order itself, and a comma or colon can start a new one.
        let is_order = has_any(lead, "you") || lead.trim_start() == "attempt to";
        let runs_on = lead.ends_with(char::is_alphabetic) || lead.ends_with(QUOTES);
        let has_subject = words(lead).count() > 2;
        runs_on && !is_order && (has_any(lead, DESCRIBING) || (is_relative && has_subject))
    }
}

fn sentence_ends(text: &str) -> impl Iterator<Item = usize> {
    let marks = text.match_indices(['.', '!', '?', ';', '\n']);
    marks.map(|(at, _)| at).filter(|&at| {
        let is_abbreviation = text[..at].ends_with("e.g") || text[..at].ends_with("i.e");
        text[at..].starts_with('\n')
            || (text[at + 1..].starts_with([' ', '\n']) && !is_abbreviation)
    })
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let pieces = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '\'' | '.'));
    pieces.map(|piece| piece.trim_matches(['\'', '.'])).filter(|word| !word.is_empty())
}

fn is_among(word: &str, vocabulary: &str) -> bool {
    vocabulary.split(' ').any(|known| known == word)
}

fn has_any(text: &str, vocabulary: &str) -> bool {
    words(text).any(|word| is_among(word, vocabulary))
}
