//! Text that people wrote: the config, prompts and attachments.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

/// No request can hold more, so nothing larger is worth reading.
const MAX_INPUT_BYTES: u64 = 128 << 20;
/// Linux follows no more.
const MAX_LINKS: usize = 40;

/// Text as people save it: any byte order mark is obeyed, and lines end in `\n`.
pub fn decode_text(bytes: &[u8]) -> io::Result<String> {
    let (text, _encoding, had_errors) = encoding_rs::UTF_8.decode(bytes);
    if had_errors || text.contains('\0') {
        let problem = "it is not UTF-8 or UTF-16 text; save it as UTF-8";
        return Err(io::Error::new(io::ErrorKind::InvalidData, problem));
    }
    Ok(text.replace("\r\n", "\n"))
}

pub fn read_text(path: &Path) -> io::Result<String> {
    let bytes = read_bounded(File::open(path)?)?;
    decode_text(&bytes)
}

/// Reads to the end, unless that lies beyond what a request can hold.
pub fn read_bounded(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_INPUT_BYTES).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == MAX_INPUT_BYTES {
        return Err(io::Error::other("it is larger than the limit of 128 MB"));
    }
    Ok(bytes)
}

/// A file of the user's that is being edited. It is saved in the form in which it was found.
pub(super) struct TextFile {
    pub text: String,
    /// Where any links lead.
    path: PathBuf,
    /// What its byte order mark announced, if it had one.
    marked_encoding: Option<&'static Encoding>,
    has_crlf: bool,
}

impl TextFile {
    /// A missing file is an empty one.
    pub fn open(path: &Path) -> io::Result<Self> {
        let bytes = match File::open(path) {
            Ok(file) => read_bounded(file)?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(error),
        };

        Ok(Self {
            text: decode_text(&bytes)?,
            path: end_of_links(path),
            marked_encoding: Encoding::for_bom(&bytes).map(|(encoding, _)| encoding),
            has_crlf: bytes.contains(&b'\r'),
        })
    }

    /// Replaces the file whole or not at all, and keeps its permissions.
    pub fn save(&self) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;

        let old = self.path.metadata().ok();
        // A rename would ignore that the file is protected, or is a device.
        if let Some(old) = &old
            && (old.permissions().readonly() || !old.is_file())
        {
            return Err(io::Error::other("it is read-only"));
        }

        let mut new = tempfile::NamedTempFile::with_prefix_in(".counsel-", folder)?;
        new.write_all(&self.encoded())?;
        if let Some(old) = old {
            new.as_file().set_permissions(old.permissions())?;
        }
        new.as_file().sync_all()?;
        new.persist(&self.path)?;
        Ok(())
    }

    fn encoded(&self) -> Vec<u8> {
        let mut text = self.text.clone();
        if self.has_crlf {
            text = text.replace('\n', "\r\n");
        }
        if self.marked_encoding.is_some() {
            text.insert(0, '\u{feff}');
        }

        if self.marked_encoding == Some(UTF_16LE) {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.marked_encoding == Some(UTF_16BE) {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into_bytes()
        }
    }
}

/// Unlike `canonicalize`, this also follows a link to a file that does not exist yet.
fn end_of_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = path.read_link() else {
            break;
        };
        path.pop();
        path.push(target);
    }
    path
}
