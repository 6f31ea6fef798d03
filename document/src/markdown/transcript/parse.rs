//! Reads a block as a transcript, a line at a time. [`parse`] is the entry point.

use std::ops::Range;

use super::{Expected, ExpectedFailure, Invalid, Prompt, Strings, Transcript, is_comment};
use crate::{
    markdown::hidden::{is_hidden, reveal},
    text::{Location, MappedText, indentation, line_ranges},
};

/// What starts the line that says how a prompt fails.
const FAILURE_MARK: &str = "** ";

/// Gives `None` if the block is not a transcript. Hidden lines before the first prompt are code for it.
pub fn parse(body: &MappedText) -> Option<Result<Transcript, Invalid>> {
    let code = reveal(body);
    let first_prompt = first_prompt(code.as_str(), body.as_str())?;
    let reader = Reader {
        code: &code,
        lines: line_ranges(code.as_str()).collect(),
        next: first_prompt,
    };
    Some(reader.read_transcript())
}

/// The line of the first prompt, unless readers see code before it. `code` is `body`, revealed.
fn first_prompt(code: &str, body: &str) -> Option<usize> {
    for (index, (line, written)) in code.lines().zip(body.lines()).enumerate() {
        if prompt_number(line.trim_end()).is_some() {
            return Some(index);
        }
        if !is_filler(line) && !is_hidden(written) {
            return None;
        }
    }
    None
}

/// Whether a line is blank or a comment.
fn is_filler(line: &str) -> bool {
    line.trim().is_empty() || is_comment(line)
}

/// The digits of `N> `, if the line starts so.
fn prompt_number(line: &str) -> Option<&str> {
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let (number, rest) = line.split_at(digits);
    if !number.is_empty() && (rest.starts_with("> ") || rest.starts_with(">\t")) {
        Some(number)
    } else {
        None
    }
}

/// Lines are known here by their index in the block, from 0.
struct Reader<'a> {
    /// The block with its hidden lines shown.
    code: &'a MappedText,
    /// The range of each line in `code`.
    lines: Vec<Range<usize>>,
    /// The first line that has not been read.
    next: usize,
}

