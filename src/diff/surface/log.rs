//! Records the changes of one subject.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use crate::evidence::{FindingSubject, SubjectKind};
use crate::report::{ChangeClass, Gap, SurfaceChange, TextChange, ToolCostChange};
use crate::text::{Redactor, Untrusted, child_pointer};

#[derive(Debug, Default)]
pub struct Drift {
    /// Worst first.
    pub changes: Vec<SurfaceChange>,
    /// What could not be compared, a sentence each.
    pub gaps: Vec<Gap>,
    pub token_delta: Option<i64>,
    pub token_changes: Vec<ToolCostChange>,
    /// The items that only one side has as they are.
    pub edited: HashSet<FindingSubject>,
    /// The items that differ only in what belongs to one machine or run, by their name without that.
    pub lasting_names: HashMap<FindingSubject, Option<Untrusted>>,
}

const LONGEST_QUOTE: usize = 120;

pub(super) struct Log<'c> {
    pub kind: SubjectKind,
    pub name: Option<&'c str>,
    pub drift: &'c mut Drift,
}

impl Log<'_> {
    pub fn add(
        &mut self,
        class: ChangeClass,
        code: &'static str,
        pointer: &str,
        message: &str,
        text: Option<(&str, &str)>,
    ) {
        let redactor = Redactor::default();
        let untrusted = |raw: &str| redactor.text(raw);
        self.drift.changes.push(SurfaceChange {
            kind: self.kind,
            name: self.name.map(untrusted),
            class,
            code: code.into(),
            pointer: untrusted(pointer),
            message: untrusted(message),
            text: text.map(|(old, new)| TextChange { old: untrusted(old), new: untrusted(new) }),
            location: None,
            waived: None,
        });
    }

    /// A value for a person to read in both versions. Absent, null and empty text are the same.
    pub fn review(&mut self, code: &'static str, pointer: &str, what: &str, values: [&Value; 2]) {
        let [old, new] = values.map(as_text);
        if values[0] == values[1] || (old.is_empty() && new.is_empty()) {
            return;
        }
        let verb = match (old.is_empty(), new.is_empty()) {
            (true, _) => "was added",
            (_, true) => "was removed",
            _ => "changed",
        };
        let message = format!("{what} {verb}.");
        self.add(ChangeClass::Review, code, pointer, &message, Some((&old, &new)));
    }

    /// A member that no specification gives a meaning, or one of the wrong type.
    pub fn unknown(&mut self, pointer: &str, values: [&Value; 2]) {
        let what = match pointer {
            "" => "The definition".to_owned(),
            _ => format!("The member {}", quoted(&pointer[1..])),
        };
        self.review("member_changed", pointer, &what, values);
    }
}

/// JSON gets spaces between its parts, so that a word diff can tell them apart.
fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => format!("{other:#}").lines().map(str::trim).collect::<Vec<_>>().join(" "),
    }
}

pub(super) fn quoted(text: &str) -> String {
    format!("`{}`", Untrusted::of(text).shortened(LONGEST_QUOTE).unescaped())
}

/// The members in which two objects differ: key, pointer and both values. Null is an empty object,
/// and anything else has no members to compare.
pub(super) fn differing<'v>(
    pointer: &str,
    values: [&'v Value; 2],
) -> Option<Vec<(&'v str, String, [&'v Value; 2])>> {
    if !values.iter().all(|value| value.is_object() || value.is_null()) {
        return None;
    }
    let members = values.into_iter().filter_map(Value::as_object).flatten();
    let keys: BTreeSet<&str> = members.map(|(key, _)| key.as_str()).collect();
    let differing = keys
        .into_iter()
        .filter(|key| values[0][key] != values[1][key])
        .map(|key| (key, child_pointer(pointer, key), values.map(|value| &value[key])));
    Some(differing.collect())
}

impl Drift {
    pub fn lacks(&mut self, evidence: &str) {
        self.gaps.push(Gap { text: Untrusted::of(evidence), is_by_choice: false });
    }
}
