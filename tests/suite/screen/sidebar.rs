//! The sidebar follows the selection, and fits itself to the screen.

use crossterm::event::{MouseButton, MouseEventKind};
use ratatui::layout::Size;
use serde_json::json;

use crate::support::log::{Log, text};
use crate::support::program::Home;
use crate::support::ui::Ui;

const SIDEBAR_START: usize = 82;

fn two_turns(height: u16) -> Ui {
    let edit = json!({ "file_path": "/made/up/late.rs", "old_string": "a", "new_string": "b" });

    let mut log = Log::default().prompt("Read a lot");
    for number in 0..60 {
        log = log.used(
            "Read",
            json!({ "file_path": format!("/made/up/f{number}.rs") }),
            "1\tx",
        );
    }
    let log = log
        .prompt("Edit once")
        .used("Edit", edit, "Edited.")
        .block("msg_end", text("Done."));

    let mut ui = Ui::viewing(&log.text());
    ui.size = Size::new(120, height);
    ui
}

fn sidebar(ui: &mut Ui) -> Vec<String> {
    let screen = ui.screen();
    let lines = screen.lines().take(usize::from(ui.size.height) - 1);
    lines
        .map(|line| line.chars().skip(SIDEBAR_START).collect())
        .collect()
}

#[test]
fn it_is_about_the_selected_turn() {
    let mut ui = two_turns(40);
    insta::assert_snapshot!(sidebar(&mut ui).join("\n"));

    ui.keys("}")
        .shows("Turn 2  2 requests")
        .shows("1 edited")
        .hides("60 read");
}

#[test]
fn it_fills_any_height_and_lists_few_of_many_requests() {
    for height in [24, 40, 60] {
        let mut ui = two_turns(height);
        for keys in ["g", "}"] {
            let lines = sidebar(ui.keys(keys));
            let empty = lines.iter().filter(|line| line.is_empty()).count();
            let requests = lines
                .iter()
                .filter(|line| line.starts_with("sonnet-5"))
                .count();
            assert!(
                empty * 2 < lines.len() && requests <= 2,
                "{}",
                lines.join("\n")
            );
        }
    }
}

#[test]
fn one_short_turn_leaves_no_hole_in_it() {
    let mut ui = Ui::viewing(&Log::default().turn("Hello", "Hello.").text());
    ui.size = Size::new(120, 50);

    let lines = sidebar(&mut ui);
    let holes = lines.chunk_by(|one, next| one.is_empty() && next.is_empty());
    assert!(
        holes.map(<[_]>::len).max() < Some(12),
        "{}",
        lines.join("\n")
    );
    ui.shows("input   1.0k  $0.0020")
        .shows("output   100  $0.0010");
    ui.shows("/made/up");
}

#[test]
fn its_chart_reaches_the_peak_of_the_context_view() {
    let mut log = Log::default().prompt("Go");
    for number in 0..200 {
        let sent = if number == 101 { 50_000 } else { 9_000 };
        let usage = json!({ "input_tokens": sent, "output_tokens": 2_000 });
        log = log
            .block(&format!("msg_{number}"), text("On it."))
            .with("/message/usage", usage);
    }

    let mut ui = Ui::viewing(&log.text());
    ui.size = Size::new(120, 40);
    ui.shows("50k ┤").keys("%").shows("peak 50k");
}

#[test]
fn a_click_on_a_turn_or_a_file_goes_there() {
    let mut ui = two_turns(40);
    for (row, selected) in [
        ("f1.rs", "▌┆ ▸ Read  f1.rs"),
        ("2 Edit once", "▌❯ Edit once"),
    ] {
        let y = sidebar(&mut ui)
            .iter()
            .position(|line| line.starts_with(row));
        ui.mouse(
            MouseEventKind::Down(MouseButton::Left),
            SIDEBAR_START,
            y.unwrap(),
        );
        ui.shows(selected);
    }
}

#[test]
fn the_cost_of_a_long_turn_keeps_up_as_it_is_replayed() {
    let mut log = Log::default().prompt("Go");
    for _ in 0..20 {
        log = log.used("Bash", json!({ "command": "true" }), "");
    }
    let home = Home::new();
    let path = home.write("log.jsonl", log.text());

    let mut ui = Ui::replaying(home, &path);
    for _ in 0..420 {
        ui.wait(1000).screen();
    }
    ui.shows("Turn 1  20 requests ───────── $0.0600");
}

#[test]
fn what_was_logged_before_the_first_prompt_is_of_turn_1() {
    let warning = json!({ "type": "system", "subtype": "informational", "content": "Hooks ran" });
    let log = Log::default().add(warning).turn("Go", "Done.");

    Ui::viewing(&log.text())
        .shows("Hooks ran")
        .shows("Turn 1  1 request");
}
