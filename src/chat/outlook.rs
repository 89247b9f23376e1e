//! What the next turn is likely to cost.

use super::change::plan_for;
use super::{Bulk, Chat, advisor_calls_left};
use crate::analysis::cache::LastCache;
use crate::analysis::size::estimate_tokens;
use crate::catalog::Catalog;
use crate::config::Settings;
use crate::cost::{Amount, PlannedIteration};
use crate::model::history::Target;
use crate::model::rules::ItemSource;
use crate::model::{Conversation, Exchange, Notice, TurnId};
use crate::session::Session;
use crate::timestamp::Timestamp;

/// The next turn is expected to be like the median of this many before it.
const RECENT_TURNS: usize = 5;
/// How far back to look for them, past turns that got no answer.
const MAX_TURNS_SEARCHED: usize = 50;
/// For a conversation that has had no answer yet.
const USUAL_OUTPUT_TOKENS: u64 = 1000;

/// What is known of the next turn before its prompt is written. It is slow to make, and quick to price.
#[derive(Debug)]
pub struct Outlook {
    pub settings: Settings,
    advisor: Option<String>,
    /// The tokens that go ahead of the prompt.
    context: u64,
    usual: TurnSize,
    cache: Option<LastCache>,
    /// Whether the settings still let the executor read that cache.
    is_cache_usable: bool,
    advisor_cache: Option<LastCache>,
}

/// Estimates for the next turn.
#[derive(Clone, Copy, Debug)]
pub struct Forecast {
    /// If the executor does not consult.
    pub alone: Amount,
    /// With one consultation. `None` if there is no advisor, or it has no price.
    pub advised: Option<Amount>,
    /// What the turn costs more because the cache has gone cold. Both figures include it.
    pub for_cold_cache: Amount,
}

/// The executor's work in one turn.
#[derive(Clone, Copy, Debug)]
struct TurnSize {
    requests: u64,
    output: u64,
}

impl Outlook {
    /// For a turn after `leaf`.
    pub fn of(chat: &Chat, session: &Session, leaf: Option<TurnId>) -> Self {
        let settings = &chat.settings;
        let catalog = session.catalog();
        let conversation = session.conversation();
        let plan = plan_for(settings, session, chat.servers());

        let mut advisor = settings.advisor_model(catalog);
        if advisor_calls_left(settings, session) == Some(0) {
            advisor = None;
        }

        let mut outlook = Self {
            settings: settings.clone(),
            advisor,
            context: 0,
            usual: usual_size(session, leaf),
            cache: None,
            is_cache_usable: false,
            advisor_cache: None,
        };

        let Some(last) = last_measured(session, leaf) else {
            let preamble = ["system", "tools"].map(|name| plan.field(name).map_or(0, str::len));
            outlook.context = catalog.estimate_tokens(Some(&settings.model), preamble.iter().sum())
                + estimate_history(catalog, conversation, leaf, &settings.model);
            return outlook;
        };

        outlook.context = last.usage().map_or(0, |usage| usage.context());
        outlook.cache = LastCache::of_executor(conversation, leaf);

        // Until a server has listed its tools, they are taken to be those that it had before.
        let mut servers = settings.servers(&session.resources);
        let are_tools_known = servers.all(|name| chat.servers().listing(name).is_some());
        outlook.is_cache_usable = last.sent().is_some_and(|sent| {
            sent.setup.model == plan.setup.model
                && sent.setup.effort == plan.setup.effort
                && sent.setup.system == plan.setup.system
                && (sent.setup.tools == plan.setup.tools || !are_tools_known)
        });
        if let Some(advisor) = &outlook.advisor {
            outlook.advisor_cache = LastCache::of_advisor(catalog, conversation, leaf, advisor);
        }
        outlook
    }

    /// When the executor's cache goes cold, if it has one that is of use.
    pub fn cache_expires(&self) -> Option<Timestamp> {
        let cache = self.cache?;
        self.is_cache_usable.then_some(cache.expires)
    }

