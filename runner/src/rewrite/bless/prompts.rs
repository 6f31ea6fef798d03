//! Blesses the expected text of a transcript's prompts. [`propose`] is the entry point.
//!
//! What a prompt prints can look like a prompt, a hidden line or an expected panic. So all new text
//! is read back as a transcript, and kept only if it then means what was shown.

use dtrun_document::{
    markdown::{
        Block, is_hidden,
        transcript::{self, Expected, ExpectedFailure, Transcript, is_comment},
    },
    matcher,
    text::MappedText,
};

use super::obstacle::{Obstacle, can_be_written};
use crate::{
    judge::BlessCandidate,
    rewrite::{Change, Proposal, Rewrite, body_of},
};

/// `platform_count` is how many must have shown a prompt for it to be blessed.
pub(super) fn propose(
    block: &Block,
    transcript: &Transcript,
    candidates: &[&BlessCandidate],
    platform_count: usize,
) -> Proposal {
    let mut by_prompt = vec![Vec::new(); transcript.prompts.len()];
    for &candidate in candidates {
        if let Some(number) = candidate.prompt {
            by_prompt[number].push(candidate);
        }
    }

    let mut proposal = Proposal::default();
    let old_body = block.fence.body.as_str();
    let mut lines = owned_lines(old_body);
    // The last prompt goes first, so that the lines of those before it stay where they are.
    for (prompt, candidates) in transcript.prompts.iter().zip(by_prompt).rev() {
        let Some(expected) = &prompt.expected else {
            continue;
        };
        let Some(wrong) = candidates.iter().find(|candidate| !candidate.is_right) else {
            continue;
        };
        let obstacle = match replacement(expected, &lines[expected.lines.clone()], wrong) {
            Ok(new)
                if candidates.len() >= platform_count && is_right_for_all(&new, &candidates) =>
            {
                lines.splice(expected.lines.clone(), new);
                continue;
            }
            Ok(_) => Obstacle::PlatformsDiffer,
            Err(obstacle) => obstacle,
        };
        let at = expected.at.clone().unwrap_or_else(|| block.location());
        proposal.left.push(obstacle.warning(at));
    }

    let body = body_of(&lines);
    if body == old_body {
        return proposal;
    }
    if has_same_code(transcript, &body) {
        proposal.rewrites.push(Rewrite {
            fence: block.fence.clone(),
            change: Change::Body(body),
        });
    } else {
        let warning = Obstacle::Unwritable.warning(block.location());
        proposal.left.push(warning);
    }
    proposal
}

fn owned_lines(text: &str) -> Vec<String> {
    text.lines().map(str::to_owned).collect()
}

/// The lines that state what a prompt showed, in place of the `written` ones.
fn replacement(
    expected: &Expected,
    written: &[String],
    wrong: &BlessCandidate,
) -> Result<Vec<String>, Obstacle> {
    let new: Vec<_> = mended(expected, wrong).into_iter().map(escaped).collect();
    if starts_indented(&new) {
        return Err(Obstacle::Indented);
    }
    if !can_be_written(&new.join("\n")) || !is_right_for_all(&new, &[wrong]) {
        return Err(Obstacle::Unwritable);
    }
    if matcher::mending_prompt_adds_wildcard(&expected.text, &wrong.shown) {
        return Err(Obstacle::LooksLikeWildcard);
    }
    if written.iter().any(|line| holds_other_text(line)) {
        return Err(Obstacle::HoldsOtherText);
    }

    // The author's comments are kept, above the new text.
    let mut lines = Vec::new();
    for line in written {
        if is_comment(line) && !new.contains(line) {
            lines.push(line.clone());
        }
    }
    lines.extend(new);
    Ok(lines)
}

/// The expected text, changed only where it does not match what was shown.
fn mended(expected: &Expected, candidate: &BlessCandidate) -> Vec<String> {
    let mut lines = owned_lines(&matcher::mend_prompt(&expected.text, &candidate.shown));
    // Layout does not count in a value, and an indented first line would continue the prompt.
    if candidate.shown.printed.trim().is_empty()
        && let Some(first) = lines.first_mut()
    {
        *first = first.trim_start().to_owned();
    }
    if let Some(ExpectedFailure::Panic(stated)) = &expected.failure
        && let Some(message) = &candidate.panic
    {
        lines.extend(owned_lines(&expected_panic(stated, message)));
    }
    lines
}

/// The `** panic` line for a panic's message. What is `stated` stays if it matches.
fn expected_panic(stated: &str, message: &str) -> String {
    let text = if transcript::panic_matches(stated, message) {
        stated
    } else {
        // Blank lines are passed over, since with no text any panic would match.
        message.trim_start().lines().next().unwrap_or_default()
    };
    if text.is_empty() {
        "** panic".to_owned()
    } else {
        format!("** panic: {text}")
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

/// Whether the first line that counts is indented, and so would continue the prompt.
fn starts_indented(lines: &[String]) -> bool {
    for line in lines {
        if !line.is_empty() && !is_comment(line) {
            return line.starts_with([' ', '\t']);
        }
    }
    false
}

/// Whether a line of expected text holds something else that the author wrote.
fn holds_other_text(line: &str) -> bool {
    is_hidden(line) || has_remark(line) || is_mistyped_prompt(line)
}

/// Whether a comment follows the text of a line, outside any string.
fn has_remark(line: &str) -> bool {
    let mut outside_strings = line.split('"').step_by(2);
    !is_comment(line) && outside_strings.any(|text| text.contains(" //"))
}

/// Whether a line of expected text starts with a number and `>`, as `2>x` does.
fn is_mistyped_prompt(line: &str) -> bool {
    let line = line.trim_start();
    let after_number = line.trim_start_matches(|character: char| character.is_ascii_digit());
    after_number.len() < line.len() && after_number.starts_with('>')
}

/// The body of a fence as a transcript, if it is a valid one.
fn parsed(body: &str) -> Option<Transcript> {
    let mut text = MappedText::default();
    text.push_generated(body);
    transcript::parse(&text)?.ok()
}

/// Whether a new body has the prompts of the old transcript, and no others.
fn has_same_code(old: &Transcript, body: &str) -> bool {
    let Some(new) = parsed(body) else {
        return false;
    };
    if new.prompts.len() != old.prompts.len() {
        return false;
    }
    let mut pairs = new.prompts.iter().zip(&old.prompts);
    pairs.all(|(new, old)| new.code.as_str() == old.code.as_str())
}

/// Whether these lines, read as the expected text of a prompt, match what each platform showed.
fn is_right_for_all(lines: &[String], candidates: &[&BlessCandidate]) -> bool {
    let Some(transcript) = parsed(&format!("1> x\n{}\n", lines.join("\n"))) else {
        return false;
    };
    let [prompt] = &transcript.prompts[..] else {
        return false;
    };
    let stated = match &prompt.expected {
        Some(expected) => expected.text.as_str(),
        None => "",
    };
    for candidate in candidates {
        let ends_as_stated = match (prompt.failure(), &candidate.panic) {
            (Some(ExpectedFailure::Panic(start)), Some(message)) => {
                transcript::panic_matches(start, message)
            }
            (None, None) => true,
            _ => false,
        };
        if !ends_as_stated || !matcher::prompt_matches(stated, &candidate.shown) {
            return false;
        }
    }
    true
}
