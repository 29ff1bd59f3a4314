//! An upgrade must not move anyone's gate, so a released set keeps its rules and their weights.

use std::collections::BTreeSet;

use super::{Group, RuleSet};

fn pinned(set: RuleSet) -> BTreeSet<String> {
    let sections =
        include_str!("frozen_sets.txt").split('[').filter_map(|part| part.split_once(']'));
    sections
        .filter(|(sets, _)| sets.split(' ').any(|name| name == set.as_str()))
        .flat_map(|(_, rules)| rules.trim().lines().map(str::to_owned))
        .collect()
}

#[test]
fn each_released_set_keeps_its_ids_and_weights() {
    for (set, server_rules) in [(RuleSet::Core, 102), (RuleSet::Standard, 144)] {
        let rules: Vec<_> = super::all().filter(|rule| rule.sets.include(set)).collect();
        let held: BTreeSet<_> =
            rules.iter().map(|rule| format!("{} {}", rule.severity.weight(), rule.id)).collect();
        let pinned = pinned(set);
        let changed: Vec<_> = held.symmetric_difference(&pinned).collect();
        assert!(changed.is_empty(), "{} has changed: {changed:?}", set.as_str());
        let package_rules = rules.iter().filter(|rule| rule.group == Group::Packaging).count();
        assert_eq!((rules.len() - package_rules, package_rules), (server_rules, 6));
    }
}
