//! Passwords in connection strings, which have no format of their own.

use std::ops::Range;

use super::{Pattern, Redactor};

const STAND_INS: &str = "password pass passwd pwd secret changeme redacted hidden masked";

/// Each captures the password.
static CONNECTION_STRINGS: [Pattern; 2] = [
    Pattern::new(&["://"], r#"\w://[^\s:/?#@"]*:([^\s/?#"]+)@[\w\[]"#),
    Pattern::new(
        &["="],
        r#"(?i)(?:\b(?:server|host|data source)=[^\n]*[; ]|jdbc:\S+[?&;])(?:password|pwd)=([^\s;&"]+)"#,
    ),
];

/// Masks them from now on, and says whether there were any.
pub fn hide_passwords(text: &str, redactor: &Redactor) -> bool {
    let spans: Vec<_> = passwords(text).collect();
    for span in &spans {
        // A short one is masked only with what stands around it.
        let start = text.floor_char_boundary(span.start.saturating_sub(4));
        redactor.hide(&text[start..text.ceil_char_boundary(span.end + 4)]);
        redactor.hide(&text[span.clone()]);
    }
    !spans.is_empty()
}

fn passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    let spans = CONNECTION_STRINGS.iter().flat_map(move |pattern| pattern.spans(text));
    spans.filter(move |span| {
        let value = text[span.clone()].to_ascii_lowercase();
        let is_mask = value.chars().all(|c| c == 'x' || !c.is_alphanumeric());
        let is_slot = value.starts_with(['<', '{', '['])
            || value.starts_with("${")
            || value.starts_with("your");
        !is_mask && !is_slot && !STAND_INS.split(' ').any(|word| word == value)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::secrets::made_up;

    #[test]
    fn a_connection_string_counts_only_with_a_real_password() {
        let forms = ["postgres://app:#@db.invalid/a", "redis://:#@db.invalid", "Server=db;Pwd=#;"];
        for form in forms {
            assert_eq!(passwords(&form.replace('#', &made_up(10))).count(), 1, "{form}");
            for stand_in in ["***", "password", "<password>", "${DB_PASS}"] {
                assert_eq!(passwords(&form.replace('#', stand_in)).count(), 0, "{form}");
            }
        }
        assert_eq!(passwords("Reset the password at https://db.invalid:8443/a@b").count(), 0);
    }
}
