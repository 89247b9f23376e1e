//! Makes outside text inert. Every path to a terminal goes through here.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_width::UnicodeWidthChar;

/// Controls, and the characters that reorder or break the text around them.
fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

fn push_visible(out: &mut String, c: char) {
    match c {
        '\0'..='\x1f' => out.extend(char::from_u32(0x2400 + c as u32)),
        _ => write!(out, "<U+{:04X}>", c as u32).unwrap_or_default(),
    }
}

/// The length of the colour code at the start of `text`. Command output is full of them, and they say nothing.
fn colour_code(text: &str) -> Option<usize> {
    let parameters = text.strip_prefix("\x1b[")?;
    let end = parameters
        .bytes()
        .position(|byte| !byte.is_ascii_digit() && byte != b';')?;
    matches!(parameters.as_bytes()[end], b'm' | b'K').then_some(end + 3)
}

fn neutralise<'a>(text: &'a str, tab: &str, newline: &str) -> Cow<'a, str> {
    // Every active character starts with one of these bytes.
    if !text.bytes().fold(false, |found, byte| {
        found | (byte < 0x20) | matches!(byte, 0x7f | 0xc2 | 0xe2)
    }) {
        return text.into();
    }
    let (mut out, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((at, c)) = rest.char_indices().find(|(_, c)| is_active(*c)) {
        out.push_str(&rest[..at]);
        let code = colour_code(&rest[at..]);
        rest = &rest[at + code.unwrap_or(c.len_utf8())..];
        match c {
            _ if code.is_some() => {}
            '\t' => out.push_str(tab),
            '\n' => out.push_str(newline),
            '\r' if rest.is_empty() || rest.starts_with('\n') => {}
            _ => push_visible(&mut out, c),
        }
    }
    (out + rest).into()
}

/// Text for a stream or a file. Tabs and line breaks stay.
pub fn inert(text: &str) -> Cow<'_, str> {
    neutralise(text, "\t", "\n")
}

/// Text for one line of a screen.
pub fn inert_line(text: &str) -> Cow<'_, str> {
    neutralise(text, "    ", " ")
}

/// The same JSON value, spelled so that it is safe on a terminal.
pub fn inert_json(json: &str) -> Cow<'_, str> {
    let needs_escape = |c: char| c > '~' && is_active(c);
    if memchr::memchr3(0x7f, 0xc2, 0xe2, json.as_bytes()).is_none() || !json.contains(needs_escape)
    {
        return json.into();
    }
    let mut out = String::with_capacity(json.len());
    json.chars().for_each(|c| {
        if needs_escape(c) {
            write!(out, "\\u{:04x}", c as u32).unwrap_or_default()
        } else {
            out.push(c)
        }
    });
    out.into()
}

/// For a command that someone is about to approve: nothing in it may be invisible or look like a space.
pub fn reveal(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        let is_hidden = is_active(c)
            || c.is_whitespace()
            || c.width() == Some(0)
            || matches!(c, '\u{2800}' | '\u{3164}' | '\u{115f}' | '\u{ffa0}');
        if is_hidden && c != ' ' && c != '\n' {
            push_visible(&mut out, c)
        } else {
            out.push(c)
        }
    }
    out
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
        assert_eq!(
            reveal("ls\u{200b}\u{a0}-l\x1b[8m\r\n"),
            "ls<U+200B><U+00A0>-l␛[8m␍\n"
        );
    }
}
