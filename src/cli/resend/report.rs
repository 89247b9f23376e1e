//! What `resend` prints, as text or as JSON.

use std::io;
use std::path::Path;

use crate::catalog::Catalog;
use crate::chat::resend::{CapturedRequest, Change, Source, request_number};
use crate::cli::output::{Output, remark};
use crate::cost::Amount;
use crate::json;
use crate::present::requests::{self, RequestTable};
use crate::present::resend::{self, Attempt};
use crate::present::title;
use crate::session::Session;
use crate::text::{Document, Line, ThemeColor};

/// All that is known before the request is sent.
pub struct Report {
    file: String,
    number: usize,
    changes: Vec<Change>,
    likely_cost: Amount,
    captured: Attempt,
}

impl Report {
    pub fn new(path: &Path, source: &Source, request: &CapturedRequest, catalog: &Catalog) -> Self {
        Self {
            file: path.display().to_string(),
            number: request_number(source.exchange),
            changes: request.changes_from(&source.request, catalog),
            likely_cost: source.likely_cost(request, catalog),
            captured: Attempt::captured(source, catalog),
        }
    }

    /// Says on standard error what is about to be sent.
    pub fn announce(&self, request: &CapturedRequest) {
        remark(format!(
            "Request {} of {}: {}",
            self.number,
            self.file,
            resend::changes(&self.changes)
        ));
        for note in &request.notes {
            remark(note);
        }
        let cost = resend::likely_cost(self.likely_cost, request.advisor().is_some());
        remark(format!("Likely cost: {cost}"));
    }

    /// For `--dry-run`. Without JSON it is a document that `resend` itself reads.
    pub fn print_request(&self, request: &CapturedRequest, as_json: bool) -> io::Result<()> {
        if !as_json {
            return Output::standard().json(&json::one_line(&request.to_document()));
        }

        let likely_usd = self
            .likely_cost
            .is_complete()
            .then(|| self.likely_cost.unrounded());
        let mut fields = self.json_fields(&request.notes);
        fields.extend([
            ("likely_usd", likely_usd.unwrap_or("null".to_owned())),
            ("betas", json::encode(&request.betas)),
            ("body", json::one_line(&request.body).into_owned()),
        ]);
        Output::standard().json(&json::object(fields))
    }

    pub fn print(
        &self,
        resent: &Attempt,
        notes: &[String],
        journal: Option<String>,
        as_json: bool,
    ) -> io::Result<()> {
        let mut out = Output::standard();
        if as_json {
            let mut fields = self.json_fields(notes);
            fields.extend([
                ("resent", resent.to_json()),
                ("journal", json::encode(&journal)),
            ]);
            return out.json(&json::object(fields));
        }

        let width = out.prose_width();
        for (name, attempt) in resend::NAMES.into_iter().zip([&self.captured, resent]) {
            let name = title(name).and(format!("  {}", attempt.setup), ThemeColor::Executor);
            out.lines([name.ruled(&Line::default(), width)])?;
            out.lines(Document::new(attempt.sections.clone()).all_lines(width))?;
            out.lines([Line::default()])?;
        }
        out.lines(resend::bills(&self.captured, resent, width))?;

        if let Some(journal) = journal {
            remark(format!("Recorded in {journal}"));
        }
        Ok(())
    }

    fn json_fields(&self, notes: &[String]) -> Vec<(&'static str, String)> {
        vec![
            ("file", json::quote(&self.file)),
            ("request", self.number.to_string()),
            ("changes", json::encode(&self.changes)),
            ("notes", json::encode(&notes)),
            ("captured", self.captured.to_json()),
        ]
    }
}

/// For `--list`.
pub fn print_list(session: &Session, out: &mut Output, as_json: bool) -> io::Result<()> {
    let exchanges = session.conversation().exchange_ids();
    if as_json {
        return out.json(&json::array(
            exchanges.map(|id| requests::to_json(session, id)),
        ));
    }

    let table = RequestTable::new(session, out.width);
    out.lines(std::iter::once(table.headings()).chain(exchanges.map(|id| table.row(id))))
}
