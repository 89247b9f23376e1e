//! The composer's word on what the next turn will cost, for a turn that will cost much.

use std::collections::BTreeMap;
use std::time::Duration;

use rust_decimal::{Decimal, RoundingStrategy};

use crate::chat::{Bulk, Chat, Forecast, Outlook};
use crate::cost::Amount;
use crate::model::TurnId;
use crate::present::muted;
use crate::text::{Line, ThemeColor};
use crate::timestamp::Timestamp;
use crate::tools::mcp::State;
use crate::tui::component::Context;

/// From these dollars on, a turn's likely cost is shown, and a cold cache is worth a warning.
const COSTLY: Decimal = Decimal::from_parts(25, 0, 0, false, 2);
const COSTLY_REFILL: Decimal = Decimal::from_parts(1, 0, 0, false, 2);

/// What an outlook was made from, besides the settings.
#[derive(PartialEq)]
struct Basis {
    leaf: Option<TurnId>,
    entries: usize,
    exchanges: usize,
    servers: BTreeMap<String, State>,
}

/// Keeps the outlook for as long as it holds, so that a key only prices it.
#[derive(Default)]
pub struct PriceTag {
    outlook: Option<(Basis, Outlook)>,
    /// When the warning about the cache is to appear.
    goes_cold: Option<Timestamp>,
}

impl PriceTag {
    /// For a prompt of these parts after `leaf`. Empty for a cheap turn, and while one runs.
    pub fn line(
        &mut self,
        chat: &Chat,
        leaf: Option<TurnId>,
        parts: &[Bulk],
        context: &Context,
    ) -> Line {
        self.goes_cold = None;
        if chat.is_busy() {
            self.outlook = None;
            return Line::default();
        }

        let conversation = context.session.conversation();
        let basis = Basis {
            leaf,
            entries: conversation.entries().len(),
            exchanges: conversation.exchanges().len(),
            servers: chat.servers().states(),
        };
        self.outlook
            .take_if(|(old, outlook)| *old != basis || outlook.settings != chat.settings);
        let (_, outlook) = self
            .outlook
            .get_or_insert_with(|| (basis, Outlook::of(chat, context.session, leaf)));

        let forecast_at = |now| outlook.forecast(parts, context.session.catalog(), now);
        if let Some(expires) = outlook.cache_expires()
            && expires >= context.now
        {
            let cold = expires + Duration::from_secs(1);
            if forecast_at(cold).is_some_and(|forecast| is_cold(&forecast)) {
                self.goes_cold = Some(cold);
            }
        }

        match forecast_at(context.now) {
            Some(forecast) => describe(&forecast, chat),
            None => Line::default(),
        }
    }

    /// How long until the line changes by itself.
    pub fn wait(&self, now: Timestamp) -> Option<Duration> {
        Some(self.goes_cold?.since(now))
    }
}

fn is_cold(forecast: &Forecast) -> bool {
    forecast.for_cold_cache.usd >= COSTLY_REFILL
}

/// A guess has no use for more digits.
fn in_cents(estimate: Amount) -> String {
    let cents = estimate
        .usd
        .round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero);
    if cents.is_zero() {
        return estimate.to_string();
    }
    format!("~${cents:.2}")
}

fn describe(forecast: &Forecast, chat: &Chat) -> Line {
    let mut line = Line::default();
    if is_cold(forecast) {
        let warning = format!("! cold cache adds {}", in_cents(forecast.for_cold_cache));
        line = Line::new(warning, ThemeColor::Warning).then(&muted(" · "));
    } else if forecast.advised.unwrap_or(forecast.alone).usd < COSTLY {
        return line;
    }

    line.push("next turn ", ThemeColor::Muted);
    if forecast.advised.is_none() || !chat.must_consult {
        line.push(&in_cents(forecast.alone), ThemeColor::Text);
    }
    if let Some(advised) = forecast.advised {
        if !chat.must_consult {
            line.push(", or ", ThemeColor::Muted);
        }
        line.push(&in_cents(advised), ThemeColor::Advisor);
        line.push(" with advice", ThemeColor::Muted);
    }
    line
}
