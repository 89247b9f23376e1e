//! The README, the docs and each `--help` are true.

#[cfg(unix)]
mod commands;
#[cfg(unix)]
mod examples;
#[cfg(unix)]
mod logs;
mod reference;
#[cfg(unix)]
mod workplace;

use std::path::{Path, PathBuf};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut pages = vec![root.join("README.md"), root.join("CHANGELOG.md")];

    for entry in root.join("docs").read_dir().unwrap() {
        pages.push(entry.unwrap().path());
    }
    pages
}
