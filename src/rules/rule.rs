//! All that is true of a rule, and the ways in which rules are classed.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::effect::Impact;
use super::verdict::Outcome;
use crate::evidence::{Evidence, Need, PackageEvidence, Skip};
use crate::spec::{Basis, ListKind, Revision, Revisions};

pub type Check<Input> = fn(&Input) -> Outcome;
pub type PackageRule = Rule<Check<PackageEvidence>>;
/// A rule of any input, without its check.
pub type RuleInfo = Rule<()>;

/// A `const` that ends in `..Rule::preview(group, severity)`, or in a sibling that it varies.
#[derive(Clone, Copy)]
pub struct Rule<C = Check<Evidence>> {
    pub id: &'static str,
    /// What holds when the rule passes.
    pub title: &'static str,
    pub group: Group,
    /// Its weight in the score.
    pub severity: Severity,
    pub impact: Impact,
    pub sets: Sets,
    pub revisions: Revisions,
    /// Gathered only if a rule that needs it runs. That includes the controls of its probes.
    pub needs: &'static [Need],
    pub reads: Reads,
    pub identity: Identity,
    pub basis: Basis,
    /// At most 255 characters.
    pub fix: &'static str,
    pub check: C,
}

/// What a rule judges. A saved catalog is enough for the lists, and no rule passes on a part of
/// what it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    /// How the server or the package behaves or presents itself.
    Behaviour,
    List(ListKind),
    EveryList,
    /// Only whether something is listed, which a part of a list shows too.
    AnyItem,
    EverySkill,
}

/// When a finding is the one that a baseline already has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// It has the same subject and pointer.
    Place,
    /// The text there is unchanged too. Else a text at fault could take on any order for free.
    PlaceAndText,
    /// The sentence that it quotes stood there too. The rest of the text can change.
    Sentence,
}

/// The arguments are what every rule has to state. The rest has defaults, some of them by group.
impl<Input> Rule<Check<Input>> {
    pub const fn core(group: Group, severity: Severity) -> Self {
        Self { sets: Sets::All, ..Self::preview(group, severity) }
    }

    pub const fn standard(group: Group, severity: Severity) -> Self {
        Self { sets: Sets::SinceStandard, ..Self::preview(group, severity) }
    }

    /// Where a new rule starts, since the other sets are frozen.
    pub const fn preview(group: Group, severity: Severity) -> Self {
        let (reads, needs): (_, &[Need]) = match group {
            Group::Tools => (Reads::List(ListKind::Tools), &[]),
            Group::Resources => (Reads::List(ListKind::Resources), &[]),
            Group::ResourceTemplates => (Reads::List(ListKind::ResourceTemplates), &[]),
            Group::Prompts => (Reads::List(ListKind::Prompts), &[]),
            Group::Skills => (Reads::EverySkill, &[Need::Skills]),
            Group::Apps => (Reads::Behaviour, &[Need::Apps]),
            Group::Registry => (Reads::Behaviour, &[Need::ServerJson]),
            _ => (Reads::Behaviour, &[]),
        };
        // A test of the registry refuses a rule that keeps one of these.
        let (id, title, basis, fix) = ("", "", Basis::external("", ""), "");
        let check: Check<Input> = |_| Err(Skip::RuleError);
        let (sets, revisions, identity) = (Sets::Preview, Revisions::All, Identity::Place);
        Self {
            impact: Impact::ADVICE,
            id,
            title,
            group,
            severity,
            sets,
            revisions,
            needs,
            reads,
            identity,
            basis,
            fix,
            check,
        }
    }
}

impl<C> Rule<C> {
    pub const fn with_check<D>(&self, check: D) -> Rule<D> {
        let Self { id, title, group, severity, sets, revisions, basis, fix, .. } = *self;
        let Self { needs, reads, identity, impact, .. } = *self;
        Rule {
            impact,
            id,
            title,
            group,
            severity,
            sets,
            revisions,
            needs,
            reads,
            identity,
            basis,
            fix,
            check,
        }
    }

    pub fn reads_lists(&self) -> bool {
        matches!(self.reads, Reads::List(_) | Reads::EveryList | Reads::AnyItem)
    }

    pub const fn info(&self) -> RuleInfo {
        self.with_check(())
    }

    /// Harm is looked for by default, but outside the score, which is frozen.
    pub fn runs_in(&self, set: RuleSet) -> bool {
        let is_newer_harm = self.sets == Sets::Preview && self.impact.effect.is_harm();
        self.sets.include(set) || (is_newer_harm && set == RuleSet::Standard)
    }
}

