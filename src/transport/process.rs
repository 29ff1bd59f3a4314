//! Starts a server's process, keeps the end of its log, and ends it with all that it started.

use std::collections::VecDeque;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::{Duration, Instant};
use std::{fs, io};

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::AsyncRead;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::OwnedMutexGuard;
use tokio::task::JoinSet;

use super::Launch;
use super::lines::{Line, Lines};
use crate::support::{Console, lock};

const KEPT_LOG_LINES: usize = 20;
const LONGEST_LOG_LINE: usize = 16 << 10;
/// How long a server gets to end by itself, and then after SIGTERM.
const GRACE_AFTER_EOF: Duration = Duration::from_millis(200);
const GRACE_AFTER_TERM: Duration = Duration::from_millis(1500);
/// The audit was interrupted, and the user is waiting.
const GRACE_WHEN_DROPPED: Duration = Duration::from_millis(300);
const EXIT_POLL: Duration = Duration::from_millis(2);

type Child = Mutex<Box<dyn ChildWrapper>>;

static STARTED: Mutex<Vec<Weak<Child>>> = Mutex::new(Vec::new());

/// For a run that has to exit without dropping its processes.
pub fn kill_servers() {
    for child in lock(&STARTED).iter().filter_map(Weak::upgrade) {
        let _already_gone = lock(&child).start_kill();
    }
}

/// Dropping it ends the process too.
pub struct Process {
    child: Arc<Child>,
    log: Arc<Mutex<VecDeque<String>>>,
    log_readers: JoinSet<()>,
    /// Given up only after the process has ended.
    port: Option<OwnedMutexGuard<()>>,
}

/// The last that was seen of a process.
#[derive(Default)]
pub struct Ending {
    /// Absent if we had to end it.
    pub status: Option<ExitStatus>,
    pub last_lines: Vec<String>,
    /// The first on stdout, where that should carry only MCP messages.
    pub stray_lines: Vec<String>,
}

