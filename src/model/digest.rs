//! Hashes of ids. The history stores them, so they are the same in every release.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::json::{Cursor, FromJson, Malformed};

/// A hash that stands in for an id, so that skeletons hold no strings.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize,
)]
pub struct Digest(#[serde(with = "postcard::fixint::le")] pub u64);

impl Digest {
    pub fn of(value: impl Hash) -> Self {
        let mut hasher = ChainedHasher(0);
        value.hash(&mut hasher);
        Self(hasher.finish())
    }
}

/// The digest of an id's text.
impl FromJson<'_> for Digest {
    fn read(cursor: &mut Cursor) -> Result<Self, Malformed> {
        cursor.string().map(Self::of)
    }
}

/// Hashes each part of a value with the hash so far as its seed.
struct ChainedHasher(u64);

impl Hasher for ChainedHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = xxh3_64_with_seed(bytes, self.0);
    }

    fn write_usize(&mut self, number: usize) {
        self.write_u64(number as u64);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
