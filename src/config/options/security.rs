//! Whether to run the security plan, and the keys of the table that describes it.

use super::declare::{self, Group, options};
use super::identity::{IdentityKeys, TokenVariable, read_tools};
use super::kinds::SWITCH;
use super::steps::StepReader;
use crate::checks::security::SecurityPlan;
use crate::config::problem::Problem;
use crate::config::table::{Entry, Read, Table};
use crate::config::values::{self, Parsed};

const DEFAULT_MAX_RESULT_CHARS: usize = 200_000;
/// What reports call a request without a token.
const ANONYMOUS: &str = "anonymous";

options! {
    #[derive(clap::Args)]
    pub struct SecurityOptions {
        /// After the audit, test your own server as the config's [security] table says
        #[arg(id = "security", long, num_args = 0, default_missing_value = "true")]
        pub enabled: Option<bool> = SWITCH.key("enabled").input("security").repeated("--security"),
        /// With --smoke or --security, list the calls and send none
        #[arg(long)]
        pub dry_run: bool,
        /// None if the config says no more than `enabled`.
        #[arg(skip)]
        pub table: Option<Box<SecurityTable>>,
        /// The config's plan is set aside, since this run is about another server.
        #[arg(skip)]
        pub is_set_aside: bool,
    }
}

impl SecurityOptions {
    pub fn sends_calls(&self) -> bool {
        self.enabled == Some(true) && !self.dry_run
    }

    /// The names of the variables that hold the plan's tokens.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let variables = self.table.iter().flat_map(|table| {
            let of_identities = table.identities.iter().flat_map(|(_, keys)| keys.variables());
            of_identities.chain(&table.expired).chain(&table.foreign_audience)
        });
        variables.map(|variable| variable.name.as_str())
    }

    /// Tokens and consent hold only for the server that they were written for.
    pub(super) fn displace(&self, lower: &mut Self, is_other_server: bool) {
        lower.is_set_aside = false;
        if is_other_server && lower.table.is_some() {
            let is_set_aside = self.enabled.or(lower.enabled) == Some(true);
            *lower = Self { dry_run: lower.dry_run, is_set_aside, ..Self::default() };
        }
    }

    pub(super) fn read(table: &mut Table) -> Read<Self> {
        let keys = Self::read_keys(table)?;
        let says_more = table.len() > usize::from(keys.enabled.is_some());
        let plan = SecurityTable::read(table)?;
        Ok(Self { table: says_more.then(|| Box::new(plan)), ..keys })
    }
}

#[derive(Clone)]
pub struct SecurityTable {
    /// All but the tokens, which are read only for a run of the plan.
    pub plan: SecurityPlan,
    /// In the order of the file.
    pub identities: Vec<(String, IdentityKeys)>,
    pub expired: Option<TokenVariable>,
    pub foreign_audience: Option<TokenVariable>,
}

impl Default for SecurityTable {
    fn default() -> Self {
        let plan =
            SecurityPlan { max_result_chars: DEFAULT_MAX_RESULT_CHARS, ..SecurityPlan::default() };
        Self { plan, identities: Vec::new(), expired: None, foreign_audience: None }
    }
}

impl SecurityTable {
    pub(super) fn read(table: &mut Table) -> Read<Self> {
        let identities = table.read("identities", read_identities)?.unwrap_or_default();
        let (expired, foreign_audience) = table.section("bad_tokens", |tokens| {
            let expired = tokens.read("expired_env", TokenVariable::read)?;
            Ok((expired, tokens.read("foreign_audience_env", TokenVariable::read)?))
        })?;
        let untested = table.read("untested", read_tools)?.unwrap_or_default();
        let names = identities.iter().map(|(name, _)| name.as_str()).collect();
        let mut steps = StepReader { names, untested: &untested, key_places: Default::default() };
        let plan = SecurityPlan {
            non_production: table.value("non_production", values::switch)?.unwrap_or_default(),
            max_result_chars: (table.value("max_result_chars", characters)?)
                .unwrap_or(DEFAULT_MAX_RESULT_CHARS),
            calls: each(table, "calls", |entry| steps.call(entry))?,
            handles: each(table, "handles", |entry| steps.handle(entry))?,
            rate_limit: table.read("rate_limit", |entry| steps.rate_limit(entry))?,
            upstream: table.read("upstream", |entry| steps.upstream(entry))?,
            injection: table.read("injection", |entry| steps.injection(entry))?,
            audit_log: table.read("audit_log", Entry::path)?,
            key_places: steps.key_places,
            untested,
            ..SecurityPlan::default()
        };
        Ok(Self { plan, identities, expired, foreign_audience })
    }
}

fn each<T>(
    table: &mut Table,
    key: &'static str,
    read: impl FnMut(&Entry) -> Read<T>,
) -> Read<Vec<T>> {
    let Some(list) = table.entry(key) else { return Ok(Vec::new()) };
    list.each(&format!("write each as [[security.{key}]]"), read)
}

fn read_identities(section: &Entry) -> Read<Vec<(String, IdentityKeys)>> {
    section.members(|entry| {
        let is_plain = (1..=64).contains(&entry.key.chars().count())
            && entry.key.chars().all(|c| c.is_alphanumeric() || "-_.@".contains(c));
        if !is_plain || entry.key.eq_ignore_ascii_case(ANONYMOUS) {
            let next_step = format!(
                "Use up to 64 letters, digits and -_.@ but not `{ANONYMOUS}`, which is always tried."
            );
            let span = entry.key_span.clone();
            return Err(Problem::new(span, "bad name for an identity", next_step));
        }
        Ok((entry.key.to_owned(), IdentityKeys::read(entry)?))
    })
}

fn characters(text: &str) -> Parsed<usize> {
    let count = text.trim().parse().ok().filter(|count| *count > 0);
    count.ok_or("expected a whole number above 0".into())
}
