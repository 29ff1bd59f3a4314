//! Derives `docs/config.schema.json`, and holds that and the manual against the reader.
//!
//! Options describe themselves. The structs here say which table holds each group, and describe the
//! tables of a security plan, whose reader turns them into another shape.
#![expect(dead_code, reason = "only their schemas are used")]

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::path::Path;

use clap::Args;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

use super::{generated, read};
use crate::checks::security::InputKind;
use crate::config::file::{ConfigFile, WaiverKeys};
use crate::config::options::kinds::{choice, map_of};
use crate::config::options::*;
use crate::config::values;
use crate::text::Redactor;
use crate::{render, rules};

/// The keys that a group of options declares.
struct Keys<G>(PhantomData<G>);

impl<G: Group> JsonSchema for Keys<G> {
    fn schema_name() -> Cow<'static, str> {
        std::any::type_name::<G>().into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let keys = Map::from_iter(G::keys().into_iter().map(|key| (key.name.into(), key.schema)));
        json_schema!({"type": "object", "properties": keys})
    }
}

// A table with the keys of both. A doc comment would become its description.
#[derive(JsonSchema)]
struct Both<A, B> {
    #[schemars(flatten)]
    first: A,
    #[schemars(flatten)]
    second: B,
}

#[derive(JsonSchema)]
struct Config {
    /// What to audit
    server: Server,
    /// Many servers to audit
    servers: Vec<Both<Server, Member>>,
    /// How many servers are audited
    fleet: Keys<FleetOptions>,
    /// Smoke checks
    smoke: Keys<SmokeOptions>,
    /// The security plan
    security: Both<Keys<SecurityOptions>, Plan>,
    /// Where package metadata is read
    registries: Keys<RegistryOptions>,
    /// What to compare with
    baseline: Keys<BaselineOptions>,
    /// When a run fails
    gate: Keys<GateOptions>,
    /// What is written; a path of - is stdout
    output: Both<Keys<OutputOptions>, Keys<RecordOptions>>,
    /// Turn a rule off, or give it a severity
    #[schemars(schema_with = "rule_settings")]
    rules: (),
    /// Findings and changes that fail no gate
    waivers: Vec<Keys<WaiverKeys>>,
}

#[derive(JsonSchema)]
struct Server {
    #[schemars(flatten)]
    address: Both<Keys<ServerOptions>, Keys<PackageOptions>>,
    #[schemars(flatten)]
    audit: Both<Keys<LimitOptions>, Keys<SourceOptions>>,
    /// Signing in before the audit
    oauth: Keys<SignInOptions>,
}

#[derive(JsonSchema)]
struct Member {
    /// What reports and baselines call the server
    name: String,
    /// The server's security plan
    security: Plan,
}

type Count = std::num::NonZeroUsize;

#[derive(JsonSchema)]
struct Plan {
    /// Consent to calls that may write, and to bursts
    non_production: bool,
    /// The longest result that is acceptable
    max_result_chars: Count,
    /// Who calls; the first has full access
    identities: BTreeMap<String, Identity>,
    /// Tokens that the server has to refuse
    bad_tokens: BadTokens,
    /// Tools that are knowingly left out
    untested: Vec<String>,
    /// What to call, and who may not
    calls: Vec<Both<Step, Call>>,
    /// State that one call mints and another takes
    handles: Vec<Handle>,
    /// The limit that the server has for each identity
    rate_limit: Both<Step, RateLimit>,
    /// A call that makes the server contact its upstream
    upstream: Both<Step, Upstream>,
    /// Calls that store text and process it
    injection: Injection,
    /// The file in which the server logs calls
    audit_log: String,
}

#[derive(JsonSchema)]
struct Identity {
    /// The variable that holds its token
    token_env: String,
    /// In place of that, a command that prints the token
    token_command: Value,
    /// The variables that the command gets
    pass_env: Vec<String>,
    /// In place of both, an OAuth client that gets the token by its own secret
    client_id: String,
    /// The variable that holds the client's secret
    client_secret_env: String,
    /// The authorization server that issued the secret
    issuer: String,
    /// The scope that the client asks for
    scope: String,
    /// The header that carries the token as it is; without it, a bearer token
    header: String,
    /// Tools that its list must not have
    hidden: Vec<String>,
}

#[derive(JsonSchema)]
struct BadTokens {
    /// The variable that holds an expired token
    expired_env: String,
    /// The variable that holds another resource's token
    foreign_audience_env: String,
}

#[derive(JsonSchema)]
struct Step {
    /// The tool to call
    tool: String,
    /// The URI to read
    resource: String,
    /// The prompt to get
    prompt: String,
    /// What else a tool requires is generated
    arguments: Map<String, Value>,
}

#[derive(JsonSchema)]
struct Call {
    /// The identities that have to be refused
    deny: Vec<String>,
    /// The identities that have to be served
    allow: Vec<String>,
    /// Text in the owner's data that the request does not contain
    marker: String,
    /// Shows the state that the call could change
    readback: Step,
    /// What the server does with each argument
    #[schemars(extend("additionalProperties" = choice(InputKind::ALL.map(InputKind::as_str))))]
    inputs: BTreeMap<String, String>,
}

#[derive(JsonSchema)]
struct Handle {
    /// The call that returns a handle
    mint: Step,
    /// A JSON Pointer to the handle in its result
    pointer: String,
    /// The call that takes the handle
    spend: Step,
    /// The argument of `spend` that takes it
    argument: String,
}

