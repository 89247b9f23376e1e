//! `counsel cost --advisor`.

use super::{Analysis, AnalysisListing, Scope};
use crate::analysis::advisor::AdvisorReport;
use crate::present::advisor;
use crate::session::Survey;
use crate::text::Line;

pub const LISTING: AnalysisListing = AnalysisListing {
    flag: "advisor",
    help: "Audit the advisor: how often it was asked, what it cost, and what to change",
    json_field: "study",
    start: || Box::new(Audit),
    limit: None,
};

struct Audit;

impl Analysis for Audit {
    fn lines(&self, scope: Scope, survey: &Survey, width: usize) -> Vec<Line> {
        let report = AdvisorReport::of(scope.catalog, survey, scope.period);
        advisor::audit(scope.catalog, &report, width)
    }

    fn json(&self, scope: Scope, survey: &Survey) -> String {
        let report = AdvisorReport::of(scope.catalog, survey, scope.period);
        advisor::to_json(scope.catalog, &report)
    }
}
