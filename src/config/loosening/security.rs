//! The ways in which one security plan tests less than an earlier one.

use crate::checks::security::{PlannedCall, Step};
use crate::config::Options;
use crate::config::options::{Group, SecurityTable};

pub(super) fn between(old: &Options, new: &Options) -> Vec<String> {
    if old.security.sends_calls() && !new.security.sends_calls() {
        return vec!["the security plan is turned off".to_owned()];
    }
    let mut found = of_tables(old.security.table.as_deref(), new.security.table.as_deref());
    for then in &old.fleet.members {
        let Some(now) = new.fleet.member(&then.name) else { continue };
        let of_member = of_tables(then.table.security.as_deref(), now.security.as_deref());
        found.extend(of_member.iter().map(|phrase| format!("for `{}`, {phrase}", then.name)));
    }
    [found, old.security.loosened(&new.security)].concat()
}

pub(super) fn of_tables(old: Option<&SecurityTable>, new: Option<&SecurityTable>) -> Vec<String> {
    let Some(old) = old else { return Vec::new() };
    let Some(new) = new else { return vec!["the security plan is removed".to_owned()] };
    let (then, now) = (&old.plan, &new.plan);
    let lost = [
        ("non_production", then.non_production && !now.non_production),
        ("expired_env", old.expired.is_some() && new.expired.is_none()),
        ("foreign_audience_env", old.foreign_audience.is_some() && new.foreign_audience.is_none()),
        ("rate_limit", then.rate_limit.is_some() && now.rate_limit.is_none()),
        ("upstream", then.upstream.is_some() && now.upstream.is_none()),
        ("injection", then.injection.is_some() && now.injection.is_none()),
        ("audit_log", then.audit_log.is_some() && now.audit_log.is_none()),
    ];
    let lost = lost.iter().filter(|(_, is_lost)| *is_lost).map(|(key, _)| format!("`{key}`"));
    let identities = (old.identities.iter())
        .filter(|(name, _)| new.identities.iter().all(|(kept, _)| kept != name))
        .map(|(name, _)| format!("the identity `{name}`"));
    let handles = (then.handles.iter())
        .filter(|was| !now.handles.iter().any(|is| is_same(&is.spend, &was.spend)))
        .map(|was| format!("the handle of `{}`", was.spend.name));
    let calls = then.calls.iter().flat_map(|call| lost_of(call, old, new));
    let hidden = old.identities.iter().flat_map(|(name, was)| {
        let kept = new.identities.iter().find(|(kept, _)| kept == name);
        let shown =
            was.hidden.iter().filter(move |it| kept.is_some_and(|(_, is)| !is.hidden.contains(it)));
        shown.map(move |it| format!("the hiding of `{}` from `{name}`", it.tool))
    });
    let lost = lost.chain(identities).chain(hidden).chain(handles).chain(calls);
    let mut found: Vec<String> = lost.map(|it| format!("the security plan loses {it}")).collect();
    let spared = now.untested.iter().filter(|it| then.untested.iter().all(|t| t.tool != it.tool));
    found.extend(spared.map(|it| format!("the security plan leaves `{}` untested", it.tool)));
    if now.max_result_chars > then.max_result_chars {
        let (from, to) = (then.max_result_chars, now.max_result_chars);
        found.push(format!("`max_result_chars` goes from {from} to {to}"));
    }
    if let (Some(was), Some(is)) = (&then.rate_limit, &now.rate_limit)
        && (is.calls > was.calls || is.per < was.per)
    {
        found.push("`rate_limit` allows more calls".to_owned());
    }
    found.dedup();
    found
}

fn is_same(one: &Step, other: &Step) -> bool {
    one.kind == other.kind && one.name == other.name
}

fn lost_of(call: &PlannedCall, old: &SecurityTable, new: &SecurityTable) -> Vec<String> {
    let name = &call.step.name;
    let of_item = |table: &SecurityTable| {
        table.plan.calls.iter().filter(|it| is_same(&it.step, &call.step)).cloned().collect()
    };
    let [then, mut now]: [Vec<PlannedCall>; 2] = [old, new].map(of_item);
    if now.len() < then.len() {
        return vec![format!("a call of `{name}`")];
    }
    // Of several calls of one tool, the one with the same arguments is the successor.
    if now.iter().any(|it| it.step.arguments == call.step.arguments) {
        now.retain(|it| it.step.arguments == call.step.arguments);
    }
    let is_denied =
        |who: &str| now.iter().flat_map(|it| &it.deny).any(|at| new.identities[*at].0 == who);
    let denials = call.deny.iter().map(|at| &old.identities[*at].0).filter(|who| !is_denied(who));
    let mut lost: Vec<String> = denials.map(|who| format!("the denial to `{who}`")).collect();
    let is_allowed =
        |who: &str| now.iter().flat_map(|it| &it.allow).any(|at| new.identities[*at].0 == who);
    let grants = call.allow.iter().map(|at| &old.identities[*at].0).filter(|who| !is_allowed(who));
    lost.extend(grants.map(|who| format!("the grant to `{who}`")));
    if call.marker.is_some() && now.iter().all(|it| it.marker.is_none()) {
        lost.push("the marker".to_owned());
    }
    if call.readback.is_some() && now.iter().all(|it| it.readback.is_none()) {
        lost.push("the readback".to_owned());
    }
    let inputs = call.inputs.iter().filter(|input| now.iter().all(|it| !it.inputs.contains(input)));
    lost.extend(inputs.map(|(input, _)| format!("the input `{input}`")));
    lost.iter().map(|what| format!("{what} of `{name}`")).collect()
}
