//! What leaves counsel as a file.

use counsel::export::Format;

use crate::support::log::{Log, working_session};
use crate::support::program::Home;
use crate::support::{assert_has, assert_lacks, export, read};

#[test]
fn markdown_reads_as_the_conversation() {
    insta::assert_snapshot!(export(&read(&working_session().text()), Format::Markdown));
}

#[test]
fn an_outline_holds_no_content() {
    let outline = export(&read(&working_session().text()), Format::Outline);
    ["msg_2", "advisor_tool_result s1", "\"input_tokens\":2000"]
        .into_iter()
        .for_each(|fact| assert_has(&outline, fact));
    ["pool", "needle", "queue", "/made/up"]
        .into_iter()
        .for_each(|content| assert_lacks(&outline, content));
}

#[test]
fn outside_text_stays_text_in_a_page() {
    let hostile = "</title><script>a()</script>\n\n[x](javascript:a()) ![y](https://example.test/y.png) <img src=x>\n\n```\"><b>\n<i>\n```";
    let page = export(
        &read(&Log::default().turn(hostile, hostile).text()),
        Format::Html,
    );
    ["<script", "<img", "\"javascript:", "\"><b>\n", "<i>"]
        .into_iter()
        .for_each(|markup| assert_lacks(&page, markup));
    assert_has(&page, "&lt;script&gt;a()");
    assert_has(&page, "default-src 'none'");
}

#[test]
fn no_command_prints_an_escape_and_json_keeps_the_source() {
    let (home, hostile) = (Home::new(), "a\x1b]0;title\x07b\u{9b}2Jc\u{202e}");
    home.write(
        "log",
        Log::default()
            .turn(hostile, hostile)
            .with("/message/model", hostile)
            .text(),
    );
    let exports = ["responses", "messages", "markdown", "html", "outline"]
        .map(|format| vec!["export", "log", "--format", format]);
    let others = [
        &["log"][..],
        &["cost", "log"],
        &["cost", "log", "--by", "conversation", "--csv"],
        &["cost", "log", "--json"],
        &["check", hostile],
    ];
    for arguments in exports.iter().map(Vec::as_slice).chain(others) {
        let ran = home.run(arguments);
        let printed = ran.out + &ran.errors;
        assert!(
            !printed.is_empty() && !printed.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']),
            "{arguments:?}: {printed:?}"
        );
    }
    assert_eq!(
        home.run(&exports[0]).json()[0]["content"][0]["text"],
        hostile
    );
}
