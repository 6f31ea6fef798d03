//! Makes blocks of a text's fences, and decides what is asked of each. [`read`] is the entry point.

mod language;

use std::{ops::Range, sync::Arc};

use self::language::Audience;
use super::{
    Block, Context, Dialect, Document, Fence, Gap,
    directive::{self, Complaint, Directives, Expect, PREFIX, Parsed},
    hidden::reveal,
    scan::{self, Element, ScannedText},
    transcript::{self, Invalid, Transcript},
};
use crate::{
    input_limits::{BLOCK_BYTES, BLOCKS},
    text::{Location, MappedText, Problem, SourceFile},
};

/// Reads a document. A problem that is an error is a mistake that stops the run.
pub fn read(
    file: Arc<SourceFile>,
    text: &MappedText,
    context: Context,
) -> (Document, Vec<Problem>) {
    read_scanned(file, ScannedText::new(text), context)
}

/// Like [`read`], for a text that has been scanned already.
pub fn read_scanned(
    file: Arc<SourceFile>,
    text: ScannedText,
    context: Context,
) -> (Document, Vec<Problem>) {
    let mut reader = Reader {
        document: Document {
            file,
            context,
            blocks: Vec::new(),
        },
        problems: Vec::new(),
        defaults: Directives::default(),
        heading: String::new(),
        previous: Previous::NoBlock,
    };
    reader.read_text(text);
    if let Some(block) = reader.document.blocks.get(BLOCKS) {
        let message = format!("this document has more blocks than the limit of {BLOCKS}; split it");
        reader.mistake(block.location(), message);
    }
    (reader.document, reader.problems)
}

struct Reader {
    document: Document,
    problems: Vec<Problem>,
    /// What the document's `doctest:default` comments say.
    defaults: Directives,
    /// The last heading, which is the title of the blocks below it.
    heading: String,
    previous: Previous,
}

/// What an output fence would follow, if one came next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Previous {
    /// The start of the document, a heading, or a fence that is no block.
    NoBlock,
    /// A block whose own words say what is expected of it.
    BlockWithOwnExpectation,
    /// A block that leaves that to the defaults.
    BlockWithDefaultExpectation,
}

impl Reader {
    fn mistake(&mut self, at: Location, message: impl Into<String>) {
        self.problems.push(Problem::error(at, message));
    }

    fn report(&mut self, complaints: &[Complaint]) {
        for complaint in complaints {
            self.problems.push(complaint.problem.clone());
        }
    }

    /// The elements of a text. If it could not be scanned, there are none, and that is reported.
    fn elements(&mut self, text: ScannedText) -> Vec<Element> {
        match text.elements {
            Ok(elements) => elements,
            Err(problem) => {
                self.problems.push(*problem);
                Vec::new()
            }
        }
    }

    fn read_text(&mut self, text: ScannedText) {
        for element in self.elements(text) {
            match element {
                Element::Code { fence, range } => self.read_fence(fence, &range, None),
                Element::Comment { inside, range } => self.read_comment(&inside, &range),
                Element::Heading(heading) => {
                    self.heading = heading;
                    self.previous = Previous::NoBlock;
                }
            }
        }
    }

