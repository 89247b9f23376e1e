//! Getting text to the clipboard: the desktop's, or the terminal's through OSC 52.

use std::io::{self, BufRead, BufReader, Write};
use std::process::Stdio;

use crossterm::Command;
use crossterm::clipboard::CopyToClipboard;

use crate::api::endpoint::variable;
use crate::config::Clipboard;
use crate::platform;

/// The hidden subcommand that keeps serving what was copied.
pub const OWNER_COMMAND: &str = "hold-clipboard";
/// This is 100,000 bytes of base64, which is the most that common terminals take.
const LARGEST_OSC52: usize = 74_994;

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

pub fn copy(text: &str, setting: Clipboard) -> Result<Route, String> {
    let is_remote = variable("SSH_CONNECTION")
        .or_else(|| variable("SSH_TTY"))
        .is_some();
    let has_desktop = !platform::clipboard_needs_owner()
        || variable("DISPLAY")
            .or_else(|| variable("WAYLAND_DISPLAY"))
            .is_some();
    match setting {
        Clipboard::System if !has_desktop => {
            Err("there is no display, and so no system clipboard".into())
        }
        Clipboard::System => {
            by_system(text).map_err(|error| format!("the system clipboard failed: {error}"))
        }
        Clipboard::Auto if has_desktop && !is_remote => {
            by_system(text).or_else(|_| by_terminal(text))
        }
        _ => by_terminal(text),
    }
}

fn by_system(text: &str) -> io::Result<Route> {
    if !platform::clipboard_needs_owner() {
        return arboard::Clipboard::new()
            .and_then(|mut clipboard| clipboard.set_text(text))
            .map(|()| Route::System)
            .map_err(io::Error::other);
    }
    // On X11 and Wayland the text dies with its owner, so a process of its own holds it until the next copy.
    let mut command = platform::child(std::env::current_exe()?);
    command
        .arg(OWNER_COMMAND)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .current_dir("/");
    platform::detach(&mut command);
    let (mut owner, mut answer) = (command.spawn()?, String::new());
    owner
        .stdin
        .take()
        .map(|mut input| input.write_all(text.as_bytes()))
        .transpose()?;
    owner
        .stdout
        .take()
        .map(|output| BufReader::new(output).read_line(&mut answer))
        .transpose()?;
    std::thread::spawn(move || owner.wait());
    if answer == "\n" {
        Ok(Route::System)
    } else {
        Err(io::Error::other(answer.trim().to_owned()))
    }
}

/// The other end of [`by_system`]. It answers with an empty line, or with what went wrong.
pub fn hold() -> io::Result<()> {
    let text = io::read_to_string(io::stdin())?;
    let held = arboard::Clipboard::new()
        .and_then(|mut clipboard| clipboard.set_text(&text).map(|()| clipboard));
    writeln!(
        io::stdout(),
        "{}",
        held.as_ref()
            .err()
            .map(ToString::to_string)
            .unwrap_or_default()
    )?;
    #[cfg(all(unix, not(target_os = "macos")))]
    let _ = held.and_then(|mut clipboard| arboard::SetExtLinux::wait(clipboard.set()).text(text));
    Ok(())
}

fn by_terminal(text: &str) -> Result<Route, String> {
    let is_in_tmux = variable("TMUX").is_some();
    let fits = text.len() <= LARGEST_OSC52;
    if is_in_tmux && fits && into_tmux(text).unwrap_or(false) {
        return Ok(Route::Tmux);
    }
    if !fits {
        return Err("it is too large for OSC 52, and a terminal would cut it short".into());
    }
    if matches!(variable("TERM").as_deref(), Some("linux" | "dumb")) {
        return Err("this terminal has no clipboard".into());
    }
    let mut sequence = String::new();
    CopyToClipboard::to_clipboard_from(text)
        .write_ansi(&mut sequence)
        .map_err(|error| error.to_string())?;
    // Depending on its options, tmux takes either the plain sequence or one wrapped for passing through.
    Ok(Route::Osc52(if is_in_tmux {
        format!(
            "{sequence}\x1bPtmux;{}\x1b\\",
            sequence.replace('\x1b', "\x1b\x1b")
        )
    } else {
        sequence
    }))
}

/// With `-w`, tmux itself passes the text on to the terminal, which by default it lets no program do.
fn into_tmux(text: &str) -> io::Result<bool> {
    let mut tmux = platform::child("tmux")
        .args(["load-buffer", "-w", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let written = tmux
        .stdin
        .take()
        .map(|mut input| input.write_all(text.as_bytes()))
        .transpose();
    Ok(tmux.wait()?.success() && written.is_ok())
}
