//! Keys that say whether a task or a setup is the one that was run before.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use foldhash::HashMap;
use sha2::{Digest, Sha256};

const KEY_BYTES: usize = 12;

/// A key in the making. It is the same in every process and on every machine.
#[derive(Clone, Default)]
pub struct KeyBuilder(Sha256);

impl KeyBuilder {
    /// Lengths go in too, so that no two lists of fields give the same bytes.
    pub fn add(&mut self, name: &str, value: impl AsRef<[u8]>) {
        for part in [name.as_bytes(), value.as_ref()] {
            self.0.update((part.len() as u64).to_le_bytes());
            self.0.update(part);
        }
    }

    pub fn add_file(&mut self, path: &Path) -> io::Result<()> {
        let mut file = File::open(path)?;
        self.add("size", file.metadata()?.len().to_le_bytes());

        let mut buffer = [0; 32 << 10];
        loop {
            match file.read(&mut buffer)? {
                0 => return Ok(()),
                count => self.0.update(&buffer[..count]),
            }
        }
    }

    pub fn finish(self) -> String {
        URL_SAFE_NO_PAD.encode(&self.0.finalize()[..KEY_BYTES])
    }
}

/// Tells apart things that are given twice, and so have the same key.
#[derive(Default)]
pub struct Twins {
    seen: HashMap<String, usize>,
}

impl Twins {
    pub fn unique(&mut self, key: String) -> String {
        let count = self.seen.entry(key.clone()).or_default();
        *count += 1;
        match *count {
            1 => key,
            count => format!("{key}.{count}"),
        }
    }
}
