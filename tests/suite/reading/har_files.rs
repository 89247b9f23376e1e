//! A HAR file is read an entry at a time, whatever its size, order or layout.

use std::fs::File;
use std::io::Write;

use counsel::export::Format;
use counsel::transcript::{Loader, Transcript};
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use super::client::total_of;
use crate::support::program::{Home, KEY};
use crate::support::{api, assert_has, assert_lacks, export, read, responses, total};

/// An exchange that costs $0.003, so many minutes past the hour.
pub fn entry(minute: usize) -> Value {
    let message = json!({
        "type": "message",
        "id": format!("msg_{minute}"),
        "role": "assistant",
        "model": "claude-sonnet-5",
        "content": [{ "type": "text", "text": format!("Answer {minute}") }],
        "stop_reason": "end_turn",
        "usage": { "input_tokens": 1000, "output_tokens": 100 },
    });
    json!({
        "startedDateTime": format!("2026-03-01T10:{minute:02}:00Z"),
        "request": {
            "method": "POST",
            "url": "https://example.test/v1/messages",
            "headers": [{ "name": "X-Api-Key", "value": KEY }],
            "postData": { "text": api::request(&format!("Question {minute}")).to_string() },
        },
        "response": { "status": 200, "content": { "text": message.to_string() } },
    })
}

pub fn har(entries: impl IntoIterator<Item = Value>) -> Value {
    let entries = Vec::from_iter(entries);
    let pages = [json!({ "title": "\"entries\": [", "entries": [] })];
    json!({ "log": { "version": "1.2", "pages": pages, "entries": entries, "comment": "Made up" } })
}

/// Other traffic, which takes so many bytes.
fn download(bytes: usize) -> Value {
    json!({
        "request": { "method": "GET", "url": "https://example.test/film" },
        "response": { "status": 200, "content": { "text": "x".repeat(bytes) } },
    })
}

fn message_ids(transcript: &Transcript) -> Vec<&str> {
    let conversation = &transcript.conversation;
    let exchanges = conversation.exchanges().iter();
    exchanges
        .filter_map(|exchange| conversation.message_id(exchange))
        .collect()
}

#[test]
fn entries_are_read_in_the_order_of_their_times_and_keep_their_lines() {
    let file = har([
        entry(3),
        download(700_000),
        entry(1),
        download(300_000),
        entry(2),
    ]);
    let pretty = format!("{file:#}");

    for text in [&pretty, &file.to_string(), &pretty.replace('\n', "\r\n")] {
        let transcript = read(text);
        assert_eq!(message_ids(&transcript), ["msg_1", "msg_2", "msg_3"]);
        assert_eq!(total_of(text), "0.009");
    }

    let lines: Vec<_> = pretty.lines().collect();
    let transcript = read(&pretty);
    for (minute, exchange) in (1..).zip(transcript.conversation.exchanges()) {
        let after_opening_brace = lines[exchange.line as usize];
        assert_has(after_opening_brace, &format!("T10:0{minute}:00Z"));
    }
}

#[test]
fn a_cut_anywhere_keeps_the_entries_before_it_as_a_lower_bound() {
    let text = har([1, 2, 3].map(entry)).to_string();
    let ends = [1, 2, 3].map(|minute| {
        let entry = entry(minute).to_string();
        text.find(&entry).unwrap() + entry.len()
    });

    let near_ends = ends.iter().flat_map(|&end| end - 2..end + 3);
    for cut in (1..text.len())
        .step_by(37)
        .chain(near_ends)
        .chain([text.len() - 1])
    {
        let outcome = Transcript::read_all(&mut Loader::of_text(text[..cut].into()).unwrap());
        let whole_entries = ends.iter().filter(|&&end| end <= cut).count();
        if whole_entries == 0 {
            assert!(outcome.is_err(), "at {cut}");
            continue;
        }

        let transcript = outcome.unwrap();
        assert_eq!(total(&transcript), format!("≥0.00{}", 3 * whole_entries));
        assert_lacks(&export(&transcript, Format::Markdown), KEY);
    }
}

#[test]
fn a_broken_entry_is_named_by_its_line() {
    let text = format!("{:#}", har([1, 2, 3].map(entry)));
    let line = text.lines().position(|line| line.contains("T10:02"));
    let broken = text.replace("T10:02:00Z\"", "T10:02:00Z");

    assert_eq!(total_of(&broken), "≥0.003");
    assert_has(
        &export(&read(&broken), Format::Markdown),
        &format!("line {} begins a part that breaks off", line.unwrap()),
    );
}

#[test]
fn an_entry_of_another_shape_or_with_a_stray_byte_loses_no_other() {
    let text = har([entry(1), json!({ "usage": 7 }), entry(2)]).to_string();
    assert_eq!(total_of(&text), "≥0.006");

    let mut bytes = har([1, 2, 3].map(entry)).to_string().into_bytes();
    let position = memchr::memmem::find(&bytes, b"Answer 2").unwrap();
    bytes[position] = 0xe9;
    let transcript = Transcript::load(&Home::new().write("stray.har", bytes)).unwrap();
    assert_eq!(total(&transcript), "≥0.006");
}

#[test]
fn joined_compressed_and_utf_16_files_are_read_whole() {
    let text = format!("{:#}\n{}\n", har([entry(2), entry(1)]), har([entry(3)]));
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    let with_mark = format!("\u{feff}{text}");
    let utf_16 = with_mark.encode_utf16().flat_map(u16::to_le_bytes);

    let home = Home::new();
    for bytes in [
        gzip.finish().unwrap(),
        utf_16.collect(),
        with_mark.clone().into_bytes(),
    ] {
        let transcript = Transcript::load(&home.write("capture.har", bytes)).unwrap();
        assert_eq!(message_ids(&transcript), ["msg_1", "msg_2", "msg_3"]);
        assert_eq!(total(&transcript), "0.009");
        assert_eq!(responses(&transcript)[0]["role"], "assistant");
    }
}

#[test]
fn a_file_may_be_larger_than_the_limit_of_one_entry() {
    let home = Home::new();
    let filler = download(1 << 20).to_string();

    let mut file = File::create(home.path("large.har")).unwrap();
    write!(file, r#"{{"log":{{"entries":[{},"#, entry(1)).unwrap();
    for _ in 0..130 {
        write!(file, "{filler},").unwrap();
    }
    write!(file, "{}]}}}}", entry(2)).unwrap();

    let transcript = Transcript::load(&home.path("large.har")).unwrap();
    assert_eq!(total(&transcript), "0.006");
}
