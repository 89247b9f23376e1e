//! The cards of the rows that were seen lately, and which rows are folded.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::card::Card;
use super::render_context::RenderContext;
use super::run_card::RunCard;
use crate::model::EntryId;
use crate::text::{Form, Line};
use crate::tui::jobs::Jobs;
use crate::tui::widgets::syntaxes::Syntaxes;

/// Past either limit, cards that have not been used in the last few rounds are let go.
const MAX_CARDS: usize = 64;
const MAX_BYTES: usize = 2 << 20;
const ROUNDS_KEPT: u64 = 3;

#[derive(Default)]
struct Slot {
    card: Card,
    /// The last round in which it was used.
    used_in: Option<u64>,
}

impl Slot {
    fn card_in(&mut self, round: u64, row: EntryId, context: RenderContext) -> &mut Card {
        if self.used_in != Some(round) {
            self.used_in = Some(round);
            self.card.catch_up(row, context);
        }
        &mut self.card
    }
}

struct RunSlot {
    card: RunCard,
    used_in: u64,
}

/// A cache of cards. Each is brought up to date once in a round of layout.
#[derive(Default)]
pub struct Cards {
    slots: HashMap<EntryId, Slot>,
    /// By the first row of each run.
    runs: HashMap<EntryId, RunSlot>,
    syntaxes: Syntaxes,
    round: u64,
    /// Rows whose fold is the opposite of what it would be.
    toggled: HashSet<EntryId>,
    unfolds_all: bool,
}

impl Cards {
    pub fn get(&mut self, row: EntryId, context: RenderContext) -> &mut Card {
        let slot = self.slots.entry(row).or_default();
        slot.card_in(self.round, row, context)
    }

    /// Starts the jobs that highlight what a folded row shows, and what it would if it were unfolded.
    pub fn start_coloring(&mut self, row: EntryId, jobs: &Jobs) {
        let Some(slot) = self.slots.get_mut(&row) else {
            return;
        };

        slot.card.preview.start_coloring(jobs);
        for section in slot.card.document.sections() {
            if let Form::Listing { .. } = section.form {
                self.syntaxes.prepare_for(section, jobs);
            }
        }
    }

    /// The lines of a piece of a row's body. Code has no colours until its syntax is ready.
    pub fn piece(
        &mut self,
        row: EntryId,
        piece: usize,
        width: usize,
        context: RenderContext,
    ) -> Rc<[Line]> {
        let slot = self.slots.entry(row).or_default();
        let document = &mut slot.card_in(self.round, row, context).document;

        // What streams in is highlighted a line at a time, which spreads the cost.
        if context.conversation()[row].partial().is_some() {
            return document.lines(piece, width);
        }
        self.syntaxes.lines(document, piece, width, context.jobs)
    }

    /// `rows` are those of the run, and never empty.
    pub fn of_run(&mut self, rows: &[EntryId], context: RenderContext) -> &RunCard {
        let slot = self.runs.entry(rows[0]).or_insert_with(|| RunSlot {
            card: RunCard::new(rows, context),
            used_in: 0,
        });
        slot.used_in = self.round;
        slot.card.catch_up(rows, context);
        &slot.card
    }

    /// For when the rows have changed, so that a run may now end elsewhere.
    pub fn forget_runs(&mut self) {
        self.runs.clear();
    }

    /// Returns whether any card that was loading has arrived.
    pub fn poll(&mut self) -> bool {
        let mut has_arrivals = false;
        for slot in self.slots.values_mut() {
            has_arrivals |= slot.card.poll();
        }
        has_arrivals
    }

    pub fn begin_round(&mut self) {
        let bytes: usize = self.slots.values().map(|slot| slot.card.size()).sum();
        if self.slots.len() > MAX_CARDS || bytes > MAX_BYTES {
            let round = self.round;
            self.slots
                .retain(|_, slot| slot.used_in.is_some_and(|used| used + ROUNDS_KEPT > round));
        }
        if self.runs.len() > MAX_CARDS {
            self.runs
                .retain(|_, slot| slot.used_in + ROUNDS_KEPT > self.round);
        }
        self.round += 1;
    }

    pub fn is_folded(&mut self, row: EntryId, context: RenderContext) -> bool {
        let is_toggled = self.toggled.contains(&row);
        let unfolds_all = self.unfolds_all;

        let card = self.get(row, context);
        let starts_folded = card.view.starts_folded() && !unfolds_all;
        card.is_foldable && starts_folded != is_toggled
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
