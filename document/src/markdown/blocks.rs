//! Decides which code blocks are Rust, and what is asked of each.

use std::{ops::Range, sync::Arc};

use super::{
    Block, Context, Dialect, Document, Fence, Gap, reveal,
    scan::{self, Element},
};
use crate::{
    input_limits,
    markdown::{
        directive::{self, Directives, Expect, Parsed},
        transcript,
    },
    text::{Location, MappedText, Problem, Severity, SourceFile},
};

/// Reads a document. A problem with [`Severity::Error`] is a mistake that stops the run.
pub fn read(
    file: Arc<SourceFile>,
    text: &MappedText,
    context: Context,
) -> (Document, Vec<Problem>) {
    let document = Document {
        file,
        context,
        blocks: Vec::new(),
    };
    let mut reader = Reader {
        document,
        problems: Vec::new(),
        defaults: Directives::default(),
        heading: String::new(),
        last: None,
    };
    reader.scan(text, None);
    if let Some(block) = reader.document.blocks.get(input_limits::BLOCKS) {
        let message = format!(
            "this document has more blocks than the limit of {}; split it",
            input_limits::BLOCKS
        );
        reader
            .problems
            .push(Problem::error(block.location(), message));
    }
    (reader.document, reader.problems)
}

struct Reader {
    document: Document,
    problems: Vec<Problem>,
    defaults: Directives,
    heading: String,
    /// If the last code was a Rust block: whether its own fence gave an expectation.
    last: Option<bool>,
}

/// The comment that a fence stands in.
struct Comment {
    words: Parsed,
    range: Range<usize>,
}

impl Reader {
    fn mistake(&mut self, at: Location, message: impl Into<String>) {
        self.problems.push(Problem::error(at, message));
    }

    fn scan(&mut self, text: &MappedText, comment: Option<&Comment>) {
        let elements = scan::scan(text)
            .map_err(|problem| self.problems.push(*problem))
            .unwrap_or_default();
        for element in elements {
            match (element, comment) {
                (Element::Code(fence, range), None) => self.code(fence, &range, None),
                (Element::Code(fence, _), Some(comment)) if fence.info.is_some() => {
                    self.code(fence, &comment.range, Some(comment));
                }
                (Element::Comment(inside, range), None) => self.comment(&inside, range),
                (Element::Heading(heading), None) => (self.heading, self.last) = (heading, None),
                _ => {}
            }
        }
    }

    fn comment(&mut self, inside: &MappedText, range: Range<usize>) {
        let text = inside.as_str();
        let first_fence = scan::first_fence(text);
        let start = text.len() - text.trim_start_matches('-').trim_start().len();
        let Some(at) = inside.location(start..text.len()) else {
            return;
        };
        let mut words = Parsed::default();
        if text[start..].starts_with("doctest:") {
            words = directive::parse(&inside.slice(start..first_fence.unwrap_or(text.len())), &at);
            let has_mistakes = !words.problems.is_empty();
            self.problems.append(&mut words.problems);
            if words.is_default {
                self.set_defaults(&words.directives, at);
            } else if first_fence.is_none() && !has_mistakes {
                self.mistake(at, "this comment holds no fence for its directives; put the block inside it, or write `doctest:default`");
            }
        }
        let is_misplaced = |line: &str| line.trim_start().to_lowercase().starts_with("doctest:");
        if let Some(at) = inside.location(start..text.len()).filter(|_| {
            !words.is_prefixed
                && text[..first_fence.unwrap_or(text.len())]
                    .lines()
                    .any(is_misplaced)
        }) {
            self.mistake(
                at,
                "a comment's directives must be its first words, and start with `doctest:` in lower case",
            );
        }
        let Some(fences) = scan::fences_in_comment(inside) else {
            return;
        };
        self.scan(&fences, Some(&Comment { words, range }));
    }

    fn set_defaults(&mut self, directives: &Directives, at: Location) {
        if !self.document.blocks.is_empty() {
            self.mistake(
                at,
                "`doctest:default` must come before the document's first block",
            );
        } else if directives.setup || directives.output {
            self.mistake(
                at,
                "`setup` and `output` mark single blocks, and cannot be defaults",
            );
        } else {
            self.defaults = directives.clone().or(&self.defaults);
        }
    }