impl Rule {
    /// Runs the check where the rule applies.
    pub fn judge(&self, evidence: &Evidence) -> Outcome {
        let modern = Revision::MODERN.as_str();
        let (is_saved, misses_items) = (evidence.is_saved_catalog(), self.misses_items(evidence));
        let applies = if is_saved {
            let mut pages = evidence.session.listings.values().flat_map(|listing| &listing.pages);
            let is_modern = pages.any(|page| page["resultType"].is_string());
            self.reads_lists() && self.revisions.admit(is_modern.then_some(modern), None)
        } else if self.group == Group::Tools && evidence.tools().recovered {
            self.revisions.admit(Some(modern), evidence.era())
        } else {
            self.revisions.admit(evidence.negotiated_revision(), evidence.era())
        };
        Skip::NotApplicable.when(!applies)?;
        match (self.check)(evidence) {
            // A fault in a part of the items stands. Any other outcome could change with the rest.
            Ok(verdict) if !verdict.passed() => Ok(verdict),
            _ if misses_items => Err(Skip::InsufficientData),
            // What a saved catalog cannot hold does not apply to it, so a live baseline loses no coverage.
            Err(_) if is_saved => Err(Skip::NotApplicable),
            outcome => outcome,
        }
    }

    fn misses_items(&self, evidence: &Evidence) -> bool {
        let is_cut = |kind| evidence.catalog(kind).is_cut();
        match self.reads {
            Reads::Behaviour | Reads::AnyItem => false,
            Reads::List(kind) => is_cut(kind),
            Reads::EveryList => ListKind::ALL.into_iter().any(is_cut),
            Reads::EverySkill => evidence.misses_skills(),
        }
    }
}

/// Several families as one, in the order of their ids.
pub fn by_id(families: &[&[Rule]]) -> Vec<Rule> {
    let mut rules = families.concat();
    rules.sort_by_key(|rule| rule.id);
    rules
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, IntoStaticStr,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

impl Severity {
    pub const WORST_FIRST: [Self; 4] = [Self::Critical, Self::High, Self::Medium, Self::Low];

    pub fn weight(self) -> u32 {
        match self {
            Self::Low => 1,
            Self::Medium => 2,
            Self::High => 3,
            Self::Critical => 5,
        }
    }

    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RuleSet {
    Core,
    #[default]
    Standard,
    /// `standard` and every newer rule. It may grow.
    Preview,
}

impl RuleSet {
    pub const ALL: [Self; 3] = [Self::Core, Self::Standard, Self::Preview];

    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// The sets that hold a rule. `core` and `standard` never gain or lose one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sets {
    All,
    CoreOnly,
    SinceStandard,
    Preview,
}

impl Sets {
    pub fn include(self, set: RuleSet) -> bool {
        match self {
            Self::All => true,
            Self::CoreOnly => set == RuleSet::Core,
            Self::SinceStandard => set != RuleSet::Core,
            Self::Preview => set == RuleSet::Preview,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Group {
    ProtocolVersion,
    ServerInfo,
    Capabilities,
    Transport,
    Security,
    Tools,
    Resources,
    ResourceTemplates,
    Prompts,
    Features,
    Pagination,
    Skills,
    Tasks,
    Apps,
    Clients,
    Readiness,
    Packaging,
    Registry,
    /// Judged only where a package is installed, in any rule set, and outside its score.
    Shipping,
}

impl Group {
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub fn category(self) -> Category {
        use Group::*;
        match self {
            ProtocolVersion | ServerInfo | Capabilities | Transport => Category::Protocol,
            Tools | Resources | ResourceTemplates | Prompts | Features => Category::Primitives,
            Pagination | Skills | Tasks | Apps | Clients => Category::Primitives,
            Security => Category::Security,
            Readiness => Category::Readiness,
            Packaging | Registry | Shipping => Category::Packaging,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Protocol,
    Primitives,
    Security,
    Readiness,
    Packaging,
}

impl Category {
    #[cfg(test)]
    pub const ALL: [Self; 5] =
        [Self::Protocol, Self::Primitives, Self::Security, Self::Readiness, Self::Packaging];

    pub fn title(self) -> &'static str {
        match self {
            Self::Protocol => "Protocol",
            Self::Primitives => "Primitives",
            Self::Security => "Security & Auth",
            Self::Readiness => "Readiness",
            Self::Packaging => "Packaging",
        }
    }
}
