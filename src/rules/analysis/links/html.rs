//! The URLs in HTML attributes and CSS, read as leniently as a browser reads them.

use super::Target;
use crate::rules::analysis::escapes::unescape;

pub fn targets_in(html: &str) -> Vec<Target> {
    let (mut targets, mut rest) = (Vec::new(), html);
    while let Some((_, tag)) = rest.split_once('<') {
        rest = tag;
        if !tag.starts_with(|c: char| c.is_ascii_alphabetic()) {
            continue;
        }
        let element;
        (element, rest) = split_before(tag, |c| c.is_whitespace() || matches!(c, '/' | '>'));
        let element = element.to_ascii_lowercase();
        while let Some((name, value)) = next_attribute(&mut rest) {
            targets.extend(attribute_targets(&element, &name.to_ascii_lowercase(), value));
        }
        if element == "style" {
            let sheet;
            (sheet, rest) = rest.split_once("</").unwrap_or((rest, ""));
            targets.extend(style_targets(sheet));
        }
    }
    targets
}

fn split_before(text: &str, is_end: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(is_end).unwrap_or(text.len()))
}

fn next_attribute<'h>(rest: &mut &'h str) -> Option<(&'h str, &'h str)> {
    *rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '/');
    if rest.is_empty() || rest.starts_with('>') {
        return None;
    }
    let (name, after) = split_before(rest, |c| c.is_whitespace() || matches!(c, '=' | '>' | '/'));
    let value;
    (value, *rest) = match after.trim_start().strip_prefix('=').map(str::trim_start) {
        None => ("", after),
        Some(given) => match given.chars().next() {
            Some(quote @ ('"' | '\'')) => given[1..].split_once(quote).unwrap_or((&given[1..], "")),
            _ => split_before(given, |c| c.is_whitespace() || c == '>'),
        },
    };
    Some((name, value))
}

fn attribute_targets(element: &str, name: &str, value: &str) -> Vec<Target> {
    match name {
        "href" | "xlink:href" => vec![Target::new(value, !matches!(element, "a" | "area"))],
        "action" | "formaction" | "ping" => vec![Target::new(value, false)],
        "src" | "poster" | "data" | "background" => vec![Target::new(value, true)],
        "srcset" | "imagesrcset" => value.split(", ").map(|url| Target::new(url, true)).collect(),
        "content" if element == "meta" => {
            let url = value.split_once('=').map(|(_, url)| url.trim_matches(['\'', '"', ' ']));
            Vec::from_iter(url.map(|url| Target::new(url, true)))
        }
        "style" | "srcdoc" => style_targets(&unescape(value)),
        _ => Vec::new(),
    }
}

/// Whatever stands in brackets or quotes, which covers `url()`, `image-set()` and `@import`.
fn style_targets(css: &str) -> Vec<Target> {
    css.split(['(', ')', '"', '\'']).skip(1).map(|piece| Target::new(piece, true)).collect()
}
