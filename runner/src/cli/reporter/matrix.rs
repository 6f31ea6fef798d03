//! The table of files and platforms.

use std::{collections::BTreeMap, fmt::Write, path::PathBuf};

use unicode_width::UnicodeWidthStr;

use super::human::{BAD, GOOD};
use crate::{Status, Verdict, cli::console::inline};

#[derive(Debug, Default)]
pub(super) struct Matrix {
    platforms: Vec<String>,
    /// For each file, a cell by the number of its platform.
    files: BTreeMap<PathBuf, BTreeMap<usize, Cell>>,
}

#[derive(Debug, Default, Clone, Copy)]
struct Cell {
    passed: usize,
    failed: usize,
    skipped: usize,
    ran: usize,
}

impl Cell {
    /// How many passed, of those that were judged.
    fn score(self) -> String {
        if self.passed + self.failed == 0 {
            "-".into()
        } else {
            format!("{}/{}", self.passed, self.passed + self.failed)
        }
    }
}

/// Text that Markdown shows as it is, also inside a table.
pub(super) fn escaped(text: impl std::fmt::Display) -> String {
    let text = inline(text);
    let is_special = |(at, c): (usize, char)| {
        "\\`*[]<>|&~$@!#:".contains(c) && c != ':'
            || c == '_' && !text[..at].ends_with(char::is_alphanumeric)
            || text[at..].starts_with("://")
    };
    text.char_indices()
        .flat_map(|entry| {
            is_special(entry)
                .then_some('\\')
                .into_iter()
                .chain([entry.1])
        })
        .collect()
}

impl Matrix {
    pub(super) fn of(verdicts: &[Verdict]) -> Self {
        let mut matrix = Self::default();
        verdicts.iter().for_each(|verdict| matrix.add(verdict));
        matrix
    }

    pub(super) fn add(&mut self, verdict: &Verdict) {
        let column = self
            .platforms
            .iter()
            .position(|known| *known == verdict.platform)
            .unwrap_or_else(|| {
                self.platforms.push(verdict.platform.clone());
                self.platforms.len() - 1
            });
        let cell = self
            .files
            .entry(verdict.location.file.clone())
            .or_default()
            .entry(column)
            .or_default();
        cell.ran += usize::from(verdict.ran);
        match verdict.status {
            Status::Passed => cell.passed += 1,
            Status::Failed(_) => cell.failed += 1,
            Status::Skipped(_) => cell.skipped += 1,
        }
    }

    fn rows(&self) -> impl Iterator<Item = (&PathBuf, Vec<Cell>)> {
        self.files.iter().map(|(file, cells)| {
            (
                file,
                (0..self.platforms.len())
                    .map(|column| cells.get(&column).copied().unwrap_or_default())
                    .collect(),
            )
        })
    }

    /// No lines for a single platform, where the summary says it all.
    pub(super) fn terminal(&self) -> Vec<String> {
        if self.platforms.len() < 2 {
            return Vec::new();
        }
        let names: Vec<_> = self
            .files
            .keys()
            .map(|file| inline(file.display()))
            .collect();
        let margin = names
            .iter()
            .map(|name| name.width())
            .max()
            .unwrap_or(0)
            .max(10);
        let width = |column: usize| {
            self.rows()
                .map(|(_, cells)| cells[column].score().len())
                .fold(self.platforms[column].len(), usize::max)
        };
        let widths: Vec<_> = (0..self.platforms.len()).map(width).collect();
        let mut lines = vec![" ".repeat(margin + 2)];
        for (platform, width) in self.platforms.iter().zip(&widths) {
            let _ = write!(lines[0], "  {platform:>width$}");
        }
        for (name, (_, cells)) in names.iter().zip(self.rows()) {
            let mut line = format!("  {name}{}", " ".repeat(margin - name.width()));
            for (cell, width) in cells.iter().zip(&widths) {
                let style = if cell.failed > 0 { BAD } else { GOOD };
                let _ = write!(line, "  {style}{:>width$}{style:#}", cell.score());
            }
            lines.push(line);
        }
        lines
    }

    pub(super) fn markdown(&self) -> String {
        let row = |first: String, cells: Vec<String>| {
            format!("| {} |\n", [vec![first], cells].concat().join(" | "))
        };
        let mut table = row("File".into(), self.platforms.iter().map(escaped).collect())
            + &row("---".into(), vec!["---".into(); self.platforms.len()]);
        let describe = |cell: &Cell| {
            let mark = [(cell.failed, "❌ "), (cell.passed, "✅ ")]
                .into_iter()
                .find(|(count, _)| *count > 0)
                .map_or("", |(_, mark)| mark);
            let not_run = if cell.ran == 0 && cell.passed > 0 {
                ", not run"
            } else {
                ""
            };
            let skipped = if cell.skipped > 0 {
                format!(", {} skipped", cell.skipped)
            } else {
                String::new()
            };
            format!("{mark}{}{not_run}{skipped}", cell.score()).replace("-, ", "")
        };
        table.extend(self.rows().map(|(file, cells)| {
            row(
                escaped(file.display()),
                cells.iter().map(describe).collect(),
            )
        }));
        table
    }
}
