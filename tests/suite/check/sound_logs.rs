//! Logs that look damaged, and are not.

use serde_json::json;

use super::helpers::{MoreRecords, asked, assert_valid, bash, findings, split_by, thinking};
use crate::support::log::{Log, advice, consult, result, text, working_session};
use crate::support::pictures::screenshot;

#[test]
fn sound_logs_raise_no_alarm() {
    let running = asked()
        .block("msg_1", consult("srvtoolu_1"))
        .block("msg_1", bash("t"));
    let deferred = running
        .clone()
        .user(json!([result("t", "ok")]))
        .block("msg_2", advice("srvtoolu_1", "So."));
    let interrupted = running
        .clone()
        .user(json!([
            result("t", "stopped"),
            text("[Request interrupted by user]")
        ]))
        .turn("Next", "Last");
    let with_progress = split_by(json!({ "type": "progress" }));

    for log in [
        working_session(),
        running,
        deferred,
        interrupted,
        with_progress,
    ] {
        let text = log.text();
        assert_valid(&text);
        assert_valid(&text[..text.len() - 9]);
    }
}

#[test]
fn a_result_may_be_written_before_its_call() {
    let mut log = asked()
        .block("msg_1", bash("t"))
        .user(json!([result("t", "ok")]))
        .block("msg_2", text("Done"));
    log.records.swap(1, 2);
    assert_valid(&log.text());
}

#[test]
fn an_excerpt_may_begin_with_a_result() {
    let log = Log::default()
        .user(json!([result("t", "ok")]))
        .with("/parentUuid", "elsewhere")
        .turn("Next", "Last");
    assert_valid(&log.text());
}

#[test]
fn thinking_counts_only_after_claude_code_last_stripped_it() {
    let stripped = json!({ "type": "attachment", "attachment": { "type": "thinking_stripped", "scope": "all" } });
    let log = asked()
        .block("msg_1", thinking(""))
        .block("msg_1", text("Answer"))
        .prompt("Next")
        .add(stripped);
    assert_valid(&log.text());

    let log = log
        .block("msg_2", thinking(""))
        .block("msg_2", text("Last"));
    assert_eq!(findings(&log.text()), ["6 unsigned_thinking"]);
}

#[test]
fn what_a_response_shows_to_be_accepted_is_no_finding() {
    let gateway = asked()
        .block("msg_1", bash("functions.Bash:0"))
        .user(json!([result("functions.Bash:0", "ok")]))
        .block("msg_2", bash("functions.Bash:1"))
        .user(json!([result("functions.Bash:1", "ok")]));
    let many_wide_images = asked()
        .user(json!(vec![screenshot(2500); 30]))
        .block("msg_1", text("Seen"))
        .user(json!([screenshot(2500)]));

    assert_valid(&gateway.text());
    assert_valid(&many_wide_images.text());
}

#[test]
fn damage_from_before_a_compaction_is_never_sent() {
    let log = asked()
        .block("msg_1", text(""))
        .compacted()
        .turn("Next", "Last");
    assert_valid(&log.text());
}
