//! The ways in which a change lets through what the earlier settings stopped.

mod held;
mod security;

pub use held::held;

use std::path::{Component, Path};

use super::options::{Against, FleetOptions, Group, MemberOptions, SmokeOptions};
use super::{ConfigFile, Options};
use crate::gate::Waiver;
use crate::rules::{self, Override, RuleSet};
use crate::spec::Client;

/// For a reader, each a phrase such as "`min_score` goes from 90 to 80". [`held`] decides.
pub fn loosenings(old: &ConfigFile, new: &ConfigFile) -> Vec<String> {
    let (then, now) = (&old.options, &new.options);
    let limits = [then.gate.loosened(&now.gate), then.loosened(now)].concat();
    [limits, of_scope(then, now), of_rules(old, new), of_calls(old, new)].concat()
}

/// The waivers that count at once: each names a subject, and widens no earlier one.
pub fn new_waivers<'c>(
    old: &'c ConfigFile,
    new: &'c ConfigFile,
) -> impl Iterator<Item = &'c Waiver> {
    new.waivers.iter().filter(|waiver| {
        let is_kept = |then: &Waiver| new.waivers.iter().any(|now| now.includes(then));
        let is_version_of = |then: &Waiver| {
            (&then.rule, &then.subject) == (&waiver.rule, &waiver.subject)
                && !then.is_elsewhere_than(waiver)
                && (then.includes(waiver) || waiver.includes(then) || !is_kept(then))
        };
        waiver.subject.is_some() && !old.waivers.iter().any(is_version_of)
    })
}

/// The servers of a list whose URL or command changes.
pub fn moved_members<'c>(
    old: &'c ConfigFile,
    new: &'c ConfigFile,
) -> impl Iterator<Item = &'c str> {
    let has_moved = |now: &&MemberOptions| {
        (old.options.fleet.member(&now.name))
            .is_some_and(|then| then.server.moves_to(&now.table.server))
    };
    new.options.fleet.members.iter().filter(has_moved).map(|member| member.name.as_str())
}

/// Those that can hide what a call of a tool would show.
fn of_calls(old: &ConfigFile, new: &ConfigFile) -> Vec<String> {
    let is_live = |options: &Options| options.server.is_live() || options.fleet.names_servers();
    let is_offline = is_live(&old.options) && !is_live(&new.options);
    let checks = new.rules.checks_off.iter().filter(|check| !old.rules.checks_off.contains(check));
    let of_plan = new.rules.security_off.iter().filter(|id| !old.rules.security_off.contains(id));
    let checks = checks.map(|check| check.id()).chain(of_plan.copied());
    let counted: Vec<&Waiver> = new_waivers(old, new).collect();
    let waivers =
        new.waivers.iter().filter(|it| !counted.iter().any(|new| std::ptr::eq(*new, *it)));
    [
        Vec::from_iter(is_offline.then(|| "it names no running server any more".to_owned())),
        of_fleet(&old.options.fleet, &new.options.fleet),
        checks.map(|id| format!("`{id}` is turned off")).collect(),
        of_smoke(&old.options.smoke, &new.options.smoke),
        security::between(&old.options, &new.options),
        waivers.filter_map(|waiver| of_waiver(&old.waivers, waiver)).collect(),
    ]
    .concat()
}

