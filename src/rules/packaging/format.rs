//! What each member of `server.json` may hold. Members that the format does not know are allowed.

use self::Shape::{All, Flag, List, Map, OneOf, Optional, Required, Tagged, Text};
use super::versions;
use crate::rules::analysis::syntax::is_uri;
use crate::rules::prelude::*;
use crate::spec::server_name;

enum Shape {
    /// What is expected, and the test of it.
    Text(&'static str, fn(&str) -> bool),
    OneOf(&'static [&'static str]),
    Flag,
    List(&'static Shape),
    Map(&'static Shape),
    /// An object that has each of these shapes.
    All(&'static [Shape]),
    Required(&'static str, &'static Shape),
    Optional(&'static str, &'static Shape),
    /// More shapes, for an object whose member of this name has that value.
    Tagged(&'static str, &'static [(&'static str, &'static Shape)]),
}

const STRING: Shape = Text("a string", |_| true);
const ABSENT: Shape = Text("no such member in this type of package", str::is_empty);
const ARGUMENT_NAME: Shape = Text("a name such as --port, with no value", |it| {
    !it.is_empty() && !it.contains(['<', '>', ' ', '$'])
});
const SUBFOLDER: Shape = Text("a relative path with no . or .. in it", |path| {
    path.is_empty() || path.split('/').all(|step| !["", ".", ".."].contains(&step))
});
const URI: Shape = Text("an absolute URI", is_uri);
const SHORT_TEXT: Shape = Text("text of 1 to 100 characters", |text| {
    !text.trim().is_empty() && text.chars().count() <= 100
});
const VERSION: Shape = Text("an exact version, not a range or \"latest\"", |version| {
    version.len() <= 255 && versions::is_exact(version)
});
const NAME: Shape = Text("a name such as io.github.acme/weather", server_name::is_valid);
const DIGEST: Shape = Text("a SHA-256 digest in lower-case hexadecimal", |digest| {
    digest.len() == 64 && digest.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
});

const INPUT: Shape = All(&[
    Optional("description", &STRING),
    Optional("value", &STRING),
    Optional("default", &STRING),
    Optional("placeholder", &STRING),
    Optional("choices", &List(&STRING)),
    Optional("format", &OneOf(&["string", "number", "boolean", "filepath"])),
    Optional("isRequired", &Flag),
    Optional("isSecret", &Flag),
]);
const VARIABLES: Shape = Optional("variables", &Map(&INPUT));
const NAMED_INPUTS: Shape = List(&All(&[Required("name", &STRING), INPUT, VARIABLES]));
const ARGUMENTS: Shape = List(&All(&[
    Required("type", &OneOf(&["positional", "named"])),
    Tagged("type", &[("named", &Required("name", &ARGUMENT_NAME))]),
    Optional("valueHint", &STRING),
    Optional("isRepeated", &Flag),
    INPUT,
    VARIABLES,
]));

/// The next schema lets an address start with a variable, as in `{baseUrl}/mcp`.
const ADDRESS: Shape = Text("an http or https URL", |url| {
    let is_after = |start: &&str| url.strip_prefix(*start).is_some_and(|rest| !rest.is_empty());
    ["http://", "https://", "{"].iter().any(is_after) && !url.contains(char::is_whitespace)
});
const ENDPOINT: Shape = All(&[Required("url", &ADDRESS), Optional("headers", &NAMED_INPUTS)]);
const TRANSPORT: Shape = All(&[
    Required("type", &OneOf(&["stdio", "streamable-http", "sse"])),
    Tagged("type", &[("streamable-http", &ENDPOINT), ("sse", &ENDPOINT)]),
]);
const REMOTE: Shape =
    All(&[Required("type", &OneOf(&["streamable-http", "sse"])), ENDPOINT, VARIABLES]);

const VERSIONED: Shape = Required("version", &STRING);
/// Its identifier holds the registry and the version.
const IMAGE: Shape = All(&[Optional("version", &ABSENT), Optional("registryBaseUrl", &ABSENT)]);
const BUNDLE: Shape = All(&[
    Required("fileSha256", &STRING),
    Optional(
        "identifier",
        &Text("a URL that holds \"mcp\"", |it| it.to_lowercase().contains("mcp")),
    ),
]);
const PACKAGE: Shape = All(&[
    Required("registryType", &OneOf(&["npm", "pypi", "oci", "nuget", "cargo", "mcpb"])),
    Required(
        "identifier",
        &Text("a name without spaces", |it| !it.is_empty() && !it.contains(' ')),
    ),
    Required("transport", &TRANSPORT),
    Optional("version", &VERSION),
    Optional("fileSha256", &DIGEST),
    Optional("registryBaseUrl", &URI),
    Optional("runtimeHint", &STRING),
    Optional("runtimeArguments", &ARGUMENTS),
    Optional("packageArguments", &ARGUMENTS),
    Optional("environmentVariables", &NAMED_INPUTS),
    Tagged(
        "registryType",
        &[
            ("npm", &VERSIONED),
            ("pypi", &VERSIONED),
            ("nuget", &VERSIONED),
            ("mcpb", &BUNDLE),
            ("oci", &IMAGE),
        ],
    ),
]);

const ICON_SIZE: Shape = Text("a size such as 48x48, or \"any\"", |size| {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    size == "any" || size.split_once('x').is_some_and(|(x, y)| is_number(x) && is_number(y))
});
const ICON: Shape = All(&[
    Required("src", &Text("a URI of at most 255 characters", |it| it.len() <= 255 && is_uri(it))),
    Optional(
        "mimeType",
        &OneOf(&["image/png", "image/jpeg", "image/jpg", "image/svg+xml", "image/webp"]),
    ),
    Optional("sizes", &List(&ICON_SIZE)),
    Optional("theme", &OneOf(&["light", "dark"])),
]);
const REPOSITORY: Shape = All(&[
    Required("url", &URI),
    Required("source", &STRING),
    Optional("id", &STRING),
    Optional("subfolder", &SUBFOLDER),
]);

const PUBLISHER_DATA: &str = "io.modelcontextprotocol.registry/publisher-provided";
const MOST_PUBLISHER_BYTES: usize = 4096;

const ENTRY: Shape = All(&[
    Optional("$schema", &URI),
    Required("name", &NAME),
    Required("description", &SHORT_TEXT),
    Required("version", &VERSION),
    Optional("title", &SHORT_TEXT),
    Optional("websiteUrl", &URI),
    Optional("repository", &REPOSITORY),
    Optional("icons", &List(&ICON)),
    Optional("packages", &List(&PACKAGE)),
    Optional("remotes", &List(&REMOTE)),
    Optional("_meta", &All(&[Optional(PUBLISHER_DATA, &All(&[]))])),
]);

/// At most one at each place.
pub fn faults(entry: &Field) -> Vec<Fault> {
    let mut faults = ENTRY.faults(entry);
    faults.extend(unnamed_positions(entry));
    let data = entry.field("_meta").field(PUBLISHER_DATA);
    let bytes = data.value().map_or(0, |data| data.to_string().len());
    faults.extend((bytes > MOST_PUBLISHER_BYTES).then(|| {
        let expected = format!("at most {MOST_PUBLISHER_BYTES} bytes");
        data.fault("too_large", expected).found(bytes.to_string())
    }));
    let mut places = std::collections::HashSet::new();
    faults.retain(|fault| places.insert(fault.pointer.clone()));
    faults
}

fn unnamed_positions(entry: &Field) -> Vec<Fault> {
    let packages = entry.field("packages").elements();
    let lists = packages
        .iter()
        .flat_map(|it| ["runtimeArguments", "packageArguments"].map(|name| it.field(name)));
    let unnamed = lists.flat_map(|list| list.elements()).filter(|argument| {
        argument.field("type").text() == Some("positional")
            && !argument.field("value").is_given()
            && !argument.field("valueHint").is_given()
    });
    unnamed
        .map(|it| it.fault("invalid_member", "`value` or `valueHint`").found("neither"))
        .collect()
}

impl Shape {
    fn faults(&self, field: &Field) -> Vec<Fault> {
        let unless = |holds: bool, expected: &str| {
            Vec::from_iter((!holds).then(|| field.fault("invalid_member", expected)))
        };
        match *self {
            Text(expected, holds) => unless(field.text().is_some_and(holds), expected),
            OneOf(choices) => unless(
                field.text().is_some_and(|text| choices.contains(&text)),
                &format!("one of {}", choices.join(", ")),
            ),
            Flag => unless(field.boolean().is_some(), "true or false"),
            List(_) if !field.raw().is_some_and(|raw| raw.is_array()) => unless(false, "an array"),
            List(shape) => field.elements().iter().flat_map(|it| shape.faults(it)).collect(),
            Map(_) | All(_) if !field.is_object() => unless(false, "an object"),
            Map(shape) => field.members().iter().flat_map(|(_, it)| shape.faults(it)).collect(),
            All(shapes) => shapes.iter().flat_map(|shape| shape.faults(field)).collect(),
            Optional(name, _) if !field.field(name).is_given() => Vec::new(),
            Required(name, shape) | Optional(name, shape) => shape.faults(&field.field(name)),
            Tagged(name, variants) => {
                let chosen =
                    variants.iter().filter(|(tag, _)| field.field(name).text() == Some(tag));
                chosen.flat_map(|(_, shape)| shape.faults(field)).collect()
            }
        }
    }
}
