//! Collected docs in the form that the cache keeps, so that a warm run expands nothing.

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};

use super::ItemDocs;
use crate::text::{MappedText, Piece, SourceFile};

#[derive(Serialize, Deserialize)]
pub struct Stored(Vec<StoredItem>);

/// Its start, its file and offset, and whether it is a copy.
type StoredPiece = (usize, Option<(usize, usize)>, bool);

#[derive(Serialize, Deserialize)]
struct StoredItem {
    path: String,
    text: String,
    pieces: Vec<StoredPiece>,
    written_in: PathBuf,
    test_attributes: Vec<String>,
    no_crate_inject: bool,
}

impl Stored {
    /// Files are named by their place in `files`.
    pub fn new(docs: &[ItemDocs], files: &[Arc<SourceFile>]) -> Self {
        let numbers: HashMap<_, _> = files
            .iter()
            .enumerate()
            .map(|(number, file)| (Arc::as_ptr(file), number))
            .collect();
        let piece = |piece: &Piece| {
            (
                piece.start,
                piece
                    .origin
                    .as_ref()
                    .map(|at| (numbers[&Arc::as_ptr(&at.file)], at.offset)),
                piece.is_copy,
            )
        };
        let item = |item: &ItemDocs| StoredItem {
            path: item.path.clone(),
            text: item.text.as_str().to_owned(),
            pieces: item.text.pieces().iter().map(piece).collect(),
            written_in: item.written_in.clone(),
            test_attributes: item.test_attributes.clone(),
            no_crate_inject: item.no_crate_inject,
        };
        Self(docs.iter().map(item).collect())
    }

    /// `files` must have the text that they had when this was made.
    pub fn restore(self, files: &[Arc<SourceFile>]) -> Vec<ItemDocs> {
        let piece = |(start, origin, is_copy): StoredPiece| Piece {
            start,
            origin: origin.and_then(|(file, offset)| Some(files.get(file)?.at(offset))),
            is_copy,
        };
        let item = |StoredItem {
                        path,
                        text,
                        pieces,
                        written_in,
                        test_attributes,
                        no_crate_inject,
                    }| ItemDocs {
            path,
            text: MappedText::from_parts(text, pieces.into_iter().map(piece).collect()),
            written_in,
            test_attributes,
            no_crate_inject,
        };
        self.0.into_iter().map(item).collect()
    }
}
