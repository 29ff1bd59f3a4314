//! Finds the smallest call that still has a fault.

use serde_json::Value;

use super::line::Answer;
use super::run::SmokeRun;
use super::{judge, tools};
use crate::rules::smoke_checks::Check;

const MOST_CALLS: usize = 12;

pub struct Failing {
    pub arguments: Value,
    /// Ends a sentence about the call.
    pub how: String,
    pub details: Value,
}

impl Failing {
    pub fn of(run: &SmokeRun, arguments: Value, how: String, answer: &Answer) -> Self {
        Self { details: run.details(answer, Some(&arguments)), arguments, how }
    }

    pub async fn shrink<'a>(&mut self, run: &mut SmokeRun<'a>, tool: &'a Value, check: Check) {
        let smaller_than = async |it: &Value| {
            tools::derived(tool, it, |schema, all| schema.smaller(all)).await.into_iter()
        };
        let mut candidates = smaller_than(&self.arguments).await;
        for _ in 0..MOST_CALLS {
            let Some(smaller) = candidates.next() else { return };
            if run.is_protected(tool, &smaller) {
                continue;
            }
            let Ok(answer) = run.call(tool, &smaller).await else { return };
            let judged = judge::of_valid(tool, &smaller, &answer, run.is_session()).await;
            if let Some((_, how)) = judged.faults.into_iter().find(|it| it.0 == check) {
                *self = Self::of(run, smaller, how, &answer);
                candidates = smaller_than(&self.arguments).await;
            }
        }
    }
}
