//! What a server says about itself.

use super::analysis::icons;
use super::{Group, Rule, Sets, Severity, Verdict};
use crate::evidence::{Evidence, Skip};
use crate::spec::Revision::{V2025_06_18, V2025_11_25};
use crate::spec::{Basis, Revisions};

pub const RULES: &[Rule] = &[
    ICONS_PRESENT,
    INSTRUCTIONS_PRESENT,
    NAME_PRESENT,
    TITLE_PRESENT,
    VERSION_PRESENT,
    WEBSITEURL_PRESENT,
];

const NAME_PRESENT: Rule = Rule {
    id: "server_name_present",
    title: "The server has a name",
    group: Group::ServerInfo,
    severity: Severity::Critical,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: Basis::spec(V2025_11_25, "basic/lifecycle#initialization"),
    fix: "Set serverInfo.name to a stable identifier, such as the name of the package.",
    check: |evidence| judge_filled(evidence, "name", "server_name"),
};

const VERSION_PRESENT: Rule = Rule {
    id: "server_version_present",
    title: "The server has a version",
    group: Group::ServerInfo,
    severity: Severity::High,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: Basis::spec(V2025_11_25, "basic/lifecycle#initialization"),
    fix: "Set serverInfo.version to the version of the release, so that users can tell builds apart.",
    check: |evidence| judge_filled(evidence, "version", "server_version"),
};

const TITLE_PRESENT: Rule = Rule {
    id: "server_title_present",
    title: "The server has a title",
    group: Group::ServerInfo,
    severity: Severity::Medium,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: Basis::spec(V2025_11_25, "schema#implementation").advice(),
    fix: "Set serverInfo.title to the name that people should see in a client.",
    check: |evidence| {
        let title = evidence.server_info()?.field("title");
        let fault = title.require_text("missing_metadata", "a string", |_| true);
        Skip::NotApplicable.when(fault.is_some() && evidence.negotiated_before(V2025_06_18))?;
        Ok(Verdict::from_iter(fault).detail("server_title", title.text()))
    },
};

const WEBSITEURL_PRESENT: Rule = Rule {
    id: "server_websiteurl_present",
    title: "The server links to a website",
    group: Group::ServerInfo,
    severity: Severity::Low,
    sets: Sets::All,
    revisions: Revisions::Since(V2025_11_25),
    basis: Basis::spec(V2025_11_25, "schema#implementation").advice(),
    fix: "Set serverInfo.websiteUrl to the server's documentation or repository.",
    check: |evidence| judge_filled(evidence, "websiteUrl", "website_url"),
};

const ICONS_PRESENT: Rule = Rule {
    id: "server_icons_present",
    title: "The server has an icon that clients may load",
    group: Group::ServerInfo,
    severity: Severity::Low,
    sets: Sets::All,
    revisions: Revisions::Since(V2025_11_25),
    basis: Basis::spec(V2025_11_25, "basic#icons").advice(),
    fix: "List at least one icon in serverInfo.icons, each with an https URL or a data URI as its src.",
    check: |evidence| {
        let list = evidence.server_info()?.field("icons");
        let count = list.elements().len();
        let faults = match count {
            0 => vec![list.fault("missing_icons", "an array with at least one icon")],
            _ => icons::server_faults(&list),
        };
        let sources = list.elements().into_iter().filter_map(|icon| icon.field("src").text());
        let invalid: Vec<_> = sources.filter(|src| !icons::is_secure_source(src)).collect();
        Ok(Verdict::from_iter(faults).detail("icon_count", count).detail("invalid_srcs", invalid))
    },
};

const INSTRUCTIONS_PRESENT: Rule = Rule {
    id: "server_instructions_present",
    title: "The server gives instructions",
    group: Group::ServerInfo,
    severity: Severity::Low,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: Basis::spec(V2025_11_25, "basic/lifecycle#initialization").advice(),
    fix: "Return instructions that tell a model what the server is for and how its tools work together.",
    check: |evidence| {
        let instructions = evidence.greeting()?.field("instructions");
        let fault = instructions.require_words("missing_metadata");
        Ok(Verdict::from_iter(fault).detail("has_instructions", instructions.has_text()))
    },
};

fn judge_filled(evidence: &Evidence, member: &str, key: &str) -> Result<Verdict, Skip> {
    let field = evidence.server_info()?.field(member);
    let fault = field
        .require_text("missing_metadata", "a string that is not empty", |text| !text.is_empty());
    Ok(Verdict::from_iter(fault).detail(key, field.text()))
}
