//! Finds and ends what a server started outside its process group, as with `setsid`.

use std::fs;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

const MARK_NAME: &str = "MCP_AUDIT_RUN";
/// A stray can start another while it is being looked for.
const MOST_SWEEPS: usize = 5;

static MARK: OnceLock<String> = OnceLock::new();

/// A variable of this run alone. Unlike a group or a parent, it stays with every descendant.
pub(super) fn mark() -> (&'static str, &'static str) {
    (MARK_NAME, MARK.get_or_init(|| format!("{:032x}", rand::random::<u128>())))
}

/// For the end of the run, since the processes of one server may share a daemon until then.
pub fn end_strays() {
    let Some(mark) = MARK.get() else { return };
    let entry = format!("{MARK_NAME}={mark}");
    for _ in 0..MOST_SWEEPS {
        let strays = processes_with(entry.as_bytes());
        if strays.is_empty() {
            return;
        }
        // The standard library signals only a child of ours.
        let mut kill = Command::new("/bin/sh");
        kill.args(["-c", r#"kill -KILL "$@""#, "sh"]).args(strays).env_clear();
        let _already_gone = kill.stdin(Stdio::null()).stderr(Stdio::null()).status();
    }
}

/// Empty on a system without `/proc`.
fn processes_with(entry: &[u8]) -> Vec<String> {
    let has_entry = |id: &String| {
        fs::read(format!("/proc/{id}/environ"))
            .is_ok_and(|all| all.split(|byte| *byte == 0).any(|found| found == entry))
    };
    let folders = fs::read_dir("/proc").into_iter().flatten().flatten();
    let names = folders.filter_map(|folder| folder.file_name().into_string().ok());
    names.filter(|name| name.parse::<u32>().is_ok()).filter(has_entry).collect()
}
