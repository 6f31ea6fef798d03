//! What each command does. Each gives whether it succeeded.

use std::{
    collections::HashSet,
    sync::{Mutex, PoisonError},
};

use dtrun_document::text::counted;

use super::{Session, args::Format, console::inline, reporter::status_line};
use crate::{
    Config, Error, Event, Problem, Report, Severity,
    check::JudgedBlock,
    rewrite::{self, Applied, Change, Proposal, Rewrite},
    workspace::{
        collect::{self, Collection, SelectedDocument},
        project::Project,
    },
};

/// Ignoring a block can expose a failure in one that it blocked, so `adopt` goes round again.
const MOST_ADOPT_ROUNDS: usize = 50;

pub(super) fn check(session: &Session) -> Result<bool, Error> {
    let mut reporter = session.reporter();
    let report = crate::commands::run(
        &session.config,
        session.cancel,
        &mut |event| reporter.event(event),
        &|_| {},
    );
    session.console.hide_progress();
    let report = report?;
    reporter.write_files(&report)?;
    Ok(report.is_success())
}

/// Makes a silent run, and applies the rewrites that `propose` derives from it.
fn check_and_rewrite(
    session: &Session,
    propose: fn(&JudgedBlock) -> Proposal,
) -> Result<(Report, Applied), Error> {
    let (mut reporter, proposal) = (session.reporter(), Mutex::new(Proposal::default()));
    let mut show_progress = |event: &Event| {
        if matches!(event, Event::Activity(_) | Event::Progress { .. }) {
            reporter.event(event);
        }
    };
    let inspect = |judged: &JudgedBlock| {
        proposal
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .append(propose(judged));
    };
    let report = crate::commands::run(
        &Config {
            fail_fast: false,
            ..session.config.clone()
        },
        session.cancel,
        &mut show_progress,
        &inspect,
    );
    session.console.hide_progress();
    let report = report?;
    let Proposal { rewrites, mut left } = proposal
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner);
    let mut applied = rewrite::apply(&rewrites)?;
    applied.refused.append(&mut left);
    applied
        .refused
        .sort_by_key(|problem| (problem.location.file.clone(), problem.location.line));
    Ok((report, applied))
}

fn tell(session: &Session, verb: &str, applied: &Applied) {
    for (at, change) in applied.done.iter().filter(|_| !session.cli.output.quiet) {
        let words = if let Change::Info(info) = change {
            format!(" as ```{info}")
        } else {
            String::new()
        };
        session.console.say(&status_line(
            verb,
            &inline(format_args!("{}:{}{words}", at.file.display(), at.line)),
        ));
    }
    report_problems(session, &applied.refused);
}

/// Reports each problem once.
fn report_problems(session: &Session, problems: &[Problem]) {
    let (mut reporter, mut seen) = (session.reporter(), HashSet::new());
    for problem in problems {
        if seen.insert(problem) {
            reporter.event(&Event::Problem(problem));
        }
    }
}

/// Whether a command succeeds in spite of these problems, by the rule of a run.
fn are_harmless(session: &Session, problems: &[Problem]) -> bool {
    problems
        .iter()
        .all(|problem| problem.severity == Severity::Warning && !session.config.deny_warnings)
}

/// Reports a run that was made silently, and changed nothing.
fn replay(session: &Session, report: &Report) -> Result<bool, Error> {
    let mut reporter = session.reporter();
    let events = report
        .problems
        .iter()
        .map(Event::Problem)
        .chain(report.verdicts.iter().map(Event::Verdict));
    events
        .chain([Event::Summary(&report.summary)])
        .for_each(|event| reporter.event(&event));
    reporter.write_files(report)?;
    Ok(report.is_success())
}

pub(super) fn bless(session: &Session) -> Result<bool, Error> {
    let (report, applied) = check_and_rewrite(session, rewrite::bless::propose)?;
    tell(session, "Blessed", &applied);
    if applied.done.is_empty() {
        replay(session, &report)
    } else {
        check(session)
    }
}

