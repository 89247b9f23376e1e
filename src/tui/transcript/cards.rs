//! How a row looks: a head, the pieces of its body, and a tail. Only rows that are seen get a card.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::card::Card;
use crate::check::Finding;
use crate::model::{EntryId, Kind, Marks, Notice, StopReason, Timestamp, Tool};
use crate::present::rows::{self, Category};
use crate::present::view::{Look, View};
use crate::present::{self, captions};
use crate::session::Session;
use crate::text::{Face, Line, ThemeColor, figures};
use crate::tui::scroll::Pages;

const KEPT_CARDS: usize = 64;
pub const GUTTER: usize = 2;

/// What rows are drawn from.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub session: &'a Session,
    /// The time to show running timers at, if the conversation is live.
    pub now: Option<Timestamp>,
    pub findings: &'a [Finding],
}

#[derive(Default)]
pub struct Cards {
    cards: HashMap<EntryId, Card>,
    /// Rows whose fold is the opposite of what it would be.
    toggled: HashSet<EntryId>,
    unfolds_all: bool,
    pub has_footers: bool,
    pass: u64,
}

impl Cards {
    pub fn get(&mut self, session: &Session, row: EntryId) -> &mut Card {
        let card = self.cards.entry(row).or_default();
        if card.last_used.replace(self.pass) != Some(self.pass) {
            card.catch_up(session, row);
        }
        card
    }

    /// Returns whether any card that was awaited has arrived.
    pub fn take_arrivals(&mut self) -> bool {
        self.cards
            .values_mut()
            .map(|card| usize::from(card.take_arrival()))
            .sum::<usize>()
            > 0
    }

    /// Starts a round of layout, and lets go of cards that have not been seen lately.
    fn begin_pass(&mut self) {
        if self.cards.len() > KEPT_CARDS
            || self.cards.values().map(|card| card.size()).sum::<usize>() > 2 << 20
        {
            self.cards
                .retain(|_, card| card.last_used.is_some_and(|used| used + 3 > self.pass));
        }
        self.pass += 1;
    }

    pub fn is_folded(&mut self, session: &Session, row: EntryId) -> bool {
        let (is_toggled, unfolds_all) = (self.toggled.contains(&row), self.unfolds_all);
        let card = self.get(session, row);
        card.is_foldable && (card.view.starts_folded() && !unfolds_all) != is_toggled
    }

    pub fn toggle(&mut self, row: EntryId) {
        if !self.toggled.remove(&row) {
            self.toggled.insert(row);
        }
    }

    pub fn toggle_all(&mut self) {
        self.toggled.clear();
        self.unfolds_all = !self.unfolds_all;
    }
}

/// One round of layout at one width.
pub struct Layout<'a> {
    scene: Scene<'a>,
    rows: &'a [EntryId],
    pub cards: &'a mut Cards,
    width: usize,
    /// Heads and tails hold figures that change, so they last only for the round.
    edges: HashMap<(usize, usize), Rc<[Line]>>,
}

impl Pages for Layout<'_> {
    fn rows(&self) -> usize {
        self.rows.len()
    }

    fn parts(&mut self, row: usize) -> usize {
        let (session, id) = (self.scene.session, self.rows[row]);
        2 + if self.cards.is_folded(session, id) {
            1
        } else {
            self.cards.get(session, id).document.piece_count()
        }
    }

    fn lines(&mut self, row: usize, part: usize) -> Rc<[Line]> {
        let (session, id, last) = (self.scene.session, self.rows[row], self.parts(row) - 1);
        if (1..last).contains(&part) && !self.cards.is_folded(session, id) {
            let card = self.cards.get(session, id);
            return card
                .document
                .lines(part - 1, self.width.saturating_sub(inset(card.view.look)));
        }
        if !self.edges.contains_key(&(row, part)) {
            let lines = match part {
                0 => self.head(row),
                _ if part == last => self.tail(row),
                _ => self.preview(id),
            };
            self.edges.insert((row, part), lines.into());
        }
        self.edges[&(row, part)].clone()
    }
}

/// How far a body stands in from its head.
fn inset(look: Look) -> usize {
    if matches!(look, Look::Tool { .. } | Look::Thinking | Look::Aside) {
        2
    } else {
        0
    }
}

