//! `dtrun fmt`: runs rustfmt on the visible lines of blocks.
//!
//! Each block is wrapped in a function, with a numbered comment in place of each hidden line, and
//! all the blocks of a folder go to rustfmt together. They go on standard input, because given a
//! file rustfmt would follow `#[path]` and rewrite others.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use dtrun_document::{
    edits::is_body_in_one_piece,
    markdown::{Block, is_hidden, transcript::Strings},
    rust::syntax::Snippet,
    text::{Edition, MappedText},
};
use proc_macro2::{TokenStream, TokenTree};
use rayon::prelude::*;

use super::{Change, Proposal, Rewrite};
use crate::{
    Error, Problem,
    workspace::{
        collect::{Collection, SelectedDocument},
        project::Project,
    },
};

const OPENING: &str = "fn __dtrun_block() {";
const HIDDEN: &str = "// __dtrun_hidden_";
/// More blocks than this are shared out among several calls.
const CHUNK: usize = 200;

struct Rustfmt<'a> {
    project: &'a Project<'a>,
    folder: &'a Path,
    edition: Edition,
    /// One level of indentation, which the wrapper adds.
    indent: String,
    width: usize,
}

/// Formats the blocks whose configuration says `format = true`, and gives whether any file changed.
pub(crate) fn in_place(project: &Project, collection: &Collection) -> Result<bool, Error> {
    let entries = collection
        .entries
        .iter()
        .filter(|entry| entry.package_context.settings.format);
    let Proposal { rewrites, left } = proposal_for(project, entries)?;
    let applied = super::apply(&rewrites)?;
    if !left.is_empty() {
        return Err(Error::Parse(left));
    }
    Ok(!applied.done.is_empty())
}

/// Each block that rustfmt fails on is left, with an error.
pub(crate) fn propose(project: &Project, collection: &Collection) -> Result<Proposal, Error> {
    proposal_for(project, collection.entries.iter())
}

fn proposal_for<'a>(
    project: &Project,
    entries: impl Iterator<Item = &'a SelectedDocument>,
) -> Result<Proposal, Error> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for entry @ SelectedDocument {
        document,
        package_context,
        ..
    } in entries
    {
        for block in entry.wanted_blocks().filter(|block| {
            !block.directives.noformat && block.transcript.is_none() && block.gaps.is_empty()
        }) {
            if !is_body_in_one_piece(&block.fence) {
                continue;
            }
            let path = &block.fence.at.file.path;
            // The nearest folder with a configuration, so that few calls are needed.
            let file = path
                .ancestors()
                .flat_map(|folder| [".rustfmt.toml", "rustfmt.toml"].map(|name| folder.join(name)))
                .find(|file| file.exists());
            // rustfmt quotes a file that it cannot parse, so a link must not lead it to a private one.
            if let Some(file) = file.as_ref().filter(|file| {
                file.is_symlink()
                    && file.starts_with(&package_context.checkout.root)
                    && project.host.is_untrusted
            }) {
                package_context.checkout.load(file)?;
            }
            let folder = file.as_ref().and_then(|file| {
                path.ancestors()
                    .find(|folder| Some(*folder) == file.parent())
            });
            let edition = document.edition_of(block);
            groups
                .entry((folder.unwrap_or(&package_context.checkout.root), edition))
                .or_default()
                .push(block);
        }
    }
    let mut proposal = Proposal::default();
    for ((folder, edition), blocks) in groups {
        let rustfmt = Rustfmt::new(project, folder, edition)?;
        let wrapped: Vec<_> = blocks
            .into_par_iter()
            .filter_map(|block| Some((block, rustfmt.wrap(block)?)))
            .collect();
        let chunks: Vec<_> = wrapped
            .par_chunks(CHUNK)
            .map(|chunk| rustfmt.blocks(chunk))
            .collect::<Result<_, _>>()?;
        for chunk in chunks {
            proposal.append(chunk);
        }
    }
    Ok(proposal)
}

impl<'a> Rustfmt<'a> {
    fn new(project: &'a Project, folder: &'a Path, edition: Edition) -> Result<Self, Error> {
        let answer = project.host.toolchain()?.rustfmt(
            folder,
            &["--print-config", "current", "block.rs"],
            "",
        )?;
        let config: toml::Table = answer
            .map_err(|why| Error::Config(format!("rustfmt cannot read its configuration:\n{why}")))?
            .parse()
            .map_err(|why| {
                Error::Toolchain(format!(
                    "cannot read the settings that rustfmt printed: {why}"
                ))
            })?;
        let number = |key, default| {
            config
                .get(key)
                .and_then(toml::Value::as_integer)
                .and_then(|n| usize::try_from(n).ok())
                .unwrap_or(default)
        };
        let has_tabs = config.get("hard_tabs").and_then(toml::Value::as_bool) == Some(true);
        let indent = if has_tabs {
            "\t".into()
        } else {
            " ".repeat(number("tab_spaces", 4))
        };
        Ok(Self {
            project,
            folder,
            edition,
            indent,
            width: number("max_width", 100) + number("tab_spaces", 4),
        })
    }

