//! A finding or a change as one plain line, for formats that have no layout of their own.

use super::outline::{LONGEST_NAME, LONGEST_SENTENCE};
use crate::report::{Finding, SubjectKind, SurfaceChange};
use crate::text::Untrusted;

pub fn of_finding(finding: &Finding) -> String {
    about(finding.subject.kind, finding.subject.name.as_ref(), &finding.message)
}

pub fn of_change(change: &SurfaceChange) -> String {
    about(change.kind, change.name.as_ref(), &change.message)
}

/// As in `tool "search"`.
pub fn subject(kind: SubjectKind, name: Option<&Untrusted>) -> String {
    let kind = kind.as_str().replace('_', " ");
    match name {
        Some(name) => format!("{kind} \"{}\"", name.shortened(LONGEST_NAME).terminal()),
        None => kind,
    }
}

pub fn sentence(text: &Untrusted) -> String {
    text.shortened(LONGEST_SENTENCE).terminal()
}

fn about(kind: SubjectKind, name: Option<&Untrusted>, message: &Untrusted) -> String {
    format!("{}: {}", subject(kind, name), sentence(message))
}
