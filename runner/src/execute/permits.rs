//! Caps how many compilers run at once, apart from the size of the pool.

use std::sync::{Condvar, Mutex, PoisonError};

pub(super) struct Permits {
    /// How many have been asked for, and how many may have been granted so far.
    turns: Mutex<(usize, usize)>,
    returned: Condvar,
}

impl Permits {
    pub(super) fn new(count: usize) -> Self {
        Self {
            turns: Mutex::new((0, count)),
            returned: Condvar::new(),
        }
    }

    /// Callers take turns in order. `work` must not wait for other work of the pool's.
    pub(super) fn with_one<T>(&self, work: impl FnOnce() -> T) -> T {
        let mut turns = self.turns.lock().unwrap_or_else(PoisonError::into_inner);
        let own = turns.0;
        turns.0 += 1;
        drop(
            self.returned
                .wait_while(turns, |(_, granted)| own >= *granted),
        );
        let result = work();
        self.turns.lock().unwrap_or_else(PoisonError::into_inner).1 += 1;
        self.returned.notify_all();
        result
    }
}
