//! What every subcommand starts from: the config, and the flags that outrank it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};

use super::flags::Flags;
use crate::api::Backend;
use crate::chat::Connector;
use crate::chat::resume::{self, Journaling, Resumed};
use crate::config::{Assignment, Config, Folders, Resources, Setting, Settings};
use crate::tui::keys::Keymap;

/// The config, read and checked, with the settings that were given as flags.
pub struct Context {
    pub resources: Arc<Resources>,
    pub keymap: Keymap,
    pub connector: Connector,
    configured: Settings,
    /// It outranks both the config and a resumed conversation's settings.
    profile: Option<String>,
    /// They outrank the profile too.
    flags: Vec<Assignment>,
}

/// What a chat starts from.
pub struct ChatBasis {
    pub resumed: Resumed,
    /// The config's or the resumed conversation's, with the flags applied.
    pub settings: Settings,
}

impl Context {
    pub fn load<O>(flags: Flags<O>) -> Result<Self> {
        let folders = Folders::find()?;
        let path = folders.config_file();
        let mut config = Config::load(folders)?;
        if let Some(profile) = &flags.profile {
            config.resources.sign_in_as(profile);
        }

        let keymap = Keymap::new(&config.keys)
            .map_err(anyhow::Error::msg)
            .with_context(|| format!("{}: in [keys]", path.display()))?;

        Ok(Self {
            resources: config.resources.into(),
            keymap,
            connector: Connector::default(),
            configured: config.settings,
            profile: flags.profile,
            flags: flags.assignments,
        })
    }

    /// Adds the flags that follow the subcommand. Their profile is known from the start.
    pub fn with_flags<O>(mut self, flags: Flags<O>) -> Self {
        self.flags.extend(flags.assignments);
        self
    }

    /// The settings of a new conversation.
    pub fn settings(&self) -> Result<Settings> {
        self.apply_flags(self.configured.clone())
    }

    /// As [`Self::settings`], for a captured request, whose pair is not the config's.
    pub fn unchecked_settings(&self) -> Result<Settings> {
        self.enter_flags(self.configured.clone())
    }

    /// The settings that were given as flags, or by the profile that a flag names.
    pub fn flagged_settings(&self) -> Vec<Setting> {
        let profile = self
            .profile
            .as_ref()
            .and_then(|name| self.resources.profiles.get(name));
        let of_profile = profile.into_iter().flat_map(|profile| &profile.assignments);
        of_profile
            .chain(&self.flags)
            .map(|flag| flag.setting)
            .collect()
    }

    fn apply_flags(&self, settings: Settings) -> Result<Settings> {
        let settings = self.enter_flags(settings)?;
        settings.check_pair(&self.resources.catalog)?;
        Ok(settings)
    }

    fn enter_flags(&self, mut settings: Settings) -> Result<Settings> {
        if let Some(profile) = &self.profile {
            settings.use_profile(profile, &self.resources)?;
        }
        for flag in &self.flags {
            settings.enter(flag.setting, &flag.value, &self.resources)?;
        }
        Ok(settings)
    }

    /// Runs the config's command, if that is where the credential comes from.
    pub fn connect(&mut self) -> Result<Backend> {
        self.connector.connect(&self.resources)
    }

    /// For a command that has no demo.
    pub fn live_backend(&mut self) -> Result<Backend> {
        let backend = self.connect()?;
        ensure!(
            !backend.is_demo(),
            "there is no key: set ANTHROPIC_API_KEY, put `key-command` or `token-command` in the config, or name a local server in ANTHROPIC_BASE_URL or `base-url`. `counsel demo` needs neither"
        );
        Ok(backend)
    }

    /// A new conversation or a resumed one, with the settings to go on under.
    ///
    /// `resume` is the flag of that name, which may come without its file.
    pub fn conversation(
        &self,
        resume: Option<Option<PathBuf>>,
        journaling: Journaling,
    ) -> Result<ChatBasis> {
        let mut settings = self.configured.clone();
        let resumed = match resume {
            Some(path) => {
                let resumed = self.resume(path, journaling)?;
                settings = resume::settings_of(&resumed.transcript, &settings, &self.resources);
                resumed
            }
            None => Resumed {
                transcript: resume::new_transcript(&self.resources, journaling),
                note: None,
            },
        };

        let settings = self.apply_flags(settings)?;
        settings.check_budget(&self.resources.catalog)?;
        Ok(ChatBasis { resumed, settings })
    }

    fn resume(&self, path: Option<PathBuf>, journaling: Journaling) -> Result<Resumed> {
        let path = path
            .or_else(|| resume::latest_chat(&self.resources))
            .context("there is no chat to resume yet; run `counsel` to start one")?;
        resume::resume(&path, &self.resources, journaling)
            .with_context(|| path.display().to_string())
    }
}
