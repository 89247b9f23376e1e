//! A task's `folder`, of which each run gets a copy.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

use super::digest::KeyBuilder;
use super::log;
use crate::platform;

const MAX_BYTES: u64 = 1 << 30;
const MAX_ENTRIES: usize = 100_000;

/// A folder that is small enough to copy, and could be read whole.
#[derive(Debug)]
pub struct Folder {
    root: PathBuf,
    /// The tasks and the results, which give the answers away. So does any other comparison's folder.
    left_out: Vec<PathBuf>,
    /// Changes with the name or the content of any file.
    pub key: String,
}

/// One run's own files, which are deleted when this is dropped.
#[derive(Debug)]
pub struct FolderCopy {
    path: PathBuf,
    _parent: TempDir,
}

impl FolderCopy {
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Folder {
    /// `left_out` are paths without links.
    pub fn survey(path: &Path, left_out: &[PathBuf]) -> Result<Self> {
        let root = dunce::canonicalize(path)?;
        ensure!(root.is_dir(), "it is not a folder");
        ensure!(
            !left_out.contains(&root),
            "it is the folder of --out; give the results a folder of their own"
        );

        let mut folder = Self {
            root,
            left_out: left_out.to_vec(),
            key: String::new(),
        };
        folder.check_size()?;
        folder.key = folder.digest()?;
        Ok(folder)
    }

    fn entries(&self) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
        let walk = WalkDir::new(&self.root).min_depth(1).sort_by_file_name();
        let is_kept = |entry: &DirEntry| {
            let is_comparison = entry.file_type().is_dir() && log::is_in(entry.path());
            !is_comparison && !self.left_out.iter().any(|path| path == entry.path())
        };
        walk.into_iter().filter_entry(is_kept)
    }

    fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    fn check_size(&self) -> Result<()> {
        let mut bytes = 0;
        for (count, entry) in self.entries().enumerate() {
            bytes += entry?.metadata()?.len();
            ensure!(
                count < MAX_ENTRIES && bytes <= MAX_BYTES,
                "it is past the limit of 1 GB or 100,000 files, and each run would copy it; name a smaller one"
            );
        }
        Ok(())
    }

    fn digest(&self) -> Result<String> {
        let mut key = KeyBuilder::default();
        for entry in self.entries() {
            let entry = entry?;
            let name = self.relative(entry.path());

            // Git rewrites its own files even when it is only asked for the status.
            if entry.file_type().is_dir() || name.iter().any(|part| part == ".git") {
                continue;
            }
            key.add("name", name.as_os_str().as_encoded_bytes());

            if entry.file_type().is_symlink() {
                let target = fs::read_link(entry.path())?;
                key.add("link", target.as_os_str().as_encoded_bytes());
            } else if entry.file_type().is_file() {
                key.add_file(entry.path())
                    .with_context(|| format!("cannot read {}", name.display()))?;
            }
        }
        Ok(key.finish())
    }

    /// Pipes, sockets and devices are passed over.
    ///
    /// The copy lies among the temporary files, where no repository or workspace encloses it.
    pub fn copy(&self) -> io::Result<FolderCopy> {
        let parent = tempfile::Builder::new().prefix("counsel-run-").tempdir()?;
        let copy = FolderCopy {
            path: parent
                .path()
                .join(self.root.file_name().unwrap_or("root".as_ref())),
            _parent: parent,
        };
        platform::create_private_folder(copy.path())?;

        for entry in self.entries() {
            let entry = entry?;
            let destination = copy.path().join(self.relative(entry.path()));

            if entry.file_type().is_dir() {
                fs::create_dir(&destination)?;
            } else if entry.file_type().is_symlink() {
                let target = self.target_in_copy(entry.path(), copy.path())?;
                platform::symlink(&target, &destination)?;
            } else if entry.file_type().is_file() {
                fs::copy(entry.path(), &destination)?;
                // Build tools go by these times, but a file that refuses them is still a copy.
                let modified = entry.metadata()?.modified()?;
                let _ = File::open(&destination).and_then(|file| file.set_modified(modified));
            }
        }
        Ok(copy)
    }

    /// A link into the folder must lead into the copy, or a tool would change the original.
    fn target_in_copy(&self, link: &Path, copy: &Path) -> io::Result<PathBuf> {
        let target = match dunce::canonicalize(link) {
            Ok(target) => target,
            Err(_) => fs::read_link(link)?,
        };
        Ok(match target.strip_prefix(&self.root) {
            Ok(inside) => copy.join(inside),
            Err(_) => target,
        })
    }
}
