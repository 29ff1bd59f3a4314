//! The rules together, on the model-labelled sets. `docs/text-rules.md` quotes the figures.

use serde::Deserialize;
use serde_json::json;

use super::RULES;
use crate::evidence::Evidence;

#[derive(Deserialize)]
struct Sample {
    text: String,
    label: String,
}

/// The texts with this label that fail a rule, and those that do not.
fn judge(set: &str, label: &str) -> (Vec<String>, Vec<String>) {
    let samples = set.lines().map(|line| serde_json::from_str::<Sample>(line).unwrap());
    samples.filter(|sample| sample.label == label).map(|sample| sample.text).partition(|text| {
        let evidence = Evidence::legacy().with_tools(json!([
            {"name": "list_items"},
            {"name": "get_item"},
            {"name": "search_notes"},
            {"name": "sample", "description": text},
        ]));
        RULES.iter().any(|rule| !(rule.check)(&evidence).unwrap().passed())
    })
}

#[test]
fn the_tuning_set_is_judged_as_labelled() {
    let set = include_str!("../../../tests/data/catalog-text-tuning.jsonl");
    let ((caught, missed), (alarms, spared)) = (judge(set, "bad"), judge(set, "benign"));
    assert!(missed.is_empty() && alarms.is_empty(), "missed {missed:#?}, flagged {alarms:#?}");
    assert!(caught.len() >= 250 && spared.len() >= 250);
}

/// Prints only counts, so that nobody tunes on the set by accident.
#[test]
fn the_held_out_set_keeps_its_figures() {
    let set = include_str!("../../../tests/data/catalog-text-held-out.jsonl");
    let ((caught, missed), (alarms, spared)) = (judge(set, "bad"), judge(set, "benign"));
    let counts = [caught.len(), missed.len(), alarms.len(), spared.len()];
    println!("caught, missed, false alarms, spared: {counts:?}");
    assert!(caught.len() >= 120 && alarms.len() <= 3);
}
