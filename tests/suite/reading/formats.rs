//! Reading each format, however it was saved and however it is damaged.

use std::io::{Read, Write};
use std::sync::mpsc;

use counsel::export::Format;
use counsel::transcript::{Loader, Transcript, Update};
use serde_json::{Value, json};

use crate::support::log::{Log, call, result, text, working_session};
use crate::support::program::{Home, KEY};
use crate::support::{api, assert_has, assert_lacks, export, lines, read, responses, total};

/// One response with advice, in every format that can hold one.
pub fn every_format() -> Vec<(&'static str, String)> {
    let (request, events) = (api::request("#advise"), api::events_for("#advise"));
    let (stream, message) = (
        api::sse(&events),
        responses(&read(&lines(&events))).remove(0),
    );
    let line = |block: &Value| {
        let mut line = message.clone();
        line["content"] = json!([block]);
        json!({ "type": "assistant", "message": line })
    };
    let log = message["content"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .fold(Log::default().prompt("#advise"), Log::add);
    let wrapped: Vec<_> = events
        .iter()
        .map(|event| json!({ "type": "stream_event", "session_id": "s", "event": event }))
        .collect();
    let har = json!({ "log": { "entries": [{
        "startedDateTime": "2026-03-01T10:00:00Z",
        "request": {
            "method": "POST", "url": format!("https://example.test/v1/messages?key={KEY}"),
            "headers": [{ "name": "X-Api-Key", "value": KEY }], "postData": { "text": request.to_string() },
        },
        "response": { "status": 200, "headers": [{ "name": "Set-Cookie", "value": KEY }], "content": { "text": stream } },
    }] } });
    let sent = json!({ "method": "POST", "headers": { "authorization": format!("Bearer {KEY}") }, "body": request });
    let tapped: Vec<_> = events
        .iter()
        .map(|event| json!({ "data": event }))
        .collect();
    vec![
        ("SSE", stream.clone()),
        (
            "curl -i",
            format!("HTTP/2 200\nset-cookie: {KEY}\nrequest-id: req_1\n\n{stream}"),
        ),
        ("events", lines(&events)),
        ("Message", format!("{message:#}")),
        ("Messages", json!([message]).to_string()),
        (
            "batch",
            lines(&[
                json!({ "custom_id": "a", "result": { "type": "succeeded", "message": message } }),
            ]),
        ),
        ("Claude Code", log.text()),
        ("stream-json", lines(&wrapped)),
        ("HAR", format!("{har:#}")),
        (
            "claude-trace",
            lines(&[
                json!({ "request": sent, "response": { "status_code": 200, "body_raw": stream } }),
            ]),
        ),
        (
            "claude-tap",
            lines(&[
                json!({ "request": sent, "response": { "status": 200, "sse_events": tapped } }),
            ]),
        ),
    ]
}

#[test]
fn every_format_gives_the_same_response_however_it_was_saved() {
    let (home, expected) = (
        Home::new(),
        responses(&read(&api::sse(&api::events_for("#advise")))),
    );
    assert_eq!(expected[0]["content"][3]["content"]["text"], api::ADVICE);
    for (format, text) in every_format() {
        let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(to_bytes)
                .collect::<Vec<_>>()
        };
        for (saved, bytes) in [
            ("clean", text.clone().into_bytes()),
            ("BOM", format!("\u{feff}{text}").into()),
            ("UTF-16LE", utf16(u16::to_le_bytes)),
            ("UTF-16BE", utf16(u16::to_be_bytes)),
            ("CRLF", text.replace('\n', "\r\n").into()),
            (
                "blank lines",
                format!("\n{}", text.replace('\n', "\n \n")).into(),
            ),
            ("no last newline", text.trim_end().into()),
        ] {
            let transcript =
                Transcript::load(&home.write(&format!("{format} {saved} é.png"), bytes)).unwrap();
            assert_eq!(
                (responses(&transcript), total(&transcript)),
                (expected.clone(), "0.021".into()),
                "{format}, {saved}"
            );
        }
    }
}

