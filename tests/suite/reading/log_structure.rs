//! Branches, repeats and sub-agents in Claude Code's logs.

use counsel::export::Format;
use counsel::transcript::Transcript;
use serde_json::{Value, json};

use crate::support::log::{Log, call, result, text};
use crate::support::program::Home;
use crate::support::{assert_has, assert_lacks, export, read, responses, total};

fn block_count(message: &Value) -> usize {
    message["content"].as_array().unwrap().len()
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

    let history = export(&transcript, Format::Messages);
    assert_lacks(&history, "dead");
    assert_has(&history, "alive");
    assert_eq!(responses(&transcript).len(), 3);
    assert_eq!(total(&transcript), "0.009");
}

#[test]
fn parallel_results_off_the_main_chain_rejoin_their_response() {
    let log = Log::default()
        .prompt("go")
        .block("msg_1", call("a", "Read", json!({})))
        .user(json!([result("a", "A")]))
        .block("msg_1", call("b", "Read", json!({})))
        .with("/parentUuid", "u1")
        .user(json!([result("b", "B")]))
        .block("msg_2", text("Done"));

    let history = export(&read(&log.text()), Format::Messages);
    let messages: Vec<Value> = serde_json::from_str(&history).unwrap();
    let block_counts: Vec<_> = messages.iter().map(block_count).collect();
    assert_eq!(block_counts, [1, 2, 2, 1]);
}

#[test]
fn records_are_told_apart_by_uuid_and_a_compaction_restarts_the_history() {
    let thought = json!({ "type": "thinking", "thinking": "", "signature": "s" });
    let boundary = json!({
        "type": "system", "subtype": "compact_boundary", "parentUuid": null, "logicalParentUuid": "u3",
    });

    let mut log = Log::default()
        .prompt("old")
        .block("msg_1", thought.clone())
        .block("msg_1", thought)
        .block("msg_1", text("A"));
    log.records.extend(log.records.clone());
    log = log
        .add(boundary)
        .prompt("In short")
        .with("/isCompactSummary", true)
        .turn("new", "B");
    let transcript = read(&log.text());

    assert_eq!(block_count(&responses(&transcript)[0]), 3);
    assert_lacks(&export(&transcript, Format::Messages), "old");
    assert_has(&export(&transcript, Format::Markdown), "old");
}

#[test]
fn sub_agents_are_found_in_all_three_layouts() {
    let main = Log::default()
        .prompt("go")
        .block("msg_1", call("t", "Task", json!({ "prompt": "dig" })))
        .text();
    let agent = Log::default()
        .turn("dig", "Found it")
        .of_agent("1")
        .text()
        .replace("\"u0\"", "\"a0\"")
        .replace("\"u1\"", "\"a1\"");

    for (place, content) in [
        ("session.jsonl", &format!("{main}{agent}")),
        ("agent-1.jsonl", &agent),
        ("session/subagents/agent-1.jsonl", &agent),
    ] {
        let home = Home::new();
        let path = home.write("session.jsonl", &main);
        home.write(place, content);
        let transcript = Transcript::load(&path).unwrap();

        let shown = export(&transcript, Format::Markdown);
        assert_has(&shown, "# Sub-agent: dig ($0.0030)");
        assert_has(&shown, "Cost $0.0060");

        let conversation = &transcript.conversation;
        let mut threads = conversation.thread_ids();
        assert!(threads.any(|id| conversation[id].call.is_some()), "{place}");
    }
}
