//! The fourth stage: compares what happened with what was expected. [`judge`] is the entry point.
//!
//! Judging is a pure function. Where it needs a further program to be built, such as a chain without its
//! broken member, it gives that job back, and is called again when the outcome is there.

mod blocking;
mod build;
mod crash;
mod culprit;
mod evidence;
pub(crate) mod hints;
mod judgement;
mod no_std;
mod observed;
mod refusal;
mod run;
#[cfg(test)]
mod tests;
mod transcript;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

pub(crate) use self::judgement::{BlessCandidate, Judgement};
use self::{
    blocking::Blame,
    evidence::{Evidence, Probes},
    observed::Runs,
};
use crate::{
    Failure, Location, Problem, Skip, Status,
    files::Digest,
    job::{Job, Rejection, TimedOutcome},
    plan::{Admission, BlockNumber, Owner, PlannedJob, PlatformPlan},
};

/// A job that has been executed.
#[derive(Clone, Copy)]
pub(crate) struct Executed<'a> {
    pub(crate) job: &'a Job,
    pub(crate) timed: &'a TimedOutcome,
}

/// What the judge makes of the outcomes so far.
pub(crate) enum Decision {
    Verdicts(PlatformVerdicts),
    /// It can only decide once these have been executed too.
    NeedsJobs(Vec<Arc<Job>>),
}

/// What became of a group of blocks on one platform.
#[derive(Debug, Default)]
pub(crate) struct PlatformVerdicts {
    pub(crate) judgements: BTreeMap<BlockNumber, Judgement>,
    /// Faults in the configuration's own code.
    pub(crate) problems: Vec<Problem>,
    /// The numbers of the executed jobs that may be cached. A run that has failed may have done so by
    /// chance, and is made again next time.
    pub(crate) worth_keeping: Vec<usize>,
}

/// The state of one call of [`judge`].
struct Judge<'a> {
    executed: &'a [Executed<'a>],
    /// The number among those of each job that an earlier call asked for.
    further: HashMap<Digest, usize>,
    /// The jobs that this call asks for.
    needed: BTreeMap<Digest, Arc<Job>>,
    probes: Probes<'a>,
    verdicts: PlatformVerdicts,
    blames: Vec<Blame>,
}

/// `executed` has the plan's own jobs in their order, and then those that earlier calls have asked for.
pub(crate) fn judge(plan: &PlatformPlan, executed: &[Executed]) -> Decision {
    let mut judge = Judge {
        executed,
        further: HashMap::new(),
        needed: BTreeMap::new(),
        probes: Probes::default(),
        verdicts: PlatformVerdicts::default(),
        blames: Vec::new(),
    };
    for (number, further) in executed.iter().enumerate().skip(plan.jobs.len()) {
        judge.further.insert(Digest::of_value(further.job), number);
    }
    for (&block, admission) in &plan.admissions {
        judge.admission(block, admission);
    }

    let mut programs = Vec::new();
    for (number, planned) in plan.jobs.iter().enumerate() {
        let evidence = Evidence {
            planned,
            timed: executed[number].timed,
            number,
        };
        match planned.probe {
            Some(prompt) => {
                judge.probes.insert(
                    Owner::Prompt {
                        block: planned.first_subject().number,
                        prompt,
                    },
                    evidence,
                );
                judge.verdicts.worth_keeping.push(number);
            }
            None => programs.push(evidence),
        }
    }
    for segments in programs.chunk_by(|_, next| next.planned.is_later_segment) {
        judge.segments(segments);
    }

    if !judge.needed.is_empty() {
        return Decision::NeedsJobs(judge.needed.into_values().collect());
    }
    let programs: Vec<_> = programs.iter().map(|evidence| evidence.planned).collect();
    blocking::settle(&mut judge.verdicts.judgements, judge.blames, &programs);
    Decision::Verdicts(judge.verdicts)
}

impl<'a> Judge<'a> {
    /// Gives its verdict to a block that needs no job.
    fn admission(&mut self, block: BlockNumber, admission: &Admission) {
        let judgement = match admission {
            Admission::Check | Admission::Emptied => return,
            Admission::Skip(skip) => Judgement::skipped(*skip),
            Admission::Invalid(finding) => Judgement::failed(Failure::Invalid, (**finding).clone()),
        };
        self.verdicts.judgements.insert(block, judgement);
    }

    /// The outcome of a job that is not in the plan. If it is not there yet, it is asked for.
    fn further<'p>(&mut self, planned: &'p PlannedJob<'p>) -> Option<Evidence<'p>>
    where
        'a: 'p,
    {
        let digest = Digest::of_value(&planned.job);
        let Some(&number) = self.further.get(&digest) else {
            self.needed.insert(digest, planned.job.clone());
            return None;
        };
        Some(Evidence {
            planned,
            timed: self.executed[number].timed,
            number,
        })
    }

    /// Judges the segments of one scope's program. Mostly there is only one. A segment may need a later member
    /// to settle a type or use a name, and its members are then judged together with the next segment's.
    fn segments(&mut self, segments: &[Evidence]) {
        let mut first_waiting = None;
        for (position, &segment) in segments.iter().enumerate() {
            let widened;
            let mut evidence = segment;
            if let Some(first) = first_waiting.take() {
                self.set_aside(segment);
                widened = segment.planned.widened(first);
                let Some(further) = self.further(&widened) else {
                    return;
                };
                evidence = further;
            }

            if position + 1 < segments.len() && culprit::needs_later_code(evidence.outcome()) {
                self.set_aside(evidence);
                first_waiting = Some(evidence.planned.first_subject().number);
            } else {
                self.program(evidence, None);
            }
        }
    }

