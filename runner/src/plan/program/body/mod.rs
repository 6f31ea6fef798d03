//! The rest of a program: its parts, wrapped in `fn main`.
//!
//! Each part opens a brace inside the one before, so it sees the earlier names and may redefine
//! them. A lone block with its own `fn main` instead stays at the top level, as in rustdoc.

mod prompts;
mod room;

use std::{collections::HashSet, ops::Range};

use dtrun_document::{
    markdown::Dialect,
    rust::syntax::{Kind, Main, MainStyle, Snippet, Statement, Tail, TailKind},
};

use super::{EntryPoint, Owner, Part, Program, Recipe, Role};

/// What the function around the parts returns.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Returns {
    Unit,
    /// rustdoc's wrapper: the block ends in a `Result`, which is unwrapped.
    OwnResult,
    /// A `Result` that takes any error, so that `?` works.
    AnyError,
}

struct Writer<'a, 'r> {
    program: &'a mut Program,
    recipe: &'a Recipe<'r>,

    /// The paths imported in the current braces, which flat parts must not import again.
    imported: HashSet<&'r str>,
    /// The code at the end, which nothing is built on, if it is to be copied as it is.
    verbatim: Option<&'r Snippet>,
    returns: Returns,
    /// The latest checkpoint in the current function, if it has them.
    last_checkpoint: Option<usize>,
    /// Whether the running program looks for a `main` that a macro has made.
    looks_for_main: bool,
}

/// Reports that the name `main` no longer means dtrun's wrapper, as it does outside the block.
const LOOK_FOR_MAIN: &str = "__dtrun::_compare_mains(&main, &__dtrun_main);";

pub(super) fn write(program: &mut Program, recipe: &Recipe) {
    let Some((last, before)) = recipe.parts.split_last() else {
        return;
    };
    let mut writer = Writer {
        program,
        recipe,
        imported: HashSet::new(),
        verbatim: None,
        returns: Returns::Unit,
        last_checkpoint: None,
        looks_for_main: false,
    };
    let is_alone =
        before.iter().all(|part| part.role == Role::Prelude) && last.transcript().is_none();
    let (Some((_, block)), [snippet]) = (last.block, last.snippets) else {
        return writer.nested(false);
    };

    writer.verbatim = is_alone.then_some(snippet);
    let shape = &snippet.shape;
    let main = shape
        .mains
        .iter()
        .map(|main| main.style)
        .reduce(|a, b| if a == b { a } else { MainStyle::Opaque });
    let is_foreign = block.directives.test_harness || shape.mentions.is_freestanding;
    match main {
        _ if is_foreign => writer.top_level(EntryPoint::Foreign),
        Some(style)
            if is_alone
                && (before.is_empty()
                    || shape.mentions.root_paths
                    || style == MainStyle::Opaque) =>
        {
            writer.top_level(EntryPoint::OwnMain(style));
        }
        _ => writer.nested(is_alone),
    }
}

/// Whether a macro might make a `main`, and nothing else can have that name where a later block looks.
fn may_make_main(parts: &[Part]) -> bool {
    let shapes: Vec<_> = parts
        .iter()
        .flat_map(|part| part.snippets)
        .map(|snippet| &snippet.shape)
        .collect();
    let Some((_, earlier)) = shapes.split_last() else {
        return false;
    };
    let is_name_free = earlier
        .iter()
        .all(|shape| shape.mentions.mains == shape.mains.len());
    is_name_free
        && shapes
            .iter()
            .any(|shape| shape.may_make_main || !shape.blocks_that_may_make_main.is_empty())
}

