//! Text that came from outside: redacted once, then escaped for each output.

mod characters;
mod decode;
mod digest;
pub mod json;
pub mod markdown;
mod pattern;
mod pointer;
mod redact;
#[cfg(test)]
pub mod samples;
pub mod secrets;
mod sentences;
mod tidy_json;
mod untrusted;
mod words;

pub use characters::{is_invisible, is_unseen};
pub use decode::{Undecodable, decode, decode_lossy, with_line_feeds};
pub use digest::{digest_json, digest_text};
pub use json::inert_json;
pub use pattern::{Pattern, spliced};
pub use pointer::{child_pointer, extend_pointer, line_of, local_pointer, source_at};
pub use redact::Redactor;
pub use secrets::urls::MASK;
pub use sentences::{sentences_of, starts_entry};
pub use tidy_json::tidy_json;
pub use untrusted::{Untrusted, UntrustedJson};
pub use words::{closest, has_listed, is_listed, is_named, squash, words, words_and_acronyms};
