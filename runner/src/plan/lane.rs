//! Works out, for one platform, which blocks each block sees, and so which programs to build.

use std::collections::{BTreeMap, HashSet};

use dtrun_document::{input_limits, markdown::directive::Scope};
use dtrun_targets::{Execution, Target};

use super::{
    AnalyzedDocument, Unit,
    admit::{self, Admission},
    partial,
};
use crate::{
    Error, Expect, Problem, Skip,
    plan::program::{Part, Role},
    workspace::project::Builds,
};

/// A cluster on one platform.
pub(crate) struct PlatformPlan<'a> {
    pub(crate) target: &'a Target,
    /// Whether blocks are run on the platform, and not only compiled.
    pub(crate) runs: bool,
    pub(crate) cases: BTreeMap<usize, Admission>,
    /// The blocks whose verdicts were asked for. Others are only here to be built on.
    pub(crate) wanted: HashSet<usize>,
    pub(crate) units: Vec<Unit<'a>>,
    /// The broken libraries and includes that block some of its blocks.
    pub(crate) obstacles: Vec<Problem>,
}

/// Blocks that later ones are built on.
#[derive(Default)]
struct Members {
    blocks: Vec<usize>,
    /// One of them cannot even be compiled.
    is_broken: bool,
}

/// A scope that blocks can join.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shared<'a> {
    Chain,
    Env(&'a str),
}

struct Planner<'a> {
    material: &'a AnalyzedDocument<'a>,
    cases: BTreeMap<usize, Admission>,
    setups: Members,
    modules: Vec<usize>,
    scopes: BTreeMap<Shared<'a>, Members>,
    /// Blocks that join nothing, each with how many members of its scope precede it.
    leaves: Vec<(usize, usize)>,
}

impl<'a> PlatformPlan<'a> {
    pub(crate) fn plan(
        material: &'a AnalyzedDocument<'a>,
        blocks: &[usize],
        wanted: HashSet<usize>,
        target: &'a Target,
        builds: &'a Builds,
    ) -> Result<Self, Error> {
        let Some(environment) = builds.environment(material.package_context, &target.platform)
        else {
            let skip = |index| {
                Admission::Skip(
                    admit::without_build(material.block(index), target).unwrap_or(Skip::Blocked),
                )
            };
            let cases = blocks.iter().map(|&index| (index, skip(index))).collect();
            let obstacles = builds.errors(material.package_context, &target.platform);
            return Ok(Self {
                target,
                runs: false,
                cases,
                wanted,
                units: Vec::new(),
                obstacles,
            });
        };
        if let Execution::Needs(tool) = &environment.target.execution {
            return Err(Error::Toolchain(format!(
                "blocks cannot run on {0} without {tool}\n\
                 Install it, or ask for compiling only: `--no-run`, or `run = false` under `[platform.{0}]` in dtrun.toml.",
                target.platform
            )));
        }
        let cases = blocks
            .iter()
            .map(|&index| Ok((index, admit::admit(material, index, environment)?)));
        let cases = cases.collect::<Result<_, Error>>()?;
        let mut planner = Planner {
            material,
            cases,
            setups: Members::default(),
            modules: Vec::new(),
            scopes: BTreeMap::new(),
            leaves: Vec::new(),
        };
        let (setups, others): (Vec<_>, Vec<_>) = blocks
            .iter()
            .partition(|&&index| material.block(index).directives.setup);
        for index in setups.into_iter().chain(others) {
            planner.place(index);
        }

        let mut programs = planner.programs();
        let subjects = |parts: &[Part]| {
            parts
                .iter()
                .filter(|part| part.role == Role::Subject)
                .filter_map(|part| part.owner().block())
                .collect::<Vec<_>>()
        };
        let asked_for = programs
            .iter()
            .filter(|parts| subjects(parts).iter().any(|index| wanted.contains(index)));
        let needed: HashSet<_> = asked_for
            .flatten()
            .filter_map(|part| part.owner().block())
            .collect();
        programs.retain(|parts| subjects(parts).iter().any(|index| needed.contains(index)));

        let mut units = Vec::new();
        for parts in programs {
            for (parts, prompt) in partial::probes(&parts) {
                units.push(Unit::new(material, environment, parts, Some(prompt))?);
            }
            for (number, parts) in partial::stages(parts).into_iter().enumerate() {
                units.push(Unit {
                    is_later_stage: number > 0,
                    ..Unit::new(material, environment, parts, None)?
                });
            }
        }
        let first_gaps = blocks
            .iter()
            .filter_map(|&index| material.block(index).gaps.first());
        let obstacles = first_gaps.map(|gap| gap.problem.clone()).collect();
        Ok(Self {
            target,
            runs: environment.target.runs(),
            cases: planner.cases,
            wanted,
            units,
            obstacles,
        })
    }
}

