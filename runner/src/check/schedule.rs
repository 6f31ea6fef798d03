//! Hands the planned jobs to the executor, and has each group judged as soon as it has all its outcomes.

use std::{collections::HashMap, ops::Range, sync::Arc};

use dtrun_sandbox::Cancel;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::{
    audit,
    inspect::{self, Inspector},
    results,
    sink::Sink,
};
use crate::{
    Error,
    execute::{CachePlace, Executor, Task},
    job::{Job, TimedOutcome},
    judge::{self, Decision, Executed, PlatformVerdicts},
    plan::{BlockGroup, PlannedJob, PlatformPlan},
    workspace::collect::Collection,
};

/// What stands between the stages while blocks are being checked.
pub(super) struct Scheduler<'a, 'observer> {
    pub(super) collection: &'a Collection,
    pub(super) groups: &'a [BlockGroup<'a>],
    pub(super) executor: &'a Executor<'a>,
    pub(super) sink: &'a Sink<'observer>,
    /// What to cancel at the first failure, if the run is to stop there.
    pub(super) stop_at_failure: Option<&'a Cancel>,
    pub(super) inspector: Inspector<'a>,
}

/// The planned jobs of the whole run. A task's id is its place among them.
struct Agenda {
    tasks: Vec<Task>,
    /// For each group, the ids of its tasks, in the order of its plans and their jobs.
    ids: Vec<Range<usize>>,
    /// The outcomes so far of each group that still lacks some.
    arrived: Mutex<HashMap<usize, Vec<Arrival>>>,
}

struct Arrival {
    id: usize,
    timed: TimedOutcome,
}

/// A job that the judge has asked for, once it has been executed.
struct Further {
    task: Task,
    timed: TimedOutcome,
}

impl Scheduler<'_, '_> {
    /// Returns when every group has been reported.
    pub(super) fn run(&self) -> Result<(), Error> {
        let agenda = self.agenda()?;
        self.sink.expect(agenda.tasks.len());
        for (group, ids) in agenda.ids.iter().enumerate() {
            if ids.is_empty() {
                self.finish_group(group, &[], &[])?;
            }
        }
        self.executor.run_all(&agenda.tasks, &|task, timed| {
            self.arrive(&agenda, Arrival { id: task.id, timed })
        })
    }

    fn agenda(&self) -> Result<Agenda, Error> {
        let mut planned = Vec::new();
        let mut ids = Vec::new();
        for group in self.groups {
            let start = planned.len();
            for plan in &group.plans {
                planned.extend(&plan.jobs);
            }
            ids.push(start..planned.len());
        }
        let tasks = planned
            .par_iter()
            .enumerate()
            .map(|(id, planned)| self.task(id, planned.job.clone(), planned));
        Ok(Agenda {
            tasks: tasks.collect::<Result<_, _>>()?,
            ids,
            arrived: Mutex::default(),
        })
    }

    /// A task for `job`, which is that of `planned` or is for the same document.
    fn task(&self, id: usize, job: Arc<Job>, planned: &PlannedJob) -> Result<Task, Error> {
        let selected = &self.collection.documents[planned.document.number];
        let file = &selected.document.file.path;
        let cache = selected
            .package_context
            .cache
            .as_ref()
            .map(|store| CachePlace { store, file });
        Task::new(
            id,
            job,
            planned.first_subject().block.fence.at.clone(),
            cache,
        )
    }

    /// Takes one outcome. If it is the last of its group's, the group is judged on this thread.
    fn arrive(&self, agenda: &Agenda, arrival: Arrival) -> Result<(), Error> {
        self.sink.advance();
        let group = agenda.ids.partition_point(|ids| ids.end <= arrival.id);
        let ids = agenda.ids[group].clone();

        let mut arrived = agenda.arrived.lock();
        let mut arrivals = arrived.remove(&group).unwrap_or_default();
        arrivals.push(arrival);
        if arrivals.len() < ids.len() {
            arrived.insert(group, arrivals);
            return Ok(());
        }
        drop(arrived);

        arrivals.sort_by_key(|arrival| arrival.id);
        self.finish_group(group, &agenda.tasks[ids], &arrivals)
    }

    /// Judges and reports the group with this number, given all its tasks and their outcomes.
    fn finish_group(
        &self,
        number: usize,
        tasks: &[Task],
        arrivals: &[Arrival],
    ) -> Result<(), Error> {
        let group = &self.groups[number];
        let mut judged = Vec::new();
        let mut start = 0;
        for plan in &group.plans {
            let own = start..start + plan.jobs.len();
            start = own.end;
            judged.push(self.judge(plan, &tasks[own.clone()], &arrivals[own])?);
        }
        inspect::each_block(group, &judged, self.inspector);

        let checkout = &self.collection.documents[group.document.number]
            .package_context
            .checkout;
        let results = results::of_group(group, &judged, checkout);
        audit::require_evidence(group, &results)?;
        if let Some(stop) = self.stop_at_failure
            && results.has_failed_block()
        {
            stop.cancel();
        }
        self.sink.group(number, results);
        Ok(())
    }

    /// Calls the judge, and executes the jobs that it asks for, until it decides.
    fn judge(
        &self,
        plan: &PlatformPlan,
        tasks: &[Task],
        arrivals: &[Arrival],
    ) -> Result<PlatformVerdicts, Error> {
        let mut further: Vec<Further> = Vec::new();
        loop {
            let mut all_tasks: Vec<&Task> = tasks.iter().collect();
            let mut executed = Vec::new();
            for (task, arrival) in tasks.iter().zip(arrivals) {
                executed.push(Executed {
                    job: &task.job,
                    timed: &arrival.timed,
                });
            }
            for Further { task, timed } in &further {
                all_tasks.push(task);
                executed.push(Executed {
                    job: &task.job,
                    timed,
                });
            }

            match judge::judge(plan, &executed) {
                Decision::Verdicts(verdicts) => {
                    for &number in &verdicts.worth_keeping {
                        self.executor
                            .keep(all_tasks[number], executed[number].timed);
                    }
                    return Ok(verdicts);
                }
                Decision::NeedsJobs(jobs) => {
                    let done = jobs
                        .into_par_iter()
                        .map(|job| self.execute_further(job, plan, tasks[0].id));
                    further.extend(done.collect::<Result<Vec<_>, _>>()?);
                }
            }
        }
    }

    /// Such a job is on no agenda, so it borrows the `id` and the place of its plan's first.
    fn execute_further(
        &self,
        job: Arc<Job>,
        plan: &PlatformPlan,
        id: usize,
    ) -> Result<Further, Error> {
        let task = self.task(id, job, &plan.jobs[0])?;
        Ok(Further {
            timed: self.executor.run_one(&task)?,
            task,
        })
    }
}
