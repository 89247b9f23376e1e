//! Mangled input. With `PROPTEST_CASES` set, these are the fuzzers.

use counsel::catalog::Catalog;
use counsel::check;
use counsel::export::Format;
use counsel::model::sse::Decoder;
use counsel::transcript::{Loader, Transcript};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::samples::every_format;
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
    let mut samples: Vec<_> = every_format().into_iter().map(|(_, text)| text).collect();
    samples.push(working_session().text());
    samples.push(format!("{:#}", api::request("hi")));
    samples.push(include_str!("../../fixtures/journal-1.jsonl").into());
    samples
}

#[derive(Clone, Debug)]
enum Damage {
    /// This mostly leaves the JSON valid.
    ReplaceValue(Index, &'static str),
    Insert(Index, &'static str),
    SwapLines(Index, Index),
}

fn damage() -> impl Strategy<Value = Damage> {
    let splinter_at = (any::<Index>(), select(SPLINTERS));
    prop_oneof![
        2 => splinter_at.clone().prop_map(|(place, splinter)| Damage::ReplaceValue(place, splinter)),
        1 => splinter_at.prop_map(|(place, splinter)| Damage::Insert(place, splinter)),
        1 => any::<[Index; 2]>().prop_map(|[one, other]| Damage::SwapLines(one, other)),
    ]
}

impl Damage {
    fn apply(self, text: &mut String) {
        match self {
            Self::ReplaceValue(place, splinter) => replace_next_value(text, place, splinter),
            Self::Insert(place, splinter) => text.insert_str(offset(text, place), splinter),
            Self::SwapLines(one, other) => {
                let mut lines: Vec<_> = text.split('\n').collect();
                let count = lines.len();
                lines.swap(one.index(count), other.index(count));
                *text = lines.join("\n");
            }
        }
    }
}

fn offset(text: &str, place: Index) -> usize {
    text.floor_char_boundary(place.index(text.len() + 1))
}

fn replace_next_value(text: &mut String, place: Index, splinter: &str) {
    let mut start = offset(text, place);
    if let Some(colon) = text[start..].find("\":") {
        start += colon + 2;
    }

    let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<IgnoredAny>();
    let len = match values.next() {
        Some(Ok(_)) => values.byte_offset(),
        _ => 0,
    };
    text.replace_range(start..start + len, splinter);
}

pub fn mangled_transcript() -> impl Strategy<Value = String> {
    let damages = prop::collection::vec(damage(), 1..6);
    (select(samples()), damages).prop_map(|(mut text, damages)| {
        for damage in damages {
            damage.apply(&mut text);
        }
        text
    })
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_mangled_transcript_is_refused_or_gives_valid_exports(text in mangled_transcript()) {
        let mut loader = Loader::of_text(text).unwrap();
        let Ok(transcript) = Transcript::read_all(&mut loader) else {
            return Ok(());
        };

        for format in [Format::Responses, Format::Messages] {
            let exported = export(&transcript, format);
            prop_assert!(serde_json::from_str::<IgnoredAny>(&exported).is_ok());
        }
        for format in [Format::Markdown, Format::Outline] {
            prop_assert!(!export(&transcript, format).contains('\x1b'));
        }
    }

    #[test]
    fn a_second_repair_of_a_mangled_transcript_changes_nothing(text in mangled_transcript()) {
        let catalog = Catalog::built_in();

        if let Ok(once) = check::repair(&catalog, &text)
            && let Ok(twice) = check::repair(&catalog, &once.text)
        {
            prop_assert_eq!(twice.text, once.text);
        }
    }

    #[test]
    fn events_in_any_order_fold_into_messages(order in prop::collection::vec(any::<Index>(), 1..60)) {
        let events = ["#advise #max", "#defer #error"].map(api::events_for).concat();
        let mut shuffled = vec![&events[0]];
        shuffled.extend(order.iter().map(|index| index.get(&events)));

        for message in responses(&read(&lines(shuffled))) {
            prop_assert!(message["content"].is_array());
        }
    }

    #[test]
    fn any_split_of_a_stream_gives_its_events(sizes in prop::collection::vec(1..90_usize, 1..9)) {
        let events = api::events_for("#advise #say 日本語 🦀");
        let stream = api::sse(&events);

        let mut decoder = Decoder::default();
        let mut decoded: Vec<Value> = Vec::new();
        let mut keep = |data: &str| decoded.push(serde_json::from_str(data).unwrap());

        let mut rest = stream.as_bytes();
        let mut sizes = sizes.into_iter().cycle();
        while !rest.is_empty() {
            let (chunk, after) = rest.split_at(sizes.next().unwrap().min(rest.len()));
            decoder.push(chunk, &mut keep).unwrap();
            rest = after;
        }
        prop_assert_eq!(decoded, events);
    }
}
