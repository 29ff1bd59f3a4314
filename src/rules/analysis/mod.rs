//! What several rules share.

pub mod icons;
pub mod items;
pub mod pattern;
pub mod resource;
pub mod schema;
pub mod sensitive;
pub mod syntax;
#[cfg(test)]
mod syntax_tests;
mod words;
pub mod leaks;
mod strings;
