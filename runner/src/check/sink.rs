//! Turns results, which come from any thread in any order, into one ordered stream of events.

use std::collections::{BTreeMap, HashSet};

use parking_lot::Mutex;

use super::results::Results;
use crate::{Event, Problem, Report, Severity};

/// Calls the observer with one event at a time, and builds the report from the same events.
pub(super) struct Sink<'a>(Mutex<State<'a>>);

struct State<'a> {
    observer: &'a mut (dyn FnMut(&Event) + Send),
    report: Report,
    /// A problem that several platforms or groups meet is reported once.
    reported: HashSet<Problem>,
    /// The results of groups that wait for an earlier one, by their numbers.
    waiting: BTreeMap<usize, Results>,
    /// The number of the group whose turn it is.
    next_group: usize,
    jobs_done: usize,
    jobs_planned: usize,
}

impl<'a> Sink<'a> {
    pub(super) fn new(observer: &'a mut (dyn FnMut(&Event) + Send)) -> Self {
        Self(Mutex::new(State {
            observer,
            report: Report::default(),
            reported: HashSet::new(),
            waiting: BTreeMap::new(),
            next_group: 0,
            jobs_done: 0,
            jobs_planned: 0,
        }))
    }

    /// Starts the progress, which will count up to so many jobs.
    pub(super) fn expect(&self, jobs: usize) {
        let mut state = self.0.lock();
        state.jobs_planned = jobs;
        state.show_progress();
    }

    /// Counts one more job as done.
    pub(super) fn advance(&self) {
        let mut state = self.0.lock();
        state.jobs_done += 1;
        state.show_progress();
    }

    /// Reports problems that belong to no group.
    pub(super) fn problems(&self, problems: Vec<Problem>) {
        self.0.lock().release(Results {
            problems,
            ..Results::default()
        });
    }

    /// Reports the results of the group with this number, once all earlier groups have been reported.
    pub(super) fn group(&self, number: usize, results: Results) {
        let state = &mut *self.0.lock();
        state.waiting.insert(number, results);
        while let Some(results) = state.waiting.remove(&state.next_group) {
            state.next_group += 1;
            state.release(results);
        }
    }

    /// Whether a block has failed or an error has been found, be that reported yet or not.
    pub(super) fn has_failure(&self) -> bool {
        let state = self.0.lock();
        let summary = &state.report.summary;
        summary.failed > 0
            || summary.errors > 0
            || state.waiting.values().any(Results::has_failed_block)
    }

    /// Reports what a stopped run has left waiting, and decides whether the run is green.
    pub(super) fn finish(self, deny_warnings: bool) -> Report {
        let mut state = self.0.into_inner();
        for results in std::mem::take(&mut state.waiting).into_values() {
            state.release(results);
        }
        let mut report = state.report;
        let has_denied_warning = deny_warnings && !report.problems.is_empty();
        report.summary.success =
            report.summary.failed == 0 && report.summary.errors == 0 && !has_denied_warning;
        report
    }
}

impl State<'_> {
    fn show_progress(&mut self) {
        (self.observer)(&Event::Progress {
            done: self.jobs_done,
            total: self.jobs_planned,
        });
    }

    fn release(&mut self, results: Results) {
        for problem in results.problems {
            if !self.reported.insert(problem.clone()) {
                continue;
            }
            if problem.severity == Severity::Error {
                self.report.summary.errors += 1;
            }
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
