//! The sidebar itself: what it keeps between frames, and the order of its sections.

use ratatui::layout::Rect;

use super::heights::{Wish, rows_left, share_out};
use super::source::{Row, SidebarSource};
use super::turn_list::TurnList;
use super::{bill, calls, context, extras, keys, next_turn, summary, threads, turn};
use crate::model::{EntryId, TurnId};
use crate::text::Line;
use crate::tui::panes::transcript::CallReader;
use crate::tui::widgets::canvas::{self, Canvas};

const WIDTH: u16 = 41;
/// A screen this wide can spare room for longer names.
const WIDE_SCREEN: u16 = 160;
const WIDTH_ON_WIDE_SCREEN: u16 = 50;

pub fn width_on(screen: Rect) -> u16 {
    if screen.width >= WIDE_SCREEN {
        WIDTH_ON_WIDE_SCREEN
    } else {
        WIDTH
    }
}

/// What had to be read from the transcript, and where each row of the last frame leads.
#[derive(Default)]
pub struct Sidebar {
    /// The turn that `calls` are of.
    turn: Option<TurnId>,
    calls: CallReader,
    turn_list: TurnList,
    peak: context::Peak,
    targets: Vec<Option<EntryId>>,
}

impl Sidebar {
    /// Draws the whole sidebar, with a rule to its left.
    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, source: &SidebarSource) {
        // The rule carries the scrollbar's marks, which must not look like bullets of these rows.
        let inside = Rect {
            x: area.x + 3,
            width: area.width.saturating_sub(4),
            ..area
        };
        let rows = self.rows(source, canvas::width(inside), canvas::height(inside));

        self.targets = rows.iter().map(|row| row.target).collect();
        canvas.rule(area);
        canvas.text(inside, rows.into_iter().map(|row| row.line).collect());
    }

    /// The block that a row of the last frame leads to.
    pub fn row_at(&self, index: usize) -> Option<EntryId> {
        *self.targets.get(index)?
    }

    fn read_calls(&mut self, turn: Option<TurnId>, source: &SidebarSource) {
        if self.turn != turn {
            self.turn = turn;
            self.calls = CallReader::default();
        }
        if let Some(turn) = turn {
            self.calls
                .catch_up(&source.conversation()[turn].entries, source.context);
        }
    }

    fn rows(&mut self, source: &SidebarSource, width: usize, height: usize) -> Vec<Row> {
        self.read_calls(source.turn(), source);
        self.peak.catch_up(source);
        let groups = self.calls.groups();

        let bill = bill::lines(source, width);
        let turn = turn::lines(source, width);
        let next_turn = next_turn::lines(source, width);
        let threads = threads::lines(source, width);
        let context_use = source.context_use();

        let wishes = [
            Wish::exactly(bill.len().min(height)),
            Wish::exactly(next_turn.len()),
            Wish::exactly(turn.len()),
            context::wish(source, context_use.as_ref(), height),
            Wish::exactly(threads.len()),
            calls::files_wish(groups),
            TurnList::wish(source),
            calls::tools_wish(groups),
        ];
        let heights = share_out(wishes, height);
        let [
            _,
            for_next_turn,
            for_turn,
            for_context,
            for_threads,
            for_files,
            for_list,
            for_tools,
        ] = heights;

        // The extras have only what all the others leave, and leave some keys in turn.
        let mut spare = rows_left(&heights, height).saturating_sub(keys::MIN_HEIGHT + 1);
        let mut if_it_fits = |lines: Vec<Line>| {
            if lines.is_empty() || lines.len() >= spare {
                return Vec::new();
            }
            spare -= lines.len() + 1;
            fixed(lines, height)
        };
        let request = if_it_fits(extras::request(source, width));
        let about = if_it_fits(extras::about(source, width));

        // Those that change their height with the selection come after those that do not.
        let sections = [
            fixed(bill, height),
            fixed(
                context::lines(source, context_use.as_ref(), &self.peak, width, for_context),
                for_context,
            ),
            self.turn_list.rows(source, width, for_list),
            fixed(turn, for_turn),
            request,
            calls::files(groups, width, for_files),
            calls::tools(groups, width, for_tools),
            fixed(threads, for_threads),
            fixed(next_turn, for_next_turn),
            about,
        ];

        let mut rows = Vec::new();
        for section in sections {
            if !rows.is_empty() && !section.is_empty() {
                rows.push(Row::default());
            }
            rows.extend(section);
        }

        // What is still empty is for learning the keys, at the foot.
        let keys = keys::lines(source, width, height.saturating_sub(rows.len() + 1));
        rows.resize_with(height - keys.len(), Row::default);
        rows.extend(keys.into_iter().map(Row::from));
        rows
    }
}

fn fixed(lines: Vec<Line>, height: usize) -> Vec<Row> {
    lines.into_iter().take(height).map(Row::from).collect()
}

/// Draws the one line that is left of the sidebar on a narrow screen.
pub fn draw_summary(canvas: &mut Canvas, area: Rect, source: &SidebarSource) {
    canvas.line(area, summary::line(source, canvas::width(area)));
}
