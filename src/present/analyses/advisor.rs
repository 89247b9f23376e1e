//! `counsel cost --advisor`.

use super::{Analysis, Listing, Scope};
use crate::analysis::advisor::AdvisorReport;
use crate::present::{advisor, note};
use crate::session::Survey;
use crate::text::Line;

pub const LISTING: Listing = Listing {
    flag: "advisor",
    help: "List the advisor's calls, and reprice the same tokens under other setups",
    json_field: "study",
    start: || Box::new(Advisor),
};

struct Advisor;

impl Analysis for Advisor {
    fn lines(&self, scope: Scope, survey: &Survey, width: usize) -> Vec<Line> {
        let report = AdvisorReport::of(scope.catalog, survey, scope.period);
        if report.calls.is_empty() {
            return note(
                "The advisor was not consulted in these conversations.",
                width,
            );
        }

        let mut lines = advisor::calls(scope.catalog, &report, usize::MAX, width);
        if survey.transcripts > 1 {
            lines.extend(note(
                "These figures are of the conversations that consulted the advisor.",
                width,
            ));
        }
        lines.push(Line::default());
        lines.extend(advisor::repriced(&report, width));
        lines
    }

    fn json(&self, scope: Scope, survey: &Survey) -> String {
        advisor::to_json(
            scope.catalog,
            &AdvisorReport::of(scope.catalog, survey, scope.period),
        )
    }
}
