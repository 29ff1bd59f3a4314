//! The SDK or framework that a server is built on, and what a minimal server on it was measured to fail.

use std::path::Path;

use super::Project;
use super::dependencies::{Dependencies, Ecosystem};
use crate::evidence::Transport;
use crate::spec::Era;

/// Checked by `bench/sdks/measure.py`.
const TABLE: &str = include_str!("sdk_defaults.tsv");

/// One major version of an SDK.
#[derive(Debug, PartialEq)]
pub struct Sdk {
    ecosystem: Ecosystem,
    name: &'static str,
    major: u64,
    /// Whether its servers speak the stateless lifecycle. None if that is the author's choice.
    is_stateless: Option<bool>,
}

const MEASURED: [Sdk; 9] = [
    sdk(Ecosystem::Node, "@modelcontextprotocol/sdk", 1, Some(false)),
    sdk(Ecosystem::Node, "@modelcontextprotocol/server", 2, None),
    sdk(Ecosystem::Python, "mcp", 1, Some(false)),
    sdk(Ecosystem::Python, "mcp", 2, Some(true)),
    sdk(Ecosystem::Python, FASTMCP, 2, Some(false)),
    sdk(Ecosystem::Python, FASTMCP, 3, Some(false)),
    sdk(Ecosystem::Python, FASTMCP, 4, Some(true)),
    sdk(Ecosystem::Rust, "rmcp", 1, Some(false)),
    sdk(Ecosystem::Rust, "rmcp", 3, Some(true)),
];

/// It brings an SDK along, and has defaults of its own. npm has another framework of this name.
const FASTMCP: &str = "fastmcp";

/// A row of the table.
#[derive(Clone, Copy, Debug)]
pub struct Measurement {
    pub sdk: &'static str,
    pub version: &'static str,
    transports: &'static str,
    pub rule: &'static str,
    /// Part of the finding's message. Failing the rule in another way is the author's doing.
    found: &'static str,
    pub fix: Option<&'static str>,
}

impl Measurement {
    fn all() -> impl Iterator<Item = Self> {
        TABLE.lines().skip(1).filter_map(|row| {
            let mut cells = row.split('\t');
            let mut cell = || cells.next();
            let (sdk, version, transports) = (cell()?, cell()?, cell()?);
            Some(Self { sdk, version, transports, rule: cell()?, found: cell()?, fix: cell() })
        })
    }

    pub fn over(transport: Transport) -> impl Iterator<Item = Self> {
        let name = if transport == Transport::StreamableHttp { "http" } else { transport.as_str() };
        Self::all().filter(move |row| row.transports.split(' ').any(|listed| listed == name))
    }

    pub fn is_of(&self, sdk: &Sdk) -> bool {
        self.sdk == sdk.name && self.version.starts_with(&format!("{}.", sdk.major))
    }

    pub fn explains(&self, rule: &str, message: &str) -> bool {
        self.rule == rule && message.contains(self.found)
    }
}

const fn sdk(ecosystem: Ecosystem, name: &'static str, major: u64, stateless: Option<bool>) -> Sdk {
    Sdk { ecosystem, name, major, is_stateless: stateless }
}