    fn code(&mut self, fence: Fence, range: &Range<usize>, comment: Option<&Comment>) {
        let at = fence.at.rest_of_line();
        let mut words = fence
            .info
            .as_ref()
            .map(|info| directive::parse(info, &at))
            .unwrap_or_default();
        let is_addressed =
            words.is_prefixed || comment.is_some_and(|comment| comment.words.is_prefixed);
        if comment.is_some() && self.document.context.dialect == Dialect::Rustdoc && !is_addressed {
            return;
        }
        let gaps = Gap::within(&self.document.context.gaps, range).to_vec();
        let last = self.last.take();
        if words.directives.output {
            self.problems.append(&mut words.problems);
            return self.output(fence, last, gaps);
        }
        if !self.is_rust(&fence, &words, is_addressed) {
            return self.passed_over(at, words);
        }
        self.problems.append(&mut words.problems);
        if words.is_default {
            self.mistake(
                at.clone(),
                "`doctest:default` belongs in a comment: `<!-- doctest:default ... -->`",
            );
        } else if fence.body.len() > input_limits::BLOCK_BYTES {
            return self.mistake(
                at,
                format!(
                    "this block is larger than the limit of {} MiB",
                    input_limits::BLOCK_BYTES >> 20
                ),
            );
        }

        let own = match comment {
            Some(comment) => words.directives.or(&comment.words.directives),
            None => words.directives,
        };
        let code = reveal(&fence.body);
        let transcript = transcript::parse(&fence.body);
        let context = &self.document.context;
        let expect = own
            .expect
            .unwrap_or_else(|| match (self.defaults.expect, context.dialect) {
                _ if own.setup => Expect::Compiles,
                (Some(expect), _) => expect,
                _ if transcript.is_some() => Expect::Runs,
                (None, Dialect::Plain) => context.expect.unwrap_or(Expect::Compiles),
                (None, Dialect::Rustdoc) => context.expect.unwrap_or(Expect::Runs),
            });
        let title = context.item.clone().unwrap_or_else(|| self.heading.clone());
        if let Some(message) = contradiction(&own, expect) {
            self.mistake(at, message);
        }
        self.last = Some(own.expect.is_some());
        let directives = own.or(&self.defaults);
        let expect_word = words.expect_word;
        self.document.blocks.push(Block {
            fence,
            title,
            code,
            directives,
            expect,
            expect_word,
            transcript,
            output: None,
            gaps,
        });
    }

    fn is_rust(&self, fence: &Fence, words: &Parsed, is_addressed: bool) -> bool {
        if words.is_custom {
            return false;
        }
        match self.document.context.dialect {
            Dialect::Rustdoc => match words.language.as_deref() {
                Some("rust") => true,
                Some(_) if is_addressed => true,
                _ => !words.has_foreign_word || words.leads_with_rustdoc_word,
            },
            Dialect::Plain => {
                let is_bare = fence
                    .info
                    .as_ref()
                    .is_some_and(|info| info.as_str().is_empty());
                words.language.is_some()
                    || words.has_known_word && !words.has_foreign_word
                    || is_bare && (is_addressed || transcript::parse(&fence.body).is_some())
            }
        }
    }

    /// Speaks up about a fence that was probably meant to be checked.
    fn passed_over(&mut self, at: Location, words: Parsed) {
        if words.is_prefixed {
            if words.problems.is_empty() {
                self.mistake(
                    at,
                    "this fence has `doctest:` directives but is not Rust; start it with `rust`",
                );
            }
            self.problems.extend(words.problems);
        } else if let Some(language) = words.language.filter(|_| !words.is_custom) {
            let message = format!(
                "this block is not checked, since in doc comments and books `{language}` is not Rust; write `rust`"
            );
            self.problems.push(Problem::warning(at, message));
        } else {
            // Only a misspelt first word can have turned a test into another language.
            let first_word = |problem: &Problem| {
                at.excerpt
                    .as_ref()
                    .zip(problem.location.excerpt.as_ref())
                    .is_some_and(|(fence, word)| {
                        fence
                            .text
                            .get(fence.marked.start..word.marked.start)
                            .is_some_and(|before| !before.contains(char::is_alphanumeric))
                    })
            };
            self.problems
                .extend(words.problems.into_iter().filter(|problem| {
                    problem.severity == Severity::Warning
                        && (first_word(problem) || problem.message.contains("`doctest:"))
                }));
        }
    }

