//! `counsel cost --by response`: a row for each posting, to load into other tools.

use std::io;

use serde::Serialize;

use super::spending::{DELETED_MARK, as_text_cell};
use super::{muted, plain};
use crate::analysis::period::Period;
use crate::catalog::{Catalog, Effort};
use crate::cost::{Booked, Certainty, PostingKind, Sums};
use crate::json;
use crate::session::{Survey, project_name};
use crate::text::{Line, Table, ThemeColor, figures};

const COLUMNS: [&str; 22] = [
    "time",
    "kind",
    "message_id",
    "conversation",
    "project",
    "branch",
    "model",
    "effort",
    "advisor_model",
    "sub_agent",
    "input_tokens",
    "cache_read_tokens",
    "cache_write_5m_tokens",
    "cache_write_1h_tokens",
    "output_tokens",
    "advisor_calls",
    "advisor_usd",
    "usd",
    "complete",
    "deleted",
    "path",
    "line",
];

/// The postings of a period, oldest first. They add up to its total.
pub struct Responses<'a> {
    catalog: &'a Catalog,
    survey: &'a Survey,
    postings: Vec<Row<'a>>,
}

struct Row<'a> {
    booked: Booked<'a>,
    /// It has no time, so it may or may not belong to the period.
    is_left_out: bool,
}

/// One value of a row.
enum Cell {
    Missing,
    Text(String),
    /// A number or a truth value, as JSON and CSV both write it.
    Literal(String),
}

impl Cell {
    fn text(text: Option<impl ToString>) -> Self {
        text.map_or(Self::Missing, |text| Self::Text(text.to_string()))
    }

    fn literal(value: impl Serialize) -> Self {
        Self::Literal(json::encode(&value))
    }
}

impl<'a> Responses<'a> {
    pub fn of(catalog: &'a Catalog, survey: &'a Survey, period: &Period) -> Self {
        let mut postings = Vec::new();
        for booked in survey.books.postings() {
            let is_left_out = period.is_bounded() && booked.posting.at.is_none();
            if is_left_out || period.holds(booked.posting.at) {
                postings.push(Row {
                    booked,
                    is_left_out,
                });
            }
        }

        postings.sort_by_key(|row| {
            let posting = row.booked.posting;
            (posting.at, posting.file, posting.line)
        });
        Self {
            catalog,
            survey,
            postings,
        }
    }

    /// In the order of [`COLUMNS`].
    fn cells(&self, row: &Row) -> [Cell; COLUMNS.len()] {
        let posting = row.booked.posting;
        let label = self.survey.label(posting.file);
        let advisor = posting.spends.iter().find(|spend| spend.is_advisor());
        let sums = row.sums();

        [
            Cell::text(posting.at.map(|at| format!("{:.3}", at.timestamp()))),
            Cell::Text(row.kind().into()),
            Cell::text(posting.message_id.as_ref()),
            Cell::text(label.map(|label| &label.conversation)),
            Cell::text(label.and_then(|label| label.project.as_ref())),
            Cell::text(posting.branch.as_ref()),
            Cell::text(
                posting
                    .model
                    .as_deref()
                    .map(|model| self.catalog.canonical(model)),
            ),
            Cell::text(posting.effort.as_ref().map(Effort::to_string)),
            Cell::text(advisor.map(|spend| self.catalog.canonical(&spend.model))),
            Cell::literal(posting.owner().agent.is_some() && !posting.is_compaction),
            Cell::literal(sums.tokens.input),
            Cell::literal(sums.tokens.cache_read),
            Cell::literal(sums.tokens.write_5m),
            Cell::literal(sums.tokens.write_1h),
            Cell::literal(sums.tokens.output),
            Cell::literal(sums.advisor_calls),
            Cell::Literal(sums.advisor.unrounded()),
            match sums.total.is_unknown() {
                true => Cell::Missing,
                false => Cell::Literal(sums.total.unrounded()),
            },
            Cell::literal(sums.total.certainty == Certainty::Exact),
            Cell::literal(self.survey.is_deleted(posting.file)),
            Cell::text(label.map(|label| label.path.display())),
            Cell::literal(posting.line),
        ]
    }

    pub fn write_csv(&self, out: &mut dyn io::Write) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(out);
        csv.write_record(COLUMNS).map_err(into_io_error)?;

        for row in &self.postings {
            let fields = self.cells(row).map(|cell| match cell {
                Cell::Missing => String::new(),
                Cell::Text(text) => as_text_cell(&text),
                Cell::Literal(literal) => literal,
            });
            csv.write_record(fields).map_err(into_io_error)?;
        }
        csv.flush()
    }

    pub fn to_json(&self) -> String {
        let objects = self.postings.iter().map(|row| {
            let values = self.cells(row).map(|cell| match cell {
                Cell::Missing => "null".to_owned(),
                Cell::Text(text) => json::quote(&text),
                Cell::Literal(literal) => literal,
            });
            json::object(COLUMNS.into_iter().zip(values))
        });
        json::array(objects)
    }

    pub fn table(&self, width: usize) -> Vec<Line> {
        let mut table = Table::new(&[
            ">time", "project", "model", ">in", ">out", ">advisor", ">cost", "",
        ]);
        for row in &self.postings {
            table.row(self.table_cells(row));
        }
        table.lines(width)
    }

    fn table_cells(&self, row: &Row) -> [Line; 8] {
        let posting = row.booked.posting;
        let sums = row.sums();
        let label = self.survey.label(posting.file);
        let project = label.and_then(|label| label.project.as_deref());
        let time = posting
            .at
            .map(|at| figures::local_time(at, "%Y-%m-%d %H:%M:%S"));

        let mut remarks = Vec::new();
        if self.survey.is_deleted(posting.file) {
            remarks.push(DELETED_MARK);
        }
        if !posting.is_response() || row.is_left_out {
            remarks.push(row.kind());
        }

        [
            muted(time.unwrap_or_default()),
            muted(project.map_or("", project_name)),
            plain(
                self.catalog
                    .short(posting.model.as_deref().unwrap_or_default()),
            ),
            muted(figures::tokens(sums.tokens.prompt())),
            muted(figures::tokens(sums.tokens.output)),
            match sums.advisor_calls {
                0 => Line::new("–", ThemeColor::Faint),
                _ => Line::new(sums.advisor.to_string(), ThemeColor::Advisor),
            },
            plain(sums.total.to_string()),
            muted(remarks.join(" ")),
        ]
    }
}

impl Row<'_> {
    fn kind(&self) -> &'static str {
        if self.is_left_out {
            return "undated";
        }

        match self.booked.posting.kind {
            PostingKind::Response | PostingKind::Free => "response",
            PostingKind::Remainder(_) => "remainder",
            PostingKind::Unread(_) => "unread",
        }
    }

    fn sums(&self) -> Sums {
        if self.is_left_out {
            return Sums::unknown();
        }
        Sums::of(self.booked)
    }
}

/// The crate's own conversion hides a closed pipe, which is no failure.
fn into_io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
