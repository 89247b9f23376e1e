//! Settings that reach beyond one component: the screen's, profiles, and the defaults.

use anyhow::Result;

use super::App;
use crate::tui::component::{Outcome, Request};
use crate::tui::jobs::take_result;
use crate::tui::preferences::{self, Extent};

impl App {
    pub(super) fn use_profile(&mut self, name: &str) -> Result<()> {
        let (parts, context) = self.split();
        let chat = parts.layers.require_chat(context.keymap)?.chat();
        parts.changing_preferences = Some(preferences::use_profile(name, &chat.settings, &context));
        Ok(())
    }

    pub(super) fn save_defaults(&mut self) -> Result<()> {
        let (parts, context) = self.split();
        let chat = parts.layers.require_chat(context.keymap)?.chat();
        parts.saving_defaults = Some(preferences::save_defaults(&chat.settings, &context));
        Ok(())
    }

    pub(super) fn poll_preferences(&mut self) -> Outcome {
        let (parts, context) = self.split();
        let Some(changed) = take_result(&mut parts.changing_preferences) else {
            return Ok(None);
        };
        let changed = changed?;

        let request = match changed.extent {
            Extent::One(setting) => {
                let value = changed.settings.get(setting);
                Some(Request::Say(format!("{setting} → {value}")))
            }
            Extent::Profile => {
                let chat = parts.layers.require_chat(context.keymap)?.chat_mut();
                chat.change_profile(context.session, changed.settings.clone(), context.now)?;
                None
            }
        };

        self.settings = self.settings.on_screen(&changed.settings);
        self.appearance.theme = changed.theme;
        Ok(request)
    }

    pub(super) fn poll_saved_defaults(&mut self) -> Outcome {
        let Some(saved) = take_result(&mut self.parts.saving_defaults) else {
            return Ok(None);
        };
        let saved = saved?;

        if saved.is_complete() {
            self.parts.layers.say(&saved.to_string());
        } else {
            self.parts.layers.warn(&saved.to_string());
        }
        Ok(None)
    }
}
