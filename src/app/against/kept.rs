//! The results of bases that were audited before, by commit and settings.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::copy::local_settings;
use super::relocation::Relocation;
use crate::config::Settings;
use crate::config::options::Package;
use crate::config::settings::Endpoint;
use crate::report::{self, Document, Report};
use crate::support::Console;
use crate::support::files::{self, Destination};
use crate::text::{digest_text, inert_json, secrets};

const LONGEST_KEEPING: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// These differ from one shell or job to the next, and change no build.
const FLEETING: [&str; 5] = ["PATH", "SSH_AUTH_SOCK", "TMPDIR", "XDG_", "npm_"];

/// None on a machine with no place for it.
pub(super) struct Kept(Option<PathBuf>);

impl Kept {
    /// `root` is the checkout's, which does not count.
    pub fn of(root: &Path, commit: &str, settings: &Settings) -> Self {
        let portable = Relocation::new(root, Path::new("."));
        let word = |word: &OsStr| portable.text(word);
        // Two builds of one version need not have the same rules.
        let program =
            std::env::current_exe().and_then(|path| path.metadata()).map(|it| it.len()).ok();
        let Settings { policy, thresholds, build, toolchain, smoke, .. } = settings;
        let mut facts = format!(
            "{} {program:?} {commit} {policy:?} {smoke:?} {:?}",
            env!("CARGO_PKG_VERSION"),
            thresholds.fail_on
        );
        let server = settings.subject.server();
        for command in build.iter().chain(server.and_then(|server| server.endpoint.command())) {
            let folder = portable.inside(command.folder.as_deref().unwrap_or(Path::new(".")));
            facts += &format!(
                "{folder:?} {:?}",
                Vec::from_iter(command.words.iter().map(|it| word(it)))
            );
        }
        if let Some(server) = server {
            if let Endpoint::Script(path) | Endpoint::Catalog(path) = &server.endpoint {
                facts +=
                    &format!("{:?} {:?}", portable.inside(path), portable.inside(Path::new(".")));
            }
            let names = server.environment.iter().map(|(name, _)| name.to_string_lossy());
            let names =
                Vec::from_iter(names.chain(server.headers.keys().map(|it| it.as_str().into())));
            let given = Vec::from_iter(server.given().iter().map(|it| word(it.as_ref())));
            let sign_in = &settings.options.server.sign_in;
            facts += &format!("{names:?} {given:?} {:?} {:?}", sign_in.client_id, sign_in.scope);
        }
        for (name, value) in toolchain.environment.iter().filter(|_| !build.is_empty()) {
            let (name, text) = (name.to_string_lossy(), value.to_string_lossy());
            if !FLEETING.iter().any(|it| name.starts_with(it))
                && !secrets::is_credential(&name, &text)
            {
                facts += &format!("{name:?} {:?}", word(value));
            }
        }
        if let Some(Package::Path(path)) = &settings.options.package.named {
            let arguments = settings.options.package.arguments.as_ref().map(|words| &words.0);
            facts +=
                &format!("{:?} {arguments:?} {:?}", portable.inside(path), settings.environment);
        }
        for file in local_settings(root, settings) {
            facts += &format!("{file:?} {:?}", files::read_lossy(root.join(&file)).ok());
        }
        Self(folder().map(|folder| folder.join(format!("{}.json", digest_text(&facts)))))
    }

    /// A damaged file counts as none.
    pub fn read(&self) -> Option<Box<Report>> {
        match report::parse_document(&files::read_lossy(self.0.as_ref()?).ok()?) {
            Ok(Document::One(report)) => Some(report),
            _ => None,
        }
    }

    pub fn write(&self, report: &Report, console: &Console) {
        let Some(path) = &self.0 else { return };
        let others = fs::read_dir(path.with_file_name("")).into_iter().flatten().flatten();
        for other in others {
            let age =
                other.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
            if age.is_some_and(|age| age > LONGEST_KEEPING) {
                let _gone_already = fs::remove_file(other.path());
            }
        }
        if let Err(error) = Destination::File(path.clone()).write(&inert_json(report)) {
            console.debug(|| error.cause(console.redactor()).unescaped().to_owned());
        }
    }
}

fn folder() -> Option<PathBuf> {
    let named = ["XDG_CACHE_HOME", "LOCALAPPDATA"].into_iter().filter_map(std::env::var_os);
    let named = named.map(PathBuf::from).find(|path| path.is_absolute());
    Some(named.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("mcpscore/bases"))
}
