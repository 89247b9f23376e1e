//! Mangled input and random keys. With `PROPTEST_CASES` set, these are the fuzzers.

use counsel::catalog::Catalog;
use counsel::check;
use counsel::export::Format;
use counsel::model::sse::Decoder;
use counsel::transcript::{Loader, Transcript};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::Value;

use crate::support::log::working_session;
use crate::support::{api, export, lines, read, responses, seeded};

const SPLINTERS: &[&str] = &[
    "",
    "\n",
    "\r",
    "\"",
    "{",
    "}",
    "[",
    "]",
    ",",
    "null",
    "[]",
    "{}",
    "-1",
    "4294967295",
    "1e99",
    "\"\"",
    "\\ud83d",
    "\u{feff}",
    "🦀",
    "\\u001b[2J",
    "true",
    "\"u1\"",
    "\"tool_result\"",
    "\"assistant\"",
];

fn samples() -> Vec<String> {
    let formats = super::formats::every_format()
        .into_iter()
        .map(|(_, text)| text);
    formats
        .chain([
            working_session().text(),
            format!("{:#}", api::request("hi")),
            include_str!("../../fixtures/journal-1.jsonl").into(),
        ])
        .collect()
}

/// Replaces values, which mostly leaves the JSON valid, and swaps lines.
pub fn mangled_transcript() -> impl Strategy<Value = String> {
    let edits = prop::collection::vec(
        (any::<Index>(), any::<Index>(), select(SPLINTERS), 0..4),
        1..6,
    );
    (select(samples()), edits).prop_map(|(mut text, edits)| {
        for (place, other, splinter, kind) in edits {
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            let value = text[start..]
                .find("\":")
                .map_or(start, |colon| start + colon + 2);
            let mut values =
                serde_json::Deserializer::from_str(&text[value..]).into_iter::<Value>();
            let mut lines: Vec<_> = text.split('\n').collect();
            let (one, other) = (place.index(lines.len()), other.index(lines.len()));
            match (
                kind,
                values
                    .next()
                    .and_then(Result::ok)
                    .map(|_| values.byte_offset()),
            ) {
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


}
