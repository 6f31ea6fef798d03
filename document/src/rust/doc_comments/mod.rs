//! Collects doc comments as the compiler sees them on one platform, with their true places.
//!
//! [`of_expansion`] does that for a library, from its expanded source. [`of_file`] does it for a
//! file that no expansion covers, such as a binary's. [`editable_texts`] gives the docs whose fences
//! can be rewritten, and [`inclusions`] the files that docs include under any `cfg`.
//!
//! A *fragment* is one `///` line, block comment or `#[doc]` attribute. An item's docs are its
//! fragments, joined.

mod attributes;
mod evaluate;
mod expanded;
mod header;
mod included;
mod join;
mod locate;
mod macro_calls;
mod outline;
mod scan;
mod source;
mod stored;
mod written;

use std::path::PathBuf;

use self::attributes::TestOptions;
pub use self::{
    evaluate::Surroundings,
    expanded::of_expansion,
    included::{Inclusion, conditions_of_module, inclusions},
    locate::IsOff,
    stored::Stored,
    written::{editable_texts, of_file},
};
use crate::text::MappedText;

/// The docs of one item.
#[derive(Debug, Clone)]
pub struct ItemDocs {
    /// Its path from the crate's root; empty for the root itself.
    pub path: String,
    /// Its docs as Markdown.
    pub text: MappedText,
    /// The source file that its attributes are in.
    pub written_in: PathBuf,
    /// From `#[doc(test(attr(..)))]`, on it and on the items around it.
    pub test_attributes: Vec<String>,
    /// Whether it or an item around it has `#[doc(test(no_crate_inject))]`.
    pub no_crate_inject: bool,
}

impl ItemDocs {
    fn new(path: &[&str], text: MappedText, written_in: PathBuf) -> Self {
        Self {
            path: path.join("::"),
            text,
            written_in,
            test_attributes: Vec::new(),
            no_crate_inject: false,
        }
    }

    fn add_options(&mut self, options: &TestOptions) {
        self.test_attributes.extend_from_slice(&options.attributes);
        self.no_crate_inject |= options.no_crate_inject;
    }
}