impl<'r> Writer<'_, 'r> {
    fn push(&mut self, generated: &str) {
        self.program.uses_harness |= generated.contains("__dtrun::");
        self.program.push(generated);
    }

    /// Has the running program announce that `owner`'s code comes next.
    fn mark(&mut self, owner: Owner) {
        if self.recipe.runs {
            self.push(&format!("__dtrun::_mark({});", self.program.steps.len()));
            self.program.steps.push(owner);
        }
    }

    fn enter(&mut self) {
        if self.recipe.runs {
            self.push("let __dtrun = __dtrun::_enter();");
        }
    }

    fn waypoint(&mut self) {
        if self.program.is_observed() {
            self.program.waypoints.push(self.program.text.len());
            self.push(&" ".repeat(super::roots::WAYPOINT_BYTES));
        }
    }

    fn open(&mut self) {
        self.push("{");
        self.program.depth += 1;
        self.imported.clear();
    }

    fn is_verbatim(&self, snippet: &Snippet) -> bool {
        self.verbatim.is_some_and(|own| std::ptr::eq(own, snippet))
    }

    /// Copies into a function's body the statements that `keep` accepts, of those that end by `end`.
    fn statements(&mut self, snippet: &'r Snippet, end: usize, keep: impl Fn(&Kind) -> bool) {
        for statement in &snippet.shape.statements {
            if statement.range.end > end || !keep(&statement.kind) {
                continue;
            }
            if matches!(
                statement.kind,
                Kind::Action | Kind::Macro { has_braces: false }
            ) {
                self.waypoint();
            }
            self.statement_with_room(snippet, statement);
        }
        if keep(&Kind::Item) {
            self.note_imports(snippet);
        }
    }

    fn note_imports(&mut self, snippet: &'r Snippet) {
        for statement in &snippet.shape.statements {
            if let Kind::Use(paths) = &statement.kind {
                self.imported.extend(paths.iter().map(String::as_str));
            }
        }
    }

    fn statement(&mut self, snippet: &Snippet, Statement { range, kind, .. }: &Statement) {
        self.push("\n");
        match kind {
            Kind::ExternCrate { .. } => {}
            Kind::Use(paths)
                if paths
                    .iter()
                    .any(|path| self.imported.contains(path.as_str())) =>
            {
                for path in paths
                    .iter()
                    .filter(|path| !self.imported.contains(path.as_str()))
                {
                    self.program
                        .text
                        .push_pinned(&format!("use {path};"), snippet.code.position(range.start));
                }
            }
            _ => self.copy(snippet, range),
        }
        self.push("\n");
    }

    /// Copies code that shares a function with other code, and must not change that code's meaning.
    /// A `?` would make the function return a `Result`.
    fn copy(&mut self, snippet: &Snippet, range: &Range<usize>) {
        let Snippet { code, shape } = snippet;
        let mut patches = Vec::new();
        if !self.is_verbatim(snippet) && self.returns != Returns::AnyError {
            patches.extend(
                shape
                    .tries
                    .iter()
                    .map(|&at| (at..at + 1, ".unwrap_or_else(|error| __dtrun::_fail(error))")),
            );
        }
        if self.looks_for_main {
            patches.extend(
                shape
                    .blocks_that_may_make_main
                    .iter()
                    .map(|&at| (at..at, LOOK_FOR_MAIN)),
            );
        }
        patches.retain(|(at, _)| range.contains(&at.start));
        patches.sort_by_key(|(at, _)| (at.start, at.end));
        let mut copied = range.start;
        for (at, text) in patches {
            self.program.uses_harness |= text.contains("__dtrun::");
            self.program.text.push_range(code, copied..at.start);
            self.program.text.push_pinned(text, code.position(at.start));
            copied = at.end;
        }
        self.program.text.push_range(code, copied..range.end);
    }

    /// Copies an expression between text that is reported as if it stood at the expression.
    fn around(&mut self, before: &str, snippet: &Snippet, range: &Range<usize>, after: &str) {
        let at = snippet.code.position(range.start);
        self.program.uses_harness |= before.contains("__dtrun::") || after.contains("__dtrun::");
        self.program.text.push_pinned(before, at.clone());
        self.copy(snippet, range);
        self.program.text.push_pinned(after, at);
    }

    fn items_of(&mut self, part: &Part<'r>) {
        self.program.own(Some(part.owner()));
        for snippet in part.snippets {
            for statement in snippet
                .shape
                .statements
                .iter()
                .filter(|statement| statement.kind.is_item())
            {
                self.statement(snippet, statement);
            }
            self.note_imports(snippet);
        }
    }

    /// Copies what [`Self::items_of`] leaves, but for a `main`.
    fn actions_of(&mut self, snippet: &'r Snippet) {
        let shape = &snippet.shape;
        let end = shape
            .tail
            .as_ref()
            .map_or(usize::MAX, |tail| tail.range.start);
        self.statements(snippet, end, |kind| !kind.is_item() && *kind != Kind::Main);
        if let Some(tail) = &shape.tail
            && shape
                .statements
                .last()
                .is_some_and(|last| !last.kind.is_item())
        {
            self.discard(snippet, tail);
        }
    }

    /// A block's own `main`, with the prelude's `let`s at the top of it.
    fn main_with_prelude(
        &mut self,
        part: &Part<'r>,
        whole: Range<usize>,
        main: &Main,
        is_observed: bool,
    ) {
        let code = &part.snippets[0].code;
        self.program
            .text
            .push_range(code, whole.start..main.body_start);
        if is_observed {
            self.enter();
        }
        let outer_checkpoint = self.last_checkpoint.take();
        if main.style != MainStyle::Opaque {
            self.first_checkpoint();
        }
        for prelude in self
            .recipe
            .parts
            .iter()
            .filter(|prelude| prelude.role == Role::Prelude)
        {
            self.program.own(Some(prelude.owner()));
            if is_observed {
                self.mark(prelude.owner());
            }
            for snippet in prelude.snippets {
                self.actions_of(snippet);
            }
        }
        self.last_checkpoint = outer_checkpoint;
        self.program.own(Some(part.owner()));
        if is_observed {
            self.mark(part.owner());
        }
        self.program
            .text
            .push_range(code, main.body_start..whole.end);
        self.push("\n");
    }

    /// Copies the statements that hold a `main`.
    fn mains(&mut self, part: &Part<'r>) {
        let shape = &part.snippets[0].shape;
        for main in &shape.mains {
            let holder = shape
                .statements
                .iter()
                .find(|statement| statement.range.contains(&main.range.start));
            self.main_with_prelude(
                part,
                holder.map_or(&main.range, |holder| &holder.range).clone(),
                main,
                main.style != MainStyle::Opaque,
            );
        }
    }

    fn top_level(&mut self, entry: EntryPoint) {
        let (last, before) = self
            .recipe
            .parts
            .split_last()
            .expect("a program has a part");
        self.program.entry = entry;
        for part in before {
            self.items_of(part);
        }
        self.program.own(Some(last.owner()));
        let snippet = &last.snippets[0];
        let is_observed = matches!(entry, EntryPoint::OwnMain(style) if style != MainStyle::Opaque);
        // The order is kept, since a macro must be defined before it is used.
        for statement in &snippet.shape.statements {
            match snippet
                .shape
                .mains
                .iter()
                .find(|main| statement.range.contains(&main.range.start))
            {
                Some(main) => {
                    self.main_with_prelude(last, statement.range.clone(), main, is_observed);
                }
                None => self.statement(snippet, statement),
            }
        }
        if last.is_emptied && !snippet.shape.mains.is_empty() {
            self.spare_main(&snippet.shape.mains);
        }
    }

    /// Writes a `main` for when `#[cfg]` removes all of the block's own, so that the rest can be compiled.
    fn spare_main(&mut self, mains: &[Main]) {
        let is_on: Vec<_> = mains
            .iter()
            .map(|main| format!("all({})", main.conditions.join(",")))
            .collect();
        self.program.own(None);
        self.push(&format!(
            "#[cfg(not(any({})))] fn main() {{}}\n",
            is_on.join(",")
        ));
    }

    fn returns(&self, is_alone: bool) -> Returns {
        let (last, before) = self
            .recipe
            .parts
            .split_last()
            .expect("a program has a part");
        let (tries, returns_value) = (
            |snippet: &Snippet| !snippet.shape.tries.is_empty(),
            |snippet: &Snippet| snippet.shape.returns_value,
        );
        let needs_result =
            |part: &Part| part.role != Role::Items && part.snippets.iter().any(returns_value);
        let lone = last
            .snippets
            .first()
            .filter(|snippet| is_alone && snippet.shape.mains.is_empty());
        let is_strict = is_alone
            && self.recipe.context.dialect == Dialect::Rustdoc
            && last.block.is_some_and(|(_, block)| !block.directives.setup);
        let ends_in_result = lone.is_some_and(|snippet| {
            let is_typed = snippet
                .shape
                .tail
                .as_ref()
                .is_some_and(|tail| tail.kind == TailKind::TypedOk);
            (is_strict || is_typed) && snippet.code.as_str().trim_end().ends_with("(())")
        });
        if ends_in_result {
            Returns::OwnResult
        } else if before.iter().any(needs_result)
            || !is_strict && (needs_result(last) || is_alone && last.snippets.iter().any(tries))
        {
            Returns::AnyError
        } else {
            Returns::Unit
        }
    }

    fn nested(&mut self, is_alone: bool) {
        let parts = self.recipe.parts;
        let last = &parts[parts.len() - 1];
        let returns = self.returns(is_alone);
        self.returns = returns;
        let end = last.snippets.last().and_then(|snippet| {
            snippet
                .code
                .position(snippet.code.as_str().trim_end().len())
        });
        self.push("pub(crate) fn main() {");
        self.enter();
        self.push(match returns {
            Returns::Unit => "",
            Returns::OwnResult => {
                "fn __dtrun_body() -> core::result::Result<(), impl core::fmt::Debug> {"
            }
            Returns::AnyError => "fn __dtrun_body() -> __dtrun::_Result {",
        });
        self.first_checkpoint();
        self.looks_for_main = self.recipe.runs && may_make_main(parts);
        if self.looks_for_main {
            self.push("let __dtrun_main = main;");
        }

        // A lone block's `main` that cannot become a closure gets the prelude's `let`s inside it.
        let lets_go_inside = is_alone
            && last.snippets[0]
                .shape
                .mains
                .iter()
                .any(|main| main.style != MainStyle::Plain);
        let is_strict =
            is_alone && self.recipe.context.dialect == Dialect::Rustdoc && returns == Returns::Unit;
        for (index, part) in parts.iter().enumerate() {
            self.program.own(Some(part.owner()));
            if !part.is_flat {
                self.open();
            }
            for snippet in part
                .snippets
                .iter()
                .filter(|_| self.recipe.has_own_lints(index))
            {
                for attribute in &snippet.shape.attributes {
                    self.program
                        .text
                        .push_range(&snippet.code, attribute.clone());
                }
            }
            let is_last = index + 1 == parts.len();
            match part.transcript() {
                _ if part.role == Role::Items || lets_go_inside && !is_last => self.items_of(part),
                Some(transcript) => {
                    self.transcript(part, transcript, self.recipe.probe.filter(|_| is_last));
                }
                None => self.block(
                    part,
                    is_last && (is_strict || returns == Returns::OwnResult),
                ),
            }
        }

        self.program.own(None);
        self.push(if returns == Returns::AnyError {
            "__dtrun::_Result::Ok(())"
        } else {
            ""
        });
        self.push(&"}".repeat(self.program.depth));
        self.program.own(Some(last.owner()));
        let call = match returns {
            Returns::Unit => "",
            Returns::OwnResult => "} __dtrun_body().unwrap()",
            Returns::AnyError => "} let _ = __dtrun_body();",
        };
        self.program.text.push_pinned(call, end);
        self.program.own(None);
        self.push("}\n");
    }

    /// With `keeps_tail`, its last expression is the value of the function.
    fn block(&mut self, part: &Part<'r>, keeps_tail: bool) {
        self.mark(part.owner());
        for snippet in part.snippets {
            let shape = &snippet.shape;
            if self.looks_for_main && shape.may_make_main {
                self.push(LOOK_FOR_MAIN);
            }
            let holds_main = |kind: &Kind| {
                *kind == Kind::Main || !shape.mains.is_empty() && *kind == Kind::Unparsed
            };
            let tail = shape.tail.as_ref().filter(|_| !keeps_tail);
            self.statements(
                snippet,
                tail.map_or(usize::MAX, |tail| tail.range.start),
                |kind| !holds_main(kind),
            );
            if let Some(tail) = tail {
                self.discard(snippet, tail);
            }
            if shape.mains.is_empty() {
                continue;
            }
            // A member's `main` is its own: it runs only if that member is to be run.
            let runs = part.block.is_some_and(|(_, block)| block.runs());
            // The condition keeps later members reachable, should this `main` never return.
            self.push(if runs || !self.recipe.runs {
                "if __dtrun::_true() {"
            } else {
                "if false {"
            });
            if let [
                main @ Main {
                    style: MainStyle::Plain,
                    ..
                },
            ] = &shape.mains[..]
            {
                self.around(
                    "__dtrun::_finish((||",
                    snippet,
                    &main.after_arguments,
                    ")());",
                );
            } else {
                if shape
                    .statements
                    .iter()
                    .any(|statement| holds_main(&statement.kind))
                {
                    self.mains(part);
                }
                self.push("__dtrun::_finish(main());");
            }
            self.push("}");
        }
    }

    /// Evaluates the last expression, and drops its value. It is borrowed, which leaves a variable
    /// there for later blocks; `let _ = name` alone would not even check that it still has a value.
    fn discard(&mut self, snippet: &Snippet, tail: &Tail) {
        let (before, after) = match tail.kind {
            TailKind::BareOk => ("let _: __dtrun::_Result = ", ";"),
            TailKind::TypedOk => ("let _ = ", ";"),
            TailKind::Value => ("let _ = &(", ");"),
            TailKind::MaybeStatement => ("", ";"),
        };
        let statement = snippet
            .shape
            .statements
            .last()
            .expect("a last expression is a statement");
        self.waypoint();
        self.with_room(snippet, statement, |writer| {
            writer.push("\n");
            writer.around(before, snippet, &tail.range, after);
        });
    }
}
