//! The cost view: by model, by turn, the advisor's calls, what-ifs, and cache misses.

use std::cmp::Reverse;

use super::listing::Listing;
use super::page::{Page, PageText};
use crate::analysis::advisor::AdvisorReport;
use crate::analysis::cache::{self, Miss};
use crate::analysis::spending::{Grouping, Period, Report, Statement};
use crate::catalog::Catalog;
use crate::cost::{Amount, Ledger, Tally};
use crate::model::TurnId;
use crate::present::{advisor, heading, muted, note, plain, spending};
use crate::text::{Line, Table, ThemeColor, figures};
use crate::transcript::Transcript;
use crate::tui::component::{Context, Overlay, Place};

pub const LISTING: Listing = Listing {
    name: "cost",
    has_slash_command: true,
    keys: "f7 $",
    help: "What it cost, and whether the advisor was worth it",
    open,
};

const MOST_TURNS: usize = 20;
const MOST_MISSES: usize = 40;
const MOST_CALLS: usize = 200;
const REQUEST_COLUMN: usize = 13;

fn open(context: &Context, _: &Place) -> anyhow::Result<Box<dyn Overlay>> {
    let resources = context.session.resources.clone();
    let transcript = context.session.transcript.snapshot();
    let add_up = move || Costs::of(&resources.catalog, &transcript);

    Ok(Box::new(Page::awaiting("Cost", context.jobs.start(add_up))))
}

struct Costs {
    period: Period,
    spending: Report,
    advisor: AdvisorReport,
    /// The dearest turns of the branch, in their order.
    turns: Vec<TurnCost>,
    turn_count: usize,
    /// The dearest first.
    misses: Vec<RequestMiss>,
}

struct TurnCost {
    number: usize,
    turn: TurnId,
    tally: Tally,
    prompt: String,
}

struct RequestMiss {
    /// Counted from 1.
    request: usize,
    miss: Miss,
}

impl Costs {
    fn of(catalog: &Catalog, transcript: &Transcript) -> Self {
        let conversation = &transcript.conversation;
        let statement = Statement::of(catalog, conversation, conversation.exchange_ids());
        let period = Period::all_time();
        let turns = turn_costs(catalog, transcript);

        Self {
            spending: statement.report(catalog, Grouping::Model, &period),
            advisor: AdvisorReport::of(catalog, &statement, &period),
            period,
            turn_count: turns.len(),
            turns: dearest_with_prompts(turns, transcript),
            misses: misses(catalog, transcript),
        }
    }

    fn by_model(&self, width: usize) -> Vec<Line> {
        let mut lines = vec![heading("By model")];
        lines.extend(spending::table(&self.spending, Grouping::Model, width));
        lines
    }

    fn by_turn(&self, width: usize) -> Vec<Line> {
        if self.turns.len() < 2 {
            return Vec::new();
        }

        let totals = self.turns.iter().map(|turn| turn.tally.total());
        let most = totals.max_by_key(|total| total.usd).unwrap_or_default();

        let mut table = Table::new(&[">", "", ">", ""]);
        for turn in &self.turns {
            let executor = turn.tally.executor().share_of(most);
            let advisor = turn.tally.advisor().share_of(most);
            table.row([
                muted(turn.number.to_string()),
                plain(&turn.prompt).clipped(width / 2),
                plain(turn.tally.headline()),
                figures::bar(executor, advisor, width / 4),
            ]);
        }

        let mut title = heading("By turn");
        if self.turn_count > self.turns.len() {
            let listed = format!("  the dearest {} of {}", self.turns.len(), self.turn_count);
            title.push(&listed, ThemeColor::Muted);
        }

        let mut lines = vec![title];
        lines.extend(table.lines(width));
        lines
    }

    fn cache_misses(&self, width: usize) -> Vec<Line> {
        if self.misses.is_empty() {
            return Vec::new();
        }

        let executor = self.lost(|miss| !miss.by_advisor);
        let advisor = self.lost(|miss| miss.by_advisor);
        let lost = format!("  lost: executor {executor}, advisor {advisor}");
        let mut lines = vec![heading("Cache misses").and(lost, ThemeColor::Muted)];

        for RequestMiss { request, miss } in self.misses.iter().take(MOST_MISSES) {
            let summary = crate::present::cache::miss_summary(miss);
            let mut label = muted(format!("request {request}"));
            for line in summary.wrapped(width.saturating_sub(REQUEST_COLUMN)) {
                lines.push(label.padded(REQUEST_COLUMN).then(&line));
                label = Line::default();
            }
        }

        let pointer = "A block's Cost tab has the difference between the two requests.";
        lines.extend(note(pointer, width));
        lines
    }

    fn lost(&self, counts: impl Fn(&Miss) -> bool) -> Amount {
        let misses = self.misses.iter().map(|listed| &listed.miss);
        misses
            .filter(|miss| counts(miss))
            .map(|miss| miss.lost)
            .sum()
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

        let mut sections = vec![self.by_model(width)];
        if self.advisor.calls.is_empty() {
            let nothing = muted("The advisor was not consulted.");
            sections.push(vec![heading("Advisor calls"), nothing]);
        } else {
            sections.push(advisor::repriced(&self.advisor, width));
            sections.push(advisor::calls(catalog, &self.advisor, MOST_CALLS, width));
        }
        sections.push(self.by_turn(width));
        sections.push(self.cache_misses(width));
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

/// The turns of the current branch that sent a request, without their prompts.
fn turn_costs(catalog: &Catalog, transcript: &Transcript) -> Vec<TurnCost> {
    let conversation = &transcript.conversation;
    let ledger = Ledger::of(catalog, conversation);

    let mut turns = Vec::new();
    for (turn, _) in conversation.branch(conversation.head()) {
        if !conversation[turn].exchanges.is_empty() {
            turns.push(TurnCost {
                number: turns.len() + 1,
                turn,
                tally: ledger.turn(conversation, turn),
                prompt: String::new(),
            });
        }
    }
    turns
}

/// Only the prompts that will be listed are read.
fn dearest_with_prompts(mut turns: Vec<TurnCost>, transcript: &Transcript) -> Vec<TurnCost> {
    turns.sort_by_key(|turn| Reverse(turn.tally.total().usd));
    turns.truncate(MOST_TURNS);
    turns.sort_by_key(|turn| turn.number);

    let conversation = &transcript.conversation;
    for cost in &mut turns {
        if let Some(prompt) = conversation.prompt_of(cost.turn) {
            let gist = conversation.gist(prompt, &transcript.store);
            cost.prompt = gist.unwrap_or_default();
        }
    }
    turns
}

fn misses(catalog: &Catalog, transcript: &Transcript) -> Vec<RequestMiss> {
    let conversation = &transcript.conversation;

    let mut misses = Vec::new();
    for exchange in conversation.exchange_ids() {
        for miss in cache::misses(catalog, transcript, exchange) {
            let request = exchange.index() + 1;
            misses.push(RequestMiss { request, miss });
        }
    }

    misses.sort_by_key(|listed| Reverse(listed.miss.lost.usd));
    misses
}
