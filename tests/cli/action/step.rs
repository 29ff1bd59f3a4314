//! One step of a workflow: its inputs, the runner's variables and files, and a GitHub to talk to.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::github::{BASE_COMMIT, GitHub, REPOSITORY, TOKEN};
use crate::support::{Outcome, Project};

pub struct Step {
    pub project: Project,
    pub github: GitHub,
}

impl Step {
    pub fn on_push() -> Self {
        Self::on("push", &json!({}))
    }

    pub fn on_pull_request() -> Self {
        Self::on_pull_request_from(REPOSITORY, BASE_COMMIT)
    }

    pub fn on_pull_request_from(repository: &str, base_commit: &str) -> Self {
        let base = json!({"sha": base_commit, "repo": {"full_name": REPOSITORY}});
        let head = json!({"sha": "feed", "repo": {"full_name": repository}});
        Self::on(
            "pull_request",
            &json!({"pull_request": {"number": 7, "base": base, "head": head}}),
        )
    }

    pub fn on(event: &str, payload: &Value) -> Self {
        let github = GitHub::serve();
        let project = Project::new()
            .with_file("event.json", payload.to_string())
            .with_variable("GITHUB_EVENT_NAME", event)
            .with_variable("GITHUB_EVENT_PATH", "event.json")
            .with_variable("GITHUB_OUTPUT", "outputs")
            .with_variable("GITHUB_STEP_SUMMARY", "summary")
            .with_variable("GITHUB_API_URL", &github.url())
            .with_variable("GITHUB_REPOSITORY", REPOSITORY);
        Self { project, github }.with("github-token", TOKEN)
    }

    pub fn with(self, input: &str, value: &str) -> Self {
        let name = format!("INPUT_{}", input.to_uppercase());
        Self { project: self.project.with_variable(&name, value), ..self }
    }

    pub fn with_variable(self, name: &str, value: &str) -> Self {
        Self { project: self.project.with_variable(name, value), ..self }
    }

    pub fn run(&self) -> Outcome {
        self.project.write("outputs", "");
        self.project.write("summary", "");
        self.project.run(&["action"])
    }

    pub fn outputs(&self) -> BTreeMap<String, String> {
        let text = self.project.read("outputs");
        let pairs = text.lines().map(|line| line.split_once('=').unwrap());
        pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }

    pub fn summary(&self) -> String {
        self.project.read("summary")
    }
}
