//! The usual layout: every part inside a `fn main` that dtrun writes.

use dtrun_document::{
    markdown::Dialect,
    rust::syntax::{Kind, MainStyle, Snippet, Statement, TailKind},
};

use super::{LOOK_FOR_MAIN, Returns, Writer, statements::before_tail};
use crate::{
    Expect,
    plan::{Part, Role, part},
};

/// What becomes of a block's last expression.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LastExpression {
    /// It is the value of the function around the parts, as in rustdoc.
    Returned,
    Dropped,
}

impl<'a> Writer<'_, 'a> {
    pub(super) fn wrapped(&mut self) {
        self.returns = self.choose_return_type();
        if self.allows_any_case() {
            self.push("#[allow(non_snake_case)] ");
        }
        self.push("pub(crate) fn main() {");
        self.start_harness();
        match self.returns {
            Returns::Unit => {}
            Returns::OwnResult => {
                self.push("fn __dtrun_body() -> core::result::Result<(), impl core::fmt::Debug> {");
            }
            Returns::AnyError => self.push("fn __dtrun_body() -> __dtrun::_Result {"),
        }
        self.first_checkpoint();
        self.looks_for_main = self.recipe.runs && may_make_main(self.recipe.parts);
        if self.looks_for_main {
            self.push("let __dtrun_main = main;");
        }

        for position in 0..self.recipe.parts.len() {
            self.part(position);
        }
        self.close_wrapper();
    }

    /// A lone block of a doc comment or book gets just what rustdoc gives it. Other code may use `?` freely.
    fn choose_return_type(&self) -> Returns {
        let last = self.recipe.last_part();
        let is_setup = last.block().is_some_and(|block| block.directives.setup);
        let follows_rustdoc = self.is_lone_rustdoc_block() && !is_setup;

        if let Some(snippet) = self.lone_block
            && snippet.shape.mains.is_empty()
            && snippet.code.as_str().trim_end().ends_with("(())")
        {
            let names_its_error = snippet
                .shape
                .tail
                .as_ref()
                .is_some_and(|tail| tail.kind == TailKind::TypedOk);
            if follows_rustdoc || names_its_error {
                return Returns::OwnResult;
            }
        }
        if self.recipe.parts_before_last().iter().any(returns_value) {
            return Returns::AnyError;
        }
        let lone_block_tries = self
            .lone_block
            .is_some_and(|snippet| !snippet.shape.tries.is_empty());
        if !follows_rustdoc && (returns_value(last) || lone_block_tries) {
            return Returns::AnyError;
        }
        Returns::Unit
    }

    /// rustdoc's wrapper allows this lint for the sake of its own name, and so for all the code inside it.
    fn allows_any_case(&self) -> bool {
        let has_own_main = self
            .lone_block
            .is_some_and(|snippet| !snippet.shape.mains.is_empty());
        let expects_warning = self
            .recipe
            .last_part()
            .block()
            .is_some_and(|block| block.expect == Expect::Warns);
        self.is_lone_rustdoc_block() && !has_own_main && !expects_warning
    }

    fn is_lone_rustdoc_block(&self) -> bool {
        self.lone_block.is_some() && self.recipe.context.dialect == Dialect::Rustdoc
    }

    fn part(&mut self, position: usize) {
        let part = &self.recipe.parts[position];
        let is_last = position + 1 == self.recipe.parts.len();
        self.set_owner(part.owner());
        if !part.is_flat {
            self.open_brace();
        }
        if self.recipe.has_own_lints(position) {
            for snippet in part.snippets {
                for attribute in &snippet.shape.attributes {
                    self.program.push_code(snippet, attribute.clone());
                }
            }
        }

        // A lone block's `main` that cannot become a closure gets the prelude's `let`s inside it.
        let lets_go_inside_main = self
            .lone_block
            .is_some_and(has_main_that_must_stay_a_function);
        if part.role == Role::Items || (lets_go_inside_main && !is_last) {
            self.items_of(part);
        } else if let Some(transcript) = part.transcript() {
            self.transcript(
                part,
                transcript,
                if is_last { self.recipe.probe } else { None },
            );
        } else {
            let is_returned = match self.returns {
                Returns::Unit => is_last && self.is_lone_rustdoc_block(),
                Returns::OwnResult => is_last,
                Returns::AnyError => false,
            };
            self.block(
                part,
                if is_returned {
                    LastExpression::Returned
                } else {
                    LastExpression::Dropped
                },
            );
        }
    }

    fn block(&mut self, part: &Part<'a>, last_expression: LastExpression) {
        self.start_step(part.owner());
        for snippet in part.snippets {
            let shape = &snippet.shape;
            if self.looks_for_main && shape.may_make_main {
                self.push(LOOK_FOR_MAIN);
            }
            let statements = match last_expression {
                LastExpression::Returned => &shape.statements,
                LastExpression::Dropped => before_tail(snippet),
            };
            for statement in statements {
                if !holds_main(snippet, statement) {
                    self.statement_in_function(snippet, statement);
                }
            }
            self.note_imports(snippet);
            if let Some(tail) = &shape.tail
                && last_expression == LastExpression::Dropped
            {
                self.discard(snippet, tail);
            }
            if !shape.mains.is_empty() {
                self.call_own_main(part, snippet);
            }
        }
    }

    /// Writes a block's own `main`, and calls it. Other blocks do not see it.
    fn call_own_main(&mut self, part: &Part<'a>, snippet: &Snippet) {
        let is_to_run = part
            .block()
            .is_some_and(dtrun_document::markdown::Block::runs);
        if is_to_run || !self.recipe.runs {
            // The condition keeps later members reachable, should this `main` never return.
            self.push("if __dtrun::_true() {");
        } else {
            // A member's `main` runs only if that member is to be run.
            self.push("if false {");
        }

        let shape = &snippet.shape;
        if let [main] = &shape.mains[..]
            && main.style == MainStyle::Plain
        {
            // As a closure it sees the `let`s before it.
            self.copy_between(
                "__dtrun::_finish((||",
                snippet,
                main.after_arguments.clone(),
                ")());",
            );
        } else {
            // A `main` that a macro wraps has been copied with that macro's call.
            if shape
                .statements
                .iter()
                .any(|statement| holds_main(snippet, statement))
            {
                self.mains_as_functions(part, snippet);
            }
            self.push("__dtrun::_finish(main());");
        }
        self.push("}");
    }

    fn mains_as_functions(&mut self, part: &Part<'a>, snippet: &Snippet) {
        for main in &snippet.shape.mains {
            let holder = snippet
                .shape
                .statements
                .iter()
                .find(|own| own.range.contains(&main.range.start));
            let range = match holder {
                Some(statement) => statement.range.clone(),
                None => main.range.clone(),
            };
            self.main_with_prelude(part, range, main, main.style != MainStyle::Opaque);
        }
    }

    fn close_wrapper(&mut self) {
        self.program.map.set_owner(None);
        if self.returns == Returns::AnyError {
            self.push("__dtrun::_Result::Ok(())");
        }
        self.push(&"}".repeat(self.program.depth));

        // An error that the inner function returns is reported at the end of the last block.
        let last = self.recipe.last_part();
        self.set_owner(last.owner());
        let call = match self.returns {
            Returns::Unit => "",
            Returns::OwnResult => "} __dtrun_body().unwrap()",
            Returns::AnyError => "} let _ = __dtrun_body();",
        };
        match last.snippets.last() {
            Some(snippet) => {
                self.program
                    .push_as_if_at(call, snippet, snippet.code.as_str().trim_end().len());
            }
            None => self.push(call),
        }
        self.program.map.set_owner(None);
        self.push("}\n");
    }
}

/// Whether a part has a `return` with a value, which needs a function that returns a `Result`.
fn returns_value(part: &Part) -> bool {
    part.role != Role::Items
        && part
            .snippets
            .iter()
            .any(|snippet| snippet.shape.returns_value)
}

fn has_main_that_must_stay_a_function(snippet: &Snippet) -> bool {
    snippet
        .shape
        .mains
        .iter()
        .any(|main| main.style != MainStyle::Plain)
}

fn holds_main(snippet: &Snippet, statement: &Statement) -> bool {
    statement.kind == Kind::Main
        || (statement.kind == Kind::Unparsed && !snippet.shape.mains.is_empty())
}

/// Whether a macro might make a `main`, and nothing else can have that name where a later block looks.
fn may_make_main(parts: &[Part]) -> bool {
    let mut has_such_macro = false;
    let mut is_name_taken = false;
    for Snippet { shape, .. } in part::snippets(parts) {
        if is_name_taken {
            return false;
        }
        has_such_macro |= shape.may_make_main || !shape.blocks_that_may_make_main.is_empty();
        is_name_taken = shape.mentions.mains != shape.mains.len();
    }
    has_such_macro
}
