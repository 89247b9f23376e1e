//! The analyses that `counsel cost` offers in place of its table. Each gets a flag and a place in the JSON.

mod advisor;
mod cache;

use std::path::Path;

use crate::analysis::period::Period;
use crate::catalog::Catalog;
use crate::cost::{Amount, FileNumber};
use crate::session::Survey;
use crate::text::Line;
use crate::transcript::Transcript;

pub const ANALYSES: &[AnalysisListing] = &[advisor::LISTING, cache::LISTING];

/// How the command line offers an analysis.
pub struct AnalysisListing {
    /// Without its dashes.
    pub flag: &'static str,
    pub help: &'static str,
    /// Its field in the output of `--json`.
    pub json_field: &'static str,
    pub limit: Option<Limit>,
    pub start: fn() -> Box<dyn Analysis>,
}

/// A flag that takes dollars, and makes the command fail if the analysis finds more.
pub struct Limit {
    pub flag: &'static str,
    pub help: &'static str,
    /// What the dollars are, as in "$2 lost to cache misses".
    pub figure: &'static str,
}

/// What every analysis works under.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub catalog: &'a Catalog,
    pub period: &'a Period,
}

/// A question about some transcripts, with its answer as lines and as JSON.
pub trait Analysis: Sync {
    /// Whether it needs `visit`, and not only the books.
    fn reads_transcripts(&self) -> bool {
        false
    }

    /// Sees each transcript while it is in memory. It is called from several threads.
    fn visit(&self, _scope: Scope, _file: FileNumber, _path: &Path, _transcript: &Transcript) {}

    fn lines(&self, scope: Scope, survey: &Survey, width: usize) -> Vec<Line>;

    fn json(&self, scope: Scope, survey: &Survey) -> String;

    /// The figure that its listing's limit applies to.
    fn limited_figure(&self, _scope: Scope, _survey: &Survey) -> Amount {
        Amount::default()
    }
}
