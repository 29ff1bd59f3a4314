//! What the baseline, the waivers and the gates add to a report.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::{Finding, Location};
use crate::evidence::SubjectKind;
use crate::rules::{Category, RuleId, Severity};
use crate::text::Untrusted;

/// Deltas are in percentage points, and null where one side has no score. The lists of rules cover
/// the server and its package.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Diff {
    /// What was audited to serve as the baseline, such as `commit 1a2b3c4`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<Untrusted>,
    /// Beside a breaking change: the lowest version that semantic versioning allows for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_version: Option<Untrusted>,
    pub score_delta: Option<f64>,
    pub readiness_delta: Option<f64>,
    pub package_delta: Option<f64>,
    pub category_deltas: BTreeMap<Category, f64>,
    /// In estimated tokens. Only when both sides list all their tools.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_delta: Option<i64>,
    /// The five tools whose cost changed most, largest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub token_changes: Vec<ToolCostChange>,
    /// Passed then, fails now.
    pub regressed: Vec<RuleId>,
    /// Failed then, passes now.
    pub fixed: Vec<RuleId>,
    /// Judged now, and not then.
    pub new_rules: Vec<RuleId>,
    /// Judged then, and short of evidence now.
    pub lost_rules: Vec<RuleId>,
    /// Judged then, and now not applicable, turned off or outside the rule set.
    pub dropped_rules: Vec<RuleId>,
    /// Findings whose identity the baseline lacks, worst first.
    pub new_findings: Vec<Finding>,
    /// Findings of the baseline that are gone, under rules that were judged again.
    pub resolved_findings: Vec<Finding>,
    /// Security findings of the baseline that this run neither found nor saw mended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked_findings: Vec<Finding>,
    /// Worst first.
    pub surface_changes: Vec<SurfaceChange>,
    /// The parts of the surface that could not be compared, a sentence each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub surface_gaps: Vec<Gap>,
    /// If there are any, the deltas cover only the rules that both sides judged.
    pub mismatches: Vec<Mismatch>,
}

impl Diff {
    pub fn unwaived_new_findings(&self) -> usize {
        self.new_findings.iter().filter(|finding| finding.waived.is_none()).count()
    }

    pub fn changes_of(&self, class: ChangeClass) -> usize {
        self.surface_changes.iter().filter(|change| change.class == class).count()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ToolCostChange {
    pub name: Option<Untrusted>,
    /// In estimated tokens.
    pub delta: i64,
}

/// A part of the surface that could not be compared.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Gap {
    pub text: Untrusted,
    /// The kind of audit that the user chose cannot show that part, so no evidence is missing.
    #[serde(skip)]
    pub is_by_choice: bool,
}

/// A difference between two audits that is not the server's doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Mismatch {
    Engine,
    Ruleset,
    Config,
    AuditKind,
}

impl Mismatch {
    pub fn title(self) -> &'static str {
        match self {
            Self::Engine => "mcpscore version",
            Self::Ruleset => "rule set",
            Self::Config => "rule config",
            Self::AuditKind => "kind of audit",
        }
    }
}

/// Which findings fail a gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum FailOn {
    /// What breaks or exposes, whatever its severity.
    #[serde(rename = "HARM")]
    Harm,
    /// What counts in a score, at this severity or above.
    #[serde(untagged)]
    AtLeast(Severity),
}

