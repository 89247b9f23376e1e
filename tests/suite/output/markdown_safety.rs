//! What a viewer makes of the Markdown export: outside text is never live, and stays in its block.

use counsel::export::Format;
use proptest::prelude::*;
use proptest::sample::select;
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::support::log::{Log, advice, call, consult, result, text};
use crate::support::{assert_has, export, read, seeded};

/// Plain CommonMark, the usual extensions, and GitHub's.
const VIEWERS: [Options; 3] = [
    Options::empty(),
    counsel::text::markdown::OPTIONS,
    counsel::text::markdown::OPTIONS.union(Options::ENABLE_FOOTNOTES),
];

fn markdown(log: &Log) -> String {
    export(&read(&log.text()), Format::Markdown)
}

/// What the export has between a prompt and the footer of its turn.
fn exported_answer(answer: &str) -> String {
    let exported = markdown(&Log::default().turn("Go", answer));
    let (_, rest) = exported.split_once("## Prompt\n\nGo\n\n").unwrap();
    let (answer, _) = rest.rsplit_once("\n\n*sonnet-5").unwrap();
    answer.to_owned()
}

#[test]
fn code_and_ordinary_markdown_stay_as_written() {
    for answer in [
        "# Title\n\n*a* **b** ~~c~~, 1 < 2 > 0 & so on!\n\n1. one\n   - two\n\n> quoted",
        "[docs](https://example.test/a_(b) \"Title\"), [file](src/main.rs:12), [top](#top)",
        "<https://example.test/?a=1&b=2>, [mail](mailto:a@example.test) and https://example.test",
        "A [reference][1].\n\n[1]: https://example.test",
        "Use `Vec<T>`, `![a](b)`, `https://example.test` or `` `<b>` ``, and \\<b> as it is.",
        "```html\n<script>a()</script>\n[x](javascript:a())\n```",
        "- item\n\n  ~~~\n  <b>\n  ~~~\n\ntext\n\n    <indented>",
        "| type | use |\n|---|---|\n| `Option<T>` | `a \\| <b>` |",
        "````markdown\n```python\n````\n\nThat opens it.",
    ] {
        assert_eq!(exported_answer(answer), answer);
    }
}

#[test]
fn what_would_be_live_gets_a_backslash() {
    for (answer, escaped) in [
        ("<script>a()</script>", r"\<script>a()\</script>"),
        ("a <!-- never closed", r"a \<!-- never closed"),
        ("![cat](https://a.test/c)", r"\![cat](https://a.test/c)"),
        ("[a](JavaScript:b())", r"[a]\(JavaScript:b())"),
        ("[a](java&#115;cript:b)", r"[a]\(java&#115;cript:b)"),
        ("<javascript:a()>", r"\<javascript:a()>"),
        ("[a]:\n  data:text/html,b", "[a]\\:\n  data:text/html,b"),
        ("https://a.test/`<b>` c", r"https\://a.test/`<b>` c"),
        ("www.a.test<b>", r"www\.a.test\<b>"),
        ("<p>\n```\n<b>\n```\n</p>", "\\<p>\n```\n<b>\n```\n\\</p>"),
    ] {
        assert_eq!(exported_answer(answer), escaped);
    }
}

#[test]
fn a_tag_that_would_break_out_of_a_code_span_puts_its_block_in_a_fence() {
    let answer = "page = `\n<div>hello</div>\n`;";
    assert_eq!(exported_answer(answer), format!("```\n{answer}\n```"));
}

#[test]
fn an_open_fence_is_closed_in_kind() {
    assert_eq!(exported_answer("~~~~sh\nls\n```"), "~~~~sh\nls\n```\n~~~~");
    assert_eq!(exported_answer("  ```\nls"), "  ```\nls\n```");

    // The end of its list closes this one, and another fence would open a new block.
    assert_eq!(exported_answer("- a\n  ```\n  ls"), "- a\n  ```\n  ls");
}

