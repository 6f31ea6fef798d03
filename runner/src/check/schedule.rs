//! Gets every unit its outcome, from the cache or the pool, and judges each cluster as it completes.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
    time::Duration,
};

use dtrun_sandbox::Cancel;
use rayon::prelude::*;

use super::{
    audit,
    inspect::{BlockOnPlatform, Inspector, JudgedBlock},
    sink::{Results, Sink},
};
use crate::{
    Error, Problem, Skip, Status, Verdict,
    execute::{self, Done, Executor, Outcome, cache::Cache},
    judge::{self, Judgement, Outcomes, PlatformVerdicts, hints},
    plan::{self, BlockGroup, PlatformPlan, Unit},
    report::BlockId,
};

/// A cluster, and a unit's number among those of all its lanes.
type UnitId = (usize, usize);

pub(super) struct Scheduler<'a> {
    pub(super) clusters: &'a [BlockGroup<'a>],
    pub(super) executor: Executor<'a>,
    pub(super) cache: &'a Cache,
    pub(super) sink: &'a Sink<'a>,
    /// What to cancel at the first failure, if the run is to stop there.
    pub(super) stop: Option<&'a Cancel>,
    pub(super) inspector: Inspector<'a>,
    /// The outcomes so far of each cluster that lacks some.
    pub(super) pending: Mutex<HashMap<usize, Vec<(usize, Done)>>>,
}

fn units<'a>(cluster: &'a BlockGroup) -> impl Iterator<Item = &'a Unit<'a>> {
    cluster.lanes.iter().flat_map(|lane| &lane.units)
}

impl Outcomes for Scheduler<'_> {
    fn obtain(&self, unit: &Unit) -> Result<Done, Error> {
        self.cached(unit)
            .map_or_else(|| self.executor.alone(unit), Ok)
    }

    fn keep(&self, unit: &Unit, outcome: &Outcome) {
        self.cache.put(unit, outcome);
    }
}

impl Scheduler<'_> {
    fn cached(&self, unit: &Unit) -> Option<Done> {
        self.cache.get(unit).map(|outcome| Done {
            outcome,
            is_cached: true,
            duration: Duration::ZERO,
        })
    }

    pub(super) fn run(self, cores: usize) -> Result<(), Error> {
        let numbered = self.clusters.iter().enumerate();
        let all: Vec<_> = numbered
            .clone()
            .flat_map(|(at, cluster)| {
                units(cluster)
                    .enumerate()
                    .map(move |(number, unit)| (unit, (at, number)))
            })
            .collect();
        self.sink.expect(all.len());
        numbered
            .filter(|(_, cluster)| units(cluster).next().is_none())
            .try_for_each(|(at, _)| self.finish(at, &[]))?;
        let miss = |(unit, id)| match self.cached(unit) {
            Some(done) => self.deliver(id, done).err().map(Err),
            None => Some(Ok((unit, id))),
        };
        let misses = all
            .into_par_iter()
            .filter_map(miss)
            .collect::<Result<_, _>>()?;

        // Each worker takes the next job in turn, so the long ones start first.
        let jobs = execute::into_jobs(misses, cores);
        let next = Mutex::new(jobs.into_iter());
        let queue = || next.lock().unwrap_or_else(PoisonError::into_inner);
        let work = |_| {
            loop {
                let Some(job) = queue().next() else { break };
                let turn = self.executor.job(&job, &|id, done| self.deliver(id, done));
                // After an error, no other worker need start anything.
                turn.inspect_err(|_| queue().by_ref().for_each(drop))?;
            }
            Ok(())
        };
        (0..rayon::current_num_threads())
            .into_par_iter()
            .with_max_len(1)
            .try_for_each(work)
    }

    fn deliver(&self, (at, number): UnitId, done: Done) -> Result<(), Error> {
        self.sink.advance();
        let count: usize = self.clusters[at]
            .lanes
            .iter()
            .map(|lane| lane.units.len())
            .sum();
        let mut all = {
            let mut pending = self.pending.lock().unwrap_or_else(PoisonError::into_inner);
            let so_far = pending.entry(at).or_default();
            so_far.push((number, done));
            if so_far.len() < count {
                return Ok(());
            }
            pending.remove(&at).unwrap_or_default()
        };
        all.sort_by_key(|(number, _)| *number);
        self.finish(at, &all.iter().map(|(_, done)| done).collect::<Vec<_>>())
    }

    fn finish(&self, at: usize, mut done: &[&Done]) -> Result<(), Error> {
        let cluster = &self.clusters[at];
        let judge = |lane: &PlatformPlan| {
            judge::lane(
                lane,
                done.split_off(..lane.units.len()).unwrap_or_default(),
                self,
            )
        };
        let judged = cluster
            .lanes
            .iter()
            .map(judge)
            .collect::<Result<Vec<_>, _>>()?;
        inspect(cluster, &judged, self.inspector);
        let results = results(cluster, &judged);
        audit::require_evidence(cluster, &results)?;
        if let Some(stop) = self.stop.filter(|_| {
            results
                .verdicts
                .iter()
                .any(|verdict| matches!(verdict.status, Status::Failed(_)))
        }) {
            stop.cancel();
        }
        self.sink.cluster(at, results);
        Ok(())
    }
}