pub(super) fn adopt(session: &Session) -> Result<bool, Error> {
    for _ in 0..MOST_ADOPT_ROUNDS {
        let (report, mut applied) = check_and_rewrite(session, rewrite::adopt::propose)?;
        if applied.done.is_empty() {
            tell(session, "Marked", &applied);
            return replay(session, &report);
        }
        applied.refused.clear();
        tell(session, "Marked", &applied);
    }
    check(session)
}

fn with_collection<T: Send>(
    session: &Session,
    work: impl FnOnce(&Project, &Collection) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    crate::commands::with_project(&session.config, session.cancel, |project| {
        let collection = collect::collect(project, &|activity| {
            session.console.show_progress(&inline(activity), None);
        });
        session.console.hide_progress();
        work(project, &collection?)
    })
}

pub(super) fn list(session: &Session) -> Result<bool, Error> {
    with_collection(session, |_, collection| {
        let mut seen = HashSet::new();
        let blocks = collection
            .entries
            .iter()
            .flat_map(SelectedDocument::wanted_blocks);
        // A doc comment that differs between platforms is still one block.
        for block in blocks.filter(|block| {
            seen.insert((
                &block.fence.at.file.path,
                block.fence.at.offset,
                &block.title,
                block.code.as_str(),
            ))
        }) {
            let (file, line) = (&block.fence.at.file.shown, block.fence.at.line());
            if session.cli.output.message_format == Format::Json {
                session.console.out(&super::reporter::json::listed(block));
            } else {
                session.console.out_text(&inline(format_args!(
                    "{}:{line}: {} {}",
                    file.display(),
                    block.expect,
                    block.title
                )));
            }
        }
        report_problems(session, &collection.problems);
        Ok(are_harmless(session, &collection.problems))
    })
}

pub(super) fn format(session: &Session, only_check: bool) -> Result<bool, Error> {
    let (proposal, mut problems) = with_collection(session, |project, collection| {
        Ok((
            rewrite::format::propose(project, collection)?,
            collection.problems.clone(),
        ))
    })?;
    let Proposal { rewrites, mut left } = proposal;
    problems.append(&mut left);
    report_problems(session, &problems);
    let applied = if only_check {
        rewrite::preview(&rewrites)
    } else {
        rewrite::apply(&rewrites)?
    };
    let is_sound = are_harmless(session, &problems) && are_harmless(session, &applied.refused);
    if !only_check {
        tell(session, "Formatted", &applied);
        return Ok(is_sound);
    }

    let possible: HashSet<_> = applied.done.into_iter().map(|(at, _)| at).collect();
    let mut unformatted = applied.refused;
    for Rewrite { fence, change } in &rewrites {
        let at = fence.at.rest_of_line();
        if let (Change::Body(body), true) = (change, possible.contains(&at)) {
            let message = format!(
                "this block is not formatted\n{}",
                dtrun_document::matcher::diff(fence.body.as_str(), body)
            );
            unformatted.push(Problem::error(at, message));
        }
    }
    report_problems(session, &unformatted);
    if !possible.is_empty() {
        session.console.say(&status_line(
            "Summary",
            &format!(
                "`dtrun fmt` would change {}",
                counted(possible.len(), "block")
            ),
        ));
    }
    Ok(is_sound && possible.is_empty())
}

pub(super) fn clean(session: &Session) -> Result<bool, Error> {
    let store = crate::commands::with_project(&session.config, session.cancel, |project| {
        Ok(project.cache(
            project
                .own_workspace()
                .map(|workspace| workspace.target_dir.as_path()),
        ))
    })?;
    if let Some(store) = store {
        let count = store.clear().map_err(Error::io(&store.0))?;
        if !session.cli.output.quiet {
            session.console.say(&status_line(
                "Removed",
                &inline(format_args!(
                    "{} from {}",
                    counted(count, "file"),
                    store.0.display()
                )),
            ));
        }
    }
    Ok(true)
}
