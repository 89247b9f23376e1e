//! The context in use, and what each request of the branch sent.

use super::heights::Wish;
use super::source::{ContextUse, SidebarSource};
use crate::model::ExchangeId;
use crate::present::{muted, plain, title};
use crate::text::chart::{Bar, Column, ColumnChart, Fill, Part, Spacing, Texture};
use crate::text::{Line, ThemeColor, figures};

/// As `182k` takes.
const SCALE_WIDTH: usize = 4;
/// Fewer requests have no course to show.
const MIN_REQUESTS: usize = 3;
/// The axis and its label.
const FRAME_HEIGHT: usize = 2;
const MIN_CHART_HEIGHT: usize = 2 + FRAME_HEIGHT;
/// Looking through more at once would hold up a frame.
const REQUESTS_PER_FRAME: usize = 20_000;

/// The request that sent the most, which is found as the branch grows.
#[derive(Default)]
pub struct Peak {
    /// Among the branch's requests.
    position: usize,
    /// How many have been looked at, and the last of those.
    seen: usize,
    last_seen: Option<ExchangeId>,
}

impl Peak {
    pub fn catch_up(&mut self, source: &SidebarSource) {
        let requests = &source.branch.requests;
        // The last is looked at again, since its usage may have come since.
        if requests.get(self.seen.saturating_sub(1)).copied() != self.last_seen {
            *self = Self::default();
        }
        let start = self.seen.saturating_sub(1);
        let Some(&peak) = requests.get(self.position) else {
            return;
        };

        let mut most = sent_by(source, peak);
        self.seen = requests.len().min(start + REQUESTS_PER_FRAME);
        self.last_seen = Some(requests[self.seen - 1]);
        for (position, &request) in (start..).zip(&requests[start..self.seen]) {
            let sent = sent_by(source, request);
            if sent > most {
                most = sent;
                self.position = position;
            }
        }
    }
}

/// `sidebar_height` is that of all the sections together.
pub fn wish(source: &SidebarSource, context: Option<&ContextUse>, sidebar_height: usize) -> Wish {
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
        enough: words + 6,
        most: words + (sidebar_height / 5).max(8),
    }
}

pub fn lines(
    source: &SidebarSource,
    context: Option<&ContextUse>,
    peak: &Peak,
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
        lines.extend(course(source, peak, width, room - FRAME_HEIGHT).lines());
    } else if let Some(share) = context.share() {
        lines.push(Bar::solid(share, ThemeColor::Executor).on_track(width));
    }
    lines
}

fn heading(context: &ContextUse, width: usize) -> Line {
    let mut used = plain(figures::tokens(context.tokens));
    if let Some((window, share)) = context.window.zip(context.share()) {
        let color = if context.is_nearly_full() {
            ThemeColor::Warning
        } else {
            ThemeColor::Muted
        };
        used.append(&muted(format!(" of {} · ", figures::tokens(window))));
        used.push(&figures::percent(share), color);
    }
    title("Context").ruled(&used, width)
}

/// Each column shows one request of those that it covers, so a frame costs the same for any number.
fn course(source: &SidebarSource, peak: &Peak, width: usize, height: usize) -> ColumnChart {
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
        let shown = if covered.contains(&peak.position) {
            peak.position
        } else if is_selected {
            position
        } else {
            covered.end - 1
        };

        let fill = if is_selected {
            Fill::EXECUTOR
        } else if Some(source.conversation()[requests[shown]].turn) == turn {
            Fill::new(ThemeColor::Comment, Texture::Medium)
        } else {
            Fill::new(ThemeColor::Faint, Texture::Light)
        };
        columns.push(Column {
            parts: vec![Part {
                size: sent_by(source, requests[shown]) as f64,
                fill,
            }],
            mark: is_selected.then(|| Line::new("▲", ThemeColor::Accent)),
            ..Column::default()
        });
    }
    columns[0].label = "sent with each request".into();

    ColumnChart {
        columns,
        spacing: Spacing::Joined,
        max_column_width: width,
        height,
        width,
        figure: |tokens| figures::tokens(tokens as u64),
    }
}

/// The prompt of its first iteration, as the context report charts it. The context that is in use
/// afterwards has the answer too.
fn sent_by(source: &SidebarSource, request: ExchangeId) -> u64 {
    let iterations = source.conversation()[request].iterations();
    let first = iterations.iter().find(|iteration| iteration.is_executor());
    first.map_or(0, |iteration| iteration.tokens.prompt())
}
