//! Fingerprints the code that turns logs into counts and dollars, so that the history of any other
//! build is worked out afresh from the logs that still exist.

use std::error::Error;

use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

const SOURCES: [&str; 8] = [
    "src/catalog",
    "src/cost",
    "src/history",
    "src/json",
    "src/model",
    "src/session",
    "src/timestamp.rs",
    "src/transcript",
];

fn main() -> Result<(), Box<dyn Error>> {
    let mut hasher = Xxh3::new();

    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");

        for entry in WalkDir::new(source).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                hasher.update(&std::fs::read(entry.path())?);
            }
        }
    }

    println!("cargo::rustc-env=COUNSEL_READER={:016x}", hasher.digest());
    Ok(())
}
