//! The layout for a block that is a whole program: its items stand at the crate's root.

use std::ops::Range;

use dtrun_document::rust::syntax::{Main, MainStyle};

use super::{Writer, style_of_mains};
use crate::{
    job::EntryPoint,
    plan::{Part, Role},
};

impl<'a> Writer<'_, 'a> {
    /// Writes the items of the earlier parts, and then the last part as it is.
    pub(super) fn top_level(&mut self, entry_point: EntryPoint) {
        self.program.source.entry_point = entry_point;
        for part in self.recipe.parts_before_last() {
            self.items_of(part);
        }

        let last = self.recipe.last_part();
        let snippet = &last.snippets[0];
        let mains = &snippet.shape.mains;
        let is_observed = entry_point != EntryPoint::Foreign
            && style_of_mains(snippet) != Some(MainStyle::Opaque);
        self.set_owner(last.owner());
        // The order is kept, since a macro must be defined before it is used.
        for statement in &snippet.shape.statements {
            match mains
                .iter()
                .find(|main| statement.range.contains(&main.range.start))
            {
                Some(main) => {
                    self.main_with_prelude(last, statement.range.clone(), main, is_observed);
                }
                None => self.statement(snippet, statement),
            }
        }
        if last.is_emptied && !mains.is_empty() {
            self.spare_main(mains);
        }
    }

    /// Copies the `statement` that holds a block's own `main`, and puts the prelude's `let`s at the top of
    /// that function. If it `is_observed`, it also announces its steps.
    pub(super) fn main_with_prelude(
        &mut self,
        part: &Part<'a>,
        statement: Range<usize>,
        main: &Main,
        is_observed: bool,
    ) {
        let snippet = &part.snippets[0];
        self.program
            .push_code(snippet, statement.start..main.body_start);
        if is_observed {
            self.start_harness();
        }

        let outer_checkpoint = self.last_checkpoint.take();
        if main.style != MainStyle::Opaque {
            self.first_checkpoint();
        }
        for prelude in self.recipe.parts {
            if prelude.role != Role::Prelude {
                continue;
            }
            self.set_owner(prelude.owner());
            if is_observed {
                self.start_step(prelude.owner());
            }
            for snippet in prelude.snippets {
                self.actions_of(snippet);
            }
        }
        self.last_checkpoint = outer_checkpoint;

        self.set_owner(part.owner());
        if is_observed {
            self.start_step(part.owner());
        }
        self.program
            .push_code(snippet, main.body_start..statement.end);
        self.push("\n");
    }

    /// Writes a `main` for when `#[cfg]` removes all of the block's own, so that the rest can be compiled.
    fn spare_main(&mut self, mains: &[Main]) {
        let mut predicates = Vec::new();
        for main in mains {
            predicates.push(format!("all({})", main.conditions.join(",")));
        }
        self.program.map.set_owner(None);
        self.push(&format!(
            "#[cfg(not(any({})))] fn main() {{}}\n",
            predicates.join(",")
        ));
    }
}