/// What is audited, by which rules, and against what.
fn of_scope(old: &Options, new: &Options) -> Vec<String> {
    let mut found = Vec::new();
    let [then, now] = [old, new].map(|options| options.ruleset.unwrap_or_default());
    let rank = |set| RuleSet::ALL.iter().position(|known| *known == set);
    if rank(now) < rank(then) {
        found.push(format!("`ruleset` goes from {} to {}", then.as_str(), now.as_str()));
    }
    let is_left_out = |client: &Client| !Client::among(&new.clients).any(|kept| kept == *client);
    let left_out = Vec::from_iter(Client::among(&old.clients).filter(is_left_out).map(Client::id));
    if !left_out.is_empty() {
        found.push(format!("`clients` leaves out {}", left_out.join(", ")));
    }
    if new.clients.is_empty() && !old.clients.is_empty() {
        found.push("`clients` is removed, so some of their limits are no longer harm".to_owned());
    }
    match (&old.baseline.path, &new.baseline.path) {
        (Some(_), None) if new.baseline.against == Some(Against::Auto) => {}
        (Some(_), None) => found.push("the baseline `path` is removed".to_owned()),
        (Some(then), Some(now)) if !steps(then).eq(steps(now)) => {
            let (then, now) = (then.display(), now.display());
            found.push(format!("the baseline `path` goes from `{then}` to `{now}`"));
        }
        _ => {}
    }
    match (&old.baseline.against, &new.baseline.against) {
        (Some(_), None) => found.push("`against` is removed".to_owned()),
        (Some(then), Some(now)) if then != now => {
            found.push(format!("`against` goes from `{then}` to `{now}`"));
        }
        _ => {}
    }
    if old.package.is_more_than(&new.package) {
        let verb = if new.package.named.is_some() { "no longer installed" } else { "removed" };
        found.push(format!("`package` is {verb}"));
    }
    found
}

fn of_fleet(old: &FleetOptions, new: &FleetOptions) -> Vec<String> {
    let is_picked = |fleet: &FleetOptions, name| fleet.only.is_empty() || fleet.only.contains(name);
    let of_members = old.members.iter().filter_map(|then| {
        let (was, Some(is)) = (&then.table, new.member(&then.name)) else {
            return Some(format!("the server `{}` is removed", then.name));
        };
        let is_less =
            was.package.is_more_than(&is.package) || (was.server.is_live() && !is.server.is_live());
        is_less.then(|| format!("less of the server `{}` is audited", then.name))
    });
    let is_narrower = (old.only.is_empty() && !new.only.is_empty())
        || old.only.iter().any(|name| !is_picked(new, name));
    let others = [
        (is_narrower, "`only` leaves out more servers"),
        (old.shard.is_none() && new.shard.is_some(), "`shard` leaves out servers"),
        (old.file.is_some() && old.file != new.file, "the `file` of servers is replaced"),
    ];
    of_members.chain(others.iter().filter(|(is, _)| *is).map(|(_, it)| (*it).to_owned())).collect()
}

fn steps(path: &Path) -> impl Iterator<Item = Component<'_>> {
    path.components().filter(|step| *step != Component::CurDir)
}

fn of_rules(old: &ConfigFile, new: &ConfigFile) -> Vec<String> {
    let of_rule = |rule: rules::RuleInfo| {
        // None if it does not run, else its weight if it is in the score.
        let [then, now] = [old, new].map(|file| {
            let set = file.options.ruleset.unwrap_or_default();
            let rule = rules::clients::for_named(rule, &file.options.clients);
            match file.rules.overrides.get(rule.id) {
                Some(Override::Off) => None,
                Some(Override::Severity(severity)) => Some(Some(*severity)),
                None => rule.runs_in(set).then(|| rule.sets.include(set).then_some(rule.severity)),
            }
        });
        // What a change of rule set does is said once, and not rule by rule.
        let is_named = [old, new].iter().any(|file| file.rules.overrides.contains_key(rule.id));
        let (id, then) = (rule.id, then.filter(|_| is_named)?);
        let Some(now) = now else { return Some(format!("`{id}` is turned off")) };
        let then = then?;
        let Some(now) = now else { return Some(format!("`{id}` leaves the score")) };
        let [from, to] = [then, now].map(|severity| severity.as_str().to_ascii_lowercase());
        (now < then).then(|| format!("`{id}` goes from {from} to {to}"))
    };
    rules::all().filter_map(of_rule).collect()
}

