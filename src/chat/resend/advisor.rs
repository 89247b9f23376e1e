//! Adding, changing and removing the advisor of a captured request.

use anyhow::Result;

use super::CapturedRequest;
use super::caching::with_lifetime;
use super::request::{caching_of, with_optional};
use crate::api::AdvisorTool;
use crate::catalog::{Caching, Catalog, Pairing};
use crate::config::{Setting, Settings};
use crate::json;

/// The settings that are fields of the advisor's entry, beside its model.
const OPTIONS: [Setting; 3] = [
    Setting::AdvisorCache,
    Setting::AdvisorMaxUses,
    Setting::AdvisorMaxTokens,
];

fn is_advisor(tool: &str) -> bool {
    json::text_field(tool, "type").is_some_and(|kind| kind.starts_with("advisor_"))
}

impl CapturedRequest {
    /// The advisor's entry in `tools`.
    pub fn advisor(&self) -> Option<AdvisorTool> {
        let tools = self.list("tools");
        let position = tools.iter().position(|tool| is_advisor(tool))?;
        let tool = tools[position];
        let count = |name| json::field(tool, name)?.parse().ok();

        Some(AdvisorTool {
            model: json::text_field(tool, "model")
                .unwrap_or_default()
                .into_owned(),
            max_uses: count("max_uses"),
            max_tokens: count("max_tokens"),
            caching: caching_of(json::field(tool, "caching")),
            position,
        })
    }

    /// Every entry in `tools` but the advisor's.
    pub(super) fn other_tools(&self) -> impl Iterator<Item = &str> {
        self.list("tools")
            .into_iter()
            .filter(|tool| !is_advisor(tool))
    }

    /// The executor must have been set before.
    pub(super) fn set_advisor(
        &mut self,
        settings: &Settings,
        asked: &[Setting],
        catalog: &Catalog,
    ) -> Result<()> {
        if asked.contains(&Setting::Advisor) {
            let pair = Settings {
                model: self.model().into_owned(),
                advisor: settings.advisor.clone(),
                ..Settings::default()
            };
            pair.check_pair(catalog)?;

            match pair.advisor_model(catalog) {
                Some(model) => self.attach_advisor(model, catalog),
                None => self.remove_advisor(),
            }
        } else if asked.contains(&Setting::Model) {
            self.suit_advisor(catalog);
        }

        for option in OPTIONS.into_iter().filter(|option| asked.contains(option)) {
            if self.advisor().is_none() {
                self.note(format!(
                    "there is no advisor, so `{option}` changes nothing"
                ));
            }
            self.edit_advisor(|tool| with_option(tool, option, settings));
        }
        Ok(())
    }

    /// Replaces an advisor that the executor does not take, or is not likely to.
    fn suit_advisor(&mut self, catalog: &Catalog) {
        let Some(advisor) = self.advisor() else {
            return;
        };
        let executor = self.model().into_owned();
        let offered = catalog.advisors_for(&executor);

        let suits = match catalog.pairing(&executor, &advisor.model) {
            Pairing::Valid => true,
            Pairing::Invalid => false,
            Pairing::Unknown => {
                let has_no_documented_pairs = catalog
                    .get(&executor)
                    .is_some_and(|model| model.rank.is_none());
                let is_offered = offered
                    .iter()
                    .any(|model| catalog.same_model(&model.name, &advisor.model));
                !has_no_documented_pairs || offered.is_empty() || is_offered
            }
        };
        if suits {
            return;
        }

        let problem = format!(
            "{} is no advisor for {}",
            catalog.short(&advisor.model),
            catalog.short(&executor)
        );
        let usual = Settings {
            model: executor,
            ..Settings::default()
        }
        .usual_advisor(catalog);
        match usual {
            Some(usual) => {
                self.note(format!(
                    "{problem}, so {} takes its place",
                    catalog.short(&usual)
                ));
                self.attach_advisor(usual, catalog);
            }
            None => {
                self.note(format!("{problem}, which takes none"));
                self.remove_advisor();
            }
        }
    }

    fn edit_advisor(&mut self, edit: impl Fn(&str) -> String) {
        self.edit_list("tools", |tool| {
            Some(if is_advisor(tool) {
                edit(tool)
            } else {
                tool.to_owned()
            })
        });
    }

    /// A new entry goes last, where it leaves the cache of the other tools alone.
    fn attach_advisor(&mut self, model: String, catalog: &Catalog) {
        if self.advisor().is_some() {
            self.edit_advisor(|tool| json::with_field(tool, "model", &json::quote(&model)));
            return;
        }

        let tool = AdvisorTool {
            model,
            max_uses: None,
            max_tokens: None,
            caching: Caching::Off,
            position: self.list("tools").len(),
        };
        self.push_to_list("tools", &tool.to_json(catalog));
    }

    fn remove_advisor(&mut self) {
        if self.advisor().is_none() {
            return;
        }

        self.edit_list("tools", |tool| (!is_advisor(tool)).then(|| tool.to_owned()));
        let has_no_tools = self.list("tools").is_empty();
        if has_no_tools {
            self.remove("tools");
        }

        let forces_it = self.inner_text("tool_choice", "name").as_deref() == Some("advisor");
        if forces_it || (has_no_tools && self.field("tool_choice").is_some()) {
            self.remove("tool_choice");
            self.note("`tool_choice` is left out with the advisor");
        }
        self.drop_pending_consultation();
    }
}

fn with_option(tool: &str, option: Setting, settings: &Settings) -> String {
    let with_count = |name, count: Option<u32>| {
        with_optional(tool, name, count.map(|count| count.to_string()).as_deref())
    };

    match option {
        Setting::AdvisorMaxUses => with_count("max_uses", settings.advisor_max_uses),
        Setting::AdvisorMaxTokens => with_count("max_tokens", settings.advisor_max_tokens),
        _ => with_lifetime(tool, "caching", settings.advisor_cache),
    }
}
