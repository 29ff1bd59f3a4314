//! Go and Rust projects, whose tools build a server as they run it.

use super::project::{self, Folder, Server, Toolchain, children, has, owned, words};
use crate::support::Error;

const SETUP_GO: &str = "actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0";

pub(super) fn go(folder: &Folder) -> Server {
    let read = |path: &str| crate::support::read_lossy(path).unwrap_or_default();
    let is_program = |path: &String| {
        let mut sources = children(path).into_iter().filter(|file| file.ends_with(".go"));
        sources.any(|file| read(&file).lines().any(|line| line.trim_end() == "package main"))
    };
    let is_named = |path: &String| path.contains("mcp") || path.contains("server");
    let named = children(".").into_iter().filter(is_named).collect();
    let mut programs =
        [owned(&["."]), children("./cmd"), owned(&["./cmd", "./src"]), named].concat();
    programs.retain(is_program);
    programs.sort_by_key(|path| project::unlikeliness(path));
    // Any other program could be a generator or a migration, which is not ours to run.
    let tried = programs.iter().enumerate().filter(|(at, path)| *at == 0 || is_named(path));
    let manifest = read("go.mod");
    Server {
        names_an_sdk: manifest.contains("mcp") || manifest.contains("modelcontextprotocol"),
        toolchain: Toolchain {
            setup: Some((SETUP_GO, folder.version("go", &["go.mod"], "stable"))),
            prepare: if has("vendor/modules.txt") { vec![] } else { owned(&["go mod download"]) },
            pass_env: words("GOCACHE GOFLAGS GOMODCACHE GOPATH GOPROXY GOROOT GOTOOLCHAIN"),
            starts_slowly: true,
            ..Toolchain::default()
        },
        ..Server::run_by(tried.map(|(_, path)| owned(&["go", "run", path])))
    }
}

/// GitHub's runners come with rustup, which follows a `rust-toolchain.toml`.
pub(super) fn rust() -> Result<Server, Error> {
    let manifest = project::manifest("Cargo.toml")?;
    let declared = manifest["bin"].as_array().into_iter().flatten().map(|bin| &bin["name"]);
    let main = has("src/main.rs").then_some(&manifest["package"]["name"]);
    let found = children("src/bin");
    let found =
        found.iter().filter_map(|path| Some(path.rsplit('/').next()?.trim_end_matches(".rs")));
    let names = declared.chain(main).filter_map(|name| name.as_str()).chain(found);
    let names: Vec<_> = names.map(|name| (name.to_owned(), ())).collect();
    let run = words("cargo run --quiet");
    let has_default = manifest["package"]["default-run"].is_string();
    // A `[[bin]]` can rename `src/main.rs`, so the package's own name is not always a program.
    let is_alone = names.len() == 1
        || (manifest["bin"].as_array()).is_some_and(|bins| {
            names.len() == 2 && bins.iter().any(|bin| bin["path"] == "src/main.rs")
        });
    let command = match project::likeliest(names) {
        Some(_) if is_alone || has_default => run,
        Some((name, ())) => [run, owned(&["--bin", &name])].concat(),
        None => Vec::new(),
    };
    Ok(Server {
        command,
        names_an_sdk: format!("{}{}", manifest["dependencies"], manifest["package"]["name"])
            .contains("mcp"),
        toolchain: Toolchain {
            prepare: owned(&["cargo build"]),
            pass_env: words("CARGO_HOME CARGO_TARGET_DIR RUSTFLAGS RUSTUP_HOME RUSTUP_TOOLCHAIN"),
            starts_slowly: true,
            ..Toolchain::default()
        },
        ..Server::default()
    })
}