impl Project {
    /// None unless the nearest manifest, its lock file and the server's era leave exactly one SDK.
    /// An open range installs its newest major version.
    pub fn sdk(&self, era: Era) -> Option<&'static Sdk> {
        let script = self.starts.first().map(|start| start.as_path());
        let ecosystem = script.and_then(Path::extension).and_then(Ecosystem::of_script);
        let declared = Dependencies::nearest(&self.root, &self.folders(None), ecosystem);
        let mut fitting = MEASURED.iter().rev().filter(|sdk| {
            let own = declared.iter().find(|it| it.ecosystem == sdk.ecosystem);
            sdk.is_stateless.is_none_or(|is_stateless| is_stateless == era.is_stateless())
                && own.is_some_and(|own| {
                    own.admits(sdk.name, sdk.major) && (sdk.name == FASTMCP || !own.has(FASTMCP))
                })
        });
        fitting.next().filter(|newest| fitting.all(|it| it.name == newest.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::collect::project::Origin;
    use crate::support::samples::tree;

    /// The first file is the one that the server's command names.
    fn detected(files: &[(&str, &str)], era: Era) -> Option<(&'static str, u64)> {
        let folder = tree(files);
        let root = folder.path().canonicalize().unwrap();
        let starts = vec![root.join(files[0].0)];
        Project { root, starts, origin: Origin::Checkout }.sdk(era).map(|it| (it.name, it.major))
    }

    #[test]
    fn every_row_is_of_a_measured_sdk_and_a_rule() {
        assert_eq!(Measurement::all().count(), TABLE.lines().count() - 1);
        for row in Measurement::all() {
            assert!(MEASURED.iter().any(|sdk| row.is_of(sdk)), "{row:?}");
            assert!(crate::rules::find(row.rule).is_some(), "{row:?}");
            assert!(row.transports.split(' ').all(|it| matches!(it, "stdio" | "http")), "{row:?}");
            assert!(row.fix.is_none_or(|fix| (1..=255).contains(&fix.len())), "{row:?}");
        }
    }

    #[test]
    fn a_python_requirement_is_narrowed_by_the_lock_file_and_the_era() {
        let required = |line, era| detected(&[("requirements.txt", line)], era).map(|it| it.1);
        assert_eq!(required("\u{feff}MCP[cli] >= 1.2  # 3.0", Era::Dual), Some(2));
        assert_eq!(required("mcp>=1.2; python_version < '3'", Era::Legacy), Some(1));
        for other in ["mcp>=1.2,<2", "mcp==3.0.1", "mcp-types", "fastmcp<4\nmcp==2.1", "# mcp"] {
            assert_eq!(required(other, Era::Dual), None, "{other}");
        }
        let manifest = ("pyproject.toml", "[project]\nname = 'a'\ndependencies = ['mcp']");
        let lock = |version| format!("[[package]]\nname = \"mcp\"\nversion = \"{version}\"");
        assert_eq!(detected(&[manifest, ("uv.lock", &lock("2.0.1"))], Era::Dual), Some(("mcp", 2)));
        assert_eq!(detected(&[manifest, ("uv.lock", &lock("3.0.0"))], Era::Dual), None);
        let poetry = ("pyproject.toml", "[tool.poetry.dependencies]\nmcp = {version = '^1.9'}");
        assert_eq!(detected(&[poetry], Era::Legacy), Some(("mcp", 1)));
    }

    #[test]
    fn fastmcp_answers_for_the_sdk_that_it_brings() {
        let found = |lines, era| detected(&[("requirements.txt", lines)], era);
        assert_eq!(found("mcp\nfastmcp>=2.3", Era::Dual), Some((FASTMCP, 4)));
        assert_eq!(found("mcp\nfastmcp>=2.3", Era::Legacy), Some((FASTMCP, 3)));
        assert_eq!(found("fastmcp==2.14.1", Era::Legacy), Some((FASTMCP, 2)));
        assert_eq!(found("fastmcp==0.4.1\nmcp", Era::Legacy), None);
    }

    #[test]
    fn the_nearest_manifest_in_the_language_of_the_script_decides() {
        let node = ("package.json", r#"{"dependencies": {"@modelcontextprotocol/sdk": "^1.2"}}"#);
        let (python, script) = (("requirements.txt", "mcp"), ("app/dist/a.js", ""));
        let module = ("app/dist/package.json", r#"{"type": "module"}"#);
        let found = detected(&[script, module, node, python], Era::Legacy);
        assert_eq!(found, Some(("@modelcontextprotocol/sdk", 1)));
        assert_eq!(detected(&[("a.sh", ""), node, python], Era::Legacy), None);
        assert_eq!(detected(&[("a.py", ""), node], Era::Legacy), None);
        let own = ("app/package.json", r#"{"dependencies": {"other": "1"}}"#);
        assert_eq!(detected(&[script, own, node], Era::Legacy), None);
    }

    #[test]
    fn each_lock_file_of_node_tells_the_version() {
        let node = ("package.json", r#"{"dependencies": {"@modelcontextprotocol/sdk": "latest"}}"#);
        for (name, lock) in [
            ("package-lock.json", "\"node_modules/NAME\": {\n  \"version\": \"MAJOR.6.0\""),
            ("pnpm-lock.yaml", "  'NAME@MAJOR.6.0':"),
            ("yarn.lock", "\"NAME@latest\":\n  version \"MAJOR.6.0\""),
            ("yarn.lock", "\"NAME@npm:latest\":\n  version: MAJOR.6.0"),
        ] {
            for major in ["0", "1"] {
                let lock = lock.replace("NAME", MEASURED[0].name).replace("MAJOR", major);
                let found = detected(&[node, (name, &lock)], Era::Legacy);
                assert_eq!(found.is_some(), major == "1", "{lock}");
            }
        }
    }

    #[test]
    fn a_crate_is_found_under_another_name_and_through_its_workspace() {
        let renamed = ("Cargo.toml", "[dependencies]\nsdk = {package = 'rmcp', version = '3.1'}");
        assert_eq!(detected(&[renamed], Era::Dual), Some(("rmcp", 3)));
        let member = ("a/Cargo.toml", "[dependencies]\nrmcp.workspace = true");
        for (version, expected) in [("1", Some(("rmcp", 1))), ("0.8", None)] {
            let workspace = format!("[workspace.dependencies]\nrmcp = '{version}'");
            assert_eq!(detected(&[member, ("Cargo.toml", &workspace)], Era::Legacy), expected);
        }
        assert_eq!(detected(&[("Cargo.toml", "[dev-dependencies]\nrmcp = '3'")], Era::Dual), None);
    }
}
