//! Changes documents: `fmt`, `--bless` and `adopt`. Each says what a fence should become, and
//! [`apply`] makes it so, keeping every other byte of the file.

pub(crate) mod adopt;
pub(crate) mod bless;
pub(crate) mod format;

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use dtrun_document::edits::{Draft, draft};

use crate::{Error, Problem};

pub(crate) use dtrun_document::edits::{Applied, Change, Rewrite};

/// What a command would change, and why it leaves some blocks that are wrong as they are.
#[derive(Debug, Default)]
pub(crate) struct Proposal {
    pub(crate) rewrites: Vec<Rewrite>,
    /// A problem for each block that is left, which gives the reason.
    pub(crate) left: Vec<Problem>,
}

impl Proposal {
    pub(crate) fn append(&mut self, mut other: Self) {
        self.rewrites.append(&mut other.rewrites);
        self.left.append(&mut other.left);
    }
}

/// Rewrites the files, each atomically and with its mode kept.
pub(crate) fn apply(rewrites: &[Rewrite]) -> Result<Applied, Error> {
    let (drafts, applied) = draft(rewrites);
    for Draft { file, text } in drafts {
        replace_file(&file.path, &file.text, &text).map_err(Error::io(&file.shown))?;
    }
    Ok(applied)
}

/// What [`apply`] would do.
pub(crate) fn preview(rewrites: &[Rewrite]) -> Applied {
    draft(rewrites).1
}

/// Puts a file with the `new` text in place of one that still has the `old`.
fn replace_file(path: &Path, old: &str, new: &str) -> io::Result<()> {
    // A symbolic link stays, and the file that it leads to is replaced.
    let path = path.canonicalize()?;
    if fs::read(&path)? != old.as_bytes() {
        return Err(io::Error::other("it has changed since dtrun read it"));
    }
    // A rename is atomic only within one file system, so the new file is made beside the old.
    let folder = path.parent().unwrap_or(&path);
    let mut replacement = tempfile::NamedTempFile::new_in(folder)?;
    replacement.write_all(new.as_bytes())?;

    let file = replacement.as_file();
    let metadata = path.metadata()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may keep another's ownership, and only root needs to.
        let _ = fchown(file, Some(metadata.uid()), Some(metadata.gid()));
    }
    file.set_permissions(metadata.permissions())?;
    file.sync_all()?;
    replacement.persist(&path)?;
    Ok(())
}

/// These lines as the body of a fence, in which each ends with a line feed.
fn body_of(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut body = String::new();
    for line in lines {
        body.push_str(line.as_ref());
        body.push('\n');
    }
    body
}