    fn output(&mut self, fence: Fence, last: Option<bool>, gaps: Vec<Gap>) {
        let at = fence.at.rest_of_line();
        let (Some(block), Some(is_explicit)) = (self.document.blocks.last_mut(), last) else {
            return self.mistake(
                at,
                "a `doctest:output` fence must follow the Rust block whose output it states",
            );
        };
        match block.expect {
            Expect::Skipped => return,
            _ if block.transcript.is_some() => {
                return self.mistake(
                    at,
                    "a transcript states its output under each prompt, not in a fence",
                );
            }
            Expect::Compiles if !is_explicit => block.expect = Expect::Runs,
            Expect::Compiles | Expect::FailsCompile => {
                return self.mistake(
                    at,
                    "this fence states the output of a block that is marked not to run",
                );
            }
            Expect::Runs | Expect::Crashes | Expect::Warns => {}
        }
        block.gaps.extend(gaps);
        block.output = Some(fence);
    }
}

fn contradiction(own: &Directives, expect: Expect) -> Option<String> {
    if own.setup && own.scope.is_some() {
        Some("`setup` contradicts `scope=`: every block of the document sees a setup".into())
    } else if own.setup && matches!(expect, Expect::Crashes | Expect::FailsCompile) {
        Some(format!(
            "`setup` contradicts `expect={expect}`: other blocks are built on a setup"
        ))
    } else if own.message.is_some() && matches!(expect, Expect::Compiles | Expect::Runs) {
        Some(format!(
            "`message=` contradicts `expect={expect}`: it needs `crashes`, `fails-compile` or `warns`"
        ))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(dialect: Dialect, text: &str) -> Vec<(usize, String)> {
        let file = SourceFile::for_test(text);
        let (document, problems) = read(
            file.clone(),
            &MappedText::of_file(&file),
            Context {
                dialect,
                ..Context::default()
            },
        );
        assert!(
            problems
                .iter()
                .all(|problem| problem.severity == Severity::Warning),
            "{problems:?}"
        );
        document
            .blocks
            .iter()
            .map(|block| (block.fence.at.line(), block.code.as_str().to_owned()))
            .collect()
    }

    #[test]
    fn fences_are_found_wherever_they_stand() {
        for (text, line) in [
            ("- a\n  > ```rust\n  > a;\n  >\n  > <b;\n  > ```\n", 2),
            (
                "<details>\n<summary>s</summary>\n```rust\na;\n\n<b;\n```\n</details>\n\n```\ntext\n```\n",
                3,
            ),
            ("<!--\n    ```rust\n    a;\n\n    <b;\n    ```\n-->\n", 2),
            ("---\ntitle: x\n---\n~~~RS\na;\n#\n# <b;\n~~~", 4),
            ("---\n```rust\na;\n\n<b;\n```\n---\n", 2),
            ("\u{feff}```rust\r\na;\r\n\r\n<b;\r\n```", 1),
        ] {
            assert_eq!(
                found(Dialect::Plain, text),
                [(line, "a;\n\n<b;\n".to_owned())],
                "{text}"
            );
        }
    }

    #[test]
    fn each_dialect_has_its_own_idea_of_rust() {
        for (info, plain, rustdoc) in [
            ("", false, true),
            ("no_run", true, true),
            ("rs", true, false),
            ("text,ignore", false, false),
            ("should_panic,extra", false, true),
            ("rust,custom", false, false),
            ("rust title=\"x\"", true, true),
            ("{.wide}", false, true),
            ("output", false, false),
        ] {
            let is_rust = |dialect| found(dialect, &format!("```{info}\nf();\n```\n")).len() == 1;
            assert_eq!(
                (is_rust(Dialect::Plain), is_rust(Dialect::Rustdoc)),
                (plain, rustdoc),
                "{info}"
            );
        }
    }

    #[test]
    fn hidden_lines_follow_rustdoc() {
        assert_eq!(
            found(Dialect::Rustdoc, "```\n  # a\n  ## b\n#[c]\n#\n```")[0].1,
            "a\n  # b\n#[c]\n\n"
        );
    }
}
