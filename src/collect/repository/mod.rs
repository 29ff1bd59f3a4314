//! The user's git repository. Nothing here moves a ref, or touches the index or the working tree.

mod commits;
mod export;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use secrecy::{ExposeSecret, SecretString};

use crate::support::{Error, Exit};
use crate::transport::Launch;

/// A hook that runs us sets these, and they would outrank the folder that git runs in.
const OF_ANOTHER_COMMAND: [&str; 4] = ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_PREFIX"];
const SETTINGS: [(&str, &str); 4] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_LITERAL_PATHSPECS", "1"),
    ("LC_ALL", "C"),
];

#[derive(Clone, Default)]
pub struct Repository {
    pub root: PathBuf,
    /// The user and group ids to run git as, on Unix.
    pub user: Option<(u32, u32)>,
    /// An address, and the `Authorization` header that git sends there and nowhere else.
    pub credential: Option<(String, SecretString)>,
}

impl Repository {
    /// Another repository that is reached in the same way.
    fn at(&self, root: PathBuf) -> Self {
        Self { root, ..self.clone() }
    }

    fn launch(&self, arguments: &[impl AsRef<OsStr>]) -> Launch {
        let inherited =
            std::env::vars_os().filter(|(name, _)| !OF_ANOTHER_COMMAND.iter().any(|it| name == it));
        let mut environment: Vec<(OsString, OsString)> =
            inherited.chain(SETTINGS.map(|(name, value)| (name.into(), value.into()))).collect();
        let mut config = vec![("core.hooksPath".to_owned(), "/dev/null".to_owned())];
        if let Some((address, header)) = &self.credential {
            // The empty value drops a header that the checkout kept, since two are refused.
            let values = [String::new(), format!("Authorization: {}", header.expose_secret())];
            config.extend(values.map(|value| (format!("http.{address}/.extraheader"), value)));
        }
        // In variables, which unlike arguments other users cannot read.
        let given = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok());
        let first: usize = given.unwrap_or(0);
        environment.push(("GIT_CONFIG_COUNT".into(), (first + config.len()).to_string().into()));
        for ((key, value), at) in config.into_iter().zip(first..) {
            environment.push((format!("GIT_CONFIG_KEY_{at}").into(), key.into()));
            environment.push((format!("GIT_CONFIG_VALUE_{at}").into(), value.into()));
        }
        let words = Vec::from_iter(
            [OsStr::new("git")].into_iter().chain(arguments.iter().map(AsRef::as_ref)),
        );
        Launch::of(&words, Some(&self.root), environment, self.user)
    }

    async fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>, Error> {
        let output = self.launch(arguments).output().await.map_err(|error| {
            Error::usage(format!("cannot run git: {error}"), "Install git, and put it on PATH.")
        })?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let cause = format!("git {} failed in {}", arguments[0], self.root.display());
        let said = String::from_utf8_lossy(&output.stderr);
        Err(Error::new(Exit::Unreachable, cause, "").with_excerpt(said.lines().take(10)))
    }

    async fn git(&self, arguments: &[&str]) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments).await?).trim_end().to_owned())
    }

    /// Paths start at the root, here and below.
    pub async fn file_at(&self, commit: &str, path: &Path) -> Option<Vec<u8>> {
        self.bytes(&["cat-file", "blob", &format!("{commit}:{}", slashed(path))]).await.ok()
    }

    pub async fn files_at(&self, commit: &str) -> Result<Vec<PathBuf>, Error> {
        let names = self.git(&["ls-tree", "-r", "-z", "--name-only", commit]).await?;
        Ok(names.split_terminator('\0').map(PathBuf::from).collect())
    }

    /// Whether the index has this file, or one in this folder.
    pub async fn tracks(&self, path: &Path) -> bool {
        self.git(&["ls-files", "--", &slashed(path)]).await.is_ok_and(|names| !names.is_empty())
    }

    pub async fn ignores(&self, path: &Path) -> bool {
        let mut launch = self.launch(&["check-ignore", "--quiet", "--", &slashed(path)]);
        launch.environment.retain(|(name, _)| name != "GIT_LITERAL_PATHSPECS");
        launch.output().await.is_ok_and(|output| output.status.success())
    }

    /// Each file that has moved since `commit`: where it is now, and where it was.
    pub async fn moves_since(&self, commit: &str) -> Vec<(PathBuf, PathBuf)> {
        let asked = ["diff-index", "-M", "--diff-filter=R", "--name-status", "-z", commit];
        let listed = self.git(&asked).await.unwrap_or_default();
        let fields = Vec::from_iter(listed.split_terminator('\0'));
        fields.chunks_exact(3).map(|it| (it[2].into(), it[1].into())).collect()
    }

    /// The files of `commit` that the working tree lacks.
    pub async fn gone_since(&self, commit: &str) -> Vec<PathBuf> {
        let asked = ["diff-index", "--diff-filter=D", "--name-only", "-z", commit];
        let listed = self.git(&asked).await.unwrap_or_default();
        listed.split_terminator('\0').map(PathBuf::from).collect()
    }

    /// Whether the working tree is `commit`, with no edit and no new file.
    pub async fn is_checked_out(&self, commit: &str) -> bool {
        let status = ["--no-optional-locks", "status", "--porcelain"];
        self.git(&["rev-parse", "HEAD"]).await.is_ok_and(|head| head.trim() == commit)
            && self.git(&status).await.is_ok_and(|changes| changes.trim().is_empty())
    }

    /// Whether a file in `folder` matches at `commit`, in any letter case. True too if git fails.
    pub async fn has_text(&self, commit: &str, folder: &Path, pattern: &str) -> bool {
        let folder = format!("./{}", slashed(folder));
        let launch =
            self.launch(&["grep", "-qiIE", "--recurse-submodules", pattern, commit, "--", &folder]);
        !launch.output().await.is_ok_and(|output| output.status.code() == Some(1))
    }
}

fn slashed(path: &Path) -> String {
    Vec::from_iter(path.iter().map(OsStr::to_string_lossy)).join("/")
}
