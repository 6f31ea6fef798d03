//! `--bless`: rewrites wrong expected text to what every platform showed.

use super::{Change, Rewrite};
use crate::{
    Failure, Status,
    document::{Block, is_hidden},
    judge::{Judged, Judgement, Seen},
    matcher,
    plan::Cluster,
    text::MappedText,
    transcript::{self, Expected, ExpectedFailure, is_comment},
};

pub(crate) fn rewrites(cluster: &Cluster, judged: &[Judged]) -> Vec<Rewrite> {
    let rewrite = |&index: &usize| {
        let wanted = cluster.lanes.iter().zip(judged).filter(|(lane, _)| lane.wanted.contains(&index));
        let lanes: Vec<&Judgement> = wanted.filter_map(|(_, judged)| judged.judgements.get(&index)).collect();
        // A platform that stopped short has not said what it would show.
        let is_cut_short = |own: &&Judgement| matches!(own.status, Status::Failed(failure) if !matches!(failure, Failure::Mismatch | Failure::WrongFailure | Failure::NoCrash | Failure::Compiled));
        let seen: Vec<_> = lanes.iter().flat_map(|own| &own.seen).collect();
        let count = lanes.iter().filter(|own| !own.seen.is_empty() || is_cut_short(own)).count();
        let block = cluster.material.block(index);
        match &block.output {
            Some(_) if seen.len() < count => None,
            Some(_) => output(block, &seen),
            None => prompts(block, &seen, count),
        }
    };
    cluster.blocks.iter().filter_map(rewrite).collect()
}

fn output(block: &Block, seen: &[&Seen]) -> Option<Rewrite> {
    let fence = block.output.clone()?;
    let wrong = seen.iter().find(|seen| !seen.is_right)?;
    let mended = matcher::mend_output(fence.body.as_str(), &wrong.shown.printed);
    let body = mended.lines().flat_map(|line| [line, "\n"]).collect();
    (can_be_written(&mended) && seen.iter().all(|seen| matcher::output_matches(&mended, &seen.shown.printed)))
        .then_some(Rewrite { fence, change: Change::Body(body) })
}

/// `platforms` is how many must have shown a prompt for it to be blessed.
fn prompts(block: &Block, seen: &[&Seen], platforms: usize) -> Option<Rewrite> {
    let old = block.valid_transcript()?;
    let mut lines: Vec<_> = block.fence.body.as_str().lines().map(str::to_owned).collect();
    let mut by_prompt = vec![Vec::new(); old.prompts.len()];
    for &seen in seen {
        by_prompt[seen.prompt?].push(seen);
    }
    for (prompt, seen) in old.prompts.iter().zip(by_prompt).rev().filter(|(_, seen)| seen.len() == platforms)
    {
        let (Some(expected), Some(wrong)) = (&prompt.expected, seen.iter().find(|seen| !seen.is_right))
        else {
            continue;
        };
        let escape = |line: String| {
            if is_hidden(&line) || line.trim_start().starts_with("##") {
                line.replacen('#', "##", 1)
            } else {
                line
            }
        };
        let new: Vec<_> = mended(expected, wrong).into_iter().map(escape).collect();
        if is_right_for_all(&new, &seen)
            && can_be_written(&new.join("\n"))
            && !lines[expected.lines.clone()].iter().any(|line| may_be_code(line))
        {
            let comments = lines[expected.lines.clone()]
                .iter()
                .filter(|line| is_comment(line) && !new.contains(line))
                .cloned();
            let replacement: Vec<_> = comments.chain(new.iter().cloned()).collect();
            lines.splice(expected.lines.clone(), replacement);
        }
    }

    let body: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
    let new = transcript::parse(&MappedText::pinned(&body, block.fence.at.clone()))?.ok()?;
    let has_same_code = new
        .prompts
        .iter()
        .map(|prompt| prompt.code.as_str())
        .eq(old.prompts.iter().map(|prompt| prompt.code.as_str()));
    (has_same_code && body != block.fence.body.as_str())
        .then(|| Rewrite { fence: block.fence.clone(), change: Change::Body(body) })
}

fn can_be_written(text: &str) -> bool {
    text.lines().all(|line| {
        !line.contains(|c: char| c.is_control() && c != '\t') && !line.trim_start().starts_with("```")
    })
}

/// Whether a line of expected text holds something else that the author wrote: hidden code, a
/// mistyped prompt, or a remark.
fn may_be_code(line: &str) -> bool {
    let after_number = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    let has_remark = !is_comment(line) && line.split('"').step_by(2).any(|outside| outside.contains(" //"));
    is_hidden(line)
        || has_remark
        || after_number.starts_with('>') && after_number.len() < line.trim_start().len()
}

fn mended(expected: &Expected, seen: &Seen) -> Vec<String> {
    let mut lines: Vec<_> =
        matcher::mend_prompt(&expected.text, &seen.shown).lines().map(str::to_owned).collect();
    // An indented first line would continue the prompt.
    if let Some(first) = lines
        .first_mut()
        .filter(|line| line.starts_with([' ', '\t']) && !seen.shown.printed.trim().is_empty())
    {
        *first = format!("[..]{}", first.trim_start());
    }
    if let (Some(ExpectedFailure::Panic(start)), Some(message)) = (&expected.failure, &seen.panic) {
        let text = if transcript::panic_matches(start, message) {
            start
        } else {
            message.lines().next().unwrap_or_default()
        };
        lines.extend(
            format!("** panic{}{text}", if text.is_empty() { "" } else { ": " }).lines().map(str::to_owned),
        );
    }
    lines
}

/// Reads the new text as a transcript would, since what a prompt prints can look like a prompt or
/// an expected panic.
fn is_right_for_all(lines: &[String], seen: &[&Seen]) -> bool {
    let mut text = MappedText::default();
    text.push_generated(&format!("1> x\n{}\n", lines.join("\n")));
    let Some(Ok(transcript)) = transcript::parse(&text) else { return false };
    let [prompt] = &transcript.prompts[..] else { return false };
    let stated = prompt.expected.as_ref().map_or("", |expected| &expected.text);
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
