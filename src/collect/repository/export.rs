//! Copies a commit out of the repository, as a checkout of its own that borrows the objects.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use super::Repository;
use crate::support::{Console, Error, Exit};
use crate::transport::Process;

const LONGEST_CHECKOUT: Duration = Duration::from_secs(30 * 60);
const SUBMODULE: &str = "160000";
const LINK: &str = "120000";
const WHOLE_TREE: &str = "-c core.sparseCheckout=false -c index.sparse=false \
    -c core.splitIndex=false -c core.fsmonitor=false -c checkout.workers=0 --work-tree";

impl Repository {
    /// `to` is missing or empty. Returns the symbolic links in the copy.
    pub async fn export(
        &self,
        commit: &str,
        to: &Path,
        console: &Console,
    ) -> Result<Vec<PathBuf>, Error> {
        self.init(commit, to).await?;
        let listing = ["ls-tree", "-r", "-z", commit];
        let (entries, (), ()) = tokio::try_join!(
            self.git(&listing),
            self.lend_history(commit, to),
            self.check_out(commit, to, console)
        )?;
        let mut links = Vec::new();
        for (about, path) in entries.split('\0').filter_map(|entry| entry.split_once('\t')) {
            match about.split_once(' ') {
                Some((LINK, _)) => links.push(to.join(path)),
                Some((SUBMODULE, rest)) => {
                    let pinned = rest.trim_start_matches("commit ");
                    links.extend(Box::pin(self.export_submodule(path, pinned, to, console)).await?);
                }
                _ => {}
            }
        }
        Ok(links)
    }

    /// Makes a repository of `to`, a copy of the working tree, that cannot write to this one.
    pub async fn lend_to(&self, to: &Path) -> Result<(), Error> {
        let found = self.git(&["rev-parse", "HEAD", "--git-path", "index"]).await?;
        let (commit, index) = found.split_once('\n').unwrap_or_default();
        self.init(commit, to).await?;
        let _none_yet = fs::copy(self.root.join(index), to.join(".git/index"));
        self.lend_history(commit, to).await
    }

    async fn init(&self, commit: &str, to: &Path) -> Result<(), Error> {
        let format =
            if commit.len() == 40 { "--object-format=sha1" } else { "--object-format=sha256" };
        self.git(&["init", "--quiet", "--template=", format, &to.to_string_lossy()]).await.map(drop)
    }

    /// Many builds ask git for the version.
    async fn lend_history(&self, commit: &str, to: &Path) -> Result<(), Error> {
        let list_tags = ["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"];
        let (own, tags) =
            tokio::try_join!(self.git(&["rev-parse", "--git-common-dir"]), self.bytes(&list_tags))?;
        let (own, new) = (self.root.join(own), to.join(".git"));
        let write = || -> io::Result<()> {
            let objects = own.join("objects");
            fs::write(new.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
            fs::write(new.join("packed-refs"), tags)?;
            fs::write(new.join("HEAD"), format!("{commit}\n"))?;
            fs::read(own.join("shallow"))
                .map_or(Ok(()), |ends| fs::write(new.join("shallow"), ends))
        };
        write().map_err(|error| uncopied(commit, &error.to_string()))
    }

    /// From this repository, whose settings know its filters and where its missing files are.
    async fn check_out(&self, commit: &str, to: &Path, console: &Console) -> Result<(), Error> {
        let tree = to.to_string_lossy();
        let reading = [&*tree, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit];
        let mut launch = self.launch(&Vec::from_iter(WHOLE_TREE.split(' ').chain(reading)));
        launch.environment.push(("GIT_INDEX_FILE".into(), to.join(".git/index").into()));
        let ending = Process::run(&launch, LONGEST_CHECKOUT, console).await;
        let ending = ending.map_err(|error| uncopied(commit, &error.to_string()))?;
        if ending.status.is_some_and(|status| status.success()) {
            return Ok(());
        }
        Err(uncopied(commit, "git failed")
            .with_excerpt(ending.last_lines.iter().map(String::as_str)))
    }

    async fn export_submodule(
        &self,
        path: &str,
        pinned: &str,
        to: &Path,
        console: &Console,
    ) -> Result<Vec<PathBuf>, Error> {
        let own = self.at(self.root.join(path));
        if own.root.join(".git").exists() {
            return own.export(&own.commit(pinned).await?, &to.join(path), console).await;
        }
        // One that the checkout leaves empty is not needed. One that it has dropped may well be.
        if fs::read_dir(&own.root).is_ok_and(|mut entries| entries.next().is_none()) {
            return Ok(Vec::new());
        }
        let copy = self.at(to.to_owned());
        let remote = self.remote().await.unwrap_or_default();
        if let Ok(address) = self.git(&["remote", "get-url", &remote]).await {
            copy.git(&["config", "remote.origin.url", &address]).await?;
        }
        if copy.git(&["submodule", "update", "--init", "--recursive", "--", path]).await.is_err() {
            console.warn(&format!("the base's submodule {path} could not be fetched"));
        }
        Ok(Vec::new())
    }
}

fn uncopied(commit: &str, why: &str) -> Error {
    let next_step = "Check that the clone has this commit's files, and that the disk has room.";
    Error::new(Exit::Unreachable, format!("cannot copy commit {commit:.7}: {why}"), next_step)
}
