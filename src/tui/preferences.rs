//! Changing the settings of the screen itself, switching profiles, and saving the defaults.

use anyhow::Result;

use super::component::Context;
use super::jobs::JobHandle;
use crate::chat::resume::known_secrets;
use crate::config::{self, Inherited, SavedDefaults, Setting, Settings};
use crate::model::secrets::MASK;
use crate::text::theme::Theme;

/// How Anthropic's keys and tokens begin, the ones that counsel has not been given too.
const KEY_PREFIX: &str = "sk-ant-";

/// New settings, with their theme read.
pub struct Changed {
    pub settings: Settings,
    pub theme: Theme,
    pub extent: Extent,
}

/// Which of the new settings are to be taken up.
pub enum Extent {
    /// One of the screen's.
    One(Setting),
    /// All of them, the chat's too.
    Profile,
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
            extent: Extent::One(setting),
            settings,
        })
    }))
}

/// Starts to apply a profile to a chat's settings and the screen's.
pub fn use_profile(name: &str, chat: &Settings, context: &Context) -> JobHandle<Result<Changed>> {
    let mut settings = chat.on_screen(context.settings);
    let resources = context.session.resources.clone();
    let appearance = context.appearance.clone();
    let name = name.to_owned();

    context.jobs.start(move || {
        if name.is_empty() {
            // With any profile to choose from, a menu would have asked for the name.
            resources.profile(&name)?;
        }
        settings.use_profile(&name, &resources)?;

        Ok(Changed {
            theme: appearance.read_theme(&settings.theme, &resources.folders.themes())?,
            extent: Extent::Profile,
            settings,
        })
    })
}

/// Starts to write a chat's settings and the screen's to the config.
pub fn save_defaults(chat: &Settings, context: &Context) -> JobHandle<Result<SavedDefaults>> {
    let settings = chat.on_screen(context.settings);
    let resources = context.session.resources.clone();
    let mut secrets = context.session.transcript.secrets().clone();

    context.jobs.start(move || {
        secrets.merge(&known_secrets(&resources));
        let holds_credential = |value: &str| {
            let masked = secrets.mask_fragments(&secrets.mask(value));
            masked.contains(MASK) || masked.contains(KEY_PREFIX)
        };
        config::save_defaults(&settings, &resources.folders, holds_credential)
    })
}

/// A chat's settings with the screen's own, for the next chat to start from. Those of another
/// program's request stay with that conversation.
pub fn carried_over(chat: &Settings, screen: &Settings) -> Settings {
    if *chat.inherited != Inherited::default() {
        return screen.clone();
    }

    chat.on_screen(screen)
}
