//! `counsel search` finds what was said and done, in every format and however it is spelled.

use std::io::Write;
use std::ops::ControlFlow;

use counsel::transcript::search::{self, Query};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::samples::every_format;
use crate::support::log::{Log, call, result, text, working_session};
use crate::support::program::{Home, KEY};
use crate::support::{assert_has, assert_lacks, seeded};

const LOG: &str = "claude/projects/p/session.jsonl";

fn home_with(log: impl AsRef<[u8]>) -> Home {
    let home = Home::new();
    home.write(LOG, log);
    home
}

fn hits(home: &Home, arguments: &[&str]) -> Vec<Value> {
    let ran = home.run(&[&["search", "--json"], arguments].concat());
    let hits = ran.json().as_array().unwrap().clone();
    ran.with_status(hits.is_empty().into());
    hits
}

fn lines(home: &Home, arguments: &[&str]) -> Vec<u64> {
    let hits = hits(home, arguments);
    let lines = hits.iter().map(|hit| hit["line"].as_u64().unwrap());
    lines.collect()
}

#[test]
fn a_hit_has_its_path_its_line_and_the_words_around_it() {
    let home = home_with(working_session().text());
    let path: std::path::PathBuf = home.path(LOG).components().collect();

    let expected =
        json!({ "path": path, "line": 4, "snippet": "1 2 3 4 5 6 7 the needle timed out" });
    assert_eq!(hits(&home, &["needle"]), [expected]);

    let printed = home.run(&["search", "hang"]).with_status(0).out;
    let expected = format!("{}:1: Why does the pool hang?\n", path.display());
    assert_eq!(printed, expected);
    assert_eq!(home.run(&["search", "haystack"]).with_status(1).out, "");
}

#[test]
fn case_counts_only_with_a_capital() {
    let home = home_with(working_session().text());

    assert_eq!(lines(&home, &["close the"]), [6]);
    assert_eq!(lines(&home, &["Close"]), [6]);
    assert_eq!(lines(&home, &["close"]), [6, 7, 9]);
    assert_eq!(lines(&home, &["--regex", r"why\Wdoes"]), [1]);
    assert_eq!(lines(&home, &["--regex", "[A-C]lose"]), [6]);
}

#[test]
fn keys_ids_and_bookkeeping_are_not_searched() {
    let image = json!({ "type": "image", "source": { "data": "hidden", "type": "base64" } });
    let page = json!({ "type": "document", "source": { "data": "shown", "type": "text" } });
    let message = json!({ "role": "user", "content": "hidden" });
    let queued = json!({ "type": "queued_command", "prompt": "shown" });
    let log = Log::default()
        .user(json!([image, page]))
        .block("hidden", call("hidden", "Ticket", json!({ "id": "shown" })))
        .user(json!([result("hidden", "done")]))
        .with("/toolUseResult", json!({ "content": "hidden" }))
        .prompt("<system-reminder>hidden</system-reminder>")
        .prompt("hidden")
        .with("/isMeta", true)
        .add(json!({ "type": "api-request-blob", "message": message }))
        .add(json!({ "type": "queue-operation", "content": "hidden" }))
        .add(json!({ "type": "attachment", "attachment": queued }));

    // An array of records is read as any other format is.
    for text in [log.text(), log.text().replace("}\n{", "},\n{")] {
        let is_array = text != log.text();
        let home = home_with(if is_array { format!("[{text}]") } else { text });

        assert_eq!(lines(&home, &["shown"]), [1, 2, 8]);
        for word in ["hidden", "input_tokens", "assistant", "sonnet", "made/up"] {
            assert_eq!(lines(&home, &[word]), [0; 0], "{word}");
        }
    }
}

#[test]
fn escapes_neither_hide_text_nor_make_it_up() {
    let log = Log::default()
        .prompt("say \"hi\" to C:\\new\nonce\tmore")
        .prompt("SPELLED");
    let spelled = r"caf\u00e9 \ud83d\ude00 \u003cb\u003e a\/b \u0041BC";
    let home = home_with(log.text().replace("SPELLED", spelled));

    for text in ["\"hi\"", r"c:\new", "new\nonce", "once\tmore"] {
        assert_eq!(lines(&home, &[text]), [1], "{text}");
    }
    for text in ["café", "😀", "<b>", "a/b", "abc"] {
        assert_eq!(lines(&home, &[text]), [2], "{text}");
    }
    for text in ["nonce", "u00e9", r#"\""#] {
        assert_eq!(lines(&home, &[text]), [0; 0], "{text}");
    }
    assert_eq!(lines(&home, &["--regex", r"^once\s\w+$"]), [1]);
}

