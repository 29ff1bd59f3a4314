//! Starts an installed package as a user would, and holds it against the source's server.

mod arguments;

use std::path::Path;
use std::time::Duration;

use url::Url;

use super::offline::stamped;
use super::project::fetches;
use super::{Search, calls};
use crate::collect::project::declaring;
use crate::collect::shipped::{Parcel, Plan, Workshop, without_checkout};
use crate::collect::{self, ServerPlan, Target, Unreachable};
use crate::config::Settings;
use crate::config::settings::Endpoint;
use crate::diff;
use crate::evidence::{
    Difference, Evidence, Format, Need, PackageEvidence, Step, Stream, SubjectKind,
};
use crate::report::{ChangeClass, Report, SurfaceChange};
use crate::support::{Console, Error, Exit, files};
use crate::text::Untrusted;
use crate::transport::Launch;

const BETWEEN_KNOCKS: Duration = Duration::from_millis(50);
const REGISTRY_VARIABLES: [[&str; 2]; 2] =
    [["NPM_CONFIG_REGISTRY", "npm_config_registry"], ["PIP_INDEX_URL", "UV_DEFAULT_INDEX"]];

pub(super) fn workshop<'c>(
    settings: &Settings,
    console: &'c Console,
) -> Result<Workshop<'c>, Error> {
    settings.toolchain.hide_credentials(console.redactor());
    let mut tools = settings.toolchain.environment.clone();
    for (names, address) in REGISTRY_VARIABLES.iter().zip(&settings.registries) {
        tools.extend(
            address.iter().flat_map(|it| names.map(|name| (name.into(), it.as_str().into()))),
        );
    }
    let plan = Plan {
        is_built: !settings.build.is_empty(),
        script: arguments::of_source(settings).0.to_string_lossy().into_owned(),
        tools,
        user: settings.toolchain.user,
        deadline: settings.limits.deadline,
    };
    Workshop::open(plan, &files::repository_root(), console)
}

/// Also gives the report on the installed server, if it answered.
pub(super) async fn try_out(
    mut parcel: Parcel,
    shop: &Workshop<'_>,
    source: Option<&Report>,
    settings: &Settings,
    console: &Console,
) -> Result<(PackageEvidence, Option<Report>), Error> {
    let installed = match parcel.launch.clone().filter(|_| parcel.shipment.setback.is_none()) {
        Some(entry) => start(entry, &mut parcel, shop, source, settings, console).await,
        None => None,
    };
    if let Some((source, installed)) =
        source.zip(installed.as_ref()).filter(|_| runs_source(settings))
    {
        parcel.shipment.differences = Some(differences(source, installed)?);
    }
    let mut evidence = parcel.evidence();
    if let Some((shipment, root)) = evidence.shipment.as_mut().zip(Search::of_audit(settings).root)
    {
        let own = parcel.project.map(|folder| folder.join(shipment.format.manifest_name()));
        let by_name = || declaring(&root, evidence.coordinate.registry, &evidence.coordinate.name);
        let manifest = own.or_else(|| by_name().filter(|_| shipment.format != Format::Bundle));
        shipment.manifest_path = manifest.and_then(|path| files::path_in(&root, &path));
    }
    Ok((evidence, installed))
}

/// A deployment, a saved catalog or a release may rightly list something else.
fn runs_source(settings: &Settings) -> bool {
    settings.subject.server().is_some_and(|server| {
        matches!(server.endpoint, Endpoint::Script(_))
            || server.endpoint.command().is_some_and(|it| !fetches(it))
    })
}

async fn start(
    mut entry: Launch,
    parcel: &mut Parcel,
    shop: &Workshop<'_>,
    source: Option<&Report>,
    settings: &Settings,
    console: &Console,
) -> Option<Report> {
    // A bundle has arguments of its own.
    if parcel.shipment.format != Format::Bundle || settings.options.package.arguments.is_some() {
        entry.arguments.extend(arguments::of_entry(settings));
    }
    let given = without_checkout(arguments::variables(settings), &files::repository_root());
    entry.environment.extend(given.into_iter().filter(|(name, _)| name != "PATH"));
    let (console, elsewhere) =
        (&console.of_server(&"package".into()).keeping_server_logs(), entry.directory.clone()?);
    #[cfg(unix)]
    arguments::link_bare_words(settings, &elsewhere);
    let (cause, output) = match console
        .during("Starting the installed package", visit(entry, settings, console))
        .await
    {
        Ok(evidence) => {
            let report = Report::of_server(&evidence, &settings.policy, console.redactor());
            let is_lost = |kind: &_| source.is_some_and(|it| !it.lacks_list(*kind));
            let unread =
                report.unread_lists().chain(report.unserved_lists().filter(is_lost)).next();
            let Some(list) = unread else {
                parcel.shipment.stray_line = evidence.transcript.iter().find_map(stray_line);
                parcel.shipment.reported_version =
                    diff::version::of(&report).map(|it| it.unescaped().to_owned());
                let report = as_in_project(report, parcel, &elsewhere, settings);
                return Some(stamped(
                    Report { target: console.redactor().text(&parcel.name), ..report },
                    settings,
                    console,
                ));
            };
            let said = report.listing_errors.get(&list).and_then(|error| error.message.clone());
            (format!("it did not answer {} in full", list.method()), Vec::from_iter(said))
        }
        Err(Unreachable { cause, server_output, .. }) => {
            (cause.unescaped().to_owned(), server_output)
        }
    };
    let output = Vec::from_iter(output.iter().map(|line| line.unescaped().to_owned()));
    let all = [console.server_logs().lines(), output.clone()].concat();
    parcel.shipment.setback =
        Some(shop.setback(Step::Start, &cause, &output, &all, Some(&parcel.folder)));
    None
}

