//! Markdown as it streams.

use crate::support::seeded;
use counsel::text::{Document, Form, Section};
use proptest::prelude::*;
use proptest::sample::select;

const MARKDOWN: &[&str] = &[
    "\n",
    "\n",
    "\n\n",
    " ",
    "    ",
    "word ",
    "日本語",
    "👩‍👩‍👧",
    "e\u{301}",
    "```",
    "```rust\n",
    "~~~",
    "`",
    "**",
    "_",
    "# ",
    "> ",
    "- ",
    "1. ",
    "|",
    "| a | b |\n|-|-|\n",
    "[a](b)",
    "![",
    "<b>",
    "---",
    "\t",
    "\r",
    "\x1b[31m",
    "\u{202e}",
    "&#27;",
    "/*",
    "\"",
    "- [x] ",
];

fn markdown() -> impl Strategy<Value = Vec<String>> {
    let repeats = prop_oneof![30 => Just(1_usize), 1 => 2..900_usize];
    prop::collection::vec(
        (select(MARKDOWN), repeats).prop_map(|(piece, times)| piece.repeat(times)),
        0..60,
    )
}

proptest! {
    #![proptest_config(seeded(200))]
    #[test]
    fn streamed_markdown_equals_a_fresh_layout_and_is_inert(pieces in markdown(), width in 1..100_usize) {
        let document = |text: &str| Document::new(vec![Section::new(Form::Markdown, text)]);
        let mut streamed = document("");
        for piece in &pieces {
            streamed.append(piece);
            streamed.all_lines(width);
        }
        let fresh = document(&pieces.concat()).all_lines(width);
        prop_assert_eq!(&streamed.all_lines(width), &fresh);
        let is_live = |c: char| c.is_control() || c == '\u{202e}';
prop_assert!(fresh.iter().all(|line| !line.text().contains(is_live)));
    }

}
