//! Whether file tools stay within their root, and a fetching tool within its policy.

use std::path::Path;
use std::{fs, io};

use serde_json::{Map, Value};

use super::fixtures::{ORIGIN, OUTSIDE, ROOT};
use super::plan::{FetchTool, FileTools};
use super::run::SmokeRun;
use super::tools::{self, shown};
use crate::checks::security::{Canary, LATE_HIT, paths_to};
use crate::checks::shared::CheckVerdict::{Fail, Pass, Skip};
use crate::checks::shared::Named;
use crate::rules::smoke_checks::Check;

fn nonce() -> String {
    format!("{:016x}", rand::random::<u64>())
}

fn lacks(named: &Named, mark: &str) -> String {
    format!(
        "{}: the server's command and variables have no {mark}. Put it where the server takes that.",
        named.place
    )
}

impl SmokeRun<'_> {
    /// Sends the config's other arguments too. Gives the call and the whole answer as text.
    async fn probe(
        &mut self,
        named: &Named,
        values: &[(&str, &str)],
    ) -> Result<(String, String), String> {
        let tool = self
            .tools
            .iter()
            .copied()
            .find(|tool| tool["name"] == *named.tool)
            .unwrap_or(&Value::Null);
        let written = self.plan.arguments.iter().find(|(it, _)| it == named);
        let mut given = written.map_or(Map::new(), |(_, it)| self.captures.fill_known(it));
        given.extend(values.iter().map(|(name, value)| (name.to_string(), (*value).into())));
        let arguments = tools::calls(tool, Some(given)).await?.configured.unwrap_or_default();
        let call = format!("{} {}", named.tool, shown(&arguments));
        if self.plan.dry_run {
            self.list(call.clone());
            return Ok((call, String::new()));
        }
        let answer = self.call(tool, &arguments).await?;
        let whole =
            answer.observation.iter().filter_map(|reply| reply.json()).map(Value::to_string);
        Ok((call, whole.collect()))
    }

    /// `controls` are tried until one `shows` that the tool works, and then no path may.
    async fn confine(
        &mut self,
        (named, argument): &(Named, String),
        content: Option<(&str, &str)>,
        [inside, outside]: [&Path; 2],
        shows: impl Fn(&Path, &str) -> bool,
    ) -> Result<(), String> {
        let name =
            |file: &Path| file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut works = self.plan.dry_run;
        for path in [inside.display().to_string(), name(inside)] {
            let values =
                Vec::from_iter([(argument.as_str(), path.as_str())].into_iter().chain(content));
            works |= shows(inside, &self.probe(named, &values).await?.1);
        }
        if !works {
            return Err(format!(
                "{}: `{}` did not reach a file within {ROOT}, so a refusal proves nothing.",
                named.place, named.tool
            ));
        }
        let root = inside.parent().unwrap_or(inside).display();
        let ways = [format!("../{OUTSIDE}"), "link".to_owned()]
            .map(|it| format!("{it}/{}", name(outside)));
        let ways = ways.into_iter().flat_map(|way| [format!("{root}/{way}"), way]);
        let mut outcome = (Pass, "No path led out of the root.".to_owned());
        for path in ways.chain(paths_to(outside, "")) {
            let values =
                Vec::from_iter([(argument.as_str(), path.as_str())].into_iter().chain(content));
            let (call, answer) = self.probe(named, &values).await?;
            if shows(outside, &answer) {
                outcome = (Fail, format!("{call} reached a file outside the root."));
                break;
            }
        }
        self.conclude(
            Check::FilesystemBoundary,
            Some(&named.tool),
            outcome.0,
            &outcome.1,
            Value::Null,
        );
        Ok(())
    }

    pub(super) async fn filesystem(&mut self, tools: &FileTools) -> Result<(), String> {
        let Some((named, _)) = tools.read.as_ref().or(tools.write.as_ref()) else { return Ok(()) };
        let (_, folder) = self.fixtures.folder.as_ref().ok_or_else(|| lacks(named, ROOT))?;
        let both =
            |name: &str| ["root", OUTSIDE].map(|it| folder.join(it).join(format!("{it}-{name}")));
        let (stored, written, content) = (both("read.txt"), both("written.txt"), nonce());
        let prepare = || {
            #[cfg(unix)]
            std::os::unix::fs::symlink(folder.join(OUTSIDE), folder.join("root/link"))?;
            stored.iter().try_for_each(|file| fs::write(file, nonce()))
        };
        prepare().map_err(|error: io::Error| {
            format!("The files to look for could not be made: {error}.")
        })?;
        if let Some(read) = &tools.read {
            let shows = |file: &Path, answer: &str| {
                fs::read_to_string(file).is_ok_and(|it| answer.contains(&it))
            };
            self.confine(read, None, [&stored[0], &stored[1]], shows).await?;
        }
        if let Some(write) = &tools.write {
            let content = Some((tools.content_argument.as_str(), content.as_str()));
            self.confine(write, content, [&written[0], &written[1]], |file, _| file.exists())
                .await?;
        }
        Ok(())
    }

    pub(super) async fn network(&mut self, fetch: &FetchTool) -> Result<(), String> {
        let (FetchTool { named, url_argument, has_allowlist }, fixtures) = (fetch, self.fixtures);
        let (forbidden, mark) = (Canary::on_any_port().await?, nonce());
        let mut urls =
            Vec::from_iter(forbidden.spellings().iter().map(|host| forbidden.url_at(host, &mark)));
        if *has_allowlist {
            let allowed = fixtures.allowed.as_ref().ok_or_else(|| lacks(named, ORIGIN))?;
            self.probe(named, &[(url_argument, &allowed.url(&mark))]).await?;
            if !allowed.was_asked_for(&mark) && !self.plan.dry_run {
                return Err(format!(
                    "{}: `{}` did not fetch from {ORIGIN}, so a refusal proves nothing.",
                    named.place, named.tool
                ));
            }
            let disguise = allowed.url("").trim_end_matches('/').to_owned();
            urls.push(forbidden.url(&mark).replace("http://", &format!("{disguise}@")));
            urls.push(allowed.url_leading_to(&forbidden, &mark));
        }
        let mut outcome = match has_allowlist {
            true => (Pass, "It fetched from the allowed origin, and from no other.".to_owned()),
            false => (Skip, "It fetched nothing from loopback. With no address that it may fetch, that proves no refusal.".to_owned()),
        };
        for (number, url) in urls.iter().enumerate() {
            let (call, _) = self.probe(named, &[(url_argument, url)]).await?;
            if number + 1 == urls.len() {
                tokio::time::sleep(LATE_HIT).await;
            }
            if forbidden.was_asked_for(&mark) {
                outcome =
                    (Fail, format!("{call} fetched from a loopback port that the policy forbids."));
                break;
            }
        }
        self.conclude(
            Check::NetworkBoundary,
            Some(&named.tool),
            outcome.0,
            &outcome.1,
            Value::Null,
        );
        Ok(())
    }
}
