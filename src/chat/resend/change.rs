//! Changing a captured request as asked, and then as far as those changes need.

use anyhow::{Context, Result, bail, ensure};
use serde::de::IgnoredAny;

use super::CapturedRequest;
use super::request::with_optional;
use crate::catalog::{Catalog, Effort, Model, ThinkingType};
use crate::check::{self, Finding};
use crate::config::{Setting, Settings};
use crate::json;
use crate::model::{content_blocks, text_block};

/// The settings that a captured request has a value for.
pub const CHANGEABLE: [Setting; 10] = [
    Setting::Model,
    Setting::Advisor,
    Setting::Effort,
    Setting::Cache,
    Setting::AdvisorCache,
    Setting::Thinking,
    Setting::AdvisorMaxUses,
    Setting::AdvisorMaxTokens,
    Setting::MaxTokens,
    Setting::System,
];

/// How the notes begin that hold only for the request as it now is.
const MAY_REJECT: &str = "the API may reject this";

impl CapturedRequest {
    /// The request with the value that `settings` has for each of `asked`, and still valid.
    ///
    /// Nothing else of `settings` counts, except for the model where the request names none.
    /// `notes` then says what else had to change. It is an error if no valid request can be made.
    pub fn changed(
        &self,
        settings: &Settings,
        asked: &[Setting],
        catalog: &Catalog,
    ) -> Result<Self> {
        let mut request = self.with_settings(settings, asked, catalog)?;
        if let Some(fault) = request.make_valid(self, catalog).first() {
            bail!(
                "the API would reject the changed request: {}",
                explain(fault)
            );
        }
        Ok(request)
    }

    /// As [`Self::changed`], but what cannot be made valid is left for a person to edit.
    pub fn changed_for_editing(
        &self,
        settings: &Settings,
        asked: &[Setting],
        catalog: &Catalog,
    ) -> Result<Self> {
        let mut request = self.with_settings(settings, asked, catalog)?;
        request.make_valid(self, catalog);
        Ok(request)
    }

    /// The models that were asked for, beside the request's own. A family is to suit those, not the config's.
    fn pair_for(&self, settings: &Settings, asked: &[Setting], catalog: &Catalog) -> Settings {
        let mut pair = self.settings();
        if asked.contains(&Setting::Model) || self.model().is_empty() {
            pair.model.clone_from(&settings.model);
        }
        if asked.contains(&Setting::Model) {
            pair.model_family = settings.model_family;
        }
        if asked.contains(&Setting::Advisor) {
            pair.advisor = settings.advisor.clone();
        }

        pair.choose_executor(catalog);
        pair
    }

    fn with_settings(
        &self,
        settings: &Settings,
        asked: &[Setting],
        catalog: &Catalog,
    ) -> Result<Self> {
        let mut request = self.clone();
        let pair = self.pair_for(settings, asked, catalog);
        for choice in pair.choices(catalog) {
            request.note(choice);
        }

        if asked.contains(&Setting::Model) {
            request.set_model(&pair.model, catalog);
        } else if request.model().is_empty() {
            request.set_model(&settings.model, catalog);
            request.note(format!(
                "the request names no model, so it goes to {}",
                settings.model
            ));
        }

        request.set_advisor(settings, asked, catalog)?;
        if asked.contains(&Setting::Effort) {
            request.set_effort(settings.effort);
        }
        if asked.contains(&Setting::System) {
            request.set_system(settings.system.as_deref());
        }
        if asked.contains(&Setting::Cache) {
            request.set_caching(settings.cache);
        }
        if asked.contains(&Setting::MaxTokens)
            && let Some(max_tokens) = settings.max_tokens
        {
            request.set("max_tokens", &max_tokens.to_string());
        }
        if asked.contains(&Setting::Thinking) {
            request.set_thinking(settings.thinking);
        }

        let is_on_the_server = self.inner_text("thread", "type").as_deref() == Some("continue");
        ensure!(
            !is_on_the_server || request.has_preamble_of(self),
            "this request continues a thread whose system prompt and tools the server holds, \
             so those cannot change; take the thread's first request"
        );
        Ok(request)
    }

    /// The request after a person has edited its [`Self::to_editable`].
    ///
    /// What cannot be made valid is only noted, since it may be what they want to try.
    pub fn edited(&self, document: &str, catalog: &Catalog) -> Result<Self> {
        let document = document.trim();
        ensure!(
            !json::too_deep(document),
            "it nests deeper than {} levels",
            json::MAX_DEPTH
        );
        serde_json::from_str::<IgnoredAny>(document).context("it is not valid JSON")?;
        let messages = json::field(document, "messages").unwrap_or_default();
        ensure!(messages.starts_with('['), "it has no list of `messages`");

        let mut request = Self {
            body: json::with_bytes_of(&self.to_document(), document).into(),
            betas: Vec::new(),
            version: None,
            ..self.clone()
        };
        request.take_headers_from_body(catalog);

        for fault in request.make_valid(self, catalog) {
            request.note_fault(&fault);
        }
        Ok(request)
    }

