//! A rolling average over the last `N` samples, without an allocator.

#![cfg_attr(not(feature = "std"), no_std)]

/// The last `N` samples.
///
/// ```
/// let mut window = rolling::Window::<2>::default();
/// for sample in [100, 2, 4] {
///     window.push(sample);
/// }
/// assert_eq!(window.mean(), Some(3));
/// ```
///
/// A window must have room for a sample:
///
/// ```compile_fail,E0080
/// rolling::Window::<0>::default();
/// ```
#[derive(Debug, Clone)]
pub struct Window<const N: usize> {
    samples: [i32; N],
    next: usize,
    length: usize,
}

impl<const N: usize> Default for Window<N> {
    fn default() -> Self {
        const { assert!(N > 0, "a window needs room for a sample") };
        Self {
            samples: [0; N],
            next: 0,
            length: 0,
        }
    }
}

impl<const N: usize> Window<N> {
    /// Adds a sample, and drops the oldest if the window is full.
    pub fn push(&mut self, sample: i32) {
        self.samples[self.next] = sample;
        self.next = (self.next + 1) % N;
        self.length = N.min(self.length + 1);
    }

    /// The mean, rounded towards zero, or `None` before the first sample.
    pub fn mean(&self) -> Option<i64> {
        let sum: i64 = self.samples.iter().copied().map(i64::from).sum();
        sum.checked_div(self.length.try_into().ok()?)
    }

    /// The samples, oldest first. Where `std` is off, this and its example do not exist.
    ///
    /// ```
    /// let mut window = rolling::Window::<2>::default();
    /// (1..=3).for_each(|sample| window.push(sample));
    /// assert_eq!(window.to_vec(), [2, 3]);
    /// ```
    #[cfg(feature = "std")]
    pub fn to_vec(&self) -> Vec<i32> {
        let (newer, older) = self.samples[..self.length].split_at(self.next);
        [older, newer].concat()
    }
}
