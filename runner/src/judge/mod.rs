//! Compares what happened with what was expected. [`lane`] is the entry point.

mod build;
mod crash;
pub(crate) mod hints;
mod no_std;
mod places;
mod run;
mod transcript;

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use dtrun_document::markdown::transcript::PromptOutput;

use crate::{
    Error, Failure, Finding, Location, Problem, Skip, Status,
    execute::{Done, Outcome, Rejection},
    plan::{
        Admission, PlatformPlan, Unit,
        program::{Owner, Role},
    },
};

/// A verdict, before the platforms are compared.
#[derive(Debug, Clone)]
pub(crate) struct Judgement {
    pub(crate) status: Status,
    pub(crate) ran: bool,
    /// Whether it passed a run in which its `fn main` was never called.
    pub(crate) has_uncalled_main: bool,
    pub(crate) cached: bool,
    pub(crate) duration: Duration,
    pub(crate) findings: Vec<Finding>,
    pub(crate) help: Vec<String>,
    pub(crate) output: String,
    pub(crate) prompts: Vec<(Location, bool)>,
    pub(crate) warnings: Vec<Finding>,
    pub(crate) is_fragment: bool,
    /// The flag that grants what the sandbox refused it, if that is why it failed.
    pub(crate) missing_grant: Option<String>,
    /// What it showed wherever the document says what it should show, for `--bless`.
    pub(crate) seen: Vec<BlessCandidate>,
    /// A block in whose code its failure lies. If that block is broken, this one is only blocked.
    suspect: Option<usize>,
}

/// What a prompt, or the block itself, showed.
#[derive(Debug, Clone)]
pub(crate) struct BlessCandidate {
    /// `None` for an output fence.
    pub(crate) prompt: Option<usize>,
    pub(crate) shown: PromptOutput,
    /// The message, for a prompt that should panic.
    pub(crate) panic: Option<String>,
    pub(crate) is_right: bool,
}

impl Judgement {
    fn new(status: Status) -> Self {
        Self {
            status,
            ran: false,
            has_uncalled_main: false,
            cached: false,
            duration: Duration::ZERO,
            findings: Vec::new(),
            help: Vec::new(),
            output: String::new(),
            prompts: Vec::new(),
            warnings: Vec::new(),
            is_fragment: false,
            missing_grant: None,
            seen: Vec::new(),
            suspect: None,
        }
    }

    fn failed(failure: Failure, finding: Finding) -> Self {
        let mut judgement = Self::new(Status::Passed);
        judgement.fail(failure, finding);
        judgement
    }

    /// Adds a finding. The first gives the reason.
    fn fail(&mut self, failure: Failure, finding: Finding) {
        if !matches!(self.status, Status::Failed(_)) {
            self.status = Status::Failed(failure);
        }
        self.findings.push(finding);
    }

    /// Takes on another failure's findings, placing at `at` those that have no place.
    fn absorb(&mut self, other: Self, at: Option<&Location>) {
        let Status::Failed(failure) = other.status else {
            return;
        };
        self.help.extend(other.help);
        self.missing_grant = self.missing_grant.take().or(other.missing_grant);
        for finding in other.findings {
            self.fail(
                failure,
                Finding {
                    at: finding.at.or(at.cloned()),
                    ..finding
                },
            );
        }
    }

    /// Why the blocks that are built on this one cannot be judged, if they cannot.
    fn obstacle(&self) -> Option<Skip> {
        use Failure::{Compiled, Mismatch, NoCrash, NoWarning, WrongFailure};
        match self.status {
            Status::Passed
            | Status::Failed(Mismatch | NoWarning | NoCrash | Compiled | WrongFailure) => None,
            Status::Skipped(Skip::Dependency) => Some(Skip::Dependency),
            Status::Failed(_) | Status::Skipped(_) => Some(Skip::Blocked),
        }
    }
}

/// Where the judge gets more outcomes from, and leaves those worth keeping.
pub(crate) trait Outcomes {
    fn obtain(&self, unit: &Unit) -> Result<Done, Error>;
    fn keep(&self, unit: &Unit, outcome: &Outcome);
}

#[derive(Debug, Default)]
pub(crate) struct PlatformVerdicts {
    pub(crate) judgements: BTreeMap<usize, Judgement>,
    /// Faults in the configuration's own code.
    pub(crate) problems: Vec<Problem>,
}

/// The programs that end at a prompt, by block and prompt.
type Probes<'a> = HashMap<(usize, usize), (&'a Unit<'a>, &'a Done)>;

struct Judge<'a> {
    outcomes: &'a dyn Outcomes,
    probes: Probes<'a>,
    judged: PlatformVerdicts,
    blamed: Vec<Blame>,
}

