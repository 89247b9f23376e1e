//! `counsel cost --cache`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Analysis, Listing, Scope};
use crate::analysis::cache::{self, Miss};
use crate::cost::{Amount, FileNumber};
use crate::json;
use crate::present::{arithmetic, heading, muted, plain};
use crate::session::Survey;
use crate::text::Line;
use crate::transcript::{Need, Transcript};

pub const LISTING: Listing = Listing {
    flag: "cache",
    help: "Explain each cache miss, with what it cost",
    json_field: "cache",
    start: || Box::<Cache>::default(),
};

const INDENT: &str = "  ";

/// The misses of one response.
struct Missed {
    path: String,
    line: u32,
    misses: Vec<Miss>,
}

#[derive(Default)]
struct Cache {
    by_file: Mutex<BTreeMap<FileNumber, Vec<Missed>>>,
}

impl Cache {
    fn by_file(&self) -> MutexGuard<'_, BTreeMap<FileNumber, Vec<Missed>>> {
        self.by_file.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lost(&self) -> Amount {
        let by_file = self.by_file();
        let misses = by_file.values().flatten().flat_map(|missed| &missed.misses);
        misses.map(|miss| miss.lost).sum()
    }
}

impl Analysis for Cache {
    fn need(&self) -> Need {
        Need::Everything
    }

    fn visit(&self, scope: Scope, file: FileNumber, path: &Path, transcript: &Transcript) {
        let conversation = &transcript.conversation;
        let mut found = Vec::new();

        for id in conversation
            .exchange_ids()
            .filter(|&id| scope.period.holds(conversation[id].started))
        {
            let misses = cache::misses(scope.catalog, conversation, &transcript.store, id);
            if !misses.is_empty() {
                found.push(Missed {
                    path: path.display().to_string(),
                    line: conversation[id].line,
                    misses,
                });
            }
        }
        self.by_file().insert(file, found);
    }

    fn lines(&self, _: Scope, _: &Survey, width: usize) -> Vec<Line> {
        let mut lines = Vec::new();

        for Missed { path, line, misses } in self.by_file().values().flatten() {
            lines.push(muted(format!("{path}:{line}")));
            for miss in misses {
                let explanation = arithmetic::miss_lines(miss, width.saturating_sub(INDENT.len()));
                lines.extend(explanation.iter().map(|line| plain(INDENT).then(line)));
            }
        }

        lines.push(heading(&format!("Lost to cache misses: {}", self.lost())));
        lines
    }

    fn json(&self, _: Scope, _: &Survey) -> String {
        let mut listed = Vec::new();

        for Missed { path, line, misses } in self.by_file().values().flatten() {
            for miss in misses {
                listed.push(json::object([
                    ("path", json::quote(path)),
                    ("line", line.to_string()),
                    ("by_advisor", miss.by_advisor.to_string()),
                    ("reason", json::quote(&miss.reason.to_string())),
                    ("tokens", miss.tokens.to_string()),
                    ("lost_usd", miss.lost.unrounded()),
                ]));
            }
        }
        json::object([
            ("lost_usd", self.lost().unrounded()),
            ("misses", json::array(listed)),
        ])
    }
}
