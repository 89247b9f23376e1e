//! The paths that a terminal types when files are dropped on it.
//!
//! | Spelling | Terminals |
//! |---|---|
//! | `'/a b/c'` | GNOME Terminal, Konsole, VS Code |
//! | `/a\ b/c` | Terminal.app, iTerm2, WezTerm, Ghostty |
//! | `/a b/c`, one on each line or after a space | kitty, Alacritty |
//! | `file:///a%20b/c` | Any that passes on a file manager's list |
//! | `"C:\a b\c"` | Windows Terminal |

use std::path::PathBuf;

use reqwest::Url;

use crate::config;

const URL_START: &str = "file://";

/// Whether a text starts as an absolute path does, in any of the spellings.
pub fn starts_like_a_path(text: &str) -> bool {
    let text = text.strip_prefix(['\'', '"']).unwrap_or(text);
    let has_drive = cfg!(windows) && text.get(1..3) == Some(":\\");
    has_drive
        || ["/", "~/", URL_START]
            .iter()
            .any(|start| text.starts_with(start))
}

/// The files that a text names, if it is nothing but their paths.
pub fn files_in(text: &str) -> Option<Vec<PathBuf>> {
    let readings = [
        text.lines().map(String::from).collect(),
        shell_words(text),
        split_before_roots(text),
    ];

    for words in readings {
        let file = |word: &String| path_of(word).filter(|path| path.is_file());
        let files: Option<Vec<_>> = words.iter().map(file).collect();
        if !words.is_empty() && files.is_some() {
            return files;
        }
    }
    None
}

/// The file that `/attach` names: as a mention, a plain path or a dropped one.
pub fn path_to_attach(argument: &str) -> PathBuf {
    let is_escaped = argument.starts_with('\'') || (cfg!(unix) && argument.contains('\\'));
    let spelling = match shell_words(argument).as_slice() {
        [word] if is_escaped => word.clone(),
        _ => argument
            .trim_start_matches('@')
            .trim_matches('"')
            .to_owned(),
    };
    path_of(&spelling).unwrap_or_else(|| spelling.into())
}

fn shell_words(text: &str) -> Vec<String> {
    if cfg!(windows) {
        return shlex::split(&text.replace('\\', "/")).unwrap_or_default();
    }
    shlex::split(text).unwrap_or_default()
}

fn split_before_roots(text: &str) -> Vec<String> {
    let lines = text.replace(" /", "\n/");
    lines.lines().map(String::from).collect()
}

/// `None` unless the word is an absolute path on this machine.
fn path_of(word: &str) -> Option<PathBuf> {
    let path = if word.starts_with(URL_START) {
        Url::parse(word).ok()?.to_file_path().ok()?
    } else {
        config::expand_home(word)
    };

    // On Windows, merely looking at such a path signs in to the server that it names.
    let is_remote = matches!(
        path.as_os_str().as_encoded_bytes(),
        [b'/' | b'\\', b'/' | b'\\', ..]
    );
    (path.is_absolute() && !is_remote).then_some(path)
}
