//! Which repository and which commit the base is.

use std::path::{Path, PathBuf};

use secrecy::SecretString;

use crate::app::Search;
use crate::collect::repository::Repository;
use crate::config::options::Against;
use crate::config::{Options, Settings};
use crate::support::{Console, Error, files};

/// Of GitLab, Jenkins, Azure Pipelines, Bitbucket and Buildkite: what a change is to be merged into.
const TARGETS: [&str; 6] = [
    "CI_MERGE_REQUEST_TARGET_BRANCH_SHA",
    "CI_MERGE_REQUEST_DIFF_BASE_SHA",
    "CHANGE_TARGET",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
];
/// Of GitLab: where the branch stood before a push.
const PREDECESSOR: &str = "CI_COMMIT_BEFORE_SHA";

/// What a job on GitHub knows of the change.
#[derive(Default)]
pub struct Job {
    pub start: Option<Start>,
    pub default_branch: Option<String>,
    /// For git: an address, and the `Authorization` header for it.
    pub credential: Option<(String, SecretString)>,
    /// The step's inputs as the base has them.
    pub inputs: Option<Options>,
}

/// Where the change starts from.
#[derive(Clone)]
pub enum Start {
    At(String),
    /// A forced push can leave this commit unknown.
    PushedOnto(String),
    /// Where the checkout left this branch or commit, which may have moved on since.
    Off(String),
}

/// The one that holds the server. A submodule counts as a folder of the repository that we run in.
pub fn repository_root(settings: &Settings) -> Option<PathBuf> {
    let above = |path: &Path| {
        let path = files::real(path).ok()?;
        path.ancestors().find(|folder| files::is_root(folder)).map(Path::to_owned)
    };
    let ours = above(Path::new("."));
    let of_config = settings.config_path.as_deref().and_then(above).filter(|root| {
        !(root.join(".git").is_file() && ours.as_ref().is_some_and(|ours| root.starts_with(ours)))
    });
    of_config.or(ours).or_else(|| above(&Search::of_audit(settings).entry?))
}

pub(super) fn repository(job: &Job, settings: &Settings) -> Result<Repository, Error> {
    let root = repository_root(settings).ok_or_else(|| {
        let next_step = "Run this in a clone, or compare with a file by --baseline.";
        Error::usage("--against needs a git repository, and there is none here", next_step)
    })?;
    Ok(Repository { root, user: settings.toolchain.user, credential: job.credential.clone() })
}

pub(super) async fn commit(
    against: &Against,
    job: &Job,
    repository: &Repository,
    console: &Console,
) -> Result<String, Error> {
    let start = match against {
        Against::Commit(name) => Some(Start::At(name.clone())),
        Against::Auto | Against::Release(_) => job.start.clone().or_else(of_other_system),
    };
    match start {
        Some(Start::At(name)) => return repository.commit(&name).await,
        Some(Start::Off(branch)) => return repository.merge_base(Some(&branch)).await,
        Some(Start::PushedOnto(before)) => match repository.commit(&before).await {
            Ok(commit) => return Ok(commit),
            Err(_) => console.warn(
                "the commit before this push is gone, so the base is that of the default branch",
            ),
        },
        None => {}
    }
    let branch = job.default_branch.clone().or_else(|| variable("CI_DEFAULT_BRANCH"));
    repository.merge_base(branch.as_deref()).await
}

fn of_other_system() -> Option<Start> {
    let target = TARGETS.into_iter().find_map(variable);
    let target = target.map(|name| Start::Off(name.trim_start_matches("refs/heads/").to_owned()));
    target.or_else(|| variable(PREDECESSOR).map(Start::PushedOnto))
}

/// Zeros stand for no commit.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| value.chars().any(|c| c != '0'))
}
