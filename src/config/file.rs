//! Reading `config.toml`.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::mcp::{self, McpServer};
use super::resources::OneOrMany;
use super::values::is_absent;
use super::{
    Assignment, BuiltInTool, Credentials, Folders, History, INHERITED, Profile, Resources, Setting,
    Settings, SignIn, UserTool, expand_home, read_text,
};
use crate::catalog::Catalog;
use crate::platform;

/// A config in which every line is commented out.
pub const TEMPLATE: &str = include_str!("../../assets/config.toml");

const DEFAULT_TOOL_TIMEOUT: Duration = Duration::from_secs(120);
const DEFAULT_STALL_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_TOOL_NAME_BYTES: usize = 64;

/// All that the config file says, with defaults for the rest.
#[derive(Debug)]
pub struct Config {
    pub settings: Settings,
    pub resources: Resources,
    /// Action names and the keys that replace their defaults.
    pub keys: BTreeMap<String, Vec<String>>,
}

/// What is wrong with the config file.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem:#}", path.display())]
pub struct BadConfig {
    path: PathBuf,
    problem: anyhow::Error,
}

impl Config {
    /// A missing file is an empty one.
    pub fn load(folders: Folders) -> Result<Self, BadConfig> {
        let path = folders.config_file();
        let parsed = match read_text(&path) {
            Ok(text) => Self::parse(&text, folders),
            Err(error) if error.kind() == ErrorKind::NotFound => Self::parse("", folders),
            Err(error) => Err(error.into()),
        };
        parsed.map_err(|problem| BadConfig { path, problem })
    }

    pub fn parse(text: &str, folders: Folders) -> Result<Self> {
        let mut table = parse_table(text)?;
        let mut resources = take_resources(&mut table, folders)?;
        resources.profiles = take_profiles(&mut table, &resources)?;
        let keys = take_keys(&mut table)?;
        let settings = read_settings(table, &resources)?;

        Ok(Self {
            settings,
            resources,
            keys,
        })
    }
}

fn parse_table(text: &str) -> Result<Table> {
    // The error's own display quotes the line, which may hold a key that was put there by mistake.
    text.parse().map_err(|error: toml::de::Error| {
        let start = error.span().map_or(0, |span| span.start);
        let line = text[..start].split('\n').count();
        anyhow!("line {line}: {}", error.message())
    })
}

/// Removes a key from the table, and reads its value.
pub(super) fn take<T: DeserializeOwned>(table: &mut Table, key: &str) -> Result<Option<T>> {
    let Some(value) = table.remove(key) else {
        return Ok(None);
    };

    T::deserialize(value).map(Some).map_err(|error| {
        let problem = error.to_string().trim().replace('\n', " ");
        anyhow!("in `{key}`: {problem}")
    })
}

fn take_resources(table: &mut Table, folders: Folders) -> Result<Resources> {
    let catalog = Catalog::with_overrides(take(table, "models")?.unwrap_or_default())?;

    let tools: BTreeMap<String, UserTool> = take(table, "tools")?.unwrap_or_default();
    for (name, tool) in &tools {
        check_tool(name, tool)?;
    }

    Ok(Resources {
        catalog,
        servers: take_servers(table, &tools)?,
        tools,
        tool_timeout: take_timeout(table, "tool-timeout", DEFAULT_TOOL_TIMEOUT)?,
        stall_timeout: take_timeout(table, "stall-timeout", DEFAULT_STALL_TIMEOUT)?,
        profiles: BTreeMap::new(),
        history: take_history(table)?,
        folders,
        sign_in: SignIn::take(table)?,
        credentials: Credentials::default(),
    })
}

fn take_history(table: &mut Table) -> Result<History> {
    match table.remove("history").as_ref().map(as_typed).as_deref() {
        None | Some("on") => Ok(History::On),
        Some("off") => Ok(History::Off),
        Some(_) => Err(anyhow!("`history` is \"on\" or \"off\"")),
    }
}

fn take_timeout(table: &mut Table, key: &str, default: Duration) -> Result<Duration> {
    let Some(seconds) = take(table, key)? else {
        return Ok(default);
    };
    Duration::try_from_secs_f64(seconds).map_err(|_| anyhow!("a time-out is a number of seconds"))
}

