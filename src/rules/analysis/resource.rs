//! The members that resources and resource templates share.

use serde_json::Value;

use super::syntax::{is_media_type, is_timestamp};
use crate::evidence::Field;
use crate::rules::Fault;

pub fn media_type_fault(item: &Field) -> Option<Fault> {
    let expected = "a media type such as text/plain";
    item.field("mimeType").text_if_given("invalid_media_type", expected, is_media_type)
}

pub fn annotation_faults(item: &Field) -> Vec<Fault> {
    let annotations = item.field("annotations");
    let [modified, priority, audience] =
        ["lastModified", "priority", "audience"].map(|member| annotations.field(member));
    let is_fraction =
        priority.raw().and_then(Value::as_f64).is_some_and(|number| (0.0..=1.0).contains(&number));
    let members = [
        annotations.if_given(annotations.is_object(), "invalid_annotations", "an object"),
        modified.text_if_given("invalid_timestamp", "an ISO 8601 timestamp", is_timestamp),
        priority.if_given(is_fraction, "invalid_priority", "a number from 0 to 1"),
        audience.if_given(audience.is_array(), "invalid_audience", "an array of roles"),
    ];
    let roles = audience.elements().into_iter().map(|role| {
        role.require_text("invalid_audience", "user or assistant", |role| {
            matches!(role, "user" | "assistant")
        })
    });
    members.into_iter().chain(roles).flatten().collect()
}
