//! The rest of a program, after its header. [`write`] chooses one of two layouts.
//!
//! Mostly the parts go [inside a `fn main`](wrapped) that dtrun writes. Each opens a brace inside the one
//! before, so it sees the earlier names and may redefine them. A lone block with its own `fn main` instead
//! stays [at the top level](top_level), as in rustdoc.

mod prompts;
mod room;
mod statements;
mod top_level;
mod wrapped;

use std::collections::HashSet;

use dtrun_document::rust::syntax::{MainStyle, Snippet};

use super::{Program, Recipe};
use crate::{
    job::{EntryPoint, WAYPOINT_BYTES},
    plan::{Owner, Role},
};

/// Reports that the name `main` no longer means dtrun's wrapper, as it does outside the block.
const LOOK_FOR_MAIN: &str = "__dtrun::_compare_mains(&main, &__dtrun_main);";

/// What the function around the parts returns.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Returns {
    Unit,
    /// The `Result` that the block ends in, which is unwrapped. This is rustdoc's wrapper.
    OwnResult,
    /// A `Result` that takes any error, so that `?` works.
    AnyError,
}

/// The state of writing one program's body. Its methods are in the files of this folder.
struct Writer<'w, 'a> {
    program: &'w mut Program,
    recipe: &'w Recipe<'a>,
    /// The code of the last part, if that is no transcript and only the prelude comes before it. Nothing
    /// else shares its function, so it is copied as it is.
    lone_block: Option<&'a Snippet>,
    /// The paths imported in the current braces, which flat parts must not import again.
    imported: HashSet<&'a str>,
    returns: Returns,
    /// The latest checkpoint in the current function, if it has checkpoints.
    last_checkpoint: Option<usize>,
    /// Whether the running program looks for a `main` that a macro has made.
    looks_for_main: bool,
}

pub(super) fn write(program: &mut Program, recipe: &Recipe) {
    let last = recipe.last_part();
    let has_only_prelude = recipe
        .parts_before_last()
        .iter()
        .all(|part| part.role == Role::Prelude);
    let lone_block = match last.snippets {
        [snippet] if has_only_prelude && last.transcript().is_none() => Some(snippet),
        _ => None,
    };
    let mut writer = Writer {
        program,
        recipe,
        lone_block,
        imported: HashSet::new(),
        returns: Returns::Unit,
        last_checkpoint: None,
        looks_for_main: false,
    };
    match entry_point(recipe, lone_block) {
        EntryPoint::Wrapper => writer.wrapped(),
        own => writer.top_level(own),
    }
}

fn entry_point(recipe: &Recipe, lone_block: Option<&Snippet>) -> EntryPoint {
    let last = recipe.last_part();
    if let (Some(block), [snippet]) = (last.block(), last.snippets)
        && (block.directives.test_harness || snippet.shape.mentions.is_freestanding)
    {
        return EntryPoint::Foreign;
    }
    let Some(snippet) = lone_block else {
        return EntryPoint::Wrapper;
    };
    let Some(style) = style_of_mains(snippet) else {
        return EntryPoint::Wrapper;
    };

    // Inside the wrapper the block could redefine the prelude's names, but `crate::` would not find its items.
    let has_prelude = recipe.parts.len() > 1;
    if has_prelude && !snippet.shape.mentions.root_paths && style != MainStyle::Opaque {
        EntryPoint::Wrapper
    } else if style == MainStyle::Plain {
        EntryPoint::PlainMain
    } else {
        EntryPoint::OtherMain
    }
}

/// The style of a block's own `main`. If it has several that differ, none can be relied on.
fn style_of_mains(snippet: &Snippet) -> Option<MainStyle> {
    let (first, others) = snippet.shape.mains.split_first()?;
    let are_alike = others.iter().all(|other| other.style == first.style);
    Some(if are_alike {
        first.style
    } else {
        MainStyle::Opaque
    })
}

impl Writer<'_, '_> {
    fn push(&mut self, generated: &str) {
        self.program.push(generated);
    }

    /// Says whose the code is that comes next.
    fn set_owner(&mut self, owner: Owner) {
        self.program.map.set_owner(Some(owner));
    }

    /// Has the running program announce that `owner`'s code comes next.
    fn start_step(&mut self, owner: Owner) {
        if self.recipe.runs {
            self.push(&format!(
                "__dtrun::_mark({});",
                self.program.map.steps.len()
            ));
            self.program.map.steps.push(owner);
        }
    }

    /// Has the running program read its ticket, and report a panic that unwinds this function.
    fn start_harness(&mut self) {
        if self.recipe.runs {
            self.push("let __dtrun = __dtrun::_enter();");
        }
    }

    /// Leaves room for a note of which statement is running.
    fn waypoint(&mut self) {
        if !self.program.map.steps.is_empty() {
            self.program.source.waypoints.push(self.program.end());
            self.push(&" ".repeat(WAYPOINT_BYTES));
        }
    }

    /// Opens a brace that stays open to the end of the function.
    fn open_brace(&mut self) {
        self.push("{");
        self.program.depth += 1;
        self.imported.clear();
    }

    fn is_lone_block(&self, snippet: &Snippet) -> bool {
        self.lone_block
            .is_some_and(|lone| std::ptr::eq(lone, snippet))
    }
}
