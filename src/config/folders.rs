//! Where things are kept. Nothing is ever read from the working folder, which may be a stranger's.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

/// Below the desktop app's own folder, Cowork keeps each task's logs here.
const COWORK: &str = "local-agent-mode-sessions";

/// The folders that counsel reads and writes.
#[derive(Clone, Debug, Default)]
pub struct Folders {
    pub config: PathBuf,
    pub conversations: PathBuf,
    /// Where Claude Code's logs may be, those of the desktop app included.
    pub claude_code: Vec<PathBuf>,
}

impl Folders {
    pub fn find() -> Result<Self, etcetera::HomeDirError> {
        let base = etcetera::choose_base_strategy()?;

        let mut claude_code = Vec::new();
        for folder in claude_code_homes(&base) {
            claude_code.push(folder.join("projects"));
        }
        for folder in desktop_app_homes(&base) {
            claude_code.push(folder.join(COWORK));
        }

        let config = named_folder("XDG_CONFIG_HOME").unwrap_or(base.config_dir());
        let data = named_folder("XDG_DATA_HOME").unwrap_or(base.data_dir());
        Ok(Self {
            config: config.join("counsel"),
            conversations: data.join("counsel").join("conversations"),
            claude_code,
        })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn themes(&self) -> PathBuf {
        self.config.join("themes")
    }

    /// Where counsel notes which exports it has written.
    pub fn exports(&self) -> PathBuf {
        self.conversations.with_file_name("exports")
    }

    /// The database of every log that counsel has seen.
    pub fn history(&self) -> PathBuf {
        self.conversations.with_file_name("history.sqlite")
    }

    /// Where the requests that tasks name are kept.
    pub fn requests(&self) -> PathBuf {
        self.conversations.with_file_name("requests")
    }

    /// Every folder that holds conversations, counsel's own first.
    pub fn with_conversations(&self) -> Vec<PathBuf> {
        let all = std::iter::once(&self.conversations).chain(&self.claude_code);
        all.filter(|folder| folder.is_dir()).cloned().collect()
    }
}

/// `etcetera` reads these variables everywhere but on Windows.
fn named_folder(variable: &str) -> Option<PathBuf> {
    let folder = PathBuf::from(std::env::var_os(variable)?);
    folder.is_absolute().then_some(folder)
}

fn claude_code_homes(base: &impl BaseStrategy) -> Vec<PathBuf> {
    match std::env::var("CLAUDE_CONFIG_DIR") {
        Ok(folders) if !folders.is_empty() => folders
            .split(',')
            .map(|folder| folder.trim().into())
            .collect(),
        _ => vec![
            base.home_dir().join(".claude"),
            base.config_dir().join("claude"),
        ],
    }
}

/// On Windows the config folder is `%APPDATA%`, and the Store's build has a copy of that of its own.
fn desktop_app_homes(base: &impl BaseStrategy) -> Vec<PathBuf> {
    let mut homes = vec![
        base.home_dir().join("Library/Application Support/Claude"),
        base.config_dir().join("Claude"),
    ];
    if let Some(local) = std::env::var_os("LOCALAPPDATA") {
        homes.extend(
            store_packages(Path::new(&local))
                .map(|package| package.join("LocalCache/Roaming/Claude")),
        );
    }
    homes
}

fn store_packages(local_app_data: &Path) -> impl Iterator<Item = PathBuf> {
    let packages = local_app_data
        .join("Packages")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    let own = packages.filter(|package| {
        package
            .file_name()
            .as_encoded_bytes()
            .starts_with(b"Claude_")
    });
    own.map(|package| package.path())
}

pub fn expand_home(path: &str) -> PathBuf {
    match path.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => path.into(),
    }
}
