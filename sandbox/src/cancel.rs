//! How a run is called off from another thread. Runs look at their [`Cancel`] on every tick.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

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
        if self.own.load(Ordering::Relaxed) {
            return true;
        }
        match &self.parent {
            Some(parent) => parent.is_cancelled(),
            None => false,
        }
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