    /// Notes an outcome that gives no verdicts. If it has runs, nobody has seen whether they passed.
    fn set_aside(&mut self, evidence: Evidence) {
        if evidence.outcome().traces.is_empty() {
            self.verdicts.worth_keeping.push(evidence.number);
        }
    }

    /// Judges the subjects of one program. `cut_off` is the broken member that it was cut short of.
    fn program(&mut self, evidence: Evidence, cut_off: Option<BlockNumber>) {
        let mut has_failed_run = false;
        if let Some(rejection) = &evidence.outcome().rejection {
            self.rejected(evidence, rejection, cut_off);
        } else {
            let all_pass = self.built(evidence);
            has_failed_run = !all_pass && !evidence.job().runs.is_empty();
        }
        if !has_failed_run {
            self.verdicts.worth_keeping.push(evidence.number);
        }
    }

    /// Judges the subjects of a program that has built, and gives whether all of them pass.
    fn built(&mut self, evidence: Evidence) -> bool {
        let planned = evidence.planned;
        let count = planned.subjects().count();
        let is_emptied = planned.parts.iter().any(|part| part.is_emptied);
        let runs = Runs::new(evidence);
        let mut all_pass = true;
        for subject in planned.subjects() {
            let mut judgement = Judgement::skipped(Skip::Cfg);
            if !is_emptied {
                judgement = build::accepted(evidence, subject);
                judgement.cached = evidence.timed.is_cached;
                if let Some(fault) = run::judge(&runs, subject, &self.probes, &mut judgement) {
                    self.blame(planned, fault.owner, fault.failure);
                }
            }
            all_pass &= judgement.status == Status::Passed;
            judgement.duration += evidence.share_of_time(count);
            self.verdicts.judgements.insert(subject.number, judgement);
        }
        all_pass
    }

    /// One subject takes the failure. Those after it are blocked, and those before it are built again
    /// without it.
    fn rejected(
        &mut self,
        evidence: Evidence,
        rejection: &Rejection,
        cut_off: Option<BlockNumber>,
    ) {
        let subjects: Vec<_> = evidence.planned.subjects().collect();
        let culprit = culprit::find(evidence);
        let position = match culprit {
            // An error in code that the subjects are built on falls to the first of them.
            Some(owner) => subjects
                .iter()
                .position(|own| Some(own.number) == owner.block())
                .unwrap_or(0),
            None => match self.first_to_break(evidence.planned, subjects.len()) {
                Some(position) => position,
                None => return,
            },
        };
        for subject in &subjects[position..] {
            let mut blocked = Judgement::skipped(Skip::Blocked);
            blocked.duration = evidence.share_of_time(subjects.len());
            self.verdicts.judgements.insert(subject.number, blocked);
        }
        if culprit == Some(Owner::Config) {
            self.blame(
                evidence.planned,
                Owner::Config,
                build::not_compiling(evidence, rejection, None),
            );
            return;
        }

        let subject = subjects[position];
        let mut judgement = build::rejected(evidence, rejection, subject);
        judgement.cached = evidence.timed.is_cached;
        judgement.duration = evidence.timed.duration;
        judgement.suspect = match culprit.and_then(Owner::block) {
            Some(other) if other != subject.number => Some(other),
            // A type that only the missing member would have settled is no fault of this one.
            _ if culprit::only_lacks_types(evidence.outcome()) => cut_off,
            _ => None,
        };
        self.verdicts.judgements.insert(subject.number, judgement);

        if position > 0 {
            let shorter = evidence.planned.truncated(position);
            if let Some(further) = self.further(&shorter) {
                self.program(further, cut_off.or(Some(subject.number)));
            }
        }
    }

    /// Finds by halving which of `count` subjects causes a failure that points nowhere, such as the linker's.
    /// Gives `None` while it waits for an outcome.
    fn first_to_break(&mut self, planned: &PlannedJob, count: usize) -> Option<usize> {
        let mut sound = 0;
        let mut broken = count;
        while broken - sound > 1 {
            let middle = usize::midpoint(sound, broken);
            if self
                .further(&planned.truncated(middle))?
                .outcome()
                .rejection
                .is_none()
            {
                sound = middle;
            } else {
                broken = middle;
            }
        }
        Some(sound)
    }

    /// Notes that code which a program is only built on has failed in it.
    fn blame(&mut self, planned: &PlannedJob, owner: Owner, failure: Judgement) {
        if let Some(block) = owner.block() {
            self.blames.push(Blame {
                block,
                dependent: planned.first_subject().number,
                failure,
            });
        } else if let Some(finding) = failure.findings.first() {
            // Code that a caller of the library passed in is in no file.
            let at = finding
                .at
                .clone()
                .unwrap_or_else(|| Location::start_of(crate::config::FILE_NAME));
            let message = format!("the configuration's code is broken: {}", finding.message);
            self.verdicts.problems.push(Problem::error(at, message));
        }
    }
}
