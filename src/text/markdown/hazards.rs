//! Finds the characters in Markdown that could make a viewer run or fetch something.
//!
//! It errs on the side of finding too many, since a needless backslash changes nothing that a
//! viewer shows. It goes by the characters alone, because what is a link depends on definitions
//! anywhere in the file, and so cannot be told by parsing one block.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

const SAFE_SCHEMES: [&str; 3] = ["http", "https", "mailto"];

/// `<https://example.com>`, with nothing in it that could end a cell or start a code span.
static AUTOLINK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^<(https?://|mailto:)[^\s<>`|\\\[\]]*>"));

/// `(address)` or `(address "title")` with no backtick, so that code is the same whether a viewer
/// takes it for a link or not. An address may hold parentheses, one level deep.
static LINK_TAIL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^\(([^\s()<`\\]|\([^\s()<`\\]*\))*( +"[^"`\\\n]*"| +'[^'`\\\n]*')?\)"#)
});

fn pattern(source: &str) -> Regex {
    let regex = RegexBuilder::new(source).unicode(false).build();
    regex.expect("the pattern is valid")
}

/// The position of each hazard, in order. All are ASCII punctuation, which a backslash escapes.
pub fn find_hazards(source: &str) -> Vec<usize> {
    let bytes = source.as_bytes();

    let mut hazards = Vec::new();
    for at in memchr::memchr3_iter(b'<', b'!', b']', bytes) {
        let before = &source[..at];
        match &bytes[at..] {
            [b'<', ..] if may_open_html(&bytes[at..]) && !escapes_next(before) => hazards.push(at),
            [b'!', b'[', ..] if !escapes_next(before) => hazards.push(at),
            [b']', b'(', ..] if !is_ordinary_link(&source[at + 1..]) => hazards.push(at + 1),
            [b']', b':', ..] if is_risky_definition(before, &source[at + 2..]) => {
                hazards.push(at + 1);
            }
            _ => {}
        }
    }

    hazards.extend(urls_that_touch_markup(bytes));
    hazards.sort_unstable();
    hazards
}

/// Whether `text` ends in a backslash that is not itself escaped.
fn escapes_next(text: &str) -> bool {
    let backslashes = text.len() - text.trim_end_matches('\\').len();
    backslashes % 2 == 1
}

/// `text` starts with `<`. Autolinks to scripts are found here too.
fn may_open_html(text: &[u8]) -> bool {
    match text.get(1) {
        Some(b'h' | b'm') => !AUTOLINK.is_match(text),
        Some(next) => next.is_ascii_alphabetic() || b"/!?".contains(next),
        None => false,
    }
}

/// `tail` starts with the `(` after a link's text.
fn is_ordinary_link(tail: &str) -> bool {
    LINK_TAIL.is_match(tail.as_bytes()) && is_safe_address(&tail[1..])
}

/// `before` and `after` lie on either side of `]:`.
fn is_risky_definition(before: &str, after: &str) -> bool {
    // A backtick in a label would stop being one wherever the label is used.
    if let Some(bracket) = before.rfind(['[', ']']) {
        let may_start_earlier = escapes_next(&before[..bracket]);
        if may_start_earlier || before[bracket..].contains('`') {
            return true;
        }
    }

    // The address may be on the next line, inside a quote.
    let address = after.trim_start_matches([' ', '\t', '\n', '>']);

    // Some viewers would take a fence there for the address, and so miss the code.
    let is_fence = address.starts_with("```") || address.starts_with("~~~");
    is_fence || !is_safe_address(address)
}

/// Whether the address at the start of `text` is relative, or has a scheme that runs nothing.
fn is_safe_address(text: &str) -> bool {
    if text.starts_with('<') {
        return AUTOLINK.is_match(text.as_bytes());
    }

    let Some(end) = text.find([':', '&', '\\', '/', '?', '#', ')', ']', ' ', '\n']) else {
        return true;
    };
    match text.as_bytes()[end] {
        b':' => is_safe_scheme(&text[..end]),
        // An entity or an escape could spell any scheme.
        b'&' | b'\\' => false,
        _ => true,
    }
}

fn is_safe_scheme(scheme: &str) -> bool {
    SAFE_SCHEMES
        .iter()
        .any(|safe| safe.eq_ignore_ascii_case(scheme))
}

/// A viewer that links bare addresses takes in the rest of the word. If that holds a backtick, or
/// the backslash before a tag, what was meant as code or text would be live.
fn urls_that_touch_markup(source: &[u8]) -> Vec<usize> {
    let mut hazards = Vec::new();
    let mut searched = 0;
    for markup in memchr::memchr2_iter(b'`', b'<', source) {
        if source[markup] == b'<' && !may_open_html(&source[markup..]) {
            continue;
        }

        let unsearched = &source[searched..markup];
        let last_space = unsearched.iter().rposition(u8::is_ascii_whitespace);
        let word = searched + last_space.unwrap_or(0)..markup;
        hazards.extend(word.filter(|&at| marks_bare_url(source, at)));
        searched = markup;
    }
    hazards
}

/// Whether `at` is the `:` of `://` or the `.` of `www.`.
fn marks_bare_url(source: &[u8], at: usize) -> bool {
    let (before, rest) = source.split_at(at);
    match rest {
        [b':', b'/', b'/', ..] => before.last().is_some_and(u8::is_ascii_alphabetic),
        [b'.', ..] => before.ends_with(b"www") || before.ends_with(b"WWW"),
        _ => false,
    }
}
