//! The two lines below a replay: its timeline, and the state of play.

use std::time::Duration;

use ratatui::layout::Rect;

use super::player::Player;
use crate::present::muted;
use crate::text::{Line, ThemeColor, figures};
use crate::tui::widgets::canvas::{self, Canvas};

pub const HEIGHT: u16 = 2;

pub fn draw(canvas: &mut Canvas, dock: Rect, player: &Player) {
    let area = canvas::padded(dock);
    let width = canvas::width(area);
    canvas.text(area, vec![track(player, width), status(player, width)]);
}

/// The fraction of the replay that a column of the dock stands for.
pub fn fraction_at(dock: Rect, x: u16) -> f64 {
    let area = canvas::padded(dock);
    let last_cell = area.width.saturating_sub(1).max(1);
    f64::from(x.saturating_sub(area.x)) / f64::from(last_cell)
}

fn track(player: &Player, width: usize) -> Line {
    if width == 0 {
        return Line::default();
    }

    let mut has_advisor_call = vec![false; width];
    for due in player.schedule().advisor_calls() {
        has_advisor_call[cell_of(player, due, width)] = true;
    }

    let head = cell_of(player, player.clock(), width);
    let mut line = Line::default();
    for (cell, has_advisor_call) in has_advisor_call.into_iter().enumerate() {
        if cell == head {
            line.push("●", ThemeColor::Text.bold());
        } else if has_advisor_call {
            line.push("◆", ThemeColor::Advisor);
        } else if cell < head {
            line.push("━", ThemeColor::Accent);
        } else {
            line.push("─", ThemeColor::Faint);
        }
    }
    line
}

fn cell_of(player: &Player, clock: Duration, width: usize) -> usize {
    let cell = (player.fraction(clock) * width as f64) as usize;
    cell.min(width - 1)
}

fn status(player: &Player, width: usize) -> Line {
    let state = if player.is_at_end() {
        "■ end"
    } else if player.is_playing() {
        "▶ playing"
    } else {
        "‖ paused"
    };

    let clock = figures::clock(player.clock());
    let length = figures::clock(player.schedule().length());

    Line::new(state, ThemeColor::Text.bold())
        .and(format!("  {}×  ", player.speed()), ThemeColor::Text)
        .and(player.schedule().pace(), ThemeColor::Muted)
        .spread(&muted(format!("{clock} of {length}")), width)
}