    /// Reads an HTML comment. It may start with directives, and may hold fences after them.
    fn read_comment(&mut self, inside: &MappedText, range: &Range<usize>) {
        let text = inside.as_str();
        let start = text.len() - text.trim_start_matches('-').trim_start().len();
        let Some(at) = inside.location(start..text.len()) else {
            return;
        };
        let first_fence = scan::first_fence(text);
        let words_end = first_fence.unwrap_or(text.len());

        let mut words = Parsed::default();
        if text[start..].starts_with(PREFIX) {
            words = directive::parse(&inside.slice(start..words_end), &at);
            self.report(&words.complaints);
            if words.is_default {
                self.set_defaults(&words.directives, at);
            } else if first_fence.is_none() && words.complaints.is_empty() {
                self.mistake(
                    at,
                    "this comment holds no fence for its directives; put the block inside it, or write `doctest:default`",
                );
            }
        } else if text[..words_end].lines().any(looks_like_directives) {
            self.mistake(
                at,
                "a comment's directives must be its first words, and start with `doctest:` in lower case",
            );
        }

        let Some(fences) = scan::fences_in_comment(inside) else {
            return;
        };
        for element in self.elements(ScannedText::new(&fences)) {
            // Indented text in a comment is only the author's layout.
            if let Element::Code { fence, .. } = element
                && fence.info.is_some()
            {
                self.read_fence(fence, range, Some(&words));
            }
        }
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

    /// Reads any code block. If it stands in a comment, `range` and `comment` are that comment's
    /// range and words.
    fn read_fence(&mut self, fence: Fence, range: &Range<usize>, comment: Option<&Parsed>) {
        let at = fence.at.rest_of_line();
        let words = match &fence.info {
            Some(info) => directive::parse(info, &at),
            None => Parsed::default(),
        };
        let audience = if words.is_prefixed || comment.is_some_and(|words| words.is_prefixed) {
            Audience::Dtrun
        } else {
            Audience::AnyTool
        };
        let dialect = self.document.context.dialect;
        // rustdoc does not test what is commented out.
        if comment.is_some() && dialect == Dialect::Rustdoc && audience == Audience::AnyTool {
            return;
        }

        let gaps = Gap::within(&self.document.context.gaps, range).to_vec();
        let previous = std::mem::replace(&mut self.previous, Previous::NoBlock);
        if words.directives.output {
            self.report(&words.complaints);
            if let Err(message) = self.attach_output(fence, previous, gaps) {
                self.mistake(at, message);
            }
        } else if language::is_rust(&fence, &words, dialect, audience) {
            self.report(&words.complaints);
            self.add_block(fence, words, comment, gaps);
        } else {
            let problems = language::problems_of_other_fence(at, words);
            self.problems.extend(problems);
        }
    }

    fn add_block(&mut self, fence: Fence, words: Parsed, comment: Option<&Parsed>, gaps: Vec<Gap>) {
        if words.is_default {
            self.mistake(
                fence.at.rest_of_line(),
                "`doctest:default` belongs in a comment: `<!-- doctest:default ... -->`",
            );
        } else if fence.body.len() > BLOCK_BYTES {
            let message = format!(
                "this block is larger than the limit of {} MiB",
                BLOCK_BYTES >> 20
            );
            self.mistake(fence.at.rest_of_line(), message);
            return;
        }

        let own = match comment {
            Some(comment) => words.directives.or(&comment.directives),
            None => words.directives,
        };
        let transcript = transcript::parse(&fence.body);
        let expect = self.expectation(&own, transcript.as_ref());
        if let Some(message) = contradiction(&own, expect) {
            self.mistake(fence.at.rest_of_line(), message);
        }
        self.previous = match own.expect {
            Some(_) => Previous::BlockWithOwnExpectation,
            None => Previous::BlockWithDefaultExpectation,
        };
        let item = self.document.context.item.as_ref();
        self.document.blocks.push(Block {
            title: item.unwrap_or(&self.heading).clone(),
            code: reveal(&fence.body),
            fence,
            directives: own.or(&self.defaults),
            expect,
            expect_word: words.expect_word,
            transcript,
            output: None,
            gaps,
        });
    }

    /// What is expected of a block with these directives of its own. The first rule that applies wins.
    fn expectation(
        &self,
        own: &Directives,
        transcript: Option<&Result<Transcript, Invalid>>,
    ) -> Expect {
        let context = &self.document.context;
        if let Some(expect) = own.expect {
            expect
        } else if own.setup {
            Expect::Compiles
        } else if let Some(expect) = self.defaults.expect {
            expect
        } else if transcript.is_some() {
            Expect::Runs
        } else if let Some(expect) = context.expect {
            expect
        } else {
            match context.dialect {
                Dialect::Plain => Expect::Compiles,
                Dialect::Rustdoc => Expect::Runs,
            }
        }
    }

    /// Gives a `doctest:output` fence to the block before it, or says why that cannot be.
    fn attach_output(
        &mut self,
        fence: Fence,
        previous: Previous,
        gaps: Vec<Gap>,
    ) -> Result<(), &'static str> {
        let block = match self.document.blocks.last_mut() {
            Some(block) if previous != Previous::NoBlock => block,
            _ => {
                return Err(
                    "a `doctest:output` fence must follow the Rust block whose output it states",
                );
            }
        };
        match block.expect {
            Expect::Skipped => return Ok(()),
            _ if block.transcript.is_some() => {
                return Err("a transcript states its output under each prompt, not in a fence");
            }
            // To state a block's output is to ask for a run.
            Expect::Compiles if previous == Previous::BlockWithDefaultExpectation => {
                block.expect = Expect::Runs;
            }
            Expect::Compiles | Expect::FailsCompile => {
                return Err("this fence states the output of a block that is marked not to run");
            }
            Expect::Runs | Expect::Crashes | Expect::Warns => {}
        }
        block.gaps.extend(gaps);
        block.output = Some(fence);
        Ok(())
    }
}

fn looks_like_directives(line: &str) -> bool {
    line.trim_start().to_lowercase().starts_with(PREFIX)
}

/// Why a block's own directives cannot all be obeyed, if they cannot.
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
mod tests;
