//! `--watch`: checks again after each save. The cache makes that a run of what changed.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::mpsc,
    time::{Duration, SystemTime},
};

use notify::{RecursiveMode, Watcher};

use super::{Session, commands, reporter::status_line};
use crate::{
    Error,
    files::{Hidden, Walker, paths, root_of},
};

/// An editor's save is several events, which are let pass before looking.
const SETTLE: Duration = Duration::from_millis(60);

/// Every folder, and every file with its size and time.
type Snapshot = BTreeMap<PathBuf, Option<(u64, SystemTime)>>;

fn snapshot(roots: &[PathBuf], own: &[PathBuf]) -> Snapshot {
    // The check itself reports what cannot be read.
    let walker = Walker::default();
    let entries = roots
        .iter()
        .flat_map(|root| walker.walk(root, Hidden::Take).entries)
        .map(|entry| entry.path);
    let state = |path: &Path| {
        path.metadata()
            .ok()
            .filter(std::fs::Metadata::is_file)
            .and_then(|file| Some((file.len(), file.modified().ok()?)))
    };
    // Editors keep swap files beside what they edit.
    let is_noise = |path: &Path| {
        own.iter().any(|own| path.starts_with(own))
            || paths::has_extension(path, &["swp", "swx", "dtrun-cache"])
    };
    entries
        .filter(|path| !is_noise(path))
        .map(|path| (state(&path), path))
        .map(|(state, path)| (path, state))
        .collect()
}

pub(super) fn watch(session: &Session) -> Result<bool, Error> {
    let cwd = Path::new(".")
        .canonicalize()
        .map_err(Error::io(Path::new(".")))?;
    let absolute = |path: &PathBuf| paths::normalized(&cwd.join(path));
    let (config, output) = (&session.config, &session.cli.output);
    let folders = config
        .sources
        .iter()
        .chain(&config.cargo.manifest_path)
        .map(absolute)
        .filter_map(|path| path.ancestors().find(|a| a.is_dir()).map(Path::to_owned));
    let mut roots: Vec<_> = folders
        .chain(config.sources.is_empty().then(|| cwd.clone()))
        .map(|folder| root_of(&folder).0.to_owned())
        .collect();
    roots.sort();
    roots.dedup();
    let own: Vec<_> = [
        &output.junit,
        &output.matrix,
        &config.cache_dir,
        &config.cargo.target_dir,
    ]
    .into_iter()
    .flatten()
    .map(absolute)
    .collect();

    let cannot_watch =
        |error: notify::Error| Error::Config(format!("cannot watch for changes: {error}"));
    loop {
        let (sender, events) = mpsc::channel();
        // Looking at the files causes events too.
        let on_event = move |event: notify::Result<notify::Event>| {
            if event.map_or(true, |event| !event.kind.is_access()) {
                let _ = sender.send(());
            }
        };
        let mut watcher = notify::recommended_watcher(on_event).map_err(cannot_watch)?;
        let before = snapshot(&roots, &own);
        for folder in before.keys().filter(|path| path.is_dir()) {
            watcher
                .watch(folder, RecursiveMode::NonRecursive)
                .map_err(cannot_watch)?;
        }

        match commands::check(session) {
            Err(_) if session.cancel.is_cancelled() => return Err(Error::Interrupted),
            Err(error) => session.reporter().error(&error),
            Ok(_) => {}
        }
        session
            .console
            .say(&status_line("Watching", "for changes; Ctrl-C ends it\n"));
        loop {
            if session.cancel.is_cancelled() {
                return Err(Error::Interrupted);
            }
            if events.recv_timeout(SETTLE).is_ok() {
                std::thread::sleep(SETTLE);
                events.try_iter().for_each(drop);
                if snapshot(&roots, &own) != before {
                    break;
                }
            }
        }
    }
}
