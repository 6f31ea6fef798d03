//! One program, with the runs to make of it.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use dtrun_document::{
    markdown::{Block, transcript::ExpectedFailure},
    text::Edition,
};
use dtrun_sandbox::Limits;
use dtrun_targets::Emit;

use super::{AnalyzedDocument, Staged, staging};
use crate::{
    Error, Expect,
    files::{Digest, DigestBuilder},
    plan::program::{self, Owner, Part, Program, Recipe, Role},
    workspace::project::BuildEnv,
};

pub(crate) struct Unit<'a> {
    pub(crate) material: &'a AnalyzedDocument<'a>,
    pub(crate) environment: &'a BuildEnv,
    pub(crate) parts: Vec<Part<'a>>,
    /// The prompt at which it ends, if it is only there to show whether the transcript compiles so far.
    pub(crate) probe: Option<usize>,
    /// Whether it goes on with the chain of the unit before it.
    pub(crate) is_later_stage: bool,
    pub(crate) program: Program,
    /// What rustc calls the program: the document, so that includes are relative to it.
    pub(crate) name: PathBuf,
    pub(crate) edition: Edition,
    pub(crate) test_harness: bool,
    pub(crate) runs: Vec<Run>,
    pub(crate) staged: Staged,
    pub(crate) batching: Batching,
    pub(crate) key: Digest,
}

/// Whether a verdict may come from a crate that the program shares with others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Batching {
    Never,
    /// With others that should compile.
    ToBuild,
    /// With others that should not, none of which has anything that could cause an error in another.
    ToFail,
}

/// One run of a program.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Run {
    /// The step of the prompt that should panic, if the run is for that.
    pub(crate) selected: Option<usize>,
    /// The first step that no block of this run needs.
    pub(crate) stop: Option<usize>,
    pub(crate) limits: Limits,
    pub(crate) expects_crash: bool,
}

impl<'a> Unit<'a> {
    pub(crate) fn new(
        material: &'a AnalyzedDocument<'a>,
        environment: &'a BuildEnv,
        parts: Vec<Part<'a>>,
        probe: Option<usize>,
    ) -> Result<Self, Error> {
        let subjects: Vec<_> = parts
            .iter()
            .filter(|part| part.role == Role::Subject)
            .filter_map(|part| part.block)
            .collect();
        let (_, first) = subjects[0];
        let context = &material.document.context;
        let edition = material.document.edition_of(first);
        let is_only_compiled = probe.is_some() || parts.iter().any(|part| part.is_emptied);
        let runs = !is_only_compiled
            && environment.target.runs()
            && subjects.iter().any(|(_, block)| block.runs());
        let is_failing_probe = first
            .valid_transcript()
            .zip(probe)
            .is_some_and(|(transcript, number)| transcript.prompts[number].failure().is_some());
        let library = environment
            .build
            .library
            .as_ref()
            .map(|library| library.name.as_str());
        let program = program::assemble(&Recipe {
            parts: &parts,
            probe,
            context,
            target: &environment.target,
            library,
            edition,
            runs,
        });

        let may_implement = || {
            parts.iter().flat_map(|part| part.snippets).any(|snippet| {
                snippet.shape.mentions.implements || snippet.shape.mentions.calls_macros
            })
        };
        let batching = match first.expect {
            _ if material.settings.isolate || environment.build.lints_unused_crates() => {
                Batching::Never
            }
            _ if !program.can_share_crate
                || is_failing_probe
                || runs && environment.build.has_lto() =>
            {
                Batching::Never
            }
            _ if subjects
                .iter()
                .any(|(_, block)| block.directives.standalone || block.expect == Expect::Warns) =>
            {
                Batching::Never
            }
            // In edition 2015 a module resolves imports otherwise, and a message may name the module.
            Expect::FailsCompile
                if may_implement()
                    || edition == Edition::E2015
                    || first.directives.message.is_some() =>
            {
                Batching::Never
            }
            Expect::FailsCompile => Batching::ToFail,
            _ => Batching::ToBuild,
        };
        let name = context
            .include_base
            .as_deref()
            .unwrap_or(&first.fence.at.file.path);
        let mut unit = Self {
            name: distinct_from_library_path(
                name.strip_prefix(&environment.build.cwd).unwrap_or(name),
            ),
            edition,
            test_harness: first.directives.test_harness,
            runs: if runs {
                runs_for(material, &program, &subjects)
            } else {
                Vec::new()
            },
            staged: staging::staged(material, &parts, first),
            batching,
            key: Digest::default(),
            material,
            environment,
            parts,
            probe,
            is_later_stage: false,
            program,
        };
        unit.key = unit.compute_key()?;
        Ok(unit)
    }

    /// The blocks that it decides, each with its number.
    pub(crate) fn subjects(&self) -> impl DoubleEndedIterator<Item = (usize, &'a Block)> {
        self.parts
            .iter()
            .filter(|part| part.role == Role::Subject)
            .filter_map(|part| part.block)
    }

    /// Whether its code includes other files.
    pub(crate) fn reads_files(&self) -> bool {
        self.parts
            .iter()
            .flat_map(|part| part.snippets)
            .any(|snippet| {
                snippet.shape.mentions.reads_files
                    || !snippet.shape.is_parsed() && snippet.code.as_str().contains("include")
            })
    }

