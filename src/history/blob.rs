//! Values as the database holds them: postcard, with a checksum, since SQLite keeps none.

use std::cell::RefCell;

use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;
use zstd::bulk::Compressor;

use super::database::HistoryError;
use crate::model::Digest;

/// Quick enough not to show beside reading the log.
const COMPRESSION_LEVEL: i32 = -5;

/// A value, encoded.
#[derive(Clone, Debug, Default)]
pub struct Blob(pub Vec<u8>);

impl Blob {
    pub fn of(value: &impl Serialize) -> Result<Self, HistoryError> {
        Ok(Self::sealed(postcard::to_stdvec(value)?))
    }

    /// For a value that is large, and repeats itself.
    pub fn compressed(value: &impl Serialize) -> Result<Self, HistoryError> {
        thread_local! {
            /// Making one takes longer than compressing a small account.
            static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
        }

        let plain = postcard::to_stdvec(value)?;
        let compressed = COMPRESSOR.with_borrow_mut(|compressor| {
            compressor.set_compression_level(COMPRESSION_LEVEL)?;
            compressor.compress(&plain)
        })?;
        Ok(Self::sealed(compressed))
    }

    /// Eight bytes each. Every update goes through all of these, so they need no decoding.
    pub fn of_digests(digests: &[Digest]) -> Self {
        let bytes = digests.iter().flat_map(|digest| digest.0.to_le_bytes());
        Self::sealed(bytes.collect())
    }

    fn sealed(mut bytes: Vec<u8>) -> Self {
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        bytes.shrink_to_fit();
        Self(bytes)
    }

    pub fn value<T: DeserializeOwned>(&self) -> Result<T, HistoryError> {
        Ok(postcard::from_bytes(self.checked()?)?)
    }

    pub fn decompressed<T: DeserializeOwned>(&self) -> Result<T, HistoryError> {
        let plain = zstd::decode_all(self.checked()?)?;
        Ok(postcard::from_bytes(&plain)?)
    }

    pub fn digests(&self) -> Result<impl Iterator<Item = Digest>, HistoryError> {
        let (chunks, _) = self.checked()?.as_chunks();
        Ok(chunks
            .iter()
            .map(|&bytes| Digest(u64::from_le_bytes(bytes))))
    }

    fn checked(&self) -> Result<&[u8], HistoryError> {
        match self.0.split_last_chunk() {
            Some((bytes, sum)) if xxh3_64(bytes).to_le_bytes() == *sum => Ok(bytes),
            _ => Err(HistoryError::Damaged("a checksum is wrong".into())),
        }
    }
}

impl ToSql for Blob {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(assign)
    }
}

impl FromSql for Blob {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        Ok(Self(value.as_blob()?.to_vec()))
    }
}
