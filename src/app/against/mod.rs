//! Audits another commit or release of the server, to serve as the baseline.

mod choice;
mod copy;
mod first_run;
mod former;
mod isolation;
mod kept;
mod python;
mod release;
mod relocation;

pub use choice::{Job, Start, repository_root};
pub use isolation::runs_the_source;

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, stream};
use jiff::civil::Date;

use super::audit::{self, Audit};
use super::build::{self, Builder};
use super::project::Audited;
use super::{Outcome, run_built};
use crate::collect::repository::Repository;
use crate::config::options::Against;
use crate::config::settings::{Counterpart, Endpoint, Subject};
use crate::config::{Settings, Variables};
use crate::evidence::Skip;
use crate::gate::{self, Baseline, Waived, Waiver};
use crate::report::{self, Report};
use crate::support::{Console, Error, Exit};
use crate::text::Untrusted;
use copy::Copy;
use kept::Kept;

const MEND_OR_NAME: &str =
    "If a fresh checkout needs a step first, give it as `build`. Else compare with another commit.";

/// The servers of one commit. Each is known by its name in today's list, if there is a list.
#[derive(Default)]
pub struct Base {
    /// As in "commit 1a2b3c4".
    label: String,
    repository: Repository,
    commit: String,
    due: Vec<Due>,
    done: BTreeMap<Option<Untrusted>, Baseline>,
    /// The servers that only the base lists. None for a run of one server.
    gone: Option<Vec<Untrusted>>,
    jobs: usize,
    /// The base's own waivers of changes, which were for the changes that led to it.
    spent: Vec<Waiver>,
}

/// A server whose result is not kept from an earlier run.
struct Due {
    name: Option<Untrusted>,
    server: Counterpart,
    kept: Kept,
    /// Of a borrowed build. It counts only if the server then does not start.
    failed_build: Option<Error>,
}

impl Base {
    /// Picks the commit and reads its settings. A release has none, and is audited at once.
    pub async fn find(
        against: &Against,
        job: &Job,
        settings: &Settings,
        console: &Console,
    ) -> Result<Self, Error> {
        if let Against::Release(coordinate) = against {
            let (label, baseline) =
                Box::pin(release::baseline(coordinate, settings, console)).await?;
            return Ok(Self { label, done: [(None, baseline)].into(), ..Self::default() });
        }
        settings.members().iter().try_for_each(|(name, it)| refuse_unstartable(*name, it))?;
        let repository = choice::repository(job, settings)?;
        let finding = choice::commit(against, job, &repository, console);
        let commit = console.during("Finding the base", finding).await?;
        if repository.is_checked_out(&commit).await {
            console.warn("the base is this very commit, so nothing can differ. Name an earlier one with --against");
        }
        let (then, mut spent) =
            former::options(&repository, &commit, job, settings, console).await?;
        spent.retain(|waiver| waiver.waived != Waived::Findings);
        let (servers, gone) = settings.counterparts(&then, &Variables::of_process(), console);
        let (gone, jobs) = match &settings.subject {
            Subject::Fleet(plan) => (Some(gone), plan.jobs),
            _ => (None, 1),
        };
        let mut base = Self {
            label: format!("commit {commit:.7}"),
            repository,
            commit,
            gone,
            jobs,
            spent,
            ..Self::default()
        };
        for (name, server) in servers {
            let baseline = match server {
                Err(error) => base.unstarted(&error, console),
                Ok(server) => {
                    let kept = Kept::of(&base.repository.root, &base.commit, &server.settings);
                    let Some(report) = kept.read() else {
                        base.due.push(Due { name, server, kept, failed_build: None });
                        continue;
                    };
                    Baseline::Found(report)
                }
            };
            base.done.insert(name, baseline);
        }
        Ok(base)
    }

    /// Those of the servers that are to be started.
    pub fn settings(&self) -> impl Iterator<Item = &Settings> {
        self.due.iter().map(|due| &due.server.settings)
    }

