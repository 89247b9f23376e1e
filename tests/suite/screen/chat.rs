//! Chatting, as a person does it: by keys.

use counsel::transcript::Transcript;
use crossterm::event::Event;
use serde_json::json;

use crate::support::api::{ADVICE, ANSWER};
use crate::support::ui::{Ui, key_events};
use crate::support::{assert_has, assert_lacks, responses, total};

fn holding(config: &str) -> Ui {
    let mut ui = Ui::chat(config);
    ui.is_holding = true;
    ui
}

#[test]
fn the_first_request_has_the_defaults() {
    let mut ui = Ui::chat("");
    let expected = json!({
        "model": "claude-sonnet-5", "max_tokens": 32000, "stream": true,
        "tools": [{ "type": "advisor_20260301", "name": "advisor", "model": "claude-opus-4-8" }],
        "thinking": { "type": "adaptive", "display": "summarized" },
        "cache_control": { "type": "ephemeral", "ttl": "5m" },
        "messages": [{ "role": "user", "content": [{ "type": "text", "text": "hello" }] }],
    });
    assert_eq!(ui.keys("hello<enter>").last_request(), &expected);
}

#[test]
fn an_unknown_executor_is_sent_plainly_and_is_unpriced() {
    let mut ui = Ui::chat("model = 'local'");
    let request = ui
        .say("hello")
        .shows("local · 1.1 s · unpriced")
        .last_request();
    assert_eq!(request["model"], "local");
    assert_eq!(
        ["tools", "thinking", "output_config"].map(|field| request.get(field)),
        [None; 3]
    );
}

#[test]
fn an_answer_goes_back_exactly_as_it_came() {
    let mut ui = Ui::chat("");
    ui.say("#advise").say("and then?");
    assert_eq!(
        ui.last_request()["messages"][1]["content"],
        responses(&ui.app.session.transcript)[0]["content"]
    );
    assert_eq!(
        ui.last_request()["messages"][1]["content"]
            .as_array()
            .unwrap()
            .len(),
        5
    );
    assert_eq!(total(&ui.app.session.transcript), "0.024");
}

#[test]
fn a_toggle_in_the_middle_of_a_turn_waits_for_the_next() {
    let mut ui = holding("");
    ui.say("#pause")
        .deliver_until("consulting")
        .say("/advisor off")
        .shows("from the next turn")
        .release();
    assert_eq!(ui.last_request()["tools"][0]["name"], "advisor");
    assert_eq!(ui.say("next").last_request().get("tools"), None);
    assert_eq!((ui.traffic.len(), ui.rejections()), (3, vec![]));
}

#[test]
fn keys_and_pickers_change_the_advisor_and_the_caches() {
    let mut ui = Ui::chat("");
    ui.keys("<f2>opus-5-5<enter><f3><f4><f6>medium<enter>")
        .shows("advisor → opus-5-5")
        .say("#advise")
        .shows("encrypted");
    let request = ui.last_request();
    assert_eq!(request["tools"][0]["model"], "claude-opus-5-5");
    assert_eq!(
        [
            &request["tools"][0]["caching"]["ttl"],
            &request["cache_control"]["ttl"]
        ],
        ["5m", "1h"]
    );
    assert_eq!(request["output_config"]["effort"], "medium");
}

#[test]
fn an_invalid_pair_is_refused_from_either_side_and_an_unknown_one_is_sent() {
    let mut ui = Ui::chat("advisor = 'opus-4-8'");
    ui.say("/advisor haiku-4-5")
        .shows("haiku-4-5 cannot advise sonnet-5. Valid advisors");
    ui.say("/model sonnet-5-5")
        .shows("opus-4-8 cannot advise sonnet-5-5");
    ui.say("/advisor opus-9")
        .shows("not a documented pair")
        .say("hello");
    assert_eq!(
        [
            &ui.last_request()["model"],
            &ui.last_request()["tools"][0]["model"]
        ],
        ["claude-sonnet-5", "opus-9"]
    );
}

