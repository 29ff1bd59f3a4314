//! The `smoke` block, which stands outside the score, and what a baseline keeps of the calls.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::checks::shared::CheckVerdict;
use crate::evidence::{FindingSubject, SubjectKind};
use crate::rules::RuleId;
use crate::text::{Untrusted, UntrustedJson};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Smoke {
    pub executed: bool,
    /// Why the checks did not start, or did not reach every tool.
    pub reason: Option<Untrusted>,
    pub call_all: bool,
    pub summary: SmokeSummary,
    pub coverage: SmokeCoverage,
    pub checks: Vec<SmokeCheck>,
    /// Only in a dry run: the calls that it would have sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planned: Option<Vec<Untrusted>>,
    /// Only setup and teardown were run, for the security plan.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub only_prepares: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct SmokeSummary {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct SmokeCoverage {
    pub tools_called: usize,
    pub tools_total: usize,
    /// Of listed tools.
    pub calls: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SmokeCheck {
    pub check_id: RuleId,
    pub tool_name: Option<Untrusted>,
    /// The resource or prompt that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<FindingSubject>,
    pub verdict: CheckVerdict,
    pub message: Untrusted,
    #[serde(default)]
    pub details: UntrustedJson,
    /// The reason of the waiver that takes a failed check out of the gate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waived: Option<Untrusted>,
}

/// In a path, any item of a list.
pub(super) const ITEM: &str = "[]";
/// The path of what the text blocks hold.
pub(super) const TEXT: &str = "/text";

/// The calls of one tool that came to the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Behaviour {
    pub tool: Untrusted,
    /// The arguments of each, without what came from a result or from the config.
    pub calls: Vec<Untrusted>,
    /// The types at each path of the result, with `?` if it comes and goes and `*` if its name is data.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, String>"))]
    pub shape: BTreeMap<Untrusted, Field>,
    /// How they were refused. A baseline keeps only the calls that worked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<Untrusted>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Field {
    pub types: BTreeSet<String>,
    pub is_lasting: bool,
    pub is_data: bool,
}

impl From<Field> for String {
    fn from(field: Field) -> Self {
        let marks = [(!field.is_lasting, "?"), (field.is_data, "*")]
            .map(|(has, it)| if has { it } else { "" });
        Vec::from_iter(field.types).join("|") + &marks.concat()
    }
}

impl From<String> for Field {
    fn from(text: String) -> Self {
        let types = text.trim_end_matches(['?', '*']).split('|').map(str::to_owned).collect();
        Self { types, is_lasting: !text.contains('?'), is_data: text.contains('*') }
    }
}

impl Behaviour {
    /// Those of one tool have to be next to each other.
    pub fn grouped(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        for one in all {
            let mut of_tool = groups.iter_mut().rev().take_while(|it| it.tool == one.tool);
            match of_tool.find(|it| it.shape == one.shape && it.refusal == one.refusal) {
                Some(group) => group.calls.extend(one.calls),
                None => groups.push(one),
            }
        }
        groups.sort_by(|a, b| a.tool.cmp(&b.tool));
        groups
    }

    /// None for calls that did not work.
    pub fn without_values(mut self) -> Option<Self> {
        self.shape.retain(|_, field| !field.is_data);
        self.refusal.is_none().then_some(self)
    }

    /// Ends a sentence about a call that both have.
    pub fn change_since(&self, then: &Self) -> Option<String> {
        if let Some(refusal) = &self.refusal {
            return Some(format!("worked in the baseline, and now {}", refusal.unescaped()));
        }
        let known =
            |field: &Field| Vec::from_iter(field.types.iter().filter(|it| *it != "null").cloned());
        then.shape.iter().filter(|(_, was)| !was.is_data && !self.shape.is_empty()).find_map(
            |(path, was)| {
                let (text, types) = (path.unescaped(), known(was));
                let Some(now) = self.shape.get(path).map(known) else {
                    let parent = text.rsplit_once('/')?.0;
                    let holder = self.shape.get(&Untrusted::of(parent));
                    let has_place =
                        parent.is_empty() || holder.is_some_and(|it| it.types.contains("object"));
                    return (was.is_lasting && has_place)
                        .then(|| format!("has lost {text} from its result"));
                };
                // Prose that becomes JSON takes nothing from a reader.
                let was_prose = text == TEXT && was.types.contains("string");
                let is_changed = !types.is_empty()
                    && !now.is_empty()
                    && types.iter().all(|it| !now.contains(it));
                (is_changed && !was_prose).then(|| {
                    format!(
                        "has {} at {text}, where the baseline has {}",
                        now.join(" or "),
                        types.join(" or ")
                    )
                })
            },
        )
    }
}

impl SmokeCheck {
    pub fn subject(&self) -> FindingSubject {
        let kind = if self.tool_name.is_some() { SubjectKind::Tool } else { SubjectKind::Server };
        self.item.clone().unwrap_or(FindingSubject { kind, name: self.tool_name.clone() })
    }

    /// Of the tool, resource or prompt.
    pub fn name(&self) -> &Option<Untrusted> {
        self.item.as_ref().map_or(&self.tool_name, |item| &item.name)
    }
}

impl Smoke {
    pub fn with_verdict(&self, verdict: CheckVerdict) -> impl Iterator<Item = &SmokeCheck> {
        self.checks.iter().filter(move |check| check.verdict == verdict)
    }
}

impl SmokeSummary {
    pub fn of(checks: &[SmokeCheck]) -> Self {
        let count = |verdict| checks.iter().filter(|check| check.verdict == verdict).count();
        Self {
            passed: count(CheckVerdict::Pass),
            failed: count(CheckVerdict::Fail),
            skipped: count(CheckVerdict::Skip),
        }
    }
}
