//! The text that a rule rests on.

use super::Revision;

#[derive(Clone, Copy, Debug)]
pub struct Basis {
    source: Source,
    /// The cited text allows or suggests the thing, but does not demand it.
    advice: bool,
}

#[derive(Clone, Copy, Debug)]
enum Source {
    Spec(Revision, &'static str),
    External { title: &'static str, url: &'static str },
}

impl Basis {
    pub const SESSION_HIJACKING: Self = Self::external(
        "MCP Security Best Practices, Session Hijacking",
        "https://modelcontextprotocol.io/docs/2025-11-25/tutorials/security/security_best_practices#session-hijacking",
    );

    /// `place` is a page of the specification and an anchor, as in `server/tools#tool`.
    pub const fn spec(revision: Revision, place: &'static str) -> Self {
        Self { source: Source::Spec(revision, place), advice: false }
    }

    pub const fn external(title: &'static str, url: &'static str) -> Self {
        Self { source: Source::External { title, url }, advice: false }
    }

    pub const fn advice(self) -> Self {
        Self { advice: true, ..self }
    }

    pub fn is_advice(&self) -> bool {
        self.advice
    }

    pub fn url(&self) -> String {
        match self.source {
            Source::Spec(revision, place) => {
                format!(
                    "https://modelcontextprotocol.io/specification/{}/{place}",
                    revision.as_str()
                )
            }
            Source::External { url, .. } => url.to_owned(),
        }
    }

    pub fn label(&self) -> String {
        let source = match self.source {
            Source::Spec(revision, place) => {
                format!("MCP {} {}", revision.as_str(), place.replace('#', " §").trim())
            }
            Source::External { title, .. } => title.to_owned(),
        };
        if self.advice { format!("{source} (recommendation)") } else { source }
    }
}
