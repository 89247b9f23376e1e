//! The bill as it stands, the turn's iterations, the context, and the next turn's settings.

use crate::chat::{self, Chat};
use crate::config::{Setting, Settings};
use crate::cost::{Amount, Certainty, Charge};
use crate::model::{Conversation, IterationKind, Kind, Notice, ThreadId, Timestamp, Tool, TurnId};
use crate::present::{captions, muted, plain};
use crate::session::Session;
use crate::text::{Line, ThemeColor, figures};

pub const WIDTH: u16 = 40;
/// From this share of the window on, the sidebar warns.
const NEARLY_FULL: f64 = 0.8;

pub struct Sidebar<'a> {
    pub session: &'a Session,
    pub chat: Option<&'a Chat>,
    /// The end of the branch on screen.
    pub leaf: Option<TurnId>,
    /// The turn of the selected block, when the user has chosen one.
    pub chosen: Option<TurnId>,
    pub now: Option<Timestamp>,
}

fn strong(text: impl AsRef<str>) -> Line {
    Line::new(text, ThemeColor::Text.bold())
}

impl Sidebar<'_> {
    fn conversation(&self) -> &Conversation {
        self.session.conversation()
    }

    /// The turns of a branch that got a response, latest first.
    fn with_traffic(&self, from: Option<TurnId>) -> impl Iterator<Item = TurnId> {
        self.conversation().lineage(from).take(500).filter(|&turn| {
            self.conversation()[turn]
                .exchanges
                .iter()
                .any(|&id| self.conversation()[id].is_response())
        })
    }

    pub fn lines(&self, width: usize, height: usize) -> Vec<Line> {
        let (bill, gauges, next) = (self.bill(width), self.gauges(width), self.next_turn(width));
        let threads = self.threads(width);
        let used: usize = [&bill, &gauges, &next, &threads]
            .iter()
            .filter(|part| !part.is_empty())
            .map(|part| part.len() + 1)
            .sum();
        let parts = [
            bill,
            self.turn(width, height.saturating_sub(used + 2).max(3)),
            gauges,
            next,
            threads,
        ];
        parts
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(&Line::default())
    }

    /// What is left of the sidebar on a narrow screen.
    pub fn one_line(&self, width: usize) -> Line {
        let (total, catalog) = (self.session.ledger.total(), self.session.catalog());
        let advisor = Some(total.advisor())
            .filter(|amount| !amount.usd.is_zero())
            .map(|amount| format!(" {amount}"))
            .unwrap_or_default();
        let context = |(used, window): (u64, Option<u64>)| match window {
            Some(window) if used as f64 >= window as f64 * NEARLY_FULL => Line::new(
                format!("context {} nearly full", figures::tokens(used)),
                ThemeColor::Warning,
            ),
            _ => muted(format!("context {}", figures::tokens(used))),
        };
        let settings = self.chat.map(|chat| &chat.settings);
        let cap = settings
            .and_then(|settings| settings.max_advisor_calls)
            .map(|most| format!(" of {most}"))
            .unwrap_or_default();
        let facts = [
            (total.advisor_calls > 0).then(|| {
                Line::new(
                    format!(
                        "◆ {}{cap}{advisor}",
                        figures::count(total.advisor_calls, "call")
                    ),
                    ThemeColor::Advisor,
                )
            }),
            settings
                .and_then(|settings| settings.budget)
                .map(|budget| muted(format!("budget ${budget}"))),
            self.context().map(context),
        ];
        let line = facts
            .iter()
            .flatten()
            .fold(strong(total.headline()), |line, fact| {
                line.and(" ─ ", ThemeColor::Faint).then(fact)
            });
        let pair = settings.map(|settings| {
            let advisor = settings
                .advisor_model(catalog)
                .map(|advisor| format!(" + {}", catalog.short(&advisor)));
            Line::new(
                format!(" {}", catalog.short(&settings.model)),
                ThemeColor::Executor,
            )
            .and(advisor.unwrap_or_default(), ThemeColor::Advisor)
        });
        let pair = pair
            .unwrap_or_default()
            .clipped(width.saturating_sub(line.width()));
        let gap = width.saturating_sub(line.width() + pair.width());
        line.and(
            " ".repeat(gap.min(1)) + &"─".repeat(gap.saturating_sub(1)),
            ThemeColor::Faint,
        )
        .then(&pair)
    }

    fn bill(&self, width: usize) -> Vec<Line> {
        let (ledger, conversation) = (&self.session.ledger, self.conversation());
        let (tally, whole) = (ledger.total(), ledger.total().total());
        let (executor, advisor) = (
            tally.executor().share_of(whole),
            tally.advisor().share_of(whole),
        );
        let bar = if whole.usd.is_zero() {
            Line::new("─".repeat(width), ThemeColor::Faint)
        } else {
            figures::bar(executor, advisor, width)
        };
        let share = |label: &str, ink, share: f64, note: String, amount: Amount| {
            let share = if whole.usd.is_zero() {
                String::new()
            } else {
                figures::percent(share)
            };
            let amount = if amount.is_unknown() && tally.unpriced > 0 {
                "unpriced".into()
            } else {
                amount.to_string()
            };
            Line::new(label, ink)
                .padded(10)
                .and(format!("{share:>5} {note}"), ThemeColor::Muted)
                .spread(&plain(amount), width)
        };
        let calls = if tally.advisor_calls > 0 {
            figures::count(tally.advisor_calls, "call")
        } else {
            String::new()
        };
        let mut lines = vec![
            strong("Conversation").spread(&strong(tally.headline()), width),
            bar,
            share(
                "■ executor",
                ThemeColor::Executor,
                executor,
                String::new(),
                tally.executor(),
            ),
            share(
                "◆ advisor",
                ThemeColor::Advisor,
                advisor,
                calls,
                tally.advisor(),
            ),
        ];
        let sub_agents: Vec<_> = conversation
            .thread_ids()
            .filter(|&thread| conversation[thread].is_sub_agent)
            .map(|thread| ledger.thread(thread).total())
            .collect();
        if !sub_agents.is_empty() {
            lines.push(
                muted(format!(
                    "of which {}",
                    figures::count(sub_agents.len(), "sub-agent")
                ))
                .spread(
                    &muted(sub_agents.into_iter().sum::<Amount>().to_string()),
                    width,
                ),
            );
        }
        let inherited = whole.usd - ledger.own().total().usd;
        lines.extend((!inherited.is_zero()).then(|| {
            muted("of which inherited").spread(&muted(Amount::exact(inherited).to_string()), width)
        }));
        lines.extend((tally.incomplete > 0).then(|| {
            muted(format!(
                "≥ {} without final usage",
                figures::grouped(tally.incomplete.unsigned_abs().into())
            ))
        }));
        lines.extend(
            (tally.unpriced > 0 && !whole.is_unknown()).then(|| muted("≥ a model has no price")),
        );
        lines
    }

    fn turn(&self, width: usize, most_rows: usize) -> Vec<Line> {
        let Some(turn) = self.with_traffic(self.chosen.or(self.leaf)).next() else {
            return Vec::new();
        };
        let exchanges = &self.conversation()[turn].exchanges;
        let recent = &exchanges[exchanges.len().saturating_sub(most_rows)..];
        let mut rows = Vec::new();
        for bill in recent.iter().map(|&exchange| self.session.bill(exchange)) {
            rows.extend(
                bill.charges.iter().enumerate().map(|(index, charge)| {
                    self.iteration(charge, bill.in_flight, index == 0, width)
                }),
            );
            rows.extend((bill.web_searches > 0).then(|| {
                muted(format!("web search × {}", bill.web_searches))
                    .spread(&plain(cents(Amount::exact(bill.searching))), width)
            }));
        }
        if rows.len() > most_rows || recent.len() < exchanges.len() {
            let summary = muted(format!(
                "⋮ {} in all",
                figures::count(exchanges.len(), "request")
            ));
            let summary = summary.spread(
                &muted(cents(
                    self.session.ledger.turn(self.conversation(), turn).total(),
                )),
                width,
            );
            rows.splice(..(rows.len() + 1).saturating_sub(most_rows), [summary]);
        }
        let heading = strong("This turn").spread(
            &muted(format!("{:>5}{:>6}{:>6}{:>8}", "in", "cache", "out", "$")),
            width,
        );
        [heading]
            .into_iter()
            .chain(rows)
            .chain(self.timeline(turn, width))
            .collect()
    }

    /// Only the first input of a response in flight is exact.
    fn iteration(&self, charge: &Charge, is_estimate: bool, is_first: bool, width: usize) -> Line {
        let model = charge
            .model
            .as_deref()
            .map_or("?", |model| self.session.catalog().short(model));
        let name = match charge.kind {
            IterationKind::Advisor => Line::new(format!("◆ {model}"), ThemeColor::Advisor),
            IterationKind::Compaction => muted("compaction"),
            _ => Line::new(model, ThemeColor::Executor),
        };
        let count = |count, is_guess: bool| {
            format!(
                "{}{}",
                if is_guess && count > 0 { "~" } else { "" },
                figures::tokens(count)
            )
        };
        let (tokens, input_is_guess) = (charge.tokens, is_estimate && !is_first);
        let (input, read) = (
            count(tokens.input + tokens.written(), input_is_guess),
            count(tokens.cache_read, input_is_guess),
        );
        let counts = muted(format!(
            "{input:>5}{read:>6}{:>6}",
            count(tokens.output, is_estimate)
        ));
        name.spread(
            &counts.and(format!(" {:>7}", cents(charge.amount)), ThemeColor::Text),
            width,
        )
    }

    /// The turn's time, with the waits for the advisor marked.
    fn timeline(&self, turn: TurnId, width: usize) -> Option<Line> {
        let conversation = self.conversation();
        let (began, heard) = captions::turn_span(conversation, turn)?;
        let is_running = conversation[turn]
            .exchanges
            .last()
            .is_some_and(|&last| conversation[last].is_open());
        let ended = self.now.filter(|_| is_running).unwrap_or(heard);
        let label = if is_running {
            figures::clock(ended.since(began))
        } else {
            figures::duration(ended.since(began))
        };
        let (cells, span) = (width.saturating_sub(11), ended.since(began).as_secs_f64());
        let cell = |at: Timestamp| (at.since(began).as_secs_f64() / span * cells as f64) as usize;
        let calls = conversation[turn]
            .entries
            .iter()
            .rev()
            .take(2000)
            .map(|&entry| &conversation[entry])
            .filter(|entry| entry.kind() == Kind::Call(Tool::Advisor));
        let waits: Vec<_> = calls
            .filter_map(|call| {
                Some(
                    cell(call.at?)
                        ..=cell(
                            call.partner
                                .map_or(Some(ended), |result| conversation[result].at)?,
                        ),
                )
            })
            .collect();
        let mark = |line: Line, cell| {
            if waits.iter().any(|wait| wait.contains(&cell)) {
                line.and("┅", ThemeColor::Advisor)
            } else {
                line.and("━", ThemeColor::Executor)
            }
        };
        (span >= 0.05).then(|| {
            (0..cells)
                .fold(Line::default(), mark)
                .spread(&muted(label), width)
        })
    }

    /// Tokens in the window, and its size. Unknown between a compaction and the next response.
    fn context(&self) -> Option<(u64, Option<u64>)> {
        let last = self
            .conversation()
            .last_exchange(self.chosen.or(self.leaf), |exchange| {
                exchange.reply.usage.is_some() && exchange.is_response()
            })?;
        let model = self
            .chat
            .map(|chat| chat.settings.model.as_str())
            .or(last.model().map(|model| &**model));
        let is_outdated = self.chat.is_some()
            && self
                .session
                .has_notice(last.turn, |notice| notice == Notice::Summarising);
        Some((
            last.reply.usage.as_ref()?.context(),
            model.and_then(|model| self.session.catalog().get(model)?.context),
        ))
        .filter(|_| !is_outdated)
    }

    fn gauges(&self, width: usize) -> Vec<Line> {
        let mut lines = Vec::new();
        if let Some((used, window)) = self.context() {
            let (share, of) = window.map_or((0.0, String::new()), |window| {
                (
                    used as f64 / window as f64,
                    format!(" of {}", figures::tokens(window)),
                )
            });
            let percent = Line::new(
                window.map(|_| figures::percent(share)).unwrap_or_default(),
                if share >= NEARLY_FULL {
                    ThemeColor::Warning
                } else {
                    ThemeColor::Muted
                },
            );
            lines.push(
                strong("Context   ")
                    .and(figures::tokens(used), ThemeColor::Text)
                    .and(of, ThemeColor::Muted)
                    .spread(&percent, width),
            );
            let advice = if self.chat.is_some() {
                "! nearly full: /compact makes room"
            } else {
                "! nearly full"
            };
            lines.extend((share >= NEARLY_FULL).then(|| Line::new(advice, ThemeColor::Warning)));
        }
        let whole = self.session.ledger.total().total();
        let turns = self.with_traffic(self.leaf).take(width.saturating_sub(10));
        let mut shares: Vec<_> = turns
            .map(|turn| {
                self.session
                    .ledger
                    .turn(self.conversation(), turn)
                    .total()
                    .share_of(whole)
            })
            .collect();
        shares.reverse();
        lines.extend(
            (shares.len() > 1 && !whole.usd.is_zero())
                .then(|| strong("Per turn  ").and(figures::sparkline(&shares), ThemeColor::Muted)),
        );
        lines
    }

    fn next_turn(&self, width: usize) -> Vec<Line> {
        let Some(chat) = self.chat else {
            return Vec::new();
        };
        let (settings, catalog, own) = (
            &chat.settings,
            self.session.catalog(),
            self.session.ledger.own(),
        );
        let row = |label: &str, value: Line| muted(label).padded(10).then(&value);
        let cache = |caching| muted(format!("cache {caching:<3}"));
        let calls_left = chat::advisor_calls_left(settings, self.session);
        let advisor = match settings.advisor_model(catalog) {
            Some(_) if calls_left == Some(0) => row(
                "advisor",
                Line::new("off: cap reached", ThemeColor::Warning),
            ),
            Some(model) => row(
                "advisor",
                Line::new(catalog.short(&model), ThemeColor::Advisor),
            )
            .spread(&cache(settings.advisor_cache), width),
            None => row("advisor", plain("off")),
        };
        let executor = row(
            "executor",
            Line::new(catalog.short(&settings.model), ThemeColor::Executor),
        )
        .spread(&cache(settings.cache), width);
        let mut lines = vec![strong("Next turn"), executor, advisor];
        let usual = Settings::default();
        let changed = [
            Setting::Effort,
            Setting::Thinking,
            Setting::Guidance,
            Setting::Tool,
            Setting::System,
        ]
        .into_iter()
        .filter(|&setting| settings.get(setting) != usual.get(setting));
        lines.extend(changed.map(|setting| {
            row(
                setting.into(),
                plain(
                    settings
                        .get(setting)
                        .chars()
                        .take(width)
                        .collect::<String>(),
                ),
            )
            .clipped(width)
        }));
        lines.extend(chat.must_consult.then(|| {
            row(
                "consult",
                Line::new("the advisor is asked", ThemeColor::Advisor),
            )
        }));
        let limit = |text: String, is_reached| {
            Line::new(
                text,
                if is_reached {
                    ThemeColor::Warning
                } else {
                    ThemeColor::Text
                },
            )
        };
        lines.extend(settings.max_advisor_calls.map(|most| {
            row(
                "calls",
                limit(
                    format!("{} of {most}", own.advisor_calls),
                    calls_left == Some(0),
                ),
            )
        }));
        lines.extend(settings.budget.map(|budget| {
            row(
                "budget",
                limit(
                    format!("{} of ${budget}", own.total()),
                    own.total().usd >= budget,
                ),
            )
        }));
        lines
    }

    /// The conversations of a capture, latest last.
    fn threads(&self, width: usize) -> Vec<Line> {
        const LISTED: usize = 6;
        let conversation = self.conversation();
        let threads: Vec<ThreadId> = conversation
            .thread_ids()
            .filter(|&thread| !conversation[thread].is_sub_agent)
            .collect();
        let shown = self.leaf.map(|leaf| conversation[leaf].thread);
        let row = |&thread: &ThreadId| {
            let title = self
                .session
                .transcript
                .thread_title(thread)
                .unwrap_or_default();
            let name = if Some(thread) == shown {
                Line::new("▌", ThemeColor::Accent).and(title, ThemeColor::Text)
            } else {
                muted(format!(" {title}"))
            };
            name.spread(
                &muted(cents(self.session.ledger.thread(thread).total())),
                width,
            )
        };
        let heading = strong(figures::count(threads.len(), "conversation"));
        if threads.len() < 2 {
            Vec::new()
        } else {
            std::iter::once(heading)
                .chain(
                    threads[threads.len().saturating_sub(LISTED)..]
                        .iter()
                        .map(row),
                )
                .collect()
        }
    }
}

/// An amount for a narrow column that is headed `$`.
fn cents(amount: Amount) -> String {
    match amount.to_string() {
        _ if amount.is_unknown() => "?".into(),
        text if amount.certainty == Certainty::Exact && amount.usd.is_zero() => {
            text.replace("$0.0000", "0")
        }
        text => text.replace("$0.", ".").replace('$', ""),
    }
}
