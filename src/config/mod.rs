//! Settings, the config file and folders.

mod folders;
mod settings;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use strum::VariantArray;

pub use folders::{Folders, expand_home};
pub use settings::{
    Advisor, BuiltInTool, Clipboard, Guidance, LEAST_ADVISOR_TOKENS, Setting, Settings,
};

use crate::catalog::Catalog;

pub const TEMPLATE: &str = include_str!("../../assets/config.toml");

/// What settings refer to, and what no conversation changes.
#[derive(Debug)]
pub struct Resources {
    pub catalog: Catalog,
    pub tools: BTreeMap<String, UserTool>,
    pub tool_timeout: Duration,
    /// How long a stream may stay silent. Pings count as speech.
    pub stall_timeout: Duration,
    pub folders: Folders,
}

#[derive(Debug)]
pub struct Config {
    pub settings: Settings,
    pub resources: Resources,
    pub key_command: Option<Command>,
    /// Action names and the keys that replace their defaults.
    pub keys: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UserTool {
    pub description: String,
    /// A JSON schema, as a table or as a string of JSON.
    pub schema: Option<toml::Value>,
    pub command: Command,
}

/// A program and its arguments. No shell ever sees it.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Words")]
pub struct Command {
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a string or a list of strings")]
enum Words {
    One(String),
    Many(Vec<String>),
}

impl TryFrom<Words> for Command {
    type Error = &'static str;

    fn try_from(words: Words) -> Result<Self, Self::Error> {
        let words = match words {
            Words::One(line) => {
                shlex::split(&line).ok_or("a quote in the command is not closed")?
            }
            Words::Many(words) => words,
        };
        let (program, arguments) = words.split_first().ok_or("the command is empty")?;
        Ok(Self {
            program: expand_home(program),
            arguments: arguments.to_vec(),
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct BadConfig {
    path: PathBuf,
    problem: String,
}

impl Resources {
    pub fn tool_names(&self) -> Vec<String> {
        BuiltInTool::VARIANTS
            .iter()
            .map(ToString::to_string)
            .chain(self.tools.keys().cloned())
            .collect()
    }
}

impl UserTool {
    pub fn input_schema(&self) -> Result<serde_json::Value, String> {
        let schema = match &self.schema {
            None => Ok(serde_json::json!({ "type": "object" })),
            Some(toml::Value::String(json)) => serde_json::from_str(json),
            Some(table) => serde_json::to_value(table),
        };
        let schema = schema.map_err(|error| error.to_string())?;
        if schema["type"] == "object" {
            Ok(schema)
        } else {
            Err("its `type` must be \"object\"".into())
        }
    }
}

impl Config {
    pub fn load(folders: Folders) -> Result<Self, BadConfig> {
        let path = folders.config_file();
        let parsed = match read_text(&path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.to_string()),
            text => Self::parse(&text.unwrap_or_default(), folders),
        };
        parsed.map_err(|problem| BadConfig { path, problem })
    }

    pub fn parse(text: &str, folders: Folders) -> Result<Self, String> {
        let mut table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            // The error's own display quotes the line, which may hold a key that was put there by mistake.
            let line = error
                .span()
                .map_or(1, |span| text[..span.start].split('\n').count());
            format!("line {line}: {}", error.message())
        })?;
        let seconds = |value: Option<f64>, default| {
            Duration::try_from_secs_f64(value.unwrap_or(default))
                .map_err(|_| "a time-out is a number of seconds")
        };
        let resources = Resources {
            catalog: Catalog::with_overrides(take(&mut table, "models")?.unwrap_or_default())
                .map_err(|error| error.to_string())?,
            tools: take(&mut table, "tools")?.unwrap_or_default(),
            tool_timeout: seconds(take(&mut table, "tool-timeout")?, 120.0)?,
            stall_timeout: seconds(take(&mut table, "stall-timeout")?, 300.0)?,
            folders,
        };
        for (name, tool) in &resources.tools {
            let is_legal = (1..=64).contains(&name.len())
                && name
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
            if !is_legal || name == "advisor" || name.parse::<BuiltInTool>().is_ok() {
                return Err(format!(
                    "[tools.{name}] needs a name of its own, made of letters, digits, `_` and `-`"
                ));
            }
            tool.input_schema()
                .map_err(|problem| format!("in the schema of [tools.{name}]: {problem}"))?;
        }
        let keys: BTreeMap<String, Words> = take(&mut table, "keys")?.unwrap_or_default();
        let keys = keys.into_iter().map(|(action, keys)| match keys {
            Words::One(key) => (action, vec![key]),
            Words::Many(keys) => (action, keys),
        });
        let (key_command, mut settings) = (take(&mut table, "key-command")?, Settings::default());
        for (key, value) in table {
            let setting = key
                .parse()
                .map_err(|_| format!("unknown key `{key}`; `counsel config` lists the keys"))?;
            let mut value = as_typed(&value);
            if let Some(file) = value
                .strip_prefix('@')
                .filter(|_| setting == Setting::System)
            {
                value = format!(
                    "@{}",
                    resources.folders.config.join(expand_home(file)).display()
                );
            }
            settings
                .enter(setting, &value, &resources)
                .map_err(|refused| refused.to_string())?;
        }
        Ok(Self {
            settings,
            resources,
            key_command,
            keys: keys.collect(),
        })
    }
}

fn take<T: for<'a> Deserialize<'a>>(
    table: &mut toml::Table,
    key: &str,
) -> Result<Option<T>, String> {
    table
        .remove(key)
        .map(T::deserialize)
        .transpose()
        .map_err(|error| {
            format!(
                "in `{key}`: {}",
                error.to_string().trim().replace('\n', " ")
            )
        })
}

fn as_typed(value: &toml::Value) -> String {
    match value {
        toml::Value::String(text) => text.clone(),
        toml::Value::Boolean(on) => if *on { "on" } else { "off" }.into(),
        toml::Value::Array(items) => items.iter().map(as_typed).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

/// Text as people save it: any byte order mark is obeyed, and lines end in `\n`.
pub fn decode_text(bytes: &[u8]) -> io::Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.replace("\r\n", "\n")),
        _ => Err(io::Error::new(
            io::ErrorKind::InvalidData,
            "it is not UTF-8 or UTF-16 text; save it as UTF-8",
        )),
    }
}

pub fn read_text(path: &Path) -> io::Result<String> {
    decode_text(&read_bounded(std::fs::File::open(path)?)?)
}

/// No request can hold more than 128 MB, so nothing larger is worth reading.
pub fn read_bounded(source: impl io::Read) -> io::Result<Vec<u8>> {
    const LIMIT: u64 = 128 << 20;
    let mut bytes = Vec::new();
    io::Read::read_to_end(&mut source.take(LIMIT), &mut bytes)?;
    if bytes.len() as u64 == LIMIT {
        Err(io::Error::other("it is larger than the limit of 128 MB"))
    } else {
        Ok(bytes)
    }
}
