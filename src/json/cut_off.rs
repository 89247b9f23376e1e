//! Making valid JSON of text that stops in the middle.

use std::collections::VecDeque;

use super::read::is_object;
use super::structure::{MAX_DEPTH, structure};
use super::surrogates::fix_surrogates;

/// A key without its value spoils the last place to cut, and the comma before it the one before.
const CUTS_TO_TRY: usize = 3;
/// A surrogate pair, the longest thing that a cut can split.
const MAX_ESCAPE_BYTES: usize = r"\ud83d\ude00".len();

/// A place where the text could end, and the brackets that are open there.
struct Cut {
    end: usize,
    closers: String,
}

/// What can be kept of an object that was cut off: its finished values, closed properly.
pub fn close_cut_off(partial: &str) -> Option<String> {
    for cut in last_cuts(partial)?.iter().rev() {
        let mut closed = partial[..cut.end].to_owned();
        closed.extend(cut.closers.chars().rev());

        if is_object(&closed) {
            return Some(closed);
        }
    }
    None
}

/// `None` if the text nests too deep.
fn last_cuts(partial: &str) -> Option<VecDeque<Cut>> {
    let mut closers = String::new();
    let mut cuts = VecDeque::new();

    for (at, byte) in structure(partial) {
        match byte {
            b'[' => closers.push(']'),
            b'{' => closers.push('}'),
            b']' | b'}' => {
                closers.pop();
            }
            b'"' | b',' => {}
            _ => continue,
        }
        if closers.len() > MAX_DEPTH {
            return None;
        }

        if cuts.len() == CUTS_TO_TRY {
            cuts.pop_front();
        }
        cuts.push_back(Cut {
            end: if byte == b',' { at } else { at + 1 },
            closers: closers.clone(),
        });
    }
    Some(cuts)
}

/// Ends JSON that was cut inside a string with a quote, dropping an escape that the cut may have split.
pub fn close_string(partial: &str) -> String {
    let tail = partial.floor_char_boundary(partial.len().saturating_sub(MAX_ESCAPE_BYTES));
    let kept = match partial[tail..].find('\\') {
        Some(escape) => partial[..tail + escape].trim_end_matches('\\'),
        None => partial,
    };

    fix_surrogates(&format!("{kept}\"")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_off_object_keeps_what_was_finished() {
        for (partial, closed) in [
            (r#"{"a": "x", "b": ["y", "z"#, r#"{"a": "x", "b": ["y"]}"#),
            (r#"{"a": "x", "b""#, r#"{"a": "x"}"#),
            (r#"{"a": "x\"#, "{}"),
        ] {
            assert_eq!(close_cut_off(partial).as_deref(), Some(closed));
        }
    }
}
