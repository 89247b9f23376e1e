//! What each export holds, and what it leaves out.

use counsel::export::Format;
use serde_json::json;

use crate::support::log::{Log, text, working_session};
use crate::support::program::Home;
use crate::support::{assert_has, assert_lacks, export, read};

fn export_log(log: &Log, format: Format) -> String {
    export(&read(&log.text()), format)
}

fn export_answer(answer: &str, format: Format) -> String {
    export_log(&Log::default().turn("Show me", answer), format)
}

#[test]
fn markdown_reads_as_the_conversation() {
    insta::assert_snapshot!(export_log(&working_session(), Format::Markdown));
}

#[test]
fn an_outline_holds_no_content() {
    let outline = export_log(&working_session(), Format::Outline);

    for fact in ["msg_2", "advisor_tool_result s1", "\"input_tokens\":2000"] {
        assert_has(&outline, fact);
    }
    for content in ["pool", "needle", "queue", "/made/up"] {
        assert_lacks(&outline, content);
    }
}

#[test]
fn outside_text_stays_text_in_a_page() {
    let hostile = "</title><script>a()</script>\n\n\
                   [x](javascript:a()) ![y](https://example.test/y.png) <img src=x>\n\n\
                   ```\"><b>\n<i>\n```";
    let page = export_log(&Log::default().turn(hostile, hostile), Format::Html);

    for markup in ["<script", "<img", "\"javascript:", "\"><b>\n", "<i>"] {
        assert_lacks(&page, markup);
    }
    assert_has(&page, "&lt;script&gt;a()");
    assert_has(&page, "default-src 'none'");
}

#[test]
fn no_command_prints_an_escape_and_json_keeps_the_source() {
    let hostile = "a\x1b]0;title\x07b\u{9b}2Jc\u{202e}";
    let log = Log::default()
        .turn(hostile, hostile)
        .with("/message/model", hostile);
    let home = Home::new();
    home.write("log", log.text());

    let commands: [&[&str]; _] = [
        &["export", "log", "--format", "responses"],
        &["export", "log", "--format", "messages"],
        &["export", "log", "--format", "markdown"],
        &["export", "log", "--format", "html"],
        &["export", "log", "--format", "outline"],
        &["log"],
        &["cost", "log"],
        &["cost", "log", "--by", "conversation", "--csv"],
        &["cost", "log", "--json"],
        &["check", hostile],
    ];
    for arguments in commands {
        let ran = home.run(arguments);
        let printed = ran.out + &ran.errors;
        let has_escape = printed.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']);
        assert!(
            !printed.is_empty() && !has_escape,
            "{arguments:?}: {printed:?}"
        );
    }

    let responses = home.run(&["export", "log", "--format", "responses"]).json();
    assert_eq!(responses[0]["content"][0]["text"], hostile);
}

#[test]
fn the_cost_and_its_shares_are_lower_bounds_once_a_line_is_damaged() {
    let torn_response = r#"{"type":"assistant","message":{"usage":{"input_tok"#;
    let last_prompt = Log::default().prompt("More").with("/uuid", "last").text();
    let damaged = format!("{}{torn_response}\n{last_prompt}", working_session().text());

    for format in [Format::Markdown, Format::Html, Format::Outline] {
        assert_has(
            &export(&read(&damaged), format),
            "Cost ≥$0.0270: executor ≥$0.0120, advisor ≥$0.0150",
        );
    }
}

#[test]
fn what_a_client_writes_for_itself_is_not_exported() {
    let log = Log::default()
        .turn("Hello", "Good morning.")
        .add(json!({ "type": "file-history-snapshot", "snapshot": { "path": "BACKUP" } }))
        .add(json!({ "type": "of-a-later-version", "system": "PREAMBLE" }))
        .prompt("<system-reminder>REMINDER</system-reminder>");

    for format in [Format::Markdown, Format::Html, Format::Outline] {
        let exported = export_log(&log, format);
        for hidden in ["BACKUP", "PREAMBLE", "REMINDER"] {
            assert_lacks(&exported, hidden);
        }
    }
}

#[test]
fn dropped_thinking_is_said_in_words() {
    let attachment = json!({ "type": "thinking_stripped", "scope": "all" });
    let log = working_session().add(json!({ "type": "attachment", "attachment": attachment }));

    let markdown = export_log(&log, Format::Markdown);
    assert_has(&markdown, "> Claude Code left earlier thinking out");
}

#[test]
fn a_huge_page_highlights_its_first_code_whichever_thread_gets_there_first() {
    let comments = format!("//{}\n", "-".repeat(97)).repeat(20);
    let mut log = Log::default().prompt("Write it");
    for number in 0..400 {
        let answer = format!("```rust\n{comments}// {number:03}\n```");
        log = log.block(&format!("msg_{number}"), text(&answer));
    }

    let page = export_log(&log, Format::Html);
    let blocks = page.split("<pre>").skip(1);
    let highlighted: Vec<bool> = blocks.map(|block| block.starts_with("<span")).collect();

    // Each block is 2,006 bytes, and 130 of them fit in 256 KB.
    assert_eq!(highlighted, [vec![true; 130], vec![false; 270]].concat());
}

#[test]
fn a_long_table_is_one_table_in_a_page() {
    let table = format!("| a | b |\n|-|-|\n{}", "| 1 | 2 |\n".repeat(5000));
    let page = export_answer(&table, Format::Html);

    assert_eq!(page.matches("<table>").count(), 1);
    assert_eq!(page.matches("<td>").count(), 10_000);
}

#[test]
fn markdown_that_would_take_quadratic_time_is_exported_as_plain_text() {
    let short_rows = "|x\n".repeat(400);
    let wide_table = format!("{}\n{}\n{short_rows}", "|a".repeat(400), "|-".repeat(400));
    let deep_quote = format!("{} start\n{short_rows}", ">".repeat(2000));

    for answer in [wide_table, deep_quote] {
        let page = export_answer(&answer, Format::Html);
        assert_has(&page, &short_rows);
        assert_lacks(&page, "<td>");
        assert_lacks(&page, "<blockquote>");

        let markdown = export_answer(&answer, Format::Markdown);
        assert_has(&markdown, &format!("```\n{answer}```"));
    }
}
