//! The lines around a row's body: its head, the preview of a folded body, and its turn's footer.

use super::card::Card;
use super::render_context::RenderContext;
use crate::model::{EntryId, Kind, Marks, StopReason, TurnId};
use crate::present::view::Look;
use crate::present::{captions, findings, muted, plain};
use crate::text::{Face, Line, ThemeColor, paths};

/// A row with its card, at a width.
pub struct Edges<'a> {
    pub context: RenderContext<'a>,
    pub row: EntryId,
    pub card: &'a Card,
    pub is_folded: bool,
    pub width: usize,
}

/// How far a body stands in from its head.
pub fn inset(look: Look) -> usize {
    match look {
        Look::Tool { .. } | Look::Thinking | Look::Aside => 2,
        Look::Prompt | Look::Answer | Look::Advisor | Look::Notice(_) => 0,
    }
}

impl Edges<'_> {
    pub fn head(&self) -> Vec<Line> {
        match self.card.view.look {
            Look::Prompt | Look::Answer | Look::Notice(_) => Vec::new(),
            Look::Advisor => self.advisor_head(),
            Look::Thinking => vec![self.quiet_head(Face::ITALIC)],
            Look::Aside => vec![self.quiet_head(Face::empty())],
            Look::Tool { is_server: true } => vec![self.tool_head(" (server)  ")],
            Look::Tool { is_server: false } => vec![self.tool_head("  ")],
        }
    }

    fn fold_marker(&self) -> &'static str {
        if !self.card.is_foldable {
            "· "
        } else if self.is_folded {
            "▸ "
        } else {
            "▾ "
        }
    }

    fn advisor_head(&self) -> Vec<Line> {
        let facts = captions::consultation(
            self.context.session.catalog(),
            self.context.conversation(),
            self.row,
            self.context.clock,
        );

        Line::new("◆ advisor  ", ThemeColor::Advisor.bold())
            .and(facts.join(" · "), ThemeColor::Advisor)
            .wrapped(self.width)
    }

    fn quiet_head(&self, face: Face) -> Line {
        let view = &self.card.view;
        let mut line = muted(format!("{}{}  ", self.fold_marker(), view.title));

        // The subject is the start of the body, which an open row shows anyway.
        let is_open = self.card.is_foldable && !self.is_folded;
        if !is_open || !view.outcome.is_empty() {
            line.push(&view.subject, ThemeColor::Muted.with(face));
        }
        line.spread(&muted(&view.outcome), self.width)
    }

    fn tool_head(&self, after_name: &str) -> Line {
        let view = &self.card.view;
        let color = if view.failed {
            ThemeColor::Error
        } else {
            ThemeColor::Tool
        };

        let name = muted(self.fold_marker())
            .and(&view.title, color.bold())
            .and(after_name, ThemeColor::Tool);
        let state = self.tool_state().clipped(self.width / 2);

        let subject = if view.is_about_file {
            let room = self.width.saturating_sub(name.width() + state.width() + 1);
            paths::line(&view.subject, room)
        } else {
            plain(&view.subject)
        };
        name.then(&subject).spread(&state, self.width)
    }

    fn tool_state(&self) -> Line {
        let conversation = self.context.conversation();
        let view = &self.card.view;

        if let Some(thread) = conversation.sub_agent_of(self.row) {
            let cost = self.context.session.ledger.thread(thread).headline();
            return Line::new(format!("sub-agent {cost} ⏎"), ThemeColor::Accent);
        }
        if view.failed && view.outcome.is_empty() {
            return Line::new("✗ failed", ThemeColor::Error);
        }
        if view.failed {
            return Line::new(format!("✗ {}", view.outcome), ThemeColor::Error);
        }
        self.unfinished_state()
            .unwrap_or_else(|| muted(&view.outcome))
    }

    /// The state of a call that has no whole result.
    fn unfinished_state(&self) -> Option<Line> {
        let conversation = self.context.conversation();
        let entry = &conversation[self.row];
        let is_live = is_live(self.context, entry.turn);

        if let Some(result) = entry.partner {
            if !conversation[result].is(Marks::UNFINISHED) {
                return None;
            }
            let state = if is_live { "running" } else { "cut off" };
            return Some(Line::new(state, ThemeColor::Warning));
        }

        let is_call = matches!(entry.kind(), Kind::Call(_));
        if is_call && is_live {
            Some(muted("…"))
        } else if entry.is(Marks::UNFINISHED) {
            Some(Line::new("cut off", ThemeColor::Warning))
        } else if is_call {
            Some(muted("no result"))
        } else {
            None
        }
    }

    /// What shows in place of a folded body.
    pub fn preview(&self) -> Vec<Line> {
        let look = self.card.view.look;
        let width = self.width.saturating_sub(inset(look));

        if let Look::Prompt | Look::Answer = look
            && let Some(section) = self.card.document.sections().first()
        {
            let text = section.text.trim_start();
            let start = &text[..text.floor_char_boundary(width * char::MAX_LEN_UTF8)];
            return vec![muted(format!("▸ {start}")).clipped(width)];
        }

        self.card.preview.lines(width)
    }
}

/// Whether more may still arrive in this turn.
fn is_live(context: RenderContext, turn: TurnId) -> bool {
    context.clock.is_some() && context.conversation()[turn].children.is_empty()
}

pub fn findings_at(context: RenderContext, row: EntryId, width: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    for finding in context.findings {
        if finding.entry == Some(row) {
            let marker = Line::new("✗ ", ThemeColor::Error);
            lines.extend(findings::lines(finding, marker, width));
        }
    }
    lines
}

/// A turn's models, time and cost, at the right. A turn that is between two requests has none yet.
pub fn footer(context: RenderContext, turn: TurnId, width: usize) -> Vec<Line> {
    let session = context.session;
    let conversation = context.conversation();

    let last_exchange = conversation[turn].exchanges.last();
    let stop = last_exchange.and_then(|&last| conversation[last].stop);
    let goes_on = matches!(stop, Some(StopReason::ToolUse | StopReason::PauseTurn));
    if goes_on && is_live(context, turn) {
        return Vec::new();
    }

    let facts = captions::turn(
        session.catalog(),
        &session.transcript,
        &session.ledger,
        turn,
    );
    if facts.is_empty() {
        return Vec::new();
    }

    muted(facts.join(" · "))
        .wrapped(width)
        .into_iter()
        .map(|line| Line::default().spread(&line, width))
        .collect()
}