    /// As [`super::run`], with the two sides built and audited side by side.
    pub async fn run(mut self, settings: &Settings, console: &Console) -> (Outcome, Baseline) {
        let is_opaque = self.settings().any(isolation::may_start_a_shared_build);
        let built = async {
            if is_opaque {
                self.build_and_audit(console).await?;
            }
            tokio::try_join!(build::checkout(settings, console), self.build(console))
        };
        let copy = match built.await {
            Ok(((), copy)) => copy,
            Err(error) => return (Outcome::of(Err(error)), Baseline::NotAsked),
        };
        let mut audited = None;
        if let Some(copy) = copy {
            self.keep_isolated(&copy, console).await;
            // Calls could meet in one database, and an installed package wants the port too.
            let may_overlap = self.gone.is_none()
                && settings.smoke.is_none()
                && settings.security.is_none()
                && !settings.policy.ships;
            if let Some(due) = self.due.pop_if(|_| may_overlap) {
                let (earlier, own) = both(&due.server.settings, settings, console).await;
                self.conclude(due, earlier, &copy, console).await;
                audited = Some(own);
            }
            self.audit(&copy, console).await;
        }
        let (label, baseline) = (Untrusted::of(&self.label), self.whole(console));
        let outcome = run_built(settings, &baseline, audited, console).await;
        (outcome.compared_with(&label), baseline)
    }

    /// For a run that compares with something else too.
    pub async fn baseline(mut self, console: &Console) -> Result<Baseline, Error> {
        self.build_and_audit(console).await?;
        Ok(self.whole(console))
    }

    async fn build_and_audit(&mut self, console: &Console) -> Result<(), Error> {
        if let Some(copy) = self.build(console).await? {
            self.keep_isolated(&copy, console).await;
            self.audit(&copy, console).await;
        }
        Ok(())
    }

    /// None if every result is kept.
    async fn build(&mut self, console: &Console) -> Result<Option<Copy>, Error> {
        if self.due.is_empty() {
            return Ok(None);
        }
        let copy = console
            .during("Copying the base", Copy::of(&self.repository, &self.commit, console))
            .await?;
        let mut builder = Builder::of("the base");
        for mut due in std::mem::take(&mut self.due) {
            let server = &mut due.server;
            let ready = async {
                copy.take_in(&mut server.settings, &self.repository).await;
                python::give_own_environment(&copy, &mut server.settings)?;
                if !server.is_named {
                    first_run::follow_move(
                        &self.repository,
                        &self.commit,
                        &copy,
                        &mut server.settings,
                    )
                    .await;
                }
                isolation::check_before_build(&copy, &server.settings)?;
                match builder.build(&server.settings, console).await {
                    Err(error) if server.borrows_build => due.failed_build = Some(error),
                    built => built?,
                }
                copy.settle_script(&mut server.settings)
            };
            match ready.await {
                Ok(()) => self.due.push(due),
                Err(error) => self.conclude(due, Err(error), &copy, console).await,
            }
        }
        Ok(Some(copy))
    }

    /// After every build that comes before its audit, since one may install into a shared place.
    async fn keep_isolated(&mut self, copy: &Copy, console: &Console) {
        for due in std::mem::take(&mut self.due) {
            match isolation::check(copy, &due.server.settings).await {
                Ok(()) => self.due.push(due),
                Err(error) => self.conclude(due, Err(error), copy, console).await,
            }
        }
    }

    async fn audit(&mut self, copy: &Copy, console: &Console) {
        let audits = stream::iter(std::mem::take(&mut self.due)).map(|due| async move {
            let audited = of_base(&due.server.settings, console).await;
            (due, audited)
        });
        let audits = audits.buffer_unordered(self.jobs).collect::<Vec<_>>();
        for (due, audited) in console.during("Auditing the base", audits).await {
            self.conclude(due, audited, copy, console).await;
        }
    }

    async fn conclude(
        &mut self,
        due: Due,
        audited: Result<Audit, Error>,
        copy: &Copy,
        console: &Console,
    ) {
        let Due { name, server, kept, failed_build } = due;
        let baseline = match audited.and_then(|(report, _)| listed_in_full(report)) {
            Ok(report) => {
                let report = report::fit_to_commit(&Report { root: None, ..report }, copy.root());
                if failed_build.is_none() {
                    kept.write(&report, console);
                }
                Baseline::Found(Box::new(report))
            }
            Err(_)
                if !server.is_named
                    && first_run::lacks_source(
                        &self.repository,
                        &self.commit,
                        copy,
                        &server.settings,
                    )
                    .await =>
            {
                let text = format!(
                    "First run: the base ({}) has no such server, so nothing was compared.",
                    self.label
                );
                Baseline::Absent { explanation: Untrusted::of(&text), first_run: true }
            }
            Err(error) => self.unstarted(&failed_build.unwrap_or(error), console),
        };
        self.done.insert(name, baseline);
    }

