//! Making the current settings the defaults, by editing the config in place.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use strum::VariantArray;
use toml_edit::{DocumentMut, Item, Value};

use super::text::TextFile;
use super::values::join;
use super::{BuiltInTool, Config, Folders, INHERITED, Setting, Settings, list_items};

/// What a save did. It displays as a message for the user.
#[derive(Debug)]
pub struct SavedDefaults {
    path: PathBuf,
    written: Vec<Setting>,
    /// What was not saved, each with the reason.
    left_out: Vec<String>,
}

/// Writes each setting that differs from the config's. Nothing else in the file changes.
///
/// `holds_credential` judges each value before it is written.
pub fn save_defaults(
    settings: &Settings,
    folders: &Folders,
    holds_credential: impl Fn(&str) -> bool,
) -> Result<SavedDefaults> {
    let mut saved = SavedDefaults {
        path: folders.config_file(),
        written: Vec::new(),
        left_out: Vec::new(),
    };
    saved
        .save(settings, folders, holds_credential)
        .with_context(|| format!("{} is unchanged", saved.path.display()))?;
    Ok(saved)
}

impl SavedDefaults {
    fn save(
        &mut self,
        settings: &Settings,
        folders: &Folders,
        holds_credential: impl Fn(&str) -> bool,
    ) -> Result<()> {
        // The file may have been edited since counsel started.
        let mut file = TextFile::open(&self.path)?;
        let mut config = Config::parse(&file.text, folders.clone())?;
        let wanted = self.fit_to_save(settings, &config.settings);

        // The advisor is first, because it decides which model the name of a family stands for.
        for &setting in [Setting::Advisor].iter().chain(Setting::VARIANTS) {
            if agree(&wanted, &config.settings, setting) {
                continue;
            }

            let value = wanted.typed(setting);
            if holds_credential(&value) {
                self.leave_out(format!("`{setting}`, which holds a credential"));
                continue;
            }
            config.settings.enter(setting, &value, &config.resources)?;
            file.text = with_value(&file.text, setting, &value)?;
            self.written.push(setting);
        }

        if !self.written.is_empty() {
            // A config that cannot be read would stop every command.
            Config::parse(&file.text, folders.clone())?;
            file.save()?;
        }
        Ok(())
    }

    /// The settings without what belongs to this conversation, or would let every later one run a program.
    fn fit_to_save(&mut self, settings: &Settings, defaults: &Settings) -> Settings {
        let mut wanted = settings.clone();

        if settings.system.is_some() && settings.system == settings.inherited.system_text() {
            wanted.system = defaults.system.clone();
            self.leave_out("the system prompt, which came with this conversation".to_owned());
        }

        wanted.tools.clear();
        for name in &settings.tools {
            if name.parse().is_ok_and(BuiltInTool::runs_on_the_server) || defaults.offers_tool(name)
            {
                wanted.tools.push(name.clone());
            } else if name == INHERITED {
                self.leave_out("the tools that came with this conversation".to_owned());
            } else {
                self.leave_out(format!(
                    "`{name}`, which is a local tool (add it to `tool` yourself)"
                ));
            }
        }
        wanted
    }

    fn leave_out(&mut self, what: String) {
        if !self.left_out.contains(&what) {
            self.left_out.push(what);
        }
    }

    /// Whether the defaults are now the settings that were given.
    pub fn is_complete(&self) -> bool {
        self.left_out.is_empty()
    }
}

impl fmt::Display for SavedDefaults {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let path = self.path.display();
        if self.written.is_empty() {
            write!(formatter, "Nothing new to save in {path}")?;
        } else {
            let names = join(&self.written, ", ");
            write!(formatter, "Saved {names} to {path}")?;
        }

        if !self.is_complete() {
            write!(formatter, " · not saved: {}", self.left_out.join("; "))?;
        }
        Ok(())
    }
}

fn agree(one: &Settings, other: &Settings, setting: Setting) -> bool {
    // As text, 2.5 would differ from 2.50.
    if setting == Setting::Budget {
        return one.budget == other.budget;
    }
    one.get(setting) == other.get(setting)
}

/// The config with one top-level key set.
fn with_value(config: &str, setting: Setting, value: &str) -> Result<String> {
    let key: &str = setting.into();
    let mut document = with_place_for(key, config)?;
    let mut value = to_toml(setting, value);

    // A comment at the end of the line belongs to the value.
    if let Some(old) = document.get(key).and_then(Item::as_value) {
        *value.decor_mut() = old.decor().clone();
    }
    document[key] = Item::Value(value);
    Ok(document.to_string())
}

/// Gives a new key its line: below its commented-out example, or else at the end of a file that has no
/// tables. `toml_edit` would put it above the comments that the file opens with.
fn with_place_for(key: &str, config: &str) -> Result<DocumentMut> {
    let document: DocumentMut = config.parse()?;
    if document.contains_key(key) {
        return Ok(document);
    }

    let mut places = Vec::new();
    let mut line_end = 0;
    for line in config.split_inclusive('\n') {
        line_end += line.len();
        if line.starts_with(&format!("# {key} = ")) {
            places.push(line_end);
        }
    }
    places.push(config.len());

    for place in places {
        let (before, after) = config.split_at(place);
        let is_new_line = before.is_empty() || before.ends_with('\n');
        let line_break = if is_new_line { "" } else { "\n" };

        // The place may turn out to be inside a table or a long string.
        let trial = format!("{before}{line_break}{key} = 0\n{after}");
        if let Ok(trial) = trial.parse::<DocumentMut>()
            && trial.contains_key(key)
        {
            return Ok(trial);
        }
    }
    Ok(document)
}

/// A value in the form that a person would give it.
fn to_toml(setting: Setting, value: &str) -> Value {
    if setting.is_list() {
        return list_items(value).collect();
    }

    let is_text = matches!(
        setting,
        Setting::Model | Setting::Advisor | Setting::System | Setting::Theme
    );
    match value.parse::<Value>() {
        Ok(number) if !is_text && (number.is_integer() || number.is_float()) => number,
        Ok(_) | Err(_) => value.into(),
    }
}
