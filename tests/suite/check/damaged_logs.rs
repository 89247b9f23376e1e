//! Finding the damage in a Claude Code log, and repairing it.

use counsel::check::Recovery;
use serde_json::{Value, json};

use super::helpers::{
    MoreRecords, asked, bash, breakpoint, findings, full_findings, repaired, result_of, split_by,
    thinking, with,
};
use crate::support::log::{Log, advice, call, consult, result, text};
use crate::support::pictures::{image, png, screenshot};
use crate::support::{assert_has, assert_lacks};

fn kept() -> Value {
    text("Keep this.")
}

fn user_record(words: &str) -> Value {
    json!({ "type": "user", "message": { "role": "user", "content": words } })
}

fn records(text: &str) -> Vec<Value> {
    let lines = text.lines().map(serde_json::from_str);
    lines.collect::<Result<_, _>>().unwrap()
}

/// Claude Code walks back from the last record, and loses all that lies before a broken link.
#[track_caller]
fn assert_one_chain(text: &str) {
    for pair in records(text).windows(2) {
        assert_eq!(pair[1]["parentUuid"], pair[0]["uuid"], "{text}");
    }
}

#[test]
fn each_kind_of_damage_in_a_log_is_found_and_fixed() {
    let command = json!({ "type": "system", "subtype": "local_command", "content": "/usage" });
    let reminder = with(user_record("Keep this."), "isMeta", true);
    let answered = || asked().block("msg_1", kept());
    let lone_advice = || asked().block("msg_1", advice("s", "Keep this."));

    for (log, expected) in [
        (split_by(command), "4 split_call"),
        (split_by(reminder), "4 split_call"),
        (split_by(user_record("Keep this.")), "4 split_call"),
        (lone_advice(), "2 result_without_call"),
        (
            lone_advice().with("/message/content/0/tool_use_id", Value::Null),
            "2 result_without_call",
        ),
        (
            answered().user(json!([result("t", "stray")])),
            "3 result_without_call",
        ),
        (
            answered().block("msg_1", bash("t")),
            "3 unanswered_tool_call",
        ),
        (
            asked().block("msg_1", text("")).block("msg_1", kept()),
            "2 empty_text",
        ),
        (
            asked().block("msg_1", thinking("")).block("msg_1", kept()),
            "2 unsigned_thinking",
        ),
        (
            answered()
                .block("msg_1", call("t", "Bash", json!("{\"cut")))
                .user(json!([result("t", "failed")])),
            "3 bad_tool_input",
        ),
        (
            asked().block("msg_1", text("Keep this. HALF")),
            "2 lone_surrogate",
        ),
    ] {
        let damaged = log.turn("Next", "Last").text();
        let damaged = damaged.replace("HALF", "\\ud83d").replacen('{', "{  ", 1);
        assert_eq!(findings(&damaged), [expected]);

        let copy = repaired(&damaged);
        assert_has(&copy, "Keep this.");
        assert_one_chain(&copy);
        assert_eq!(copy.lines().next(), damaged.lines().next());
        assert_eq!(copy.lines().last(), damaged.lines().last());
    }
}

#[test]
fn what_the_next_request_would_fail_on_is_found_before_any_400() {
    let answered_with = |result: Value| {
        asked()
            .block("msg_1", bash("t"))
            .user(json!([result, kept()]))
    };
    let twice = answered_with(result("t", "one"))
        .block("msg_2", bash("t"))
        .user(json!([result("t", "two")]));
    let foreign = asked()
        .block("msg_1", bash("a.b"))
        .user(json!([result("a.b", "Keep this.")]));
    let marked = asked()
        .block("msg_1", breakpoint(thinking("ok")))
        .block("msg_1", kept());
    let both = with(
        with(result("t", "no"), "status", "failed"),
        "is_error",
        true,
    );
    let crowd = [vec![screenshot(10); 20], vec![screenshot(2001), kept()]].concat();
    let cut_off = asked().block("msg_1", bash("t")).compacted();

    for (log, expected) in [
        (twice, "4 duplicate_call_id"),
        (foreign, "2 malformed_call_id"),
        (marked, "2 breakpoint_on_thinking"),
        (
            answered_with(with(result("t", "on"), "status", "running")),
            "3 running_result",
        ),
        (answered_with(both), "3 status_with_is_error"),
        (
            answered_with(result_of("t", [screenshot(8001)])),
            "3 bad_image",
        ),
        (
            asked().user(json!([image("image/png", b""), kept()])),
            "2 bad_image",
        ),
        (asked().user(json!(crowd)), "2 wide_image_among_many"),
        (
            cut_off.user(json!([result("t", "late"), kept()])),
            "5 result_without_call",
        ),
    ] {
        assert_eq!(findings(&log.text()), [expected]);

        let copy = repaired(&log.text());
        assert_has(&copy, "Keep this.");
        assert_eq!(copy.lines().count(), log.records.len());
    }
}

