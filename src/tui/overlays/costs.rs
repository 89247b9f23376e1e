//! The cost view: by model, the advisor's audit, by turn, and the cache misses.

use std::cmp::Reverse;

use super::listing::OverlayListing;
use super::page::{Page, PageText};
use crate::analysis::advisor::AdvisorReport;
use crate::analysis::cache::CacheReport;
use crate::analysis::period::Period;
use crate::analysis::spending::{Grouping, SpendingReport};
use crate::catalog::Catalog;
use crate::cost::{Ledger, Tally};
use crate::model::EntryId;
use crate::present::turns::TurnNumbers;
use crate::present::{advisor, cache, cost_bar, heading, muted, note, plain, spending, title};
use crate::session::Survey;
use crate::text::{Line, Table};
use crate::transcript::Transcript;
use crate::tui::component::{Context, Overlay, Place};

pub const LISTING: OverlayListing = OverlayListing {
    name: "cost",
    has_slash_command: true,
    keys: "f7 $",
    help: "What it cost, and whether the advisor was worth it",
    open,
};

const MAX_TURNS: usize = 20;
const MAX_MISSES: usize = 10;

fn open(context: &Context, _: &Place) -> anyhow::Result<Box<dyn Overlay>> {
    let resources = context.session.resources.clone();
    let transcript = context.session.transcript.snapshot();
    let add_up = move || Costs::of(&resources.catalog, &transcript);

    Ok(Box::new(Page::awaiting("Cost", context.jobs.start(add_up))))
}

struct Costs {
    period: Period,
    spending: SpendingReport,
    advisor: AdvisorReport,
    /// The costliest turns of the branch, in their order.
    turns: Vec<TurnCost>,
    turn_count: usize,
    cache: CacheReport,
}

struct TurnCost {
    number: usize,
    prompt_entry: EntryId,
    tally: Tally,
    prompt: String,
}

impl Costs {
    fn of(catalog: &Catalog, transcript: &Transcript) -> Self {
        let survey = Survey::of_transcript(catalog, transcript);
        let period = Period::all_time();
        let turns = turn_costs(catalog, transcript);

        Self {
            spending: SpendingReport::of(catalog, &survey, Grouping::Model, &period),
            advisor: AdvisorReport::of(catalog, &survey, &period),
            period,
            turn_count: turns.len(),
            turns: costliest_with_prompts(turns, transcript),
            cache: CacheReport::of_transcript(catalog, transcript, &survey.books),
        }
    }

    fn by_model(&self, width: usize) -> Vec<Line> {
        let mut lines = vec![heading("By model", width)];
        lines.extend(spending::table(&self.spending, Grouping::Model, width));
        lines
    }

    fn by_turn(&self, width: usize) -> Vec<Line> {
        if self.turns.len() < 2 {
            return Vec::new();
        }

        let totals = self.turns.iter().map(|turn| turn.tally.total());
        let most = totals.max_by_key(|total| total.usd).unwrap_or_default();

        let mut table = Table::new(&[">", "", ">"]);
        for turn in &self.turns {
            let cells = [
                muted(turn.number.to_string()),
                plain(&turn.prompt).clipped(width / 2),
                plain(turn.tally.headline()),
            ];
            let bar = cost_bar(turn.tally.total(), turn.tally.advisor(), most);
            table.row_with_bar(cells, bar);
        }

        let mut listed = String::new();
        if self.turn_count > self.turns.len() {
            listed = format!("the costliest {} of {}", self.turns.len(), self.turn_count);
        }

        let mut lines = vec![title("By turn").ruled(&muted(listed), width)];
        lines.extend(table.lines(width));
        lines
    }
}

impl PageText for Costs {
    fn lines(&self, context: &Context, width: usize) -> Vec<Line> {
        if self.spending.groups.is_empty() {
            return note(
                "Nothing has been spent yet. The bill appears here after the first response.",
                width,
            );
        }
        let catalog = context.session.catalog();

        let mut sections = vec![spending::headline(&self.spending.sums).wrapped(width)];
        sections.push(self.by_model(width));
        sections.push(self.by_turn(width));
        sections.push(advisor::audit(catalog, &self.advisor, width));
        sections.push(cache::lines(
            &self.cache,
            &|_| String::new(),
            MAX_MISSES,
            width,
        ));
        sections.push(spending::notes(
            catalog,
            &self.spending,
            &self.period,
            width,
        ));

        sections.retain(|section| !section.is_empty());
        sections.join(&Line::default())
    }
}

/// The turns of the current branch that cost anything, without their prompts.
fn turn_costs(catalog: &Catalog, transcript: &Transcript) -> Vec<TurnCost> {
    let conversation = &transcript.conversation;
    let ledger = Ledger::of(catalog, conversation);
    let numbers = TurnNumbers::of(conversation, conversation.head());

    let mut turns = Vec::new();
    for (number, &prompt_entry) in (1..).zip(numbers.prompts()) {
        let tally = numbers.cost_of(number, conversation, &ledger);
        if tally != Tally::default() {
            turns.push(TurnCost {
                number,
                prompt_entry,
                tally,
                prompt: String::new(),
            });
        }
    }
    turns
}

/// Only the prompts that will be listed are read.
fn costliest_with_prompts(mut turns: Vec<TurnCost>, transcript: &Transcript) -> Vec<TurnCost> {
    turns.sort_by_key(|turn| Reverse(turn.tally.total().usd));
    turns.truncate(MAX_TURNS);
    turns.sort_by_key(|turn| turn.number);

    let conversation = &transcript.conversation;
    for cost in &mut turns {
        let gist = conversation.gist(cost.prompt_entry, &transcript.store);
        cost.prompt = gist.unwrap_or_default();
    }
    turns
}
