//! The cost view: by model, by turn, the advisor's calls, what-ifs, and cache misses.

use crate::analysis::advisor::AdvisorReport;
use crate::analysis::cache::{self, Miss};
use crate::analysis::spending::{Grouping, Period, Report, Statement};
use crate::catalog::Catalog;
use crate::cost::{Amount, Ledger, Tally};
use crate::present::{self, advisor, arithmetic, heading, plain, spending};
use crate::text::{Line, Table, ThemeColor, figures};
use crate::transcript::Transcript;

const LISTED: usize = 40;

pub struct Costs {
    period: Period,
    report: Report,
    study: AdvisorReport,
    /// The dearest turns of the branch, in their order, each with its number and its prompt.
    turns: Vec<(usize, String, Tally)>,
    turn_count: usize,
    /// The dearest first, each with the number of its response.
    misses: Vec<(u32, Miss)>,
}

impl Costs {
    pub fn of(catalog: &Catalog, transcript: &Transcript) -> Self {
        let conversation = &transcript.conversation;
        let statement = Statement::of(catalog, conversation, conversation.exchange_ids());
        let (period, ledger) = (Period::all_time(), Ledger::of(catalog, conversation));
        let branch = conversation
            .branch(conversation.head())
            .into_iter()
            .map(|(turn, _)| turn)
            .filter(|&turn| !conversation[turn].exchanges.is_empty());
        let mut turns: Vec<_> = (1..)
            .zip(branch)
            .map(|(number, turn)| (number, turn, ledger.turn(conversation, turn)))
            .collect();
        let turn_count = turns.len();
        turns.sort_by_key(|(.., tally)| std::cmp::Reverse(tally.total().usd));
        turns.truncate(LISTED / 2);
        turns.sort_by_key(|turn| turn.0);
        let prompt = |turn| {
            conversation
                .prompt_of(turn)
                .and_then(|prompt| conversation.gist(prompt, &transcript.store))
                .unwrap_or_default()
        };
        let misses = conversation.exchange_ids().flat_map(|id| {
            cache::misses(catalog, conversation, &transcript.store, id)
                .into_iter()
                .map(move |miss| (id.0 + 1, miss))
        });
        let mut misses: Vec<_> = misses.collect();
        misses.sort_by_key(|(_, miss)| std::cmp::Reverse(miss.lost.usd));
        Self {
            report: statement.report(catalog, Grouping::Model, &period),
            study: AdvisorReport::of(catalog, &statement, &period),
            turns: turns
                .into_iter()
                .map(|(number, turn, tally)| (number, prompt(turn), tally))
                .collect(),
            turn_count,
            misses,
            period,
        }
    }

    pub fn lines(&self, catalog: &Catalog, width: usize) -> Vec<Line> {
        if self.report.groups.is_empty() {
            return present::note(
                "Nothing has been spent yet. The bill appears here after the first response.",
                width,
            );
        }
        let mut parts = vec![
            [
                vec![heading("By model")],
                spending::table(&self.report, Grouping::Model, width),
            ]
            .concat(),
        ];
        if self.study.calls.is_empty() {
            parts.push(vec![
                heading("Advisor calls"),
                Line::new("The advisor was not consulted.", ThemeColor::Muted),
            ]);
        } else {
            parts.extend([
                advisor::repriced(&self.study, width),
                advisor::calls(catalog, &self.study, LISTED * 5, width),
            ]);
        }
        parts.extend([
            self.by_turn(width),
            self.cache(width),
            spending::notes(catalog, &self.report, &self.period, width),
        ]);
        parts.retain(|part| !part.is_empty());
        parts.join(&Line::default())
    }

    fn by_turn(&self, width: usize) -> Vec<Line> {
        let most = self
            .turns
            .iter()
            .map(|(.., tally)| tally.total())
            .max_by_key(|total| total.usd)
            .unwrap_or_default();
        let mut table = Table::new(&[">", "", ">", ""]);
        for (number, prompt, tally) in &self.turns {
            let bar = figures::bar(
                tally.executor().share_of(most),
                tally.advisor().share_of(most),
                width / 4,
            );
            table.row([
                Line::new(number.to_string(), ThemeColor::Muted),
                plain(prompt).clipped(width / 2),
                plain(tally.headline()),
                bar,
            ]);
        }
        let note = if self.turn_count > self.turns.len() {
            format!("  the dearest {} of {}", self.turns.len(), self.turn_count)
        } else {
            String::new()
        };
        if self.turns.len() < 2 {
            Vec::new()
        } else {
            [
                vec![heading("By turn").and(note, ThemeColor::Muted)],
                table.lines(width),
            ]
            .concat()
        }
    }

    fn cache(&self, width: usize) -> Vec<Line> {
        let lost = |by_advisor| {
            self.misses
                .iter()
                .filter(|(_, miss)| miss.by_advisor == by_advisor)
                .map(|(_, miss)| miss.lost)
                .sum::<Amount>()
        };
        let mut lines = vec![heading("Cache misses").and(
            format!("  lost: executor {}, advisor {}", lost(false), lost(true)),
            ThemeColor::Muted,
        )];
        for (number, miss) in self.misses.iter().take(LISTED) {
            let rows = arithmetic::miss_summary(miss)
                .wrapped(width.saturating_sub(13))
                .into_iter()
                .enumerate();
            lines.extend(rows.map(|(row, line)| {
                Line::new(
                    if row == 0 {
                        format!("request {number}")
                    } else {
                        String::new()
                    },
                    ThemeColor::Muted,
                )
                .padded(13)
                .then(&line)
            }));
        }
        lines.extend(present::note(
            "A block's Cost tab has the difference between the two requests.",
            width,
        ));
        if self.misses.is_empty() {
            Vec::new()
        } else {
            lines
        }
    }
}
