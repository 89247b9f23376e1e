//! Getting text to the clipboard: the desktop's, or the terminal's through OSC 52.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use anyhow::{Context, Result, ensure};
use base64::Engine;

use super::passthrough;
use crate::api::endpoint::variable;
use crate::config::Clipboard;
use crate::platform;

/// The hidden subcommand that keeps serving what was copied.
pub const OWNER_COMMAND: &str = "hold-clipboard";
/// This is 100,000 bytes of base64, which is the most that common terminals take.
const MAX_OSC52_BYTES: usize = 74_994;

/// The way that copied text took.
#[derive(Debug, PartialEq)]
pub enum Route {
    System,
    Tmux,
    /// These bytes are still to be written to the terminal.
    Osc52(String),
}

impl Route {
    /// OSC 52 has no acknowledgement, so that route only says "sent".
    pub fn describe(&self, what: &str) -> String {
        match self {
            Self::System => format!("Copied {what} to the system clipboard"),
            Self::Tmux => {
                format!("Copied {what} to tmux's buffer, and sent it on with OSC 52 (unconfirmed)")
            }
            Self::Osc52(_) => {
                format!("Sent {what} to the terminal's clipboard with OSC 52 (unconfirmed)")
            }
        }
    }
}

pub fn copy(text: &str, setting: Clipboard) -> Result<Route> {
    match setting {
        Clipboard::System => {
            ensure!(
                has_desktop(),
                "there is no display, and so no system clipboard"
            );
            by_system(text).context("the system clipboard failed")
        }
        Clipboard::Auto if has_desktop() && !is_remote() => {
            by_system(text).or_else(|_| by_terminal(text))
        }
        Clipboard::Auto | Clipboard::Osc52 => by_terminal(text),
    }
}

fn is_set(name: &str) -> bool {
    variable(name).is_some()
}

pub(super) fn has_desktop() -> bool {
    !platform::clipboard_needs_owner() || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

fn is_remote() -> bool {
    is_set("SSH_CONNECTION") || is_set("SSH_TTY")
}

fn by_system(text: &str) -> Result<Route> {
    if platform::clipboard_needs_owner() {
        start_owner(text)?;
    } else {
        set_system_clipboard(text)?;
    }
    Ok(Route::System)
}

fn set_system_clipboard(text: &str) -> Result<arboard::Clipboard, arboard::Error> {
    let mut clipboard = arboard::Clipboard::new()?;
    clipboard.set_text(text)?;
    Ok(clipboard)
}

/// On X11 and Wayland the text dies with its owner, so a process of its own holds it until the next copy.
fn start_owner(text: &str) -> Result<()> {
    let mut command = platform::child(std::env::current_exe()?);
    command
        .arg(OWNER_COMMAND)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .current_dir("/");
    platform::detach(&mut command);

    let mut owner = command.spawn()?;
    feed(&mut owner, text)?;

    let mut answer = String::new();
    if let Some(output) = owner.stdout.take() {
        BufReader::new(output).read_line(&mut answer)?;
    }
    std::thread::spawn(move || owner.wait());

    ensure!(answer == "\n", "{}", answer.trim());
    Ok(())
}

/// The owner process. It answers with an empty line, or with what went wrong.
pub fn hold() -> io::Result<()> {
    let text = io::read_to_string(io::stdin())?;
    let clipboard = set_system_clipboard(&text);

    match &clipboard {
        Ok(_) => writeln!(io::stdout())?,
        Err(error) => writeln!(io::stdout(), "{error}")?,
    }

    #[cfg(all(unix, not(target_os = "macos")))]
    if let Ok(mut clipboard) = clipboard {
        let _ = arboard::SetExtLinux::wait(clipboard.set()).text(text);
    }
    Ok(())
}

/// Writes `text` to a child's input, and closes that.
fn feed(child: &mut Child, text: &str) -> io::Result<()> {
    match child.stdin.take() {
        Some(mut input) => input.write_all(text.as_bytes()),
        None => Ok(()),
    }
}

fn by_terminal(text: &str) -> Result<Route> {
    ensure!(
        text.len() <= MAX_OSC52_BYTES,
        "it is too large for OSC 52, and a terminal would cut it short"
    );
    if is_set("TMUX") && load_into_tmux(text).is_ok() {
        return Ok(Route::Tmux);
    }
    ensure!(
        !matches!(variable("TERM").as_deref(), Some("linux" | "dumb")),
        "this terminal has no clipboard"
    );

    let encoded = base64::engine::general_purpose::STANDARD.encode(text);
    Ok(Route::Osc52(passthrough::osc(&format!("52;c;{encoded}"))))
}

/// With `-w`, tmux itself passes the text on to the terminal, which by default it lets no program do.
fn load_into_tmux(text: &str) -> Result<()> {
    let mut tmux = platform::child("tmux")
        .args(["load-buffer", "-w", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;

    let written = feed(&mut tmux, text);
    ensure!(tmux.wait()?.success(), "tmux did not take the text");
    Ok(written?)
}