/// Calls the inspector with each block of a group that has a judgement.
fn inspect(group: &BlockGroup, judged: &[PlatformVerdicts], inspector: Inspector) {
    for &index in &group.blocks {
        let mut platforms = Vec::new();
        for (plan, verdicts) in group.lanes.iter().zip(judged) {
            if let Some(judgement) = verdicts.judgements.get(&index) {
                platforms.push(BlockOnPlatform {
                    target: plan.target,
                    judgement,
                    is_wanted: plan.wanted.contains(&index),
                });
            }
        }
        if !platforms.is_empty() {
            let block = group.material.block(index);
            inspector(&JudgedBlock { block, platforms });
        }
    }
}

/// Compares the platforms, and words the verdicts.
fn results(cluster: &BlockGroup, judged: &[PlatformVerdicts]) -> Results {
    let mut results = Results {
        problems: judged
            .iter()
            .flat_map(|lane| lane.problems.clone())
            .collect(),
        ..Results::default()
    };
    // What blocks a wanted block is reported too, or the run would be green for nothing.
    let is_blocked = |judged: &PlatformVerdicts, index| {
        judged
            .judgements
            .get(index)
            .is_some_and(|own| own.status == Status::Skipped(Skip::Blocked))
    };
    let shows_causes: Vec<_> = cluster
        .lanes
        .iter()
        .zip(judged)
        .map(|(lane, judged)| lane.wanted.iter().any(|index| is_blocked(judged, index)))
        .collect();
    for (lane, _) in cluster
        .lanes
        .iter()
        .zip(&shows_causes)
        .filter(|(_, shows_causes)| **shows_causes)
    {
        results.problems.extend_from_slice(&lane.obstacles);
    }
    for &index in &cluster.blocks {
        let lanes = cluster
            .lanes
            .iter()
            .zip(judged)
            .zip(&shows_causes)
            .filter_map(|((lane, judged), &shows_causes)| {
                let judgement = judged.judgements.get(&index)?;
                (lane.wanted.contains(&index)
                    || shows_causes && matches!(judgement.status, Status::Failed(_)))
                .then_some((lane, judgement))
            });
        let lanes: Vec<_> = lanes.collect();
        let passes_on: Vec<_> = lanes
            .iter()
            .filter(|(_, own)| own.status == Status::Passed)
            .map(|(lane, _)| lane.target.platform.name())
            .collect();
        if lanes
            .iter()
            .any(|(_, own)| !matches!(own.status, Status::Skipped(_)))
        {
            results
                .problems
                .extend(plan::warnings(cluster.material, index));
        }
        for (lane, judgement) in lanes {
            let fence = cluster.material.block(index).location();
            let warning = |finding: &crate::Finding| {
                Problem::warning(fence.clone(), &finding.message).inside_at(finding.at.clone())
            };
            results
                .problems
                .extend(judgement.warnings.iter().map(warning));
            results.warned += usize::from(!judgement.warnings.is_empty());
            results
                .verdicts
                .push(verdict(cluster, index, lane, judgement.clone(), &passes_on));
        }
    }
    results
}

fn verdict(
    cluster: &BlockGroup,
    index: usize,
    lane: &PlatformPlan,
    mut judgement: Judgement,
    passes_on: &[&str],
) -> Verdict {
    let (block, target) = (cluster.material.block(index), lane.target);
    if matches!(judgement.status, Status::Failed(_)) {
        hints::across_platforms(
            block,
            cluster.material.document.context.dialect,
            &target.triple,
            passes_on,
            &mut judgement,
        );
    }
    let is_judged = !matches!(judgement.status, Status::Skipped(_));
    Verdict {
        location: block.location(),
        title: block.title.clone(),
        platform: target.platform.name().to_owned(),
        expect: block.expect,
        status: judgement.status,
        ran: judgement.ran && is_judged,
        cached: judgement.cached && is_judged,
        duration: judgement.duration,
        findings: judgement.findings,
        help: judgement.help,
        output: judgement.output,
        prompts: judgement.prompts,
        is_fragment: judgement.is_fragment,
        has_uncalled_main: judgement.has_uncalled_main,
        block: BlockId {
            document: cluster.material.number,
            index,
        },
    }
}
