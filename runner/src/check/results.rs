//! Turns a group's judgements on all its platforms into what is reported.

use crate::{
    Problem, Skip, Status, Verdict,
    execute::lists_visible_file,
    files::Checkout,
    judge::{Judgement, PlatformVerdicts, hints},
    plan::{AnalyzedDocument, BlockGroup, BlockNumber, PlatformPlan},
    report::BlockId,
};

/// What one group has to report.
#[derive(Debug, Default)]
pub(super) struct Results {
    pub(super) verdicts: Vec<Verdict>,
    pub(super) problems: Vec<Problem>,
    /// How many of the verdicts came with a warning of the compiler's.
    pub(super) warned: usize,
}

/// A group on one platform, once it has been judged.
struct JudgedPlan<'a> {
    plan: &'a PlatformPlan<'a>,
    verdicts: &'a PlatformVerdicts,
    /// Whether a block that was asked for is blocked. What blocks it is then reported too, even if that was
    /// not asked for, or the run would be green for nothing.
    shows_causes: bool,
}

/// `judged` has an entry for each of the group's plans.
pub(super) fn of_group(
    group: &BlockGroup,
    judged: &[PlatformVerdicts],
    checkout: &Checkout,
) -> Results {
    let mut results = Results::default();
    let mut platforms = Vec::new();
    for (plan, verdicts) in group.plans.iter().zip(judged) {
        let platform = JudgedPlan::new(plan, verdicts);
        results.problems.extend_from_slice(&verdicts.problems);
        if platform.shows_causes {
            results.problems.extend_from_slice(&plan.obstacles);
        }
        platforms.push(platform);
    }
    for &number in &group.blocks {
        results.add_block(group.document, number, &platforms, checkout);
    }
    results
}

impl<'a> JudgedPlan<'a> {
    fn new(plan: &'a PlatformPlan<'a>, verdicts: &'a PlatformVerdicts) -> Self {
        let mut shows_causes = false;
        for (number, judgement) in &verdicts.judgements {
            shows_causes |=
                judgement.status == Status::Skipped(Skip::Blocked) && plan.wanted.contains(number);
        }
        Self {
            plan,
            verdicts,
            shows_causes,
        }
    }

    /// A block's judgement here, if that is to be reported.
    fn reported(&self, number: BlockNumber) -> Option<&'a Judgement> {
        let judgement = self.verdicts.judgements.get(&number)?;
        let is_cause = self.shows_causes && judgement.is_failure();
        if self.plan.wanted.contains(&number) || is_cause {
            Some(judgement)
        } else {
            None
        }
    }
}

impl Results {
    pub(super) fn has_failed_block(&self) -> bool {
        self.verdicts.iter().any(Verdict::is_failure)
    }

    fn add_block(
        &mut self,
        document: &AnalyzedDocument,
        number: BlockNumber,
        platforms: &[JudgedPlan],
        checkout: &Checkout,
    ) {
        let block = document.block(number);
        let mut passes_on = Vec::new();
        let mut is_checked = false;
        for platform in platforms {
            let Some(judgement) = platform.reported(number) else {
                continue;
            };
            is_checked |= !judgement.is_skipped();
            if judgement.status == Status::Passed {
                passes_on.push(platform.plan.target.platform.name());
            }
        }
        if is_checked {
            self.problems
                .extend(unused_tests_warnings(document, number));
            self.problems
                .extend(missing_files_warnings(document, number, checkout));
        }

        for platform in platforms {
            let Some(mut judgement) = platform.reported(number).cloned() else {
                continue;
            };
            let target = platform.plan.target;
            for warning in &judgement.warnings {
                self.problems.push(
                    Problem::warning(block.location(), &warning.message)
                        .inside_at(warning.at.clone()),
                );
            }
            if !judgement.warnings.is_empty() {
                self.warned += 1;
            }
            if judgement.is_failure() {
                let dialect = document.document.context.dialect;
                hints::across_platforms(block, dialect, &target.triple, &passes_on, &mut judgement);
            }
            self.verdicts
                .push(verdict(document, number, target.platform.name(), judgement));
        }
    }
}

fn verdict(
    document: &AnalyzedDocument,
    number: BlockNumber,
    platform: &str,
    judgement: Judgement,
) -> Verdict {
    let block = document.block(number);
    let is_checked = !judgement.is_skipped();
    Verdict {
        location: block.location(),
        title: block.title.clone(),
        platform: platform.to_owned(),
        expect: block.expect,
        status: judgement.status,
        ran: judgement.ran && is_checked,
        cached: judgement.cached && is_checked,
        duration: judgement.duration,
        findings: judgement.findings,
        help: judgement.help,
        output: judgement.output,
        prompts: judgement.prompts,
        is_fragment: judgement.is_fragment,
        has_uncalled_main: judgement.has_uncalled_main,
        block: BlockId {
            document: document.number,
            index: number.0,
        },
    }
}

/// Warns of `#[test]` functions that a block holds but that are never run.
fn unused_tests_warnings(document: &AnalyzedDocument, number: BlockNumber) -> Vec<Problem> {
    let block = document.block(number);
    let mut warnings = Vec::new();
    for snippet in document.snippets(number) {
        if let Some(start) = snippet.shape.mentions.test
            && !block.directives.test_harness
        {
            let message = "`#[test]` functions are left out of this block; add `test_harness` to its fence to run them";
            let at = snippet.code.location(start..start + "#[test]".len());
            warnings.push(Problem::warning(block.location(), message).inside_at(at));
        }
    }
    warnings
}

/// Warns of each entry of a block's `files=` for which nothing is copied.
fn missing_files_warnings(
    document: &AnalyzedDocument,
    number: BlockNumber,
    checkout: &Checkout,
) -> Vec<Problem> {
    let block = document.block(number);
    let mut warnings = Vec::new();
    for name in block.directives.files.iter().flatten() {
        if !lists_visible_file(checkout, &document.folders_of(block), &name.text) {
            let message = format!(
                "`{}` names no visible file; hidden and git-ignored files are never copied",
                name.text
            );
            warnings
                .push(Problem::warning(block.location(), message).inside_at(Some(name.at.clone())));
        }
    }
    warnings
}
