//! Writes the Rust program for a block, a transcript or a whole scope. [`assemble`] is the entry point.

mod body;
pub(crate) mod bypass;
pub(crate) mod harness;
mod header;
pub(crate) mod roots;

use std::{collections::BTreeSet, ops::Range};

use dtrun_document::{
    markdown::{Block, Context},
    rust::syntax::{MainStyle, Snippet},
    text::{Edition, MappedText},
};
use dtrun_targets::Target;

/// Whose code a stretch of a program is. Blocks are numbered within their document.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    /// `predef` or `[bindings]`.
    Config,
    Block(usize),
    /// A block, and one of its prompts.
    Prompt(usize, usize),
    /// What follows a transcript's last prompt.
    End(usize),
}

impl Owner {
    pub(crate) fn block(self) -> Option<usize> {
        match self {
            Self::Config => None,
            Self::Block(block) | Self::Prompt(block, _) | Self::End(block) => Some(block),
        }
    }
}

/// Why a part is in a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Setup, predef or bindings.
    Prelude,
    /// A member of the scope that the subject sees.
    Scope,
    /// A later member of an environment: only its items.
    Items,
    /// A block that this program gives its verdict.
    Subject,
}

/// One block, or statements from the configuration.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Part<'a> {
    /// The block, with its number.
    pub(crate) block: Option<(usize, &'a Block)>,
    /// Its code, or that of each prompt.
    pub(crate) snippets: &'a [Snippet],
    pub(crate) role: Role,
    /// Whether it shares its braces with the part before, so that each sees the other's items.
    pub(crate) is_flat: bool,
    /// Whether `#[cfg]` removes all that the block does, so that only the rest is to be compiled.
    pub(crate) is_emptied: bool,
}

impl<'a> Part<'a> {
    pub(crate) fn owner(&self) -> Owner {
        self.block
            .map_or(Owner::Config, |(index, _)| Owner::Block(index))
    }

    /// The same part, in a program that is not to decide it.
    pub(crate) fn with_subject_as(self, role: Role) -> Self {
        if self.role == Role::Subject {
            Self { role, ..self }
        } else {
            self
        }
    }

    pub(crate) fn transcript(
        &self,
    ) -> Option<&'a dtrun_document::markdown::transcript::Transcript> {
        self.block?.1.valid_transcript()
    }
}

/// All that a program is written from.
#[derive(Debug)]
pub(crate) struct Recipe<'a> {
    pub(crate) parts: &'a [Part<'a>],
    /// The prompt of the last part with which the program ends, if that is only to be compiled.
    pub(crate) probe: Option<usize>,
    pub(crate) context: &'a Context,
    pub(crate) target: &'a Target,
    /// The name of the package's library.
    pub(crate) library: Option<&'a str>,
    pub(crate) edition: Edition,
    pub(crate) runs: bool,
}

impl Recipe<'_> {
    fn runs_every_subject(&self) -> bool {
        let mut subjects = self.parts.iter().filter(|part| part.role == Role::Subject);
        self.runs && subjects.all(|part| part.block.is_some_and(|(_, block)| block.runs()))
    }

    /// Whether a part's lint levels go on its own braces, so that they spare the members before it.
    fn has_own_lints(&self, index: usize) -> bool {
        let part = &self.parts[index];
        let follows_member = self.parts[..index]
            .last()
            .is_some_and(|earlier| earlier.role != Role::Prelude);
        let is_nested = self
            .parts
            .last()
            .and_then(|last| last.block)
            .is_some_and(|(_, block)| !block.directives.test_harness);
        follows_member
            && is_nested
            && !part.is_flat
            && part
                .snippets
                .iter()
                .all(|snippet| snippet.shape.attributes_are_lints)
    }
}

/// How a program is started.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum EntryPoint {
    /// Through a `main` that dtrun wrote.
    Wrapper,
    /// Through the block's own `main`.
    OwnMain(MainStyle),
    /// dtrun does not know how: the block is a test harness or has no `std`.
    Foreign,
}

impl EntryPoint {
    /// Whether there is sure to be a `main` that other code can call.
    pub(crate) fn can_be_named(self) -> bool {
        matches!(self, Self::Wrapper | Self::OwnMain(MainStyle::Plain))
    }
}

#[derive(Debug)]
pub(crate) struct Program {
    /// The crate's root, without the harness.
    pub(crate) text: MappedText,
    /// The parts of the text that can only stand at the root of a crate.
    pub(crate) header: [Range<usize>; 2],
    /// Whose code each of the harness's marks announces.
    pub(crate) steps: Vec<Owner>,
    /// Blank stretches, each before a statement, that a program built alone fills with a note of
    /// where it is. That places a panic which happens inside a library.
    pub(crate) waypoints: Vec<usize>,
    pub(crate) room: bypass::Room,
    /// The first names of its paths and imports. The crates that it links are among them.
    pub(crate) path_roots: BTreeSet<String>,
    pub(crate) entry: EntryPoint,
    pub(crate) uses_harness: bool,
    /// Whether it would do the same as a module among other programs.
    pub(crate) can_share_crate: bool,
    owners: Vec<(usize, Option<Owner>)>,
    /// How many braces dtrun has opened around its last part.
    depth: usize,
}

impl Program {
    pub(crate) fn owner_at(&self, offset: usize) -> Option<Owner> {
        self.owners[..self.owners.partition_point(|&(start, _)| start <= offset)]
            .last()?
            .1
    }

    /// Whether it nests more braces than rustc's usual stack is sure to hold.
    pub(crate) fn is_deep(&self) -> bool {
        self.depth > 100
    }

    /// Whether its runs say which steps they reach.
    pub(crate) fn is_observed(&self) -> bool {
        !self.steps.is_empty()
    }

    fn own(&mut self, owner: Option<Owner>) {
        self.owners.push((self.text.len(), owner));
    }

    fn push(&mut self, generated: &str) {
        self.text.push_generated(generated);
    }
}

pub(crate) fn assemble(recipe: &Recipe) -> Program {
    let shares = |snippet: &Snippet| {
        let shape = &snippet.shape;
        shape.is_parsed()
            && !shape.mentions.needs_own_crate
            && !shape.impls.has_foreign_trait_impl()
            && shape
                .mains
                .iter()
                .all(|main| main.style != MainStyle::Opaque)
    };
    let mut program = Program {
        text: MappedText::default(),
        header: [0..0, 0..0],
        steps: Vec::new(),
        waypoints: Vec::new(),
        room: bypass::Room::default(),
        path_roots: BTreeSet::new(),
        entry: EntryPoint::Wrapper,
        uses_harness: false,
        can_share_crate: recipe
            .parts
            .iter()
            .flat_map(|part| part.snippets)
            .all(shares),
        owners: Vec::new(),
        depth: 0,
    };
    header::write(&mut program, recipe);
    body::write(&mut program, recipe);
    program.own(None);
    for snippet in recipe.parts.iter().flat_map(|part| part.snippets) {
        program
            .path_roots
            .extend(snippet.shape.mentions.path_roots.iter().cloned());
    }
    program.can_share_crate &= program.entry != EntryPoint::Foreign && !program.is_deep();
    program
}