impl<'a> Planner<'a> {
    /// The scope that a block sees, if it sees one.
    fn scope_of(&self, index: usize) -> Option<Shared<'a>> {
        let directives = &self.material.block(index).directives;
        match directives.scope.as_ref()? {
            // A setup may have been given the document's default scope.
            _ if directives.setup => None,
            Scope::Isolated => None,
            Scope::Inherited | Scope::Nested => Some(Shared::Chain),
            Scope::Env(name) => Some(Shared::Env(name)),
        }
    }

    fn place(&mut self, index: usize) {
        let (material, block) = (self.material, self.material.block(index));
        let snippets = &material.snippets[index];
        let can_join = !matches!(block.expect, Expect::FailsCompile | Expect::Crashes)
            && !block.directives.test_harness
            && !snippets
                .iter()
                .any(|snippet| snippet.shape.mentions.is_freestanding);
        let scope = self.scope_of(index);
        let setup_is_broken = self.setups.is_broken;
        let mut isolated = Members::default();
        let (members, joins) = match scope {
            _ if block.directives.setup => (&mut self.setups, true),
            Some(key) => (
                self.scopes.entry(key).or_default(),
                can_join && block.directives.scope != Some(Scope::Nested),
            ),
            None => (&mut isolated, false),
        };

        let admission = self.cases.get_mut(&index).expect("every block has a case");
        let joins = joins && !matches!(admission, Admission::Emptied);
        if matches!(admission, Admission::Check | Admission::Emptied) {
            let edition = |index: usize| material.block(index).directives.edition;
            if setup_is_broken || members.is_broken {
                *admission = Admission::Skip(Skip::Blocked);
            } else if joins
                && scope.is_some()
                && members
                    .blocks
                    .first()
                    .is_some_and(|&first| edition(first) != edition(index))
            {
                *admission = Admission::invalid(
                    "it names another edition than the first block of its scope, and they are one program",
                    None,
                );
            } else if scope == Some(Shared::Chain) && members.blocks.len() >= input_limits::CHAIN {
                *admission = Admission::invalid(
                    format!(
                        "its chain is longer than the limit of {} blocks",
                        input_limits::CHAIN
                    ),
                    None,
                );
            }
        }
        match admission {
            Admission::Check if joins => members.blocks.push(index),
            Admission::Check => self.leaves.push((index, members.blocks.len())),
            Admission::Emptied => return self.leaves.push((index, members.blocks.len())),
            Admission::Invalid(_) | Admission::Skip(Skip::Blocked) => {
                return members.is_broken |= joins;
            }
            Admission::Skip(_) => return,
        }
        if can_join && !block.directives.setup && material.is_module_block(index) {
            self.modules.push(index);
        }
    }

    fn part(&self, index: usize, role: Role, is_flat: bool) -> Part<'a> {
        Part {
            block: Some((index, self.material.block(index))),
            snippets: &self.material.snippets[index],
            role,
            is_flat,
            is_emptied: matches!(self.cases[&index], Admission::Emptied),
        }
    }

    /// Parts that share their braces if `is_flat`, and else open one each.
    fn parts(&self, blocks: &[usize], role: Role, is_flat: bool) -> impl Iterator<Item = Part<'a>> {
        blocks
            .iter()
            .enumerate()
            .map(move |(at, &index)| self.part(index, role, is_flat && at > 0))
    }

    /// Puts the prelude before `parts`.
    fn program(&self, has_setup: bool, parts: impl IntoIterator<Item = Part<'a>>) -> Vec<Part<'a>> {
        let parts: Vec<_> = parts.into_iter().collect();
        let configured = |snippets: &'a [_]| {
            (!snippets.is_empty()).then_some(Part {
                block: None,
                snippets,
                role: Role::Prelude,
                is_flat: false,
                is_emptied: false,
            })
        };
        let mut program = Vec::from_iter(configured(&self.material.predef));
        program.extend(self.parts(
            if has_setup { &self.setups.blocks } else { &[] },
            Role::Prelude,
            true,
        ));

        let blocks = || parts.iter().filter_map(|part| part.block);
        if let Some(last) = blocks()
            .filter(|(_, block)| block.transcript.is_some())
            .map(|(index, _)| index)
            .max()
        {
            let unseen: Vec<_> = self
                .modules
                .iter()
                .copied()
                .filter(|&module| module < last && blocks().all(|(index, _)| index != module))
                .collect();
            program.extend(self.parts(&unseen, Role::Prelude, false));
            program.extend(configured(&self.material.bindings));
        }
        program.extend(parts);
        program
    }

    /// The parts of each program. A program comes after those whose subjects it is built on.
    fn programs(&self) -> Vec<Vec<Part<'a>>> {
        let mut programs = Vec::new();
        if !self.setups.blocks.is_empty() {
            programs
                .push(self.program(false, self.parts(&self.setups.blocks, Role::Subject, true)));
        }
        for (key, members) in self
            .scopes
            .iter()
            .filter(|(_, members)| !members.blocks.is_empty())
        {
            programs.push(self.program(
                true,
                self.parts(&members.blocks, Role::Subject, *key != Shared::Chain),
            ));
        }
        for &(index, preceding) in &self.leaves {
            let mut parts = Vec::new();
            if let Some(key) = self.scope_of(index) {
                let members = &self.scopes[&key].blocks;
                let seen = if key == Shared::Chain {
                    &members[..preceding]
                } else {
                    &members[..]
                };
                parts.extend(self.parts(seen, Role::Scope, key != Shared::Chain));
                parts[preceding..]
                    .iter_mut()
                    .for_each(|later| later.role = Role::Items);
            }
            parts.push(self.part(index, Role::Subject, false));
            programs.push(self.program(true, parts));
        }
        programs
    }
}
