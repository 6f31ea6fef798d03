//! `--bless`: rewrites wrong expected text to what every platform showed.

use dtrun_document::{
    markdown::{
        Block, Fence, is_hidden,
        transcript::{self, Expected, ExpectedFailure, Transcript, is_comment},
    },
    matcher,
    text::MappedText,
};

use super::{Change, Proposal, Rewrite};
use crate::{
    Failure, Location, Problem, Status,
    check::JudgedBlock,
    judge::{BlessCandidate, Judgement},
};

/// Why wrong expected text is left as it is.
#[derive(Clone, Copy)]
enum Obstacle {
    PlatformsDiffer,
    Indented,
    LooksLikeWildcard,
    Unwritable,
    HoldsOtherText,
}

impl Obstacle {
    fn warning(self, at: Location) -> Problem {
        let why = match self {
            Self::PlatformsDiffer => {
                "the platforms do not all show the same; write a wildcard for what differs"
            }
            Self::Indented => {
                "the output starts with an indented line, which would continue the prompt; \
                 print a line before it, or use a plain block with a `doctest:output` fence"
            }
            Self::LooksLikeWildcard => {
                "the output holds `...` or `[..]`, which would be a wildcard here; if that will do, write it yourself"
            }
            Self::Unwritable => {
                "the output holds a control character, or a line that would be read as a fence, prompt or failure"
            }
            Self::HoldsOtherText => {
                "it holds a hidden line, a remark or a mistyped prompt, which would be lost"
            }
        };
        Problem::warning(at, format!("`--bless` leaves this text, because {why}"))
    }
}

pub(crate) fn propose(judged: &JudgedBlock) -> Proposal {
    let mut seen = Vec::new();
    let mut platforms = 0;
    for platform in &judged.platforms {
        let judgement = platform.judgement;
        if platform.is_wanted && (!judgement.seen.is_empty() || is_cut_short(judgement)) {
            seen.extend(&judgement.seen);
            platforms += 1;
        }
    }
    let block = judged.block;
    let mut proposal = Proposal::default();
    if let Some(fence) = &block.output {
        match output(fence, &seen, platforms) {
            Ok(rewrite) => proposal.rewrites.extend(rewrite),
            Err(obstacle) => proposal
                .left
                .push(obstacle.warning(fence.at.rest_of_line())),
        }
    } else if let Some(transcript) = block.valid_transcript() {
        proposal = prompts(block, transcript, &seen, platforms);
    }
    proposal
}

/// A platform that stopped short has not said what it would show.
fn is_cut_short(judgement: &Judgement) -> bool {
    let Status::Failed(failure) = judgement.status else {
        return false;
    };
    !matches!(
        failure,
        Failure::Mismatch | Failure::WrongFailure | Failure::NoCrash | Failure::Compiled
    )
}

/// `platforms` is how many must have shown the output for it to be blessed.
fn output(
    fence: &Fence,
    seen: &[&BlessCandidate],
    platforms: usize,
) -> Result<Option<Rewrite>, Obstacle> {
    let Some(wrong) = seen.iter().find(|seen| !seen.is_right) else {
        return Ok(None);
    };
    let (old, printed) = (fence.body.as_str(), &wrong.shown.printed);
    let mended = matcher::mend_output(old, printed);
    if !can_be_written(&mended) {
        return Err(Obstacle::Unwritable);
    }
    if matcher::mending_output_adds_wildcard(old, printed) {
        return Err(Obstacle::LooksLikeWildcard);
    }
    if seen.len() < platforms
        || !seen
            .iter()
            .all(|seen| matcher::output_matches(&mended, &seen.shown.printed))
    {
        return Err(Obstacle::PlatformsDiffer);
    }
    let body = mended.lines().flat_map(|line| [line, "\n"]).collect();
    Ok(Some(Rewrite {
        fence: fence.clone(),
        change: Change::Body(body),
    }))
}

/// `platforms` is how many must have shown a prompt for it to be blessed.
fn prompts(
    block: &Block,
    old: &Transcript,
    seen: &[&BlessCandidate],
    platforms: usize,
) -> Proposal {
    let mut proposal = Proposal::default();
    let mut lines: Vec<_> = block
        .fence
        .body
        .as_str()
        .lines()
        .map(str::to_owned)
        .collect();
    let mut by_prompt = vec![Vec::new(); old.prompts.len()];
    for &seen in seen {
        if let Some(number) = seen.prompt {
            by_prompt[number].push(seen);
        }
    }
    // From the last prompt back, so that the lines of those before it stay where they are.
    for (prompt, seen) in old.prompts.iter().zip(by_prompt).rev() {
        let (Some(expected), Some(wrong)) =
            (&prompt.expected, seen.iter().find(|seen| !seen.is_right))
        else {
            continue;
        };
        let blessed = match replacement(expected, &lines[expected.lines.clone()], wrong) {
            Ok(new) if seen.len() < platforms || !is_right_for_all(&new, &seen) => {
                Err(Obstacle::PlatformsDiffer)
            }
            blessed => blessed,
        };
        match blessed {
            Ok(new) => drop(lines.splice(expected.lines.clone(), new)),
            Err(obstacle) => {
                proposal.left.push(
                    obstacle.warning(expected.at.clone().unwrap_or_else(|| block.location())),
                );
            }
        }
    }

    let body: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
    if body == block.fence.body.as_str() {
        return proposal;
    }
    if has_same_code(old, &body) {
        proposal.rewrites.push(Rewrite {
            fence: block.fence.clone(),
            change: Change::Body(body),
        });
    } else {
        proposal
            .left
            .push(Obstacle::Unwritable.warning(block.location()));
    }
    proposal
}