#[test]
fn a_toggle_that_unbinds_thinking_says_so_and_keeps_the_history() {
    let mut ui = Ui::chat("model = 'sonnet-5-5'");
    ui.say("#advise")
        .say("/advisor off")
        .shows("drops 1 earlier thinking block")
        .say("next");
    assert_eq!(
        ui.last_request()["messages"][1]["content"][0]["type"],
        "thinking"
    );
    assert_eq!(ui.rejections(), [""; 0]);
}

#[test]
fn endless_pauses_and_endless_tool_calls_are_stopped() {
    let mut ui = Ui::chat("");
    ui.say("#pause #forever")
        .shows("stopped after resuming 10 pauses")
        .say("next");
    assert_eq!((ui.traffic.len(), ui.rejections()), (12, vec![]));
    let mut ui = Ui::chat("tool = 'bash'\nmax-steps = 3");
    ui.say("#forever #run ls")
        .keys("a")
        .shows("stopped after 3 rounds")
        .say("next");
    assert_eq!((ui.traffic.len(), ui.rejections()), (4, vec![]));
}

#[test]
fn a_cancelled_consultation_stays_on_screen_as_a_lower_bound() {
    let mut ui = holding("");
    ui.say("#advise")
        .deliver_until("consulting")
        .shows("~$")
        .keys("<esc>")
        .release()
        .shows("never answered")
        .shows("≥$0.0020");
    assert_lacks(
        &ui.say("next").last_request().to_string(),
        "server_tool_use",
    );
    assert_eq!(ui.rejections(), [""; 0]);
}

#[test]
fn a_prompt_that_got_nothing_comes_back_after_two_visible_retries() {
    let mut ui = holding("");
    ui.say("#busy")
        .deliver_until("retry 1 of 2")
        .deliver_until("retry 2 of 2")
        .release()
        .shows("Overloaded");
    assert_eq!((ui.traffic.len(), ui.draft()), (3, "#busy"));
    assert_lacks(&ui.say("other").last_request().to_string(), "#busy");
}

#[test]
fn a_fault_after_content_is_never_retried_unasked() {
    for fault in ["#cut", "#error"] {
        let mut ui = Ui::chat("");
        assert_eq!(
            ui.say(fault)
                .shows("Drain it")
                .shows("/retry")
                .traffic
                .len(),
            1
        );
        assert_eq!(
            ui.keys("<ctrl+r>").last_request()["messages"]
                .as_array()
                .unwrap()
                .len(),
            1
        );
    }
}

#[test]
fn prompts_typed_during_a_turn_are_queued_and_survive_a_cancel() {
    let mut ui = holding("");
    ui.say("one")
        .deliver(3)
        .say("two")
        .shows("1 queued")
        .release();
    assert_eq!(
        ui.last_request()["messages"][2]["content"][0]["text"],
        "two"
    );
    ui.is_holding = true;
    assert_eq!(
        ui.say("three")
            .deliver_until("thinking ·")
            .say("four")
            .keys("<esc>")
            .draft(),
        "four"
    );
}

#[test]
fn advice_that_cannot_be_read_back_is_left_out_from_then_on() {
    let mut ui = Ui::chat("");
    ui.say("#foreign")
        .say("two")
        .shows("could not read back")
        .say("three");
    assert_eq!((ui.traffic.len(), ui.rejections().len()), (4, 1));
    assert_has(
        &ui.home.read(ui.home.journal()),
        r#""encrypted_content":"foreign""#,
    );
}

#[test]
fn a_conversation_that_is_too_long_goes_on_after_compact() {
    let mut ui = Ui::chat("");
    ui.say("oldest")
        .say("latest")
        .say("#long")
        .shows("/compact")
        .say("/compact")
        .say("/retry");
    let sent = ui.last_request()["messages"].to_string();
    ["Summary of the conversation", "latest", "#long"]
        .into_iter()
        .for_each(|kept| assert_has(&sent, kept));
    assert_lacks(&sent, "oldest");
    assert_eq!(ui.rejections().len(), 1);
}

