//! What the tests share. Every conversation, id and token count here is made up.

pub mod api;
pub mod capture;
pub mod log;
pub mod mcp;
pub mod pictures;
pub mod program;
#[cfg(unix)]
pub mod pty;
mod rules;
pub mod server;
pub mod ui;

use counsel::catalog::Catalog;
use counsel::cost::{Certainty, Ledger};
use counsel::export::{Export, Format};
use counsel::transcript::{Loader, Transcript};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

pub fn read(text: &str) -> Transcript {
    Transcript::read_all(&mut Loader::of_text(text.into()).unwrap()).unwrap()
}

pub fn export(transcript: &Transcript, format: Format) -> String {
    let mut text = Vec::new();
    Export::new(&Catalog::built_in(), transcript, None)
        .write(format, &mut text)
        .unwrap();
    String::from_utf8(text).unwrap()
}

pub fn responses(transcript: &Transcript) -> Vec<Value> {
    serde_json::from_str(&export(transcript, Format::Responses)).unwrap()
}

/// Every digit of the total, after `≥` or `~` unless it is exact.
pub fn total(transcript: &Transcript) -> String {
    let total = Ledger::of(&Catalog::built_in(), &transcript.conversation)
        .total()
        .total();
    let sign = match total.certainty {
        Certainty::Exact => "",
        Certainty::AtLeast => "≥",
        Certainty::Estimate => "~",
    };
    format!("{sign}{}", total.unrounded())
}

pub fn lines<'a>(records: impl IntoIterator<Item = &'a Value>) -> String {
    records
        .into_iter()
        .map(|record| format!("{record}\n"))
        .collect()
}

/// The same few cases on every run. `PROPTEST_CASES` asks for more, and then they are random.
pub fn seeded(cases: u32) -> Config {
    let usual = Config {
        failure_persistence: None,
        ..Config::default()
    };
    if std::env::var_os("PROPTEST_CASES").is_some() {
        usual
    } else {
        Config {
            cases,
            rng_seed: RngSeed::Fixed(1),
            ..usual
        }
    }
}

#[track_caller]
pub fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, unwanted: &str) {
    assert!(!text.contains(unwanted), "{unwanted:?} is in:\n{text}");
}
