//! Changes documents: `fmt`, `--bless` and `adopt`. Each says what a fence should become, and
//! [`apply`] makes it so, keeping every other byte of the file.

pub(crate) mod adopt;
pub(crate) mod bless;
pub(crate) mod format;

use std::io::{self, Write};

use dtrun_document::edits::{Draft, draft};

use crate::{Error, Problem};

pub(crate) use dtrun_document::edits::{Applied, Change, Rewrite};

/// What a command would change, and why it leaves some blocks that are wrong as they are.
#[derive(Debug, Default)]
pub(crate) struct Proposal {
    pub(crate) rewrites: Vec<Rewrite>,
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
        let write = || {
            let path = file.path.canonicalize()?;
            if std::fs::read(&path)? != file.text.as_bytes() {
                return Err(io::Error::other("it has changed since dtrun read it"));
            }
            let mut new = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
            new.write_all(text.as_bytes())?;
            let metadata = path.metadata()?;
            // Only root may keep another's ownership, and only root needs to.
            #[cfg(unix)]
            let _ = {
                use std::os::unix::fs::MetadataExt;
                std::os::unix::fs::fchown(new.as_file(), Some(metadata.uid()), Some(metadata.gid()))
            };
            new.as_file().set_permissions(metadata.permissions())?;
            new.as_file().sync_all()?;
            new.persist(&path)?;
            Ok(())
        };
        write().map_err(Error::io(&file.shown))?;
    }
    Ok(applied)
}

/// What [`apply`] would do.
pub(crate) fn preview(rewrites: &[Rewrite]) -> Applied {
    draft(rewrites).1
}
