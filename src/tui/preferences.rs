//! Changing the settings of the screen itself: the theme, the clipboard and the mouse.

use anyhow::Result;

use super::component::Context;
use super::jobs::JobHandle;
use crate::config::{Inherited, Setting, Settings};
use crate::text::theme::Theme;

/// New settings, with their theme read.
pub struct Changed {
    pub settings: Settings,
    pub theme: Theme,
    /// What to tell the user.
    pub report: String,
}

/// Starts the change. With no value, the mouse is turned on or off.
pub fn change(
    setting: Setting,
    value: &str,
    context: &Context,
) -> Result<JobHandle<Result<Changed>>> {
    let resources = &context.session.resources;
    let value = match value {
        "" if context.settings.mouse => "off",
        "" => "on",
        value => value,
    };

    let mut settings = context.settings.clone();
    settings.enter(setting, value, resources)?;

    let appearance = context.appearance.clone();
    let folder = resources.folders.themes();
    Ok(context.jobs.start(move || {
        Ok(Changed {
            theme: appearance.read_theme(&settings.theme, &folder)?,
            report: format!("{setting} → {}", settings.get(setting)),
            settings,
        })
    }))
}

/// A chat's settings with the screen's own, for the next chat to start from. Those of another
/// program's request stay with that conversation.
pub fn carried_over(chat: &Settings, screen: &Settings) -> Settings {
    if *chat.inherited != Inherited::default() {
        return screen.clone();
    }

    Settings {
        theme: screen.theme.clone(),
        clipboard: screen.clipboard,
        mouse: screen.mouse,
        ..chat.clone()
    }
}
