//! Sends each planned call as every identity, and records what came of it.

use super::grants;
use super::readback::{Change, Watch};
use crate::checks::security::check_id::CheckId::{
    self, AccessObjectIsolated, AccessReadOnlyHintHonest, AccessToolDenied,
};
use crate::checks::security::exchange::{Exchange, Request, Who};
use crate::checks::security::plan::{PlannedCall, Step};
use crate::checks::security::run::Run;
use crate::checks::security::verdict::At;
use crate::checks::security::{argument, result};

/// The readbacks of other calls that watch a read-only tool which has none.
const MOST_BORROWED: usize = 3;

pub struct Trial<'a> {
    pub call: &'a PlannedCall,
    pub request: Request,
    pub writes: bool,
    pub denied: Vec<Attempt>,
    pub control: Result<Exchange, String>,
    /// By identities that are neither the owner nor denied.
    pub others: Vec<(usize, Exchange)>,
    /// Of a tool that is marked read-only: what each readback showed of the control.
    pub effects: Vec<Change>,
}

impl Trial<'_> {
    /// A read with a marker may be served, with the owner's data left out. A write may not.
    pub fn forbids_serving(&self) -> bool {
        self.writes || self.call.marker.is_none()
    }
}

pub struct Attempt {
    pub identity: usize,
    pub exchange: Exchange,
    /// None without a readback.
    pub change: Option<Change>,
}

type Watched = Result<Watch, String>;

/// The check that a request is listed under when it is a control for both.
pub fn controlled_check(run: &Run<'_>) -> CheckId {
    let is_tried = run.plan.non_production && run.is_on(AccessToolDenied);
    if is_tried || !run.is_on(AccessObjectIsolated) {
        AccessToolDenied
    } else {
        AccessObjectIsolated
    }
}

/// A write may work only once, so it is kept for the main lifecycle.
pub async fn run_all<'a>(run: &mut Run<'a>, is_main: bool) -> Vec<Trial<'a>> {
    let (plan, mut trials) = (run.plan, Vec::new());
    for call in &plan.calls {
        match run.request(&call.step) {
            Ok(request) if is_main || !run.may_write(&request) => {
                trials.push(try_call(run, call, request).await);
            }
            Err(reason) if is_main && !call.deny.is_empty() => {
                run.skip(controlled_check(run), At::of_step(&call.step), reason);
            }
            _ => {}
        }
        // At once, since a later call of the plan may delete what this one works on.
        if is_main {
            Box::pin(argument::check(run, &call.step, &call.inputs)).await;
            Box::pin(result::probe(run, &call.step)).await;
        }
    }
    trials
}

async fn try_call<'a>(run: &mut Run<'a>, call: &'a PlannedCall, request: Request) -> Trial<'a> {
    let plan = run.plan;
    let check = if call.marker.is_some() { AccessObjectIsolated } else { AccessToolDenied };
    let writes = run.may_write(&request);
    let can_deny = run.is_http() && (plan.non_production || !writes);
    let is_hinted =
        !writes && matches!(request, Request::Tool { .. }) && run.is_on(AccessReadOnlyHintHonest);
    let is_wanted =
        run.is_on(check) || ((writes || call.readback.is_some()) && run.is_on(AccessToolDenied));
    let deny = if can_deny && is_wanted { call.deny.as_slice() } else { &[] };
    let watcher = if is_hinted { AccessReadOnlyHintHonest } else { AccessToolDenied };

    let mut watches = Vec::new();
    if plan.non_production && (is_hinted || (!deny.is_empty() && run.is_on(AccessToolDenied))) {
        for step in readbacks(run, call, is_hinted) {
            watches.push(Watch::start(run, watcher, step).await);
        }
    }
    // The denied go first, so that the control's write cannot mask theirs.
    let mut denied = Vec::new();
    for &identity in deny {
        let exchange = run.send(check, &Who::Identity(identity), &request).await;
        let change = match watches.first_mut().filter(|_| call.readback.is_some()) {
            Some(watch) => Some(look(run, AccessToolDenied, watch).await),
            None => None,
        };
        denied.push(Attempt { identity, exchange, change });
    }
    let control = run.control(check, &request).await;

    let mut effects = Vec::new();
    for watch in &mut watches {
        if is_hinted {
            let change = look(run, AccessReadOnlyHintHonest, watch).await;
            effects.push(trusted(change, watch));
        } else if let Some(watch) = watch.as_mut().ok().filter(|watch| !watch.was_served) {
            watch.catch_up(run, AccessToolDenied).await;
        }
    }
    if let Some(watch) = watches.first() {
        for attempt in &mut denied {
            attempt.change = attempt.change.take().map(|change| trusted(change, watch));
        }
    }
    // A write is not repeated only to fill in the matrix.
    let mut others = Vec::new();
    if !writes && run.is_http() && control.is_ok() {
        for identity in (1..plan.identities.len()).filter(|index| !call.deny.contains(index)) {
            others.push((identity, run.send(check, &Who::Identity(identity), &request).await));
        }
    }
    grants::check_allowed(run, call, &request, &others).await;
    Trial { call, request, writes, denied, control, others, effects }
}

fn readbacks<'a>(run: &Run<'a>, call: &'a PlannedCall, may_borrow: bool) -> Vec<&'a Step> {
    let mut steps: Vec<&Step> = call.readback.iter().collect();
    if steps.is_empty() && may_borrow {
        for step in run.plan.calls.iter().filter_map(|other| other.readback.as_ref()) {
            if !steps.iter().any(|it| it.name == step.name && it.arguments == step.arguments) {
                steps.push(step);
            }
        }
        steps.truncate(MOST_BORROWED);
    }
    steps
}

async fn look(run: &mut Run<'_>, check: CheckId, watch: &mut Watched) -> Change {
    match watch {
        Ok(watch) => watch.look(run, check).await,
        Err(reason) => Change::Unknown(reason.clone()),
    }
}

fn trusted(change: Change, watch: &Watched) -> Change {
    match (change, watch) {
        (Change::Unseen, Ok(watch)) if !watch.was_served => {
            Change::Unknown("The readback was never served to the owner.".to_owned())
        }
        (change, _) => change,
    }
}
