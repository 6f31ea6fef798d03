//! Limits on input, far above real use. Past one, dtrun refuses at once.

/// Bytes in one source file, and in one chapter with its includes.
pub const FILE_BYTES: usize = 32 << 20;
/// Bytes in one block.
pub(crate) const BLOCK_BYTES: usize = 1 << 20;
/// Blocks in one document.
pub(crate) const BLOCKS: usize = 50_000;
/// Members of one inherited chain. Each is a level of nesting for rustc.
pub const CHAIN: usize = 2_000;
/// Levels of includes in a book, as in mdBook.
pub(crate) const INCLUDE_DEPTH: usize = 10;
/// Includes in one chapter, counting nested ones.
pub(crate) const INCLUDES: usize = 50_000;
/// Levels of brackets in a block or value, and of lists and quotes in Markdown.
pub const NESTING: usize = 256;
