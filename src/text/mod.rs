//! Text that came from outside: redacted once, then escaped for each output.

mod digest;
mod redact;
mod untrusted;
pub mod url_secrets;

pub use digest::{digest_json, digest_text};
pub use redact::Redactor;
pub use untrusted::{Untrusted, UntrustedJson};