/// Over stdio, unless the entry turns out to listen where the source's server does.
async fn visit(
    entry: Launch,
    settings: &Settings,
    console: &Console,
) -> Result<Evidence, Unreachable> {
    let server = settings.subject.server();
    let over = async |target| {
        let mut needs = settings.policy.needs();
        needs.extend([Need::Transcript]);
        let headers = server.map(|server| server.headers.clone()).unwrap_or_default();
        let mut plan = ServerPlan {
            target,
            headers,
            limits: settings.limits,
            needs,
            is_compared: settings.is_compared,
        };
        let started = collect::start(&plan, console).await?;
        let _shows_as_a_refusal = calls::with_tokens(settings, &mut plan, console).await;
        let visit = collect::server(&plan, started, console).await?;
        if let Some(process) = visit.started {
            process.end().await;
        }
        Ok(visit.evidence)
    };
    let over_stdio = Box::pin(over(Target::Stdio(entry.clone())));
    let Some(Endpoint::Http { url, start: Some(_) }) = server.map(|server| &server.endpoint) else {
        return over_stdio.await;
    };
    tokio::select! {
        answered = over_stdio => if answered.is_ok() { return answered },
        () = until_listening(url) => {}
    }
    Box::pin(over(Target::Http { url: url.clone(), start: Some(entry) })).await
}

async fn until_listening(url: &Url) {
    let addresses = url.socket_addrs(|| None).unwrap_or_default();
    while tokio::net::TcpStream::connect(&addresses[..]).await.is_err() {
        tokio::time::sleep(BETWEEN_KNOCKS).await;
    }
}

/// A client that has closed stdin reads no further.
fn stray_line(stream: &Stream) -> Option<String> {
    let heard = stream.entries.iter().take(stream.entries_before_goodbye.unwrap_or(usize::MAX));
    let heard = Stream { entries: heard.cloned().collect(), ..Stream::default() };
    Some(
        heard
            .stray_line()
            .filter(|_| stream.kind == Default::default())?
            .chars()
            .take(200)
            .collect(),
    )
}

/// A description may name the server's own folder, or the one that it runs in.
fn as_in_project(report: Report, parcel: &Parcel, elsewhere: &Path, settings: &Settings) -> Report {
    let spelled = |path: &Path| {
        serde_json::json!(path.to_string_lossy()).to_string().trim_matches('"').to_owned()
    };
    let working = arguments::working_folder(settings);
    let project = parcel.project.clone().unwrap_or_else(|| working.clone());
    let with_sources = Some(project.join("src"))
        .filter(|it| parcel.shipment.format == Format::Python && it.is_dir());
    let text = serde_json::json!(report.surface).to_string();
    let moved = text.replace(&spelled(&parcel.folder), &spelled(&with_sources.unwrap_or(project)));
    let moved = moved.replace(&spelled(elsewhere), &spelled(&working));
    let surface = if moved == text {
        report.surface
    } else {
        serde_json::from_str(&moved).unwrap_or(report.surface)
    };
    Report { surface, audited_in: files::repository_root(), ..report }
}

const CLOSED: &str = "additional_properties_closed";

fn differences(source: &Report, installed: &Report) -> Result<Vec<Difference>, Error> {
    if installed.partial && !source.partial {
        let cause = "the installed package refused the audit's credentials";
        return Err(Error::new(
            Exit::Unreachable,
            cause,
            "Give it a token with --token or --header.",
        ));
    }
    let changes = diff::surface::between(source, installed).changes.into_iter();
    let text = |text: &Untrusted| text.unescaped().to_owned();
    // The rest of the greeting is the SDK's.
    let is_own = |it: &SurfaceChange| {
        it.kind != SubjectKind::Server || it.pointer.unescaped() == "/instructions"
    };
    let of_items = changes.filter(is_own).map(|change| Difference {
        item: change.kind.label(change.name.as_ref()),
        code: text(&change.code),
        pointer: text(&change.pointer),
        message: text(&change.message),
        // A newer SDK closes every tool's input, and every declared argument still works.
        is_breaking: change.class == ChangeClass::Breaking && change.code != CLOSED.into(),
    });
    Ok(of_items.collect())
}
