//! The SHA-256 keys of the cache.

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Digest([u8; 32]);

impl Digest {
    pub(crate) fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// A number that is the same on every machine.
    pub(crate) fn number(self) -> u64 {
        self.0[..8]
            .iter()
            .fold(0, |number, &byte| number << 8 | u64::from(byte))
    }
}

impl AsRef<[u8]> for Digest {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl From<Digest> for String {
    fn from(key: Digest) -> Self {
        hex::encode(key.0)
    }
}

impl TryFrom<String> for Digest {
    type Error = hex::FromHexError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        hex::FromHex::from_hex(text).map(Self)
    }
}

pub(crate) struct DigestBuilder(Sha256);

impl DigestBuilder {
    /// Every key starts from dtrun's version, so another version's entries are misses.
    pub(crate) fn new() -> Self {
        let mut key = Self(Sha256::new());
        key.add(env!("CARGO_PKG_VERSION"));
        key
    }

    /// Each field goes in with its length, so no two lists of fields give the same bytes.
    pub(crate) fn add(&mut self, field: impl AsRef<[u8]>) -> &mut Self {
        self.0.update((field.as_ref().len() as u64).to_le_bytes());
        self.0.update(field);
        self
    }

    pub(crate) fn finish(&mut self) -> Digest {
        Digest(self.0.finalize_reset().into())
    }
}