impl<'a> Layout<'a> {
    pub fn new(scene: Scene<'a>, rows: &'a [EntryId], cards: &'a mut Cards, width: usize) -> Self {
        cards.begin_pass();
        Self {
            scene,
            rows,
            cards,
            width: width.max(1),
            edges: HashMap::default(),
        }
    }

    fn head(&mut self, row: usize) -> Vec<Line> {
        let (session, id) = (self.scene.session, self.rows[row]);
        let (conversation, is_folded) = (session.conversation(), self.cards.is_folded(session, id));
        let group = |row: usize| match (
            rows::category(conversation, self.rows[row]),
            conversation[self.rows[row]].kind(),
        ) {
            (_, Kind::Call(Tool::Server)) => None,
            (Some(Category::Thinking | Category::Tools | Category::Bookkeeping), _) => {
                Some(Category::Tools)
            }
            (Some(category @ (Category::Notices | Category::Prompts)), _) => Some(category),
            _ => None,
        };
        let is_same_turn =
            row > 0 && conversation[self.rows[row - 1]].turn == conversation[id].turn;
        let is_packed =
            row == 0 || (is_same_turn && group(row).is_some() && group(row) == group(row - 1));
        let mut lines = Vec::from_iter((!is_packed).then(Line::default));
        let card = self.cards.get(session, id);
        let View {
            look,
            title,
            subject,
            outcome,
            failed,
            ..
        } = &card.view;
        let marker = match (card.is_foldable, is_folded) {
            (false, _) => "· ",
            (true, true) => "▸ ",
            (true, false) => "▾ ",
        };
        match look {
            Look::Prompt | Look::Answer | Look::Notice(_) => {}
            Look::Advisor => {
                let facts =
                    captions::consultation(session.catalog(), conversation, id, self.scene.now)
                        .join(" · ");
                lines.extend(
                    Line::new("◆ advisor  ", ThemeColor::Advisor.bold())
                        .and(facts, ThemeColor::Advisor)
                        .wrapped(self.width),
                );
            }
            Look::Thinking | Look::Aside => {
                let subject = if is_folded || !card.is_foldable || !outcome.is_empty() {
                    subject
                } else {
                    ""
                };
                let face = if *look == Look::Thinking {
                    Face::ITALIC
                } else {
                    Face::empty()
                };
                let head = Line::new(format!("{marker}{title}  "), ThemeColor::Muted)
                    .and(subject, ThemeColor::Muted.with(face));
                lines.push(head.spread(&Line::new(outcome, ThemeColor::Muted), self.width));
            }
            Look::Tool { is_server } => {
                let head = Line::new(marker, ThemeColor::Muted).and(
                    title,
                    if *failed {
                        ThemeColor::Error
                    } else {
                        ThemeColor::Tool
                    }
                    .bold(),
                );
                let head = head
                    .and(
                        if *is_server { " (server)  " } else { "  " },
                        ThemeColor::Tool,
                    )
                    .and(subject, ThemeColor::Text);
                lines.push(head.spread(
                    &tool_state(self.scene, id, outcome, *failed).clipped(self.width / 2),
                    self.width,
                ));
            }
        }
        lines
    }

    fn preview(&mut self, id: EntryId) -> Vec<Line> {
        let card = self.cards.get(self.scene.session, id);
        let ((lines, more), width) = (
            &card.preview,
            self.width.saturating_sub(inset(card.view.look)),
        );
        match (card.view.look, card.document.sections().first()) {
            (Look::Prompt | Look::Answer, Some(text)) => {
                let start = text.text.trim_start();
                vec![
                    Line::new("▸ ", ThemeColor::Muted)
                        .and(
                            &start[..start.floor_char_boundary(width * 4)],
                            ThemeColor::Muted,
                        )
                        .clipped(width),
                ]
            }
            _ => {
                let rest = (*more > 0).then(|| {
                    Line::new(
                        format!("… {}", figures::count(*more, "more line")),
                        ThemeColor::Comment,
                    )
                });
                lines
                    .iter()
                    .map(|line| line.clone().clipped(width))
                    .chain(rest)
                    .collect()
            }
        }
    }

