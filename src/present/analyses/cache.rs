//! `counsel cost --cache`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::{Analysis, AnalysisListing, Limit, Scope};
use crate::analysis::cache::{CacheFindings, CacheReport};
use crate::cost::{Amount, Certainty, FileNumber};
use crate::present::{cache, note};
use crate::session::Survey;
use crate::text::Line;
use crate::transcript::Transcript;

pub const LISTING: AnalysisListing = AnalysisListing {
    flag: "cache",
    help: "Rank the cache misses by what they lost, with their causes and remedies",
    json_field: "cache",
    limit: Some(Limit {
        flag: "max-lost",
        help: "As --cache, and exit with 1 if misses lost more than this",
        figure: "lost to cache misses",
    }),
    start: || Box::<Cache>::default(),
};

const MAX_MISSES_LISTED: usize = 8;
/// Longer lines of prose are hard to read.
const MAX_WIDTH: usize = 120;

#[derive(Default)]
struct Cache {
    by_file: Mutex<BTreeMap<FileNumber, CacheFindings>>,
    report: OnceLock<CacheReport>,
}

impl Cache {
    fn by_file(&self) -> MutexGuard<'_, BTreeMap<FileNumber, CacheFindings>> {
        self.by_file.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn report(&self, scope: Scope, survey: &Survey) -> &CacheReport {
        self.report.get_or_init(|| {
            let files = std::mem::take(&mut *self.by_file());
            let mut report = CacheReport::of(files, &survey.books, scope.period);
            if has_deleted_logs(scope, survey) {
                report.lost = report.lost.no_surer_than(Certainty::AtLeast);
                report.is_complete = false;
            }
            report
        })
    }
}

/// A miss is explained from the conversation itself, which the history does not keep.
fn has_deleted_logs(scope: Scope, survey: &Survey) -> bool {
    let mut subtotals = survey.subtotals.iter();
    subtotals.any(|subtotal| survey.is_deleted(subtotal.file) && scope.period.holds(subtotal.at))
}

impl Analysis for Cache {
    fn reads_transcripts(&self) -> bool {
        true
    }

    fn visit(&self, scope: Scope, file: FileNumber, _: &Path, transcript: &Transcript) {
        let findings = CacheFindings::of(scope.catalog, transcript);
        self.by_file().insert(file, findings);
    }

    fn lines(&self, scope: Scope, survey: &Survey, width: usize) -> Vec<Line> {
        let report = self.report(scope, survey);
        let path_of = |file| match survey.transcripts {
            1 => String::new(),
            _ => survey.path_of(file),
        };
        let mut lines = cache::lines(report, &path_of, MAX_MISSES_LISTED, width.min(MAX_WIDTH));
        if has_deleted_logs(scope, survey) {
            lines.extend(note("The misses of deleted logs are not known.", width));
        }
        lines
    }

    fn json(&self, scope: Scope, survey: &Survey) -> String {
        cache::to_json(self.report(scope, survey), &|file| survey.path_of(file))
    }

    fn limited_figure(&self, scope: Scope, survey: &Survey) -> Amount {
        self.report(scope, survey).lost
    }
}
