//! The `icons` member of a server or an item.

use std::sync::LazyLock;

use regex::Regex;

use super::syntax::{TOKEN, has_host, is_media_type, is_uri, starts_with_ignoring_case, whole};
use crate::evidence::Field;
use crate::rules::Fault;

/// What the strings of an icon have to be, beyond being strings.
struct Demands {
    source: fn(&str) -> bool,
    source_in_words: &'static str,
    media_type: fn(&str) -> bool,
    size: fn(&str) -> bool,
}

pub fn item_faults(item: &Field) -> Vec<Fault> {
    let demands = Demands {
        source: is_source,
        source_in_words: "an http(s) URL or a base64 data URI of an image",
        media_type: is_media_type,
        size: is_size,
    };
    faults(&item.field("icons"), &demands)
}

pub fn server_faults(icons: &Field) -> Vec<Fault> {
    let demands = Demands {
        source: is_secure_source,
        source_in_words: "an https URL or a data URI",
        media_type: |_| true,
        size: |_| true,
    };
    faults(icons, &demands)
}

fn faults(icons: &Field, demands: &Demands) -> Vec<Fault> {
    let list = icons.if_given(icons.is_array(), "invalid_icons", "an array of icons");
    let each = icons.elements().into_iter().flat_map(|icon| icon_faults(&icon, demands));
    list.into_iter().chain(each).collect()
}

fn icon_faults(icon: &Field, demands: &Demands) -> Vec<Fault> {
    if !icon.is_object() {
        return vec![icon.fault("invalid_icon", "an object")];
    }
    let [source, media_type, theme, sizes] =
        ["src", "mimeType", "theme", "sizes"].map(|member| icon.field(member));
    let members = [
        source.require_text("invalid_icon_src", demands.source_in_words, demands.source),
        media_type.text_if_given("invalid_icon_mime_type", "a media type", demands.media_type),
        theme.text_if_given("invalid_icon_theme", "light or dark", |theme| {
            matches!(theme, "light" | "dark")
        }),
        sizes.if_given(sizes.is_array(), "invalid_icon_size", "an array of sizes"),
    ];
    let each_size = sizes.elements().into_iter().map(|size| {
        size.require_text("invalid_icon_size", "\"any\" or a size such as 48x48", demands.size)
    });
    members.into_iter().chain(each_size).flatten().collect()
}

pub fn is_secure_source(src: &str) -> bool {
    ["https://", "data:"].iter().any(|start| starts_with_ignoring_case(src, start))
}

fn is_source(src: &str) -> bool {
    let is_web = ["http:", "https:"].iter().any(|scheme| starts_with_ignoring_case(src, scheme));
    is_uri(src) && if is_web { has_host(src) } else { is_inline_image(src) }
}

fn is_inline_image(src: &str) -> bool {
    static GRAMMAR: LazyLock<Regex> = LazyLock::new(|| {
        let header = format!("(?i-u:data:image/{TOKEN}(?:;{TOKEN}={TOKEN})*;base64,)");
        whole(&format!("{header}[A-Za-z0-9+/]+={{0,2}}"))
    });
    GRAMMAR.is_match(src) && src.split_once(',').is_some_and(|(_, data)| data.len() % 4 == 0)
}

fn is_size(size: &str) -> bool {
    static GRAMMAR: LazyLock<Regex> = LazyLock::new(|| whole("any|[1-9][0-9]*x[1-9][0-9]*"));
    GRAMMAR.is_match(size)
}