fn of_smoke(old: &SmokeOptions, new: &SmokeOptions) -> Vec<String> {
    if old.enabled == Some(true) && new.enabled != Some(true) {
        return vec!["smoke checks are turned off".to_owned()];
    }
    let spared = new.exclude.iter().filter(|it| old.exclude.iter().all(|was| was.tool != it.tool));
    let spared = spared.map(|it| format!("smoke checks leave out `{}`", it.tool));
    let changed = old.arguments.iter().filter(|(was, given)| {
        !new.arguments.iter().any(|(is, kept)| is.tool == was.tool && kept == given)
    });
    let changed = changed.map(|(it, _)| format!("the smoke arguments of `{}` change", it.tool));
    let fewer = (old.calls_all() && !new.calls_all()).then(|| "`call_all` is turned off".into());
    let cases = old.cases.iter().filter(|case| !new.cases.contains(case));
    let cases = cases.map(|it| format!("the case \"{}\" changes or goes", it.name));
    let tables = [
        ("setup", !new.setup.starts_with(&old.setup)),
        ("teardown", !old.teardown.iter().all(|step| new.teardown.contains(step))),
        ("filesystem", old.filesystem.is_some() && old.filesystem != new.filesystem),
        ("network", old.network.is_some() && old.network != new.network),
    ];
    let tables = tables.into_iter().filter(|it| it.1).map(|it| format!("[smoke.{}] changes", it.0));
    spared.chain(changed).chain(fewer).chain(cases).chain(tables).chain(old.loosened(new)).collect()
}

