//! Collects evidence and has it judged.

use reqwest::header::AUTHORIZATION;
use tokio::time::Instant;

use super::calls::{self, Called};
use super::offline::{self, stamped};
use super::plan::{self, Source};
use super::project::{self, Audited};
use super::{shipping, verbose};
use crate::checks::{Fixtures, SmokeRun};
use crate::collect::offline::Recording;
use crate::collect::{self, PackagePlan, Unreachable, Visit, shipped, signin};
use crate::config::Settings;
use crate::config::options::Package;
use crate::config::settings::{Endpoint, ServerSettings, Subject};
use crate::evidence::{Checkout, Evidence, Need, PackageEvidence};
use crate::report::{self, Report};
use crate::rules::{self, Judgement, Policy};
use crate::spec::Coordinate;
use crate::support::{Console, Error, Exit, files};
use crate::text::Untrusted;

/// Each takes about two kilobytes of memory on its way into a report.
const MOST_FINDINGS: usize = 400_000;

/// A report, and the evidence that it was judged from.
pub(super) type Audit = (Report, Recording);

pub(super) async fn report(
    settings: &Settings,
    audited: Audited,
    console: &Console,
) -> Result<Audit, Error> {
    let (mut report, recording) = of_subject(settings, audited, console).await?;
    project::attribute(&mut report, settings, audited);
    let root = files::repository_root();
    if report.surface.as_ref().is_some_and(|surface| report::mentions(surface, &root)) {
        report.root = Some(console.redactor().text(&root.to_string_lossy()));
    }
    Ok((report, recording))
}

async fn of_subject(
    settings: &Settings,
    audited: Audited,
    console: &Console,
) -> Result<Audit, Error> {
    let checkout = |package| project::checkout(settings, audited, package);
    match &settings.subject {
        Subject::Server(server) => of_server(server, checkout(None), settings, console).await,
        Subject::Package(Package::Published(name)) => {
            of_package(name, checkout(Some(name)), settings, console).await
        }
        Subject::Both(server, Package::Published(name)) => {
            let (server, package) = tokio::try_join!(
                of_server(server, checkout(Some(name)), settings, console),
                of_package(name, checkout(Some(name)), settings, console)
            )?;
            Ok(nested(server, package))
        }
        Subject::Package(Package::Path(path)) => {
            let shop = shipping::workshop(settings, console)?;
            let parcel = shipped::install(path, &shop).await?;
            let (evidence, installed) =
                shipping::try_out(parcel, &shop, None, settings, console).await?;
            let package = of_shipment(evidence, audited, settings, console);
            // With no source to start, it is the installed server that meets the base.
            Ok(match installed.filter(|_| settings.against.is_some() || settings.is_of_base) {
                Some(report) => nested((report, Recording::default()), package),
                None => package,
            })
        }
        Subject::Both(server, Package::Path(path)) => {
            let shop = shipping::workshop(settings, console)?;
            let installing = async { Ok(Box::pin(shipped::install(path, &shop)).await) };
            let (mut source, parcel) =
                tokio::try_join!(of_server(server, checkout(None), settings, console), installing)?;
            source.0.audited_in = files::repository_root();
            let tried = async {
                shipping::try_out(parcel?, &shop, Some(&source.0), settings, console).await
            };
            match Box::pin(tried).await {
                Ok((evidence, _)) => {
                    Ok(nested(source, of_shipment(evidence, audited, settings, console)))
                }
                // Every fault of today's package then counts as new.
                Err(_) if settings.is_of_base => Ok(source),
                Err(error) => Err(error),
            }
        }
        Subject::Fleet(_) | Subject::Shards(_) => {
            Err(Error::usage("a list of servers cannot hold another", ""))
        }
        Subject::Recording { path, expects_package } => {
            Ok((offline::replay(path, *expects_package, settings, console)?, Recording::default()))
        }
    }
}

fn nested((server, of_server): Audit, (package, of_package): Audit) -> Audit {
    let report = Report { package_audit: Some(Box::new(package)), ..server };
    (report, Recording { package: of_package.package, ..of_server })
}

