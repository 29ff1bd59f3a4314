//! The hidden second line of a comment, which says which run wrote it.

use serde::{Deserialize, Serialize};

use super::{inputs, variable};
use crate::text::{Redactor, Untrusted};

const OPENING: &str = "<!-- mcpscore-run ";
const CLOSING: &str = " -->";
const SERVER_INPUTS: [&str; 8] =
    ["target", "command", "package", "catalog", "config", "servers", "only", "merge"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stamp {
    /// A digest of the workflow, job and step. The jobs of a matrix share it.
    step: Untrusted,
    /// A digest of the inputs that name the server, which tells those jobs apart.
    subject: Untrusted,
    run: u64,
    attempt: u64,
    /// The app that wrote the comment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app: Option<String>,
}

impl Stamp {
    pub fn of_this_step(redactor: &Redactor) -> Self {
        let number = |name| variable(name).and_then(|text| text.parse().ok()).unwrap_or_default();
        let step = ["GITHUB_WORKFLOW", "GITHUB_JOB", "GITHUB_ACTION"].map(variable);
        let subject = SERVER_INPUTS.map(|name| inputs::text(name).unwrap_or_default()).join("\n");
        Self {
            subject: Untrusted::digest(redactor.text(&subject).unescaped()),
            ..Self::of_run(
                &step.map(Option::unwrap_or_default).join("\n"),
                number("GITHUB_RUN_ID"),
                number("GITHUB_RUN_ATTEMPT"),
            )
        }
    }

    pub fn of_run(step: &str, run: u64, attempt: u64) -> Self {
        Self { step: Untrusted::digest(step), run, attempt, ..Self::default() }
    }

    /// Only the second line counts: a report's text comes after it.
    pub fn in_comment(body: &str) -> Option<Self> {
        let line = body.lines().nth(1)?;
        serde_json::from_str(line.strip_prefix(OPENING)?.strip_suffix(CLOSING)?).ok()
    }

    pub fn line(&self) -> String {
        format!("{OPENING}{}{CLOSING}", serde_json::json!(self))
    }

    /// The runs of two workflows have no order.
    pub fn is_later_than(&self, other: &Self) -> bool {
        self.step == other.step && (self.run, self.attempt) > (other.run, other.attempt)
    }

    /// Whether `other` is an earlier result of this step, and not that of a job beside it.
    pub fn outdates(&self, other: &Self) -> bool {
        let is_repeated = self.subject == other.subject && !other.is_later_than(self);
        self.step == other.step && (self.run > other.run || is_repeated)
    }
}
