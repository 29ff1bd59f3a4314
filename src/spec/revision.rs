//! Protocol revisions, ranges of them, and the two lifecycles.

use serde::{Deserialize, Serialize};

/// A published revision. What a server names stays a string, since it can be anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Revision {
    V2024_11_05,
    V2025_03_26,
    V2025_06_18,
    V2025_11_25,
    V2026_07_28,
}

impl Revision {
    pub const ALL: [Self; 5] = [
        Self::V2024_11_05,
        Self::V2025_03_26,
        Self::V2025_06_18,
        Self::V2025_11_25,
        Self::V2026_07_28,
    ];
    /// The revision of the stateless lifecycle.
    pub const MODERN: Self = Self::V2026_07_28;
    /// The last revision that has an `initialize` handshake.
    pub const LAST_LEGACY: Self = Self::V2025_11_25;
    /// A version that no server speaks.
    pub const UNKNOWN: &str = "2099-01-01";

    pub const fn as_str(self) -> &'static str {
        match self {
            Self::V2024_11_05 => "2024-11-05",
            Self::V2025_03_26 => "2025-03-26",
            Self::V2025_06_18 => "2025-06-18",
            Self::V2025_11_25 => "2025-11-25",
            Self::V2026_07_28 => "2026-07-28",
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.as_str() == text)
    }
}

/// The revisions that a rule applies to. Bounds are inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Revisions {
    All,
    Since(Revision),
    Between(Revision, Revision),
    /// Any server that speaks the stateless lifecycle, whatever its handshake negotiated.
    Stateless,
}

impl Revisions {
    /// Revisions compare as strings, and an unknown one is inside every range.
    pub fn admit(self, revision: Option<&str>, era: Option<Era>) -> bool {
        let Some(revision) = revision else {
            return true;
        };
        match self {
            Self::All => true,
            Self::Since(first) => revision >= first.as_str(),
            Self::Between(first, last) => (first.as_str()..=last.as_str()).contains(&revision),
            Self::Stateless => era.is_some_and(Era::is_stateless),
        }
    }
}

/// Which lifecycles a server speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Era {
    #[serde(rename = "legacy")]
    Legacy,
    #[serde(rename = "modern")]
    Modern,
    #[serde(rename = "dual-era")]
    Dual,
}

impl Era {
    pub fn is_stateless(self) -> bool {
        self != Self::Legacy
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Legacy => "legacy",
            Self::Modern => "modern",
            Self::Dual => "dual-era",
        }
    }
}
