//! Waiting for the disk on another thread, since that can take longer than a frame.

use std::fs::File;
use std::io;
use std::path::Path;
use std::thread::JoinHandle;

use crate::platform;

/// The syncs of one journal that have been started.
#[derive(Debug, Default)]
pub struct Syncer {
    running: Vec<JoinHandle<io::Result<()>>>,
}

impl Syncer {
    /// Starts to sync a file, and the entry in `folder` that names it.
    pub fn start(&mut self, file: &File, folder: &Path) -> io::Result<()> {
        let file = file.try_clone()?;
        let folder = folder.to_owned();
        let sync = move || {
            // Not every file system can sync a folder, and the file matters more.
            let _ = platform::sync_folder(&folder);
            file.sync_data()
        };
        self.running.push(std::thread::Builder::new().spawn(sync)?);
        Ok(())
    }

    /// Reports a sync that has failed, without waiting for any.
    pub fn check(&mut self) -> io::Result<()> {
        let finished = self.running.extract_if(.., |sync| sync.is_finished());
        join_all(finished)
    }

    pub fn wait(&mut self) -> io::Result<()> {
        join_all(self.running.drain(..))
    }
}

fn join_all(syncs: impl Iterator<Item = JoinHandle<io::Result<()>>>) -> io::Result<()> {
    for sync in syncs {
        sync.join()
            .map_err(|_| io::Error::other("a sync failed"))??;
    }
    Ok(())
}
