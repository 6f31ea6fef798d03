//! Rust source: the [`syntax`] of a block's code, and a crate's [`doc_comments`].

pub mod doc_comments;
pub mod syntax;
mod tokens;
