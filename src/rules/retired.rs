//! Rules that the Python mcpscore once had, and that older configs and reports still name.

const RETIRED: [(&str, &str); 3] = [
    ("readiness_2026_origin_validation", "security_origin_validation judges the Origin header."),
    ("capability_resources_subscribe", "Subscriptions are optional, so their lack is no fault."),
    ("capability_logging_present", "Logging is optional, so its lack is no fault."),
];

/// Why no rule set has this rule any more.
pub fn retirement(id: &str) -> Option<&'static str> {
    RETIRED.iter().find(|(retired, _)| *retired == id).map(|(_, reason)| *reason)
}
