//! The shape of a rule, and the ways in which rules are classed.

use serde::{Deserialize, Serialize};

use super::Verdict;
use crate::evidence::{Evidence, Skip};
use crate::spec::{Basis, Revisions};

pub type Check<Input> = fn(&Input) -> Result<Verdict, Skip>;

#[derive(Clone, Copy)]
pub struct Rule<C = Check<Evidence>> {
    pub id: &'static str,
    /// What holds when the rule passes.
    pub title: &'static str,
    pub group: Group,
    pub severity: Severity,
    pub sets: Sets,
    pub revisions: Revisions,
    pub basis: Basis,
    /// At most 255 characters.
    pub fix: &'static str,
    pub check: C,
}

/// A rule of any input, without its check.
pub type RuleInfo = Rule<()>;

impl<C> Rule<C> {
    pub fn info(&self) -> RuleInfo {
        let Self { id, title, group, severity, sets, revisions, basis, fix, .. } = *self;
        Rule { id, title, group, severity, sets, revisions, basis, fix, check: () }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "UPPERCASE")]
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
        match self {
            Self::Low => "LOW",
            Self::Medium => "MEDIUM",
            Self::High => "HIGH",
            Self::Critical => "CRITICAL",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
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
        match self {
            Self::Core => "core",
            Self::Standard => "standard",
            Self::Preview => "preview",
        }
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
}

impl Group {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::ProtocolVersion => "protocol_version",
            Self::ServerInfo => "server_info",
            Self::Capabilities => "capabilities",
            Self::Transport => "transport",
            Self::Security => "security",
            Self::Tools => "tools",
            Self::Resources => "resources",
            Self::ResourceTemplates => "resource_templates",
            Self::Prompts => "prompts",
            Self::Features => "features",
            Self::Pagination => "pagination",
            Self::Skills => "skills",
            Self::Tasks => "tasks",
            Self::Apps => "apps",
            Self::Clients => "clients",
            Self::Readiness => "readiness",
            Self::Packaging => "packaging",
            Self::Registry => "registry",
        }
    }

    pub fn category(self) -> Category {
        match self {
            Self::ProtocolVersion | Self::ServerInfo | Self::Capabilities | Self::Transport => {
                Category::Protocol
            }
            Self::Tools
            | Self::Resources
            | Self::ResourceTemplates
            | Self::Prompts
            | Self::Features
            | Self::Pagination
            | Self::Skills
            | Self::Tasks
            | Self::Apps
            | Self::Clients => Category::Primitives,
            Self::Security => Category::Security,
            Self::Readiness => Category::Readiness,
            Self::Packaging | Self::Registry => Category::Packaging,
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
