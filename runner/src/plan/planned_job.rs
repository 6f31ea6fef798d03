//! A job, together with what it takes to judge its outcome.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use dtrun_document::{markdown::Block, rust::syntax::Snippet};

use super::{
    AnalyzedDocument, BlockNumber, Part, Role, batching,
    part::{self, NumberedBlock},
    program::{self, Program, ProgramMap, Recipe},
    runs,
};
use crate::{
    files::Digest,
    job::{BuildEnv, FileRequest, Job},
};

/// A job and its expectations. The executor gets only the job, and the judge gets all of it.
pub(crate) struct PlannedJob<'a> {
    pub(crate) job: Arc<Job>,
    pub(crate) document: &'a AnalyzedDocument<'a>,
    /// The blocks in its program. Those that are subjects say what is expected.
    pub(crate) parts: Vec<Part<'a>>,
    pub(crate) map: ProgramMap,
    /// The prompt at which it ends, if it is only there to show whether a transcript compiles so far.
    pub(crate) probe: Option<usize>,
    /// Whether it goes on with the chain of the job before it.
    pub(crate) is_later_segment: bool,
}

impl<'a> PlannedJob<'a> {
    /// One of `parts` must be a subject.
    pub(super) fn new(
        document: &'a AnalyzedDocument<'a>,
        env: &Arc<BuildEnv>,
        parts: Vec<Part<'a>>,
        probe: Option<usize>,
    ) -> Self {
        let first = part::subjects(&parts)
            .next()
            .expect("a program has a subject")
            .block;
        let is_only_compiled = probe.is_some() || parts.iter().any(|part| part.is_emptied);
        let has_block_to_run = part::subjects(&parts).any(|subject| subject.block.runs());
        let recipe = Recipe {
            parts: &parts,
            probe,
            context: &document.document.context,
            target: env.target(),
            library: env
                .libraries()
                .library
                .as_ref()
                .map(|library| library.name.as_str()),
            edition: document.document.edition_of(first),
            runs: has_block_to_run && !is_only_compiled && env.target().runs(),
        };
        let program = program::assemble(&recipe);

        let job = Job {
            env: env.clone(),
            name: program_name(document, first, env),
            edition: recipe.edition,
            test_harness: first.directives.test_harness,
            runs: if recipe.runs {
                runs::runs(document, &parts, &program.map.steps)
            } else {
                Vec::new()
            },
            grant: document.settings.grant.clone(),
            files: file_requests(document, &parts, first),
            includes_files: part::snippets(&parts).any(includes_files),
            reads_unlisted_files: part::snippets(&parts)
                .any(|snippet| reads_unlisted_files(snippet, env)),
            batching: batching::decide(&recipe, &program, env, document.settings.isolate),
            named_crates: named_crates(&recipe, &program, env),
            expectations: expectations(&parts),
            source: program.source,
        };
        Self {
            job: Arc::new(job),
            document,
            parts,
            map: program.map,
            probe,
            is_later_segment: false,
        }
    }

    /// The blocks that it decides.
    pub(crate) fn subjects(&self) -> impl Iterator<Item = NumberedBlock<'a>> {
        part::subjects(&self.parts)
    }

    pub(crate) fn first_subject(&self) -> NumberedBlock<'a> {
        self.subjects().next().expect("a program has a subject")
    }

    /// All the code in its program.
    pub(crate) fn snippets(&self) -> impl Iterator<Item = &'a Snippet> {
        part::snippets(&self.parts)
    }

    /// The same program for only its first `count` subjects.
    pub(crate) fn truncated(&self, count: usize) -> Self {
        let before_subjects = self
            .parts
            .iter()
            .take_while(|part| part.role != Role::Subject)
            .count();
        let (kept, rest) = self.parts.split_at(before_subjects + count);
        let mut parts = kept.to_vec();
        // The members of an environment still see the items of the rest.
        for later in rest.iter().take_while(|part| part.is_flat) {
            parts.push(Part {
                role: Role::Items,
                ..*later
            });
        }
        Self::new(self.document, &self.job.env, parts, None)
    }

    /// The same program, deciding also the members that it is built on, from the block `first` on.
    pub(crate) fn widened(&self, first: BlockNumber) -> Self {
        let mut parts = self.parts.clone();
        for part in parts
            .iter_mut()
            .skip_while(|part| part.number() != Some(first))
        {
            part.role = Role::Subject;
        }
        Self::new(self.document, &self.job.env, parts, None)
    }
}

/// The path of the file that the program's includes are relative to, as rustc is given it.
fn program_name(document: &AnalyzedDocument, first: &Block, env: &BuildEnv) -> PathBuf {
    let file = document
        .document
        .context
        .include_base
        .as_deref()
        .unwrap_or(&first.fence.at.file.path);
    distinct_from_library_path(file.strip_prefix(&env.libraries().cwd).unwrap_or(file))
}

/// The same file, with a `.` before its name. A doc comment's file is also the library's, and places
/// in the program must not be taken for places in the library.
fn distinct_from_library_path(path: &Path) -> PathBuf {
    path.with_file_name(".")
        .join(path.file_name().unwrap_or_default())
}

fn includes_files(snippet: &Snippet) -> bool {
    let may_include = !snippet.shape.is_parsed() && snippet.code.as_str().contains("include");
    snippet.shape.mentions.reads_files || may_include
}

fn reads_unlisted_files(snippet: &Snippet, env: &BuildEnv) -> bool {
    let mentions = &snippet.shape.mentions;
    mentions.reads_unlisted || (mentions.calls_macros && env.libraries().has_proc_macros)
}

/// The libraries with whose name one of a program's paths or imports starts.
fn named_crates(recipe: &Recipe, program: &Program, env: &BuildEnv) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for (name, _) in env.libraries().externs() {
        let is_injected = program.injects_library && recipe.library == Some(name);
        if is_injected
            || part::snippets(recipe.parts).any(|own| own.shape.mentions.path_roots.contains(name))
        {
            names.insert(name.to_owned());
        }
    }
    names
}

/// The files that the configuration and each part ask for. The configuration's own code looks where
/// `first`, the first subject, does.
fn file_requests(document: &AnalyzedDocument, parts: &[Part], first: &Block) -> Vec<FileRequest> {
    let settings = &document.settings;
    let mut requests = Vec::new();
    if !settings.files.is_empty() {
        let folders = vec![settings.config_folder.to_owned()];
        requests.push(FileRequest {
            folders,
            patterns: settings.files.to_vec(),
            literals: Vec::new(),
        });
    }
    for part in parts {
        let block = part.block().unwrap_or(first);
        let mut patterns = Vec::new();
        for name in block.directives.files.iter().flatten() {
            patterns.push(name.text.clone());
        }
        let mut literals = Vec::new();
        for snippet in part.snippets {
            literals.extend_from_slice(&snippet.shape.mentions.strings);
        }
        if !patterns.is_empty() || !literals.is_empty() {
            requests.push(FileRequest {
                folders: document.folders_of(block),
                patterns,
                literals,
            });
        }
    }
    requests
}

/// A digest of all that the subjects' outcomes are compared with.
fn expectations(parts: &[Part]) -> Digest {
    let mut stated = Vec::new();
    for NumberedBlock { block, .. } in part::subjects(parts) {
        let output = block.output.as_ref().map(|fence| fence.body.as_str());
        let transcript = block.transcript.as_ref().map(|_| block.code.as_str());
        stated.push((
            block.expect,
            block.directives.only_panic,
            &block.directives.message,
            output,
            transcript,
        ));
    }
    Digest::of_value(&stated)
}
