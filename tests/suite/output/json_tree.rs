//! Folding and unfolding JSON.

use counsel::text::JsonTree;
use counsel::text::sanitise::inert_line;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::support::seeded;

const WIDTH: usize = 40;

fn rows(tree: &JsonTree) -> Vec<String> {
    let lines = (0..tree.row_count()).map(|row| tree.line(row));
    lines
        .map(|line| line.text().trim_end().to_owned())
        .collect()
}

fn without_spaces(text: &str) -> String {
    text.replace(' ', "")
}

#[test]
fn small_values_start_open_and_any_row_of_a_value_folds_it() {
    let source = json!({ "text": "one\ntwo", "list": [1, true], "signature": "a\nb" });
    let mut tree = JsonTree::new(source.to_string(), WIDTH);
    assert_eq!(
        rows(&tree),
        [
            "▾ {3 fields}",
            "  ▾ text:",
            "      one",
            "      two",
            "  ▾ list: [2 items]",
            "      1",
            "      true",
            r#"  ▸ signature: "a\nb""#,
        ]
    );
    assert_eq!(tree.value(3), r#""one\ntwo""#);

    assert_eq!(tree.toggle(3), 1);
    assert_eq!(tree.value(2), "[1,true]");

    assert_eq!(tree.toggle(0), 0);
    assert_eq!(tree.row_count(), 1);
}

#[test]
fn a_long_string_has_a_row_for_each_line_and_the_next_field_after_them() {
    let output: String = (0..20_000)
        .map(|number| format!("line {number}\r\n"))
        .collect();
    let mut tree = JsonTree::new(json!({ "output": output, "code": 7 }).to_string(), WIDTH);

    tree.toggle(1);
    assert_eq!(tree.row_count(), 20_003);
    assert_eq!(tree.line(12_347).text(), "      line 12345");
    assert_eq!(tree.line(20_002).text(), "    code: 7");

    assert_eq!(tree.toggle(12_347), 1);
    assert_eq!(tree.row_count(), 3);
}

/// Pieces of a JSON string, as they are spelled in it.
#[rustfmt::skip]
const SPELLINGS: &[&str] = &[
    "word ", "x", " ", "日本語", "é", "👩‍👩‍👧", "\u{202e}", "\x7f",
    r"\n", r"\t", r"\\", r"\\n", r#"\""#, r"\u00e9", r"\u0007", r"\u009b", r"\ud83d\ude00",
];

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn the_rows_of_a_long_string_fit_and_hold_all_of_it(
        spellings in prop::collection::vec(select(SPELLINGS), 1..30),
        width in 16..120_usize,
    ) {
        let unit = spellings.concat();
        let source = format!("\"{}\"", unit.repeat(70_000 / unit.len()));
        let text: String = serde_json::from_str(&source).unwrap();

        let mut tree = JsonTree::new(source, width);
        tree.toggle(0);

        let mut shown = String::new();
        for row in 1..tree.row_count() {
            let line = tree.line(row);
            prop_assert!(line.width() <= width, "{line:?}");
            shown.push_str(line.text());
        }
        prop_assert!(without_spaces(&shown) == without_spaces(&inert_line(&text)));
    }
}
