//! The items of `tools/list`.

mod behaviour;
mod headers;
mod naming;
mod schemas;

use super::Rule;

pub const RULES: &[Rule] = &[
    behaviour::ANNOTATIONS_PRESENT,
    naming::AT_LEAST_ONE,
    naming::DESCRIPTION_PRESENT_IN_ALL,
    behaviour::EXECUTION_CONSISTENT,
    naming::ICONS_VALID,
    schemas::INPUT_PROPERTIES_DOCUMENTED,
    schemas::INPUT_SCHEMA_VALID,
    headers::MCP_HEADERS_NOT_SENSITIVE,
    headers::MCP_HEADERS_PRIMITIVE_TYPES,
    headers::MCP_HEADERS_STATICALLY_REACHABLE,
    headers::MCP_HEADERS_UNIQUE,
    headers::MCP_HEADERS_VALID_NAMES,
    naming::NAME_PRESENT_IN_ALL,
    naming::NAMES_UNIQUE,
    naming::NAMES_VALID_FORMAT,
    schemas::OUTPUT_SCHEMA_ROOT_OBJECT,
    schemas::OUTPUT_SCHEMA_VALID,
    naming::TITLE_PRESENT_IN_ALL,
];
