//! JSON that is also safe to print: it parses to the same value, but nothing acts on its text.

use std::fmt::Write;

use serde::Serialize;

use crate::text::is_unseen;

/// An indented document with a final line feed.
pub fn json(value: &impl Serialize) -> String {
    let plain = serde_json::to_string_pretty(value).expect("every map of ours has text keys");
    let mut inert = String::with_capacity(plain.len() + 1);
    for character in plain.chars() {
        // A raw line feed is layout: inside a string it is escaped already.
        if character != '\n' && is_unseen(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(inert, "\\u{unit:04x}");
            }
        } else {
            inert.push(character);
        }
    }
    // A CI runner reads `##[` anywhere in a line as a command.
    inert.replace("##[", r"#\u0023[") + "\n"
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    #[test]
    fn hostile_characters_are_escaped_and_read_back_unchanged() {
        let value = json!({"k\u{202e}": "é\n\u{1b}\u{7f}\u{9b}\u{2028}\u{e0041} ##[error]"});
        let text = super::json(&value);
        let member = r#""k\u202e": "é\n\u001b\u007f\u009b\u2028\udb40\udc41 #\u0023[error]""#;
        assert_eq!(text, format!("{{\n  {member}\n}}\n"));
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), value);
    }
}
