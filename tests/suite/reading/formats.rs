//! Reading each format, however it was saved and however it is damaged.

use std::fs::File;
use std::io::{self, Read};

use counsel::export::Format;
use counsel::transcript::Transcript;
use serde_json::{Value, json};
use strum::VariantArray;

use super::samples::every_format;
use crate::support::log::Log;
use crate::support::program::{Home, KEY};
use crate::support::{api, assert_has, assert_lacks, export, read, responses, total};

const JOURNAL_OF_FORMAT_1: &str = include_str!("../../fixtures/journal-1.jsonl");

fn ways_to_save(text: &str) -> [(&'static str, Vec<u8>); 7] {
    let marked = format!("\u{feff}{text}");
    let little_endian = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big_endian = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let spaced = format!("\n{}", text.replace('\n', "\n \n"));

    [
        ("clean", text.into()),
        ("BOM", marked.into()),
        ("UTF-16LE", little_endian),
        ("UTF-16BE", big_endian),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("blank lines", spaced.into()),
        ("no last newline", text.trim_end().into()),
    ]
}

#[test]
fn every_format_gives_the_same_response_however_it_was_saved() {
    let home = Home::new();
    let expected = responses(&read(&api::sse(&api::events_for("#advise"))));
    assert_eq!(expected[0]["content"][3]["content"]["text"], api::ADVICE);

    for (format, text) in every_format() {
        for (saved, bytes) in ways_to_save(&text) {
            let path = home.write(&format!("{format} {saved} é.png"), bytes);
            let transcript = Transcript::load(&path).unwrap();

            assert_eq!(responses(&transcript), expected, "{format}, {saved}");
            assert_eq!(total(&transcript), "0.021", "{format}, {saved}");
        }
    }
}

#[test]
fn a_stream_may_end_its_lines_with_carriage_returns_alone() {
    let stream = api::sse(&api::events_for("#advise")).replace('\n', "\r");
    assert_eq!(total(&read(&stream)), "0.021");
}

#[test]
fn credentials_in_a_capture_reach_no_export() {
    for (_, text) in every_format() {
        let transcript = read(&text);

        for exchange in transcript.conversation.exchanges() {
            assert_lacks(&format!("{:?}", exchange.traffic()), KEY);
        }
        for &format in Format::VARIANTS {
            assert_lacks(&export(&transcript, format), KEY);
        }
    }
}

#[test]
fn a_request_opens_and_so_do_its_messages_alone() {
    let request = api::request("A question");

    for body in [&request, &request["messages"]] {
        let exported = export(&read(&body.to_string()), Format::Messages);
        let messages: Value = serde_json::from_str(&exported).unwrap();
        assert_eq!(messages, request["messages"]);
    }
}

#[test]
fn an_error_body_opens() {
    let transcript = read(&api::error_body("No such model").to_string());
    assert_has(&export(&transcript, Format::Markdown), "No such model");
}

#[test]
fn unknown_blocks_and_fields_are_kept_byte_for_byte() {
    let block = r#"{"type":"hologram","size":1.10,"name":"caf\u00e9"}"#;
    let log = Log::default()
        .prompt("go")
        .block("msg_1", json!("BLOCK"))
        .turn("more", "ok")
        .text()
        .replace("\"BLOCK\"", block);
    let transcript = read(&log);

    assert_has(&export(&transcript, Format::Responses), block);
    assert_has(&export(&transcript, Format::Messages), block);
    assert_has(&export(&transcript, Format::Markdown), "hologram");
}

#[test]
fn damage_is_reported_by_line_and_the_rest_loads() {
    let log = Log::default()
        .turn("one", "First")
        .turn("two", "Half HALF\u{2028}")
        .add(json!({ "type": "novelty", "message": { "role": "user", "content": "Hello" } }))
        .turn("three", "Third")
        .text();

    let line: Vec<_> = log.lines().collect();
    let damaged = [
        line[0],
        line[1],
        "{not json",
        line[2],
        &line[3].replace("HALF", "\\ud83d"),
        line[4],
        &[line[5], line[6]].concat(),
        &line[6][..40],
    ];

    let shown = export(&read(&damaged.join("\n")), Format::Markdown);
    for expected in [
        "First",
        "line 3 is not valid JSON",
        "Half \u{fffd}",
        "line 5 holds half",
        "novelty",
        "Third",
        "line 8 is unfinished",
    ] {
        assert_has(&shown, expected);
    }
}

#[test]
fn what_is_no_transcript_or_is_past_a_limit_is_refused_with_the_reason() {
    let home = Home::new();
    home.write("notes", "Dear diary\n");
    home.write("deep", "[".repeat(100_000));
    home.write("cut", &format!("{:#}", api::request("hello"))[..120]);
    let mut huge = File::create(home.path("huge")).unwrap();
    io::copy(&mut io::repeat(b'x').take(129 << 20), &mut huge).unwrap();

    for (name, reason) in [
        ("notes", "Claude Code logs"),
        ("deep", "limit of 500 levels"),
        ("cut", "breaks off at line"),
        ("huge", "limit of 128 MB"),
        ("absent", "absent"),
    ] {
        assert_has(&home.run(&["export", name]).with_status(2).errors, reason);
    }
}

#[test]
fn a_journal_of_format_1_opens_whole() {
    let transcript = read(JOURNAL_OF_FORMAT_1);
    let formats = [Format::Markdown, Format::Messages, Format::Outline];
    let exports = formats.map(|format| export(&transcript, format)).concat();

    insta::assert_snapshot!(exports.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
    assert_eq!(&*transcript.conversation.facts.draft, "an unsent draft");
    assert_eq!(transcript.conversation.damage().len(), 0);
}

#[test]
fn a_journal_of_a_later_format_asks_for_an_upgrade() {
    let journal = JOURNAL_OF_FORMAT_1.replace(r#""version":1"#, r#""version":99"#);

    let run = Home::new().pipe(journal.as_bytes(), &["export", "-"]);
    assert_has(&run.with_status(2).errors, "upgrade");
}

#[test]
fn the_users_key_in_another_programs_file_reaches_no_export() {
    let home = Home::talking_to("http://127.0.0.1:9");
    let log = Log::default().turn("Show the environment", &format!("ANTHROPIC_API_KEY={KEY}"));
    home.write("log", log.text());
    home.write(
        "stream",
        api::sse(&api::events_for(&format!("#say ANTHROPIC_API_KEY={KEY}"))),
    );

    for file in ["log", "stream"] {
        for format in ["markdown", "html", "responses"] {
            let exported = home.run(&["export", file, "--format", format]).out;
            assert_has(&exported, "ANTHROPIC_API_KEY=");
            assert_lacks(&exported, KEY);
        }
    }
}
