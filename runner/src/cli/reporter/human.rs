//! The report for people.

use std::time::Duration;

use anstyle::{AnsiColor, Style};

use super::{matrix::Matrix, snippet};
use crate::{
    Config, Event, Severity, Status, Summary, Verdict,
    cli::{
        args::OutputArgs,
        console::{Console, inert, inline},
    },
};

pub(super) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();
const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
const PLATFORM: Style = AnsiColor::Magenta.on_default().bold();

/// How much of a failed block's output is shown, from its end, unless the report is verbose.
const OUTPUT_LINES: usize = 20;

fn headed(style: Style, word: &str, text: &str) -> String {
    format!("{style}{word:>12}{style:#} {text}")
}

pub(in crate::cli) fn status_line(word: &str, text: &str) -> String {
    headed(GOOD, word, text)
}

pub(in crate::cli) fn failure_line(word: &str, text: &str) -> String {
    headed(BAD, word, text)
}

pub(super) struct Human<'a> {
    output: &'a OutputArgs,
    console: &'a Console,
    /// The flags that a rerun needs in order to give the same verdict.
    rerun_flags: String,
    matrix: Matrix,
    /// The last failure in full, so that the same one on the next platform can be brief.
    last: Option<(crate::Location, String, Option<crate::Location>)>,
}

