//! What the user asked of a smoke run.

use serde_json::{Map, Value};

use crate::checks::shared::Named;
use crate::rules::smoke_checks::Check;

#[derive(Clone, Debug, Default)]
pub struct SmokePlan {
    /// Setup and teardown alone are run, around the security plan.
    pub only_prepares: bool,
    /// List the calls, and send none.
    pub dry_run: bool,
    /// The config is a later commit's, and may name what this server lacks.
    pub is_of_base: bool,
    /// Also call the tools that are not marked read-only.
    pub call_all: bool,
    pub turned_off: Vec<Check>,
    pub excluded: Vec<Named>,
    pub arguments: Vec<(Named, Map<String, Value>)>,
    pub setup: Vec<ScriptStep>,
    pub cases: Vec<ScriptedCase>,
    pub teardown: Vec<ScriptStep>,
    pub filesystem: Option<FileTools>,
    pub network: Option<FetchTool>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ScriptedCase {
    pub name: String,
    pub steps: Vec<ScriptStep>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ScriptStep {
    pub named: Named,
    pub arguments: Map<String, Value>,
    /// Each name with a pointer into the result.
    pub capture: Vec<(String, String)>,
    /// By pointer.
    pub expect: Map<String, Value>,
    pub contains: Option<String>,
    pub wants_error: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileTools {
    /// With the argument that takes the path.
    pub read: Option<(Named, String)>,
    pub write: Option<(Named, String)>,
    pub content_argument: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FetchTool {
    pub named: Named,
    pub url_argument: String,
    /// Else it is to refuse every private address.
    pub has_allowlist: bool,
}

impl SmokePlan {
    pub(super) fn steps(&self) -> impl Iterator<Item = &ScriptStep> {
        let of_cases = self.cases.iter().flat_map(|case| &case.steps);
        self.setup.iter().chain(of_cases).chain(&self.teardown)
    }

    /// The tools that the config consents to call by naming them.
    pub(super) fn consented(&self) -> impl Iterator<Item = &Named> {
        let of_files = self.filesystem.iter().flat_map(|it| it.read.iter().chain(&it.write));
        let of_network = self.network.iter().map(|it| &it.named);
        self.steps().map(|step| &step.named).chain(of_files.map(|it| &it.0)).chain(of_network)
    }

    pub(super) fn is_on(&self, check: Check) -> bool {
        !self.turned_off.contains(&check)
    }
}
