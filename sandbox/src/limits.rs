//! What a program may use, and how a run is called off.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

/// How often a running program is checked against the limits that the kernel cannot enforce.
pub(crate) const TICK: Duration = Duration::from_millis(20);

/// Caps on one run of one program. Sizes are in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Limits {
    /// Wall-clock time.
    pub time: Duration,
    /// Memory, of all its processes together.
    pub memory: u64,
    /// Standard output and standard error together.
    pub output: u64,
    /// What it keeps in its own folder.
    pub disk: u64,
    /// Threads and processes alive at once.
    pub threads: u64,
    /// WebAssembly instructions, roughly.
    pub fuel: u64,
}

/// A switch that calls off every run that was given a clone of it.
#[derive(Debug, Clone, Default)]
pub struct Cancel {
    own: Arc<AtomicBool>,
    parent: Option<Arc<Cancel>>,
}

impl Cancel {
    /// Calls the runs off.
    pub fn cancel(&self) {
        self.own.store(true, Ordering::Relaxed);
    }

    /// Whether this switch, or one that it was made from, has been thrown.
    pub fn is_cancelled(&self) -> bool {
        self.own.load(Ordering::Relaxed) || self.parent.as_ref().is_some_and(|p| p.is_cancelled())
    }

    /// A switch that follows this one, and can also be thrown alone.
    #[must_use]
    pub fn child(&self) -> Self {
        Self {
            own: Arc::default(),
            parent: Some(Arc::new(self.clone())),
        }
    }
}
