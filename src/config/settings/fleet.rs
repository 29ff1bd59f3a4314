//! Lists many servers. Each gets options of its own, so that they share no credential.

use std::collections::BTreeMap;

use super::server::TOKEN_VARIABLE;
use crate::config::options::{FleetOptions, Layer, ServerOptions, ServerTable, Source};
use crate::config::variables::Context;
use crate::config::{Options, clients, values};
use crate::report::server_name;
use crate::support::{Error, files};
use crate::text::Untrusted;

type Tables = BTreeMap<String, Result<ServerTable, Error>>;
/// The servers to audit by name, and the names of the others.
type Members = (Tables, Vec<Untrusted>);

/// None if the run lists no servers.
pub(super) fn members(options: &Options, context: Context) -> Result<Option<Members>, Error> {
    let fleet = &options.fleet;
    let splits = fleet.shard.is_some() || !fleet.only.is_empty();
    if !fleet.merge.is_empty()
        && (splits || fleet.names_servers() || options.server.names_a_server())
    {
        let next_step = "Name servers and shards in the jobs that audit, and not in this one.";
        return Err(Error::usage("a merge audits nothing", next_step));
    }
    if !fleet.names_servers() {
        let next_step = "List them as [[servers]] in the config, or give --servers FILE.";
        let error = Error::usage("--shard and --only need many servers", next_step);
        return if splits { Err(error) } else { Ok(None) };
    }
    refuse_options_of_one(options)?;
    let mut tables = listed(fleet, context)?;
    let tokens = tables.values().flatten().flat_map(|table| &table.server.token);
    let is_named = tokens.filter_map(Source::variable).any(|name| name == TOKEN_VARIABLE);
    if !is_named && context.variables.get(TOKEN_VARIABLE).is_some_and(|token| !token.is_empty()) {
        let warning = format!("of many servers, only one that names {TOKEN_VARIABLE} gets it");
        context.console.warn(&warning);
    }
    let left_out = pick(&mut tables, &fleet.only)?;
    Ok(Some((tables, left_out)))
}

fn listed(fleet: &FleetOptions, context: Context) -> Result<Tables, Error> {
    let own = fleet.members.iter().map(|member| (member.name.clone(), Ok(member.table.clone())));
    let of_file = fleet
        .file
        .as_ref()
        .map(|path| clients::parse(path, &files::read_text(path, "server list")?, context));
    let mut tables = Tables::new();
    for (name, table) in own.chain(of_file.transpose()?.into_iter().flatten()) {
        if server_name(&name).unescaped() != name {
            return Err(Error::usage("a server's name looks like a credential", "Rename it."));
        }
        if tables.insert(name.clone(), table).is_some() {
            return Err(Error::usage(format!("two servers are named `{name}`"), "Rename one."));
        }
    }
    Ok(tables)
}

/// Keeps the servers that `only` names, and returns the names of the others.
fn pick(tables: &mut Tables, only: &[String]) -> Result<Vec<Untrusted>, Error> {
    if let Some(unknown) = only.iter().find(|name| !tables.contains_key(*name)) {
        let names = Vec::from_iter(tables.keys().map(String::as_str));
        let next_step = values::did_you_mean(unknown, names.iter().copied())
            .unwrap_or_else(|| format!("The names are {}.", names.join(", ")));
        return Err(Error::usage(format!("no enabled server is named `{unknown}`"), next_step));
    }
    let others = tables.extract_if(.., |name, _| !only.is_empty() && !only.contains(name));
    Ok(others.map(|(name, _)| server_name(&name)).collect())
}

fn refuse_options_of_one(options: &Options) -> Result<(), Error> {
    let (server, sign_in) = (&options.server, &options.server.sign_in);
    let given = [
        ("a single server", server.names_a_server() || server.start.is_some()),
        ("a token", server.token.as_ref().is_some_and(|token| !token.is_blank())),
        ("a header", !server.headers.is_empty()),
        ("a variable", !server.env.is_empty() || !server.pass_env.is_empty()),
        ("a sign-in", sign_in.names_a_grant() || sign_in.client_id.is_some()),
        ("a package", options.package.named.is_some()),
    ];
    if let Some((what, _)) = given.into_iter().find(|(_, is_given)| *is_given) {
        let next_step = "Move it into the entry of the server that it is for.";
        return Err(Error::usage(format!("{what} does not go with a list of servers"), next_step));
    }
    if options.record.path.is_some() {
        return Err(Error::usage("--record holds one server", "Record each in a run of its own."));
    }
    if options.fleet.shard.is_some() && options.baseline.write.is_some() {
        let next_step = "Give --write-baseline to `mcpscore merge`.";
        return Err(Error::usage("a shard is too little for a baseline", next_step));
    }
    Ok(())
}

/// The run's options with one server in place of the list, and with nothing to write.
pub(super) fn of_member(shared: &Options, table: ServerTable) -> Result<Options, Error> {
    let ServerTable { server, limits, source, package, security } = table;
    if server.sign_in.client_credentials && server.sign_in.client_secret.is_none() {
        let next_step = r#"Give it one, as in client_secret = { env = "NAME" }."#;
        return Err(Error::usage("each of many servers names its own client secret", next_step));
    }
    let mut options = shared.clone();
    options.server = ServerOptions { user: shared.server.user, is_one_of_many: true, ..server };
    (options.limits, options.source) = (limits.or(options.limits), source.or(options.source));
    (options.package, options.security.table) = (package, security);
    (options.fleet, options.baseline, options.output) = Default::default();
    options.security.is_set_aside = false;
    if !options.server.is_live() {
        (options.smoke, options.security) = Default::default();
    }
    Ok(options)
}
