//! Many servers, audited side by side.

pub mod merge;

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use tokio::time::{Instant, sleep_until};

use super::project::Audited;
use super::stored::prepare;
use super::{Search, audit, locations, termination};
use crate::config::Settings;
use crate::config::settings::FleetPlan;
use crate::gate::{self, Baseline};
use crate::report::{Fleet, Report, SCHEMA_VERSION, Unaudited};
use crate::support::{Console, Error};
use crate::text::Untrusted;

pub(super) async fn audit(
    plan: &FleetPlan,
    settings: &Settings,
    baseline: &Baseline,
    console: &Console,
) -> Fleet {
    let mut fleet = Fleet {
        schema_version: SCHEMA_VERSION,
        mcpscore_version: env!("CARGO_PKG_VERSION").into(),
        servers: plan.members.keys().cloned().collect(),
        left_out: plan.left_out.clone(),
        shard: plan.shard,
        setup: plan.shard.map(|_| setup(settings)),
        ..Fleet::default()
    };
    let members: Vec<_> = plan.members.iter().filter(|(name, _)| fleet.covers(name)).collect();
    console.count_to(members.len());
    let began = Instant::now();
    let past_deadline = || async {
        let Some(limit) = settings.limits.deadline else { return std::future::pending().await };
        // A server that started with the run gets to say what it was waiting for.
        sleep_until(began + limit + Duration::from_secs(1)).await;
        termination::passed(limit)
    };
    let mut audits = stream::iter(members)
        .map(|(name, member)| async move {
            tokio::select! {
                biased;
                error = past_deadline() => (name, Err(error)),
                audited = of_member(name, member, console) => (name, audited),
            }
        })
        .buffer_unordered(plan.jobs);
    while let Some((name, audited)) = audits.next().await {
        console.count_one(name);
        match audited {
            Ok(report) => fleet.reports.push(report),
            Err(error) => fleet.unaudited.push(Unaudited {
                name: name.clone(),
                exit_code: error.exit.code(),
                error: error.in_full(console.redactor()),
            }),
        }
    }
    console.end_progress();
    fleet.sort();
    fleet
        .reports
        .iter_mut()
        .for_each(|it| prepare(it, baseline, &settings.waivers, console.redactor()));
    let baseline = baseline.masked_like(&fleet.reports, console.redactor());
    gate::apply_to_fleet(&mut fleet, &baseline, &settings.thresholds);
    for report in &mut fleet.reports {
        if let Some(Ok(member)) = plan.members.get(report.label()) {
            locations::fill(report, &Search::of_audit(member), console.redactor());
            locations::start_at_repository(report);
        }
    }
    fleet
}

async fn of_member(
    name: &Untrusted,
    member: &Result<Settings, Error>,
    console: &Console,
) -> Result<Report, Error> {
    let member = member.as_ref().map_err(Error::clone)?;
    let (report, _) = audit::report(member, Audited::AmongMany, &console.of_server(name)).await?;
    Ok(Report { name: Some(name.clone()), ..report })
}

fn setup(settings: &Settings) -> Untrusted {
    let config = settings.config.as_ref().map(|config| config.sha256.unescaped());
    let ruleset = settings.policy.ruleset.as_str();
    let clients = BTreeSet::from_iter(settings.policy.clients.iter().map(|client| client.id()));
    let clients = String::from_iter(clients);
    Untrusted::digest(&format!("{ruleset}{clients} {}", config.unwrap_or_default()))
}