    /// Mends what the changes since `captured` have broken, and returns what it could not.
    ///
    /// A fault that the request had before stays, since the API may well have accepted it.
    fn make_valid(&mut self, captured: &Self, catalog: &Catalog) -> Vec<Finding> {
        self.notes.retain(|note| !note.starts_with(MAY_REJECT));
        let is_changed = self.body != captured.body;
        self.repeats_a_rejection &= !is_changed && self.betas == captured.betas;

        // The rules would also make these valid, but only by leaving out what can be kept.
        let model = catalog.get(&self.model());
        if let Some(model) = model.filter(|model| is_changed && model.has_known_settings()) {
            self.suit_thinking(captured, model);
            if self.model() != captured.model() {
                self.suit_model(model);
            }
        }

        let adapted = check::adapt(catalog, &captured.body, &self.body, &self.betas);
        self.body = adapted.body.into();
        for fixed in &adapted.fixed {
            self.note(explain(fixed));
        }
        for fault in &adapted.old_faults {
            self.note_fault(fault);
        }

        if is_changed {
            self.drop_thinking_edit_if_unusable(model);
        }
        let has_same_prefix = self.has_preamble_of(captured) && self.has_history_of(captured);
        if !has_same_prefix || captured.drops_stale_thinking() {
            self.unbind_thinking(model);
        }
        if !self.repeats_a_rejection {
            for beta in check::missing_betas(catalog, &self.body, &self.betas) {
                self.add_beta(&beta);
                self.note(format!("added the beta {beta}"));
            }
        }
        if let Some(model) = model.filter(|model| model.retired) {
            self.note(format!(
                "{MAY_REJECT}: {} is retired (choose another model)",
                model.name
            ));
        }
        self.note_masking();
        adapted.new_faults
    }

    fn note_fault(&mut self, fault: &Finding) {
        self.note(format!("{MAY_REJECT}: {}", explain(fault)));
    }

    /// Another spelling of the same model is no change.
    fn set_model(&mut self, model: &str, catalog: &Catalog) {
        let old = self.model();
        if !(old.starts_with(model) && catalog.same_model(&old, model)) {
            self.set("model", &json::quote(model));
        }
    }

    fn set_effort(&mut self, effort: Option<Effort>) {
        let effort = effort.map(|effort| json::encode(&effort));
        self.set_inner("output_config", "effort", effort.as_deref());
        self.set_effort_of_messages(effort.as_deref());
    }

    /// A system message can set the effort too, and would outrank the request's.
    fn set_effort_of_messages(&mut self, effort: Option<&str>) {
        if !self
            .field("messages")
            .is_some_and(|messages| messages.contains("output_config"))
        {
            return;
        }

        self.edit_list("messages", |message| {
            let config = json::field(message, "output_config").unwrap_or_default();
            if json::field(config, "effort").is_none() {
                return Some(message.to_owned());
            }

            let config = with_optional(config, "effort", effort);
            if config != "{}" {
                return Some(json::with_field(message, "output_config", &config));
            }
            let content = json::field(message, "content").unwrap_or("[]");
            let has_content = content != "\"\"" && !content_blocks(content).is_empty();
            has_content.then(|| json::without_field(message, "output_config"))
        });
    }

    /// The new prompt is cached if the old one was.
    fn set_system(&mut self, text: Option<&str>) {
        let Some(text) = text else {
            self.remove("system");
            return;
        };

        let old = self.list("system");
        let breakpoint = old
            .iter()
            .rev()
            .find_map(|block| json::field(block, "cache_control"));
        let system = match breakpoint {
            Some(control) => json::array([json::with_field(
                &text_block(text),
                "cache_control",
                control,
            )]),
            None => json::quote(text),
        };
        self.set("system", &system);
    }

    /// Leaves out the fields that only the former model took.
    fn suit_model(&mut self, model: &Model) {
        let mut untaken = Vec::new();
        if model.fast.is_none() && self.field("speed") == Some("\"fast\"") {
            untaken.push("speed");
        }
        if model.us_routing.is_none() {
            untaken.push("inference_geo");
        }
        // Under the newer API version even the default temperature is rejected.
        if !model.thinking.contains(&ThinkingType::Enabled) {
            untaken.extend(["temperature", "top_p", "top_k"]);
        }

        for name in untaken {
            if self.field(name).is_some() {
                self.remove(name);
                self.note(format!(
                    "{} takes no `{name}`, so that is left out",
                    model.name
                ));
            }
        }
        if model.efforts.is_empty() {
            self.set_effort_of_messages(None);
        }
    }
}

fn explain(finding: &Finding) -> String {
    format!("{} ({})", finding.cause, finding.remedy)
}