fn of_waiver(earlier: &[Waiver], waiver: &Waiver) -> Option<String> {
    let last_day = earlier.iter().filter(|old| old.includes(waiver)).map(Waiver::last_day).max();
    let subject = waiver.subject.as_ref().map(|name| format!(" on `{name}`")).unwrap_or_default();
    let name = format!("`{}`{subject}", waiver.rule);
    match last_day {
        None => Some(format!("a new waiver covers {name}")),
        Some(day) => (day < waiver.last_day()).then(|| format!("the waiver of {name} is extended")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::options::{GateOptions, SecurityOptions};

    const RULE: &str = "tools_description_present_in_all";

    fn between(old: &str, new: &str) -> Vec<String> {
        let [old, new] = [old, new].map(|text| {
            let text = text.replace("RULE", RULE);
            ConfigFile::parse(Path::new("mcpscore.toml"), text.as_bytes()).ok().flatten().unwrap()
        });
        loosenings(&old, &new)
    }

    #[test]
    fn each_loosening_is_named_and_its_reverse_is_none() {
        let waiver = |more| format!("[[waivers]]\nrule = 'RULE'\nreason = 'r'\n{more}");
        let plan = |more| {
            format!("[security]\nidentities = {{ a.token_env = 'A', b.token_env = 'B' }}\n{more}")
        };
        let call = |more| plan(format!("[[security.calls]]\ntool = 't'\n{more}"));
        let bare = plan(String::new());
        for (old, new, words) in [
            ("gate.min_score = 90", "gate.min_score = 80", "from 90 to 80"),
            ("gate.min_package = 90", "", "`min_package` is removed"),
            ("gate.budget_tokens = 900", "gate.budget_tokens = 901", "from 900 to 901"),
            ("gate.budget_tokens = 900", "", "`budget_tokens` is removed"),
            ("gate.max_drop = 0", "gate.max_drop = 0.5", "from 0 to 0.5"),
            ("gate.fail_on_new = 'low'", "gate.fail_on_new = 'high'", "from low to high"),
            ("gate.fail_on_new = 'critical'", "gate.fail_on_new = 'harm'", "critical to harm"),
            ("gate.fail_on_new = 'harm'", "", "`fail_on_new` is removed"),
            ("gate.fail_on_drift = 'any'", "gate.fail_on_drift = 'breaking'", "any to breaking"),
            ("", "ruleset = 'core'", "from standard to core"),
            ("clients = ['cursor', 'gemini']", "clients = ['cursor']", "leaves out gemini"),
            ("", "rules.RULE = 'off'", "is turned off"),
            ("", "rules.RULE = 'low'", "from high to low"),
            ("rules.RULE = 'critical'", "", "from critical to high"),
            ("baseline.path = 'a.json'", "", "`path` is removed"),
            ("smoke.enabled = true", "", "smoke checks are turned off"),
            ("", "fleet.only = ['a']", "leaves out more"),
            ("smoke.cases = [{ name = 'c', steps = [{ tool = 'a' }] }]", "", "the case"),
            ("", "smoke.exclude = ['a']", "leave out `a`"),
            ("server.command = 'a'", "server.catalog = 'a.json'", "no running server"),
            ("security.enabled = true", "", "plan is turned off"),
            ("", "rules.result_no_secrets = 'off'", "is turned off"),
            (&bare, "", "plan is removed"),
            (&bare, &plan("untested = ['t']".into()), "leaves `t` untested"),
            (&call(""), &bare, "a call of `t`"),
            (&call("deny = ['b']"), &call(""), "the denial to `b` of `t`"),
            (&call("marker = 'mine'"), &call(""), "the marker of `t`"),
            (&call("inputs.q = 'sql'"), &call(""), "the input `q` of `t`"),
            ("", &waiver(""), "a new waiver"),
            (&waiver("subject = 'a'"), &waiver(""), "a new waiver"),
            (&waiver("expires = 2030-01-01"), &waiver("expires = 2030-01-02"), "extended"),
            (&waiver("expires = 2030-01-01"), &waiver(""), "extended"),
            (&waiver("subject = 'a'\nexpires = 2030-01-01"), &waiver("subject = 'a'"), "extended"),
            ("smoke.arguments.t.q = 1", "", "arguments of `t`"),
        ] {
            let found = between(old, new);
            assert!(found.len() == 1 && found[0].contains(words), "{words}: {found:?}");
            assert_eq!([between(new, old), between(new, new)].concat(), [""; 0], "{words}");
        }
    }

    #[test]
    fn fail_on_misses_something_either_way_between_harm_and_a_severity() {
        let (harm, low) = ("gate.fail_on = 'harm'", "gate.fail_on = 'low'");
        assert_eq!(between(harm, low), ["`fail_on` goes from harm to low"]);
        assert_eq!(between(low, harm), ["`fail_on` goes from low to harm"]);
    }

    #[test]
    fn a_harm_rule_outside_the_score_is_compared_too() {
        let set = RuleSet::Standard;
        let id = rules::all().find(|it| it.runs_in(set) && !it.sets.include(set)).unwrap().id;
        let [off, low] = ["off", "low"].map(|setting| format!("rules.{id} = '{setting}'"));
        assert_eq!(between("", &off), [format!("`{id}` is turned off")]);
        assert_eq!(between(&low, ""), [format!("`{id}` leaves the score")]);
        assert_eq!([between(&off, ""), between("", &low)].concat(), [""; 0]);

        let runs = |rule, named: &[Client]| rules::clients::for_named(rule, named).runs_in(set);
        let id = rules::all().find(|it| runs(*it, &Client::ALL) && !runs(*it, &[])).unwrap().id;
        let named = format!("clients = {:?}", Client::ALL.map(Client::id));
        let off = format!("{named}\nrules.{id} = 'off'");
        assert_eq!(between(&named, &off), [format!("`{id}` is turned off")]);
    }

    #[test]
    fn naming_clients_spares_the_others_and_naming_none_spares_the_named() {
        assert!(
            between("", "clients = ['cursor']")[0].contains("leaves out claude-api, claude-code")
        );
        assert!(between("clients = ['cursor']", "")[0].contains("no longer harm"));
    }

    #[test]
    fn every_key_that_decides_what_passes_is_compared() {
        let by_hand = [
            "ruleset",
            "clients",
            "enabled",
            "call_all",
            "exclude",
            "arguments",
            "setup",
            "cases",
            "teardown",
            "filesystem",
            "network",
        ];
        let groups = [Options::keys, GateOptions::keys, SmokeOptions::keys, SecurityOptions::keys];
        for key in groups.into_iter().flat_map(|keys| keys()) {
            let advice = "declare it `looser`, or compare it in this file";
            assert!(key.is_compared != by_hand.contains(&key.name), "{}: {advice}", key.name);
        }
    }

    #[test]
    fn a_baseline_path_is_compared_by_its_steps() {
        assert!(between("baseline.path = 'a.json'", "baseline.path = './a.json'").is_empty());
        assert_eq!(between("baseline.path = 'a.json'", "baseline.path = 'b.json'").len(), 1);
    }
}
