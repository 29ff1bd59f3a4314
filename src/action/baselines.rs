//! Finds the baseline of a run. A change's is read at its base.

use std::path::Path;

use super::artifact::{Found, Search};
use super::base::{self, BaseFile};
use super::base_settings::{BaseSettings, Place};
use super::job::Job;
use super::workflow::History;
use super::{against, git};
use crate::app;
use crate::config::Settings;
use crate::config::settings::Format;
use crate::gate::{ACCEPT_LABEL, Acceptance, Baseline};
use crate::support::{Console, Error, files};

#[derive(Default)]
pub struct Baselines {
    pub own: Lookup,
    /// What the base's settings compare with, if that is not the same.
    pub of_base: Option<Baseline>,
}

#[derive(Default)]
pub struct Lookup {
    pub baseline: Baseline,
    /// For the reader, if it is not the baseline that they expect.
    pub notice: Option<String>,
    /// Whether the repository holds the file, so that a change can refresh it.
    pub is_committed: bool,
    /// Whether the change could have chosen it, so that the base's own is better.
    pub is_provisional: bool,
}

pub struct Finder<'a> {
    pub job: &'a Job,
    pub settings: &'a Settings,
    pub base: Option<&'a BaseSettings>,
    pub console: &'a Console,
}

impl Finder<'_> {
    /// A change that moves the baseline is still compared with the one that its base used.
    pub async fn baselines(&self, place: Option<&Place>) -> Result<Baselines, Error> {
        let own = match place {
            // The run audits its own base, beside the checkout.
            None | Some(Place::Against(_)) => Lookup::default(),
            Some(place) => self.find(place).await?,
        };
        let earlier = self.base.and_then(|base| base.baseline.as_ref());
        let Some(earlier) = earlier.filter(|earlier| place != Some(earlier)) else {
            return Ok(Baselines { own, of_base: None });
        };
        let earlier = match self.find(earlier).await {
            Err(error) if self.job.event.is_proposal() && !self.is_accepted() => return Err(error),
            found => found.unwrap_or_default(),
        };
        if matches!(
            earlier.baseline,
            Baseline::NotAsked | Baseline::Missing { .. } | Baseline::Absent { .. }
        ) {
            return Ok(Baselines { own, of_base: None });
        }
        if own.is_provisional {
            let notice = "The baseline has moved, so this run is compared with the earlier one.";
            let own = Lookup { baseline: earlier.baseline, notice: Some(notice.into()), ..own };
            return Ok(Baselines { own, of_base: None });
        }
        Ok(Baselines { own, of_base: Some(earlier.baseline) })
    }

    async fn find(&self, place: &Place) -> Result<Lookup, Error> {
        match place {
            Place::File(path) => self.file(path).await,
            Place::Artifact(name) => self.artifact(name).await,
            Place::Against(other) => {
                let base = against::find(other, self.settings, self.base, self.console).await?;
                Ok(Lookup {
                    baseline: Box::pin(base.baseline(self.console)).await?,
                    ..Lookup::default()
                })
            }
        }
    }

    async fn file(&self, path: &Path) -> Result<Lookup, Error> {
        let job = self.job;
        let at_base = self.at_base(path).await?;
        if let Some(BaseFile { place, bytes: Some(bytes) }) = &at_base {
            let baseline = app::baseline_from(bytes, Path::new(place))?;
            return Ok(Lookup { baseline, is_committed: true, ..Lookup::default() });
        }
        // A push is merged already, so a file that only the checkout has is better than none.
        let lacking = at_base.map(|file| file.place).filter(|_| job.event.is_proposal());
        let is_added = lacking.is_some() && base::at_head(job, path).await.flatten().is_some();
        if !is_added && path.exists() {
            return self.in_checkout(path).await;
        }
        let is_to_be_written = self.settings.outputs.write_to(path, Format::Baseline);
        let first_run = is_added
            || self.base.is_some_and(|base| base.is_new() || base.baseline.is_none())
            || (lacking.is_none() && is_to_be_written);
        let path =
            self.console.redactor().text(&lacking.unwrap_or_else(|| path.display().to_string()));
        let baseline = Baseline::Missing { path, first_run };
        Ok(Lookup { baseline, notice: None, is_committed: is_added, is_provisional: first_run })
    }

    /// Follows a rename, and a link to a folder, which the API does not.
    async fn at_base(&self, path: &Path) -> Result<Option<BaseFile>, Error> {
        let own = base::file(self.job, path, "baseline").await?;
        if own.as_ref().is_some_and(|file| file.bytes.is_none()) {
            let name = |path: &Path| self.job.workspace.relative(path);
            let linked = path.canonicalize().ok().filter(|real| name(real) != name(path));
            for other in base::renamed_from(self.job, path).await.into_iter().chain(linked) {
                let file = base::file(self.job, &other, "baseline").await?;
                if file.as_ref().is_some_and(|file| file.bytes.is_some()) {
                    return Ok(file);
                }
            }
        }
        Ok(own)
    }

    /// A file that the repository does not hold: a submodule's, or one that the job fetched.
    async fn in_checkout(&self, path: &Path) -> Result<Lookup, Error> {
        let job = self.job;
        let pinned = match job.event.is_proposal() && !self.is_accepted() {
            true => base::submodule_moved_from(job, path).await?,
            false => None,
        };
        let bytes = match pinned.zip(job.workspace.in_checkout(path)) {
            None => files::read(path, "baseline")?,
            Some((commit, (folder, name))) => {
                let text = git::file_at(&folder, &commit, &name).ok_or_else(|| {
                    let cause = format!(
                        "cannot read the baseline {} at {commit:.7}, where the base has its submodule",
                        path.display()
                    );
                    let next_step =
                        format!("Check out with `fetch-depth: 0`, or add the label `{ACCEPT_LABEL}`.");
                    Error::usage(cause, next_step)
                });
                text?.into_bytes()
            }
        };
        let baseline = app::baseline_from(&bytes, path)?;
        Ok(Lookup { baseline, is_provisional: true, ..Lookup::default() })
    }

    /// The report that an earlier run on the default branch uploaded.
    async fn artifact(&self, name: &str) -> Result<Lookup, Error> {
        let Self { job, settings, base, console } = *self;
        let place = format!("artifact `{name}`");
        let unreadable = |error| base::unreadable("baseline", &place, "actions: read", &error);
        let api = job.api().map_err(unreadable)?;
        let reports = settings.outputs.iter().filter(|output| output.format == Format::Json);
        let file_name = reports.filter_map(|output| output.destination.path()?.file_name()).next();
        let earlier_step = base.and_then(|base| match &base.history {
            History::Kept { then, .. } => Some(then),
            History::New | History::Unknown => None,
        });
        let earlier_workflow = earlier_step.map(|step| step.workflow.clone());
        let workflows = job.workflow_path().into_iter().chain(earlier_workflow).collect();
        let mut search =
            Search::new(&api, job, name, file_name, workflows).await.map_err(unreadable)?;
        let base_commit = job.event.base_commit(job.workspace.root());
        let found = search.best(base_commit.as_deref()).await.map_err(unreadable)?;
        if let Some(Found { baseline, commit }) = found {
            let notice = base_commit.filter(|base| *base != commit).map(|base| {
            format!(
                "The base commit {base:.7} has no whole report, so the baseline is the {place} of \
                 commit {commit:.7}."
            )
        });
            return Ok(Lookup { baseline: baseline?, notice, ..Lookup::default() });
        }
        let own = Some(Place::Artifact(name.to_owned()));
        let is_new = base.is_some_and(|base| base.is_new() || base.baseline != own);
        // Where the base's workflow does not show whether it had the gate, the runs have to.
        let first_run = !search.saw_unusable
            && (is_new
                || (earlier_step.is_none() && !search.has_run().await.map_err(unreadable)?));
        let explanation = console.redactor().text(&search.absence(first_run));
        let baseline = Baseline::Absent { explanation, first_run };
        Ok(Lookup { baseline, is_provisional: first_run, ..Lookup::default() })
    }

    fn is_accepted(&self) -> bool {
        self.settings.thresholds.acceptance == Acceptance::Given
    }
}
