//! Why a response did not read the cache, and what that cost.

use std::fmt;
use std::time::Duration;

use crate::catalog::{Caching, Catalog};
use crate::cost::{Amount, Rates};
use crate::model::meaning::meaning;
use crate::model::{
    Bodies, Body, Conversation, Exchange, ExchangeId, Iteration, IterationKind, Kind, Notice,
    Timestamp, Tokens, TurnId, json,
};

#[derive(Debug)]
pub struct Miss {
    pub by_advisor: bool,
    pub reason: Reason,
    /// The tokens that could have been read, and were paid for in full instead.
    pub tokens: u64,
    pub lost: Amount,
}

#[derive(Debug, PartialEq)]
pub enum Reason {
    FirstRequest,
    CachingOff,
    TooShort {
        least: u64,
    },
    Expired {
        idle: Duration,
        lifetime: Caching,
    },
    Model {
        from: String,
        to: String,
    },
    /// Part of the request differs from the one before. Both sides are JSON.
    Changed {
        what: String,
        before: String,
        after: String,
    },
    Compacted,
    Unknown,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::FirstRequest => write!(formatter, "first request, so nothing was cached yet"),
            Self::CachingOff => write!(formatter, "caching was off"),
            Self::TooShort { least } => write!(
                formatter,
                "too short: this model caches from {least} tokens"
            ),
            Self::Expired { idle, lifetime } => {
                write!(
                    formatter,
                    "expired: {} min idle on a {lifetime} cache",
                    idle.as_secs() / 60
                )
            }
            Self::Model { from, to } => write!(formatter, "the model changed from {from} to {to}"),
            Self::Changed { what, .. } => write!(formatter, "{what} changed"),
            Self::Compacted => write!(formatter, "the history was compacted"),
            Self::Unknown => write!(formatter, "unknown: the transcript shows no cause"),
        }
    }
}

#[derive(Clone, Copy)]
struct Step<'a> {
    exchange: &'a Exchange,
    pass: &'a Iteration,
}

impl Step<'_> {
    fn model(&self) -> &str {
        self.pass
            .model
            .as_ref()
            .or(self.exchange.model())
            .map_or("", |model| model)
    }

    fn cached(&self) -> u64 {
        self.pass.tokens.cache_read + self.pass.tokens.written()
    }
}

fn steps(exchange: &Exchange, advisor: bool) -> impl DoubleEndedIterator<Item = Step<'_>> {
    let passes = exchange
        .reply
        .usage
        .iter()
        .flat_map(|usage| usage.iterations());
    let is_wanted = move |pass: &&Iteration| {
        if advisor {
            pass.kind == IterationKind::Advisor
        } else {
            pass.is_executor()
        }
    };
    passes
        .filter(is_wanted)
        .map(move |pass| Step { exchange, pass })
}

/// The steps before `before` on its branch, latest first.
fn earlier_steps(
    conversation: &Conversation,
    turn: Option<TurnId>,
    before: ExchangeId,
    advisor: bool,
) -> impl Iterator<Item = Step<'_>> {
    conversation.lineage(turn).flat_map(move |turn| {
        let exchanges = &conversation[turn].exchanges;
        let earlier = exchanges[..exchanges.partition_point(|&id| id < before)]
            .iter()
            .rev();
        earlier.flat_map(move |&id| steps(&conversation[id], advisor).rev())
    })
}

/// The lifetime of what the latest write put in the cache.
fn lifetime<'a>(mut earlier: impl Iterator<Item = Step<'a>>) -> Caching {
    let Some(latest) = earlier.find(|step| step.pass.tokens.written() > 0) else {
        return Caching::FiveMinutes;
    };
    // The server's own writes after a tool result last five minutes whatever was asked for.
    let asked_for_an_hour = steps(latest.exchange, latest.pass.kind == IterationKind::Advisor)
        .any(|step| step.pass.tokens.write_1h > 0);
    if asked_for_an_hour {
        Caching::OneHour
    } else {
        Caching::FiveMinutes
    }
}

/// The executor's miss, if any, then one for each consultation that missed.
pub fn misses(
    catalog: &Catalog,
    conversation: &Conversation,
    bodies: &dyn Bodies,
    id: ExchangeId,
) -> Vec<Miss> {
    let exchange = &conversation[id];
    let inquiry = Inquiry {
        catalog,
        conversation,
        bodies,
        id,
    };
    let earlier = |advisor| earlier_steps(conversation, Some(exchange.turn), id, advisor).next();
    let mut misses = Vec::from_iter(
        steps(exchange, false)
            .next()
            .and_then(|step| inquiry.miss(step, earlier(false))),
    );
    let mut previous = None;
    for step in steps(exchange, true) {
        misses.extend(inquiry.miss(step, previous.or_else(|| earlier(true))));
        previous = Some(step);
    }
    misses
}

struct Inquiry<'a> {
    catalog: &'a Catalog,
    conversation: &'a Conversation,
    bodies: &'a dyn Bodies,
    id: ExchangeId,
}

