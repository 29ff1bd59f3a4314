//! Everything that goes to stderr while an audit runs. All of it is redacted and escaped.

use std::io::Write;
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

use super::error::Error;
use super::server_logs::ServerLogs;
use crate::text::{Redactor, Untrusted};

const FIRST_SIGN_OF_LIFE: Duration = Duration::from_secs(5);
const BETWEEN_SIGNS_OF_LIFE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Console {
    redactor: Redactor,
    verbose: bool,
    warns: bool,
    /// Draws only on a terminal.
    spinner: ProgressBar,
    /// Of many servers, the one that this console speaks of. It leaves the progress bar alone.
    server: Option<Untrusted>,
    server_logs: ServerLogs,
}

impl Console {
    pub fn new(redactor: Redactor, verbose: bool) -> Self {
        let (spinner, server_logs) = (ProgressBar::new_spinner(), ServerLogs::default());
        Self { redactor, verbose, warns: true, spinner, server: None, server_logs }
    }

    /// Also keeps what the server logs, for the checks that read it.
    pub fn keeping_server_logs(&self) -> Self {
        Self { server_logs: ServerLogs::kept(), ..self.clone() }
    }

    pub fn server_logs(&self) -> &ServerLogs {
        &self.server_logs
    }

    pub fn with_verbosity(&self, verbose: bool) -> Self {
        Self { verbose, ..self.clone() }
    }

    pub fn without_warnings(&self) -> Self {
        Self { warns: false, ..self.clone() }
    }

    pub fn is_verbose(&self) -> bool {
        self.verbose
    }

    pub fn of_server(&self, name: &Untrusted) -> Self {
        Self { server: Some(name.clone()), ..self.clone() }
    }

    /// Turns the spinner into a bar of so many servers.
    pub fn count_to(&self, total: usize) {
        let style = ProgressStyle::with_template("{spinner} {bar:30} {pos}/{len} {wide_msg}");
        self.spinner.set_style(style.expect("a valid template"));
        self.spinner.set_length(total as u64);
        self.progress("servers");
    }

    pub fn count_one(&self, name: &Untrusted) {
        self.spinner.inc(1);
        self.progress(name.unescaped());
    }

    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// Says what the audit is waiting for, until the next call or [`Self::end_progress`].
    pub fn progress(&self, activity: &str) {
        if !self.spinner.is_hidden() && self.server.is_none() {
            self.spinner.set_message(self.redactor.text(activity).terminal());
            self.spinner.enable_steady_tick(Duration::from_millis(100));
        }
    }

    /// Shows `activity` while `work` runs. Where no spinner can be drawn, as in CI, long work gets a
    /// line now and then.
    pub async fn during<T>(&self, activity: &str, work: impl Future<Output = T>) -> T {
        self.progress(activity);
        let (began, mut work) = (Instant::now(), Box::pin(work));
        let mut patience = FIRST_SIGN_OF_LIFE;
        loop {
            match tokio::time::timeout(patience, &mut work).await {
                Ok(done) => return done,
                Err(_) if self.spinner.is_hidden() => {
                    let text = format!("{activity} ({} s)", began.elapsed().as_secs());
                    self.line("progress", Style::new().dimmed(), &text);
                }
                Err(_) => self.progress(activity),
            }
            patience = BETWEEN_SIGNS_OF_LIFE;
        }
    }

    pub fn end_progress(&self) {
        if self.server.is_none() {
            self.spinner.finish_and_clear();
        }
    }

    /// Never cut short, since the link has to work.
    pub fn link(&self, purpose: &'static str, url: &url::Url) {
        let link = self.redactor.text(url.as_str()).terminal();
        let _ = self.spinner.suspend(|| writeln!(anstream::stderr().lock(), "{purpose}\n  {link}"));
    }

    pub fn warn(&self, text: &str) {
        if self.warns {
            self.line("warning", AnsiColor::Yellow.on_default().bold(), text);
        }
    }

    pub fn error(&self, error: &Error) {
        self.end_progress();
        self.explain("error", AnsiColor::Red.on_default().bold(), error);
    }

    /// A fault that does not end the run.
    pub fn caution(&self, fault: &Error) {
        self.explain("warning", AnsiColor::Yellow.on_default().bold(), fault);
    }

    fn explain(&self, label: &str, style: Style, error: &Error) {
        self.line(label, style, error.cause(&self.redactor).unescaped());
        for line in error.excerpt(&self.redactor) {
            let _ = writeln!(anstream::stderr().lock(), "  {}", line.shortened(2000).terminal());
        }
        let next_step = error.next_step(&self.redactor);
        if !next_step.unescaped().is_empty() {
            self.line("help", AnsiColor::Cyan.on_default().bold(), next_step.unescaped());
        }
    }

    /// Shown with `--verbose`.
    pub fn debug(&self, text: impl FnOnce() -> String) {
        if self.verbose {
            self.line("debug", Style::new().dimmed(), &text());
        }
    }

    /// A line that the audited process logged. Shown with `--verbose`.
    pub fn server_output(&self, text: &str) {
        self.server_logs.line(text);
        if self.verbose {
            self.redactor.hide_passwords(text);
            self.line("server", Style::new().dimmed(), text);
        }
    }

    fn line(&self, label: &str, style: Style, text: &str) {
        let server = self.server.iter().map(|name| format!("[{}] ", name.terminal()));
        let text =
            server.collect::<String>() + &self.redactor.text(text).shortened(2000).terminal();
        // With stderr gone there is nowhere left to complain.
        let _ = self
            .spinner
            .suspend(|| writeln!(anstream::stderr().lock(), "{style}{label}:{style:#} {text}"));
    }
}
