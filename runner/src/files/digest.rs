//! SHA-256 digests, which are the keys of the cache.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// It is stored as hexadecimal text.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Digest([u8; 32]);

impl Digest {
    pub(crate) fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The digest of all that a value feeds to [`Hash`]. Another build of dtrun may give another.
    pub(crate) fn of_value(value: &impl Hash) -> Self {
        let mut builder = DigestBuilder::new();
        value.hash(&mut Sha256Hasher(&mut builder.0));
        builder.finish()
    }

    /// A number that is the same on every machine.
    pub(crate) fn number(self) -> u64 {
        u64::from_be_bytes(*self.0.first_chunk().expect("a digest has eight bytes"))
    }
}

impl AsRef<[u8]> for Digest {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        hex::encode(digest.0)
    }
}

impl TryFrom<String> for Digest {
    type Error = hex::FromHexError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        hex::FromHex::from_hex(text).map(Self)
    }
}

/// Makes one digest of several fields.
pub(crate) struct DigestBuilder(Sha256);

impl DigestBuilder {
    /// Every key starts from dtrun's version, so another version's entries are misses.
    pub(crate) fn new() -> Self {
        let mut builder = Self(Sha256::new());
        builder.add(env!("CARGO_PKG_VERSION"));
        builder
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

/// Lets a derived [`Hash`] write into SHA-256. Such a derive marks where each list and string ends.
struct Sha256Hasher<'a>(&'a mut Sha256);

impl Hasher for Sha256Hasher<'_> {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        Digest(self.0.clone().finalize().into()).number()
    }
}
