//! A second copy of a journal that is being written, from which it can be written anew.

use std::fs::File;
use std::io::{self, Write};

use crate::platform;

const CHUNK: usize = 256 << 10;

/// The copy has no name, so nothing that happens to the journal's path can reach it.
#[derive(Debug)]
pub struct Backup {
    file: File,
    len: u64,
}

impl Backup {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            file: tempfile::tempfile()?,
            len: 0,
        })
    }

    /// Starts with all that `journal` holds.
    pub fn of(journal: &File) -> io::Result<Self> {
        let mut backup = Self::new()?;
        for_each_chunk(journal, 0, |chunk| backup.append(chunk))?;
        Ok(backup)
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        platform::write_all_at(&self.file, bytes, self.len)?;
        self.len += bytes.len() as u64;
        Ok(())
    }

    /// Whether `other` holds nothing but a start of the copy, so that completing it loses nothing.
    pub fn starts_with(&self, other: &File) -> io::Result<bool> {
        if other.metadata()?.len() > self.len {
            return Ok(false);
        }

        let mut is_same = true;
        let mut offset = 0;
        let mut own = vec![0; CHUNK];
        for_each_chunk(other, 0, |chunk| {
            let count = platform::read_at(&self.file, &mut own[..chunk.len()], offset)?;
            is_same &= own[..count] == *chunk;
            offset += chunk.len() as u64;
            Ok(())
        })?;
        Ok(is_same)
    }

    /// Appends what `journal` lacks.
    pub fn complete(&self, mut journal: &File) -> io::Result<()> {
        let present = journal.metadata()?.len();
        for_each_chunk(&self.file, present, |chunk| journal.write_all(chunk))
    }
}

fn for_each_chunk(
    file: &File,
    mut offset: u64,
    mut take: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer = vec![0; CHUNK];
    loop {
        let count = platform::read_at(file, &mut buffer, offset)?;
        if count == 0 {
            return Ok(());
        }
        take(&buffer[..count])?;
        offset += count as u64;
    }
}
