//! Runs the plan against one flaw, and reads the verdicts.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use serde_json::Value;

use super::staging::{Flaw, Staging, Wire};

pub const HTTP: &[Wire] = &[Wire::Sessions, Wire::Stateless];
pub const EVERY_WIRE: &[Wire] = &[Wire::Sessions, Wire::Stateless, Wire::Stdio];

pub struct Verdicts {
    pub code: Option<i32>,
    pub report: Value,
}

impl Verdicts {
    /// Also asserts that no output of the run holds a secret.
    pub fn of(staging: &Staging) -> Self {
        let files =
            ["--report", "--sarif", "--markdown", "--junit", "--write-baseline", "--record"]
                .map(|flag| (flag, format!("out/{}", flag.trim_start_matches('-'))));
        let mut flags = vec!["--security", "--verbose"];
        flags.extend(files.iter().flat_map(|(flag, path)| [*flag, path]));
        let outcome = staging.run(&flags);
        assert!(staging.project.path("out/report").exists(), "{outcome:?}");
        let written = files.iter().filter(|(_, path)| staging.project.path(path).exists());
        let written = written.map(|(flag, path)| (*flag, staging.project.read(path)));
        for (name, text) in written.chain([("stdout", outcome.stdout), ("stderr", outcome.stderr)])
        {
            for secret in &staging.secrets {
                let line = text.lines().find(|line| line.contains(secret));
                assert_eq!(line, None, "{name} holds {secret}");
            }
        }
        Self { code: outcome.code, report: staging.project.read_json("out/report") }
    }

    pub fn of_sound_server(wire: Wire) -> &'static Self {
        static RUNS: [OnceLock<Verdicts>; 3] = [const { OnceLock::new() }; 3];
        RUNS[wire as usize].get_or_init(|| Self::of(&Staging::start(wire, Flaw::None)))
    }

    /// The ids of the checks that gave this verdict at least once.
    pub fn with(&self, verdict: &str) -> BTreeSet<&str> {
        let checks = self.checks().filter(|check| check["verdict"] == verdict);
        checks.map(|check| check["check_id"].as_str().unwrap()).collect()
    }

    /// The failures, and whatever `check_id` said, for the message of an assertion.
    pub fn explain(&self, check_id: &str) -> String {
        let lines = self
            .checks()
            .filter(|check| check["check_id"] == check_id || check["verdict"] == "fail")
            .map(|check| {
                let [id, verdict, message] = ["check_id", "verdict", "message"].map(|k| &check[k]);
                format!("\n{id} {verdict} {} {message}", check["subject"]["name"])
            });
        format!("{}{}", self.report["security"]["reason"], lines.collect::<String>())
    }

    fn checks(&self) -> impl Iterator<Item = &Value> {
        self.report["security"]["checks"].as_array().into_iter().flatten()
    }
}

/// The sound server passes the check, and each flaw fails it and no other.
#[track_caller]
pub fn assert_finds(check_id: &str, wires: &[Wire], flaws: &[Flaw]) {
    assert_finds_with(check_id, &[], wires, flaws);
}

/// `implied` are the checks that such a flaw may rightly fail as well.
#[track_caller]
pub fn assert_finds_with(check_id: &str, implied: &[&str], wires: &[Wire], flaws: &[Flaw]) {
    for &wire in wires {
        let sound = Verdicts::of_sound_server(wire);
        let passes =
            sound.with("pass").contains(check_id) && !sound.with("fail").contains(check_id);
        assert!(passes, "sound, {wire:?}: {}", sound.explain(check_id));
        for &flaw in flaws {
            let flawed = Verdicts::of(&Staging::start(wire, flaw));
            let mut failed = flawed.with("fail");
            failed.retain(|id| !implied.contains(id));
            let context = format!("{flaw:?}, {wire:?}: {}", flawed.explain(check_id));
            assert_eq!((failed, flawed.code), ([check_id].into(), Some(4)), "{context}");
        }
    }
}