/// The lines that state what a prompt showed, in place of the `written` ones.
fn replacement(
    expected: &Expected,
    written: &[String],
    wrong: &BlessCandidate,
) -> Result<Vec<String>, Obstacle> {
    let new: Vec<_> = mended(expected, wrong).into_iter().map(escaped).collect();
    let first = new
        .iter()
        .find(|line| !line.is_empty() && !is_comment(line));
    if first.is_some_and(|line| line.starts_with([' ', '\t'])) {
        Err(Obstacle::Indented)
    } else if !can_be_written(&new.join("\n")) || !is_right_for_all(&new, &[wrong]) {
        Err(Obstacle::Unwritable)
    } else if matcher::mending_prompt_adds_wildcard(&expected.text, &wrong.shown) {
        Err(Obstacle::LooksLikeWildcard)
    } else if written.iter().any(|line| may_be_code(line)) {
        Err(Obstacle::HoldsOtherText)
    } else {
        let comments = written
            .iter()
            .filter(|line| is_comment(line) && !new.contains(line));
        Ok(comments.chain(&new).cloned().collect())
    }
}

/// A line of output, written so that it is not taken for a hidden line.
fn escaped(line: String) -> String {
    if is_hidden(&line) || line.trim_start().starts_with("##") {
        line.replacen('#', "##", 1)
    } else {
        line
    }
}

fn parsed(body: &str) -> Option<Transcript> {
    let mut text = MappedText::default();
    text.push_generated(body);
    transcript::parse(&text)?.ok()
}

fn has_same_code(old: &Transcript, body: &str) -> bool {
    let Some(new) = parsed(body) else {
        return false;
    };
    new.prompts.len() == old.prompts.len()
        && new
            .prompts
            .iter()
            .zip(&old.prompts)
            .all(|(new, old)| new.code.as_str() == old.code.as_str())
}

fn can_be_written(text: &str) -> bool {
    text.lines().all(|line| {
        !line.contains(|c: char| c.is_control() && c != '\t')
            && !line.trim_start().starts_with("```")
    })
}

/// Whether a line of expected text holds something else that the author wrote: hidden code, a
/// mistyped prompt, or a remark.
fn may_be_code(line: &str) -> bool {
    let after_number = line
        .trim_start()
        .trim_start_matches(|c: char| c.is_ascii_digit());
    let has_remark = !is_comment(line)
        && line
            .split('"')
            .step_by(2)
            .any(|outside| outside.contains(" //"));
    is_hidden(line)
        || has_remark
        || after_number.starts_with('>') && after_number.len() < line.trim_start().len()
}

fn mended(expected: &Expected, seen: &BlessCandidate) -> Vec<String> {
    let mut lines: Vec<_> = matcher::mend_prompt(&expected.text, &seen.shown)
        .lines()
        .map(str::to_owned)
        .collect();
    // Layout does not count in a value, and an indented first line would continue the prompt.
    if seen.shown.printed.trim().is_empty()
        && let Some(first) = lines.first_mut()
    {
        *first = first.trim_start().to_owned();
    }
    if let (Some(ExpectedFailure::Panic(start)), Some(message)) = (&expected.failure, &seen.panic) {
        let text = if transcript::panic_matches(start, message) {
            start
        } else {
            // With no text, any panic would match.
            message.trim_start().lines().next().unwrap_or_default()
        };
        lines.extend(
            format!("** panic{}{text}", if text.is_empty() { "" } else { ": " })
                .lines()
                .map(str::to_owned),
        );
    }
    lines
}

/// Reads the new text as a transcript would, since what a prompt prints can look like a prompt or
/// an expected panic.
fn is_right_for_all(lines: &[String], seen: &[&BlessCandidate]) -> bool {
    let Some(transcript) = parsed(&format!("1> x\n{}\n", lines.join("\n"))) else {
        return false;
    };
    let [prompt] = &transcript.prompts[..] else {
        return false;
    };
    let stated = prompt
        .expected
        .as_ref()
        .map_or("", |expected| &expected.text);
    seen.iter().all(|seen| {
        matcher::prompt_matches(stated, &seen.shown)
            && match (prompt.failure(), &seen.panic) {
                (Some(ExpectedFailure::Panic(start)), Some(message)) => {
                    transcript::panic_matches(start, message)
                }
                (failure, panic) => failure.is_none() && panic.is_none(),
            }
    })
}
