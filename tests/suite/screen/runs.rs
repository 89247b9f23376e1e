//! Routine calls fold into one row, and nothing that matters is hidden in it.

use proptest::prelude::*;
use proptest::sample::select;
use ratatui::layout::Size;
use serde_json::json;

use crate::support::log::{Log, advice, call, consult, text};
use crate::support::program::Home;
use crate::support::ui::Ui;
use crate::support::{assert_has, seeded};

fn ran(log: Log, commands: &[&str]) -> Log {
    commands.iter().fold(log, |log, command| {
        log.used(
            "Bash",
            json!({ "command": command }),
            &format!("output of {command}"),
        )
    })
}

fn looking_around() -> Log {
    let log = ran(Log::default().prompt("Look"), &["first", "second"]);
    let thinking = json!({ "type": "thinking", "thinking": "Pondering", "signature": "s" });
    let read = json!({ "file_path": "/made/up/src/pool.rs" });
    log.block("msg_thought", thinking)
        .used("Read", read, "1\tlet needle;")
}

fn finished() -> Ui {
    Ui::viewing(&looking_around().block("msg_end", text("Done.")).text())
}

#[test]
fn a_run_is_one_row_that_opens_and_closes() {
    let mut ui = finished();
    ui.shows("▸ 3 calls  Bash ×2, Read  pool.rs")
        .hides("second")
        .hides("Pondering");

    ui.keys("j<space>")
        .shows("▾ 3 calls")
        .shows("output of second")
        .shows("Pondering");
    ui.keys("<enter>").hides("second");
    ui.keys("Z").shows("let needle;").keys("Z").hides("second");
    assert_eq!(ui.keys("jy").copied, ["Done."]);
}

#[test]
fn the_latest_calls_stay_in_view_until_something_follows_them() {
    Ui::viewing(&looking_around().text())
        .shows("output of second")
        .hides("▸ 3 calls");
}

#[test]
fn a_run_that_ends_its_turn_has_the_footer() {
    let log = looking_around().turn("Stop", "Stopped.");
    Ui::viewing(&log.text())
        .shows("▸ 3 calls")
        .shows("· $0.0120");
}

#[test]
fn errors_advice_changes_and_sub_agents_are_never_in_a_run() {
    let three = |log| ran(log, &["a", "b", "c"]);
    let edit = json!({ "file_path": "a.rs", "old_string": "before", "new_string": "after" });

    let log = ran(three(Log::default().prompt("Go")), &["broken"]).failed();
    let log = three(log)
        .block("msg_s", consult("s"))
        .block("msg_s", advice("s", "Take care."));
    let log = three(log).used("Edit", edit, "Edited.");
    let log = three(log).used("Task", json!({ "prompt": "dig" }), "Dug.");
    let log = three(log).block(
        "msg_lost",
        call("lost", "Bash", json!({ "command": "unanswered" })),
    );

    let mut ui = Ui::viewing(&log.turn("Well?", "Done.").text());
    ui.size = Size::new(80, 50);
    for kept in [
        "output of broken",
        "Take care.",
        "+ after",
        "Task  dig",
        "unanswered",
    ] {
        ui.shows(kept);
    }
    assert_eq!(ui.screen().matches("▸ 3 calls").count(), 5);
}

#[test]
fn a_finding_opens_its_run() {
    let log = ran(Log::default().prompt("Go"), &["a", "b", "repeated"]).prompt("And?");
    let with_repeated_id = log.text().replace("\"t5\"", "\"t1\"");
    Ui::viewing(&with_repeated_id)
        .shows("finding")
        .shows("▾ 3 calls")
        .shows("output of repeated");
}

#[test]
fn a_search_the_details_and_a_list_open_the_run() {
    finished()
        .keys("/needle<enter>")
        .shows("let needle;")
        .shows("1 of 1");
    finished().keys("F<enter>").shows("▌┆ ▸ Read  src/pool.rs");
    finished().keys("jdJ").shows("output of second");
}

#[test]
fn a_filter_shows_every_call_and_leaving_it_keeps_the_selected_one() {
    let mut ui = finished();
    ui.keys("ftools<enter>")
        .shows("output of second")
        .hides("▸ 3 calls");
    assert_eq!(ui.keys("j<esc>y").copied, ["output of second"]);
}

#[test]
fn copying_a_run_takes_all_its_calls() {
    let mut ui = finished();
    ui.keys("jy");
    for part in ["output of first", "Pondering", "let needle;"] {
        assert_has(&ui.copied[0], part);
    }
}

#[test]
fn a_run_that_forms_as_the_log_plays_is_the_one_that_opening_it_gives() {
    let log = ran(looking_around(), &["broken"]).failed();
    let log = ran(log, &["a", "b", "c", "d"]).block("msg_end", text("Done."));
    let home = Home::new();
    let path = home.write("log.jsonl", log.text());

    let mut ui = Ui::replaying(home, &path);
    for _ in 0..300 {
        ui.wait(1000).screen();
    }
    ui.shows("▸ 3 calls")
        .shows("output of broken")
        .shows("▸ 4 calls")
        .shows("Done.");
}

const KEYS: &[&str] = &[
    "j",
    "j",
    "k",
    "g",
    "G",
    "}",
    "{",
    "e",
    "<space>",
    "Z",
    "<enter>",
    "<esc>",
    "v",
    "y",
    "d",
    "J",
    "K",
    "b",
    "/output<enter>",
    "n",
    "N",
    "ftools<enter>",
    "T<enter><enter>",
    "<pagedown>",
    "<pageup>",
];

fn log_of(steps: &[u8]) -> Log {
    let mut log = Log::default();
    for (index, step) in steps.iter().enumerate() {
        log = match step {
            0 => log.prompt("Go on"),
            1 => log.block(&format!("msg_{index}"), text("So.")),
            2 => ran(log, &["broken"]).failed(),
            _ => ran(log, &["fine"]),
        };
    }
    log
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn whatever_is_pressed_every_error_stays_in_view(
        steps in prop::collection::vec(0..9_u8, 1..24),
        keys in prop::collection::vec(select(KEYS), 0..20),
    ) {
        let mut ui = Ui::viewing(&log_of(&steps).text());
        ui.size = Size::new(60, 8);
        ui.keys(&keys.concat()).keys("<esc><esc><esc><esc><esc>");

        ui.size = Size::new(60, 200);
        let errors = steps.iter().filter(|&&step| step == 2).count();
        prop_assert_eq!(ui.screen().matches("✗ failed").count(), errors);
    }
}