    fn tail(&mut self, row: usize) -> Vec<Line> {
        let (
            Scene {
                session, findings, ..
            },
            id,
        ) = (self.scene, self.rows[row]);
        let (conversation, turn) = (session.conversation(), session.conversation()[id].turn);
        let own = findings.iter().filter(|finding| finding.entry == Some(id));
        let mut lines: Vec<_> = own
            .flat_map(|finding| {
                present::findings::lines(finding, Line::new("✗ ", ThemeColor::Error), self.width)
            })
            .collect();
        // A change of settings comes after the turn in which it is kept.
        let is_setting = |&id: &EntryId| conversation[id].kind() == Kind::Notice(Notice::Setting);
        let mut rest_of_turn = self.rows[row + 1..]
            .iter()
            .take_while(|&&next| conversation[next].turn == turn);
        let last_stop = conversation[turn]
            .exchanges
            .last()
            .and_then(|&last| conversation[last].reply.stop);
        let goes_on = matches!(last_stop, Some(StopReason::ToolUse | StopReason::PauseTurn))
            && self.scene.now.is_some()
            && conversation[turn].children.is_empty();
        if self.cards.has_footers && !goes_on && !is_setting(&id) && rest_of_turn.all(is_setting) {
            let facts = captions::turn(
                session.catalog(),
                &session.transcript,
                &session.ledger,
                turn,
            );
            let footer = (!facts.is_empty())
                .then(|| Line::new(facts.join(" · "), ThemeColor::Muted).wrapped(self.width));
            lines.extend(
                footer
                    .into_iter()
                    .flatten()
                    .map(|line| Line::default().spread(&line, self.width)),
            );
        }
        lines
    }

    /// What stands to the left of a line, and whether the line is the block's own rather than a gap or a footer.
    pub fn gutter(&mut self, row: usize, part: usize, line: usize) -> (Line, bool) {
        let is_gap = part == 0 && self.lines(row, 0).get(line).is_none_or(Line::is_empty);
        if is_gap || part + 1 == self.parts(row) {
            return (Line::new("  ", ThemeColor::Text), false);
        }
        let (look, is_first) = (
            self.cards.get(self.scene.session, self.rows[row]).view.look,
            (part, line) == (1, 0),
        );
        let gutter = match look {
            Look::Advisor => Line::new("┃ ", ThemeColor::Advisor),
            Look::Tool { is_server: true } => Line::new("┃ ", ThemeColor::Tool),
            Look::Prompt if is_first => Line::new("❯ ", ThemeColor::Accent.bold()),
            Look::Notice(ThemeColor::Error) if is_first => Line::new("✗ ", ThemeColor::Error),
            Look::Notice(ThemeColor::Warning) if is_first => {
                Line::new("! ", ThemeColor::Warning.bold())
            }
            Look::Notice(ink) if is_first => Line::new("· ", ink),
            _ => Line::new("  ", ThemeColor::Text),
        };
        let bar = if look == (Look::Tool { is_server: true }) {
            "  "
        } else {
            "│ "
        };
        (
            if part > 0 && inset(look) > 0 {
                gutter.and(bar, ThemeColor::Faint)
            } else {
                gutter
            },
            true,
        )
    }
}

fn tool_state(scene: Scene, call: EntryId, outcome: &str, failed: bool) -> Line {
    let conversation = scene.session.conversation();
    let (entry, result) = (
        &conversation[call],
        conversation[call]
            .partner
            .map(|result| &conversation[result]),
    );
    let is_live = scene.now.is_some() && conversation[entry.turn].children.is_empty();
    match (conversation.sub_agent_of(call), result) {
        (Some(thread), _) => Line::new(
            format!(
                "sub-agent {} ⏎",
                scene.session.ledger.thread(thread).headline()
            ),
            ThemeColor::Accent,
        ),
        _ if failed => Line::new(
            format!(
                "✗ {}",
                if outcome.is_empty() {
                    "failed"
                } else {
                    outcome
                }
            ),
            ThemeColor::Error,
        ),
        (_, None) if matches!(entry.kind(), Kind::Call(_)) && is_live => {
            Line::new("…", ThemeColor::Muted)
        }
        (_, None) if entry.is(Marks::UNFINISHED) => Line::new("cut off", ThemeColor::Warning),
        (_, None) if matches!(entry.kind(), Kind::Call(_)) => {
            Line::new("no result", ThemeColor::Muted)
        }
        (_, Some(result)) if result.is(Marks::UNFINISHED) => Line::new(
            if is_live { "running" } else { "cut off" },
            ThemeColor::Warning,
        ),
        _ => Line::new(outcome, ThemeColor::Muted),
    }
}