async fn of_server(
    server: &ServerSettings,
    checkout: Option<Checkout>,
    settings: &Settings,
    console: &Console,
) -> Result<Audit, Error> {
    let cannot_audit = |unreachable| {
        let Unreachable { cause, next_step, server_output, greeting } = unreachable;
        greeting.inspect(|greeting| verbose::log_failed_greeting(greeting, console));
        let cause = format!("cannot audit {}: {}", server.shown.unescaped(), cause.unescaped());
        Error::new(Exit::Unreachable, cause, next_step)
            .with_excerpt(server_output.iter().map(Untrusted::unescaped))
    };
    let (evidence, Called { smoke, behaviour, security }) = match plan::of_server(server, settings)?
    {
        Source::Live(mut plan) => {
            let console = &if settings.security.is_some() || settings.smoke.is_some() {
                console.keeping_server_logs()
            } else {
                console.clone()
            };
            console.debug(|| format!("auditing {}", server.shown.unescaped()));
            let fixtures = Fixtures::for_server(&mut plan).await?;
            let (began, mut started) =
                (Instant::now(), collect::start(&plan, console).await.map_err(cannot_audit)?);
            if let (Some(sign_in), Endpoint::Http { url, .. }) = (&server.sign_in, &server.endpoint)
            {
                let header = signin::authorization(sign_in, url, settings.limits, console).await?;
                plan.headers.insert(AUTHORIZATION, header);
            }
            let security = calls::with_tokens(settings, &mut plan, console).await?;
            // The base needs only the owner's token.
            let security = security.filter(|_| !settings.is_of_base);
            started.took = began.elapsed();
            let deadline = began + plan.limits.whole_audit();
            rules::prepare_text_rules();
            let Visit { evidence, started } =
                collect::server(&plan, started, console).await.map_err(cannot_audit)?;
            console.redactor().spare_words(|word| evidence.has_in_a_name(word));
            rules::hide_published_keys(&evidence, console.redactor());
            let smoke = settings.smoke.as_ref();
            let smoke = smoke.map(|it| SmokeRun::new(&plan, &evidence, it, &fixtures, console));
            let called =
                Box::pin(calls::run(smoke, security, &plan, &evidence, deadline, console)).await;
            if let Some(process) = started {
                process.end().await;
            }
            (Evidence { checkout, ..evidence }, called?)
        }
        Source::Catalog(path) => (offline::catalog(path)?, Called::default()),
    };
    verbose::log(&evidence, console);
    let judgements = judged(&evidence, &settings.policy)?;
    let report = Report::of_judged(&evidence, judgements, &settings.policy, console.redactor());
    let report = stamped(
        Report { target: server.shown.clone(), smoke, behaviour, security, ..report },
        settings,
        console,
    );
    let server = Some(offline::recorded(evidence, &server.shown, &settings.policy));
    Ok((report, Recording { server, package: None }))
}

fn judged(evidence: &Evidence, policy: &Policy) -> Result<Vec<Judgement>, Error> {
    let judgements = rules::judge_server(evidence, policy);
    let verdicts = judgements.iter().flat_map(|judgement| &judgement.outcome);
    if verdicts.map(|verdict| verdict.faults.len()).sum::<usize>() <= MOST_FINDINGS {
        return Ok(judgements);
    }
    let exit = if evidence.is_saved_catalog() { Exit::Usage } else { Exit::Unreachable };
    let cause = format!("the catalog has more than {MOST_FINDINGS} findings");
    Err(Error::new(exit, cause, "Audit a part of it, and mend what repeats."))
}

async fn of_package(
    coordinate: &Coordinate,
    checkout: Option<Checkout>,
    settings: &Settings,
    console: &Console,
) -> Result<Audit, Error> {
    let reads_index = settings.policy.needs().contains(&Need::PackageIndex);
    let ([npm_registry, pypi_index], limits) = (settings.registries.clone(), settings.limits);
    let directory = std::env::current_dir().unwrap_or_default();
    let plan =
        PackagePlan { coordinate: coordinate.clone(), npm_registry, pypi_index, directory, limits };
    let evidence = collect::package(&plan, reads_index, console).await?;
    Ok(judged_package(PackageEvidence { checkout, ..evidence }, settings, console))
}

fn of_shipment(
    evidence: PackageEvidence,
    audited: Audited,
    settings: &Settings,
    console: &Console,
) -> Audit {
    let checkout = project::checkout(settings, audited, Some(&evidence.coordinate));
    judged_package(PackageEvidence { checkout, ..evidence }, settings, console)
}

fn judged_package(evidence: PackageEvidence, settings: &Settings, console: &Console) -> Audit {
    let report = Report::of_package(&evidence, &settings.policy, console.redactor());
    (stamped(report, settings, console), Recording { server: None, package: Some(evidence) })
}
