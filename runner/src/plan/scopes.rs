//! Works out which blocks each block sees, and so which [`programs`] to build.

use std::collections::BTreeMap;

use dtrun_document::{input_limits, markdown::directive::Scope, rust::syntax::Snippet};

use super::{Admission, AnalyzedDocument, BlockNumber, Part, Role, part::NumberedBlock};
use crate::{Expect, Skip};

/// A scope that blocks can join.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SharedScope<'a> {
    /// The document's setup blocks.
    Setup,
    /// Its `inherited` blocks.
    Chain,
    /// Those that say `scope=env:NAME`.
    Env(&'a str),
}

/// The blocks that have joined a scope.
#[derive(Default)]
struct Members {
    blocks: Vec<BlockNumber>,
    /// Whether a block that would have joined cannot even be compiled.
    is_broken: bool,
}

/// A block that joins no scope, so that nothing is built on it.
struct Leaf {
    block: BlockNumber,
    /// How many members of its scope come before it.
    earlier_members: usize,
}

/// The blocks of one group, sorted into their scopes.
struct Scopes<'a, 'p> {
    document: &'a AnalyzedDocument<'a>,
    admissions: &'p mut BTreeMap<BlockNumber, Admission>,
    members: BTreeMap<SharedScope<'a>, Members>,
    leaves: Vec<Leaf>,
    /// The blocks that hold only modules, which later transcripts see.
    module_blocks: Vec<BlockNumber>,
}

/// The parts of each program that the admitted blocks need. A program comes after those whose subjects it
/// is built on. A block that its scope rules out gets another admission.
pub(super) fn programs<'a>(
    document: &'a AnalyzedDocument<'a>,
    admissions: &mut BTreeMap<BlockNumber, Admission>,
) -> Vec<Vec<Part<'a>>> {
    // Every block sees the setups, wherever they stand, so those come first.
    let mut blocks: Vec<_> = admissions.keys().copied().collect();
    blocks.sort_by_key(|&number| !document.block(number).directives.setup);

    let mut scopes = Scopes {
        document,
        admissions,
        members: BTreeMap::new(),
        leaves: Vec::new(),
        module_blocks: Vec::new(),
    };
    for number in blocks {
        scopes.place(number);
    }

    let mut programs = Vec::new();
    for (&scope, members) in &scopes.members {
        if !members.blocks.is_empty() {
            programs.push(scopes.program_of_members(scope));
        }
    }
    for leaf in &scopes.leaves {
        programs.push(scopes.program_of_leaf(leaf));
    }
    programs
}

