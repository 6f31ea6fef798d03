//! Counts the blocks that go unchecked in the Markdown files that docs include. See [`Included`].

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use dtrun_document::{
    markdown::{self, Context, Dialect},
    rust::doc_comments::{self, Inclusion, Surroundings},
    text::{MappedText, SourceFile},
};
use dtrun_targets::Package;

use crate::{
    files::{Checkout, paths},
    workspace::{
        collect::{Collection, Lines, sources},
        project::Project,
    },
};

/// A Rust file without this includes nothing.
pub(super) const SIGN: &str = "include_str";

/// Knows which Markdown files a run has read, and by whose rules.
pub(super) struct Included<'a> {
    project: &'a Project<'a>,
    collection: &'a Collection,
    /// The dialect of each page, by its real path. Few runs need it.
    dialects: OnceLock<HashMap<PathBuf, Dialect>>,
}

/// Answers `include_str!` and `env!` for a file, with no build.
struct Unbuilt<'a> {
    project: &'a Project<'a>,
    checkout: &'a Checkout,
    package: Option<&'a Package>,
}

impl Surroundings for Unbuilt<'_> {
    fn load(&self, path: &Path) -> Result<Arc<SourceFile>, String> {
        let path = paths::normalized(path);
        if !paths::is_markdown(&path) || sources::is_off_limits(self.project, &path) {
            return Err("it is no Markdown file that may be read".to_owned());
        }
        self.checkout.load(&path).map_err(|error| error.to_string())
    }

    fn variable(&self, name: &str) -> Option<&str> {
        match name {
            "CARGO_MANIFEST_DIR" => self.package?.folder.to_str(),
            "CARGO_PKG_README" => self.package?.readme_as_written(),
            _ => None,
        }
    }

    fn holds(&self, _predicate: &str) -> Option<bool> {
        None
    }
}

impl<'a> Included<'a> {
    pub(super) fn new(project: &'a Project<'a>, collection: &'a Collection) -> Self {
        Self {
            project,
            collection,
            dialects: OnceLock::new(),
        }
    }

    /// The Markdown files that a Rust file's docs include, under any `cfg`. Those that lack nothing may
    /// be left out.
    pub(super) fn by(&self, file: &Arc<SourceFile>, checkout: &Checkout) -> Vec<Inclusion> {
        if self.includes_nothing_new(file) {
            return Vec::new();
        }
        let surroundings = Unbuilt {
            project: self.project,
            checkout,
            package: self.project.member_around(&file.path),
        };
        doc_comments::inclusions(file, &surroundings)
    }

    /// Whether each `include_str!` plainly names what is no Markdown, or a page that was read by
    /// rustdoc's rules. That spares the usual library, which includes its README, from being parsed.
    fn includes_nothing_new(&self, file: &SourceFile) -> bool {
        for call in file.text.split(SIGN).skip(1) {
            let Some((name, _)) = call
                .strip_prefix("!(\"")
                .and_then(|rest| rest.split_once('"'))
            else {
                return false;
            };
            let path = paths::folder_of(&file.path).join(name);
            if paths::is_markdown(&path) && self.dialect_of(&path) != Some(Dialect::Rustdoc) {
                return false;
            }
        }
        true
    }

    /// By whose rules the run has read a file as a page, if it has. A page of which only some lines
    /// were asked for lacks nothing, and so counts as read by rustdoc's.
    pub(super) fn dialect_of(&self, file: &Path) -> Option<Dialect> {
        let dialects = self.dialects.get_or_init(|| {
            let mut dialects = HashMap::new();
            for page in &self.collection.pages {
                let is_plain = page.book.is_none() && !page.is_included && page.lines == Lines::All;
                let dialect = if is_plain {
                    Dialect::Plain
                } else {
                    Dialect::Rustdoc
                };
                dialects.insert(real_path(&page.file.path), dialect);
            }
            dialects
        });
        dialects.get(&real_path(file)).copied()
    }

    /// How many blocks rustdoc would find in a file, beyond those that the run has found there.
    pub(super) fn unchecked_blocks(&self, file: &Arc<SourceFile>) -> usize {
        match self.dialect_of(&file.path) {
            Some(Dialect::Rustdoc) => 0,
            Some(Dialect::Plain) => blocks_only_for_rustdoc(file),
            None if self.is_part_of_library(&file.path) => 0,
            None if is_excluded(self.project, &file.path) => 0,
            None => block_offsets(file, Dialect::Rustdoc).len(),
        }
    }

    fn is_part_of_library(&self, file: &Path) -> bool {
        let builds = &self.collection.builds;
        builds.all_docs().any(|docs| docs.files.contains(file))
    }
}

/// How many of a file's blocks are none in plain Markdown: its bare fences and its indented code.
pub(super) fn blocks_only_for_rustdoc(file: &Arc<SourceFile>) -> usize {
    let plain = block_offsets(file, Dialect::Plain);
    block_offsets(file, Dialect::Rustdoc)
        .difference(&plain)
        .count()
}

fn block_offsets(file: &Arc<SourceFile>, dialect: Dialect) -> HashSet<usize> {
    let context = Context {
        dialect,
        ..Context::default()
    };
    let (document, _problems) = markdown::read(file.clone(), &MappedText::of_file(file), context);
    let blocks = document.blocks.iter();
    blocks.map(|block| block.fence.at.offset).collect()
}

/// A file that has gone since it was read keeps the path that it had.
fn real_path(file: &Path) -> PathBuf {
    file.canonicalize().unwrap_or_else(|_| file.to_owned())
}

/// Whether the `dtrun.toml` of the file's own package leaves it out. One that is broken does not, and
/// its mistakes are reported when that package is checked.
pub(super) fn is_excluded(project: &Project, file: &Path) -> bool {
    let settings = project.settings_for(paths::folder_of(file), &project.settings);
    settings.is_ok_and(|settings| settings.excludes(file))
}
