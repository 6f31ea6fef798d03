//! Reads a REPL session: numbered prompts, each with the text that it should show.

mod strings;

use std::ops::Range;

use crate::{
    markdown::{is_hidden, reveal},
    text::{Location, MappedText, indentation, line_ranges},
};

pub use strings::Strings;

#[derive(Debug)]
pub struct Transcript {
    pub prompts: Vec<Prompt>,
}

#[derive(Debug)]
pub struct Prompt {
    pub at: Option<Location>,
    pub code: MappedText,
    pub expected: Option<Expected>,
}

/// The text under a prompt.
#[derive(Debug)]
pub struct Expected {
    pub at: Option<Location>,
    /// Which lines of the block it is, from 0. Comments before and after it are not included.
    pub lines: Range<usize>,
    /// What the prompt prints and its value, or what it prints before it panics.
    pub text: String,
    pub failure: Option<ExpectedFailure>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum ExpectedFailure {
    /// With the start of its message.
    Panic(String),
    /// With its code, and text that its message holds.
    Error(Option<String>, String),
}

/// Why a transcript cannot be checked.
#[derive(Debug)]
pub struct Invalid {
    pub at: Option<Location>,
    pub message: String,
}

impl Prompt {
    pub fn failure(&self) -> Option<&ExpectedFailure> {
        self.expected.as_ref()?.failure.as_ref()
    }
}

pub fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with("//")
}

/// Whether a panic's message starts as expected. Layout does not count.
pub fn panic_matches(start: &str, message: &str) -> bool {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    words(message).starts_with(&words(start))
}

fn is_filler(line: &str) -> bool {
    line.trim().is_empty() || is_comment(line)
}

/// The digits of `N> `, if the line starts so.
fn prompt_number(line: &str) -> Option<&str> {
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    (digits > 0 && (line[digits..].starts_with("> ") || line[digits..].starts_with(">\t")))
        .then(|| &line[..digits])
}

/// `None` if the block is not a transcript. Hidden lines before the first prompt are code for it.
pub fn parse(body: &MappedText) -> Option<Result<Transcript, Invalid>> {
    let code = reveal(body);
    let is_prompt = |line: &str| prompt_number(line.trim_end()).is_some();
    let mut lines = code.as_str().lines().zip(body.as_str().lines()).enumerate();
    let (next, (first, _)) = lines
        .find(|(_, (line, written))| is_prompt(line) || !is_filler(line) && !is_hidden(written))?;
    is_prompt(first).then(|| {
        Reader {
            code: &code,
            lines: line_ranges(code.as_str()).collect(),
            next,
        }
        .transcript()
    })
}

struct Reader<'a> {
    code: &'a MappedText,
    lines: Vec<Range<usize>>,
    next: usize,
}

impl<'a> Reader<'a> {
    fn line(&self, index: usize) -> Option<&'a str> {
        self.lines
            .get(index)
            .map(|range| &self.code.as_str()[range.clone()])
    }

    fn location(&self, index: usize) -> Option<Location> {
        self.code.location(self.lines[index].clone())
    }

    /// The first line from `from` that is neither blank nor a comment.
    fn after_filler(&self, from: usize) -> usize {
        (from..self.lines.len())
            .find(|&index| self.line(index).is_some_and(|line| !is_filler(line)))
            .unwrap_or(self.lines.len())
    }

    fn transcript(mut self) -> Result<Transcript, Invalid> {
        let mut prompts = Vec::new();
        let mut preamble = self.code.slice(0..self.lines[self.next].start);
        let has_preamble = self.after_filler(0) < self.next;
        while let Some(number) = self.line(self.next).and_then(prompt_number) {
            let (at, due) = (self.location(self.next), prompts.len() + 1);
            if number != due.to_string() {
                return Err(Invalid {
                    at,
                    message: format!("this prompt is numbered {number}, but should be {due}"),
                });
            }
            let mut code = std::mem::take(&mut preamble);
            code.push_all(&self.prompt_code(number.len() + 2));
            let prompt = Prompt {
                at,
                code,
                expected: self.expected()?,
            };
            if due == 1 && has_preamble && prompt.failure().is_some() {
                let message = "a prompt that fails leaves no trace, so give the hidden lines a hidden prompt: `# 1> ...`".into();
                return Err(Invalid {
                    at: prompt.at,
                    message,
                });
            }
            prompts.push(prompt);
        }
        Ok(Transcript { prompts })
    }

    /// The prompt's line and those that continue it, less the `width` of `N> `.
    fn prompt_code(&mut self, width: usize) -> MappedText {
        let (mut code, mut strings) = (MappedText::default(), Strings::default());
        let (mut skip, mut end) = (width, self.next + 1);
        while self.next < end {
            let range = self.lines[self.next].clone();
            code.push_range(
                self.code,
                range.start + skip..(range.end + 1).min(self.code.len()),
            );
            strings.feed(&self.code.as_str()[range.start + skip..range.end]);
            self.next += 1;
            if self.next == end {
                let ahead = if strings.is_open() {
                    self.next
                } else {
                    self.after_filler(self.next)
                };
                let continues = |line: &str| {
                    indentation(line) > 0 || strings.is_open() && prompt_number(line).is_none()
                };
                end = if self.line(ahead).is_some_and(continues) {
                    ahead + 1
                } else {
                    end
                };
            }
            skip = self
                .line(self.next)
                .map_or(0, |line| indentation(line).min(width));
        }
        code
    }

    fn expected(&mut self) -> Result<Option<Expected>, Invalid> {
        let comments = self.next;
        let start = self.after_filler(comments);
        let mut end = start;
        self.next = start;
        while let Some(line) = self
            .line(self.next)
            .filter(|line| prompt_number(line).is_none())
        {
            self.next += 1;
            end = if is_filler(line) { end } else { self.next };
        }
        if start == end {
            return Ok(None);
        }
        let mark = (start..end)
            .find(|&index| self.line(index).is_some_and(|line| line.starts_with("** ")));
        let join = |lines: Range<usize>, keep: fn(&&str) -> bool| {
            lines
                .filter_map(|index| self.line(index))
                .filter(keep)
                .collect::<Vec<_>>()
                .join("\n")
        };
        let failure = mark.and_then(|mark| {
            failure(&join(mark..end, |line| !is_comment(line))).map(|failure| (mark, failure))
        });
        let (text_end, failure) = match failure {
            Some((mark, Err(message))) => {
                return Err(Invalid {
                    at: self.location(mark),
                    message,
                });
            }
            Some((mark, Ok(failure))) => (mark, Some(failure)),
            // Comments at either end are kept, since they may be lines that the prompt prints.
            None => (self.next, None),
        };
        Ok(Some(Expected {
            at: self.location(start),
            lines: start..end,
            text: join(comments..text_end, |_| true),
            failure,
        }))
    }
}