impl<'a> Scopes<'a, '_> {
    /// The scope that a block sees or joins, if it has one.
    fn scope_of(&self, number: BlockNumber) -> Option<SharedScope<'a>> {
        let directives = &self.document.block(number).directives;
        if directives.setup {
            return Some(SharedScope::Setup);
        }
        match directives.scope.as_ref()? {
            Scope::Isolated => None,
            Scope::Inherited | Scope::Nested => Some(SharedScope::Chain),
            Scope::Env(name) => Some(SharedScope::Env(name)),
        }
    }

    fn blocks_of(&self, scope: SharedScope<'a>) -> &[BlockNumber] {
        match self.members.get(&scope) {
            Some(members) => &members.blocks,
            None => &[],
        }
    }

    fn is_broken(&self, scope: SharedScope<'a>) -> bool {
        self.members
            .get(&scope)
            .is_some_and(|members| members.is_broken)
    }

    /// Whether other code can be built on a block: it must compile, finish, and fit inside a function.
    fn can_be_built_on(&self, number: BlockNumber) -> bool {
        let block = self.document.block(number);
        let is_freestanding = self
            .document
            .snippets(number)
            .iter()
            .any(|own| own.shape.mentions.is_freestanding);
        !matches!(block.expect, Expect::FailsCompile | Expect::Crashes)
            && !block.directives.test_harness
            && !is_freestanding
    }

    /// The scope that a block would join, if it would join one.
    fn scope_to_join(&self, number: BlockNumber) -> Option<SharedScope<'a>> {
        if matches!(self.admissions[&number], Admission::Emptied) {
            return None;
        }
        let scope = self.scope_of(number)?;
        let is_nested = self.document.block(number).directives.scope == Some(Scope::Nested);
        if scope == SharedScope::Setup || (self.can_be_built_on(number) && !is_nested) {
            Some(scope)
        } else {
            None
        }
    }

    /// Makes a block a member of its scope, or a leaf.
    fn place(&mut self, number: BlockNumber) {
        let scope_to_join = self.scope_to_join(number);
        if matches!(
            self.admissions[&number],
            Admission::Check | Admission::Emptied
        ) && let Some(refusal) = self.refusal(number, scope_to_join.is_some())
        {
            self.admissions.insert(number, refusal);
        }

        match (&self.admissions[&number], scope_to_join) {
            (Admission::Check, Some(scope)) => {
                self.members.entry(scope).or_default().blocks.push(number);
            }
            (Admission::Check | Admission::Emptied, _) => {
                let earlier_members = self
                    .scope_of(number)
                    .map_or(0, |scope| self.blocks_of(scope).len());
                self.leaves.push(Leaf {
                    block: number,
                    earlier_members,
                });
            }
            (Admission::Invalid(_) | Admission::Skip(Skip::Blocked), Some(scope)) => {
                self.members.entry(scope).or_default().is_broken = true;
            }
            (Admission::Invalid(_) | Admission::Skip(_), _) => {}
        }

        if matches!(self.admissions[&number], Admission::Check)
            && self.document.is_module_block(number)
            && self.can_be_built_on(number)
            && !self.document.block(number).directives.setup
        {
            self.module_blocks.push(number);
        }
    }

    /// Why a block that is sound in itself cannot be checked in its scope, if it cannot.
    fn refusal(&self, number: BlockNumber, would_join: bool) -> Option<Admission> {
        if self.is_broken(SharedScope::Setup) {
            return Some(Admission::Skip(Skip::Blocked));
        }
        let scope = self.scope_of(number)?;
        if self.is_broken(scope) {
            return Some(Admission::Skip(Skip::Blocked));
        }

        let members = self.blocks_of(scope);
        if would_join
            && scope != SharedScope::Setup
            && let Some(&first) = members.first()
            && self.document.block(first).directives.edition
                != self.document.block(number).directives.edition
        {
            let message = "it names another edition than the first block of its scope, and they are one program";
            return Some(Admission::invalid(message, None));
        }
        if scope == SharedScope::Chain && members.len() >= input_limits::CHAIN {
            let message = format!(
                "its chain is longer than the limit of {} blocks",
                input_limits::CHAIN
            );
            return Some(Admission::invalid(message, None));
        }
        None
    }

    /// The one program that decides all the members of a scope.
    fn program_of_members(&self, scope: SharedScope<'a>) -> Vec<Part<'a>> {
        let mut program = Vec::from_iter(configured(&self.document.predef));
        if scope != SharedScope::Setup {
            program.extend(self.parts_of(SharedScope::Setup, Role::Prelude));
        }
        self.finish(program, self.parts_of(scope, Role::Subject))
    }

    /// A leaf of the chain sees the members before it. One of an environment also sees the items of the rest.
    fn program_of_leaf(&self, leaf: &Leaf) -> Vec<Part<'a>> {
        let mut parts = Vec::new();
        match self.scope_of(leaf.block) {
            Some(SharedScope::Chain) => {
                for &member in &self.blocks_of(SharedScope::Chain)[..leaf.earlier_members] {
                    parts.push(self.part(member, Role::Scope));
                }
            }
            Some(scope @ SharedScope::Env(_)) => {
                parts = self.parts_of(scope, Role::Scope);
                for later in &mut parts[leaf.earlier_members..] {
                    later.role = Role::Items;
                }
            }
            Some(SharedScope::Setup) | None => {}
        }
        parts.push(self.part(leaf.block, Role::Subject));

        let mut program = Vec::from_iter(configured(&self.document.predef));
        program.extend(self.parts_of(SharedScope::Setup, Role::Prelude));
        self.finish(program, parts)
    }

    /// Puts `parts` after the `prelude`. If a transcript is among them, the bindings and the earlier blocks
    /// of modules go in between.
    fn finish(&self, prelude: Vec<Part<'a>>, parts: Vec<Part<'a>>) -> Vec<Part<'a>> {
        let mut program = prelude;
        let mut last_transcript = None;
        for NumberedBlock { number, block } in parts.iter().filter_map(|part| part.origin) {
            if block.transcript.is_some() {
                last_transcript = last_transcript.max(Some(number));
            }
        }
        if let Some(last_transcript) = last_transcript {
            for &number in &self.module_blocks {
                let is_a_part = parts.iter().any(|part| part.number() == Some(number));
                if number < last_transcript && !is_a_part {
                    program.push(self.part(number, Role::Prelude));
                }
            }
            program.extend(configured(&self.document.bindings));
        }
        program.extend(parts);
        program
    }

    /// The members of a scope. Each one of the chain opens a brace, and the others share theirs.
    fn parts_of(&self, scope: SharedScope<'a>, role: Role) -> Vec<Part<'a>> {
        let mut parts = Vec::new();
        for &number in self.blocks_of(scope) {
            let is_flat = scope != SharedScope::Chain && !parts.is_empty();
            parts.push(Part {
                is_flat,
                ..self.part(number, role)
            });
        }
        parts
    }

    fn part(&self, number: BlockNumber, role: Role) -> Part<'a> {
        Part {
            origin: Some(NumberedBlock {
                number,
                block: self.document.block(number),
            }),
            snippets: self.document.snippets(number),
            role,
            is_flat: false,
            is_emptied: matches!(self.admissions[&number], Admission::Emptied),
        }
    }
}

/// The part for `predef` or the bindings, if there are any.
fn configured(snippets: &[Snippet]) -> Option<Part<'_>> {
    if snippets.is_empty() {
        return None;
    }
    Some(Part {
        origin: None,
        snippets,
        role: Role::Prelude,
        is_flat: false,
        is_emptied: false,
    })
}
