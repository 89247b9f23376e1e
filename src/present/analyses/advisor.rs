//! `counsel cost --advisor`.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Analysis, AnalysisListing, Scope};
use crate::analysis::advisor::{AdvisorReport, ErrorCodes};
use crate::cost::FileNumber;
use crate::present::advisor;
use crate::session::Survey;
use crate::text::Line;
use crate::transcript::Transcript;

pub const LISTING: AnalysisListing = AnalysisListing {
    flag: "advisor",
    help: "Audit the advisor: how often it was asked, what it cost, and what to change",
    json_field: "study",
    start: || Box::new(Audit::default()),
    limit: None,
};

#[derive(Default)]
struct Audit {
    error_codes: Mutex<ErrorCodes>,
}

impl Audit {
    fn error_codes(&self) -> MutexGuard<'_, ErrorCodes> {
        let guard = self.error_codes.lock();
        guard.unwrap_or_else(PoisonError::into_inner)
    }

    fn report(&self, scope: Scope, survey: &Survey) -> AdvisorReport {
        AdvisorReport::with_error_codes(scope.catalog, survey, scope.period, &self.error_codes())
    }
}

impl Analysis for Audit {
    fn visit(&self, _: Scope, file: FileNumber, _: &Path, transcript: &Transcript) {
        let codes = ErrorCodes::of(transcript, file);
        self.error_codes().append(codes);
    }

    fn lines(&self, scope: Scope, survey: &Survey, width: usize) -> Vec<Line> {
        advisor::audit(scope.catalog, &self.report(scope, survey), width)
    }

    fn json(&self, scope: Scope, survey: &Survey) -> String {
        advisor::to_json(scope.catalog, &self.report(scope, survey))
    }
}
