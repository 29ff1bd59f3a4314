//! The checks, by family.

pub mod access;
pub mod argument;
pub mod rate;
pub mod result;
pub mod session;
