//! Knowing where one is: the header, the scrollbar, pauses and new days.

use crossterm::event::{MouseButton, MouseEventKind};
use ratatui::layout::Size;
use serde_json::json;

use crate::support::log::{Log, advice, consult, text};
use crate::support::ui::Ui;

const CLICK: MouseEventKind = MouseEventKind::Down(MouseButton::Left);
const DRAG: MouseEventKind = MouseEventKind::Drag(MouseButton::Left);
const TRACK: usize = 79;

fn long_conversation() -> Ui {
    let answer = "A line of an answer.\n\n".repeat(40);
    let log = Log::default()
        .turn("One", &answer)
        .used("Bash", json!({ "command": "false" }), "It broke.")
        .failed()
        .block("msg_more", text(&answer))
        .turn("Two", &answer)
        .block("msg_s", consult("s"))
        .block("msg_s", advice("s", "Take care."))
        .turn("Three", &format!("{answer}The end."));

    let mut ui = Ui::viewing(&log.text());
    ui.size = Size::new(80, 24);
    ui
}

/// The last column of the screen.
fn track(ui: &mut Ui) -> Vec<char> {
    let screen = ui.screen();
    screen
        .lines()
        .map(|line| line.chars().nth(TRACK).unwrap_or(' '))
        .collect()
}

fn row_of(ui: &mut Ui, mark: char) -> usize {
    track(ui).iter().position(|&cell| cell == mark).unwrap()
}

#[test]
fn the_header_has_the_turn_and_the_time_of_the_selection() {
    let mut ui = long_conversation();
    ui.shows("turn 1/3 · Sun 1 Mar 23:00");
    ui.keys("}}").shows("turn 3/3 · Sun 1 Mar 23:01");
    ui.keys("fadvisor<enter>").shows("turn 2/3");
}

#[test]
fn every_list_of_turns_gives_a_turn_the_same_number_and_cost() {
    let source = json!({ "type": "url", "url": "https://example.test/a.png" });
    let log = Log::default()
        .turn("One", "First")
        .prompt("Unanswered")
        .turn("Three", "Third")
        .user(json!([{ "type": "image", "source": source }]))
        .block("msg_image", text("A picture, with no prompt."));
    let mut ui = Ui::viewing(&log.text());
    ui.size = Size::new(160, 60);

    // The sidebar, and two popups that cover its list.
    for keys in ["", "o", "<esc>$"] {
        let screen = ui
            .keys(keys)
            .screen()
            .replace("3. ", "3 ")
            .replace("3  ", "3 ");
        let rows = screen.lines().filter_map(|row| row.split_once("3 Three"));
        let costs: Vec<_> = rows.map(|(_, rest)| rest.contains("$0.0060")).collect();
        assert_eq!(costs, [true], "{screen}");
    }
}

#[test]
fn a_click_on_a_mark_selects_its_block() {
    let mut ui = long_conversation();
    for mark in ['◆', '✗'] {
        let row = row_of(&mut ui, mark);
        ui.mouse(CLICK, TRACK, row).keys("y");
    }
    assert_eq!(ui.copied, ["Take care.", "It broke."]);
    assert!(track(&mut ui).contains(&'•'));
}

#[test]
fn the_thumb_follows_a_drag_that_starts_on_the_scrollbar() {
    let mut ui = long_conversation();
    ui.mouse(CLICK, 10, 5).mouse(DRAG, 10, 23).shows("❯ One");

    ui.mouse(CLICK, TRACK, 4).hides("❯ One");
    ui.mouse(DRAG, 30, 14).shows("turn 2/3");
    assert!(row_of(&mut ui, '┃').abs_diff(14) <= 1);

    ui.mouse(DRAG, 30, 23).shows("The end.");
    ui.mouse(DRAG, 30, 0).shows("❯ One");
}

#[test]
fn there_is_no_scrollbar_while_everything_is_in_view() {
    let mut ui = Ui::viewing(&Log::default().turn("One", "Short.").text());
    ui.size = Size::new(80, 24);
    assert_eq!(track(&mut ui), [' '; 24]);
}

fn turn_at(log: Log, prompt: &str, time: &str) -> Log {
    let id = format!("msg_{prompt}");
    let log = log.prompt(prompt).with("/timestamp", time);
    log.block(&id, text("So.")).with("/timestamp", time)
}

#[test]
fn pauses_and_new_days_show_in_the_flow() {
    let log = turn_at(Log::default(), "a", "2026-03-01T21:00:00Z");
    let log = turn_at(log, "b", "2026-03-01T21:09:00Z");
    let log = turn_at(log, "c", "2026-03-01T23:58:00Z");
    let log = turn_at(log, "d", "2026-03-02T00:01:00Z");
    let log = turn_at(log, "e", "2026-03-05T09:00:00Z");

    let mut ui = Ui::viewing(&log.text());
    ui.size = Size::new(80, 50);
    ui.shows("─ 2 h 49 min later ─")
        .shows("─ Monday 2 March 2026 ─");
    ui.shows("─ Thursday 5 March 2026 · 3 days later ─");
    assert_eq!(ui.screen().matches("later").count(), 2);

    // The time between the rows of a filter was no pause.
    ui.keys("fanswers<enter>")
        .shows("Monday 2 March")
        .hides("later");
}

#[test]
fn the_time_that_a_tool_ran_is_no_pause() {
    let log = Log::default().prompt("Build");
    let log = log
        .used("Bash", json!({ "command": "make" }), "Built.")
        .with("/timestamp", "2026-03-01T23:50:00Z");
    Ui::viewing(&turn_at(log, "Next", "2026-03-01T23:51:00Z").text()).hides("later");
}
