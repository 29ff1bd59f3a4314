//! The probes that only make sense over HTTP: headers, origins and broken bodies.

use serde_json::{Value, json};

use super::stateless::{Probes, unknown_resource};
use crate::evidence::{Evidence, Probe};
use crate::spec::{METHOD_HEADER, NAME_HEADER, SESSION_HEADER, VERSION_HEADER};
use crate::transport::{Call, Connection, Endpoint, Limits};

const FOREIGN_ORIGIN: &str = "https://mcpscore.invalid";

/// Each differs from a sound request in one header.
pub fn header_probes(request: &Call, has_session: bool) -> Vec<(Probe, Call)> {
    let other_method =
        if request.message["method"] == "prompts/list" { "tools/list" } else { "prompts/list" };
    let discover = Call::modern("server/discover", Value::Null).without_redirects();
    let unknown_prompt = Call::modern("prompts/get", json!({"name": "mcpscore-does-not-exist"}));
    let mut probes = vec![
        (Probe::MethodHeaderMismatch, request.clone().with_header(METHOD_HEADER, other_method)),
        (
            Probe::SpuriousSessionId,
            request.clone().with_header(SESSION_HEADER, "mcpscore-spurious-session-id"),
        ),
        (Probe::MissingMethodHeader, discover.clone().without_header(METHOD_HEADER)),
        (Probe::ResourceNameMismatch, misnamed(unknown_resource())),
        (Probe::PromptNameMismatch, misnamed(unknown_prompt.clone())),
        (Probe::UnknownPrompt, unknown_prompt.without_redirects()),
    ];
    // To a server that also has sessions, a request without the header is a legacy one.
    if !has_session {
        probes.push((Probe::MissingVersionHeader, discover.without_header(VERSION_HEADER)));
    }
    probes
}

pub async fn after_listing(
    endpoint: &Endpoint,
    session: Option<&Connection>,
    evidence: &Evidence,
    limits: Limits,
) -> Probes {
    let (mut probes, broken) = tokio::join!(
        foreign_origin(endpoint, evidence, limits),
        malformed_json(endpoint, session, evidence, limits)
    );
    probes.extend(broken);
    probes
}

fn misnamed(call: Call) -> Call {
    let name = call.headers.get(NAME_HEADER).and_then(|name| name.to_str().ok());
    let other_name = format!("{}-mismatch", name.unwrap_or_default());
    call.with_header(NAME_HEADER, &other_name).without_redirects()
}

/// A refusal means something only if the same request is served without the header.
async fn foreign_origin(endpoint: &Endpoint, evidence: &Evidence, limits: Limits) -> Probes {
    let mut probes = Probes::new();
    let Some(discover) = evidence.stateless.greeting_reply().filter(|reply| !reply.is_gated())
    else {
        return probes;
    };
    let mut control = Call::discover().without_redirects();
    if !discover.is_success()
        || discover.result().is_none_or(|result| result["supportedVersions"].is_null())
    {
        control = Call::initialize().without_redirects();
        let greeting = endpoint.post(control.clone(), limits.probe()).await;
        let is_served =
            greeting.as_ref().is_ok_and(|reply| reply.is_success() && reply.result().is_some());
        probes.insert(Probe::InitializeControl, greeting);
        if !is_served {
            return probes;
        }
    }
    let foreign = control.with_header("origin", FOREIGN_ORIGIN);
    probes.insert(Probe::ForeignOrigin, endpoint.post(foreign, limits.probe()).await);
    probes
}

/// A legacy server that issues session ids reads no body outside a session.
async fn malformed_json(
    endpoint: &Endpoint,
    session: Option<&Connection>,
    evidence: &Evidence,
    limits: Limits,
) -> Probes {
    let mut probes = Probes::new();
    let mut control = Call::discover().without_redirects();
    let has_id = |session: &&Connection| session.session_headers().contains_key(SESSION_HEADER);
    if let Some(session) = session.filter(has_id).filter(|_| !evidence.has_modern_support()) {
        control = session.call("ping", Value::Null).without_redirects();
        probes.insert(Probe::SessionPing, endpoint.post(control.clone(), limits.probe()).await);
    }
    probes.insert(Probe::MalformedJson, endpoint.post_cut_short(control, limits.probe()).await);
    probes
}
