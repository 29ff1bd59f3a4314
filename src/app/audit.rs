//! Collects evidence and has it judged.

use reqwest::header::AUTHORIZATION;
use tokio::time::Instant;

use super::plan::{self, Source};
use super::{offline, verbose};
use crate::collect::{self, PackageError, PackagePlan, ServerPlan, Started, Unreachable, Visit};
use crate::config::Settings;
use crate::config::settings::{Endpoint, ServerSettings, Subject};
use crate::console::Console;
use crate::error::{Error, Exit};
use crate::evidence::Evidence;
use crate::exercise;
use crate::offline::Recording;
use crate::report::{Report, Smoke};
use crate::signin;
use crate::text::Untrusted;

/// A report, and the evidence that it was judged from.
type Audit = (Report, Recording);

pub(super) async fn report(settings: &Settings, console: &Console) -> Result<Audit, Error> {
    match &settings.subject {
        Subject::Server(server) => of_server(server, settings, console).await,
        Subject::Package(package) => of_package(package, settings, console).await,
        Subject::Both(server, package) => {
            let ((server, of_server), (package, of_package)) = tokio::try_join!(
                of_server(server, settings, console),
                of_package(package, settings, console)
            )?;
            let report = Report { package_audit: Some(Box::new(package)), ..server };
            Ok((report, Recording { package: of_package.package, ..of_server }))
        }
        Subject::Fleet(_) | Subject::Shards(_) => {
            Err(Error::usage("a list of servers cannot hold another", ""))
        }
        Subject::Recording { path, expects_package } => {
            Ok((offline::replay(path, *expects_package, settings, console)?, Recording::default()))
        }
    }
}

async fn of_server(
    server: &ServerSettings,
    settings: &Settings,
    console: &Console,
) -> Result<Audit, Error> {
    let cannot_audit = |unreachable| {
        let Unreachable { cause, next_step, server_output } = unreachable;
        let cause = format!("cannot audit {}: {}", server.shown.unescaped(), cause.unescaped());
        Error::new(Exit::Unreachable, cause, next_step)
            .with_excerpt(server_output.iter().map(Untrusted::unescaped))
    };
    let (evidence, smoke) = match plan::of_server(server, settings)? {
        Source::Live(mut plan) => {
            let started = collect::start(&plan, console).await.map_err(cannot_audit)?;
            if let (Some(sign_in), Endpoint::Http { url, .. }) = (&server.sign_in, &server.endpoint)
            {
                let header = signin::authorization(sign_in, url, settings.limits, console).await?;
                plan.headers.insert(AUTHORIZATION, header);
            }
            visit(&plan, started, settings, console).await.map_err(cannot_audit)?
        }
        Source::Catalog(path) => (offline::catalog(path)?, None),
    };
    verbose::log(&evidence, console);
    let report = Report::of_server(&evidence, &settings.policy, console.redactor());
    let report =
        stamped(Report { target: server.shown.clone(), smoke, ..report }, settings, console);
    let server = Some(offline::recorded(evidence, &server.shown, &settings.policy));
    Ok((report, Recording { server, package: None }))
}

/// A server that was started for the audit runs on until the smoke checks are done.
async fn visit(
    plan: &ServerPlan,
    started: Started,
    settings: &Settings,
    console: &Console,
) -> Result<(Evidence, Option<Smoke>), Unreachable> {
    let deadline = Instant::now() + plan.limits.whole_audit().saturating_sub(started.took);
    let Visit { evidence, started } = collect::server(plan, started, console).await?;
    let smoke = match &settings.smoke {
        Some(checks) => Some(exercise::smoke(plan, &evidence, checks, deadline, console).await),
        None => None,
    };
    if let Some(process) = started {
        process.end().await;
    }
    Ok((evidence, smoke))
}

async fn of_package(
    package: &PackagePlan,
    settings: &Settings,
    console: &Console,
) -> Result<Audit, Error> {
    let evidence = collect::package(package, console).await.map_err(|error| match error {
        PackageError::Setting(cause) => Error::usage(cause, ""),
        PackageError::Unreadable(cause) => Error::new(Exit::Unreachable, cause, ""),
    })?;
    let report = Report::of_package(&evidence, &settings.policy, console.redactor());
    Ok((stamped(report, settings, console), Recording { server: None, package: Some(evidence) }))
}

/// Adds what is not evidence.
pub(super) fn stamped(report: Report, settings: &Settings, console: &Console) -> Report {
    let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.6f+00:00").to_string();
    Report {
        generated_at: Some(console.redactor().text(&now)),
        config: settings.config.clone(),
        ..report
    }
}