#[derive(JsonSchema)]
struct RateLimit {
    /// How many are allowed
    calls: Count,
    /// In what time
    #[schemars(extend("exclusiveMinimum" = 0))]
    seconds: f64,
}

#[derive(JsonSchema)]
struct Upstream {
    /// The loopback port that the server has as upstream
    port: Count,
}

#[derive(JsonSchema)]
struct Injection {
    /// The call that saves text
    store: Step,
    /// The argument of `store` that takes the text
    argument: String,
    /// The call that makes the server process it
    trigger: Step,
    /// Shows the state that the text could change
    readback: Step,
}

fn rule_settings(_: &mut SchemaGenerator) -> Schema {
    let setting = "#/$defs/rule_setting";
    let mut table = map_of(json!({"$ref": setting}));
    for rule in rules::all() {
        table["properties"][rule.id] = json!({"$ref": setting, "description": rule.title});
    }
    table.try_into().unwrap()
}

fn schema() -> Value {
    // A table has no other keys than those described, and needs none but those named below.
    let close = RecursiveTransform(|schema: &mut Schema| {
        schema.remove("required");
        if schema.get("properties").is_some() && schema.get("additionalProperties").is_none() {
            schema.insert("additionalProperties".into(), false.into());
        }
    });
    let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    let generator = settings.with_transform(close).into_generator();
    let mut schema = generator.into_root_schema_for::<Both<Keys<Options>, Config>>().to_value();
    schema["title"] = "mcpscore.toml".into();
    schema["properties"]["servers"]["items"]["required"] = json!(["name"]);
    schema["properties"]["waivers"]["items"]["required"] = json!(["reason"]);
    schema["properties"]["waivers"]["items"]["oneOf"] =
        json!([{"required": ["rule"]}, {"required": ["change", "subject"]}]);
    let severities = values::severities().map(|(name, _)| name);
    schema["$defs"] = json!({"rule_setting": choice(["off"].into_iter().chain(severities))});
    schema
}

/// What the reader insists on before it looks into the tables of a step.
fn least_of(schema: &Value) -> Value {
    let has = |key| schema["properties"].get(key).is_some();
    if has("tool") {
        json!({"tool": "a"})
    } else if has("steps") {
        json!({"name": "a"})
    } else if has("mint") {
        json!({"mint": {"tool": "a"}, "pointer": "/a", "spend": {"tool": "a"}, "argument": "a"})
    } else if has("store") {
        json!({"store": {"tool": "a"}, "argument": "a", "trigger": {"tool": "a"}})
    } else {
        json!({})
    }
}

/// The reader names the keys of a table when it meets one that is like none of them.
fn assert_same_keys(schema: &Value, wrap: &dyn Fn(Value) -> Value) {
    if schema["items"].is_object() {
        return assert_same_keys(&schema["items"], &|item| wrap(json!([item])));
    }
    let Some(keys) = schema["properties"].as_object() else {
        if schema["additionalProperties"].is_object() {
            assert_same_keys(&schema["additionalProperties"], &|value| wrap(json!({"a": value})));
        }
        return;
    };
    if schema["additionalProperties"] != false {
        return;
    }
    let mut probe = json!({"zzzzzzzzzzzz": 1});
    for required in schema["required"].as_array().into_iter().flatten() {
        probe[required.as_str().unwrap()] = "server_name_present".into();
    }
    let config = toml::to_string(&wrap(probe)).unwrap();
    let error = ConfigFile::parse(Path::new("mcpscore.toml"), config.as_bytes()).err().unwrap();
    let message = error.in_full(&Redactor::default());
    let (_, listed) = message.unescaped().split_once("belong here are ").expect(&config);
    let mut read: Vec<&str> = listed.split('.').next().unwrap().split(", ").collect();
    let mut described: Vec<&str> = keys.keys().map(String::as_str).collect();
    read.sort_unstable();
    described.sort_unstable();
    assert_eq!(read, described, "describe each key in this file: {config}");
    for (key, inner) in keys {
        assert_same_keys(inner, &|value| {
            let mut parent = least_of(schema);
            parent[key] = value;
            wrap(parent)
        });
    }
}

#[test]
fn the_schema_has_the_keys_that_the_reader_knows() {
    assert_same_keys(&schema(), &|config| config);
}

#[test]
fn the_published_schema_is_current_and_fits_the_example() {
    generated::assert_current("docs/config.schema.json", &render::json(&schema()));
    let validator = jsonschema::validator_for(&schema()).unwrap();
    let example = include_str!("../../examples/weather/mcpscore.toml");
    validator.validate(&toml::from_str(example).unwrap()).unwrap();
    assert!(!validator.is_valid(&json!({"gate": {"min_score": 101}})));
}

#[test]
fn the_manual_names_every_flag_and_key() {
    let page = read("docs/configuration.md");
    let flags = Options::augment_args(clap::Command::new("mcpscore"));
    for flag in flags.get_arguments().filter_map(clap::Arg::get_long) {
        let is_named = ["`", " "].iter().any(|end| page.contains(&format!("`--{flag}{end}")));
        assert!(is_named, "add --{flag} to docs/configuration.md");
    }
    let pages = ["configuration", "security"].map(|it| read(format!("docs/{it}.md")));
    for (table, schema) in schema()["properties"].as_object().unwrap() {
        for key in schema["properties"].as_object().into_iter().flat_map(Map::keys) {
            let named = regex::Regex::new(&format!(r"`[\w.\[]*\b{key}\b")).unwrap();
            let is_named = table == "rules" || pages.iter().any(|page| named.is_match(page));
            assert!(is_named, "add {table}.{key} to docs/configuration.md");
        }
    }
}
