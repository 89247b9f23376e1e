//! The context in use, and its course over the whole branch.

use super::heights::Wish;
use super::source::{ContextUse, SidebarSource, strong};
use crate::model::ExchangeId;
use crate::present::muted;
use crate::text::chart::{self, Column, ColumnChart, Fill, Part, Spacing, Texture};
use crate::text::{Line, ThemeColor, figures};

const LABEL_WIDTH: usize = 10;
/// As `182k` takes.
const SCALE_WIDTH: usize = 4;
/// Fewer requests have no course to show.
const MIN_REQUESTS: usize = 3;
/// Two rows and the axis.
const MIN_CHART_HEIGHT: usize = 3;

pub fn wish(source: &SidebarSource, context: Option<&ContextUse>) -> Wish {
    let Some(context) = context else {
        return Wish::default();
    };

    let words = 1 + usize::from(context.is_nearly_full());
    if source.branch.requests.len() < MIN_REQUESTS {
        let gauge = usize::from(context.window.is_some());
        return Wish {
            least: words,
            ..Wish::exactly(words + gauge)
        };
    }
    Wish {
        least: words,
        enough: words + 5,
        most: words + 8,
    }
}

pub fn lines(
    source: &SidebarSource,
    context: Option<&ContextUse>,
    width: usize,
    height: usize,
) -> Vec<Line> {
    let Some(context) = context else {
        return Vec::new();
    };

    let mut lines = vec![heading(context, width)];
    if context.is_nearly_full() {
        let warning = match source.chat {
            Some(_) => "! nearly full: /compact makes room",
            None => "! nearly full",
        };
        lines.push(Line::new(warning, ThemeColor::Warning));
    }

    let room = height.saturating_sub(lines.len());
    if room >= MIN_CHART_HEIGHT {
        lines.extend(course(source, width, room - 1).lines());
    } else if let Some(share) = context.share() {
        let bar = chart::solid_bar(share, ThemeColor::Executor, width);
        lines.push(chart::on_track(bar, width));
    }
    lines
}

fn heading(context: &ContextUse, width: usize) -> Line {
    let mut line = strong("Context").padded(LABEL_WIDTH);
    line.push(&figures::tokens(context.tokens), ThemeColor::Text);
    if let Some(window) = context.window {
        let window = figures::tokens(window);
        line.push(&format!(" of {window}"), ThemeColor::Muted);
    }

    let percent = context.share().map(figures::percent).unwrap_or_default();
    let percent = if context.is_nearly_full() {
        Line::new(percent, ThemeColor::Warning)
    } else {
        muted(percent)
    };
    line.spread(&percent, width)
}

/// Each column shows one request of those that it covers, so a frame costs the same for any number.
fn course(source: &SidebarSource, width: usize, height: usize) -> ColumnChart {
    let requests = &source.branch.requests;
    let count = requests
        .len()
        .min(ColumnChart::capacity(width, SCALE_WIDTH));
    let selected = source.request().unwrap_or_default();
    let position = requests
        .partition_point(|&request| request < selected)
        .min(requests.len() - 1);
    let turn = source.turn();

    let mut columns = Vec::new();
    for index in 0..count {
        let covered = index * requests.len() / count..(index + 1) * requests.len() / count;
        let is_selected = covered.contains(&position);
        let shown = if is_selected {
            position
        } else {
            covered.end - 1
        };

        let color = if is_selected {
            ThemeColor::Executor
        } else if Some(source.conversation()[requests[shown]].turn) == turn {
            ThemeColor::Comment
        } else {
            ThemeColor::Faint
        };
        // Without colours, only a pattern can keep the other columns in the background.
        let texture = if is_selected || source.context.has_color(color) {
            Texture::Solid
        } else {
            Texture::Medium
        };
        columns.push(Column {
            parts: vec![Part {
                size: context_of(source, requests[shown]) as f64,
                fill: Fill::new(color, texture),
            }],
            mark: is_selected.then(|| Line::new("▲", ThemeColor::Accent)),
            ..Column::default()
        });
    }

    ColumnChart {
        columns,
        spacing: Spacing::Joined,
        max_column_width: width,
        height,
        width,
        figure: |tokens| figures::tokens(tokens as u64),
    }
}

fn context_of(source: &SidebarSource, request: ExchangeId) -> u64 {
    let usage = source.conversation()[request].usage();
    usage.map_or(0, |usage| usage.context())
}
