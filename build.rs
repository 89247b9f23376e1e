//! What is worked out once, at build time.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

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
    write_catalog_as_json()?;
    fingerprint_the_reader()
}

/// Reading it as TOML would be half of the work that every command does before it starts.
fn write_catalog_as_json() -> Result<(), Box<dyn Error>> {
    const CATALOG: &str = "assets/models.toml";
    println!("cargo::rerun-if-changed={CATALOG}");

    let catalog: toml::Table = fs::read_to_string(CATALOG)?.parse()?;
    let target = Path::new(&env::var("OUT_DIR")?).join("models.json");
    Ok(fs::write(target, serde_json::to_string(&catalog)?)?)
}

/// Fingerprints the code that turns logs into counts and dollars, so that the history of any other
/// build is worked out afresh from the logs that still exist.
fn fingerprint_the_reader() -> Result<(), Box<dyn Error>> {
    let mut hasher = Xxh3::new();

    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");

        for entry in WalkDir::new(source).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                hasher.update(&fs::read(entry.path())?);
            }
        }
    }

    println!("cargo::rustc-env=COUNSEL_READER={:016x}", hasher.digest());
    Ok(())
}
