//! `--watch`: checks again after each save. The cache makes that a run of what changed. [`watch`] is
//! the entry point.
//!
//! The system's events only say when to look. Whether anything changed is decided by comparing two
//! snapshots, since a check causes events of its own.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, SystemTime},
};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use super::{commands, session::Session, style::status_line};
use crate::{
    Cancel, Error,
    files::{Hidden, Walker, paths, root_of},
};

/// An editor's save is several events, which are let pass before looking.
const SETTLE: Duration = Duration::from_millis(60);

/// The endings of the swap files that editors keep beside what they edit, and of the cache's files.
const NOISE_EXTENSIONS: &[&str] = &["swp", "swx", "dtrun-cache"];

/// Checks until it is interrupted.
pub(super) fn watch(session: &Session) -> Result<bool, Error> {
    let watched = Watched::new(session)?;
    loop {
        // Watching starts before the check, so that a save during the check is not missed.
        let before = watched.snapshot();
        let events = Events::in_folders_of(&before).map_err(cannot_watch)?;
        if let Err(error) = commands::check(session) {
            if session.cancel.is_cancelled() {
                return Err(Error::Interrupted);
            }
            // The next save may mend it.
            session.reporter().error(&error);
        }
        let line = status_line("Watching", "for changes; Ctrl-C ends it\n");
        session.console.say(&line);
        loop {
            events.wait(&session.cancel)?;
            if watched.snapshot() != before {
                break;
            }
        }
    }
}

fn cannot_watch(error: impl std::fmt::Display) -> Error {
    Error::Config(format!("cannot watch for changes: {error}"))
}

/// The part of the disk in which a change calls for a new check.
struct Watched {
    /// The checkouts that hold the sources.
    roots: Vec<PathBuf>,
    /// The files and folders that dtrun itself writes.
    own_output: Vec<PathBuf>,
}

/// Every folder, and every file with its stamp.
type Snapshot = BTreeMap<PathBuf, Option<Stamp>>;

/// What a save changes of a file.
#[derive(PartialEq, Eq)]
struct Stamp {
    bytes: u64,
    modified: SystemTime,
}

impl Watched {
    fn new(session: &Session) -> Result<Self, Error> {
        let here = Path::new(".");
        let cwd = here.canonicalize().map_err(Error::io(here))?;
        let config = &session.config;

        let mut roots = Vec::new();
        if config.sources.is_empty() {
            roots.push(root_of(&cwd).0.to_owned());
        }
        for source in config.sources.iter().chain(&config.cargo.manifest_path) {
            let source = paths::normalized(&cwd.join(source));
            if let Some(folder) = source.ancestors().find(|path| path.is_dir()) {
                roots.push(root_of(folder).0.to_owned());
            }
        }
        roots.sort();
        roots.dedup();

        let mut own_output = Vec::new();
        let outputs = [
            &session.output.junit,
            &session.output.matrix,
            &config.cache_dir,
            &config.cargo.target_dir,
        ];
        for path in outputs.into_iter().flatten() {
            own_output.push(paths::normalized(&cwd.join(path)));
        }
        Ok(Self { roots, own_output })
    }

    fn snapshot(&self) -> Snapshot {
        // The check itself reports what cannot be read.
        let walker = Walker::default();
        let mut snapshot = Snapshot::new();
        for root in &self.roots {
            for entry in walker.walk(root, Hidden::Take).entries {
                if !self.is_noise(&entry.path) {
                    let stamp = Stamp::of(&entry.path);
                    snapshot.insert(entry.path, stamp);
                }
            }
        }
        snapshot
    }

    fn is_noise(&self, path: &Path) -> bool {
        self.own_output.iter().any(|own| path.starts_with(own))
            || paths::has_extension(path, NOISE_EXTENSIONS)
    }
}

impl Stamp {
    /// A folder has none, since its time changes with each swap file in it.
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        if !metadata.is_file() {
            return None;
        }
        Some(Self {
            bytes: metadata.len(),
            modified: metadata.modified().ok()?,
        })
    }
}

/// The system's news that something may have changed.
struct Events {
    receiver: Receiver<()>,
    /// The events stop when this is dropped.
    _watcher: RecommendedWatcher,
}

impl Events {
    fn in_folders_of(snapshot: &Snapshot) -> notify::Result<Self> {
        let (sender, receiver) = mpsc::channel();
        let on_event = move |event: notify::Result<notify::Event>| {
            // Looking at the files causes events too. An error may stand for lost events.
            let is_only_access = matches!(event, Ok(event) if event.kind.is_access());
            if !is_only_access {
                let _ = sender.send(());
            }
        };
        let mut watcher = notify::recommended_watcher(on_event)?;
        for path in snapshot.keys() {
            if path.is_dir() {
                watcher.watch(path, RecursiveMode::NonRecursive)?;
            }
        }
        Ok(Self {
            receiver,
            _watcher: watcher,
        })
    }

    /// Waits for an event, and lets those that follow it closely pass.
    fn wait(&self, cancel: &Cancel) -> Result<(), Error> {
        while !cancel.is_cancelled() {
            if self.receiver.recv_timeout(SETTLE).is_ok() {
                thread::sleep(SETTLE);
                self.receiver.try_iter().for_each(drop);
                return Ok(());
            }
        }
        Err(Error::Interrupted)
    }
}
