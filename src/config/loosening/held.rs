//! The earlier settings, with only those edits that a change may make without asking.
//!
//! Whatever is not named here stays as it was, so a new option loosens nothing unseen.

use super::{new_waivers, of_calls, security};
use crate::config::options::{
    FleetOptions, PackageOptions, SecurityTable, ServerOptions, ServerTable,
};
use crate::config::{ConfigFile, Options};
use crate::gate::Thresholds;
use crate::support::{Error, address};

/// It writes no file. None if it has no gate.
pub fn held(old: &ConfigFile, new: &ConfigFile) -> Result<Option<ConfigFile>, Error> {
    let (mut options, now) = (old.options.clone(), &new.options);
    (options.server.user, options.fleet) = (now.server.user, fleet(&old.options, &now.fleet));
    (options.limits, options.source) = (now.limits.clone(), now.source.clone());
    (options.baseline, options.output, options.record) = Default::default();
    if !options.fleet.names_servers() {
        options.server = server(&options.server, &now.server);
        options.package = package(&options.package, &now.package);
    }
    // The run has built the checkout already.
    let members = options.fleet.members.iter_mut().map(|member| &mut member.table.server);
    members.chain([&mut options.server]).for_each(|server| server.build.clear());
    options.security.table = plan(options.security.table, &now.security.table);
    let given = now.smoke.arguments.iter();
    let is_new = |name: &str| old.options.smoke.arguments.iter().all(|(it, _)| it.tool != name);
    options.smoke.arguments.extend(given.filter(|(it, _)| is_new(&it.tool)).cloned());
    // A call can write or trip a rate limit, so none is repeated without need.
    if of_calls(old, new).is_empty() {
        (options.smoke, options.security) = Default::default();
    }
    if [options.smoke.enabled, options.security.enabled].contains(&Some(true)) {
        refuse_calls_elsewhere(&old.options, &options)?;
    } else if Thresholds::from(options.gate.clone()) == Thresholds::default() {
        return Ok(None);
    }
    let mut held = old.clone();
    held.options = options;
    held.waivers.extend(new_waivers(old, new).cloned());
    Ok(Some(held))
}

/// A server may move, but no saved listing takes the place of a running one.
fn server(then: &ServerOptions, now: &ServerOptions) -> ServerOptions {
    let follows = now.is_live() || (now.is_offline() && !then.is_live());
    if follows { now.clone() } else { then.clone() }
}

/// A package may move, but no published one takes the place of one that is installed.
fn package(then: &PackageOptions, now: &PackageOptions) -> PackageOptions {
    if then.is_more_than(now) { then.clone() } else { now.clone() }
}

/// A plan may grow with the server.
fn plan(
    then: Option<Box<SecurityTable>>,
    now: &Option<Box<SecurityTable>>,
) -> Option<Box<SecurityTable>> {
    if security::of_tables(then.as_deref(), now.as_deref()).is_empty() { now.clone() } else { then }
}

/// Every earlier server, and the new ones.
fn fleet(old: &Options, now: &FleetOptions) -> FleetOptions {
    let mut fleet = old.fleet.clone();
    for member in &mut fleet.members {
        let Some(table) = now.member(&member.name) else { continue };
        member.table = ServerTable {
            server: server(&member.table.server, &table.server),
            package: package(&member.table.package, &table.package),
            security: plan(member.table.security.take(), &table.security),
            limits: table.limits.clone(),
            source: table.source.clone(),
        };
    }
    if !old.server.names_a_server() && old.package.named.is_none() && fleet.merge.is_empty() {
        let added = now.members.iter().filter(|member| old.fleet.member(&member.name).is_none());
        fleet.members.extend(added.cloned());
        fleet.file = fleet.file.or(now.file.clone());
    }
    fleet.shard = fleet.shard.and(now.shard);
    if !fleet.merge.is_empty() && !now.merge.is_empty() {
        fleet.merge.clone_from(&now.merge);
    }
    fleet
}

/// Consent to call tools, and the tokens for it, hold only for the URL that they were written for.
fn refuse_calls_elsewhere(then: &Options, held: &Options) -> Result<(), Error> {
    let members = then.fleet.members.iter().zip(&held.fleet.members);
    let members = members.map(|(then, held)| (&then.table.server, &held.table.server));
    let is_remote =
        |target: &String| url::Url::parse(target).is_ok_and(|url| !address::is_loopback(&url));
    for (then, held) in members.chain([(&then.server, &held.server)]) {
        if held.target != then.target && held.target.as_ref().is_some_and(is_remote) {
            return Err(Error::usage("its calls of tools were allowed for another URL", ""));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_earlier_calls_follow_a_server_to_no_other_host() {
        let config =
            |text: &str| ConfigFile::parse("c.toml".as_ref(), text.as_bytes()).unwrap().unwrap();
        let old = config("server.url = 'https://staging.example/'\nsmoke.enabled = true");
        assert!(held(&old, &config("server.url = 'https://live.example/'")).is_err());
        assert!(held(&old, &config("server.url = 'http://localhost:1/'")).unwrap().is_some());
    }
}