fn take_servers(
    table: &mut Table,
    tools: &BTreeMap<String, UserTool>,
) -> Result<BTreeMap<String, McpServer>> {
    let servers: BTreeMap<String, McpServer> = take(table, "mcp")?.unwrap_or_default();

    for (name, server) in &servers {
        check_tool_name("mcp", name)?;
        mcp::check_server_name(name, tools.keys())?;
        if let Some(variable) = &server.token_variable {
            platform::withhold(variable);
        }
    }
    Ok(servers)
}

/// `table` is the one that the name is a key of.
fn check_tool_name(table: &str, name: &str) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let is_well_formed =
        (1..=MAX_TOOL_NAME_BYTES).contains(&name.len()) && name.chars().all(is_allowed);
    let is_taken = name == "advisor" || name == INHERITED || name.parse::<BuiltInTool>().is_ok();
    ensure!(
        is_well_formed && !is_taken,
        "[{table}.{name}] needs a name of its own, made of letters, digits, `_` and `-`"
    );
    Ok(())
}

fn check_tool(name: &str, tool: &UserTool) -> Result<()> {
    check_tool_name("tools", name)?;
    tool.input_schema()
        .with_context(|| format!("in the schema of [tools.{name}]"))?;
    Ok(())
}

fn take_keys(table: &mut Table) -> Result<BTreeMap<String, Vec<String>>> {
    let written: BTreeMap<String, OneOrMany> = take(table, "keys")?.unwrap_or_default();

    let mut bindings = BTreeMap::new();
    for (action, keys) in written {
        let keys = match keys {
            OneOrMany::One(key) => vec![key],
            OneOrMany::Many(keys) => keys,
        };
        bindings.insert(action, keys);
    }
    Ok(bindings)
}

fn take_profiles(table: &mut Table, resources: &Resources) -> Result<BTreeMap<String, Profile>> {
    let written: BTreeMap<String, Table> = take(table, "profiles")?.unwrap_or_default();

    let mut profiles = BTreeMap::new();
    for (name, table) in written {
        let profile = read_profile(&name, table, resources)
            .with_context(|| format!("in [profiles.{name}]"))?;
        profiles.insert(name, profile);
    }
    Ok(profiles)
}

fn read_profile(name: &str, mut table: Table, resources: &Resources) -> Result<Profile> {
    let is_allowed = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    ensure!(
        name.chars().all(is_allowed) && !is_absent(name),
        "a profile's name is made of letters, digits, `_` and `-`, and is not off, none or default"
    );

    let sign_in = SignIn::take_from_profile(&mut table)?;

    let mut trial = Settings::default();
    let mut assignments = Vec::new();
    for (key, value) in table {
        let setting = key.parse().map_err(|_| {
            anyhow!(
                "`{key}` is no setting, and a profile holds only those and a way to sign in; \
                 `counsel config` lists them, and other keys go above the first table"
            )
        })?;

        let value = typed_value(setting, &value, &resources.folders);
        // A profile's system prompt is read when the profile is used.
        if setting != Setting::System {
            trial.enter(setting, &value, resources)?;
        }
        assignments.push(Assignment { setting, value });
    }
    Ok(Profile {
        assignments,
        sign_in,
    })
}

/// Every key that is left in the table must be a setting.
fn read_settings(table: Table, resources: &Resources) -> Result<Settings> {
    let mut settings = Settings::default();
    for (key, value) in table {
        let setting = key
            .parse()
            .map_err(|_| anyhow!("unknown key `{key}`; `counsel config` lists the keys"))?;

        let value = typed_value(setting, &value, &resources.folders);
        settings.enter(setting, &value, resources)?;
    }
    Ok(settings)
}

fn typed_value(setting: Setting, value: &Value, folders: &Folders) -> String {
    let value = as_typed(value);
    if setting == Setting::System
        && let Some(file) = value.strip_prefix('@')
    {
        // The file lies beside the config, not in the working folder.
        let path = folders.config.join(expand_home(file));
        return format!("@{}", path.display());
    }
    value
}

/// A value as it would be given to a flag.
fn as_typed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Boolean(true) => "on".to_owned(),
        Value::Boolean(false) => "off".to_owned(),
        Value::Array(items) => Vec::from_iter(items.iter().map(as_typed)).join(","),
        other => other.to_string(),
    }
}
