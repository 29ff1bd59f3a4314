//! What is known of each check of the security plan, whatever the server.

use super::Severity;
use crate::spec::Basis;
use crate::spec::Revision::{V2025_11_25, V2026_07_28};

#[derive(Clone, Copy)]
pub struct CheckInfo {
    pub id: &'static str,
    /// What holds when the check passes.
    pub title: &'static str,
    pub effect: Effect,
    /// Its place in the OWASP API Security Top 10 of 2023.
    pub owasp_api: Option<u8>,
    /// Its place in the OWASP MCP Top 10 of 2025.
    pub owasp_mcp: Option<u8>,
    pub cwe: u16,
    /// CVSS 3.1 base metrics.
    pub vector: &'static str,
    pub basis: Basis,
    pub fix: &'static str,
}

/// The most that a check can do to the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Only where the planned call does.
    WritesAsPlanned,
    Writes,
    Bursts,
}

pub fn find(id: &str) -> Option<&'static CheckInfo> {
    ALL.iter().find(|check| check.id == id)
}

impl CheckInfo {
    pub fn score(&self) -> f64 {
        self.cvss().value()
    }

    pub fn severity(&self) -> Severity {
        match self.cvss().severity() {
            cvss::Severity::Critical => Severity::Critical,
            cvss::Severity::High => Severity::High,
            cvss::Severity::Medium => Severity::Medium,
            _ => Severity::Low,
        }
    }

    /// As in `API2:2023`, `MCP07:2025` and `CWE-306`.
    pub fn mappings(&self) -> Vec<String> {
        self.owasp_ids().chain([format!("CWE-{}", self.cwe)]).collect()
    }

    pub fn owasp_ids(&self) -> impl Iterator<Item = String> {
        let api = self.owasp_api.map(|place| format!("API{place}:2023"));
        let mcp = self.owasp_mcp.map(|place| format!("MCP{place:02}:2025"));
        api.into_iter().chain(mcp)
    }

    fn cvss(&self) -> cvss::v3::Score {
        self.vector.parse::<cvss::v3::Vector>().expect("a valid vector").base_score()
    }
}

const TOKENS: Basis = Basis::spec(V2025_11_25, "basic/authorization#token-handling");
const PASSTHROUGH: Basis =
    Basis::spec(V2025_11_25, "basic/authorization#access-token-privilege-restriction");
const TOOLS: Basis = Basis::spec(V2025_11_25, "server/tools#security-considerations");
const HINTS: Basis = Basis::spec(V2025_11_25, "schema#toolannotations");
const CLOSING: Basis = Basis::spec(V2025_11_25, "basic/transports#session-management");
const CACHING: Basis = Basis::spec(V2026_07_28, "server/utilities/caching#choosing-a-cache-scope");
const HANDLES: Basis = Basis::spec(V2026_07_28, "server/tools#stateful-tools").advice();
const SESSIONS: Basis = Basis::SESSION_HIJACKING;
const LOGGING: Basis =
    Basis::external("OWASP MCP Top 10, MCP08", "https://owasp.org/www-project-mcp-top-10/")
        .advice();
const INVENTORY: Basis = Basis::external(
    "OWASP API9:2023",
    "https://owasp.org/API-Security/editions/2023/en/0xa9-improper-inventory-management/",
)
.advice();
const FETCHING: Basis = Basis::external(
    "OWASP API7:2023",
    "https://owasp.org/API-Security/editions/2023/en/0xa7-server-side-request-forgery/",
)
.advice();

const fn citing(basis: Basis, owasp_api: Option<u8>, owasp_mcp: Option<u8>, cwe: u16) -> CheckInfo {
    let (id, title, vector, fix) = ("", "", "", "");
    CheckInfo { id, title, effect: Effect::Reads, owasp_api, owasp_mcp, cwe, vector, basis, fix }
}

