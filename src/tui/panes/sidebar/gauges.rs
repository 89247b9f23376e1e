//! The context in use, and how the cost is spread over the turns.

use super::source::{ContextUse, SidebarSource, strong};
use crate::text::{Line, ThemeColor, chart, figures};

const LABEL_WIDTH: usize = 10;

pub fn lines(source: &SidebarSource, width: usize) -> Vec<Line> {
    let mut lines = Vec::new();

    if let Some(context) = source.context_use() {
        lines.push(context_line(&context, width));
        if context.is_nearly_full() {
            let warning = match source.chat {
                Some(_) => "! nearly full: /compact makes room",
                None => "! nearly full",
            };
            lines.push(Line::new(warning, ThemeColor::Warning));
        }
    }

    lines.extend(cost_per_turn(source, width));
    lines
}

fn context_line(context: &ContextUse, width: usize) -> Line {
    let mut line = strong("Context").padded(LABEL_WIDTH);
    line.push(&figures::tokens(context.tokens), ThemeColor::Text);
    if let Some(window) = context.window {
        let window = figures::tokens(window);
        line.push(&format!(" of {window}"), ThemeColor::Muted);
    }

    let percent = context.share().map(figures::percent).unwrap_or_default();
    let color = if context.is_nearly_full() {
        ThemeColor::Warning
    } else {
        ThemeColor::Muted
    };
    line.spread(&Line::new(percent, color), width)
}

fn cost_per_turn(source: &SidebarSource, width: usize) -> Option<Line> {
    let ledger = &source.session.ledger;
    let whole = ledger.total().total();

    let mut shares = Vec::new();
    let most_turns = width.saturating_sub(LABEL_WIDTH);
    for turn in source.answered_turns(source.leaf).take(most_turns) {
        let cost = ledger.turn(source.conversation(), turn).total();
        shares.push(cost.share_of(whole));
    }
    if shares.len() < 2 || whole.usd.is_zero() {
        return None;
    }

    shares.reverse();
    let label = strong("Per turn").padded(LABEL_WIDTH);
    Some(label.and(chart::sparkline(&shares), ThemeColor::Muted))
}
