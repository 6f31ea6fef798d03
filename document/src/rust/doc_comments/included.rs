//! What a file's docs would include under any `cfg`, whether it is on or off.
//! [`inclusions`] and [`conditions_of_module`] are the entry points.

use std::sync::Arc;

use super::{
    evaluate::{self, Surroundings},
    outline::{ItemId, Outline},
    scan::{Form, scan},
};
use crate::text::{MappedText, SourceFile};

/// A file that a `doc = include_str!(..)` names.
pub struct Inclusion {
    /// The included file.
    pub file: Arc<SourceFile>,
    /// The predicates of the `cfg`s and `cfg_attr`s around the attribute, from the outermost.
    pub conditions: Vec<String>,
}

/// The files that a Rust file's docs include. Those that cannot be worked out or read are left out,
/// since docs under a `cfg` that is off need not be sound.
pub fn inclusions(file: &Arc<SourceFile>, surroundings: &dyn Surroundings) -> Vec<Inclusion> {
    let mut found = Vec::new();
    let text = MappedText::of_file(file);
    let Ok(outline) = scan(text.as_str(), Form::Written) else {
        return found;
    };
    for (id, item) in outline.items() {
        for computed in &item.attributes.computed {
            let expression = &text.as_str()[computed.range.clone()];
            let Ok(value) = evaluate::value(expression, &file.at(0), surroundings) else {
                continue;
            };
            let mut conditions = conditions_around(&outline, id);
            conditions.extend_from_slice(&computed.conditions);
            let mut previous = file;
            for piece in value.text.pieces() {
                if let Some(origin) = &piece.origin
                    && !Arc::ptr_eq(&origin.file, file)
                    && !Arc::ptr_eq(&origin.file, previous)
                {
                    previous = &origin.file;
                    found.push(Inclusion {
                        file: origin.file.clone(),
                        conditions: conditions.clone(),
                    });
                }
            }
        }
    }
    found
}

/// The predicates of the `cfg`s under which a file declares the module `name`.
pub fn conditions_of_module(file: &Arc<SourceFile>, name: &str) -> Vec<String> {
    let Ok(outline) = scan(MappedText::of_file(file).as_str(), Form::Written) else {
        return Vec::new();
    };
    for (id, _) in outline.items() {
        if outline.path(id) == [name] {
            return conditions_around(&outline, id);
        }
    }
    Vec::new()
}

fn conditions_around(outline: &Outline, id: ItemId) -> Vec<String> {
    let mut conditions = Vec::new();
    for item in outline.lineage(id) {
        conditions.extend_from_slice(&item.attributes.conditions);
    }
    conditions
}