impl Process {
    /// For a server that speaks over its pipes.
    pub(super) fn piped(
        launch: &Launch,
        console: &Console,
    ) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        let process = Self::spawn(launch, console)?;
        let pipes = {
            let mut child = lock(&process.child);
            child.stdin().take().zip(child.stdout().take())
        };
        let (stdin, stdout) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        Ok((process, stdin, stdout))
    }

    /// For a server that listens on a port. Its stdin stays open, since some end with it.
    pub fn in_background(
        launch: &Launch,
        port: OwnedMutexGuard<()>,
        console: &Console,
    ) -> io::Result<Self> {
        let mut process = Self::spawn(launch, console)?;
        let stdout = lock(&process.child).stdout().take();
        process.keep_log(stdout, console);
        process.port = Some(port);
        Ok(process)
    }

    /// For a build or a package manager. It is ended if it takes longer than `limit`.
    pub async fn run(launch: &Launch, limit: Duration, console: &Console) -> io::Result<Ending> {
        let mut process = Self::spawn(launch, console)?;
        drop(lock(&process.child).stdin().take());
        let stdout = lock(&process.child).stdout().take();
        process.keep_log(stdout, console);
        process.exit_within(limit).await;
        Ok(process.end().await)
    }

    pub fn has_failed(&self) -> bool {
        exit_status(&self.child).is_some_and(|status| !status.success())
    }

    /// Resolves if the process exits with a failure. A launcher may well exit with success.
    pub fn failure(&self) -> impl Future<Output = ExitStatus> + use<> {
        let child = self.child.clone();
        async move {
            loop {
                if let Some(status) = exit_status(&child).filter(|status| !status.success()) {
                    return status;
                }
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        }
    }

    /// Lets the process end by itself first. The caller has closed its stdin.
    pub(super) async fn end_after_eof(self, patience: Duration) -> Ending {
        self.exit_within(patience.max(GRACE_AFTER_EOF)).await;
        self.end().await
    }

    pub async fn end(mut self) -> Ending {
        let status = exit_status(&self.child);
        self.ask_to_end();
        self.exit_within(GRACE_AFTER_TERM).await;
        self.kill();
        // A process that left the group can hold the pipe for ever.
        let drained = async { while self.log_readers.join_next().await.is_some() {} };
        let _still_open = tokio::time::timeout(GRACE_AFTER_EOF, drained).await;
        Ending { status, last_lines: lock(&self.log).drain(..).collect(), stray_lines: Vec::new() }
    }

    fn spawn(launch: &Launch, console: &Console) -> io::Result<Self> {
        let mut command = launch.command();
        command.envs([mark()]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        // With `KillOnDrop` the system ends the whole job even if we are killed.
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::KillOnDrop).wrap(process_wrap::tokio::JobObject);
        let mut child = command.spawn()?;
        let stderr = child.stderr().take();
        let child = Arc::new(Mutex::new(child));
        lock(&STARTED).push(Arc::downgrade(&child));
        let mut process =
            Self { child, log: Arc::default(), log_readers: JoinSet::new(), port: None };
        process.keep_log(stderr, console);
        Ok(process)
    }

    fn keep_log(
        &mut self,
        pipe: Option<impl AsyncRead + Send + Unpin + 'static>,
        console: &Console,
    ) {
        let Some(pipe) = pipe else { return };
        let (log, console) = (self.log.clone(), console.clone());
        self.log_readers.spawn(async move {
            let mut lines = Lines::new(pipe, LONGEST_LOG_LINE);
            while let Some(Line::Whole(start) | Line::TooLong { start, .. }) = lines.next().await {
                let line = String::from_utf8_lossy(&start).trim_end().to_owned();
                if line.is_empty() {
                    continue;
                }
                console.server_output(&line);
                let mut log = lock(&log);
                log.push_back(line);
                if log.len() > KEPT_LOG_LINES {
                    log.pop_front();
                }
            }
        });
    }

    async fn exit_within(&self, grace: Duration) {
        let started = Instant::now();
        while exit_status(&self.child).is_none() && started.elapsed() < grace {
            tokio::time::sleep(EXIT_POLL).await;
        }
    }

    fn ask_to_end(&self) {
        #[cfg(unix)]
        {
            const SIGTERM: i32 = 15;
            let _already_gone = lock(&self.child).signal(SIGTERM);
        }
        #[cfg(not(unix))]
        self.kill();
    }

    /// Reaches the whole group, also after its leader has exited.
    fn kill(&self) {
        let _already_gone = lock(&self.child).start_kill();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let started = Instant::now();
        self.ask_to_end();
        while exit_status(&self.child).is_none() && started.elapsed() < GRACE_WHEN_DROPPED {
            std::thread::sleep(EXIT_POLL);
        }
        self.kill();
    }
}

/// Of the leader alone: the wrapper would wait for the whole group.
fn exit_status(child: &Child) -> Option<ExitStatus> {
    lock(child).inner_mut().try_wait().ok().flatten()
}

const MARK_NAME: &str = "MCP_AUDIT_RUN";
/// An orphan can start another while it is being looked for.
const MOST_SWEEPS: usize = 5;

static MARK: OnceLock<String> = OnceLock::new();

/// A variable of this run alone. Unlike a group or a parent, it stays with every descendant.
fn mark() -> (&'static str, &'static str) {
    (MARK_NAME, MARK.get_or_init(|| format!("{:032x}", rand::random::<u128>())))
}

/// Ends what left its process group, as a daemon does. It is for the end of the run, since the
/// processes of one server may share a daemon until then.
pub fn end_orphans() {
    let Some(mark) = MARK.get() else { return };
    let entry = format!("{MARK_NAME}={mark}");
    for _ in 0..MOST_SWEEPS {
        let orphans = processes_with(entry.as_bytes());
        if orphans.is_empty() {
            return;
        }
        // The standard library signals only a child of ours.
        let mut kill = Command::new("/bin/sh");
        kill.args(["-c", r#"kill -KILL "$@""#, "sh"]).args(orphans).env_clear();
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
