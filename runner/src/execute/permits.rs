//! Caps how many compilers run at once, apart from the size of the pool.

use parking_lot::{Condvar, Mutex};

/// Permits are granted in the order in which they are asked for, so the long batches start first.
pub(super) struct Permits {
    turns: Mutex<Turns>,
    returned: Condvar,
}

struct Turns {
    /// How many permits have been asked for.
    asked: usize,
    /// How many of those may have been granted by now.
    allowed: usize,
}

/// It is returned when it is dropped, and so also by a panic.
pub(super) struct Permit<'a>(&'a Permits);

impl Permits {
    pub(super) fn new(count: usize) -> Self {
        Self {
            turns: Mutex::new(Turns {
                asked: 0,
                allowed: count,
            }),
            returned: Condvar::new(),
        }
    }

    /// Waits for a permit. Its holder must not wait for other work of the pool's, which may need one too.
    pub(super) fn take(&self) -> Permit<'_> {
        let mut turns = self.turns.lock();
        let own_turn = turns.asked;
        turns.asked += 1;
        while own_turn >= turns.allowed {
            self.returned.wait(&mut turns);
        }
        Permit(self)
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.0.turns.lock().allowed += 1;
        self.0.returned.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_returns_its_permit() {
        let permits = Permits::new(1);
        std::thread::scope(|scope| {
            let holder = scope.spawn(|| {
                let _permit = permits.take();
                panic!("while holding the only permit");
            });
            assert!(holder.join().is_err());
        });
        let turns = permits.turns.lock();
        assert_eq!(turns.allowed - turns.asked, 1);
    }
}