#[test]
fn every_format_is_searched() {
    let home = Home::new();
    for (name, sample) in every_format() {
        home.write(name, sample);
        let found = hits(&home, &["wait for the workers", name]);
        assert_eq!(found.len(), 1, "{name}");
        assert_eq!(lines(&home, &[KEY, name]), [0; 0], "{name}");
    }
}

#[test]
fn sub_agents_are_searched_with_their_log() {
    let home = home_with(working_session().text());
    let agent = Log::default().turn("Look around", "A second needle");
    let file = "claude/projects/p/session/subagents/agent-a.jsonl";
    home.write(file, agent.of_agent("a").text());

    assert_eq!(lines(&home, &["second needle"]), [2]);
    assert_eq!(lines(&home, &["needle", LOG]), [4, 2]);
    assert_eq!(lines(&home, &["needle", LOG, LOG, file]), [4, 2]);
}

#[test]
fn a_log_is_searched_however_it_was_saved() {
    let log = working_session().text();

    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    zipped.write_all(log.as_bytes()).unwrap();
    let marked = format!("\u{feff}{}", log.replace('\n', "\r\n"));
    let wide = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let torn = log.replacen(
        r#"{"parentUuid":"u2""#,
        r#"{"type":"ass{"parentUuid":"u2""#,
        1,
    );

    for saved in [zipped.finish().unwrap(), marked.into(), wide, torn.into()] {
        assert_eq!(lines(&home_with(saved), &["needle"]), [4]);
    }
    let piped = Home::new().pipe(log.as_bytes(), &["search", "needle", "-"]);
    assert_has(&piped.with_status(0).out, "-:4: ");
}

#[test]
fn many_hits_in_many_files_come_in_order() {
    let home = Home::new();
    let mut log = Log::default();
    for _ in 0..600 {
        log = log.prompt(&format!("{}needle", "hay ".repeat(200)));
    }
    let names = ["a", "b", "c", "d", "e"];
    for name in names {
        home.write(name, log.text());
    }

    let expected: Vec<u64> = names.iter().flat_map(|_| 1..=600).collect();
    assert_eq!(lines(&home, &[&["needle"], &names[..]].concat()), expected);
}

#[test]
fn a_snippet_is_inert_and_holds_no_key() {
    let log = Log::default().prompt(&format!("\x1b]0;title\x07 my key is {KEY}"));
    let home = Home::talking_to("http://127.0.0.1:9");
    home.write(LOG, log.text());

    let printed = home.run(&["search", "my key"]).with_status(0).out;
    assert_lacks(&printed, "\x1b");
    assert_has(&printed, "my key is [masked]");
}

#[test]
fn what_cannot_be_searched_is_said() {
    let home = home_with(working_session().text());
    home.write("claude/projects/p/notes.txt", "a needle in no transcript");

    let ran = home.run(&["search", "--regex", "(needle"]).with_status(2);
    assert_has(&ran.errors, "unclosed group");
    assert_has(&home.run(&["search", ""]).with_status(2).errors, "no text");

    let ran = home
        .run(&["search", "needle", "gone", "claude"])
        .with_status(2);
    assert_has(&ran.errors, "gone: ");
    assert_eq!(ran.errors.lines().count(), 1);
    assert_eq!(ran.out.lines().count(), 1);
}

/// JSON as Python and Go write it, with all but plain ASCII as `\uXXXX`.
fn with_unicode_escapes(json: &str) -> String {
    let mut escaped = String::new();
    for unit in json.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() && byte != b'<' => escaped.push(byte.into()),
            _ => escaped.push_str(&format!("\\u{unit:04x}")),
        }
    }
    escaped
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_log_has_a_hit_exactly_where_the_pattern_matches_the_text(
        texts in prop::collection::vec("[abnu \"\\\\/\n<é😀\x1b]{0,200}", 1..6),
        pattern in r#"([abnu "/<é😀]|\\\\|\\n|\\b|\\w|\\s|\.|\^|\$|a\+|\[\^a\]|\(a\|n\)){1,5}"#,
        is_escaped: bool,
    ) {
        let mut log = Log::default();
        for words in &texts {
            log = log.block("msg", text(words));
        }
        let saved = if is_escaped { with_unicode_escapes(&log.text()) } else { log.text() };
        let home = home_with(saved);

        let mut found = Vec::new();
        search::hits_in(&home.path(LOG), &Query::regex(&pattern).unwrap(), |hits| {
            found.extend(hits.iter().map(|hit| hit.line as usize - 1));
            ControlFlow::Continue(())
        }).unwrap();

        let regex = regex::Regex::new(&format!("(?im){pattern}")).unwrap();
        let expected: Vec<_> = (0..texts.len()).filter(|&index| regex.is_match(&texts[index])).collect();
        prop_assert_eq!(found, expected);
    }
}
