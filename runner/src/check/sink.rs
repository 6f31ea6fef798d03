//! Turns results, which come from any thread in any order, into one ordered stream of events.

use std::{
    collections::{BTreeMap, HashSet},
    sync::{Mutex, MutexGuard, PoisonError},
};

use crate::{Error, Event, Problem, Report, Severity, Status, Verdict};

/// What one cluster has to report.
#[derive(Debug, Default)]
pub(super) struct Results {
    pub(super) verdicts: Vec<Verdict>,
    pub(super) problems: Vec<Problem>,
    /// How many of the verdicts came with a warning of the compiler's.
    pub(super) warned: usize,
}

pub(super) struct Sink<'a>(Mutex<State<'a>>);

struct State<'a> {
    observer: &'a mut (dyn FnMut(&Event) + Send),
    report: Report,
    /// A problem that several platforms meet is reported once.
    seen: HashSet<Problem>,
    /// Clusters that wait for an earlier one.
    waiting: BTreeMap<usize, Results>,
    next: usize,
    done: usize,
    total: usize,
}

impl State<'_> {
    fn release(&mut self, results: Results) {
        for problem in results
            .problems
            .into_iter()
            .filter(|problem| self.seen.insert(problem.clone()))
        {
            self.report.summary.errors += usize::from(problem.severity == Severity::Error);
            (self.observer)(&Event::Problem(&problem));
            self.report.problems.push(problem);
        }
        self.report.summary.warnings += results.warned;
        for verdict in results.verdicts {
            self.report.summary.count(&verdict);
            (self.observer)(&Event::Verdict(&verdict));
            self.report.verdicts.push(verdict);
        }
    }
}

impl<'a> Sink<'a> {
    pub(super) fn new(observer: &'a mut (dyn FnMut(&Event) + Send)) -> Self {
        Self(Mutex::new(State {
            observer,
            report: Report::default(),
            seen: HashSet::new(),
            waiting: BTreeMap::new(),
            next: 0,
            done: 0,
            total: 0,
        }))
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn expect(&self, total: usize) {
        let mut state = self.state();
        state.total = total;
        (state.observer)(&Event::Progress { done: 0, total });
    }

    pub(super) fn advance(&self) {
        let mut state = self.state();
        state.done += 1;
        let progress = Event::Progress {
            done: state.done,
            total: state.total,
        };
        (state.observer)(&progress);
    }

    pub(super) fn problems(&self, problems: Vec<Problem>) {
        self.state().release(Results {
            problems,
            ..Results::default()
        });
    }

    pub(super) fn cluster(&self, number: usize, results: Results) {
        let state = &mut *self.state();
        state.waiting.insert(number, results);
        while let Some(results) = state.waiting.remove(&state.next) {
            state.next += 1;
            state.release(results);
        }
    }

    /// Whether a block has failed or an error has been found, reported yet or not.
    pub(super) fn has_failure(&self) -> bool {
        let state = self.state();
        let mut waiting = state.waiting.values().flat_map(|results| &results.verdicts);
        state.report.summary.failed + state.report.summary.errors > 0
            || waiting.any(|verdict| matches!(verdict.status, Status::Failed(_)))
    }

    /// Reports what a stopped run left waiting, then the summary, once `complete` has added to it.
    pub(super) fn finish(
        &self,
        complete: impl FnOnce(&mut Report) -> Result<(), Error>,
        deny_warnings: bool,
    ) -> Result<Report, Error> {
        let state = &mut *self.state();
        for results in std::mem::take(&mut state.waiting).into_values() {
            state.release(results);
        }
        let Report {
            summary, problems, ..
        } = &mut state.report;
        summary.success =
            summary.failed == 0 && summary.errors == 0 && (!deny_warnings || problems.is_empty());
        complete(&mut state.report)?;
        (state.observer)(&Event::Summary(&state.report.summary));
        Ok(std::mem::take(&mut state.report))
    }
}
