//! Files in a transcript: their paths, their code and changes, and the lists that lead to them.

use counsel::export::Format;
use counsel::text::ThemeColor;
use counsel::text::paths::relative_to;
use ratatui::buffer::Cell;
use ratatui::style::Color;
use serde_json::json;

use crate::support::log::Log;
use crate::support::ui::Ui;
use crate::support::{assert_has, assert_lacks, export, read};

const POOL: &str = "/made/up/src/pool.rs";

fn editing() -> Log {
    let listing =
        "     9→fn stop() {\n    10→    join();\n\n<system-reminder>Mind.</system-reminder>";
    let edits = json!([
        { "old_string": "    join();", "new_string": "    while busy() {}" },
        { "old_string": "old", "new_string": "new" },
    ]);
    Log::default()
        .prompt("Fix it")
        .used("Read", json!({ "file_path": POOL, "offset": 9 }), listing)
        .used(
            "MultiEdit",
            json!({ "file_path": POOL, "edits": edits }),
            "Edited.",
        )
        .prompt("Note it")
        .used(
            "Write",
            json!({ "file_path": "/made/up/note.py", "content": "import os\n" }),
            "Written.",
        )
        .used("Bash", json!({ "command": "cat /made/up/note.py" }), "no")
        .failed()
}

/// The first cell of `text` on the screen.
fn cell_at(ui: &mut Ui, text: &str) -> Cell {
    let screen = ui.shows(text).screen();
    let mut lines = screen.lines().enumerate();
    let (y, before) = lines
        .find_map(|(y, line)| Some((y, line.split_once(text)?.0)))
        .unwrap();
    ui.buffer()[(before.chars().count() as u16, y as u16)].clone()
}

fn color(ui: &Ui, purpose: ThemeColor) -> Color {
    let Some(anstyle::Color::Rgb(rgb)) = ui.app.theme().color(purpose) else {
        panic!("{purpose} has no colour");
    };
    Color::Rgb(rgb.r(), rgb.g(), rgb.b())
}

#[test]
fn only_a_path_inside_the_project_is_made_relative() {
    for (project, text, relative) in [
        ("/a/b", "diff /a/b/x \"/a/b/y\"", "diff x \"y\""),
        ("/a/b/", "/a/b/x", "x"),
        ("C:\\a", "C:\\a\\src\\x", "src\\x"),
        ("/a/b", "/a/bc/x /other/a/b/x", "/a/bc/x /other/a/b/x"),
        ("/a/b", "cd /a/b && ls /a/b/ -l", "cd /a/b && ls /a/b/ -l"),
        ("/a", "/a/a/x", "a/x"),
        ("/", "/etc/hosts", "/etc/hosts"),
    ] {
        assert_eq!(relative_to(Some(project), text), relative);
    }
}

#[test]
fn changes_show_highlighted_while_folded() {
    let mut ui = Ui::viewing(&editing().text());
    ui.shows("MultiEdit  src/pool.rs")
        .shows("+2 −2")
        .shows("cat note.py")
        .hides("/made/up");

    let added = cell_at(&mut ui, "while");
    assert_eq!(added.fg, color(&ui, ThemeColor::Keyword));
    assert_eq!(added.bg, color(&ui, ThemeColor::Added));
    assert_eq!(cell_at(&mut ui, "join").bg, color(&ui, ThemeColor::Removed));
    assert_eq!(
        cell_at(&mut ui, "import").fg,
        color(&ui, ThemeColor::Keyword)
    );
}

#[test]
fn no_frame_waits_for_the_syntax_of_code_in_a_list() {
    let log = Log::default()
        .turn("Go", &"Fine.\n\n".repeat(99))
        .turn("More", "1. Do this:\n\n   ```rust\n   loop {}\n   ```\n");
    let mut ui = Ui::viewing(&log.text());
    let keyword = color(&ui, ThemeColor::Keyword);

    ui.hides("loop").hold_jobs().keys("G");
    assert_ne!(cell_at(&mut ui, "loop").fg, keyword);
    ui.release_jobs();
    assert_eq!(cell_at(&mut ui, "loop").fg, keyword);
}

#[test]
fn a_read_is_numbered_code_and_copies_without_its_numbers() {
    let mut ui = Ui::viewing(&editing().text());
    ui.shows("lines 9–10")
        .keys("j<space>")
        .shows(" 9  fn stop() {")
        .shows("Mind.");
    assert_eq!(
        cell_at(&mut ui, "fn stop").fg,
        color(&ui, ThemeColor::Keyword)
    );

    ui.keys("cy");
    assert_eq!(ui.copied[0], "fn stop() {\n    join();\n");
    assert_has(&ui.copied[1], "     9→fn stop() {");
}

#[test]
fn exports_show_them_as_code_too() {
    let transcript = read(&editing().text());

    let markdown = export(&transcript, Format::Markdown);
    assert_has(&markdown, "```rs\nfn stop() {\n    join();\n```");
    assert_has(&markdown, "```diff\n-    join();\n+    while busy() {}");
    assert_lacks(&markdown, POOL);

    let page = export(&transcript, Format::Html);
    for markup in [
        "line on-added",
        "line on-removed",
        "\"keyword\">while<",
        "\"keyword\">fn<",
    ] {
        assert_has(&page, markup);
    }
}

#[test]
fn the_lists_of_files_and_tools_lead_to_their_calls() {
    let mut ui = Ui::viewing(&editing().text());
    ui.keys("F").shows("1 edit    1 read");
    ui.keys("pool<enter>").shows("turn 1");
    ui.keys("multi<enter>").shows("▌  ▸ MultiEdit");

    ui.keys("T")
        .shows("✗ 1")
        .keys("bash<enter>")
        .shows("▌  ▸ Bash");
    Ui::viewing("").keys("F").shows("There are none");
}

#[test]
fn a_popup_dims_what_is_under_it() {
    let mut ui = Ui::viewing(&editing().text());
    let faint = color(&ui, ThemeColor::Faint);

    assert_eq!(cell_at(ui.keys("F"), "counsel").fg, faint);
    assert_ne!(cell_at(&mut ui, "type to narrow").fg, faint);
    assert_ne!(cell_at(ui.keys("<esc>"), "counsel").fg, faint);
}
