//! What smoke and security checks have in common.

use serde::{Deserialize, Serialize};

use crate::text::closest;

pub const LONGEST_MESSAGE: usize = 600;
pub const PAST_DEADLINE: &str = "The run reached its deadline. Raise --deadline.";
pub const INCOMPLETE_LIST: &str = "The answer to tools/list could not be read in full.";
pub const NOTHING_TO_VIOLATE: &str = "Its inputSchema has nothing to violate.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum CheckVerdict {
    Pass,
    Fail,
    Skip,
}

/// A tool that the config names.
#[derive(Clone, Debug)]
pub struct Named {
    pub tool: String,
    /// As in `mcpscore.toml:12`.
    pub place: String,
}

/// A step is the same step on another line.
impl PartialEq for Named {
    fn eq(&self, other: &Self) -> bool {
        self.tool == other.tool
    }
}

/// The next step for a name in the config that the server does not know.
pub fn suggestion<'n>(name: &str, known: impl IntoIterator<Item = &'n str>) -> String {
    match closest(name, known) {
        Some(known) => format!("Did you mean `{known}`?"),
        None => "Correct the name, or remove it.".to_owned(),
    }
}
