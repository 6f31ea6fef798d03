//! [`Console`]: the standard streams, and the progress bar that shares a terminal with them.

use std::{
    io::{self, IsTerminal, Write},
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};

use super::inert::without_commands;
use crate::Cancel;

const SPINNER: &str = "{spinner} {wide_msg}";
const BAR: &str = "{msg:>12} [{elapsed:>3}] [{bar:30}] {pos}/{len}";

/// Everything that the command prints goes through here, so that nothing garbles the progress bar.
pub(super) struct Console {
    color: anstream::ColorChoice,
    /// It is thrown when a write fails, since there is no use in going on unread.
    cancel: Cancel,
    is_closed: AtomicBool,
    /// It is made on first use, and only on a terminal.
    progress: OnceLock<ProgressBar>,
}

impl Console {
    pub(super) fn new(choice: clap::ColorChoice, cancel: &Cancel) -> Self {
        let color = match choice {
            clap::ColorChoice::Auto => anstream::AutoStream::choice(&io::stderr()),
            clap::ColorChoice::Always => anstream::ColorChoice::Always,
            clap::ColorChoice::Never => anstream::ColorChoice::Never,
        };
        Self {
            color,
            cancel: cancel.clone(),
            is_closed: AtomicBool::new(false),
            progress: OnceLock::new(),
        }
    }

    /// Whether nobody reads the output any more.
    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }

    /// A line for programs, on standard output, exactly as given.
    pub(super) fn out(&self, line: &str) {
        self.write(io::stdout(), format!("{line}\n").as_bytes());
    }

    /// A line for people or editors, on standard output.
    pub(super) fn out_text(&self, text: &str) {
        self.out(&without_commands(text));
    }

    /// Styled text for people, on standard error. What it quotes must already be
    /// [`inert`](super::inert::inert).
    pub(super) fn say(&self, text: &str) {
        // The styles are kept or stripped in memory, so that the text goes out in one write.
        let mut buffer = anstream::AutoStream::new(Vec::new(), self.color);
        let _ = writeln!(buffer, "{}", without_commands(text));
        self.write(io::stderr(), &buffer.into_inner());
    }

    fn write(&self, mut stream: impl Write, bytes: &[u8]) {
        let result = match self.progress.get() {
            Some(bar) => bar.suspend(|| stream.write_all(bytes)),
            None => stream.write_all(bytes),
        };
        if result.is_err() {
            self.is_closed.store(true, Ordering::Relaxed);
            self.cancel.cancel();
        }
    }

    /// Shows on a terminal that something slow is going on.
    pub(super) fn show_activity(&self, activity: &str) {
        self.show(SPINNER, activity, 0, 0);
    }

    /// Shows on a terminal how much of something is done.
    pub(super) fn show_progress(&self, activity: &str, done: usize, total: usize) {
        self.show(BAR, activity, done, total);
    }

    fn show(&self, template: &str, activity: &str, done: usize, total: usize) {
        if !io::stderr().is_terminal() {
            return;
        }
        let bar = self.progress.get_or_init(ProgressBar::no_length);
        let is_new_activity = bar.is_finished() || bar.message() != activity;
        if is_new_activity {
            let style = ProgressStyle::with_template(template).expect("a valid template");
            bar.reset();
            bar.set_style(style.progress_chars("=> "));
            bar.set_length(total as u64);
            bar.set_message(activity.to_owned());
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        bar.set_position(done as u64);
    }

    /// Clears the bar or the activity from the terminal.
    pub(super) fn hide_progress(&self) {
        if let Some(bar) = self.progress.get()
            && !bar.is_finished()
        {
            bar.finish_and_clear();
        }
    }
}
