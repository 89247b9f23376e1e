//! The columns of the list of conversations.

use std::time::Duration;

use super::scan::{Summary, name_of};
use crate::present::{muted, plain};
use crate::text::{Line, ThemeColor, figures};
use crate::timestamp::Timestamp;
use crate::transcript::read::discover::Found;

/// An older date shows its year in place of its time.
const HALF_A_YEAR: Duration = Duration::from_secs(182 * 24 * 3600);
/// On a narrower screen, each of these columns gives way.
const PROJECT_FROM: usize = 70;
const MODELS_FROM: usize = 100;

#[derive(Default)]
struct Cells {
    title: Line,
    project: Line,
    date: Line,
    models: Line,
    calls: Line,
    cost: Line,
}

impl Cells {
    fn line(self, width: usize) -> Line {
        let mut right = plain(" ");
        if width >= PROJECT_FROM {
            right = right.then(&column(self.project, 14));
        }
        right = right.then(&column(self.date, 12));
        if width >= MODELS_FROM {
            right = right.then(&column(self.models, 20));
        }

        let cost = Line::default().spread(&self.cost, 9);
        right = right.then(&self.calls.padded(5)).then(&cost);
        self.title.spread(&right, width)
    }
}

fn column(cell: Line, width: usize) -> Line {
    cell.padded(width).and("  ", ThemeColor::Text)
}

pub fn headings(width: usize) -> Line {
    let cells = Cells {
        title: muted("title"),
        project: muted("project"),
        date: muted("date"),
        models: muted("models"),
        calls: muted("calls"),
        cost: muted("cost"),
    };
    cells.line(width)
}

/// A conversation's row. Until its summary arrives, it has only the file's name and date.
pub fn row(file: &Found, summary: Option<&Summary>, now: Timestamp, width: usize) -> Line {
    let modified = Timestamp::from(file.modified);
    let format = if now.since(modified) < HALF_A_YEAR {
        "%b %d %H:%M"
    } else {
        "%Y-%m-%d"
    };

    let mut cells = Cells {
        date: muted(figures::local_time(modified, format)),
        ..Cells::default()
    };
    let Some(summary) = summary else {
        cells.title = muted(name_of(&file.path));
        cells.cost = muted("…");
        return cells.line(width);
    };

    cells.title = plain(&summary.title);
    cells.project = muted(&summary.project);
    cells.models = muted(&summary.models);
    cells.cost = plain(&summary.cost);
    if summary.advisor_calls > 0 {
        cells.calls = Line::new(format!("◆ {}", summary.advisor_calls), ThemeColor::Advisor);
    }
    cells.line(width)
}