    pub(crate) fn emit(&self) -> Emit {
        if self.runs.is_empty() {
            Emit::Object
        } else {
            Emit::Executable
        }
    }

    /// The file whose entries in the cache hold this program's.
    pub(crate) fn cache_group(&self) -> &Path {
        &self.material.document.file.path
    }

    /// The same program for only its first `count` subjects.
    pub(crate) fn truncated(&self, count: usize) -> Result<Self, Error> {
        let end = self
            .parts
            .iter()
            .position(|part| part.role == Role::Subject)
            .unwrap_or_default()
            + count;
        let (kept, rest) = self.parts.split_at(end);
        // The members of an environment still see the items of the rest.
        let items = rest
            .iter()
            .take_while(|part| part.is_flat)
            .map(|part| Part {
                role: Role::Items,
                ..*part
            });
        Self::new(
            self.material,
            self.environment,
            kept.iter().copied().chain(items).collect(),
            None,
        )
    }

    /// The same program, deciding also the members that it is built on, from the block `first` on.
    pub(crate) fn widened(&self, first: usize) -> Result<Self, Error> {
        let mut parts = self.parts.clone();
        for part in parts
            .iter_mut()
            .skip_while(|part| part.owner() != Owner::Block(first))
        {
            part.role = Role::Subject;
        }
        Self::new(self.material, self.environment, parts, None)
    }

    /// The libraries that its code names, of those that rustc is given.
    pub(crate) fn named_crates(&self) -> BTreeSet<&'a str> {
        let names = self.environment.build.externs().map(|(name, _)| name);
        names
            .filter(|name| self.program.path_roots.contains(*name))
            .collect()
    }

    fn compute_key(&self) -> Result<Digest, Error> {
        let mut key = DigestBuilder::new();
        key.add(self.environment.fingerprint)
            .add(self.program.text.as_str())
            .add(self.name.as_os_str().as_encoded_bytes());
        key.add(format!(
            "{:?}",
            (self.edition, self.test_harness, &self.runs)
        ));
        // A program that must be built alone must not be given what a batch made of it.
        key.add(format!("{:?}", self.batching));
        // The outcome does not depend on what is expected, but whether it is worth keeping does.
        for (_, block) in self.subjects() {
            let directives = &block.directives;
            key.add(format!(
                "{:?}",
                (block.expect, directives.only_panic, &directives.message)
            ));
            key.add(
                block
                    .output
                    .as_ref()
                    .map_or("", |output| output.body.as_str()),
            );
            key.add(if block.transcript.is_some() {
                block.code.as_str()
            } else {
                ""
            });
        }
        // rustc does not know what a procedural macro or the assembler reads, so all files count.
        let may_read_any = |snippet: &dtrun_document::rust::syntax::Snippet| {
            snippet.shape.mentions.reads_unlisted
                || snippet.shape.mentions.calls_macros && self.environment.build.has_proc_macros
        };
        if self.material.package_context.cache.is_some()
            && self
                .parts
                .iter()
                .flat_map(|part| part.snippets)
                .any(may_read_any)
        {
            key.add(self.material.package_context.checkout.data_stamp());
        }
        for (copy, file) in &self.staged {
            key.add(copy.as_os_str().as_encoded_bytes())
                .add(self.material.package_context.checkout.digest(file)?);
        }
        Ok(key.finish())
    }
}

impl AnalyzedDocument<'_> {
    /// The limits on running a block. Its directives can only lower them.
    pub(crate) fn limits_for(&self, block: &Block) -> Limits {
        let limits = self.settings.run_limits;
        Limits {
            time: block
                .directives
                .timeout
                .map_or(limits.time, |time| time.min(limits.time)),
            fuel: block
                .directives
                .fuel
                .map_or(limits.fuel, |fuel| fuel.min(limits.fuel)),
            ..limits
        }
    }
}

/// The same file, with a `.` before its name. A doc comment's file is also the library's, and places
/// in the program must not be taken for places in the library.
fn distinct_from_library_path(path: &Path) -> PathBuf {
    path.with_file_name(".")
        .join(path.file_name().unwrap_or_default())
}

/// A run for each set of limits among the subjects, and one for each prompt that should panic.
fn runs_for(
    material: &AnalyzedDocument,
    program: &Program,
    subjects: &[(usize, &Block)],
) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for &(index, block) in subjects.iter().rev().filter(|(_, block)| block.runs()) {
        let limits = material.limits_for(block);
        if !runs.iter().any(|run| run.limits == limits) {
            let next = program
                .steps
                .iter()
                .rposition(|step| step.block() == Some(index))
                .map(|last| last + 1);
            let stop = next.filter(|&next| next < program.steps.len());
            runs.push(Run {
                selected: None,
                stop,
                limits,
                expects_crash: block.expect == Expect::Crashes,
            });
        }
    }
    for (step, owner) in program.steps.iter().enumerate() {
        if let Owner::Prompt(index, number) = *owner
            && let block = material.block(index)
            && block.runs()
            && let Some(ExpectedFailure::Panic(_)) = block
                .valid_transcript()
                .and_then(|transcript| transcript.prompts[number].failure())
        {
            runs.push(Run {
                selected: Some(step),
                stop: None,
                limits: material.limits_for(block),
                expects_crash: true,
            });
        }
    }
    runs
}
