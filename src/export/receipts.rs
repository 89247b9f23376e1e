//! What counsel remembers of the files that it exported.
//!
//! Content cannot say whose a file is. A `messages` export looks like any saved request, and a
//! Markdown export still looks like one after the user has added notes to it. So each export
//! leaves a receipt with its size and checksum, and a file is ours only while it matches that.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use flate2::{Crc, CrcReader};
use sha2::{Digest, Sha256};

use crate::config::Folders;
use crate::platform;

/// A folder with one small file for each path that was exported to. It holds no text and no path.
#[derive(Clone, Debug)]
pub(super) struct Receipts {
    folder: PathBuf,
}

impl Receipts {
    pub fn new(folders: &Folders) -> Self {
        Self {
            folder: folders.exports(),
        }
    }

    /// Records what was just written to `export`.
    pub fn keep(&self, export: &Path, size: u64, checksum: &Crc) -> io::Result<()> {
        platform::create_private_folder(&self.folder)?;
        let mut receipt = platform::private_file()
            .write(true)
            .create(true)
            .truncate(true)
            .open(self.receipt_for(export)?)?;
        writeln!(receipt, "{size} {}", checksum.sum())
    }

    /// Whether a file of `size` bytes is exactly what counsel last wrote to its path.
    pub fn matches(&self, file: &Path, size: u64) -> bool {
        let Ok(receipt) = self.receipt_for(file).and_then(fs::read_to_string) else {
            return false;
        };
        // The size settles most cases without reading the file.
        let Some(recorded) = receipt.trim_end().strip_prefix(&format!("{size} ")) else {
            return false;
        };
        checksum_of(file).is_ok_and(|checksum| checksum.to_string() == recorded)
    }

    fn receipt_for(&self, export: &Path) -> io::Result<PathBuf> {
        let path = fs::canonicalize(export)?;
        let digest = Sha256::digest(path.as_os_str().as_encoded_bytes());
        Ok(self.folder.join(URL_SAFE_NO_PAD.encode(digest)))
    }
}

fn checksum_of(path: &Path) -> io::Result<u32> {
    let mut reader = CrcReader::new(File::open(path)?);
    io::copy(&mut reader, &mut io::sink())?;
    Ok(reader.crc().sum())
}