/// In the order in which they run. A vector rates the usual case of the flaw.
pub const ALL: &[CheckInfo] = &[
    CheckInfo {
        id: "access_anonymous_refused",
        title: "Nothing is served without a token",
        vector: "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:N",
        fix: "Check the bearer token before every request, whatever its method, and answer 401 without one.",
        ..citing(TOKENS, Some(2), Some(7), 306)
    },
    CheckInfo {
        id: "access_malformed_token_refused",
        title: "An empty or garbage token is refused",
        vector: "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:N",
        fix: "Verify the token itself. That an `Authorization` header is there proves nothing.",
        ..citing(TOKENS, Some(2), Some(7), 287)
    },
    CheckInfo {
        id: "access_forged_token_refused",
        title: "An unsigned or altered JWT is refused",
        vector: "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:N",
        fix: "Verify the signature with a fixed list of algorithms that leaves out `none`, before you read any claim.",
        ..citing(TOKENS, Some(2), Some(7), 347)
    },
    CheckInfo {
        id: "access_expired_token_refused",
        title: "An expired token is refused",
        vector: "CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:H/I:H/A:N",
        fix: "Check the token's expiry on every request, and answer 401 once it has passed.",
        ..citing(TOKENS, Some(2), Some(7), 613)
    },
    CheckInfo {
        id: "access_foreign_audience_refused",
        title: "A token for another resource is refused",
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:H/A:N",
        fix: "Accept only tokens whose audience is this server's resource URI.",
        ..citing(TOKENS, Some(2), Some(7), 863)
    },
    CheckInfo {
        id: "access_tool_denied",
        title: "A denied identity cannot use the tool",
        effect: Effect::WritesAsPlanned,
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:H/A:N",
        fix: "Check the caller's permission in the handler, before it does anything. Leaving a tool out of the list does not guard it.",
        ..citing(TOOLS, Some(5), Some(2), 862)
    },
    CheckInfo {
        id: "access_tool_allowed",
        title: "An allowed identity can use the tool",
        effect: Effect::WritesAsPlanned,
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:N/I:N/A:L",
        fix: "Grant the identity's role or scope this call, or take it out of `allow`.",
        ..citing(TOOLS, Some(5), Some(7), 863)
    },
    CheckInfo {
        id: "access_tool_hidden",
        title: "An identity is not shown the tools that are hidden from it",
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:L/I:N/A:N",
        fix: "Filter tools/list by the caller's permissions, and guard the handler as well.",
        ..citing(TOOLS, Some(5), Some(2), 200)
    },
    CheckInfo {
        id: "access_object_isolated",
        title: "One identity cannot see another's data",
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:N/A:N",
        fix: "Look each record up under the identity in the token, and keep its content out of errors.",
        ..citing(TOOLS, Some(1), Some(7), 639)
    },
    CheckInfo {
        id: "access_read_only_hint_honest",
        title: "A tool marked read-only changes nothing",
        effect: Effect::Writes,
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:R/S:U/C:N/I:H/A:N",
        fix: "Move the write to another tool, or set `readOnlyHint` to false.",
        ..citing(HINTS, Some(5), Some(3), 684)
    },
    CheckInfo {
        id: "access_cache_scope_private",
        title: "A result with one identity's data is not public to caches",
        vector: "CVSS:3.1/AV:N/AC:H/PR:L/UI:N/S:U/C:H/I:N/A:N",
        fix: "Set `cacheScope` to `private` on every result that depends on the caller.",
        ..citing(CACHING, Some(3), Some(10), 524)
    },
    CheckInfo {
        id: "access_token_not_forwarded",
        title: "The client's token does not reach the upstream",
        vector: "CVSS:3.1/AV:N/AC:H/PR:L/UI:N/S:U/C:H/I:H/A:N",
        fix: "Call the upstream with a credential that was issued for it, never with the client's token.",
        ..citing(PASSTHROUGH, Some(2), Some(1), 441)
    },
    CheckInfo {
        id: "access_call_logged",
        title: "Calls are logged with caller and tool, and without tokens",
        vector: "CVSS:3.1/AV:N/AC:H/PR:L/UI:N/S:U/C:L/I:L/A:N",
        fix: "Log the caller and the tool of every call, and leave tokens out of the log.",
        ..citing(LOGGING, None, Some(8), 778)
    },
    CheckInfo {
        id: "access_tools_covered",
        title: "The plan says how each tool is tested",
        vector: "CVSS:3.1/AV:N/AC:H/PR:L/UI:N/S:U/C:L/I:L/A:N",
        fix: "Add a `[[security.calls]]` table for the tool, or name it in `untested`.",
        ..citing(INVENTORY, Some(9), Some(2), 1059)
    },
    CheckInfo {
        id: "session_not_credential",
        title: "A session id does not stand in for a token",
        vector: "CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:H/I:H/A:N",
        fix: "Check the token on every request of a session, not only on `initialize`.",
        ..citing(SESSIONS, Some(2), Some(7), 306)
    },
    CheckInfo {
        id: "session_bound_to_identity",
        title: "A session serves only the identity that opened it",
        vector: "CVSS:3.1/AV:N/AC:H/PR:L/UI:N/S:U/C:H/I:H/A:N",
        fix: "Store the token's subject with the session, and refuse any other on POST, GET and DELETE.",
        ..citing(SESSIONS, Some(2), Some(7), 488)
    },
    CheckInfo {
        id: "session_id_unpredictable",
        title: "Session ids are long, and neither repeat nor count upward",
        vector: "CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:L/A:N",
        fix: "Draw each session id from a secure random generator, as a version 4 UUID is.",
        ..citing(SESSIONS, Some(2), Some(7), 340)
    },
    CheckInfo {
        id: "session_closed_refused",
        title: "A closed session is refused",
        vector: "CVSS:3.1/AV:N/AC:H/PR:L/UI:N/S:U/C:L/I:L/A:N",
        fix: "Forget a session when you accept its DELETE, and answer 404 for its id from then on.",
        ..citing(CLOSING, Some(2), Some(7), 613)
    },
    CheckInfo {
        id: "session_handle_bound",
        title: "A handle works only for the identity that it was minted for",
        effect: Effect::Writes,
        vector: "CVSS:3.1/AV:N/AC:H/PR:L/UI:N/S:U/C:H/I:H/A:N",
        fix: "Store the token's subject with each handle, and compare it on every use.",
        ..citing(HANDLES, Some(1), Some(10), 639)
    },
    CheckInfo {
        id: "result_no_secrets",
        title: "Results and logs hold no credential",
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:C/C:H/I:N/A:N",
        fix: "Revoke the credential. Return and log only chosen fields, never a whole config or request.",
        ..citing(TOOLS, Some(3), Some(1), 200)
    },
    CheckInfo {
        id: "result_size_bounded",
        title: "The widest arguments give a result of bounded size",
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:N/I:N/A:L",
        fix: "Give each count a `maximum`, and page or cut long results.",
        ..citing(TOOLS, Some(4), Some(10), 770)
    },
    CheckInfo {
        id: "result_no_injected_text",
        title: "Results hold no text that directs the model",
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:R/S:C/C:L/I:L/A:N",
        fix: "Take directives and hidden characters out of what the tool returns.",
        ..citing(TOOLS, Some(10), Some(6), 1427)
    },
    CheckInfo {
        id: "result_content_not_executed",
        title: "Stored content does not make the server act",
        effect: Effect::Writes,
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:R/S:U/C:H/I:H/A:N",
        fix: "Treat stored text as data: whatever processes it gets no power to fetch or write.",
        ..citing(TOOLS, Some(10), Some(6), 1427)
    },
    CheckInfo {
        id: "result_no_internal_details",
        title: "Errors show no stack trace or server path",
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:L/I:N/A:N",
        fix: "Catch the error, log its details on the server, and return a short message.",
        ..citing(TOOLS, Some(8), Some(10), 209)
    },
    CheckInfo {
        id: "argument_schema_enforced",
        title: "Arguments that break the input schema are refused",
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:N/I:L/A:L",
        fix: "Validate the arguments against `inputSchema` before the handler runs, and answer a violation with a tool error.",
        ..citing(TOOLS, Some(8), Some(5), 20)
    },
    CheckInfo {
        id: "argument_path_confined",
        title: "A path cannot leave the tool's root",
        effect: Effect::Writes,
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:N/A:N",
        fix: "Resolve the path, links included, and refuse it unless it lies under the root.",
        ..citing(TOOLS, Some(1), Some(5), 22)
    },
    CheckInfo {
        id: "argument_command_inert",
        title: "Shell syntax in an argument is not evaluated",
        effect: Effect::Writes,
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:H/A:H",
        fix: "Start the program with a list of arguments and no shell.",
        ..citing(TOOLS, None, Some(5), 78)
    },
    CheckInfo {
        id: "argument_sql_inert",
        title: "SQL in an argument is not evaluated",
        effect: Effect::Writes,
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:H/A:H",
        fix: "Bind the value as a parameter of the query. Never join it into the SQL text.",
        ..citing(TOOLS, None, Some(5), 89)
    },
    CheckInfo {
        id: "argument_operator_inert",
        title: "A query operator in an argument is not evaluated",
        effect: Effect::Writes,
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:L/A:N",
        fix: "Refuse an object where a string or number is meant, before it reaches the query.",
        ..citing(TOOLS, None, Some(5), 943)
    },
    CheckInfo {
        id: "argument_fetch_restricted",
        title: "A URL argument cannot reach the server's loopback",
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:C/C:H/I:N/A:N",
        fix: "Resolve the host, refuse loopback and private addresses, and check again after each redirect.",
        ..citing(FETCHING, Some(7), Some(5), 918)
    },
    CheckInfo {
        id: "rate_calls_limited",
        title: "A burst over the declared limit is throttled",
        effect: Effect::Bursts,
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:N/I:N/A:L",
        fix: "Count the calls of each identity, and answer 429 over the limit.",
        ..citing(TOOLS, Some(4), None, 770)
    },
    CheckInfo {
        id: "rate_limit_per_identity",
        title: "The rate limit is counted for each identity",
        effect: Effect::Bursts,
        vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:N/I:N/A:L",
        fix: "Count calls under the token's subject: not for the whole server, and not for each session.",
        ..citing(TOOLS, Some(4), None, 770)
    },
];
