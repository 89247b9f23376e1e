//! Getting an operating system command to the terminal, through tmux or GNU screen if need be.

use crate::api::endpoint::variable;

/// GNU screen prints the rest of a string that overflows its buffer, which may be as small as 256 bytes.
const SCREEN_CHUNK: usize = 200;

/// The bytes to write. `command` must hold no control character.
pub fn osc(command: &str) -> String {
    let plain = format!("\x1b]{command}\x1b\\");

    if variable("TMUX").is_some() {
        // Depending on its options, tmux takes either the plain sequence or one wrapped for passing through.
        let escaped = plain.replace('\x1b', "\x1b\x1b");
        format!("{plain}\x1bPtmux;{escaped}\x1b\\")
    } else if variable("STY").is_some() {
        through_screen(command)
    } else {
        plain
    }
}

/// GNU screen passes on what is inside a device control string. The sequence ends with a bell,
/// since the usual terminator would end the string around it.
fn through_screen(command: &str) -> String {
    // It would also take some bytes of other characters for that terminator.
    let command = command.replace(|character: char| !character.is_ascii(), "?");
    let sequence = format!("\x1b]{command}\x07");

    let mut wrapped = String::new();
    for start in (0..sequence.len()).step_by(SCREEN_CHUNK) {
        let end = sequence.len().min(start + SCREEN_CHUNK);
        wrapped += &format!("\x1bP{}\x1b\\", &sequence[start..end]);
    }
    wrapped
}
