//! Splits a run into shares that separate machines can check: a [`Partition`].

use std::str::FromStr;

use crate::files::Digest;

/// One of several shares of a run, written `hash:M/N`. The shares add up to the whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Partition {
    /// This is from 1 to `count`.
    share: u64,
    count: u64,
}

impl Partition {
    /// Whether the thing with this name falls to this share. The answer is the same on every machine.
    pub(crate) fn holds(self, name: &str) -> bool {
        Digest::of(name).number() % self.count + 1 == self.share
    }
}

impl FromStr for Partition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some(fraction) = text.strip_prefix("hash:")
            && let Some((share, count)) = fraction.split_once('/')
            && let Ok(share) = share.parse()
            && let Ok(count) = count.parse()
            && (1..=count).contains(&share)
        {
            return Ok(Self { share, count });
        }
        Err("write `hash:M/N`, with M from 1 to N".to_owned())
    }
}
