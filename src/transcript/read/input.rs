//! The bytes of one file or pipe, kept where their spans can be read again.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::decode::{decoded, is_compressed};
use crate::model::{SourceId, Span};
use crate::platform;
use crate::transcript::store::{SourceFile, Spool, Store};

/// A file or a pipe that is being read.
pub struct Input {
    pub source: SourceId,
    /// Where the text begins, after any byte order mark.
    pub start: u64,
    bytes: Bytes,
    store: Store,
    /// The file as it was last seen, if it is a regular one.
    watched: Option<Watched>,
}

enum Bytes {
    /// Read in place. The file may be closed in between.
    File {
        file: Option<Arc<File>>,
        path: PathBuf,
    },
    /// Offsets in a pipe, in UTF-16 or in compressed data are of no use later, so the text is
    /// copied as it is read.
    Spooled {
        text: Box<dyn Read + Send>,
        spool: Spool,
    },
}

struct Watched {
    path: PathBuf,
    stamp: Stamp,
}

#[derive(PartialEq)]
struct Stamp {
    identity: platform::FileIdentity,
    len: u64,
    modified: Option<SystemTime>,
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Self {
            identity: platform::file_identity(metadata),
            len: metadata.len(),
            modified: metadata.modified().ok(),
        }
    }
}

/// What has happened to a file since it was last looked at.
pub enum Growth {
    None,
    Grew,
    Replaced,
}

/// Whether a file's descriptor is held for as long as its conversation is open.
#[derive(Clone, Copy, PartialEq)]
pub enum Descriptor {
    Held,
    /// A session can have more sub-agents than a process has descriptors.
    GivenBack,
}

impl Input {
    /// Opens a file to be read in place. One that is compressed, UTF-16 or no regular file is read as a pipe.
    pub fn open(path: &Path, store: &Store, descriptor: Descriptor) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(io::Error::other("it is a folder; give a file in it"));
        }
        if !metadata.is_file() {
            return Self::pipe(file, store);
        }

        let mut start = [0; 4];
        let count = platform::read_at(&file, &mut start, 0)?;
        let start = &start[..count];
        let mark = encoding_rs::Encoding::for_bom(start);
        let watched = Some(Watched {
            path: path.into(),
            stamp: Stamp::from(&metadata),
        });

        if is_compressed(start) || mark.is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8)
        {
            (&file).rewind()?;
            return Ok(Self {
                watched,
                ..Self::pipe(file, store)?
            });
        }

        let file = Arc::new(file);
        let source = store.add(match descriptor {
            Descriptor::Held => SourceFile::Open(Arc::clone(&file)),
            Descriptor::GivenBack => SourceFile::Named(path.into()),
        });
        Ok(Self {
            source,
            start: mark.map_or(0, |(_, length)| length as u64),
            bytes: Bytes::File {
                file: Some(file),
                path: path.into(),
            },
            store: store.clone(),
            watched,
        })
    }

    pub fn pipe(bytes: impl Read + Send + 'static, store: &Store) -> io::Result<Self> {
        let spool = Spool::new(store)?;
        Ok(Self {
            source: spool.source,
            start: 0,
            bytes: Bytes::Spooled {
                text: Box::new(decoded(bytes)),
                spool,
            },
            store: store.clone(),
            watched: None,
        })
    }

    /// The size of the file on disk. A pipe has none.
    pub fn size(&self) -> Option<u64> {
        self.watched.as_ref().map(|watched| watched.stamp.len)
    }

    /// Whether offsets in the text are offsets in the file.
    pub fn is_read_in_place(&self) -> bool {
        matches!(self.bytes, Bytes::File { .. })
    }

    /// The file, if it is read in place and open.
    pub fn file(&self) -> Option<Arc<File>> {
        match &self.bytes {
            Bytes::File { file, .. } => file.clone(),
            Bytes::Spooled { .. } => None,
        }
    }

    /// Reads on. `position` is how far the text has been read.
    pub fn read(&mut self, buffer: &mut [u8], position: u64) -> io::Result<usize> {
        match &mut self.bytes {
            Bytes::File {
                file: Some(file), ..
            } => platform::read_at(file, buffer, position),
            Bytes::File { file, path } => {
                let file = file.insert(Arc::new(File::open(path)?));
                platform::read_at(file, buffer, position)
            }
            Bytes::Spooled { text, spool } => {
                let count = text.read(buffer)?;
                spool.keep(&buffer[..count])?;
                Ok(count)
            }
        }
    }

    /// Bytes that have been read before.
    pub fn read_again(&self, span: Span) -> io::Result<Vec<u8>> {
        self.store.raw_bytes(span)
    }

    /// Gives the descriptor back until there is more to read.
    pub fn close(&mut self) {
        if let Bytes::File { file, .. } = &mut self.bytes {
            *file = None;
        }
    }

    /// Looks at the file again. It has only grown if `last_bytes` still lie just before `position`.
    pub fn growth(&mut self, position: u64, last_bytes: &[u8]) -> Growth {
        let Some(watched) = &mut self.watched else {
            return Growth::None;
        };
        let Ok(metadata) = watched.path.metadata() else {
            return Growth::None;
        };

        let before = std::mem::replace(&mut watched.stamp, Stamp::from(&metadata));
        if watched.stamp == before {
            return Growth::None;
        }

        let is_longer = watched.stamp.identity == before.identity && watched.stamp.len > before.len;
        let start = position.saturating_sub(last_bytes.len() as u64);
        if is_longer && position > 0 && holds(&watched.path, start, last_bytes) {
            return Growth::Grew;
        }
        Growth::Replaced
    }
}

fn holds(path: &Path, offset: u64, expected: &[u8]) -> bool {
    let Ok(file) = File::open(path) else {
        return false;
    };
    let mut found = vec![0; expected.len()];
    platform::read_at(&file, &mut found, offset).is_ok() && found == expected
}
