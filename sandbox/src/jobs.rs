//! Shares the machine with a parent `make` or `cargo` through its jobserver.

use std::sync::LazyLock;

use jobserver::{Acquired, Client};

#[allow(unsafe_code)]
static JOBSERVER: LazyLock<Option<Client>> = LazyLock::new(|| {
    // SAFETY: this runs once, and the client is never dropped, so the inherited descriptors keep
    // one owner. `true` has them checked to be pipes first.
    unsafe { Client::from_env_ext(true) }.client.ok()
});

/// The right to run some number of jobs at once. Dropping it gives the tokens back.
#[derive(Debug)]
pub struct JobSlots {
    count: usize,
    _tokens: Vec<Acquired>,
}

impl JobSlots {
    /// Takes up to `wanted` slots: all of them without a jobserver, else one and what it can spare.
    pub fn take(wanted: usize) -> Self {
        let Some(client) = &*JOBSERVER else {
            return Self {
                count: wanted.max(1),
                _tokens: Vec::new(),
            };
        };
        // Some systems cannot try an inherited pipe without blocking, but can count its tokens.
        let spare = || match client.try_acquire() {
            Ok(token) => token,
            Err(_) => (client.available().ok()? > 0).then(|| client.acquire().ok())?,
        };
        let tokens: Vec<_> = (1..wanted).map_while(|_| spare()).collect();
        Self {
            count: tokens.len() + 1,
            _tokens: tokens,
        }
    }

    /// How many jobs may run at once.
    pub fn count(&self) -> usize {
        self.count
    }
}
