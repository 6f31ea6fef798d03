//! The second stage: from a document's blocks to the [jobs](crate::job) that decide them.
//!
//! An [`AnalyzedDocument`] falls into groups of blocks that can affect each other. For each group and
//! platform, [`PlatformPlan::new`] decides which blocks are checked, and makes a [`PlannedJob`] for each
//! program. Planning starts no process and reads no file.

mod admit;
mod analyzed;
mod batching;
mod part;
mod partial;
mod planned_job;
mod program;
mod runs;
mod scopes;
#[cfg(test)]
pub(crate) mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use dtrun_targets::{CfgSet, Target};

pub(crate) use self::{
    admit::Admission,
    analyzed::{AnalyzedDocument, DocumentSettings, PackageFeatures},
    part::{BlockNumber, NumberedBlock, Owner, Part, Role},
    planned_job::PlannedJob,
};
use crate::{Problem, Skip, job::BuildEnv};

/// Blocks that can affect each other, and so are judged together.
pub(crate) struct BlockGroup<'a> {
    pub(crate) document: &'a AnalyzedDocument<'a>,
    pub(crate) blocks: Vec<BlockNumber>,
    /// A plan for each platform on which one of the blocks was asked for.
    pub(crate) plans: Vec<PlatformPlan<'a>>,
}

/// What has been built for a document on one platform.
pub(crate) enum Libraries<'a> {
    /// All that its blocks need.
    Built {
        env: &'a Arc<BuildEnv>,
        /// The options that are set there. They must be given if the document [needs them](AnalyzedDocument::needs_cfg).
        cfg: Option<&'a CfgSet>,
    },
    /// Nothing, because of these errors or because no block is for the platform.
    Missing(Vec<Problem>),
}

/// What is to be done for a group of blocks on one platform.
pub(crate) struct PlatformPlan<'a> {
    pub(crate) target: &'a Target,
    /// Whether blocks are run there, and not only compiled.
    pub(crate) runs: bool,
    pub(crate) admissions: BTreeMap<BlockNumber, Admission>,
    /// The blocks whose verdicts were asked for. The others are only here to be built on.
    pub(crate) wanted: BTreeSet<BlockNumber>,
    /// Each comes after those that decide the blocks which it is built on.
    pub(crate) jobs: Vec<PlannedJob<'a>>,
    /// The broken libraries and includes that block some of the blocks.
    pub(crate) obstacles: Vec<Problem>,
}

impl<'a> PlatformPlan<'a> {
    /// Plans the `blocks` of one group, as far as that is needed for those that are `wanted`.
    pub(crate) fn new(
        document: &'a AnalyzedDocument<'a>,
        blocks: &[BlockNumber],
        wanted: BTreeSet<BlockNumber>,
        target: &'a Target,
        libraries: Libraries,
    ) -> Self {
        let mut plan = Self {
            target,
            runs: false,
            admissions: BTreeMap::new(),
            wanted,
            jobs: Vec::new(),
            obstacles: Vec::new(),
        };
        match libraries {
            Libraries::Built { env, cfg } => plan.add_jobs(document, blocks, env, cfg),
            Libraries::Missing(errors) => {
                plan.obstacles = errors;
                for &number in blocks {
                    let skip = admit::skip_by_directives(document.block(number), target);
                    plan.admissions
                        .insert(number, Admission::Skip(skip.unwrap_or(Skip::Blocked)));
                }
            }
        }
        plan
    }

    fn add_jobs(
        &mut self,
        document: &'a AnalyzedDocument<'a>,
        blocks: &[BlockNumber],
        env: &Arc<BuildEnv>,
        cfg: Option<&CfgSet>,
    ) {
        self.runs = env.target().runs();
        for &number in blocks {
            self.admissions
                .insert(number, admit::admit(document, number, env, cfg));
            if let Some(gap) = document.block(number).gaps.first() {
                self.obstacles.push(gap.problem.clone());
            }
        }

        let programs = scopes::programs(document, &mut self.admissions);
        for parts in needed_programs(programs, &self.wanted) {
            for probe in partial::probes(&parts) {
                self.jobs.push(PlannedJob::new(
                    document,
                    env,
                    probe.parts,
                    Some(probe.prompt),
                ));
            }
            for (number, segment) in partial::segments(parts).into_iter().enumerate() {
                let mut job = PlannedJob::new(document, env, segment, None);
                job.is_later_segment = number > 0;
                self.jobs.push(job);
            }
        }
    }
}

/// The programs that decide a wanted block, or a block that such a program is built on.
fn needed_programs<'a>(
    mut programs: Vec<Vec<Part<'a>>>,
    wanted: &BTreeSet<BlockNumber>,
) -> Vec<Vec<Part<'a>>> {
    let mut needed = BTreeSet::new();
    for parts in &programs {
        if decides_any(parts, wanted) {
            needed.extend(parts.iter().filter_map(Part::number));
        }
    }
    programs.retain(|parts| decides_any(parts, &needed));
    programs
}

fn decides_any(parts: &[Part], blocks: &BTreeSet<BlockNumber>) -> bool {
    part::subjects(parts).any(|subject| blocks.contains(&subject.number))
}