#[test]
fn a_command_runs_only_once_it_is_approved() {
    for (keys, result) in [
        ("y", "ran ls\n"),
        ("n", "[not run: the user declined]"),
        ("<esc>", "[cancelled by the user]"),
    ] {
        let mut ui = Ui::chat("tool = 'bash'");
        assert_eq!(
            ui.say("#run ls").shows("Run this with bash?").traffic.len(),
            1
        );
        assert_eq!(
            ui.keys(keys).say("next").last_request()["messages"][2]["content"][0]["content"],
            result
        );
        assert_eq!(ui.rejections(), [""; 0]);
    }
}

#[test]
fn keys_typed_ahead_do_not_approve_and_hidden_characters_show() {
    let mut ui = holding("tool = 'bash'");
    ui.say("#run ls\u{202e}\x1b[8m; rm x")
        .deliver_until("$0.0030")
        .keys("an")
        .deliver_until("Run this with bash?");
    assert_eq!(ui.keys("y").shows("Run this with bash?").draft(), "any");
    ui.shows("│ ls<U+202E>␛[8m; rm x");
}

#[test]
fn parallel_calls_and_a_deferred_consultation_are_answered_in_order() {
    let mut ui = Ui::chat("tool = 'bash'");
    ui.say("#defer #run one #run two")
        .shows("deferred")
        .keys("yny")
        .shows("Close the queue first");
    let results = ui.last_request()["messages"][2]["content"]
        .as_array()
        .unwrap();
    assert_eq!(
        results
            .iter()
            .map(|result| result["is_error"] == true)
            .collect::<Vec<_>>(),
        [false, true, false]
    );
    assert_eq!(ui.say("next").rejections(), [""; 0]);
}

#[test]
fn consult_forces_the_tool_where_it_can_and_else_asks() {
    let mut ui = Ui::chat("");
    assert_eq!(
        ui.say("/consult is it safe?").last_request()["tool_choice"]["name"],
        "advisor"
    );
    assert_eq!(ui.say("next").last_request().get("tool_choice"), None);
    let mut ui = Ui::chat("model = 'sonnet-5-5'");
    assert_has(
        &ui.say("/consult is it safe?").last_request()["messages"].to_string(),
        "Consult the advisor",
    );
    assert_eq!(ui.rejections(), [""; 0]);
}

#[test]
fn guidance_goes_ahead_of_the_system_prompt_with_brief_first() {
    let mut ui = Ui::chat("guidance = ['coding', 'brief']\nsystem = 'Mine.'");
    let system = ui.say("hello").last_request()["system"].as_str().unwrap();
    let places =
        ["under 100 words", "when you are stuck", "Mine."].map(|words| system.find(words).unwrap());
    assert!(places.is_sorted(), "{system}");
}

#[test]
fn a_mention_attaches_a_file_and_any_other_at_sign_is_text() {
    let mut ui = Ui::chat("");
    let notes = ui.home.write("notes.txt", b"\xff\xfeh\0i\0\r\0\n\0");
    let start = notes.display().to_string().replace("notes.txt", "no");
    ui.input(vec![Event::Paste(format!(
        "ask @nobody about @{}",
        start.replace('\\', "/")
    ))])
    .keys("<tab><enter>");
    let content = &ui.last_request()["messages"][0]["content"];
    assert_eq!(content[0]["text"], "<file name=\"notes.txt\">\nhi\n</file>");
    assert_has(content[1]["text"].as_str().unwrap(), "ask @nobody about");
}

#[test]
fn an_edit_makes_a_branch_and_the_bill_counts_both() {
    let mut ui = Ui::chat("");
    ui.say("first")
        .say("second")
        .say("/edit")
        .keys(" thought<enter>")
        .shows("second thought")
        .shows("$0.0090");
    ui.keys("<tab>h")
        .hides("second thought")
        .keys("<tab>")
        .say("third");
    assert_eq!(
        ui.last_request()["messages"][2]["content"][0]["text"],
        "second"
    );
}

#[test]
fn the_chosen_column_of_a_comparison_is_the_one_that_goes_on() {
    let mut ui = Ui::chat("");
    ui.size = (120, 30);
    ui.say("#advise").say("/compare").keys("<enter>");
    insta::assert_snapshot!(ui.screen());
    assert_lacks(
        &ui.keys("3<enter>").say("next").last_request()["messages"].to_string(),
        "advisor_tool_result",
    );
    assert_eq!(total(&ui.app.session.transcript), "0.0555");
}

