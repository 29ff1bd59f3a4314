//! One run of the Action: audit, publish everything, and only then fail.

use super::base_settings::{BaseSettings, Place};
use super::baselines::{Baselines, Finder};
use super::inputs::{Given, Inputs, ParseFlags};
use super::job::Job;
use super::names::{lasting_name, list_name};
use super::outputs::{Written, conclude};
use super::runner::Runner;
use super::{against, base, credentials, label, posting, publish, review, scanning};
use crate::app::{self, Outcome};
use crate::config::settings::{Format, Subject};
use crate::config::{ConfigFile, Options, Settings, Variables};
use crate::gate::Acceptance;
use crate::render::Accepted;
use crate::support::{Console, Error, Exit};

const UNWRITTEN: &str = "An output file could not be written, so the step fails. See its log.";
const DELETED: &str = "This pull request deletes the baseline, which later ones need.";

struct Action {
    job: Job,
    settings: Settings,
    inputs: Inputs,
    config: Option<ConfigFile>,
    /// Keys the comment and the tracking issue.
    name: String,
    /// What the step audited before a push that edits its settings.
    former: Option<Subject>,
}

pub async fn run(parse_flags: ParseFlags, console: &Console) -> Exit {
    if let Some(exit) = publish::from_inputs(console).await {
        return exit;
    }
    credentials::hide(console.redactor());
    let runner = Runner { redactor: console.redactor().clone() };
    let mut action = match Action::read(parse_flags, console) {
        Ok(action) => action,
        Err(error) => {
            console.error(&error);
            let mut outcome = Outcome::of(Err(error));
            let exit = conclude(outcome.exit(), &mut outcome, Written::default(), &runner);
            posting::withdraw(&runner).await;
            return exit;
        }
    };
    let console = &console.with_verbosity(action.settings.options.output.verbose);
    // Posting is left out, so that a run that failed for lack of time can still say so.
    let watch = app::watch_deadline(&action.settings, console);
    let mut outcome = action.audit(parse_flags, console).await;
    drop(watch);
    let (exit, written) = action.write_files(&mut outcome, &runner, console);
    if action.inputs.upload_sarif {
        let (subject, former) = (&action.settings.subject, action.former.as_ref());
        scanning::upload(&action.job, subject, former, &mut outcome, &runner).await;
    }
    // The comment comes last, since a job can be cancelled while it waits out a rate limit.
    let exit = conclude(exit, &mut outcome, written, &runner);
    let server = &action.name;
    // The job that merges the shards speaks for them all.
    if !action.settings.subject.is_shard() {
        posting::comment(&action.job, Some(server), &outcome, &runner).await;
        posting::track(&action.job, server, exit, &mut outcome, &runner).await;
    }
    exit
}

impl Action {
    fn read(parse_flags: ParseFlags, console: &Console) -> Result<Self, Error> {
        let job = Job::read()?;
        let mut inputs = Inputs::read(&Given::ByRunner, parse_flags, console)?;
        inputs.options.server.user = job.workspace.owner;
        let (options, config) = (inputs.options.clone(), inputs.options.config.load()?);
        let list = list_name(&options, &job.workspace);
        let settings = Settings::new(options, config.as_ref(), &Variables::of_process(), console)?;
        let mut name = lasting_name(&settings.subject);
        if matches!(settings.subject, Subject::Fleet(_) | Subject::Shards(_)) {
            name += &list;
        }
        Ok(Self { job, settings, inputs, config, name, former: None })
    }

