//! Real API traffic and real logs. They are not ours to ship, so `COUNSEL_RECORDINGS` names their folder.

use std::io::Write;
use std::path::{Path, PathBuf};

use counsel::analysis::cache::{CacheReport, Cause};
use counsel::analysis::context::{ContextReport, PartKind, Subjects};
use counsel::catalog::Catalog;
use counsel::cost::{Amount, Books};
use counsel::export::Format;
use counsel::model::sse::Decoder;
use counsel::model::{Kind, Notice, Provenance};
use counsel::transcript::Transcript;
use serde_json::Value;
use strum::VariantArray;

use super::client::{agreed_total, cost};
use super::context::assert_adds_up;
use crate::support::program::Home;
use crate::support::server::{Server, stream_head};
use crate::support::ui::Ui;
use crate::support::{api, export, read, responses, total};

fn recording(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("COUNSEL_RECORDINGS").expect("COUNSEL_RECORDINGS names the folder"))
        .join(name)
}

fn files_or_none(folder: &str, ending: &str) -> Vec<PathBuf> {
    let all = recording(folder)
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap().path());
    all.filter(|path| path.is_file() && path.to_str().unwrap().ends_with(ending))
        .collect()
}

fn files(folder: &str, ending: &str) -> Vec<PathBuf> {
    let files = files_or_none(folder, ending);
    assert!(!files.is_empty(), "{folder}");
    files
}

/// The official SDK, which made the expected files, writes absent fields as nulls.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name, without_nulls(value)))
            .collect(),
        other => other,
    }
}

/// The messages that the official SDK made of a stream.
fn expected(stream: &Path) -> Value {
    let bytes = std::fs::read(stream.with_extension("expected.json")).unwrap();
    let messages = match serde_json::from_slice(&bytes).unwrap() {
        Value::Array(messages) => messages,
        message => vec![message],
    };
    without_nulls(messages.into())
}

fn messages_of(transcript: &Transcript) -> Value {
    without_nulls(responses(transcript).into())
}

/// The stream's events, one to a line.
fn decode_in_chunks(stream: &[u8], size: usize) -> String {
    let mut decoder = Decoder::default();
    let mut events = String::new();
    let mut keep = |data: &str| events.extend([data, "\n"]);

    for chunk in stream.chunks(size) {
        decoder.push(chunk, &mut keep).unwrap();
    }
    decoder.finish(&mut keep);
    events
}

#[test]
#[ignore = "needs the recordings"]
fn every_stream_gives_what_the_official_sdk_does_however_it_is_split() {
    for stream in [files("sse", ".sse"), files("events-jsonl", ".jsonl")].concat() {
        let transcript = Transcript::load(&stream).unwrap();
        assert_eq!(messages_of(&transcript), expected(&stream), "{stream:?}");
    }

    for stream in files("sse", ".sse") {
        let bytes = std::fs::read(&stream).unwrap();
        for size in [1, 2, 7, 1000] {
            let transcript = read(&decode_in_chunks(&bytes, size));
            assert_eq!(
                messages_of(&transcript),
                expected(&stream),
                "{stream:?} in chunks of {size}"
            );
        }
    }
}

#[test]
#[ignore = "needs the recordings"]
fn real_consultations_cost_what_their_iterations_say() {
    for (name, usd) in [
        ("sse/advisor-plaintext-thinking.sse", "0.019437"),
        (
            "events-jsonl/advisor-plaintext-long-advice.jsonl",
            "0.175686",
        ),
        ("claude-code/advisor-usage-one-line.jsonl", "0.9489725"),
    ] {
        assert_eq!(total(&Transcript::load(&recording(name)).unwrap()), usd);
    }
    Ui::opening(
        Home::new(),
        &recording("sse/advisor-plaintext-thinking.sse"),
    )
    .shows("◆ advisor  opus-4-8")
    .shows("$0.0194");
}

#[test]
#[ignore = "needs the recordings"]
fn every_transcript_opens_exports_and_raises_no_finding() {
    let folders = [
        "sse",
        "events-jsonl",
        "message-json",
        "claude-code",
        "stream-json",
        "proxy-jsonl",
        "har",
    ];
    for path in folders.into_iter().flat_map(|folder| files(folder, "")) {
        let transcript = Transcript::load(&path).unwrap();
        for &format in Format::VARIANTS {
            assert!(!export(&transcript, format).is_empty(), "{path:?}");
        }

        let findings = counsel::check::findings(&Catalog::built_in(), &transcript);
        assert!(findings.is_empty(), "{path:?}: {findings:?}");
        assert_eq!(transcript.conversation.damage().len(), 0, "{path:?}");

        Ui::opening(Home::new(), &path)
            .keys("Z<pagedown>G<enter>")
            .shows("counsel");
    }
}

#[test]
#[ignore = "needs the recordings"]
fn every_interface_gives_the_same_total_for_every_recording() {
    let home = Home::new();
    let folders = [
        "batch",
        "cassettes",
        "claude-code",
        "current",
        "events-jsonl",
        "har",
        "long",
        "proxy-jsonl",
        "sse",
        "stream-json",
    ];

    for folder in folders {
        for ending in [".jsonl", ".sse", ".har", ".yaml"] {
            for path in files_or_none(folder, ending) {
                agreed_total(&home, path);
            }
        }
    }
}