impl FailOn {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Harm => "HARM",
            Self::AtLeast(severity) => severity.as_str(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Gate {
    pub passed: bool,
    /// Why it failed, a sentence each.
    pub reasons: Vec<Untrusted>,
    /// What was not checked, and why that fails nothing.
    #[serde(default)]
    pub notes: Vec<Untrusted>,
    /// The config keys of the gates that were applied.
    #[serde(default)]
    pub applied: Vec<Untrusted>,
    /// The fingerprints of the findings that failed it.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub findings: BTreeSet<Untrusted>,
    /// The last lines of a base that did not build or start.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub base_output: Vec<Untrusted>,
    /// It decides the exit code, and is no part of the document.
    #[serde(skip)]
    pub only_checks_failed: bool,
}

impl Gate {
    /// Several gates can lack the same evidence, which is said once.
    pub fn fail(&mut self, reason: &str) {
        (self.passed, self.only_checks_failed) = (false, false);
        add_new(&mut self.reasons, [Untrusted::of(reason)]);
    }

    pub fn blame(&mut self, findings: &[Finding]) {
        self.findings.extend(findings.iter().map(|finding| finding.fingerprint.clone()));
    }

    pub fn note(&mut self, note: &str) {
        add_new(&mut self.notes, [Untrusted::of(note)]);
    }

    /// Fails for whatever `other` fails for, and says what that says after its own.
    pub fn join(&mut self, other: Self) {
        let only_checks = |gate: &Self| gate.passed || gate.only_checks_failed;
        self.only_checks_failed = only_checks(self) && only_checks(&other);
        self.passed &= other.passed;
        self.only_checks_failed &= !self.passed;
        add_new(&mut self.reasons, other.reasons);
        add_new(&mut self.notes, other.notes);
        add_new(&mut self.applied, other.applied);
        self.findings.extend(other.findings);
    }
}

fn add_new(sentences: &mut Vec<Untrusted>, more: impl IntoIterator<Item = Untrusted>) {
    let mut known: HashSet<Untrusted> = sentences.iter().cloned().collect();
    sentences.extend(more.into_iter().filter(|sentence| known.insert(sentence.clone())));
}

pub const ITEM_REMOVED: &str = "item_removed";
/// The code of a likely rename. Its `text` holds the old and the new name or URI.
pub const ITEM_RENAMED: &str = "item_renamed";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SurfaceChange {
    /// `server` for instructions, capabilities and revisions.
    pub kind: SubjectKind,
    pub name: Option<Untrusted>,
    pub class: ChangeClass,
    /// Stable, such as `item_removed`.
    pub code: Untrusted,
    /// A JSON Pointer within the item.
    pub pointer: Untrusted,
    /// One sentence, which does not repeat the item's name.
    pub message: Untrusted,
    /// Both versions of a text that a model reads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<TextChange>,
    #[serde(default)]
    pub location: Option<Location>,
    /// Why it fails no gate: a waiver's reason, or the rise of the version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waived: Option<Untrusted>,
}

impl SurfaceChange {
    /// What a waiver names it by.
    pub fn subject(&self) -> Untrusted {
        self.name.clone().unwrap_or_else(|| self.kind.as_str().into())
    }

    /// The name that the source has now, where a rename is listed under the old one.
    pub fn current_name(&self) -> Option<&Untrusted> {
        let is_rename =
            self.code.unescaped() == ITEM_RENAMED && self.pointer.unescaped() == "/name";
        self.text.as_ref().filter(|_| is_rename).map(|names| &names.new).or(self.name.as_ref())
    }
}

/// From the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ChangeClass {
    Compatible,
    Review,
    Breaking,
}

/// A side that had no text is empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TextChange {
    pub old: Untrusted,
    pub new: Untrusted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WaiverUse {
    /// Or the code of a change.
    pub rule_id: RuleId,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub of_change: bool,
    /// The one place in the item whose change it holds for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pointer: Option<Untrusted>,
    /// Null if it covers every finding of the rule.
    pub subject: Option<Untrusted>,
    /// The one server of a list that it holds for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<Untrusted>,
    pub reason: Untrusted,
    /// The last day on which it holds, in UTC.
    pub expires: Option<Untrusted>,
    pub status: WaiverStatus,
    /// How many findings or changes it matches.
    pub findings: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum WaiverStatus {
    Active,
    Expired,
    /// The fault is gone, or the rule does not exist.
    Stale,
    /// It matches nothing, but this audit could not have seen the fault.
    Unchecked,
}

impl WaiverUse {
    pub fn covers(&self, rule: &RuleId, subject: &Option<Untrusted>) -> bool {
        !self.of_change
            && self.rule_id == *rule
            && (self.subject.is_none() || self.subject == *subject)
    }

    pub fn covers_change(&self, change: &SurfaceChange) -> bool {
        self.of_change
            && self.rule_id.as_str() == change.code.unescaped()
            && self.subject == Some(change.subject())
            && self.pointer.as_ref().is_none_or(|pointer| *pointer == change.pointer)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.rule_id, &self.subject, &self.pointer, &self.reason)
            == (&other.rule_id, &other.subject, &other.pointer, &other.reason)
    }

    /// As a sentence starts with it.
    pub fn label(&self) -> String {
        let subject = self.subject.as_ref().map(|name| format!(" on `{}`", name.unescaped()));
        format!("The waiver of {}{}", self.rule_id, subject.unwrap_or_default())
    }
}