/// A word as a shell would need it written.
fn quoted(word: impl std::fmt::Display) -> String {
    let word = inline(word);
    let is_plain = word
        .chars()
        .all(|c| c.is_alphanumeric() || "_-./:,=@+".contains(c));
    if is_plain {
        word
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

fn rerun_flags(config: &Config) -> String {
    let cargo = &config.cargo;
    let switches = [
        (cargo.workspace, "--workspace"),
        (cargo.all_features, "--all-features"),
        (cargo.no_default_features, "--no-default-features"),
        (cargo.release, "--release"),
        (config.no_run, "--no-run"),
        (config.untrusted, "--untrusted"),
        (config.no_jail, "--no-jail"),
        (config.grant.net, "--allow net"),
        (config.grant.spawn, "--allow spawn"),
    ];
    let mut flags: Vec<_> = switches
        .into_iter()
        .filter(|(on, _)| *on)
        .map(|(_, flag)| flag.to_owned())
        .collect();
    let paths = [
        ("--manifest-path", cargo.manifest_path.as_slice()),
        ("--target-dir", cargo.target_dir.as_slice()),
        ("--allow-read", &config.grant.read),
    ];
    flags.extend(paths.into_iter().flat_map(|(flag, paths)| {
        paths
            .iter()
            .map(move |path| format!("{flag} {}", quoted(path.display())))
    }));
    let words = [
        ("-p", &cargo.packages[..]),
        ("-F", &cargo.features),
        ("--allow-env", &config.grant.env),
        ("--edition", config.edition.as_slice()),
    ];
    flags.extend(words.into_iter().flat_map(|(flag, words)| {
        words
            .iter()
            .map(move |word| format!("{flag} {}", quoted(word)))
    }));
    flags.extend(config.expect.map(|expect| format!("--expect {expect}")));
    flags.iter().flat_map(|flag| [" ", flag]).collect()
}

impl<'a> Human<'a> {
    pub(super) fn new(output: &'a OutputArgs, config: &Config, console: &'a Console) -> Self {
        Self {
            output,
            console,
            rerun_flags: rerun_flags(config),
            matrix: Matrix::default(),
            last: None,
        }
    }

    pub(super) fn event(&mut self, event: &Event) {
        let OutputArgs { quiet, verbose, .. } = *self.output;
        match event {
            Event::Activity(activity) if verbose => {
                self.console.say(&headed(GOOD, "", &inline(activity)));
            }
            Event::Activity(activity) if !quiet => {
                self.console.show_progress(&inline(activity), None);
            }
            Event::Progress { done, total } if !quiet => {
                self.console
                    .show_progress("Checking", Some((*done, *total)));
            }
            Event::Verdict(verdict) => self.verdict(verdict),
            Event::Problem(problem) if !quiet || problem.severity == Severity::Error => {
                self.console.say(&snippet::problem(problem));
            }
            Event::Summary(summary) => self.summary(summary),
            _ => {}
        }
    }

    pub(super) fn error(&self, message: &str) {
        self.console.hide_progress();
        self.console
            .say(&format!("{BAD}error{BAD:#}: {}", inert(message).trim_end()));
    }

    fn verdict(&mut self, verdict: &Verdict) {
        self.matrix.add(verdict);
        let (style, word) = match verdict.status {
            Status::Failed(_) => (BAD, "FAIL"),
            _ if !self.output.verbose => return,
            Status::Passed => (GOOD, "PASS"),
            Status::Skipped(_) => (DOUBTFUL, "SKIP"),
        };
        let place = format!(
            "{}:{}",
            verdict.location.file.display(),
            verdict.location.line
        );
        let aside = match (verdict.status, verdict.status.reason()) {
            (Status::Skipped(_), Some(reason)) => format!(" ({reason})"),
            (Status::Passed, _) if !verdict.ran => " (only compiled)".to_owned(),
            _ => String::new(),
        };
        let time = if verdict.cached {
            " cached".to_owned()
        } else {
            seconds(verdict.duration, 3)
        };
        let title = inline(format_args!("{place} {}", verdict.title));
        let mut lines = vec![headed(
            style,
            word,
            &format!(
                "[{time}] {PLATFORM}{}{PLATFORM:#} {}{aside}",
                verdict.platform,
                title.trim_end()
            ),
        )];
        for (at, is_right) in verdict.prompts.iter().filter(|_| self.output.verbose) {
            let prompt = inline(
                at.excerpt
                    .as_ref()
                    .and_then(|line| line.text.get(line.marked.clone()))
                    .unwrap_or_default(),
            );
            lines.push(if *is_right {
                status_line("ok", &prompt)
            } else {
                failure_line("wrong", &prompt)
            });
        }
        if word == "FAIL" {
            let same = Some((
                verdict.location.clone(),
                verdict.message(),
                verdict.at().cloned(),
            ));
            if std::mem::replace(&mut self.last, same.clone()) == same {
                lines[0].push_str(" (in the same way)");
            } else {
                lines.push(self.failure(verdict, &place));
            }
            lines.push(String::new());
        }
        self.console.say(&lines.join("\n"));
    }

    fn failure(&self, verdict: &Verdict, place: &str) -> String {
        let mut footer: Vec<_> = verdict
            .help
            .iter()
            .map(|help| format!("help: {help}"))
            .collect();
        if verdict.is_fragment && !self.output.verbose {
            let first = &verdict.findings[0];
            let headline = inline(format_args!(
                "{}: {}",
                first.at.as_ref().unwrap_or(&verdict.location),
                first.message
            ));
            return [format!("{BAD}error{BAD:#}: {headline}")]
                .into_iter()
                .chain(footer.iter().map(|help| format!("   = {help}")))
                .collect::<Vec<_>>()
                .join("\n");
        }
        let place = if place.starts_with('-') {
            format!("./{place}")
        } else {
            place.to_owned()
        };
        footer.push(format!(
            "rerun: dtrun {} --platform {}{}",
            quoted(place),
            verdict.platform,
            self.rerun_flags
        ));

        let output: Vec<_> = verdict.output.trim_end().lines().collect();
        let hidden = if self.output.verbose {
            0
        } else {
            output.len().saturating_sub(OUTPUT_LINES)
        };
        if !output.is_empty() {
            let heading = if hidden > 0 {
                format!("output, after {hidden} lines that `--verbose` shows:")
            } else {
                "output:".to_owned()
            };
            let lines = output[hidden..]
                .iter()
                .map(|line| format!("| {}", &line[..line.floor_char_boundary(500)]));
            footer.insert(
                0,
                [heading]
                    .into_iter()
                    .chain(lines)
                    .collect::<Vec<_>>()
                    .join("\n"),
            );
        }
        let last = verdict.findings.len().saturating_sub(1);
        let findings = verdict.findings.iter().enumerate();
        findings
            .map(|(at, finding)| {
                snippet::finding(
                    finding,
                    &verdict.location,
                    if at == last { &footer } else { &[] },
                )
            })
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn summary(&mut self, summary: &Summary) {
        self.console.hide_progress();
        let matrix = std::mem::take(&mut self.matrix);
        if self.output.quiet && summary.success {
            return;
        }
        let mut lines = Vec::new();
        if !self.output.quiet {
            lines.extend(matrix.terminal());
            lines.extend(
                summary
                    .notes
                    .iter()
                    .map(|note| headed(DOUBTFUL, "Note", &inline(note))),
            );
            let grants = &summary.protections.grants;
            lines.extend(
                (!grants.is_empty())
                    .then(|| headed(DOUBTFUL, "Granted", &inline(grants.join(", ")))),
            );
        }
        lines.push(headed(
            if summary.success { GOOD } else { BAD },
            "Summary",
            &format!("[{}] {summary}", seconds(summary.duration, 2)),
        ));
        self.console.say(&lines.join("\n"));
    }
}

fn seconds(duration: Duration, places: usize) -> String {
    format!(
        "{:width$.places$}s",
        duration.as_secs_f64(),
        width = places + 3
    )
}
