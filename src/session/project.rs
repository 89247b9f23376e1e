//! Choosing a project by its name or its folder.

use std::convert::Infallible;
use std::path::Path;
use std::str::FromStr;

use crate::config::expand_home;

/// Logs may come from another system, so either may part a path.
const SEPARATORS: [char; 2] = ['/', '\\'];

/// The value of `--project`, and of Home's `project:`.
#[derive(Clone, Debug)]
pub enum ProjectFilter {
    /// The last parts of a project's folder, such as `api` or `work/api`.
    Name(String),
    /// A folder, and every project below it.
    Folder(String),
}

impl FromStr for ProjectFilter {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self::new(text))
    }
}

impl ProjectFilter {
    pub fn new(text: &str) -> Self {
        let path = expand_home(text);
        let is_relative_path = path.starts_with(".") || path.starts_with("..");

        let folder = if is_relative_path {
            dunce::canonicalize(&path).unwrap_or(path)
        } else {
            path
        };
        let shown = folder.to_string_lossy();
        let trimmed = shown.trim_end_matches(SEPARATORS).to_owned();

        if Path::new(&*shown).has_root() {
            Self::Folder(trimmed)
        } else {
            Self::Name(trimmed)
        }
    }

    /// What to type for this folder without the projects below it: its path as a name.
    pub fn text_for(folder: &str) -> &str {
        match folder.split_once(SEPARATORS) {
            Some((_, below_the_root)) if below_the_root.contains(SEPARATORS) => below_the_root,
            _ => folder,
        }
    }

    pub fn matches(&self, project: Option<&str>) -> bool {
        let Some(project) = project else {
            return false;
        };
        let project = project.trim_end_matches(SEPARATORS);

        match self {
            Self::Name(name) => project
                .strip_suffix(name.as_str())
                .is_some_and(|before| before.is_empty() || before.ends_with(SEPARATORS)),
            Self::Folder(folder) => project
                .strip_prefix(folder.as_str())
                .is_some_and(|after| after.is_empty() || after.starts_with(SEPARATORS)),
        }
    }
}

/// The last part of a project's folder.
pub fn project_name(folder: &str) -> &str {
    let mut parts = folder.rsplit(SEPARATORS);
    parts.find(|part| !part.is_empty()).unwrap_or(folder)
}
