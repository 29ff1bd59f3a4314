//! The `session_*` checks.

use crate::exercise::security::Bench;

pub async fn run(_bench: &mut Bench<'_>) {}
