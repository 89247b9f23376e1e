//! Mangled input and random keys. With `PROPTEST_CASES` set, these are the fuzzers.

use counsel::catalog::Catalog;
use counsel::check;
use counsel::export::Format;
use counsel::model::sse::Decoder;
use counsel::render::{Document, Form, Section};
use counsel::transcript::{Loader, Transcript};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::Value;

use crate::support::log::working_session;
use crate::support::program::Home;
use crate::support::ui::Ui;
use crate::support::{api, export, lines, read, responses, seeded};

const SPLINTERS: &[&str] = &[
    "", "\n", "\r", "\"", "{", "}", "[", "]", ",", "null", "[]", "{}", "-1", "4294967295", "1e99", "\"\"", "\\ud83d",
    "\u{feff}", "🦀", "\\u001b[2J", "true", "\"u1\"", "\"tool_result\"", "\"assistant\"",
];

fn samples() -> Vec<String> {
    let formats = crate::formats::every_format().into_iter().map(|(_, text)| text);
    formats
        .chain([
            working_session().text(),
            format!("{:#}", api::request("hi")),
            include_str!("../fixtures/journal-1.jsonl").into(),
        ])
        .collect()
}

/// Replaces values, which mostly leaves the JSON valid, and swaps lines.
fn mangled_transcript() -> impl Strategy<Value = String> {
    let edits = prop::collection::vec((any::<Index>(), any::<Index>(), select(SPLINTERS), 0..4), 1..6);
    (select(samples()), edits).prop_map(|(mut text, edits)| {
        for (place, other, splinter, kind) in edits {
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            let value = text[start..].find("\":").map_or(start, |colon| start + colon + 2);
            let mut values = serde_json::Deserializer::from_str(&text[value..]).into_iter::<Value>();
            let mut lines: Vec<_> = text.split('\n').collect();
            let (one, other) = (place.index(lines.len()), other.index(lines.len()));
            match (kind, values.next().and_then(Result::ok).map(|_| values.byte_offset())) {
                (0 | 1, Some(len)) => text.replace_range(value..value + len, splinter),
                (2, _) => {
                    lines.swap(one, other);
                    text = lines.join("\n");
                }
                _ => text.insert_str(start, splinter),
            }
        }
        text
    })
}

const MARKDOWN: &[&str] = &[
    "\n", "\n", "\n\n", " ", "    ", "word ", "日本語", "👩‍👩‍👧", "e\u{301}", "```", "```rust\n", "~~~", "`", "**", "_",
    "# ", "> ", "- ", "1. ", "|", "| a | b |\n|-|-|\n", "[a](b)", "![", "<b>", "---", "\t", "\r", "\x1b[31m",
    "\u{202e}", "&#27;", "/*", "\"", "- [x] ",
];

fn markdown() -> impl Strategy<Value = Vec<String>> {
    let repeats = prop_oneof![30 => Just(1_usize), 1 => 2..900_usize];
    prop::collection::vec((select(MARKDOWN), repeats).prop_map(|(piece, times)| piece.repeat(times)), 0..60)
}

const KEYS: &[&str] = &[
    "j", "k", "g", "G", "]", "[", "}", "e", "h", "l", "<space>", "Z", "<enter>", "<enter>", "<esc>", "<tab>", "/e",
    "n", "N", "y", "c", "Y", "C", "b", "f", "o", "t", "$", "?", "J", "K", "r", "R", ">", "(", ")", ",", "i", "<left>",
    "<right>", "<up>", "<down>", "<pageup>", "<pagedown>", "<f2>", "<f9>", "<ctrl+r>", "<ctrl+n>", "<ctrl+w>",
    "<alt+z>", "<ctrl+y>", "<backspace>", "<home>", "🦀", "#advise<enter>",
];

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_mangled_transcript_is_refused_or_gives_valid_exports(text in mangled_transcript()) {
        let Ok(transcript) = Transcript::read_all(&mut Loader::of_text(text.clone()).unwrap()) else { return Ok(()) };
        for format in [Format::Responses, Format::Messages] {
            prop_assert!(serde_json::from_str::<serde::de::IgnoredAny>(&export(&transcript, format)).is_ok());
        }
        for format in [Format::Markdown, Format::Outline] {
            prop_assert!(!export(&transcript, format).contains('\x1b'));
        }
        if let Ok(once) = check::repair(&Catalog::built_in(), &text) {
            prop_assert_eq!(check::repair(&Catalog::built_in(), &once.text).map_or(once.text.clone(), |twice| twice.text), once.text);
        }
    }

    #[test]
    fn events_in_any_order_fold_into_messages(order in prop::collection::vec(any::<Index>(), 1..60)) {
        let events = ["#advise #max", "#defer #error"].map(api::events_for).concat();
        let shuffled = lines(events.first().into_iter().chain(order.iter().map(|index| index.get(&events))));
        prop_assert!(responses(&read(&shuffled)).iter().all(|message| message["content"].is_array()));
    }

    #[test]
    fn any_split_of_a_stream_gives_its_events(cuts in prop::collection::vec(1..90_usize, 1..9)) {
        let events = api::events_for("#advise #say 日本語 🦀");
        let (stream, mut decoder, mut decoded) = (api::sse(&events), Decoder::default(), Vec::<Value>::new());
        let mut rest = stream.as_bytes();
        for &cut in cuts.iter().cycle() {
            let Some(chunk) = rest.split_off(..cut.min(rest.len())).filter(|chunk| !chunk.is_empty()) else { break };
            decoder.push(chunk, &mut |data| decoded.push(serde_json::from_str(data).unwrap())).unwrap();
        }
        prop_assert_eq!(decoded, events);
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn streamed_markdown_equals_a_fresh_layout_and_is_inert(pieces in markdown(), width in 1..100_usize) {
        let document = |text: &str| Document::new(vec![Section::new(Form::Markdown, text)]);
        let mut streamed = document("");
        for piece in &pieces {
            streamed.append(piece);
            streamed.all_lines(width);
        }
        let fresh = document(&pieces.concat()).all_lines(width);
        prop_assert_eq!(&streamed.all_lines(width), &fresh);
        let is_live = |c: char| c.is_control() || c == '\u{202e}';
prop_assert!(fresh.iter().all(|line| !line.text().contains(is_live)));
    }

    #[test]
    fn no_keys_crash_the_interface(
        text in mangled_transcript(),
        keys in prop::collection::vec(select(KEYS), 0..40),
        size in (1..130_u16, 1..40_u16),
        replays: bool,
    ) {
        let mut ui = Ui::new(Home::new(), "");
        ui.size = size;
        if ui.app.view(&ui.home.write("transcript", text), replays).is_err() {
            ui.app.new_chat().unwrap();
        }
        for key in keys {
            prop_assert_eq!(ui.wait(700).keys(key).screen().lines().count(), usize::from(size.1));
        }
    }
}
