//! The event that started the workflow.

use std::path::Path;
use std::process::{Command, Stdio};

use serde::Deserialize;

use super::variable;
use super::workflow_run::WorkflowRun;

#[derive(Default, Deserialize)]
pub struct Event {
    pub pull_request: Option<PullRequest>,
    pub workflow_run: Option<WorkflowRun>,
}

#[derive(Deserialize)]
pub struct PullRequest {
    pub number: u64,
    base: Option<Branch>,
    head: Option<Branch>,
}

#[derive(Deserialize)]
struct Branch {
    sha: Option<String>,
    /// None once a fork is deleted.
    repo: Option<Repository>,
}

#[derive(Deserialize)]
struct Repository {
    full_name: Option<String>,
}

impl Event {
    /// An unreadable event is an error: taken for a push, it would trust a pull request's baseline.
    pub fn read() -> Result<Self, String> {
        let event: Self = match variable("GITHUB_EVENT_PATH") {
            Some(path) => std::fs::read(&path)
                .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
                .map_err(|error| format!("cannot read the workflow's event at {path}: {error}"))?,
            None => Self::default(),
        };
        match variable("GITHUB_EVENT_NAME") {
            Some(name) if name.starts_with("pull_request") && event.pull_request.is_none() => {
                Err(format!("the {name} event at GITHUB_EVENT_PATH names no pull request"))
            }
            _ => Ok(event),
        }
    }
}

impl PullRequest {
    pub fn is_from_fork(&self) -> bool {
        let [base, head] = [&self.base, &self.head]
            .map(|branch| branch.as_ref()?.repo.as_ref()?.full_name.as_deref());
        base.is_some() && base != head
    }

    pub fn head_commit(&self) -> Option<String> {
        self.head.as_ref()?.sha.clone()
    }

    /// The commit whose lines are in `folder`: the test merge, unless the job chose the head.
    pub fn checked_out(&self, folder: &Path) -> Option<String> {
        let head = self.head_commit();
        let is_at_head = git(folder, &["rev-parse", "HEAD"]).map(|id| id.trim().to_owned()) == head;
        variable("GITHUB_SHA").filter(|_| !is_at_head).or(head)
    }

    /// The commit that the checkout in `folder` was merged onto. The event's own can lag behind.
    pub fn base_commit(&self, folder: &Path) -> Option<String> {
        let [base, head] = [&self.base, &self.head].map(|branch| branch.as_ref()?.sha.clone());
        let merged_onto = || first_parent(&test_merge(folder)?, &head?);
        merged_onto().or(base)
    }
}

/// The commit object of the workflow's commit, which lists its parents even in a shallow clone.
fn test_merge(folder: &Path) -> Option<String> {
    let commit = variable("GITHUB_SHA").filter(|sha| sha.chars().all(|c| c.is_ascii_hexdigit()))?;
    git(folder, &["cat-file", "commit", &commit])
}

fn git(folder: &Path, arguments: &[&str]) -> Option<String> {
    let output = Command::new("git")
        .args(["-c", "safe.directory=*"])
        .args(arguments)
        .current_dir(folder)
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .env("GIT_NO_LAZY_FETCH", "1")
        .stdin(Stdio::null())
        .output()
        .ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

/// None unless `commit` merges `head` into something.
fn first_parent(commit: &str, head: &str) -> Option<String> {
    let headers = commit.lines().take_while(|line| !line.is_empty());
    let parents: Vec<_> = headers.filter_map(|line| line.strip_prefix("parent ")).collect();
    match parents[..] {
        [base, merged] if merged == head => Some(base.to_owned()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_merge_of_the_head_names_the_base() {
        let merge = "tree t\nparent base\nparent head\nauthor a\n\nMerge\n";
        assert_eq!(first_parent(merge, "head").as_deref(), Some("base"));
        assert_eq!(first_parent(merge, "another"), None);
        assert_eq!(first_parent("tree t\nparent chosen\n\nparent head\n", "head"), None);
    }
}
