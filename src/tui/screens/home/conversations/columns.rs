//! One conversation as a row of the list.

use jiff::civil::Date;

use super::list::Order;
use crate::config::Resources;
use crate::cost::Amount;
use crate::present::{cost_bar, muted, plain, title};
use crate::text::{Line, ThemeColor, figures};
use crate::tui::screens::home::library::Row;
use crate::tui::screens::home::period::{day_name, short_date};

const MAX_PROJECT_WIDTH: usize = 16;
const MODELS_WIDTH: usize = 22;
const CALLS_WIDTH: usize = 4;
const COST_WIDTH: usize = 10;
const DAY_WIDTH: usize = "2000-01".len();
const SIZE_WIDTH: usize = 8;
const MAX_BAR_WIDTH: usize = 16;
const MARK_WIDTH: usize = 2;
/// In a narrower list, each of these columns gives way to the title.
const PROJECT_FROM: usize = 48;
const TIME_FROM: usize = 68;
const BAR_FROM: usize = 88;
const MODELS_FROM: usize = 116;

/// What the rows in view have in common, so that their cells line up.
pub struct Columns<'a> {
    pub resources: &'a Resources,
    pub order: Order,
    pub today: Date,
    /// `None` while there are no figures.
    pub costliest: Option<Amount>,
    /// The longest name of a project.
    pub project_width: usize,
    pub width: usize,
}

impl Columns<'_> {
    pub fn row(&self, row: &Row, title: Line, has_findings: bool) -> Line {
        let mut cells = Vec::new();

        if self.width >= PROJECT_FROM && self.project_width > 0 {
            let most = MAX_PROJECT_WIDTH.min(self.width / 7);
            cells.push(muted(row.project_name()).padded(self.project_width.min(most)));
        }
        if self.width >= MODELS_FROM {
            cells.push(muted(row.models(self.resources)).padded(MODELS_WIDTH));
        }
        if self.order == Order::Size {
            let size = muted(figures::bytes(row.summary.bytes as usize));
            cells.push(size.right_aligned(SIZE_WIDTH));
        } else if self.width >= TIME_FROM {
            cells.push(self.time(row));
        }
        cells.push(self.money(row));

        let mut right = Line::default();
        for cell in &cells {
            right = right.then(&Line::spaces(2)).then(cell);
        }
        let mark = if has_findings { " !" } else { "  " };
        title.spread(&right.and(mark, ThemeColor::Warning.bold()), self.width)
    }

    /// Under a day's heading, the time of day. Otherwise, the day.
    fn time(&self, row: &Row) -> Line {
        if self.order == Order::Time {
            let time = row.summary.ended.map(|at| figures::local_time(at, "%H:%M"));
            return muted(time.unwrap_or_default()).padded("00:00".len());
        }

        // Of an old date, the year and the month are enough.
        let mut day = row
            .last_day
            .map_or_else(String::new, |day| short_date(day, self.today));
        day.truncate(DAY_WIDTH);
        muted(day).right_aligned(DAY_WIDTH)
    }

    /// The advisor's calls, the cost, and its bar.
    fn money(&self, row: &Row) -> Line {
        let sums = &row.summary.sums;
        let calls = match sums.advisor_calls {
            0 => String::new(),
            count => format!("◆{}", figures::tokens(count)),
        };
        let cost = match self.costliest {
            None => Line::new("…", ThemeColor::Faint),
            Some(_) if sums.total == Amount::default() => Line::new("–", ThemeColor::Faint),
            Some(_) => plain(figures::point_aligned(sums.total)),
        };

        let calls = Line::new(calls, ThemeColor::Advisor).padded(CALLS_WIDTH);
        let line = calls.then(&cost.right_aligned(COST_WIDTH));
        if self.width < BAR_FROM {
            return line;
        }

        let costliest = self.costliest.unwrap_or_default();
        let bar = cost_bar(sums.total, sums.advisor, costliest).line(self.bar_width());
        line.then(&Line::spaces(1)).then(&bar)
    }

    fn bar_width(&self) -> usize {
        (self.width / 10).min(MAX_BAR_WIDTH)
    }

    /// The heading of a day, with what its rows cost above their own costs.
    pub fn day(&self, day: Option<Date>, total: Amount) -> Line {
        let name = title(day.map_or("No date".into(), |day| day_name(day, self.today)));
        if self.costliest.is_none() {
            return name.ruled(&Line::default(), self.width.saturating_sub(MARK_WIDTH));
        }

        let mut after_costs = MARK_WIDTH;
        if self.width >= BAR_FROM {
            after_costs += 1 + self.bar_width();
        }
        let total = muted(figures::point_aligned(total));
        name.ruled(&total, self.width.saturating_sub(after_costs))
    }
}
