//! The items and macros of some Rust source, as a scan finds them.

use std::ops::{Index, IndexMut, Range};

use super::attributes::Attributes;

/// The items of a file or an expansion, as a tree, and its macros.
#[derive(Debug, Default)]
pub(super) struct Outline {
    /// Parents come before their children.
    items: Vec<Item>,
    /// It is empty for expanded code.
    pub(super) macros: Vec<Macro>,
}

/// Names an item of an [`Outline`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ItemId(usize);

/// Anything that can have docs: the file itself, an item, a field or a variant.
#[derive(Debug, Default)]
pub(super) struct Item {
    /// It is empty for the root, and for what has no name.
    pub(super) name: String,
    pub(super) parent: Option<ItemId>,
    pub(super) attributes: Attributes,
}

/// A macro's call or definition.
#[derive(Debug)]
pub(super) struct Macro {
    pub(super) name: String,
    pub(super) is_definition: bool,
    /// Where its name is.
    pub(super) offset: usize,
    /// Where its arguments or its rules are.
    pub(super) inside: Range<usize>,
}

impl Outline {
    pub(super) fn add(&mut self, item: Item) -> ItemId {
        self.items.push(item);
        ItemId(self.items.len() - 1)
    }

    /// Every item, in the order of the source.
    pub(super) fn items(&self) -> impl Iterator<Item = (ItemId, &Item)> {
        (0..).map(ItemId).zip(&self.items)
    }

    /// An item and those around it, from the root down.
    pub(super) fn lineage(&self, id: ItemId) -> Vec<&Item> {
        let mut lineage = Vec::new();
        let mut next = Some(id);
        while let Some(id) = next {
            lineage.push(&self[id]);
            next = self[id].parent;
        }
        lineage.reverse();
        lineage
    }

    /// The names in its lineage.
    pub(super) fn path(&self, id: ItemId) -> Vec<&str> {
        let mut path = Vec::new();
        for item in self.lineage(id) {
            if !item.name.is_empty() {
                path.push(item.name.as_str());
            }
        }
        path
    }
}

impl Index<ItemId> for Outline {
    type Output = Item;

    fn index(&self, id: ItemId) -> &Item {
        &self.items[id.0]
    }
}

impl IndexMut<ItemId> for Outline {
    fn index_mut(&mut self, id: ItemId) -> &mut Item {
        &mut self.items[id.0]
    }
}
