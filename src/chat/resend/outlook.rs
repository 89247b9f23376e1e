//! What a changed request differs in, and what it is likely to cost.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{CHANGEABLE, CapturedRequest, Source};
use crate::catalog::Catalog;
use crate::config::{Setting, Settings};
use crate::cost::{Amount, PlannedIteration};
use crate::model::meaning::meaning;
use crate::model::{Exchange, Usage};

/// The length of an answer, in tokens, where none was recorded.
const TYPICAL_OUTPUT: u64 = 1000;

/// A setting or a field that has another value than in the captured request.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    pub setting: String,
    pub from: String,
    pub to: String,
}

impl CapturedRequest {
    /// A setting's value in this request, as it is shown.
    pub fn shown(&self, setting: Setting, catalog: &Catalog) -> String {
        self.shown_of(&self.settings(), setting, catalog)
    }

    fn shown_of(&self, settings: &Settings, setting: Setting, catalog: &Catalog) -> String {
        let value = settings.get(setting);
        match setting {
            Setting::System => self
                .field("system")
                .map_or(value, |system| format!("{} bytes", system.len())),
            Setting::Model if value.is_empty() => "none".to_owned(),
            Setting::Model | Setting::Advisor => catalog.short(&value).to_owned(),
            _ => value,
        }
    }

    /// How this differs from `captured`, setting by setting.
    pub fn changes_from(&self, captured: &Self, catalog: &Catalog) -> Vec<Change> {
        let old = captured.settings();
        let new = self.settings();

        let mut changes = Vec::new();
        for setting in CHANGEABLE {
            let from = captured.shown_of(&old, setting, catalog);
            let to = self.shown_of(&new, setting, catalog);
            let differs = match setting {
                Setting::System => !self.has_field_of(captured, "system"),
                _ => from != to,
            };
            if differs {
                changes.push(Change {
                    setting: setting.to_string(),
                    from,
                    to,
                });
            }
        }

        changes.extend(self.changed_fields(captured));
        changes
    }

    /// The top-level fields that differ in something that no setting stands for.
    fn changed_fields(&self, captured: &Self) -> Vec<Change> {
        let names = BTreeSet::from_iter(captured.body.names().chain(self.body.names()));

        let mut changes = Vec::new();
        for name in names {
            let is_same = match name {
                "model" | "max_tokens" | "system" | "thinking" | "output_config"
                | "cache_control" => true,
                "messages" => self.has_history_of(captured),
                "tools" => self
                    .other_tools()
                    .map(meaning)
                    .eq(captured.other_tools().map(meaning)),
                _ => self.has_field_of(captured, name),
            };
            if is_same {
                continue;
            }

            let from = if captured.field(name).is_some() {
                "as captured"
            } else {
                "none"
            };
            let to = if self.field(name).is_some() {
                "edited"
            } else {
                "none"
            };
            changes.push(Change {
                setting: name.to_owned(),
                from: from.to_owned(),
                to: to.to_owned(),
            });
        }
        changes
    }
}

impl Source {
    /// An estimate for `request`, from the captured one's usage, if nothing is in the cache.
    ///
    /// It is incomplete if a model has no price.
    pub fn likely_cost(&self, request: &CapturedRequest, catalog: &Catalog) -> Amount {
        let model = request.model();
        let limit = request.max_tokens().map_or(u64::MAX, u64::from);
        let first = PlannedIteration {
            model: &model,
            caching: request.caching(),
            prompt: self.likely_prompt(request, catalog),
            cached: 0,
            output: self.likely_output().min(limit),
        };
        let price =
            |iteration: PlannedIteration| iteration.price(catalog).unwrap_or(Amount::UNKNOWN);

        let mut cost = price(first);
        let Some(advisor) = request.advisor() else {
            return cost;
        };

        let reading = PlannedIteration {
            model: &advisor.model,
            caching: advisor.caching,
            ..first
        };
        let mut consultation = reading.as_consultation(advisor.max_tokens);
        if let Some(advice) = self
            .recorded()
            .iterations()
            .iter()
            .find(|iteration| iteration.is_advisor())
        {
            consultation.output = advice
                .tokens
                .output
                .min(advisor.max_tokens.map_or(u64::MAX, u64::from));
        }
        let rereading = PlannedIteration {
            cached: first.prompt,
            output: 0,
            ..first
        };

        let calls = self.transcript.conversation.advisor_calls(self.exchange);
        for _ in 0..calls.max(1) {
            cost += price(consultation) + price(rereading);
        }
        cost
    }

    fn recorded(&self) -> &Exchange {
        &self.transcript.conversation[self.exchange]
    }

    /// The recorded count knows what images and the server's own tools take, which bytes do not.
    fn likely_prompt(&self, request: &CapturedRequest, catalog: &Catalog) -> u64 {
        let model = request.model();
        let by_size = catalog.estimate_tokens(Some(&model), request.body.len());
        let Some(recorded @ 1..) = self.recorded().usage().as_ref().map(Usage::first_prompt) else {
            return by_size;
        };

        // Models count the same text differently.
        let captured_size = self.request.body.len();
        let by_old_model = catalog.estimate_tokens(self.recorded().model_id(), captured_size);
        let by_new_model = catalog.estimate_tokens(Some(&model), captured_size);
        let recounted = recorded.saturating_mul(by_new_model) / by_old_model.max(1);
        recounted
            .saturating_add(by_size)
            .saturating_sub(by_new_model)
    }

    fn likely_output(&self) -> u64 {
        let recorded = self.recorded();
        match recorded.usage() {
            Some(usage) if recorded.usage_is_final => usage.top_level().output,
            Some(_) | None => TYPICAL_OUTPUT,
        }
    }
}
