//! The costliest calls, each with the place where it can be read.

use std::path::Path;

use super::usage::state_cell;
use super::{ROOMY, advisor_dollars, or_dash};
use crate::analysis::advisor::{AdvisorReport, Moment, PricedCall};
use crate::catalog::Catalog;
use crate::present::{MAX_REPORT_WIDTH, heading, muted, note, plain};
use crate::text::{Line, Table, figures};

const PLACE_INDENT: usize = 2;
const FACT_NAME_WIDTH: usize = 10;

/// A column of the table of calls.
#[derive(Clone, Copy)]
enum Column {
    Cost,
    Advisor,
    Input,
    Output,
    Wait,
    Outcome,
    When,
    Line,
}

impl Column {
    fn heading(self) -> &'static str {
        match self {
            Self::Cost => ">cost",
            Self::Advisor => "advisor",
            Self::Input => ">in",
            Self::Output => ">out",
            Self::Wait => ">wait",
            Self::Outcome => "outcome",
            Self::When => "when",
            Self::Line => ">line",
        }
    }

    fn cell(self, catalog: &Catalog, priced: &PricedCall) -> Line {
        let call = &priced.call;
        let tokens = priced.spend.as_ref().map(|spend| spend.tokens);

        match self {
            Self::Cost => advisor_dollars(priced.cost),
            Self::Advisor => or_dash(call.model.as_ref().map(|id| catalog.short(id).to_owned())),
            Self::Input => or_dash(tokens.map(|tokens| figures::tokens(tokens.prompt()))),
            Self::Output => or_dash(tokens.map(|tokens| figures::tokens(tokens.output))),
            Self::Wait => or_dash(priced.wait().map(figures::duration)),
            Self::Outcome => state_cell(call.progress),
            Self::When => or_dash(call.at.map(|at| figures::local_time(at, "%m-%d %H:%M"))),
            Self::Line => plain(call.line.to_string()),
        }
    }
}

/// The `most` costliest calls.
pub(super) fn calls(
    catalog: &Catalog,
    report: &AdvisorReport,
    most: usize,
    width: usize,
) -> Vec<Line> {
    let shown = report.costliest_calls(most);
    let shared_path = shared_path(&shown);

    let mut columns = vec![
        Column::Cost,
        Column::Advisor,
        Column::Input,
        Column::Output,
        Column::Wait,
        Column::Outcome,
    ];
    if width >= ROOMY && shown.iter().any(|priced| priced.call.at.is_some()) {
        columns.push(Column::When);
    }
    if shared_path.is_some() {
        columns.push(Column::Line);
    }

    let headings: Vec<_> = columns.iter().map(|column| column.heading()).collect();
    let mut table = Table::new(&headings);
    for priced in &shown {
        table.row(columns.iter().map(|column| column.cell(catalog, priced)));
    }

    let title = title(shown.len(), report.calls.len());
    let mut rows = table.lines(width).into_iter();
    let mut lines = vec![heading(title, width.min(MAX_REPORT_WIDTH))];
    lines.extend(rows.next());
    for (row, priced) in rows.zip(&shown) {
        lines.push(row);
        if shared_path.is_none() {
            lines.extend(place(priced, width));
        }
    }

    if let Some(path) = shared_path {
        lines.extend(muted(format!("In {}", path.display())).folded(width));
    }
    if shown.len() < report.calls.len() {
        lines.extend(note(
            "`counsel cost --advisor --json` has every call.",
            width,
        ));
    }
    lines
}

/// A call in a few words: its model, and how much it read.
pub fn call_label(catalog: &Catalog, priced: &PricedCall) -> Line {
    let mut label = Column::Advisor.cell(catalog, priced).text().to_owned();
    if let Some(spend) = &priced.spend {
        label.push_str(&format!(" {}", figures::tokens(spend.tokens.prompt())));
    }
    muted(label)
}

/// What the table of calls says of one, with a line for each fact.
pub fn call_details(catalog: &Catalog, priced: &PricedCall, width: usize) -> Vec<Line> {
    let cell = |column: Column| column.cell(catalog, priced);
    let tokens = cell(Column::Input)
        .then(&muted(" in, "))
        .then(&cell(Column::Output))
        .then(&muted(" out"));
    let asked = match priced.moment {
        Moment::Start => "at the start of its turn",
        Moment::Middle => "in the middle of its turn",
        Moment::End => "at the end of its turn",
    };

    let facts = [
        ("outcome", cell(Column::Outcome)),
        ("tokens", tokens),
        ("wait", cell(Column::Wait)),
        ("asked", plain(asked)),
        ("when", cell(Column::When)),
    ];
    let lines = facts.map(|(name, fact)| {
        muted(name)
            .padded(FACT_NAME_WIDTH)
            .then(&fact)
            .clipped(width)
    });
    lines.into()
}

fn title(shown: usize, all: usize) -> String {
    if shown == all {
        return "Advisor calls".into();
    }
    format!("The {shown} costliest of {}", figures::count(all, "call"))
}

/// The file of all these calls, if they are in one.
fn shared_path<'a>(calls: &[&'a PricedCall]) -> Option<&'a Path> {
    let path = calls.first()?.path.as_deref()?;
    let is_shared = calls.iter().all(|call| call.path.as_deref() == Some(path));
    is_shared.then_some(path)
}

/// A path is never clipped, so that it can be copied.
fn place(priced: &PricedCall, width: usize) -> Vec<Line> {
    let Some(path) = &priced.path else {
        return Vec::new();
    };

    let place = muted(format!("{}:{}", path.display(), priced.call.line));
    Line::spaces(PLACE_INDENT).then(&place).folded(width)
}
