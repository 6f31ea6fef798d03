//! [`Matrix`]: the table of files and platforms, for a terminal or as Markdown.

use std::{
    collections::BTreeMap,
    fmt::{Display, Write},
    path::PathBuf,
};

use unicode_width::UnicodeWidthStr;

use crate::{
    Status, Verdict,
    cli::{
        inert::inline,
        style::{BAD, GOOD},
    },
};

/// With its indent, the column of files is at least as wide as the word that heads other lines.
const LEAST_NAME_WIDTH: usize = 10;

/// A row for each file, and a column for each platform.
#[derive(Debug, Default)]
pub(super) struct Matrix {
    /// The columns, in the order of their first verdicts.
    platforms: Vec<String>,
    rows: BTreeMap<PathBuf, Row>,
}

/// A file's cells, by the numbers of their columns.
#[derive(Debug, Default)]
struct Row(BTreeMap<usize, Cell>);

impl Row {
    /// A file that has no verdict on a platform has an empty cell there.
    fn cell(&self, column: usize) -> Cell {
        self.0.get(&column).copied().unwrap_or_default()
    }
}

/// The verdicts of one file on one platform.
#[derive(Debug, Default, Clone, Copy)]
struct Cell {
    passed: usize,
    failed: usize,
    skipped: usize,
    ran: usize,
}

impl Cell {
    fn judged(self) -> usize {
        self.passed + self.failed
    }

    /// How many passed, of those that were judged.
    fn score(self) -> String {
        if self.judged() == 0 {
            "-".into()
        } else {
            format!("{}/{}", self.passed, self.judged())
        }
    }

    /// The score, with a mark and what it leaves out.
    fn markdown(self) -> String {
        let mut parts = Vec::new();
        if self.judged() > 0 {
            let mark = if self.failed > 0 { "❌" } else { "✅" };
            parts.push(format!("{mark} {}", self.score()));
        }
        if self.passed > 0 && self.ran == 0 {
            parts.push("not run".to_owned());
        }
        if self.skipped > 0 {
            parts.push(format!("{} skipped", self.skipped));
        }
        if parts.is_empty() {
            return self.score();
        }
        parts.join(", ")
    }
}

impl Matrix {
    pub(super) fn of(verdicts: &[Verdict]) -> Self {
        let mut matrix = Self::default();
        for verdict in verdicts {
            matrix.add(verdict);
        }
        matrix
    }

    pub(super) fn add(&mut self, verdict: &Verdict) {
        let column = self.column_of(&verdict.platform);
        let row = self.rows.entry(verdict.location.file.clone()).or_default();
        let cell = row.0.entry(column).or_default();
        if verdict.ran {
            cell.ran += 1;
        }
        match verdict.status {
            Status::Passed => cell.passed += 1,
            Status::Failed(_) => cell.failed += 1,
            Status::Skipped(_) => cell.skipped += 1,
        }
    }

    /// The number of a platform's column, which is added if it is new.
    fn column_of(&mut self, platform: &str) -> usize {
        if let Some(column) = self.platforms.iter().position(|known| known == platform) {
            return column;
        }
        self.platforms.push(platform.to_owned());
        self.platforms.len() - 1
    }

    /// The styled lines of the table. There are none for a single platform, where the summary says
    /// it all.
    pub(super) fn terminal(&self) -> Vec<String> {
        if self.platforms.len() < 2 {
            return Vec::new();
        }
        let mut names = Vec::new();
        let mut name_width = LEAST_NAME_WIDTH;
        for file in self.rows.keys() {
            let name = inline(file.display());
            name_width = name_width.max(name.width());
            names.push(name);
        }

        let widths = self.column_widths();
        let mut header = " ".repeat(name_width + 2);
        for (platform, width) in self.platforms.iter().zip(&widths) {
            let _ = write!(header, "  {platform:>width$}");
        }
        let mut lines = vec![header];
        for (name, row) in names.iter().zip(self.rows.values()) {
            // `format!` would pad by characters, and some take two columns of a terminal.
            let padding = " ".repeat(name_width - name.width());
            let mut line = format!("  {name}{padding}");
            for (column, width) in widths.iter().enumerate() {
                let cell = row.cell(column);
                let style = if cell.failed > 0 { BAD } else { GOOD };
                let _ = write!(line, "  {style}{:>width$}{style:#}", cell.score());
            }
            lines.push(line);
        }
        lines
    }

    /// The width that each platform's name and scores need.
    fn column_widths(&self) -> Vec<usize> {
        let mut widths = Vec::new();
        for (column, platform) in self.platforms.iter().enumerate() {
            let mut width = platform.len();
            for row in self.rows.values() {
                width = width.max(row.cell(column).score().len());
            }
            widths.push(width);
        }
        widths
    }

    /// The table, with a line feed after each row.
    pub(super) fn markdown(&self) -> String {
        let mut header = vec!["File".to_owned()];
        header.extend(self.platforms.iter().map(markdown_escaped));
        let mut table = markdown_row(&header);
        table.push_str(&markdown_row(&vec!["---".to_owned(); header.len()]));
        for (file, row) in &self.rows {
            let mut cells = vec![markdown_escaped(file.display())];
            for column in 0..self.platforms.len() {
                cells.push(row.cell(column).markdown());
            }
            table.push_str(&markdown_row(&cells));
        }
        table
    }
}

fn markdown_row(cells: &[String]) -> String {
    format!("| {} |\n", cells.join(" | "))
}

/// Text that Markdown shows as it is, also inside a table.
pub(super) fn markdown_escaped(text: impl Display) -> String {
    let text = inline(text);
    let mut escaped = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let is_special = match character {
            // Inside a word, an underscore cannot start emphasis.
            '_' => !text[..at].ends_with(char::is_alphanumeric),
            // GitHub would make a link of an address.
            ':' => text[at..].starts_with("://"),
            _ => "\\`*[]<>|&~$@!#".contains(character),
        };
        if is_special {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
