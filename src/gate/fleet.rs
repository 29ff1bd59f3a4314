//! The gate of many servers: each is held against its namesake in the baseline.

use std::collections::BTreeMap;

use super::baseline::Baseline;
use super::decision::Decision;
use super::{ACCEPT_LABEL, Acceptance, Drift, Thresholds, apply};
use crate::report::{Fleet, Gate, Report, Vanished, WaiverStatus};
use crate::text::Untrusted;

/// Sets the `diff` and `gate` of each report, `vanished` and the one gate.
pub fn apply_to_fleet(fleet: &mut Fleet, baseline: &Baseline, thresholds: &Thresholds) {
    fleet.reports.iter_mut().for_each(|report| apply_to_member(report, baseline, thresholds));
    fleet.vanished = vanished(fleet, baseline, thresholds);
    fleet.gate = Some(overall(fleet));
}

/// As [`apply_to_fleet`], for joined shards. Whatever failed in a shard still fails.
pub fn tighten(fleet: &mut Fleet, baseline: &Baseline, thresholds: &Thresholds) {
    for report in &mut fleet.reports {
        let (earlier, diff, config) =
            (report.gate.take().unwrap_or_default(), report.diff.take(), report.config.clone());
        apply_to_member(report, baseline, thresholds);
        report.diff = report.diff.take().or(diff);
        if thresholds.fail_on.is_none() {
            report.config = config;
        }
        report.gate = Some(joined(earlier, report.gate.take().unwrap_or_default()));
    }
    for gone in vanished(fleet, baseline, thresholds) {
        match fleet.vanished.iter_mut().find(|known| known.name == gone.name) {
            Some(known) => known.fails_gate |= gone.fails_gate,
            None => fleet.vanished.push(gone),
        }
    }
    fleet.sort();
    let (mut gate, reasons) = (overall(fleet), fleet.gate.take().unwrap_or_default().reasons);
    let unexplained = Vec::from_iter(reasons.iter().filter(|it| !gate.reasons.contains(it)));
    unexplained.into_iter().for_each(|reason| gate.fail(reason.unescaped()));
    fleet.gate = Some(gate);
}

/// A stored gate does not say whether only checks failed it, so its reasons have to.
fn joined(mut stored: Gate, now: Gate) -> Gate {
    stored.only_checks_failed =
        now.only_checks_failed && stored.reasons.iter().all(|it| now.reasons.contains(it));
    stored.join(now);
    stored
}

fn apply_to_member(report: &mut Report, baseline: &Baseline, thresholds: &Thresholds) {
    if let Baseline::OfEach { servers, .. } = baseline {
        let own = servers.get(report.label());
        return apply(report, own.unwrap_or(&Baseline::NotAsked), thresholds);
    }
    let Baseline::OfMany(old) = baseline else { return apply(report, baseline, thresholds) };
    let name = report.label().clone();
    match old.report_of(&name) {
        Some(old) => apply(report, &Baseline::Found(Box::new(old.clone())), thresholds),
        None if old.lists(&name) => {
            let path = Untrusted::of(&format!("the entry `{}`", name.unescaped()));
            apply(report, &Baseline::Missing { path, first_run: false }, thresholds);
        }
        None => apply_to_newcomer(report, thresholds),
    }
}

/// A new server has no score to drop from and no client to break, but all its findings are new.
fn apply_to_newcomer(report: &mut Report, thresholds: &Thresholds) {
    let is_accepted = thresholds.acceptance == Acceptance::Given;
    let own = thresholds.without_comparisons();
    let baseline = &Baseline::NotAsked;
    apply(report, baseline, &own);
    let (acceptance, gate) = (thresholds.acceptance, report.gate.take().unwrap_or_default());
    let mut decision = Decision { report, baseline, old: None, acceptance, gate };
    if let Some(level) = thresholds.fail_on_new.filter(|_| !is_accepted) {
        decision.fail_on_all_as_new(level);
    }
    let gate = decision.gate;
    let gate = report.gate.insert(gate);
    let remark = "The baseline lacks this server, so all of it is new.";
    if is_accepted {
        gate.note(remark);
        gate.note(&format!("Accepted by the label `{ACCEPT_LABEL}`."));
    } else if thresholds.fail_on_drift == Some(Drift::Any) {
        gate.applied.push("fail_on_drift".into());
        gate.fail(remark);
    } else {
        gate.note(remark);
    }
}

fn vanished(fleet: &Fleet, baseline: &Baseline, thresholds: &Thresholds) -> Vec<Vanished> {
    let earlier = match baseline {
        Baseline::OfMany(old) => &old.servers,
        Baseline::OfEach { gone, .. } => gone,
        _ => return Vec::new(),
    };
    let fails_gate = thresholds.needs_baseline() && thresholds.acceptance != Acceptance::Given;
    let gone = earlier.iter().filter(|name| fleet.covers(name) && !fleet.lists(name));
    gone.map(|name| Vanished { name: name.clone(), fails_gate }).collect()
}

fn overall(fleet: &Fleet) -> Gate {
    let about = |name: &Untrusted, text: &str| format!("`{}`: {text}", name.unescaped());
    let mut gate = Gate { passed: true, ..Gate::default() };
    for server in &fleet.unaudited {
        let text = format!("It was not audited: {}", server.cause().unescaped());
        gate.fail(&about(&server.name, &text));
    }
    for Vanished { name, fails_gate } in &fleet.vanished {
        let text = "The baseline has this server, and the list does not. \
                    If that is meant, write any baseline file again";
        if *fails_gate {
            gate.fail(&about(
                name,
                &format!("{text}; a pull request needs the label `{ACCEPT_LABEL}`."),
            ));
        } else {
            gate.note(&about(name, &format!("{text}.")));
        }
    }
    if !fleet.left_out.is_empty() {
        gate.note(&format!("`only` leaves out {} of the listed servers.", fleet.left_out.len()));
    }
    let gates = || fleet.reports.iter().filter_map(|it| Some((it.label(), it.gate.as_ref()?)));
    for (name, own) in gates() {
        let named = |text: &Untrusted| Untrusted::of(&about(name, text.unescaped()));
        let is_of_all =
            |note| gates().count() > 1 && gates().all(|(_, it)| it.notes.contains(note));
        let notes = own.notes.iter().map(|it| if is_of_all(it) { it.clone() } else { named(it) });
        let (reasons, notes) = (own.reasons.iter().map(named).collect(), notes.collect());
        gate.join(Gate { reasons, notes, findings: Default::default(), ..own.clone() });
    }
    gate.notes.extend(excused(fleet));
    gate
}

/// A waiver that names no server can excuse more of them than its author knows.
fn excused(fleet: &Fleet) -> Vec<Untrusted> {
    let mut servers: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for report in &fleet.reports {
        let active = report.waivers.iter().filter(|it| it.status == WaiverStatus::Active);
        for waiver in active.filter(|waiver| waiver.server.is_none()) {
            let name = format!("`{}`", report.label().unescaped());
            servers.entry(waiver.label()).or_default().push(name);
        }
    }
    let note = |(waiver, names): (String, Vec<_>)| {
        Untrusted::of(&format!("{waiver} excuses {}.", names.join(", ")))
    };
    servers.into_iter().map(note).collect()
}