    fn unstarted(&self, error: &Error, console: &Console) -> Baseline {
        let redactor = console.redactor();
        let (cause, own_step) = (error.cause(redactor), error.next_step(redactor));
        let next_step = if error.exit == Exit::Usage { own_step.unescaped() } else { MEND_OR_NAME };
        let text = format!(
            "The base ({}) could not be audited: {}. {next_step}",
            self.label,
            cause.unescaped()
        );
        Baseline::Unstarted { explanation: Untrusted::of(&text), output: error.excerpt(redactor) }
    }

    fn whole(mut self, console: &Console) -> Baseline {
        for (name, baseline) in &mut self.done {
            if let Baseline::Found(report) = baseline {
                let own = std::mem::replace(&mut report.name, name.clone());
                gate::waive(report, &self.spent, Date::MIN, console.redactor());
                report.name = own;
            }
        }
        let Some(gone) = self.gone else { return self.done.remove(&None).unwrap_or_default() };
        let named = self.done.into_iter().filter_map(|(name, baseline)| Some((name?, baseline)));
        Baseline::OfEach { servers: named.collect(), gone }
    }
}

/// What runs elsewhere already is the same on both sides.
fn refuse_unstartable(name: Option<&Untrusted>, settings: &Settings) -> Result<(), Error> {
    let cause = match settings.subject.server().map(|server| &server.endpoint) {
        Some(Endpoint::Http { start: None, .. }) => "its URL is served already, by the same code",
        Some(_) => return Ok(()),
        None if settings.policy.ships => return Ok(()),
        None => "no server is named",
    };
    let which = name.map(|name| format!(" of `{}`", name.unescaped())).unwrap_or_default();
    let next_step = "Give the command that starts it from the source, with --start or --stdio. \
                     For a server that runs elsewhere, use --baseline FILE.";
    Err(Error::usage(format!("cannot start the base{which}: {cause}"), next_step))
}

async fn of_base(settings: &Settings, console: &Console) -> Result<Audit, Error> {
    Box::pin(audit::report(settings, Audited::Alone, &console.of_server(&"base".into()))).await
}

/// A server may not be able to run twice at once, so a side that fared worse is tried again alone.
async fn both(
    base: &Settings,
    own: &Settings,
    console: &Console,
) -> (Result<Audit, Error>, Result<Audit, Error>) {
    let of_own = || Box::pin(audit::report(own, Audited::Alone, console));
    let together = async { tokio::join!(of_base(base, console), of_own()) };
    let (mut earlier, mut now) = console.during("Auditing the server and its base", together).await;
    let retries = [fared_worse(&earlier, &now), fared_worse(&now, &earlier)];
    if retries[0] {
        earlier = console.during("Auditing the base alone", of_base(base, console)).await;
    }
    if retries[1] {
        now = of_own().await;
    }
    (earlier, now)
}

fn fared_worse(side: &Result<Audit, Error>, other: &Result<Audit, Error>) -> bool {
    let unjudged = |report: &Report| {
        let skips = report.all_skipped().filter(|it| it.reason == Skip::InsufficientData);
        BTreeSet::from_iter(skips.map(|it| it.rule_id.clone()))
    };
    match (side, other) {
        (Ok((side, _)), Ok((other, _))) => {
            side.spec.era != other.spec.era || !unjudged(side).is_subset(&unjudged(other))
        }
        _ => true,
    }
}

/// A base whose lists cannot be read is of no more use than one that does not start.
fn listed_in_full(report: Report) -> Result<Report, Error> {
    let unread = report.unread_lists().next();
    let cause = match unread {
        _ if report.server_part().is_none() => "its package does not start".to_owned(),
        _ if report.partial => "it refused the audit's credentials".to_owned(),
        Some(list) => format!("its answer to {} could not be read in full", list.method()),
        None => return Ok(report),
    };
    Err(Error::usage(cause, "Compare with another commit."))
}
