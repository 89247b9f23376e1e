//! Keeping a captured request's thinking as near to what it was as the model allows.

use super::CapturedRequest;
use super::request::edited_list;
use crate::api::MIN_THINKING_BUDGET;
use crate::catalog::{Effort, Model, Thinking, ThinkingType};
use crate::json;
use crate::model::Kind;

const DROP_STALE_BLOCKS: &str = r#"{"prefix_mismatch_behavior":"drop_block"}"#;

fn is_off(kind: ThinkingType) -> bool {
    matches!(kind, ThinkingType::Disabled | ThinkingType::BetweenTools)
}

impl CapturedRequest {
    fn thinking_type(&self) -> Option<ThinkingType> {
        serde_json::from_str(json::field(self.field("thinking")?, "type")?).ok()
    }

    pub(super) fn is_thinking_off(&self) -> bool {
        self.thinking_type().is_some_and(is_off)
    }

    fn effort(&self) -> Option<Effort> {
        self.inner_text("output_config", "effort")?.parse().ok()
    }

    /// [`Self::suit_thinking`] then finds the type that means this to the model.
    pub(super) fn set_thinking(&mut self, choice: Option<Thinking>) {
        match choice {
            None => self.remove("thinking"),
            Some(Thinking::Off) if self.is_thinking_off() => {}
            Some(Thinking::Off) => self.set_thinking_type(ThinkingType::Disabled),
            Some(display) => {
                if self.thinking_type().is_none_or(is_off) {
                    self.set_thinking_type(ThinkingType::Adaptive);
                }
                self.set_inner(
                    "thinking",
                    "display",
                    Some(&json::quote(&display.to_string())),
                );
            }
        }
    }

    /// The type `enabled` still needs its budget after this.
    fn set_thinking_type(&mut self, kind: ThinkingType) {
        if is_off(kind) {
            self.set("thinking", &json::object([("type", json::encode(&kind))]));
            return;
        }

        self.set_inner("thinking", "type", Some(&json::encode(&kind)));
        self.set_inner("thinking", "budget_tokens", None);
    }

    /// Thinking stays on or off, under the type that this model has for that.
    pub(super) fn suit_thinking(&mut self, captured: &Self, model: &Model) {
        let Some(kind) = self.thinking_type() else {
            return;
        };
        let name = &model.name;

        if is_off(kind) {
            let effort = self
                .effort()
                .filter(|effort| model.efforts.contains(effort));
            match model.thinking_off(effort) {
                Some(_) if model.thinking.contains(&kind) => {}
                Some(off) => {
                    self.set_thinking_type(off);
                    self.note(format!("{name} turns thinking off with the type `{off}`"));
                }
                None => {
                    self.set_thinking_type(model.thinking_on());
                    self.note(format!("{name} cannot turn thinking off here, so it is on"));
                }
            }
            return;
        }

        let max_tokens = self
            .max_tokens()
            .map(|asked| asked.min(model.max_output.unwrap_or(asked)));
        let has_less_room = max_tokens < captured.max_tokens();
        let budget_is_too_high = has_less_room && self.thinking_budget() >= max_tokens;
        if model.thinking.contains(&kind) && !budget_is_too_high {
            return;
        }

        let on = if model.thinking.contains(&kind) {
            kind
        } else {
            model.thinking_on()
        };
        let choice = self.inner_text("tool_choice", "type");
        let forces_a_tool = matches!(choice.as_deref(), Some("tool" | "any"));
        if on == ThinkingType::Enabled && (forces_a_tool || max_tokens <= Some(MIN_THINKING_BUDGET))
        {
            self.remove("thinking");
            self.note(format!(
                "{name} cannot think with this `max_tokens` and `tool_choice`, so thinking is off"
            ));
            return;
        }

        self.set_thinking_type(on);
        let Some(max_tokens) = max_tokens.filter(|_| on == ThinkingType::Enabled) else {
            self.note(format!("{name} thinks with the type `{on}`"));
            return;
        };
        let budget = (max_tokens / 2).max(MIN_THINKING_BUDGET);
        self.set_inner("thinking", "budget_tokens", Some(&budget.to_string()));
        self.note(format!(
            "{name} thinks within a budget, which is set to {budget} tokens"
        ));
    }

    fn thinking_budget(&self) -> Option<u32> {
        json::field(self.field("thinking")?, "budget_tokens")?
            .parse()
            .ok()
    }

    /// The edit that clears old thinking is rejected in a request that does not think.
    pub(super) fn drop_thinking_edit_if_unusable(&mut self, model: Option<&Model>) {
        let is_off_unless_asked =
            model.is_some_and(|model| model.thinking.contains(&ThinkingType::Enabled));
        if !self.thinking_type().map_or(is_off_unless_asked, is_off) {
            return;
        }

        let management = self.field("context_management").unwrap_or_default();
        let edits = json::field(management, "edits").unwrap_or_default();
        let kept = edited_list(edits, |edit| {
            let kind = json::text_field(edit, "type").unwrap_or_default();
            (!kind.starts_with("clear_thinking")).then(|| edit.to_owned())
        });
        if let Some(kept) = kept {
            let kept = (kept != "[]").then_some(kept.as_str());
            self.set_inner("context_management", "edits", kept);
            self.note("with thinking off, the edit that clears it is left out");
        }
    }

    /// Whether the API is asked to drop thinking that is bound to another request.
    pub(super) fn drops_stale_thinking(&self) -> bool {
        let binding = json::field(self.field("thinking").unwrap_or_default(), "block_binding");
        binding.is_some_and(|binding| binding.contains("drop_block"))
    }

    /// Deals with earlier thinking, which some models bind to all that came before it.
    pub(super) fn unbind_thinking(&mut self, model: Option<&Model>) {
        let is_bound = model.is_some_and(|model| model.binds_thinking);
        if !is_bound
            || self.drops_stale_thinking()
            || !self.has_block(|block| block.kind == Kind::Thinking)
        {
            return;
        }

        if self.is_thinking_off() {
            self.leave_out(|block| block.kind == Kind::Thinking);
            self.note("earlier thinking is bound to the request as it was, so it is left out");
            return;
        }

        // Every model that binds its thinking thinks adaptively by default.
        if self.thinking_type().is_none() {
            self.set_thinking_type(ThinkingType::Adaptive);
        }
        self.set_inner("thinking", "block_binding", Some(DROP_STALE_BLOCKS));
        self.note(
            "earlier thinking is bound to the request as it was, so the API is asked to drop it",
        );
    }
}
