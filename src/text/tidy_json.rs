//! JSON in the layout of Prettier's defaults, so that a formatter leaves a committed file alone.

use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::json::inert;

const WIDTH: usize = 80;
const INDENT: &str = "  ";

/// As inert as `inert_json`.
pub fn tidy_json(value: &Value) -> String {
    let mut text = String::new();
    write(value, 0, "", &mut text);
    text + "\n"
}

fn scalar(value: &Value) -> String {
    inert(value.to_string())
}

/// Prettier keeps an object open, and closes up a list that fits its line with `after`.
fn write(value: &Value, depth: usize, after: &str, text: &mut String) {
    let (indent, inner) = (INDENT.repeat(depth), INDENT.repeat(depth + 1));
    let comma = |index: usize, count: usize| if index + 1 < count { "," } else { "" };
    let fits = |text: &str, more: &str| {
        text.rsplit('\n').next().unwrap_or_default().width() + more.width() <= WIDTH
    };
    match value {
        Value::Object(members) if !members.is_empty() => {
            text.push('{');
            for (index, (key, member)) in members.iter().enumerate() {
                *text += &format!("\n{inner}{}: ", scalar(&key.as_str().into()));
                write(member, depth + 1, comma(index, members.len()), text);
            }
            *text += &format!("\n{indent}}}");
        }
        Value::Array(items) if !items.is_empty() => {
            match on_one_line(value).filter(|line| fits(text, &format!("{line}{after}"))) {
                Some(line) => *text += &line,
                None => {
                    let is_filled = items.iter().all(Value::is_number);
                    text.push('[');
                    for (index, item) in items.iter().enumerate() {
                        let comma = comma(index, items.len());
                        match is_filled && index > 0 && fits(text, &format!(" {item}{comma}")) {
                            true => text.push(' '),
                            false => *text += &format!("\n{inner}"),
                        }
                        write(item, depth + 1, comma, text);
                    }
                    *text += &format!("\n{indent}]");
                }
            }
        }
        _ => *text += &scalar(value),
    }
    *text += after;
}

fn on_one_line(value: &Value) -> Option<String> {
    let is_row = |item: &Value| item.as_array().is_some_and(|row| row.len() > 1);
    match value {
        Value::Object(members) if !members.is_empty() => None,
        Value::Array(items) if items.len() > WIDTH => None,
        Value::Array(items) if items.len() > 1 && items.iter().all(is_row) => None,
        Value::Array(items) => {
            let items: Option<Vec<String>> = items.iter().map(on_one_line).collect();
            Some(format!("[{}]", items?.join(", ")))
        }
        _ => Some(scalar(value)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_list_is_closed_up_if_it_fits_with_its_comma() {
        let lines = |word: &str| tidy_json(&json!({"a": [word, "b"], "c": [{}]})).lines().count();
        assert_eq!([lines(&"x".repeat(63)), lines(&"x".repeat(64))], [4, 7]);
        assert_eq!([lines(&"漢".repeat(31)), lines(&"漢".repeat(32))], [4, 7]);
    }

    #[test]
    fn numbers_fill_their_lines_and_a_table_has_a_line_a_row() {
        assert_eq!(tidy_json(&json!(vec![1000; 20])).lines().count(), 4);
        assert_eq!(tidy_json(&json!([[1, 2], [3, 4]])), "[\n  [1, 2],\n  [3, 4]\n]\n");
    }

    #[test]
    fn text_stays_inert_and_whole() {
        let value = json!({"##[a\u{202e}": ["\u{1b}[2J", {"b": null}]});
        let text = tidy_json(&value);
        assert!(text.is_ascii() && !text.contains("##["), "{text}");
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), value);
    }
}
