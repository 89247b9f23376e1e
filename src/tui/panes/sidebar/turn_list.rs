//! The turns around the selected one, with the cost of each.

use foldhash::HashMap;

use super::heights::Wish;
use super::source::{Row, SidebarSource};
use crate::cost::Amount;
use crate::model::EntryId;
use crate::present::{cost_bar, heading, muted, plain};
use crate::text::{Line, ThemeColor, figures};

const COST_WIDTH: usize = 9;
const MAX_KEPT_GISTS: usize = 256;

/// The starts of the prompts that were listed lately.
#[derive(Default)]
pub struct TurnList {
    gists: HashMap<EntryId, String>,
}

impl TurnList {
    pub fn wish(source: &SidebarSource) -> Wish {
        match source.branch.turns.prompts().len() {
            0 | 1 => Wish::default(),
            count => Wish::list(count, 5, 20),
        }
    }

    pub fn rows(&mut self, source: &SidebarSource, width: usize, height: usize) -> Vec<Row> {
        if height == 0 {
            return Vec::new();
        }
        if self.gists.len() > MAX_KEPT_GISTS {
            self.gists.clear();
        }

        let conversation = source.conversation();
        let prompts = source.branch.turns.prompts();
        let selected = source.turn_number();
        let count = height - 1;
        let first = (selected - 1)
            .saturating_sub(count / 2)
            .min(prompts.len() - count);
        let listed = &prompts[first..first + count];

        let ledger = &source.session().ledger;
        let cost_of = |number| source.branch.turns.cost_of(number, conversation, ledger);
        let costs: Vec<_> = (first + 1..=first + count).map(cost_of).collect();
        let costliest = costs.iter().map(|cost| cost.total().usd).max();
        let costliest = Amount::exact(costliest.unwrap_or_default());
        let digits = (first + count).to_string().len();

        let mut rows = vec![Row::from(heading("Turns", width))];
        for (index, (&prompt, cost)) in listed.iter().zip(costs).enumerate() {
            let number = first + index + 1;
            let gist = self.gists.entry(prompt).or_insert_with(|| {
                let store = &source.session().transcript.store;
                conversation.gist(prompt, store).unwrap_or_default()
            });

            let name = format!("{number:>digits$} {gist}");
            let name = if number == selected {
                Line::new(name, ThemeColor::Accent.bold())
            } else {
                muted(name)
            };
            let bar = cost_bar(cost.total(), cost.advisor(), costliest).line(width / 5);
            let dollars = if cost.total() == Amount::default() {
                Line::new("–", ThemeColor::Faint)
            } else {
                plain(figures::point_aligned(cost.total()))
            };

            rows.push(Row {
                line: name.spread(&bar.then(&dollars.right_aligned(COST_WIDTH)), width),
                target: Some(prompt),
            });
        }
        rows
    }
}
