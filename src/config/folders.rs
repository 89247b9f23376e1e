//! Where things are kept. Nothing is ever read from the working folder, which may be a stranger's.

use std::path::PathBuf;

use etcetera::BaseStrategy;

#[derive(Clone, Debug, Default)]
pub struct Folders {
    pub config: PathBuf,
    pub conversations: PathBuf,
    /// The folders of Claude Code's logs.
    pub claude_code: Vec<PathBuf>,
}

impl Folders {
    pub fn find() -> Result<Self, etcetera::HomeDirError> {
        let base = etcetera::choose_base_strategy()?;
        let claude_code = match std::env::var("CLAUDE_CONFIG_DIR") {
            Ok(folders) if !folders.is_empty() => folders
                .split(',')
                .map(|folder| folder.trim().into())
                .collect(),
            _ => vec![
                base.home_dir().join(".claude"),
                base.config_dir().join("claude"),
            ],
        };
        Ok(Self {
            config: base.config_dir().join("counsel"),
            conversations: base.data_dir().join("counsel").join("conversations"),
            claude_code: claude_code
                .into_iter()
                .map(|folder: PathBuf| folder.join("projects"))
                .collect(),
        })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn themes(&self) -> PathBuf {
        self.config.join("themes")
    }

    /// Every folder that holds conversations, counsel's own first.
    pub fn with_conversations(&self) -> Vec<PathBuf> {
        std::iter::once(&self.conversations)
            .chain(&self.claude_code)
            .filter(|folder| folder.is_dir())
            .cloned()
            .collect()
    }
}

pub fn expand_home(path: &str) -> PathBuf {
    path.strip_prefix("~/")
        .zip(std::env::home_dir())
        .map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}
