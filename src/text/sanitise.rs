//! Makes outside text inert. Every path to a terminal goes through here.

use std::borrow::Cow;

use unicode_width::UnicodeWidthChar;

/// Unicode has a picture for each ASCII control, in the same order, from here on.
const CONTROL_PICTURES: u32 = 0x2400;

/// Letters and symbols that are drawn as empty space: a Braille blank, and the Hangul fillers.
const BLANK_GLYPHS: [char; 4] = ['\u{2800}', '\u{3164}', '\u{115f}', '\u{ffa0}'];

/// Text for a stream or a file. Tabs and line breaks stay.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_suspect = |byte| may_start_active(byte) & (byte != b'\t') & (byte != b'\n');
    if !has_byte(text, is_suspect) {
        return text.into();
    }
    neutralise(text, "\t", "\n").into()
}

/// Text for one line of a screen.
pub fn inert_line(text: &str) -> Cow<'_, str> {
    if !has_byte(text, may_start_active) {
        return text.into();
    }
    neutralise(text, "    ", " ").into()
}

/// The same JSON value, spelled so that it is safe on a terminal.
pub fn inert_json(json: &str) -> Cow<'_, str> {
    // JSON has escaped the ASCII controls already. The others start with one of these bytes.
    let may_need_escapes = memchr::memchr3(0x7f, 0xc2, 0xe2, json.as_bytes()).is_some();
    if !may_need_escapes || !json.contains(needs_json_escape) {
        return json.into();
    }

    let mut out = String::with_capacity(json.len());
    for c in json.chars() {
        if needs_json_escape(c) {
            out.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            out.push(c);
        }
    }
    out.into()
}

/// For a command that someone is about to approve: nothing in it may be invisible or look like a
/// space.
pub fn reveal(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) {
            push_visible(&mut out, c);
        } else {
            out.push(c);
        }
    }
    out
}

/// The most cells that a character can take in the result of [`inert_line`].
pub(super) fn widest_form(c: char) -> usize {
    match c {
        '\t' => 4,
        '\0'..='~' => 1,
        c if is_active(c) => "<U+0000>".len(),
        // A mark of no width can still widen the character before it.
        c => c.width().unwrap_or(1).max(1),
    }
}

/// Controls, and the characters that reorder or break the text around them.
fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

fn needs_json_escape(c: char) -> bool {
    c > '~' && is_active(c)
}

fn is_hidden(c: char) -> bool {
    if c == ' ' || c == '\n' {
        return false;
    }
    is_active(c) || c.is_whitespace() || c.width() == Some(0) || BLANK_GLYPHS.contains(&c)
}

/// Every active character starts with one of these bytes.
#[inline]
fn may_start_active(byte: u8) -> bool {
    (byte < 0x20) | matches!(byte, 0x7f | 0xc2 | 0xe2)
}

fn has_byte(text: &str, is_wanted: impl Fn(u8) -> bool) -> bool {
    // With no branch and no early exit, the compiler checks many bytes at once.
    let mut found = false;
    for byte in text.bytes() {
        found |= is_wanted(byte);
    }
    found
}

/// Spells out each active character, but puts `tab` and `newline` for those two.
fn neutralise(text: &str, tab: &str, newline: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((at, c)) = rest.char_indices().find(|&(_, c)| is_active(c)) {
        out.push_str(&rest[..at]);

        // Command output is full of colour codes, and they say nothing.
        if let Some(after) = strip_color_code(&rest[at..]) {
            rest = after;
            continue;
        }

        rest = &rest[at + c.len_utf8()..];
        match c {
            '\t' => out.push_str(tab),
            '\n' => out.push_str(newline),
            '\r' if rest.is_empty() || rest.starts_with('\n') => {}
            _ => push_visible(&mut out, c),
        }
    }
    out.push_str(rest);
    out
}

/// What follows the colour or erase-line code at the start of `text`, if there is one.
fn strip_color_code(text: &str) -> Option<&str> {
    text.strip_prefix("\x1b[")?
        .trim_start_matches(|c: char| c.is_ascii_digit() || c == ';')
        .strip_prefix(['m', 'K'])
}

fn push_visible(out: &mut String, c: char) {
    let code = u32::from(c);
    match char::from_u32(CONTROL_PICTURES + code) {
        Some(picture) if c < ' ' => out.push(picture),
        _ => out.push_str(&format!("<U+{code:04X}>")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_become_text() {
        assert_eq!(
            inert("a\x1b]0;T\x07 \x1b[31mred\x1b[0m\r\n\u{9b}2J\u{202e}\tb\rc"),
            "a␛]0;T␇ red\n<U+009B>2J<U+202E>\tb␍c"
        );
        assert_eq!(inert_line("a\tb\nc"), "a    b c");
        assert_eq!(inert_json("\"é\u{9b}\""), "\"é\\u009b\"");
    }

    #[test]
    fn nothing_hides_in_a_revealed_command() {
        assert_eq!(
            reveal("ls\u{200b}\u{a0}-l\x1b[8m\r\n"),
            "ls<U+200B><U+00A0>-l␛[8m␍\n"
        );
    }
}