/// Reads text that starts with `** `. It may also be something that the prompt prints.
fn failure(text: &str) -> Option<Result<ExpectedFailure, String>> {
    let text = text["** ".len()..].trim();
    let message = |rest: &str| match rest.trim_start().strip_prefix(':') {
        Some(message) => Ok(message.trim().to_owned()),
        None if rest.is_empty() => Ok(String::new()),
        None => {
            Err("write `** panic`, `** panic: TEXT`, `** error` or `** error[E0382]`".to_owned())
        }
    };
    if let Some(rest) = text.strip_prefix("panic") {
        return Some(message(rest).map(ExpectedFailure::Panic));
    }
    let rest = text.strip_prefix("error")?;
    let (code, rest) = rest
        .strip_prefix('[')
        .and_then(|rest| rest.split_once(']'))
        .map_or((None, rest), |(code, rest)| (Some(code), rest));
    Some(message(rest).map(|text| ExpectedFailure::Error(code.map(str::to_owned), text)))
}

/// What a prompt, or a block with an output fence, showed.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct PromptOutput {
    pub printed: String,
    /// The `Debug` form of its value.
    pub value: Option<String>,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::text::SourceFile;

    fn read(text: &str) -> Option<Result<Transcript, Invalid>> {
        parse(&MappedText::of_file(&SourceFile::for_test(text)))
    }

    #[test]
    fn indented_lines_continue_a_prompt() {
        let prompts = read(
            "// c\n1> [1,\n// c\n\n    2]\n[1,\n 2]\n// c\n2> \"a\n// b\"\n** panic: x\n  y\n",
        )
        .unwrap()
        .unwrap()
        .prompts;
        assert_eq!(prompts[0].code.as_str(), "// c\n[1,\n// c\n\n 2]\n");
        assert_eq!(prompts[0].expected.as_ref().unwrap().lines, 5..7);
        assert_eq!(prompts[1].code.as_str(), "\"a\n// b\"\n");
        assert_eq!(
            prompts[1].failure(),
            Some(&ExpectedFailure::Panic("x\n  y".into()))
        );
    }

    #[test]
    fn a_prompt_may_be_hidden() {
        assert_eq!(
            read("1> x\n# 2> y").unwrap().unwrap().prompts[1]
                .code
                .as_str(),
            "y"
        );
    }

    #[test]
    fn lookalikes_are_not_transcripts() {
        for text in ["a> x", " 1> x", "> x", "1>", "1> ", "text\n1> x"] {
            assert!(read(text).is_none(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_line_is_accounted_for(rest in "(\n|2> |3> |\\*\\* |panic|error\\[|//|[\"'r#\\\\ é:x]){0,20}") {
            let text = format!("1> x{rest}");
            if let Ok(transcript) = read(&text).unwrap() {
                prop_assert_eq!(transcript.prompts.len(), reveal(&MappedText::of_file(&SourceFile::for_test(&text))).as_str().lines().filter_map(prompt_number).count());
            }
        }
    }
}