    /// For a prompt of these parts. `None` if the executor has no price.
    pub fn forecast(&self, parts: &[Bulk], catalog: &Catalog, now: Timestamp) -> Option<Forecast> {
        let settings = &self.settings;
        let mut prompt = self.context;
        for part in parts {
            prompt = prompt.saturating_add(part.tokens(catalog, &settings.model));
        }

        let first = PlannedIteration {
            model: &settings.model,
            caching: settings.cache,
            prompt,
            cached: match self.cache {
                Some(cache) if self.is_cache_usable => cache.tokens_at(now),
                Some(_) | None => 0,
            },
            output: self
                .usual
                .output
                .min(settings.max_tokens.map_or(u64::MAX, u64::from)),
        };
        let if_warm = PlannedIteration {
            cached: self.cache.map_or(0, |cache| cache.tokens),
            ..first
        };
        let rereading = PlannedIteration {
            cached: prompt,
            output: 0,
            ..first
        };

        let first = first.price(catalog)?;
        let rereading = rereading.price(catalog)?;
        let later_requests = (1..self.usual.requests).map(|_| rereading);
        let alone = first + later_requests.sum();

        let consultation = self.consultation(prompt, catalog, now);
        Some(Forecast {
            alone,
            advised: consultation.map(|consultation| alone + consultation + rereading),
            for_cold_cache: first.with_usd(first.usd - if_warm.price(catalog)?.usd),
        })
    }

    fn consultation(&self, prompt: u64, catalog: &Catalog, now: Timestamp) -> Option<Amount> {
        let reading = PlannedIteration {
            model: self.advisor.as_ref()?,
            caching: self.settings.advisor_cache,
            prompt,
            cached: self.advisor_cache.map_or(0, |cache| cache.tokens_at(now)),
            output: 0,
        };
        let consultation = reading.as_consultation(self.settings.advisor_max_tokens);
        consultation.price(catalog)
    }
}

/// The latest response that says how large the context is. After a compaction, none does.
fn last_measured(session: &Session, leaf: Option<TurnId>) -> Option<&Exchange> {
    let has_usage = |exchange: &Exchange| exchange.is_response() && exchange.has_usage();
    let last = session.conversation().last_exchange(leaf, has_usage)?;
    (!is_compaction(session, last.turn)).then_some(last)
}

fn is_compaction(session: &Session, turn: TurnId) -> bool {
    session.has_notice(turn, |notice| notice == Notice::Summarising)
}

fn estimate_history(
    catalog: &Catalog,
    conversation: &Conversation,
    leaf: Option<TurnId>,
    model: &str,
) -> u64 {
    let mut tokens = 0;
    for item in conversation.recorded_history(leaf, Target::ANY) {
        if let ItemSource::Own(id) = item.source {
            tokens += estimate_tokens(catalog, model, &conversation[id]);
        }
    }
    tokens
}

fn usual_size(session: &Session, leaf: Option<TurnId>) -> TurnSize {
    let conversation = session.conversation();
    let turns = conversation.lineage(leaf).take(MAX_TURNS_SEARCHED);
    let recent: Vec<_> = turns
        .filter(|&turn| !is_compaction(session, turn))
        .map(|turn| size_of(conversation, turn))
        .filter(|size| size.output > 0)
        .take(RECENT_TURNS)
        .collect();

    TurnSize {
        requests: median(recent.iter().map(|size| size.requests)).unwrap_or(1),
        output: median(recent.iter().map(|size| size.output)).unwrap_or(USUAL_OUTPUT_TOKENS),
    }
}

fn size_of(conversation: &Conversation, turn: TurnId) -> TurnSize {
    let mut size = TurnSize {
        requests: 0,
        output: 0,
    };

    for &id in &conversation[turn].exchanges {
        let exchange = &conversation[id];
        size.requests += u64::from(exchange.is_response());
        for iteration in exchange.iterations().iter() {
            if iteration.is_executor() {
                size.output = size.output.saturating_add(iteration.tokens.output);
            }
        }
    }
    size
}

/// The lower of the middle two, if their number is even.
fn median(values: impl Iterator<Item = u64>) -> Option<u64> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values.get(values.len().checked_sub(1)? / 2).copied()
}