#[test]
#[ignore = "needs the recordings"]
fn the_current_clients_files_cost_what_its_server_served() {
    let home = Home::new();

    for (names, served) in [
        (&["tools-agent-advisor.jsonl"][..], "0.0526"),
        (&["tools-agent-advisor.stream.jsonl"], "0.0526"),
        (
            &[
                "tools-agent-advisor.jsonl",
                "tools-agent-advisor.stream.jsonl",
            ],
            "0.0526",
        ),
        (&["interactive-compact.jsonl"], "0.05546"),
        (&["forked-agent.jsonl"], "0.0158"),
        (&["print-resumed.stream.jsonl"], "0.01134"),
        (
            &["print-first.stream.jsonl", "print-resumed.stream.jsonl"],
            "0.0218",
        ),
        (&["sdk-compact-clear.stream.jsonl"], "0.02502"),
        (&["tap-model-switch.jsonl"], "0.04262"),
        (
            &["tap-model-switch.jsonl", "tap-model-switch.log.jsonl"],
            "0.04262",
        ),
    ] {
        let paths: Vec<_> = names
            .iter()
            .map(|name| recording("current").join(name))
            .collect();
        let paths: Vec<_> = paths.iter().map(|path| path.to_str().unwrap()).collect();
        assert_eq!(cost(&home, &paths), served, "{names:?}");
    }
}

#[test]
#[ignore = "needs the recordings"]
fn the_current_clients_logs_have_no_unknown_record_and_give_their_requests() {
    for path in files("current", ".jsonl") {
        let transcript = Transcript::load(&path).unwrap();
        let conversation = &transcript.conversation;

        let mut kinds = conversation.entries().iter().map(|entry| entry.kind());
        assert!(
            !kinds.any(|kind| kind == Kind::Notice(Notice::Unknown)),
            "{path:?}"
        );

        for exchange in conversation.exchanges() {
            if exchange.request_ref().is_some() && exchange.provenance() == Provenance::Own {
                assert!(
                    transcript.request_body(exchange).unwrap().is_some(),
                    "{path:?}:{}",
                    exchange.line
                );
            }
        }
    }
}

#[test]
#[ignore = "needs the recordings"]
fn in_real_logs_little_of_the_context_and_few_misses_are_unexplained() {
    let catalog = Catalog::built_in();
    let mut lost = Amount::default();
    let mut lost_for_no_known_cause = Amount::default();

    for path in [files("long", ".jsonl"), files("claude-code", ".jsonl")].concat() {
        let transcript = Transcript::load(&path).unwrap();
        let books = Books::of(&catalog, &transcript.conversation);

        let context = ContextReport::of(&catalog, &transcript, &books, None, Subjects::OfAll);
        assert_adds_up(&context);
        for part in context
            .parts
            .iter()
            .filter(|part| part.kind == PartKind::Unexplained)
        {
            assert!(
                Amount::exact(part.costs.total()).share_of(context.total) < 0.01,
                "{path:?}"
            );
        }

        for total in CacheReport::of_transcript(&catalog, &transcript, &books).causes {
            lost += total.lost;
            if total.cause == Cause::Unknown {
                lost_for_no_known_cause += total.lost;
            }
        }
    }

    assert!(!lost.usd.is_zero());
    assert!(lost_for_no_known_cause.share_of(lost) < 0.1);
}

#[test]
#[ignore = "needs the recordings"]
fn a_real_log_replays_to_the_same_bill() {
    for path in files("claude-code", ".jsonl") {
        let mut replay = Ui::replaying(Home::new(), &path);
        assert_eq!(
            total(&replay.wait(1 << 40).app.session.transcript),
            total(&Transcript::load(&path).unwrap()),
            "{path:?}"
        );
    }
}

#[test]
#[ignore = "needs the recordings"]
fn a_real_answer_goes_back_as_its_stream_held_it() {
    for stream in files("sse", ".sse") {
        // The SDK's samples are a refusal and a cut-off call, which must not go back.
        let name = stream.file_name().unwrap().to_str().unwrap();
        if !name.starts_with("sdk-") && !name.starts_with("pause-") {
            assert_sent_back_unchanged(&[stream]);
        }
    }

    assert_sent_back_unchanged(&[
        recording("sse/pause-turn-web-search.1.sse"),
        recording("sse/pause-turn-web-search.2.sse"),
    ]);
}

/// Serves the streams as one turn's answer, and looks at the next turn's request.
fn assert_sent_back_unchanged(streams: &[PathBuf]) {
    let mut answers = Vec::new();
    let mut blocks = Vec::new();
    for stream in streams {
        answers.push(std::fs::read_to_string(stream).unwrap());
        blocks.extend(expected(stream)[0]["content"].as_array().unwrap().clone());
    }

    let plain = api::sse(&api::events_for("hello"));
    let server = Server::new(move |request, socket| {
        let answer = answers.get(request.number).unwrap_or(&plain);
        write!(socket, "{}{answer}", stream_head())
    });
    let home = Home::talking_to(&server.url);
    home.run(&["ask", "first"]);
    home.run(&["ask", "second", "--resume"]).with_status(0);

    let sent = server.received()[streams.len()].json()["messages"][1]["content"].take();
    assert!(without_nulls(sent) == Value::from(blocks), "{streams:?}");
}