impl<'a> Reader<'a> {
    fn line(&self, index: usize) -> Option<&'a str> {
        let range = self.lines.get(index)?;
        Some(&self.code.as_str()[range.clone()])
    }

    fn lines_in(&self, indices: Range<usize>) -> Vec<&'a str> {
        indices.filter_map(|index| self.line(index)).collect()
    }

    fn location(&self, index: usize) -> Option<Location> {
        self.code.location(self.lines[index].clone())
    }

    /// The first line from `index` on that is neither blank nor a comment, or else the end.
    fn skip_filler(&self, mut index: usize) -> usize {
        while self.line(index).is_some_and(is_filler) {
            index += 1;
        }
        index
    }

    fn read_transcript(mut self) -> Result<Transcript, Invalid> {
        let mut prompts = Vec::new();
        let mut preamble = self.code.slice(0..self.lines[self.next].start);
        let preamble_has_code = self.skip_filler(0) < self.next;
        while let Some(number) = self.line(self.next).and_then(prompt_number) {
            let at = self.location(self.next);
            let due = prompts.len() + 1;
            if number != due.to_string() {
                let message = format!("this prompt is numbered {number}, but should be {due}");
                return Err(Invalid { at, message });
            }
            // This leaves the preamble empty for the later prompts.
            let mut code = std::mem::take(&mut preamble);
            code.push_all(&self.read_code(number.len() + "> ".len()));
            let prompt = Prompt {
                at,
                code,
                expected: self.read_expected()?,
            };
            if due == 1 && preamble_has_code && prompt.failure().is_some() {
                let message = "a prompt that fails leaves no trace, so give the hidden lines a hidden prompt: `# 1> ...`";
                return Err(Invalid {
                    at: prompt.at,
                    message: message.to_owned(),
                });
            }
            prompts.push(prompt);
        }
        Ok(Transcript { prompts })
    }

    /// Reads the prompt's line and those that continue it, each less the `width` of `N> `.
    fn read_code(&mut self, width: usize) -> MappedText {
        let mut code = MappedText::default();
        let mut strings = Strings::default();
        let first = self.next;
        let mut last = first;
        while self.next <= last {
            let mut range = self.lines[self.next].clone();
            if self.next == first {
                range.start += width;
            } else {
                range.start += indentation(&self.code.as_str()[range.clone()]).min(width);
            }
            strings.feed(&self.code.as_str()[range.clone()]);
            code.push_line(self.code, range);
            self.next += 1;
            if self.next > last
                && let Some(continuation) = self.continuation(&strings)
            {
                last = continuation;
            }
        }
        code
    }

    /// The next line of the prompt's code, if it has more. Any filler before that is code too.
    fn continuation(&self, strings: &Strings) -> Option<usize> {
        if strings.is_open() {
            // A string goes on at the margin as well, and only a new prompt cuts it short.
            let is_prompt = prompt_number(self.line(self.next)?).is_some();
            return if is_prompt { None } else { Some(self.next) };
        }
        let index = self.skip_filler(self.next);
        if indentation(self.line(index)?) > 0 {
            Some(index)
        } else {
            None
        }
    }

    /// Reads all that lies between a prompt's code and the next prompt.
    fn read_expected(&mut self) -> Result<Option<Expected>, Invalid> {
        let after_code = self.next;
        let start = self.skip_filler(after_code);
        let mut end = start;
        self.next = start;
        while let Some(line) = self.line(self.next)
            && prompt_number(line).is_none()
        {
            self.next += 1;
            if !is_filler(line) {
                end = self.next;
            }
        }
        if start == end {
            return Ok(None);
        }

        // Comments at either end are kept in the text, since they may be lines that the prompt prints.
        let mut text_end = self.next;
        let mut failure = None;
        if let Some(mark) = self.first_marked_line(start..end) {
            let mut lines = self.lines_in(mark..end);
            lines.retain(|line| !is_comment(line));
            failure = parse_failure(&lines.join("\n")).map_err(|message| Invalid {
                at: self.location(mark),
                message,
            })?;
            if failure.is_some() {
                text_end = mark;
            }
        }
        Ok(Some(Expected {
            at: self.location(start),
            lines: start..end,
            text: self.lines_in(after_code..text_end).join("\n"),
            failure,
        }))
    }

    fn first_marked_line(&self, mut indices: Range<usize>) -> Option<usize> {
        indices
            .find(|&index| matches!(self.line(index), Some(line) if line.starts_with(FAILURE_MARK)))
    }
}

/// Reads text that starts with `** `. It gives `None` if that is only something that the prompt prints.
fn parse_failure(text: &str) -> Result<Option<ExpectedFailure>, String> {
    let text = text[FAILURE_MARK.len()..].trim();
    if let Some(rest) = text.strip_prefix("panic") {
        return Ok(Some(ExpectedFailure::Panic(parse_message(rest)?)));
    }
    let Some(mut rest) = text.strip_prefix("error") else {
        return Ok(None);
    };
    let mut code = None;
    if let Some(after_bracket) = rest.strip_prefix('[')
        && let Some((inside, after_code)) = after_bracket.split_once(']')
    {
        code = Some(inside.to_owned());
        rest = after_code;
    }
    Ok(Some(ExpectedFailure::Error(code, parse_message(rest)?)))
}

/// Reads what follows `** panic` or `** error`: nothing, or `: TEXT`.
fn parse_message(rest: &str) -> Result<String, String> {
    match rest.trim_start().strip_prefix(':') {
        Some(message) => Ok(message.trim().to_owned()),
        None if rest.is_empty() => Ok(String::new()),
        None => {
            Err("write `** panic`, `** panic: TEXT`, `** error` or `** error[E0382]`".to_owned())
        }
    }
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
