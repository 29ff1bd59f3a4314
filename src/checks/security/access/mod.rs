//! Who is served what: the `access_*` checks, and the matrix.

mod audit_log;
mod coverage;
mod denials;
mod grants;
mod jwt;
mod marker;
mod readback;
mod tokens;
mod trial;
mod upstream;

use std::collections::BTreeSet;

use super::check_id::CheckId::{AccessCallLogged, AccessTokenNotForwarded};
use super::outcome::AccessMatrix;
use super::run::Run;
use super::verdict::At;
use trial::Trial;

/// What the matrix is filled from, once every family has sent its calls.
#[derive(Default)]
pub struct Tried<'a> {
    trials: Vec<Trial<'a>>,
    proven: BTreeSet<usize>,
}

impl Tried<'_> {
    pub fn matrix(&self, run: &Run) -> AccessMatrix {
        coverage::matrix(run, &self.trials, &self.proven)
    }
}

pub async fn check<'a>(run: &mut Run<'a>) -> Tried<'a> {
    let log_start = audit_log::length(run.plan);
    // It listens from the start, since a planned call may need the upstream too.
    let canary = upstream::listen(run).await;
    let (mut tried, lifecycles) = (Tried::default(), run.lifecycles());
    for (index, lifecycle) in lifecycles.iter().enumerate() {
        run.route = *lifecycle;
        let trials = trial::run_all(run, index + 1 == lifecycles.len()).await;
        let open_to_garbage = tokens::check(run, &trials).await;
        let proven = denials::proven_identities(run, &trials, &open_to_garbage).await;
        denials::check(run, &trials, &proven);
        grants::check_hidden(run).await;
        tried.trials.extend(trials);
        tried.proven.extend(proven);
    }
    denials::skip_unplanned(run, &tried.trials);
    denials::check_hints(run, &tried.trials);
    if run.is_on(AccessTokenNotForwarded)
        && let Err(reason) = upstream::check(run, canary).await
    {
        run.skip(AccessTokenNotForwarded, At::server(), reason);
    }
    marker::check_cache_scope(run);
    if let Err(reason) = audit_log::check(run, log_start).await {
        run.skip(AccessCallLogged, At::server(), reason);
    }
    coverage::check(run, &tried.trials);
    tried
}