#[test]
fn an_image_with_the_wrong_media_type_is_kept() {
    let bytes = png(9, 9, 9);
    let log = asked().user(json!([image("image/jpeg", &bytes)]));

    let copy = records(&repaired(&log.text()));
    assert_eq!(copy[1]["message"]["content"][0], image("image/png", &bytes));
}

#[test]
fn only_as_many_wide_images_go_as_must_and_those_are_the_oldest() {
    let wide: Vec<_> = (0..23).map(|number| screenshot(3000 + number)).collect();
    let log = asked().user(json!(wide));

    let copy = records(&repaired(&log.text()));
    let content = copy[1]["message"]["content"].as_array().unwrap();
    assert!(content[..3].iter().all(|block| block["type"] == "text"));
    assert_eq!(content[3..], wide[3..]);
}

#[test]
fn words_typed_during_a_consultation_move_to_after_the_turn() {
    let queued = json!({ "type": "attachment", "attachment": { "type": "queued_command", "prompt": "Wait!" } });
    for intruder in [user_record("Wait!"), queued] {
        let log = split_by(intruder);
        for log in [log.clone(), log.turn("Next", "Last")] {
            let copy = repaired(&log.text());
            assert!(copy.find("Wait!") > copy.find("Answer"), "{copy}");
            assert_one_chain(&copy);
        }
    }
}

#[test]
fn words_beside_a_tool_result_move_and_the_result_stays() {
    let log = asked()
        .block("msg_1", consult("srvtoolu_1"))
        .block("msg_1", bash("t"))
        .user(json!([result("t", "The real result"), text("Wait!")]))
        .block("msg_2", advice("srvtoolu_1", "So."));

    let copy = records(&repaired(&log.text()));
    assert_eq!(
        copy[3]["message"]["content"],
        json!([result("t", "The real result")])
    );
    assert_eq!(copy[5]["message"]["content"], json!([text("Wait!")]));
}

#[test]
fn a_result_whose_parent_is_not_its_call_is_linked_to_it() {
    let log = asked()
        .block("msg_1", text("Let me ask."))
        .block("msg_1", consult("srvtoolu_1"))
        .block("msg_1", advice("srvtoolu_1", "So."))
        .with("/parentUuid", "u1");

    assert_eq!(findings(&log.text()), ["4 split_call"]);
    assert_one_chain(&repaired(&log.text()));
}

#[test]
fn a_record_that_a_resume_wrote_again_is_fixed_in_both_places() {
    let mut log = asked().block("msg_1", thinking("")).block("msg_1", kept());
    log.records.extend(log.records.clone());

    assert_lacks(&repaired(&log.text()), "signature");
}

#[test]
fn a_finding_says_what_claude_code_does_about_it() {
    let recovery = |log: Log| full_findings(&log.turn("Next", "Last").text())[0].recovery;
    let search =
        json!({ "type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": [] });
    let queued = json!({ "type": "attachment", "attachment": { "type": "queued_command", "prompt": "Wait!" } });

    assert_eq!(
        recovery(asked().block("msg_1", bash("t"))),
        Some(Recovery::FixesOnLoading)
    );
    assert_eq!(recovery(split_by(queued)), Some(Recovery::FixesOnLoading));
    assert_eq!(
        recovery(split_by(user_record("Wait!"))),
        Some(Recovery::DropsAndRetries)
    );
    assert_eq!(
        recovery(asked().block("msg_1", search)),
        Some(Recovery::NeedsRepair)
    );
}
