//! When a run fails, and the report that it is compared with.

use std::fmt;
use std::path::PathBuf;

use serde_json::json;

use super::declare::{self, Kind, Show, options};
use super::kinds::{PATH, choice, scalar, text};
use crate::config::values::{self, Parsed};
use crate::gate::{Acceptance, Drift, Thresholds};
use crate::report::FailOn;
use crate::spec::Coordinate;

/// A lower one is looser.
const MINIMUM: Kind<u32> =
    scalar(values::percentage, || json!({"type": "integer", "minimum": 0, "maximum": 100}))
        .looser(u32::lt);
const TOKENS: Kind<usize> = scalar(values::tokens, || json!({"type": "integer", "minimum": 1}));
const POINTS: Kind<f64> =
    scalar(values::points, || json!({"type": "number", "minimum": 0, "maximum": 100}));
const LEVEL: Kind<FailOn> =
    Kind::new(values::fail_on, || choice(values::levels().map(FailOn::as_str)))
        .show(Show::One(|level| level.as_str().to_ascii_lowercase()));
const DRIFT: Kind<Drift> = Kind::new(values::drift, || choice(values::DRIFTS.map(Drift::as_str)))
    .show(Show::One(|drift| drift.as_str().into()));
const AGAINST: Kind<Against> = text(Against::parse).read(|it| {
    it.apart_from(&["path"], "give `against` or `path`, not both")?.parse(Against::parse)
});

/// A version of the server that is audited to serve as the baseline.
#[derive(Clone, Debug, PartialEq)]
pub enum Against {
    /// What the change builds on.
    Auto,
    /// Anything that git takes for a commit.
    Commit(String),
    Release(Coordinate),
}

impl Against {
    fn parse(text: &str) -> Parsed<Self> {
        match text.trim() {
            "auto" => Ok(Self::Auto),
            name if name.starts_with("npm:") || name.starts_with("pypi:") => {
                values::coordinate(name).map(Self::Release)
            }
            name if name.is_empty() || name.starts_with('-') || name.contains(char::is_control) => {
                Err("expected auto, or a branch, tag or commit".into())
            }
            name => Ok(Self::Commit(name.into())),
        }
    }
}

impl fmt::Display for Against {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => formatter.write_str("auto"),
            Self::Commit(name) => formatter.write_str(name),
            Self::Release(coordinate) => coordinate.fmt(formatter),
        }
    }
}

options! {
    #[derive(clap::Args)]
    pub struct GateOptions {
        /// Fail when the score is below this percentage
        #[arg(long = "fail-under", value_name = "PCT", value_parser = values::percentage)]
        pub min_score: Option<u32> = MINIMUM.key("min_score").input("min-score"),
        /// Fail when readiness is below this percentage
        #[arg(long = "fail-under-readiness", value_name = "PCT", value_parser = values::percentage)]
        pub min_readiness: Option<u32> = MINIMUM.key("min_readiness").input("min-readiness"),
        /// Fail when the package's score is below this percentage
        #[arg(long = "fail-under-package", value_name = "PCT", value_parser = values::percentage)]
        pub min_package: Option<u32> = MINIMUM.key("min_package"),
        /// Fail on any harm, or on a scored finding at or above a severity: harm, low, medium, high or critical
        #[arg(long, value_name = "LEVEL", value_parser = values::fail_on)]
        pub fail_on: Option<FailOn> = LEVEL.key("fail_on").input("fail-on").looser(misses_any),
        /// Fail on harm that the baseline lacks; with a severity, also on new findings at or above it
        #[arg(long, value_name = "LEVEL", value_parser = values::fail_on)]
        pub fail_on_new: Option<FailOn> =
            LEVEL.key("fail_on_new").input("fail-on-new").looser(misses_new),
        /// Fail when what the server offers has changed since the baseline: breaking, semver or any
        #[arg(long, value_name = "CLASS", value_parser = values::drift)]
        pub fail_on_drift: Option<Drift> =
            DRIFT.key("fail_on_drift").input("fail-on-drift").looser(Drift::gt),
        /// Fail when the score is more than this many points below the baseline's
        #[arg(long, value_name = "PCT", value_parser = values::points)]
        pub max_drop: Option<f64> = POINTS.key("max_drop").input("max-drop").looser(f64::gt),
        /// Fail when the tool list costs a model more than this many tokens
        #[arg(long, value_name = "N", value_parser = values::tokens)]
        pub budget_tokens: Option<usize> =
            TOKENS.key("budget_tokens").input("budget-tokens").looser(usize::gt),
    }
}

options! {
    #[derive(clap::Args)]
    pub struct BaselineOptions {
        /// Compare with this earlier report
        #[arg(id = "baseline", long, value_name = "FILE")]
        pub path: Option<PathBuf> = PATH.key("path").input("baseline"),
        /// Build and start the server as it is at this git commit, or in the release npm:NAME or pypi:NAME, and compare with that; auto is the base of the change
        #[arg(long, value_name = "REF", value_parser = Against::parse, conflicts_with = "baseline")]
        pub against: Option<Against> = AGAINST.key("against").input("against"),
        /// Write a report that is fit to commit as a baseline
        #[arg(id = "write-baseline", long, value_name = "FILE")]
        pub write: Option<PathBuf> = PATH.key("write").repeated("--write-baseline"),
    }
}

/// `harm` misses advice, and a severity misses the harm that is below it or outside the score.
fn misses_any(new: &FailOn, old: &FailOn) -> bool {
    match (new, old) {
        (FailOn::AtLeast(new), FailOn::AtLeast(old)) => new > old,
        _ => new != old,
    }
}

/// Of what is new, a severity counts all harm too.
fn misses_new(new: &FailOn, old: &FailOn) -> bool {
    *old != FailOn::Harm && misses_any(new, old)
}

impl From<GateOptions> for Thresholds {
    fn from(gate: GateOptions) -> Self {
        Self {
            min_score: gate.min_score,
            min_readiness: gate.min_readiness,
            min_package: gate.min_package,
            fail_on: gate.fail_on,
            fail_on_new: gate.fail_on_new,
            fail_on_drift: gate.fail_on_drift,
            max_drop: gate.max_drop,
            budget_tokens: gate.budget_tokens,
            writes_release_notes: false,
            // No option gives it: only a label on a pull request does.
            acceptance: Acceptance::Impossible,
        }
    }
}