/// A block that failed while it was being run for another's sake.
struct Blame {
    block: usize,
    /// The first block that it was being run for.
    dependent: usize,
    failure: Judgement,
}

/// Judges every case of a lane, given what came of each of its units.
pub(crate) fn lane(
    lane: &PlatformPlan,
    done: &[&Done],
    outcomes: &dyn Outcomes,
) -> Result<PlatformVerdicts, Error> {
    let (probes, units): (Vec<_>, Vec<_>) = lane
        .units
        .iter()
        .zip(done.iter().copied())
        .partition(|(unit, _)| unit.probe.is_some());
    let probes = probes.into_iter().filter_map(|(unit, done)| {
        if !done.is_cached {
            outcomes.keep(unit, &done.outcome);
        }
        Some(((unit.subjects().next()?.0, unit.probe?), (unit, done)))
    });
    let mut judge = Judge {
        outcomes,
        probes: probes.collect(),
        judged: PlatformVerdicts::default(),
        blamed: Vec::new(),
    };
    for (&index, admission) in &lane.cases {
        let judgement = match admission {
            Admission::Check | Admission::Emptied => continue,
            Admission::Skip(skip) => Judgement::new(Status::Skipped(*skip)),
            Admission::Invalid(finding) => Judgement::failed(Failure::Invalid, (**finding).clone()),
        };
        judge.judged.judgements.insert(index, judgement);
    }
    judge.units(&units)?;
    for blame in std::mem::take(&mut judge.blamed) {
        judge.settle(blame);
    }
    while units.iter().fold(false, |changed, (unit, _)| {
        judge.block_dependents(unit) | changed
    }) {}
    Ok(judge.judged)
}

