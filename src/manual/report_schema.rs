//! Derives `docs/report.schema.json` from the report's types.

use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::generated;
use crate::render;
use crate::report::{Fleet, Report};

/// For reading, so that a key which a report may omit is not required.
fn schema<T: schemars::JsonSchema>() -> Value {
    let generator = SchemaSettings::draft2020_12().for_deserialize().into_generator();
    generator.into_root_schema_for::<T>().into()
}

#[test]
fn the_published_schema_matches_the_types() {
    generated::assert_current("docs/report.schema.json", &render::json(&schema::<Report>()));
    generated::assert_current("docs/fleet.schema.json", &render::json(&schema::<Fleet>()));
}

#[test]
fn stored_reports_fit_and_a_wrong_type_does_not() {
    let validator = jsonschema::validator_for(&schema::<Report>()).unwrap();
    for text in [
        include_str!("../../tests/stored/1.0-report.json"),
        include_str!("../../tests/stored/1.0-baseline.json"),
    ] {
        let mut report: Value = serde_json::from_str(text).unwrap();
        validator.validate(&report).unwrap();
        report["results"][0]["severity"] = 3.into();
        assert!(!validator.is_valid(&report));
    }
}