#[test]
fn copies_are_the_source_text() {
    let mut ui = Ui::chat("");
    ui.size = (30, 12);
    ui.say("#advise").keys("<tab>yc[yYC");
    assert_eq!(
        ui.copied[..3],
        [ANSWER, "queue.close();\npool.join();", ADVICE]
    );
    assert_has(&ui.copied[3], r#""type":"advisor_result""#);
    assert_has(&ui.copied[4], "x-api-key: $ANTHROPIC_API_KEY");
    assert_has(&ui.copied[4], &ui.last_request().to_string());
}

#[test]
fn one_of_several_fences_is_chosen_and_a_block_is_saved_without_overwriting() {
    let mut ui = Ui::chat("");
    let file = ui.home.write("taken.txt", "mine");
    ui.say("#say ```a\none\n```\n\n```b\ntwo\n```")
        .keys("<tab>c")
        .shows("Copy which code?")
        .keys("<down><enter>");
    assert_eq!(ui.copied, ["two"]);
    ui.keys("s")
        .say(&file.display().to_string())
        .shows("exists")
        .keys("<end>2<enter>");
    assert_eq!(
        [ui.home.read("taken.txt"), ui.home.read("taken.txt2")],
        ["mine", "```a\none\n```\n\n```b\ntwo\n```"]
    );
}

#[test]
fn the_composer_edits_by_graphemes_and_never_loses_a_draft() {
    let mut ui = Ui::chat("");
    let caret = ui.keys("日本e\u{301}<left>").buffer().1.unwrap();
    assert_eq!(
        (caret.x, ui.keys("<delete><alt+enter>b").draft()),
        (6, "日本\nb")
    );
    assert_eq!(ui.keys("<ctrl+u>").draft(), "");
    assert_eq!(ui.keys("<alt+z>").draft(), "日本\nb");
    assert_eq!(ui.keys("<ctrl+c><up>").draft(), "日本\nb");
    assert!(!ui.has_quit);
}

#[test]
fn a_paste_without_brackets_is_one_draft() {
    let mut ui = Ui::chat("");
    assert_eq!(
        ui.input(key_events("one<enter>two<enter>three")).draft(),
        "one\ntwo\nthree"
    );
    assert!(ui.traffic.is_empty());
}

#[test]
fn the_view_stays_put_while_it_is_scrolled_up() {
    let mut ui = Ui::chat("");
    ui.size = (80, 12);
    ui.say("#advise").is_holding = true;
    let top = |ui: &mut Ui| ui.screen().lines().take(6).collect::<String>();
    let before = top(ui.say("second").keys("<tab>g"));
    assert_eq!(top(ui.release()), before);
    ui.keys("G").shows("pool.join()");
}

#[test]
fn new_starts_another_journal_and_keeps_the_settings() {
    let mut ui = Ui::chat("");
    ui.say("/cache 1h").say("one").say("/new").say("two");
    assert_eq!(
        (
            ui.last_request()["messages"].as_array().unwrap().len(),
            &ui.last_request()["cache_control"]["ttl"]
        ),
        (1, &json!("1h"))
    );
    assert_eq!(
        ui.home
            .journals()
            .iter()
            .map(|path| total(&Transcript::load(path).unwrap()))
            .collect::<Vec<_>>(),
        ["0.003"; 2]
    );
}

#[test]
fn a_journal_that_cannot_be_written_does_not_stop_the_chat() {
    let mut ui = Ui::chat("");
    let (obstacle, export) = (ui.home.write("data", ""), ui.home.path("out.md"));
    ui.say("one")
        .shows("not saved")
        .say(&format!("/export markdown {}", export.display()));
    assert_has(&ui.home.read("out.md"), "pool.join()");
    std::fs::remove_file(obstacle).unwrap();
    ui.say("two").hides("not saved");
    assert_eq!(
        responses(&Transcript::load(&ui.home.journal()).unwrap()).len(),
        2
    );
}