impl Judge<'_> {
    fn record(&mut self, index: usize, mut judgement: Judgement, done: &Done, share: usize) {
        judgement.cached &= done.is_cached;
        judgement.duration += done.duration / u32::try_from(share).unwrap_or(u32::MAX);
        self.judged.judgements.insert(index, judgement);
    }

    /// A stage of a chain may need a later member to settle a type or use a name. Its members are then
    /// judged together with the next stage's.
    fn units(&mut self, units: &[(&Unit, &Done)]) -> Result<(), Error> {
        let mut first_waiting = None;
        for (at, &(mut unit, mut done)) in units.iter().enumerate() {
            let (widened, its_outcome);
            if let Some(first) = first_waiting.take() {
                self.keep_unless_run(unit, done);
                widened = unit.widened(first)?;
                its_outcome = self.outcomes.obtain(&widened)?;
                (unit, done) = (&widened, &its_outcome);
            }
            let has_later_stage = units
                .get(at + 1)
                .is_some_and(|(next, _)| next.is_later_stage);
            if has_later_stage && build::needs_later_code(&done.outcome) {
                self.keep_unless_run(unit, done);
                first_waiting = unit.subjects().next().map(|(index, _)| index);
            } else {
                self.unit(unit, done, None)?;
            }
        }
        Ok(())
    }

    /// Keeps an outcome that gives no verdicts. A run that nobody has judged may have failed by chance.
    fn keep_unless_run(&self, unit: &Unit, done: &Done) {
        if !done.is_cached && done.outcome.traces.is_empty() {
            self.outcomes.keep(unit, &done.outcome);
        }
    }

    /// `cut_off` is the broken member that this program was cut short of.
    fn unit(&mut self, unit: &Unit, done: &Done, cut_off: Option<usize>) -> Result<(), Error> {
        let count = unit.subjects().count();
        let mut is_worth_keeping = !done.is_cached;
        if let Some(rejection) = &done.outcome.rejection {
            self.rejected(unit, done, rejection, cut_off)?;
        } else if unit.parts.iter().any(|part| part.is_emptied) {
            for (index, _) in unit.subjects() {
                self.record(
                    index,
                    Judgement::new(Status::Skipped(Skip::Cfg)),
                    done,
                    count,
                );
            }
        } else {
            let runs = run::Runs::new(unit, &done.outcome);
            for (index, block) in unit.subjects() {
                let mut judgement = build::accepted(unit, &done.outcome, index, block);
                judgement.cached = true;
                if let Some((owner, failure)) =
                    runs.judge(index, block, &self.probes, &mut judgement)
                {
                    self.blame(unit, owner, failure);
                }
                is_worth_keeping &= unit.runs.is_empty() || judgement.status == Status::Passed;
                self.record(index, judgement, done, count);
            }
        }
        if is_worth_keeping {
            self.outcomes.keep(unit, &done.outcome);
        }
        Ok(())
    }

    fn blame(&mut self, unit: &Unit, owner: Owner, failure: Judgement) {
        match (owner.block(), failure.findings.first()) {
            (Some(block), _) => {
                let (dependent, _) = unit.subjects().next().expect("a program has a subject");
                self.blamed.push(Blame {
                    block,
                    dependent,
                    failure,
                });
            }
            (None, Some(finding)) => {
                let at = finding
                    .at
                    .clone()
                    .unwrap_or_else(crate::workspace::settings::unplaced);
                self.judged.problems.push(Problem::error(
                    at,
                    format!("the configuration's code is broken: {}", finding.message),
                ));
            }
            (None, None) => {}
        }
    }

    /// Fails the blamed block, unless it has been seen to run well without its dependent.
    fn settle(
        &mut self,
        Blame {
            block,
            dependent,
            mut failure,
        }: Blame,
    ) {
        let judgements = &mut self.judged.judgements;
        let Some(own) = judgements
            .get(&block)
            .filter(|own| own.status == Status::Passed)
        else {
            return;
        };
        if own.ran {
            failure.help.push("that code runs well without this block, so something here, such as an `impl`, changes what it does".into());
            judgements.insert(dependent, failure);
        } else {
            judgements.insert(block, failure);
        }
    }

    /// One subject takes the failure. Those after it are blocked, and those before it are built
    /// again without it.
    fn rejected(
        &mut self,
        unit: &Unit,
        done: &Done,
        rejection: &Rejection,
        cut_off: Option<usize>,
    ) -> Result<(), Error> {
        let subjects: Vec<_> = unit.subjects().collect();
        let culprit = build::culprit(unit, rejection);
        let at = match culprit {
            Some(owner) => subjects
                .iter()
                .position(|&(index, _)| Some(index) == owner.block())
                .unwrap_or(0),
            None => self.first_to_break(unit, subjects.len())?,
        };
        for &(index, _) in &subjects[at..] {
            self.record(
                index,
                Judgement::new(Status::Skipped(Skip::Blocked)),
                done,
                subjects.len(),
            );
        }
        let (index, block) = subjects[at];
        if culprit == Some(Owner::Config) {
            self.blame(
                unit,
                Owner::Config,
                build::not_compiling(unit, rejection, Owner::Config),
            );
            return Ok(());
        }
        let mut judgement = build::rejected(unit, rejection, index, block);
        judgement.cached = true;
        // A type that only the missing member would have settled is no fault of this one.
        let lacks_type = cut_off.filter(|_| build::only_lacks_types(rejection));
        judgement.suspect = culprit
            .and_then(Owner::block)
            .filter(|&other| other != index)
            .or(lacks_type);
        self.record(index, judgement, done, 1);
        if at > 0 {
            let shorter = unit.truncated(at)?;
            self.unit(
                &shorter,
                &self.outcomes.obtain(&shorter)?,
                cut_off.or(Some(index)),
            )?;
        }
        Ok(())
    }

    /// For a failure that points nowhere, such as the linker's: found by halving.
    fn first_to_break(&self, unit: &Unit, count: usize) -> Result<usize, Error> {
        let (mut sound, mut broken) = (0, count);
        while broken - sound > 1 {
            let middle = usize::midpoint(sound, broken);
            let builds = self
                .outcomes
                .obtain(&unit.truncated(middle)?)?
                .outcome
                .rejection
                .is_none();
            *if builds { &mut sound } else { &mut broken } = middle;
        }
        Ok(sound)
    }

    /// Skips each subject that is built on something broken. Gives whether it changed any.
    fn block_dependents(&mut self, unit: &Unit) -> bool {
        let judgements = &mut self.judged.judgements;
        let (mut obstacle, mut changed) = (None, false);
        for part in unit.parts.iter().filter(|part| part.role != Role::Items) {
            let Some((index, own)) = part
                .owner()
                .block()
                .and_then(|index| Some((index, judgements.get(&index)?)))
            else {
                continue;
            };
            let suspect = own
                .suspect
                .and_then(|other| judgements.get(&other)?.obstacle());
            let skip = obstacle.or(suspect).filter(|_| part.role == Role::Subject);
            // A member that is only held up by a later one must not block that one in turn.
            if skip.is_none() {
                obstacle = obstacle.or(own.obstacle());
            }
            if let Some(skip) = skip.filter(|&skip| own.status != Status::Skipped(skip)) {
                judgements.insert(
                    index,
                    Judgement {
                        suspect: own.suspect,
                        ..Judgement::new(Status::Skipped(skip))
                    },
                );
                changed = true;
            }
        }
        changed
    }
}
