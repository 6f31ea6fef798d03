//! The standard streams. Text from documents and blocks must stay text on its way out: it may
//! hold terminal escapes, or lines that a CI runner would take for commands.

use std::{
    fmt::Write as _,
    io::{self, IsTerminal, Write},
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use dtrun_sandbox::Cancel;
use indicatif::{ProgressBar, ProgressStyle};

pub(super) struct Console {
    color: anstream::ColorChoice,
    cancel: Cancel,
    is_closed: AtomicBool,
    progress: OnceLock<ProgressBar>,
}

/// Makes control characters visible, all but tabs and line feeds.
pub(super) fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}');
        if reorders || character.is_control() && !matches!(character, '\n' | '\t') {
            let _ = write!(safe, "{}", character.escape_unicode());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// [`inert`], on one line.
pub(super) fn inline(text: impl std::fmt::Display) -> String {
    inert(&text.to_string())
        .lines()
        .map(str::trim)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Breaks the marks that GitHub, Azure and TeamCity obey anywhere in a line.
pub(super) fn without_hash_commands(text: &str) -> String {
    ["[", "vso[", "teamcity["]
        .into_iter()
        .fold(text.to_owned(), |text, name| {
            text.replace(&format!("##{name}"), &format!("##\\{name}"))
        })
}

/// GitHub also obeys `::name::` at the start of a line, after any white space.
fn without_commands(text: &str) -> String {
    let defuse = |line: &str| {
        let is_command = line.contains("::")
            && anstream::adapter::strip_str(line)
                .to_string()
                .trim_start()
                .strip_prefix("::")
                .is_some_and(|rest| rest.contains("::"));
        if is_command {
            line.replacen("::", "\\::", 1)
        } else {
            line.to_owned()
        }
    };
    without_hash_commands(&text.split('\n').map(defuse).collect::<Vec<_>>().join("\n"))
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

    fn write(&self, write: impl FnOnce() -> io::Result<()>) {
        let result = match self.progress.get() {
            Some(bar) => bar.suspend(write),
            None => write(),
        };
        if result.is_err() {
            self.is_closed.store(true, Ordering::Relaxed);
            self.cancel.cancel();
        }
    }

    /// A line for programs, on standard output, exactly as given.
    pub(super) fn out(&self, line: &str) {
        self.write(|| io::stdout().write_all(format!("{line}\n").as_bytes()));
    }

    /// A line for people or editors, on standard output.
    pub(super) fn out_text(&self, text: &str) {
        self.out(&without_commands(text));
    }

    /// Styled text for people, on standard error. What it quotes must already be [`inert`].
    pub(super) fn say(&self, text: &str) {
        let mut stream = anstream::AutoStream::new(Vec::new(), self.color);
        let _ = writeln!(stream, "{}", without_commands(text));
        self.write(|| io::stderr().write_all(&stream.into_inner()));
    }

    /// Shows on a terminal what is going on, with a bar if it can be counted.
    pub(super) fn show_progress(&self, activity: &str, count: Option<(usize, usize)>) {
        if !io::stderr().is_terminal() {
            return;
        }
        let bar = self.progress.get_or_init(ProgressBar::no_length);
        if bar.is_finished() || bar.message() != activity {
            let template = if count.is_some() {
                "{msg:>12} [{elapsed:>3}] [{bar:30}] {pos}/{len}"
            } else {
                "{spinner} {wide_msg}"
            };
            bar.reset();
            bar.set_style(
                ProgressStyle::with_template(template)
                    .expect("a valid template")
                    .progress_chars("=> "),
            );
            bar.set_length(count.map_or(0, |(_, total)| total as u64));
            bar.set_message(activity.to_owned());
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        bar.set_position(count.map_or(0, |(done, _)| done as u64));
    }

    pub(super) fn hide_progress(&self) {
        if let Some(bar) = self.progress.get() {
            bar.finish_and_clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_commands_stay_text() {
        let text = without_commands(&inert(
            "a\x1b[2J\r::one::\n \t::two::\nx ##[three]\u{9b}\u{202e}",
        ));
        assert_eq!(
            text,
            "a\\u{1b}[2J\\u{d}::one::\n \t\\::two::\nx ##\\[three]\\u{9b}\\u{202e}"
        );
    }
}
