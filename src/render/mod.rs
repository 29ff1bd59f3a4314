//! A report as text, a file for each format. All of it is pure.

mod inert;
mod markdown;
mod outline;
mod terminal;

pub use markdown::{MarkdownOptions, markdown, markdown_failure};
pub use terminal::terminal;
