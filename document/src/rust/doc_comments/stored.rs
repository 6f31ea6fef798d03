//! Collected docs in the form that the cache keeps, so that a warm run expands nothing.

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize, Serializer};

use super::ItemDocs;
use crate::text::{MappedText, Piece, SourceFile};

/// The docs of a library, with numbers in place of the files that they are mapped to.
#[derive(Serialize, Deserialize)]
pub struct Stored(Vec<StoredItem>);

/// An [`ItemDocs`].
#[derive(Serialize, Deserialize)]
struct StoredItem {
    path: String,
    text: String,
    pieces: Vec<StoredPiece>,
    written_in: PathBuf,
    test_attributes: Vec<String>,
    no_crate_inject: bool,
}

/// A [`Piece`].
#[derive(Deserialize)]
struct StoredPiece {
    start: usize,
    origin: Option<StoredPosition>,
    is_copy: bool,
}

#[derive(Deserialize)]
struct StoredPosition {
    /// The index of its file.
    file: usize,
    offset: usize,
}

// There is a piece for each line of docs, and a warm run reads them all. So these two are written as
// bare lists, without the names of their fields. A derived `Deserialize` reads that form too.
impl Serialize for StoredPiece {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.start, &self.origin, self.is_copy).serialize(serializer)
    }
}

impl Serialize for StoredPosition {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.file, self.offset).serialize(serializer)
    }
}

impl Stored {
    /// Files are named by their place in `files`, which must hold all that the docs came from.
    pub fn new(docs: &[ItemDocs], files: &[Arc<SourceFile>]) -> Self {
        let mut indices = HashMap::new();
        for (index, file) in files.iter().enumerate() {
            indices.insert(Arc::as_ptr(file), index);
        }
        let mut items = Vec::new();
        for item in docs {
            let mut pieces = Vec::new();
            for piece in item.text.pieces() {
                let origin = piece.origin.as_ref().map(|at| StoredPosition {
                    file: indices[&Arc::as_ptr(&at.file)],
                    offset: at.offset,
                });
                pieces.push(StoredPiece {
                    start: piece.start,
                    origin,
                    is_copy: piece.is_copy,
                });
            }
            items.push(StoredItem {
                path: item.path.clone(),
                text: item.text.as_str().to_owned(),
                pieces,
                written_in: item.written_in.clone(),
                test_attributes: item.test_attributes.clone(),
                no_crate_inject: item.no_crate_inject,
            });
        }
        Self(items)
    }

    /// `files` must have the text that they had when this was made.
    pub fn restore(self, files: &[Arc<SourceFile>]) -> Vec<ItemDocs> {
        let mut docs = Vec::with_capacity(self.0.len());
        for item in self.0 {
            let pieces = item.pieces.iter().map(|piece| piece.restore(files));
            docs.push(ItemDocs {
                path: item.path,
                text: MappedText::from_parts(item.text, pieces.collect()),
                written_in: item.written_in,
                test_attributes: item.test_attributes,
                no_crate_inject: item.no_crate_inject,
            });
        }
        docs
    }
}

impl StoredPiece {
    fn restore(&self, files: &[Arc<SourceFile>]) -> Piece {
        let mut origin = None;
        if let Some(position) = &self.origin
            && let Some(file) = files.get(position.file)
        {
            origin = Some(file.at(position.offset));
        }
        Piece {
            start: self.start,
            origin,
            is_copy: self.is_copy,
        }
    }
}