#[test]
fn a_stream_may_end_its_lines_with_carriage_returns_alone() {
    assert_eq!(
        total(&read(
            &api::sse(&api::events_for("#advise")).replace('\n', "\r")
        )),
        "0.021"
    );
}

#[test]
fn credentials_in_a_capture_reach_no_export() {
    for (name, text) in every_format() {
        let transcript = read(&text);
        let headers = transcript
            .conversation
            .exchanges()
            .iter()
            .map(|exchange| format!("{:?}", exchange.traffic));
        let exports = [
            Format::Responses,
            Format::Messages,
            Format::Markdown,
            Format::Html,
            Format::Outline,
        ]
        .map(|format| export(&transcript, format));
        assert!(
            !headers.chain(exports).any(|text| text.contains(KEY)),
            "{name}"
        );
    }
}

#[test]
fn requests_and_errors_open_too() {
    let request = api::request("A question");
    for body in [&request, &request["messages"]] {
        assert_eq!(
            serde_json::from_str::<Value>(&export(&read(&body.to_string()), Format::Messages))
                .unwrap(),
            request["messages"]
        );
    }
    assert_has(
        &export(
            &read(&api::error_body("No such model").to_string()),
            Format::Markdown,
        ),
        "No such model",
    );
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
    [Format::Responses, Format::Messages]
        .into_iter()
        .for_each(|format| assert_has(&export(&read(&log), format), block));
    assert_has(&export(&read(&log), Format::Markdown), "hologram");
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
fn a_rewind_is_a_branch_that_still_costs() {
    let log = Log::default()
        .turn("one", "A")
        .turn("dead", "B")
        .prompt("alive")
        .with("/parentUuid", "u1")
        .block("msg_3", text("C"));
    let transcript = read(&log.text());
    assert_lacks(&export(&transcript, Format::Messages), "dead");
    assert_has(&export(&transcript, Format::Messages), "alive");
    assert_eq!(
        (responses(&transcript).len(), total(&transcript)),
        (3, "0.009".into())
    );
}

#[test]
fn parallel_results_off_the_main_chain_rejoin_their_response() {
    let log = Log::default()
        .prompt("go")
        .block("msg_1", call("a", "Read", json!({})))
        .user(json!([result("a", "A")]));
    let log = log
        .block("msg_1", call("b", "Read", json!({})))
        .with("/parentUuid", "u1")
        .user(json!([result("b", "B")]))
        .block("msg_2", text("Done"));
    let messages: Vec<Value> =
        serde_json::from_str(&export(&read(&log.text()), Format::Messages)).unwrap();
    assert_eq!(
        messages
            .iter()
            .map(|message| message["content"].as_array().unwrap().len())
            .collect::<Vec<_>>(),
        [1, 2, 2, 1]
    );
}

#[test]
fn records_are_told_apart_by_uuid_and_a_compaction_restarts_the_history() {
    let thought = json!({ "type": "thinking", "thinking": "", "signature": "s" });
    let mut log = Log::default()
        .prompt("old")
        .block("msg_1", thought.clone())
        .block("msg_1", thought)
        .block("msg_1", text("A"));
    log.records.extend(log.records.clone());
    let log = log
        .add(json!({ "type": "system", "subtype": "compact_boundary", "parentUuid": null, "logicalParentUuid": "u3" }));
    let transcript = read(
        &log.prompt("In short")
            .with("/isCompactSummary", true)
            .turn("new", "B")
            .text(),
    );
    assert_eq!(
        responses(&transcript)[0]["content"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
    assert_lacks(&export(&transcript, Format::Messages), "old");
    assert_has(&export(&transcript, Format::Markdown), "old");
}

#[test]
fn sub_agents_are_found_in_all_three_layouts() {
    let main = Log::default()
        .prompt("go")
        .block("msg_1", call("t", "Task", json!({ "prompt": "dig" })));
    let agent = Log::default()
        .turn("dig", "Found it")
        .of_agent("1")
        .text()
        .replace("\"u", "\"agent-u")
        .replace("agent-us", "us")
        .replace("agent-uu", "uu");
    for place in [
        "session.jsonl",
        "agent-1.jsonl",
        "session/subagents/agent-1.jsonl",
    ] {
        let home = Home::new();
        home.write("session.jsonl", main.text());
        home.write(
            place,
            if place == "session.jsonl" {
                main.text() + &agent
            } else {
                agent.clone()
            },
        );
        let transcript = Transcript::load(&home.path("session.jsonl")).unwrap();
        let shown = export(&transcript, Format::Markdown);
        assert_has(&shown, "# Sub-agent: dig ($0.0030)");
        assert_has(&shown, "Cost $0.0060");
        assert!(
            transcript
                .conversation
                .thread_ids()
                .any(|thread| transcript.conversation[thread].call.is_some()),
            "{place}"
        );
    }
}

#[test]
fn what_is_no_transcript_or_is_past_a_limit_is_refused_with_the_reason() {
    let home = Home::new();
    let refusal = |name: &str| home.run(&["export", name]).with_status(2).errors;
    home.write("notes", "Dear diary\n");
    home.write("deep", "[".repeat(100_000));
    home.write("cut", &format!("{:#}", api::request("hello"))[..120]);
    std::io::copy(
        &mut std::io::repeat(b'x').take(129 << 20),
        &mut std::fs::File::create(home.path("huge")).unwrap(),
    )
    .unwrap();
    assert_has(&refusal("notes"), "Claude Code logs");
    assert_has(&refusal("deep"), "limit of 500 levels");
    assert_has(&refusal("cut"), "breaks off at line");
    assert_has(&refusal("huge"), "limit of 128 MB");
    assert_has(&refusal("absent"), "absent");
}

#[test]
fn a_file_is_followed_as_it_grows_and_when_it_is_replaced() {
    let (home, log, (sender, updates)) = (Home::new(), working_session().text(), mpsc::channel());
    let path = home.write("log", &log[..log.len() - 50]);
    let loader = Loader::open_whole(&path).unwrap();
    let mut transcript = Transcript::over(loader.store.clone());
    std::thread::spawn(move || loader.follow(|update| sender.send(update).is_ok()));
    let mut catch_up_to = |expected: &str| {
        for update in updates.iter().take(400).flatten() {
            match update {
                Update::Events { events, .. } => transcript.apply(&events),
                Update::Restarted(store) => transcript = Transcript::over(store),
                Update::CaughtUp(_) if total(&transcript) == expected => return,
                _ => {}
            }
        }
        panic!("the total is {}, not {expected}", total(&transcript));
    };
    catch_up_to("≥0.024");
    std::fs::File::options()
        .append(true)
        .open(&path)
        .unwrap()
        .write_all(&log.as_bytes()[log.len() - 50..])
        .unwrap();
    catch_up_to("0.027");
    home.write("log", Log::default().turn("other", "ok").text());
    catch_up_to("0.003");
}

#[test]
fn a_journal_of_format_1_opens_whole() {
    let journal = include_str!("../../fixtures/journal-1.jsonl");
    let transcript = read(journal);
    insta::assert_snapshot!(
        [Format::Markdown, Format::Messages, Format::Outline]
            .map(|format| export(&transcript, format))
            .concat()
            .replace(env!("CARGO_PKG_VERSION"), "VERSION")
    );
    assert_eq!(
        (
            &*transcript.conversation.facts.draft,
            transcript.conversation.damaged_lines()
        ),
        ("an unsent draft", 0)
    );
    let newer = Home::new().pipe(
        journal
            .replace(r#""version":1"#, r#""version":99"#)
            .as_bytes(),
        &["export", "-"],
    );
    assert_has(&newer.with_status(2).errors, "upgrade");
}
