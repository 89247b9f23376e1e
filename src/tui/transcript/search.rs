//! A search of the rows on screen. Counting happens on another thread, and its hits arrive in order.

use super::{Pane, Scene};
use crate::model::{Body, Conversation, EntryId};
use crate::present::rows;
use crate::transcript::search::{Query, searchable};
use crate::tui::scroll::{Pages, Spot};
use crate::tui::tasks::Lease;

pub struct Search {
    pub text: String,
    pub query: Query,
    pub lease: Lease,
    /// Rows, by their index, and the number of matches in each.
    hits: Vec<(usize, usize)>,
    /// A hit, and a match within it.
    current: Option<(usize, usize)>,
    /// The first match at or after this row is the one to go to. `None` stays put.
    pub(super) from: Option<usize>,
    /// How many rows have been handed over for searching.
    covered: usize,
    is_running: bool,
}

impl Search {
    pub fn new(text: &str, from: usize) -> Option<Self> {
        let query = Query::new(text)?;
        Some(Self {
            text: text.to_owned(),
            query,
            lease: Lease::default(),
            hits: Vec::new(),
            current: None,
            from: Some(from),
            covered: 0,
            is_running: false,
        })
    }

    /// Starts again, because the rows are no longer the ones that were searched.
    pub(super) fn reset(&mut self) {
        (
            self.lease,
            self.hits,
            self.current,
            self.covered,
            self.is_running,
        ) = (Lease::default(), Vec::new(), None, 0, false);
    }

    /// The bodies of rows that have not been searched yet, each with its row's index.
    pub(super) fn take_work(
        &mut self,
        conversation: &Conversation,
        rows: &[EntryId],
    ) -> Option<Vec<(usize, Body)>> {
        const MOST_AT_ONCE: usize = 50_000;
        if self.is_running || self.covered >= rows.len() {
            return None;
        }
        let mut bodies = Vec::new();
        while let Some(&row) = rows
            .get(self.covered)
            .filter(|_| bodies.len() < MOST_AT_ONCE)
        {
            let parts = rows::parts(conversation, row).into_iter();
            bodies.extend(parts.map(|part| (self.covered, searchable(&conversation[part]))));
            self.covered += 1;
        }
        self.is_running = true;
        Some(bodies)
    }

    pub fn status(&self) -> String {
        let sum = |hits: &[(usize, usize)]| hits.iter().map(|hit| hit.1).sum::<usize>();
        let (total, more) = (sum(&self.hits), if self.is_running { "…" } else { "" });
        match self.current {
            Some((hit, within)) => {
                format!("{} of {total}{more}", sum(&self.hits[..hit]) + within + 1)
            }
            None if total > 0 || self.is_running => format!("{total} found{more}"),
            None => "no matches".into(),
        }
    }
}

impl Pane {
    pub fn take_hits(&mut self, scene: Scene, hits: Vec<(usize, usize)>, is_last: bool) {
        let Some(search) = &mut self.search else {
            return;
        };
        for (row, count) in hits {
            match search.hits.last_mut().filter(|last| last.0 == row) {
                Some(last) => last.1 += count,
                None => search.hits.push((row, count)),
            }
        }
        search.is_running &= !is_last;
        let Some(from) = search.from else { return };
        let has_seen_all = is_last && search.covered >= self.rows.list.len();
        let wrapped = (has_seen_all && !search.hits.is_empty()).then_some(0);
        if let Some(hit) = search.hits.iter().position(|hit| hit.0 >= from).or(wrapped) {
            (search.current, search.from) = (Some((hit, 0)), None);
            self.show_match(scene);
        }
    }

    pub fn next_match(&mut self, scene: Scene, forward: bool) {
        let Some(search) = self
            .search
            .as_mut()
            .filter(|search| !search.hits.is_empty())
        else {
            return;
        };
        let (hits, selected) = (&search.hits, self.selected);
        let current = search.current.filter(|(hit, _)| hits[*hit].0 == selected);
        search.current = Some(match (current, forward) {
            (Some((hit, within)), true) if within + 1 < hits[hit].1 => (hit, within + 1),
            (Some((hit, within @ 1..)), false) => (hit, within - 1),
            (_, true) => (hits.iter().position(|hit| hit.0 > selected).unwrap_or(0), 0),
            (_, false) => {
                let hit = hits
                    .iter()
                    .rposition(|hit| hit.0 < selected)
                    .unwrap_or(hits.len() - 1);
                (hit, hits[hit].1 - 1)
            }
        });
        self.show_match(scene);
    }

    pub(super) fn show_match(&mut self, scene: Scene) {
        let Some((search, (hit, within))) = self
            .search
            .as_ref()
            .and_then(|search| Some((search, search.current?)))
        else {
            return;
        };
        let (query, row, height) = (search.query.clone(), search.hits[hit].0, self.height);
        let Some(&id) = self.rows.list.get(row) else {
            return;
        };
        let mut layout = self.layout(scene);
        let card = layout.cards.get(scene.session, id);
        let (document, is_placeholder) = (&card.document, card.is_awaited());
        let sections = document.sections().iter().enumerate();
        let matches = sections.flat_map(|(number, section)| {
            query
                .matches(&section.text)
                .map(move |found| (number, found.start))
        });
        let mut spot = Spot::start_of(row);
        if let Some((section, offset)) = matches.take(within + 1).last().filter(|_| !is_placeholder)
        {
            let (piece, start) = document.piece_at(section, offset);
            let earlier = query
                .matches(&document.sections()[section].text[start..offset])
                .count();
            if layout.cards.is_folded(scene.session, id) {
                layout.cards.toggle(id);
            }
            let lines = layout.lines(row, piece + 1);
            let matching = lines
                .iter()
                .enumerate()
                .flat_map(|(number, line)| query.matches(line.text()).map(move |_| number));
            spot = Spot {
                row,
                part: piece + 1,
                line: matching.take(earlier + 1).last().unwrap_or(0),
            };
        }
        self.top = layout.back(spot, height / 3);
        (self.selected, self.follows, self.match_awaited) =
            (row, false, is_placeholder.then_some(row));
    }
}
