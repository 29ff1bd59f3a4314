//! Finds the commit that a name stands for, and fetches what a shallow clone lacks.

use super::Repository;
use crate::support::{Error, Exit};

/// How much more history is fetched at each try. The last is all of it.
const DEPTHS: [u32; 3] = [50, 2000, 1 << 30];
const LOCAL_DEFAULTS: [&str; 3] = ["refs/heads/main", "refs/heads/master", "refs/heads/trunk"];
const REMOTE_DEFAULTS: [&str; 3] =
    ["refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master"];

impl Repository {
    /// `name` is a branch, a tag, an id, or one of those with steps back such as `~2`.
    pub async fn commit(&self, name: &str) -> Result<String, Error> {
        if let Some(id) = self.known(name).await {
            return Ok(id);
        }
        // Says so if this is no repository that git will read.
        self.git(&["rev-parse", "--git-dir"]).await?;
        let (tip, steps) = name.split_at(name.find(['~', '^']).unwrap_or(name.len()));
        let known = match self.known(tip).await {
            None => self.known(&format!("origin/{tip}")).await,
            known => known,
        };
        let tip = match known {
            Some(id) => Some(id),
            None => self.fetched(tip).await?,
        };
        let found = match tip {
            Some(tip) => {
                let name = format!("{tip}{steps}");
                self.deepening(&[&tip], &["rev-parse", "--verify", &format!("{name}^{{commit}}")])
                    .await
            }
            None => None,
        };
        found.ok_or_else(|| {
            let next_step = "Name a branch, a tag or a commit that this clone or its remote has.";
            Error::usage(format!("there is no commit `{name}` to compare with"), next_step)
        })
    }

    /// Where the checkout left `branch`, or else the default branch.
    pub async fn merge_base(&self, branch: Option<&str>) -> Result<String, Error> {
        let tip = match branch {
            Some(branch) => match self.known(&format!("refs/remotes/origin/{branch}")).await {
                Some(id) => id,
                None => self.commit(branch).await?,
            },
            None => self.default_branch().await?,
        };
        if let Ok(found) = self.git(&["merge-base", "HEAD", &tip]).await {
            return Ok(found);
        }
        // A commit names its parents even where a shallow clone has cut them off.
        if self.git(&["cat-file", "commit", "HEAD"]).await?.contains(&format!("\nparent {tip}\n")) {
            return Ok(tip);
        }
        let head = self.git(&["rev-parse", "HEAD"]).await?;
        self.deepening(&[&tip, &head], &["merge-base", &head, &tip]).await.ok_or_else(|| {
            let cause = format!("the checkout has no history in common with commit {tip:.7}");
            Error::usage(cause, "Fetch the whole history, or name a commit with --against.")
        })
    }

    pub async fn has_commit(&self) -> bool {
        self.known("HEAD").await.is_some()
    }

    async fn default_branch(&self) -> Result<String, Error> {
        let asked = ["for-each-ref", "--format=%(refname) %(objectname)"];
        let refs = self.git(&[&asked[..], &REMOTE_DEFAULTS, &LOCAL_DEFAULTS].concat()).await?;
        let first_of = |names: [&str; 3]| {
            let id_of = |name| refs.lines().find_map(|it| it.strip_prefix(name)?.strip_prefix(' '));
            names.into_iter().find_map(id_of).map(str::to_owned)
        };
        if let Some(id) = first_of(REMOTE_DEFAULTS) {
            return Ok(id);
        }
        let found = match (self.fetched("HEAD").await, first_of(LOCAL_DEFAULTS)) {
            (Err(error), None) => return Err(error),
            (fetched, local) => fetched.ok().flatten().or(local),
        };
        found.ok_or_else(|| {
            let next_step = "Commit to main first, or name a branch, tag or commit with --against.";
            Error::usage("`auto` found no default branch to compare with", next_step)
        })
    }

    async fn known(&self, name: &str) -> Option<String> {
        let commit = format!("{name}^{{commit}}");
        self.git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit]).await.ok()
    }

    /// None if there is no remote, or it has no such ref.
    async fn fetched(&self, name: &str) -> Result<Option<String>, Error> {
        let Some(remote) = self.remote().await else { return Ok(None) };
        let is_id = name.len() >= 40 && name.chars().all(|c| c.is_ascii_hexdigit());
        let short = name.strip_prefix(&format!("{remote}/")).unwrap_or(name);
        let refs = [short.to_owned(), format!("refs/tags/{short}"), format!("refs/heads/{short}")];
        let id = if is_id {
            name.to_owned()
        } else {
            let listed =
                self.git(&["ls-remote", "--", &remote, &refs[0], &refs[1], &refs[2]]).await;
            let listed = listed.map_err(|error| unfetched(name, error))?;
            let id_of = |it: &String| {
                listed.lines().find_map(|line| line.strip_suffix(it)?.strip_suffix('\t'))
            };
            let Some(id) = refs.iter().find_map(id_of) else { return Ok(None) };
            id.to_owned()
        };
        if self.known(&id).await.is_none() {
            // A depth would make a whole clone shallow.
            let depth = if self.is_shallow().await { "--depth=1" } else { "--quiet" };
            self.fetch(&remote, depth, &[&id]).await.map_err(|error| unfetched(name, error))?;
        }
        Ok(self.known(&id).await)
    }

    /// Asks git `question`, with ever more of the history behind `tips` until there is an answer.
    async fn deepening(&self, tips: &[&str], question: &[&str]) -> Option<String> {
        for depth in DEPTHS {
            match self.git(question).await {
                Ok(answer) => return Some(answer),
                Err(_) if !self.is_shallow().await => return None,
                Err(_) => {}
            }
            let (remote, depth) = (self.remote().await?, format!("--deepen={depth}"));
            // The remote may not have the checkout's own commit.
            if self.fetch(&remote, &depth, tips).await.is_err() {
                self.fetch(&remote, &depth, &tips[..1]).await.ok()?;
            }
        }
        self.git(question).await.ok()
    }

    async fn fetch(&self, remote: &str, depth: &str, ids: &[&str]) -> Result<(), Error> {
        let only_objects = "fetch --no-tags --no-write-fetch-head --no-recurse-submodules \
                            --no-auto-gc --no-prune --refmap=";
        let words = only_objects.split(' ').chain([depth, "--", remote]).chain(ids.iter().copied());
        self.git(&Vec::from_iter(words)).await.map(drop)
    }

    pub(super) async fn remote(&self) -> Option<String> {
        let remotes = self.git(&["remote"]).await.ok()?;
        remotes.lines().min_by_key(|name| *name != "origin").map(str::to_owned)
    }

    async fn is_shallow(&self) -> bool {
        self.git(&["rev-parse", "--is-shallow-repository"]).await.is_ok_and(|it| it == "true")
    }
}

fn unfetched(name: &str, error: Error) -> Error {
    let next_step = "Check the name. If git cannot reach the remote, fetch that commit first.";
    let mut error = error.within(&format!("the search for `{name}`")).with_next_step(next_step);
    error.exit = Exit::Usage;
    error
}
