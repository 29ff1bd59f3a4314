//! Pairs each server of a run with the way in which an earlier commit started it.

use super::{Settings, Subject};
use crate::checks::SmokePlan;
use crate::config::options::{Layer, MemberOptions, ServerOptions, ServerTable};
use crate::config::{ConfigFile, Options, Variables};
use crate::report::server_name;
use crate::support::{Console, Error};
use crate::text::Untrusted;

/// One server as the base has it, to be judged by today's rules. Its paths are the checkout's.
pub struct Counterpart {
    pub settings: Settings,
    /// The base's own settings name the server, so it is known to be there.
    pub is_named: bool,
    /// The base names no build, so today's is tried, and may not fit.
    pub borrows_build: bool,
}

type Counterparts = Vec<(Option<Untrusted>, Result<Counterpart, Error>)>;

impl Settings {
    /// What the base was run with. `inputs` are those of its own workflow, if that is known.
    pub fn options_at_base(
        &self,
        config: Option<&ConfigFile>,
        inputs: Option<&Options>,
    ) -> Options {
        let given = inputs.unwrap_or(&self.given);
        let mut then = ConfigFile::under(config, given).options;
        let is_known = inputs.is_some()
            || !given.server.names_a_server()
            || config.is_some_and(|it| {
                it.options.server.names_a_server() && !given.server.replaces(&it.options.server)
            });
        if !is_known {
            then.server = ServerOptions::default();
        }
        then
    }

    /// One for each of [`Self::members`], and then the names of the servers that only `then` lists.
    pub fn counterparts(
        &self,
        then: &Options,
        variables: &Variables,
        console: &Console,
    ) -> (Counterparts, Vec<Untrusted>) {
        let mut unmatched = entries(then);
        let names = match &self.subject {
            Subject::Fleet(plan) => plan.members.keys().chain(&plan.left_out).cloned().collect(),
            _ => Vec::new(),
        };
        let kept =
            Vec::from_iter(unmatched.extract_if(.., |it| names.contains(&server_name(&it.name))));
        let mut members = Vec::from_iter(self.members().into_iter().map(|(name, today)| {
            (name, today, kept.iter().find(|it| Some(&server_name(&it.name)) == name).cloned())
        }));
        // A renamed entry is known by its command, or by being the only one that is left.
        for (_, today, entry) in members.iter_mut().filter(|(.., entry)| entry.is_none()) {
            let is_same = |it: &MemberOptions| !it.table.server.moves_to(&today.options.server);
            *entry = unmatched.iter().position(is_same).map(|at| unmatched.remove(at));
        }
        let mut new = Vec::from_iter(members.iter_mut().filter(|(.., entry)| entry.is_none()));
        if let ([(.., entry)], [_]) = (&mut new[..], &unmatched[..]) {
            *entry = unmatched.pop();
        }
        let paired = members.into_iter().map(|(name, today, entry)| {
            let mut server = self.counterpart(today, entry.map(|it| it.table), variables, console);
            // A tool that was to be spared may have another name today.
            let plans = server.iter_mut().flat_map(|it| &mut it.settings.smoke);
            plans.for_each(|plan| plan.excluded.extend(then.smoke.exclude.clone()));
            (name.cloned(), server)
        });
        let gone = unmatched.iter().filter(|it| !it.name.is_empty());
        (paired.collect(), gone.map(|it| server_name(&it.name)).collect())
    }

    fn counterpart(
        &self,
        today: &Self,
        entry: Option<ServerTable>,
        variables: &Variables,
        console: &Console,
    ) -> Result<Counterpart, Error> {
        let mut now = today.options.server.clone();
        if matches!(self.subject, Subject::Fleet(_)) {
            now.build.splice(..0, self.build.clone());
        }
        let is_named = entry.is_some();
        let (mut server, limits) =
            match entry.filter(|it| now.names_a_server() && can_be_started(&it.server)) {
                Some(ServerTable { server, limits, .. }) => (server, limits),
                None => (now.clone(), Default::default()),
            };
        let borrows_build = server.build.is_empty() && !now.build.is_empty();
        if borrows_build {
            server.build = now.build;
            server.pass_env.extend(now.pass_env);
        }
        (server.user, server.is_one_of_many) = (now.user, now.is_one_of_many);
        let limits = today.options.limits.clone().or(limits);
        let package =
            Some(today.options.package.clone()).filter(|it| it.ships()).unwrap_or_default();
        let registries = today.options.registries.clone();
        let options = Options { server, limits, package, registries, ..Options::default() };
        let settings = Self {
            policy: today.policy.clone(),
            config: today.config.clone(),
            config_path: today.config_path.clone(),
            source: today.source.clone(),
            thresholds: self.thresholds,
            smoke: (today.smoke.clone().filter(|it| !it.only_prepares && !it.dry_run))
                .map(|plan| SmokePlan { is_of_base: true, ..plan }),
            security: today.security.clone(),
            is_compared: true,
            is_of_base: true,
            ..Self::new(options, None, variables, console)?
        };
        Ok(Counterpart { settings, is_named, borrows_build })
    }
}

/// Each with all of its build. A single server has no name.
fn entries(options: &Options) -> Vec<MemberOptions> {
    if options.server.names_a_server() {
        let (server, limits) = (options.server.clone(), options.limits.clone());
        let table = ServerTable { server, limits, ..ServerTable::default() };
        return vec![MemberOptions { name: String::new(), table }];
    }
    let mut members = options.fleet.members.clone();
    for member in &mut members {
        member.table.server.build.splice(..0, options.server.build.clone());
    }
    members
}

/// Or read, if it is a saved catalog.
fn can_be_started(server: &ServerOptions) -> bool {
    let is_script = server.target.as_ref().is_some_and(|target| !target.contains("://"));
    is_script || server.stdio.is_some() || server.start.is_some() || server.catalog.is_some()
}