    async fn audit(&mut self, parse_flags: ParseFlags, console: &Console) -> Outcome {
        let runner = Runner { redactor: console.redactor().clone() };
        let (job, config) = (&self.job, self.config.as_ref());
        let base = BaseSettings::read(job, &self.inputs, config, parse_flags, console).await;
        let known = base.as_ref().ok().and_then(Option::as_ref);
        let proposal = known.filter(|_| job.event.is_proposal());
        let may_object = proposal.map_or(job.event.is_proposal(), |base| base.is_edited);
        if may_object || self.settings.thresholds.needs_baseline() {
            self.settings.thresholds.acceptance = label::acceptance(job, &runner).await;
        }
        let (settings, redactor) = (&self.settings, console.redactor());
        let mut notices =
            proposal.map(|base| review::notices(base, settings, redactor)).unwrap_or_default();
        let place = Place::of(&self.inputs, config);
        let baselines = async {
            credentials::keep_from_all(settings)?;
            against::refuse_fork(settings)?;
            let found =
                Finder { job, settings, base: known, console }.baselines(place.as_ref()).await?;
            let Some(other) = &settings.against else { return Ok((found, None)) };
            Ok::<_, Error>((found, Some(against::find(other, settings, known, console).await?)))
        };
        let mut outcome = match baselines.await {
            Ok((mut baselines, to_audit)) => {
                notices.extend(baselines.own.notice.clone());
                if let Some(path) = &settings.baseline
                    && proposal.is_some()
                    && baselines.own.is_committed
                    && !path.exists()
                    && base::is_uncommitted(job, path).await
                {
                    notices.push(DELETED.to_owned());
                }
                let mut outcome;
                match to_audit {
                    Some(base) => {
                        (outcome, baselines.own.baseline) = base.run(settings, console).await
                    }
                    None => outcome = app::run(settings, &baselines.own.baseline, console).await,
                }
                if job.event.is_proposal() {
                    self.review(&mut outcome, &base, &baselines, console).await;
                }
                outcome
            }
            Err(error) => Outcome::of(Err(error)),
        };
        for notice in notices.iter().map(|notice| redactor.text(notice)) {
            runner.warning(notice.unescaped());
            outcome.markdown.notices.push(notice);
        }
        let edited = known.filter(|base| base.is_edited && !base.is_new());
        if let Some(base) = edited.filter(|_| self.inputs.upload_sarif && job.event.is_push()) {
            let variables = Variables::of_process();
            let then = Settings::new(Options::default(), Some(&base.then), &variables, console);
            self.former = then.ok().map(|settings| settings.subject);
        }
        outcome.markdown.details_url = job.url();
        let prefix = outcome.reports().next().map(|report| report.sources.prefix.clone());
        if let (Some(prefix), Some(root)) = (prefix, &outcome.source_root) {
            outcome.markdown.source_url = job.source_url(root, &prefix);
        }
        outcome.sarif.fallback_path = outcome.sarif.fallback_path.or_else(|| job.workflow_path());
        if settings.thresholds.acceptance == Acceptance::Given {
            let is_proposal = job.event.is_proposal();
            outcome.sarif.accepted =
                if is_proposal { Accepted::AllNews } else { Accepted::Changes };
        }
        if matches!(place, Some(Place::Artifact(_))) {
            outcome.markdown.refresh_command = None;
        }
        outcome
    }

    /// What a change has to pass besides its own gate.
    async fn review(
        &self,
        outcome: &mut Outcome,
        base: &Result<Option<BaseSettings>, Error>,
        baselines: &Baselines,
        console: &Console,
    ) {
        let (settings, acceptance) = (&self.settings, self.settings.thresholds.acceptance);
        let earlier = base.iter().flatten().map(|base| &base.then.options).next();
        let gates_drift = settings.thresholds.fail_on_drift.is_some()
            || earlier.is_some_and(|then| then.gate.fail_on_drift.is_some());
        outcome.markdown.baseline_is_at_base = baselines.own.is_committed;
        if let Some(path) = settings.baseline.as_deref()
            && baselines.own.is_committed
            && gates_drift
        {
            let copy = base::own_copy(&self.job, path).await;
            let staleness = match copy.map(|bytes| app::baseline_from(&bytes, path)).transpose() {
                Ok(copy) => outcome.staleness(copy.as_ref(), settings),
                Err(error) => Some(error.cause(console.redactor()).unescaped().to_owned()),
            };
            if let (Some(reason), Some(gate)) = (staleness, outcome.gate_mut()) {
                acceptance.object(gate, &reason);
            }
        }
        let Some(gate) = outcome.gate_mut() else { return };
        let baseline = baselines.of_base.as_ref().unwrap_or(&baselines.own.baseline);
        match base {
            Ok(Some(base)) if base.is_edited => {
                review::judge(gate, base, baseline, acceptance, console).await;
            }
            Ok(_) => {}
            // With no config, checkout or token, a job has no tie to the repository's settings.
            Err(_) if self.config.is_none() && self.job.stands_alone() => {}
            Err(error) => review::unjudged(gate, error, acceptance, console.redactor()),
        }
    }

    fn write_files(
        &self,
        outcome: &mut Outcome,
        runner: &Runner,
        console: &Console,
    ) -> (Exit, Written) {
        let (workspace, outputs) = (&self.job.workspace, &self.settings.outputs);
        let publish = || {
            // A document holds a server's text as it is, where the log's report escapes it.
            let is_logged = outputs.iter().any(|output| output.destination.file().is_none());
            let _commands = is_logged.then(|| runner.stop_commands());
            outcome.publish(outputs, console)
        };
        let exit = workspace.writing(outputs, publish).unwrap_or_else(|error| {
            console.error(&error);
            error.exit
        });
        if exit != outcome.exit() {
            outcome.markdown.notices.push(UNWRITTEN.into());
            runner.error(UNWRITTEN);
        }
        let path_of = |format| {
            let outputs = outputs.iter().filter(|output| output.format == format);
            let path = outputs.filter_map(|output| output.destination.path()).next()?;
            let has_content = match format {
                Format::Sarif => outcome.reports().next().is_some(),
                _ => outcome.error().is_none(),
            };
            (has_content && exit == outcome.exit()).then(|| workspace.relative(path))
        };
        // A later step would upload it, and close the alerts that this audit could not see.
        let is_whole = outcome
            .reports()
            .all(|report| scanning::gap_in(report).or(scanning::security_gap_in(report)).is_none());
        let sarif = path_of(Format::Sarif).filter(|_| is_whole);
        (exit, Written { report: path_of(Format::Json), sarif })
    }
}