impl Inquiry<'_> {
    fn miss(&self, now: Step, before: Option<Step>) -> Option<Miss> {
        let (tokens, by_advisor) = (now.pass.tokens, now.pass.kind == IterationKind::Advisor);
        let model = self.catalog.get(now.model())?;
        let Some(before) = before else {
            let first = Miss {
                by_advisor,
                reason: Reason::FirstRequest,
                tokens: 0,
                lost: Amount::default(),
            };
            return (tokens.cache_read == 0 && tokens.written() > 0).then_some(first);
        };
        let readable = if before.cached() > 0 {
            before.cached()
        } else {
            before.pass.tokens.prompt()
        }
        .min(tokens.prompt());
        // Breakpoints rarely sit at the very end, so a small shortfall is a hit.
        if tokens.cache_read * 10 >= readable * 8 {
            return None;
        }
        let least = model.min_cacheable.unwrap_or(0);
        let too_short = before.cached() == 0 && before.pass.tokens.prompt() < least;
        let reason = match () {
            () if too_short => Reason::TooShort { least },
            () if before.cached() == 0 || now.cached() == 0 => Reason::CachingOff,
            () => self.reason(now, before),
        };
        let missed = if too_short {
            0
        } else {
            readable - tokens.cache_read
        };
        // The missed tokens were paid for as writes, or else as plain input.
        let write_1h = missed.min(tokens.write_1h);
        let write_5m = (missed - write_1h).min(tokens.write_5m);
        let paid = Tokens {
            write_1h,
            write_5m,
            input: missed - write_1h - write_5m,
            ..Tokens::default()
        };
        let rates = Rates::find(
            self.catalog,
            model,
            now.pass.kind,
            tokens.prompt(),
            now.exchange.reply.usage.as_ref()?.terms,
        );
        let lost = rates.map(|rates| {
            rates.price(paid)
                - rates.price(Tokens {
                    cache_read: missed,
                    ..Tokens::default()
                })
        });
        let lost = lost.map_or(Amount::UNKNOWN, |usd| {
            if usd.is_zero() {
                Amount::default()
            } else {
                Amount::estimate(usd)
            }
        });
        Some(Miss {
            by_advisor,
            reason,
            tokens: missed,
            lost,
        })
    }

    fn reason(&self, now: Step, before: Step) -> Reason {
        let (from, to) = (
            self.catalog.short(before.model()),
            self.catalog.short(now.model()),
        );
        if from != to {
            return Reason::Model {
                from: from.into(),
                to: to.into(),
            };
        }
        if self.compacted_between(before.exchange, now.exchange) {
            return Reason::Compacted;
        }
        if let Some(change) = self.change(before.exchange, now.exchange) {
            return change;
        }
        let by_advisor = now.pass.kind == IterationKind::Advisor;
        let lifetime = lifetime(earlier_steps(
            self.conversation,
            Some(now.exchange.turn),
            self.id,
            by_advisor,
        ));
        match now
            .exchange
            .started
            .zip(before.exchange.started)
            .map(|(now, then)| now.since(then))
        {
            Some(idle) if idle > lifetime.lifetime() => Reason::Expired { idle, lifetime },
            _ => Reason::Unknown,
        }
    }

    fn compacted_between(&self, before: &Exchange, now: &Exchange) -> bool {
        let (Some(from), Some(to)) = (before.blocks.first(), now.blocks.first()) else {
            return false;
        };
        let between = self
            .conversation
            .entries()
            .get(from.index()..to.index())
            .unwrap_or_default();
        between.iter().any(|entry| {
            matches!(
                entry.kind(),
                Kind::Compaction | Kind::Notice(Notice::Compacted | Notice::CompactedOlder)
            )
        })
    }

    /// The first difference between two requests, in the order that the cache sees them.
    fn change(&self, before: &Exchange, now: &Exchange) -> Option<Reason> {
        let (old, new) = (
            self.conversation.whole_request(before)?,
            self.conversation.whole_request(now)?,
        );
        let differs = |what: String, old: Option<&Body>, new: Option<&Body>| {
            if old
                .zip(new)
                .is_some_and(|(old, new)| std::ptr::eq(old, new))
            {
                return None;
            }
            let read = |body: Option<&Body>| {
                body.and_then(|body| body.json(self.bodies).ok().map(String::from))
                    .unwrap_or("null".into())
            };
            let (before, after) = (read(old), read(new));
            let digest = |value: &str| meaning(&json::object([("value", value)]));
            (digest(&before) != digest(&after) && meaning(&before) != meaning(&after)).then_some(
                Reason::Changed {
                    what,
                    before,
                    after,
                },
            )
        };
        let field = |name: &str| differs(format!("`{name}`"), old.field(name), new.field(name));
        let mut messages = old.messages.iter().zip(&new.messages).enumerate();
        ([
            "tools",
            "system",
            "thinking",
            "output_config",
            "tool_choice",
            "speed",
        ]
        .into_iter()
        .find_map(field))
        .or_else(|| {
            messages.find_map(|(n, (old, new))| {
                differs(format!("`messages.{n}`"), Some(old), Some(new))
            })
        })
    }
}

/// What giving up the executor's warm cache would cost the next turn: its size, and the price of refilling it.
pub fn at_stake(
    catalog: &Catalog,
    conversation: &Conversation,
    leaf: Option<TurnId>,
    next: (&str, Caching),
    now: Timestamp,
) -> Option<(u64, Amount)> {
    let earlier = || earlier_steps(conversation, leaf, ExchangeId(u32::MAX), false);
    let last = earlier().next().filter(|last| last.cached() > 0)?;
    if now.since(last.exchange.last_heard?) > lifetime(earlier()).lifetime() {
        return None;
    }
    let (size, none) = (last.cached(), Tokens::default());
    let refill = match next.1 {
        Caching::Off => Tokens {
            input: size,
            ..none
        },
        Caching::FiveMinutes => Tokens {
            write_5m: size,
            ..none
        },
        Caching::OneHour => Tokens {
            write_1h: size,
            ..none
        },
    };
    let rates = catalog.get(next.0).and_then(|model| {
        Rates::find(
            catalog,
            model,
            IterationKind::Executor,
            size,
            Default::default(),
        )
    });
    let extra = rates.map(|rates| {
        rates.price(refill)
            - rates.price(Tokens {
                cache_read: size,
                ..none
            })
    });
    Some((size, extra.map_or(Amount::UNKNOWN, Amount::estimate)))
}
