//! Assertions that the tests of all rule families share.

use super::Rule;
use super::engine::check_server;
use crate::evidence::{Evidence, Skip};

impl Rule {
    #[track_caller]
    pub fn assert_passes(&self, evidence: &Evidence) {
        let outcome = check_server(self, evidence);
        assert!(
            outcome.as_ref().is_ok_and(|verdict| verdict.passed()),
            "{} should pass: {outcome:?}",
            self.id
        );
    }

    /// The rule fails, with a fault at each of `pointers` and nowhere else.
    #[track_caller]
    pub fn assert_fails_at(&self, evidence: &Evidence, pointers: &[&str]) {
        let faults = check_server(self, evidence).map(|verdict| verdict.faults);
        let found =
            faults.map(|faults| faults.into_iter().map(|fault| fault.pointer).collect::<Vec<_>>());
        assert!(
            found.as_ref().is_ok_and(|found| found == pointers),
            "{} should fail at {pointers:?}: {found:?}",
            self.id
        );
    }

    #[track_caller]
    pub fn assert_fails(&self, evidence: &Evidence) {
        let outcome = check_server(self, evidence);
        assert!(
            outcome.as_ref().is_ok_and(|verdict| !verdict.passed()),
            "{} should fail: {outcome:?}",
            self.id
        );
    }

    #[track_caller]
    pub fn assert_skips(&self, evidence: &Evidence, reason: Skip) {
        assert_eq!(check_server(self, evidence).err(), Some(reason), "{}", self.id);
    }
}