#[test]
fn a_list_does_not_take_in_the_next_block() {
    let numbered = markdown(&Log::default().turn("Do:\n1. this", "1. Done."));
    assert_has(&numbered, "1. this\n\n[//]: #\n\n1. Done.");

    let indented = markdown(&Log::default().turn("Do:\n- this", "    <script>"));
    assert_has(&indented, "- this\n\n[//]: #\n\n    <script>");
}

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    // Blocks.
    "\n", "\n", "\n", "\n\n", " ", "  ", "    ", "\t", "\r\n", "word", "é", "> ", "- ", "2. ", "# ",
    "```", "\n```\n", "````", "~~~", "---", "===", "|", "\n|-|-|\n", "- [x] ", "[^1]", "\n[^1]: ",
    // Spans.
    "`", "`", "``", "\\", "*", "\"", "(", ")", "[", "]", "!", ":", "&", "<", ">",
    // HTML.
    "<script>", "</script>", "<img src=x>", "<div>", "<pre", "<a b='", "<!--", "-->", "<?", "<!X",
    // Links.
    "[a]", "![a]", "](", "\n[a]: ", "javascript:b", "java&#115;cript:b", "data:b", "www.",
    "https://a.test", "<https://a.test>", "<javascript:b>", "(https://a.test/i.png)", "(file:b)",
];

fn hostile_text() -> impl Strategy<Value = String> {
    prop::collection::vec(select(FRAGMENTS), 0..14).prop_map(|fragments| fragments.concat())
}

/// Every way for outside text to get into an export. Each takes the next of `texts`.
fn log_with(texts: &[String]) -> Log {
    let mut texts = texts.iter().cycle();
    let mut next = || texts.next().unwrap().as_str();

    let citation = json!({ "type": "web_search_result_location", "title": next(), "url": next() });
    let hits = json!([{ "type": "web_search_result", "title": next(), "url": next() }]);
    let response: [Value; _] = [
        text(next()),
        json!({ "type": "thinking", "thinking": next(), "signature": "s" }),
        json!({ "type": "text", "text": next(), "citations": [citation] }),
        consult("s1"),
        advice("s1", next()),
        json!({ "type": "server_tool_use", "id": "s2", "name": "web_search", "input": {} }),
        json!({ "type": "web_search_tool_result", "tool_use_id": "s2", "content": hits }),
        text(next()),
        json!({ "type": next() }),
        call("t1", next(), json!({ "query": next() })),
        call("t2", "Task", json!({ "prompt": next() })),
    ];

    let mut log = Log::default().prompt(&format!("{}.", next()));
    for block in response {
        log = log.block("msg_1", block);
    }
    log.user(json!([result("t1", next()), result("t2", next())]))
        .block("msg_2", text(next()))
        .with("/message/model", next())
        .add(json!({ "type": "system", "subtype": "api_error", "content": next() }))
        .add(json!({ "type": next() }))
        .turn("Thanks", "The end.")
}

/// The first thing in `markdown` that a viewer would run or fetch.
fn live_part(markdown: &str, viewer: Options) -> Option<Event<'_>> {
    Parser::new_ext(markdown, viewer).find(|event| match event {
        Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => true,
        Event::Start(Tag::Link { dest_url, .. }) => {
            let schemes = ["javascript:", "data:", "file:"];
            let address = dest_url.trim_start();
            schemes.iter().any(|scheme| address.starts_with(scheme))
        }
        _ => false,
    })
}

/// Where each block that is inside no other starts, without its indentation.
fn top_level_starts(markdown: &str, viewer: Options) -> Vec<usize> {
    let mut starts = Vec::new();
    let mut depth = 0;
    for (event, range) in Parser::new_ext(markdown, viewer).into_offset_iter() {
        if depth == 0 {
            starts.push(markdown.len() - markdown[range.start..].trim_start().len());
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    starts
}

fn starts_a_block(markdown: &str, words: &str, viewer: Options) -> bool {
    let at = markdown.rfind(words).unwrap();
    top_level_starts(markdown, viewer).contains(&at)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn outside_text_is_never_live(texts in prop::collection::vec(hostile_text(), 1..20)) {
        let exported = markdown(&log_with(&texts));

        for viewer in VIEWERS {
            prop_assert_eq!(live_part(&exported, viewer), None, "in:\n{}", exported);
            prop_assert!(starts_a_block(&exported, "The end.", viewer), "in:\n{}", exported);
        }
    }

    #[test]
    fn no_block_swallows_the_next(
        prompt in hostile_text(),
        indent in select(&["", "  ", "    ", "\t"][..]),
        answer in select(&["The end.", "- The end.", "3. The end.", "> The end."][..]),
    ) {
        let log = Log::default().turn(&format!("Go\n\n{prompt}"), &format!("{indent}{answer}"));
        let exported = markdown(&log);

        for viewer in VIEWERS {
            prop_assert!(starts_a_block(&exported, answer, viewer), "in:\n{}", exported);
        }
    }
}
