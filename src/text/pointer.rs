//! JSON Pointers (RFC 6901).

use std::ops::Range;

use percent_encoding::percent_decode_str;

/// The pointer to the member `key` of the value at `parent`.
pub fn child_pointer(parent: &str, key: &str) -> String {
    let mut pointer = String::with_capacity(parent.len() + key.len() + 1);
    pointer.push_str(parent);
    extend_pointer(&mut pointer, key);
    pointer
}

pub fn extend_pointer(pointer: &mut String, key: &str) {
    pointer.push('/');
    if key.bytes().any(|byte| matches!(byte, b'~' | b'/')) {
        pointer.push_str(&key.replace('~', "~0").replace('/', "~1"));
    } else {
        pointer.push_str(key);
    }
}

/// The pointer of a `$ref` into the same document.
pub fn local_pointer(reference: &str) -> Option<String> {
    Some(percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?.into_owned())
}

/// What `find` finds in `text` once the escapes of a pointer are undone, as spans of `text`.
pub(super) fn spans(text: &str, find: impl Fn(&str) -> Vec<Range<usize>>) -> Vec<Range<usize>> {
    let tildes = text.match_indices('~').map(|(at, _)| at);
    let escapes = tildes.filter(|at| text[at + 1..].starts_with(['0', '1']));
    // Each escape is one byte shorter once it is undone.
    let undone: Vec<usize> = escapes.enumerate().map(|(earlier, at)| at - earlier).collect();
    if undone.is_empty() {
        return Vec::new();
    }
    let in_text = |at: usize| at + undone.partition_point(|escape| *escape < at);
    let found = find(&text.replace("~1", "/").replace("~0", "~"));
    found.into_iter().map(|span| in_text(span.start)..in_text(span.end)).collect()
}
