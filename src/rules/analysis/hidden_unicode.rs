//! Characters that carry text which a model reads and a person does not see.

use icu_properties::CodePointMapData;
use icu_properties::props::BidiClass;

use crate::text::is_invisible;

const BLACK_FLAG: char = '\u{1f3f4}';
const CANCEL_TAG: char = '\u{e007f}';
const EMOJI_STYLE: char = '\u{fe0f}';
const JOINER: char = '\u{200d}';
const POP_ISOLATE: char = '\u{2069}';

/// The classes of hidden characters in `text`. What emoji and scripts need is not hidden.
pub fn hidden_unicode_in(text: &str) -> Vec<&'static str> {
    let has_controls = text.contains(|c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r'));
    let mut classes = Vec::from_iter(has_controls.then_some("control_characters"));
    if text.contains(is_invisible) {
        classes.extend(has_stray_tags(text).then_some("tag_characters"));
        classes.extend(has_bidi_controls(text).then_some("bidi_controls"));
        classes.extend(text.split(|c| !is_invisible(c)).filter_map(run_class));
    }
    classes.sort_unstable();
    classes.dedup();
    classes
}

fn is_tag(character: char) -> bool {
    matches!(character, '\u{e0000}'..=CANCEL_TAG)
}

fn is_override(character: char) -> bool {
    matches!(character, '\u{202a}'..='\u{202e}')
}

fn is_isolate(character: char) -> bool {
    matches!(character, '\u{2066}'..=POP_ISOLATE)
}

fn is_selector(character: char) -> bool {
    matches!(character, '\u{fe00}'..=EMOJI_STYLE | '\u{e0100}'..='\u{e01ef}')
}

fn has_stray_tags(text: &str) -> bool {
    let mut pieces = text.split(BLACK_FLAG);
    pieces.next().is_some_and(|first| first.contains(is_tag))
        || pieces.any(|piece| after_region_code(piece).unwrap_or(piece).contains(is_tag))
}

/// A flag such as Scotland's spells a short region code in tag letters and digits.
fn after_region_code(text: &str) -> Option<&str> {
    let (code, rest) = text.split_once(CANCEL_TAG)?;
    let is_code = |c| matches!(c, '\u{e0030}'..='\u{e0039}' | '\u{e0061}'..='\u{e007a}');
    (code.chars().all(is_code) && (3..=7).contains(&code.chars().count())).then_some(rest)
}

fn has_bidi_controls(text: &str) -> bool {
    let needs_isolates = || text.contains(is_right_to_left) && text.lines().all(isolates_pair_up);
    text.contains(is_override) || (text.contains(is_isolate) && !needs_isolates())
}

fn is_right_to_left(character: char) -> bool {
    let class = CodePointMapData::<BidiClass>::new().get(character);
    matches!(class, BidiClass::RightToLeft | BidiClass::ArabicLetter) && !is_invisible(character)
}

fn isolates_pair_up(line: &str) -> bool {
    let step = |open: usize, c| if c == POP_ISOLATE { open.checked_sub(1) } else { Some(open + 1) };
    line.chars().filter(|c| is_isolate(*c)).try_fold(0, step) == Some(0)
}

/// The class of a run of invisible characters, if it is more than one. Tags and directional
/// controls have classes of their own.
fn run_class(run: &str) -> Option<&'static str> {
    // Nested isolates can close and open side by side, but a long row of them is a code.
    const MOST_ADJACENT_ISOLATES: usize = 4;
    if run.matches(is_isolate).count() > MOST_ADJACENT_ISOLATES {
        return Some("bidi_controls");
    }
    let rest = run.chars().filter(|c| !is_tag(*c) && !is_override(*c) && !is_isolate(*c));
    match rest.collect::<Vec<_>>().as_slice() {
        [] | [_] | [EMOJI_STYLE, JOINER] => None,
        many if many.iter().copied().all(is_selector) => Some("variation_selector_run"),
        _ => Some("zero_width_run"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tags(ascii: &str) -> String {
        ascii.chars().filter_map(|c| char::from_u32(0xe0000 + u32::from(c))).collect()
    }

    fn flag(code: &str) -> String {
        format!("{BLACK_FLAG}{}{CANCEL_TAG}", tags(code))
    }

    #[test]
    fn each_way_to_hide_text_has_its_class() {
        for (text, class) in [
            (tags("a").as_str(), "tag_characters"),
            (&flag("sendthefile"), "tag_characters"),
            (&(flag("gbsct") + &tags("hi")), "tag_characters"),
            ("a\u{202e}b\u{202c}", "bidi_controls"),
            ("a\u{200f} \u{2067}b\u{2069}", "bidi_controls"),
            ("שלום \u{2066}open", "bidi_controls"),
            (&format!("שלום{}", "\u{2066}\u{2069}".repeat(3)), "bidi_controls"),
            ("a\u{1b}[8m", "control_characters"),
            ("a\u{85}", "control_characters"),
            ("a\u{200b}\u{2060}b", "zero_width_run"),
            ("a\u{3164}\u{ffa0}", "zero_width_run"),
            ("a\u{fe0f}\u{200d}\u{fe0f}\u{200d}", "zero_width_run"),
            ("a\u{fe01}\u{e0105}", "variation_selector_run"),
        ] {
            assert_eq!(hidden_unicode_in(text), [class], "{text:?}");
        }
    }

    #[test]
    fn what_emoji_and_scripts_need_is_left_alone() {
        for text in [
            "a\tb\r\nc\u{a0}d",
            &(flag("gbsct") + &flag("gbwls")),
            "⛓\u{fe0f}\u{200d}💥 1\u{fe0f}\u{20e3} 🏴\u{200d}☠\u{fe0f}",
            "Donau\u{ad}dampf\u{ad}schiff",
            "می\u{200c}رود",
            "שלום\u{200f} \u{2066}id\u{2069} עולם",
        ] {
            assert_eq!(hidden_unicode_in(text), [""; 0], "{text:?}");
        }
    }
}