    /// `None` if the visible lines do not parse by themselves. The lines are indented here, so that
    /// what rustfmt leaves alone comes back as it was.
    fn wrap(&self, block: &Block) -> Option<String> {
        let (mut code, mut strings) = (String::new(), Strings::default());
        for (number, line) in block.fence.body.as_str().lines().enumerate() {
            let line = if is_hidden(line) {
                format!("{HIDDEN}{number}")
            } else {
                line.to_owned()
            };
            code.extend([
                if strings.is_open() || line.is_empty() {
                    ""
                } else {
                    &self.indent
                },
                &line,
                "\n",
            ]);
            strings.feed(&line);
        }
        let shape = Snippet::new(MappedText::pinned(&code, block.fence.at.clone())).shape;
        (shape.is_parsed() && !shape.statements.is_empty() && !code.contains(OPENING))
            .then(|| format!("{OPENING}\n{code}}}\n"))
    }

    /// If rustfmt fails, the blocks that it fails on are found by halving.
    fn blocks(&self, blocks: &[(&Block, String)]) -> Result<Proposal, Error> {
        let input: String = blocks.iter().map(|(_, wrapped)| wrapped.as_str()).collect();
        let config = format!("max_width={},newline_style=Unix", self.width);
        let args = [
            "--edition",
            self.edition.as_str(),
            "--color",
            "never",
            "--config",
            &config,
        ];
        let output = self
            .project
            .host
            .toolchain()?
            .rustfmt(self.folder, &args, &input)?;
        let mut proposal = Proposal::default();
        let complaint = match output {
            Ok(text) if text.matches(OPENING).count() == blocks.len() => {
                for ((block, _), body) in blocks.iter().zip(text.split(OPENING).skip(1)) {
                    proposal.rewrites.extend(self.unwrap(block, body));
                }
                return Ok(proposal);
            }
            Ok(_) => "`rustfmt` did not give the code back".to_owned(),
            Err(complaint) => complaint,
        };
        if let [(block, _)] = blocks {
            if !is_syntax_error(&complaint) {
                let message = format!(
                    "cannot format this block; mend it, or mark it `noformat`\n{complaint}"
                );
                proposal
                    .left
                    .push(Problem::error(block.location(), message));
            }
        } else {
            for half in blocks.chunks(blocks.len().div_ceil(2)) {
                proposal.append(self.blocks(half)?);
            }
        }
        Ok(proposal)
    }

    /// `None` if nothing changes, or if a hidden line was moved or lost.
    fn unwrap(&self, block: &Block, formatted: &str) -> Option<Rewrite> {
        let old = block.fence.body.as_str();
        let mut hidden = old.lines().enumerate().filter(|(_, line)| is_hidden(line));
        let (mut body, mut strings) = (String::new(), Strings::default());
        for line in formatted
            .strip_prefix('\n')?
            .trim_end()
            .strip_suffix('}')?
            .lines()
        {
            let new = match line.trim_start().strip_prefix(HIDDEN) {
                Some(number) => hidden.next().filter(|(at, _)| at.to_string() == number)?.1,
                None if strings.is_open() => line,
                None => line.strip_prefix(&self.indent).unwrap_or(line),
            };
            strings.feed(line);
            body.extend([new, "\n"]);
        }
        (hidden.next().is_none() && body != old && means_the_same(old, &body)).then(|| Rewrite {
            fence: block.fence.clone(),
            change: Change::Body(body),
        })
    }
}

/// Whether rustfmt only says that its input does not parse, as a fragment or a `compile_fail` block
/// may not. Its parser is stricter than dtrun's, and knows each edition's keywords.
fn is_syntax_error(complaint: &str) -> bool {
    let is_own_fault = |line: &str| {
        [
            "error[internal]",
            "error: internal",
            "warning: rustfmt has failed",
            "thread '",
        ]
        .iter()
        .any(|start| line.starts_with(start))
    };
    complaint.contains("--> <stdin>:") && !complaint.lines().any(is_own_fault)
}

/// rustfmt shifts the lines of a macro call that it cannot parse, strings included, and it sorts
/// imports without knowing that a hidden attribute is on one.
fn means_the_same(old: &str, new: &str) -> bool {
    let literals = |code: &str| {
        let mut pending = Vec::from_iter(
            code.lines()
                .filter(|line| !is_hidden(line))
                .collect::<Vec<_>>()
                .join("\n")
                .parse::<TokenStream>(),
        );
        let mut found = BTreeSet::new();
        while let Some(stream) = pending.pop() {
            for token in stream {
                match token {
                    TokenTree::Group(group) => pending.push(group.stream()),
                    TokenTree::Literal(literal) => {
                        found.extend(Some(literal.to_string()).filter(|text| text.contains('\n')));
                    }
                    _ => {}
                }
            }
        }
        found
    };
    let attributed = |code: &str| -> Vec<String> {
        let pairs = code
            .lines()
            .zip(code.lines().skip(1))
            .filter(|(line, _)| is_hidden(line) && line.contains("#["));
        pairs
            .map(|(_, next)| next.split_whitespace().collect())
            .collect()
    };
    let is_same_line =
        |(a, b): (&String, &String)| a.starts_with(b.as_str()) || b.starts_with(a.as_str());
    literals(old) == literals(new)
        && attributed(old)
            .iter()
            .zip(&attributed(new))
            .all(is_same_line)
}
