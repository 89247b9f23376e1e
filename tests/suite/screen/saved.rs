//! A few made-up conversations, for the tests of Home. The screen's clock stands at 2027-01-15.

use counsel::tui::FirstRows;
use ratatui::style::Color;
use serde_json::json;

use crate::support::log::{Log, text, working_session};
use crate::support::program::Home;
use crate::support::ui::Ui;

/// Saves a log under its own session and ids, as if it was written so many days ago.
pub fn save(home: &Home, session: &str, project: &str, days_ago: i64, mut log: Log) {
    for (position, record) in (0..).zip(&mut log.records) {
        let second = 1_800_000_000 - days_ago * 24 * 3600 - 600 + position;
        record["timestamp"] = jiff::Timestamp::from_second(second)
            .unwrap()
            .to_string()
            .into();
        record["sessionId"] = session.into();
        record["cwd"] = project.into();
        record["gitBranch"] = format!("{session}-branch").into();
    }

    let text = log.text().replace("msg_", &format!("msg_{session}_"));
    home.write(&format!("claude/projects/p/{session}.jsonl"), text);
}

/// Two requests of which the second had to write its whole cache again.
fn with_a_cache_miss() -> Log {
    let usage =
        json!({ "input_tokens": 0, "output_tokens": 0, "cache_creation_input_tokens": 40_000 });
    Log::default()
        .turn("Plan the storage migration", "First the schema.")
        .with("/message/usage", usage.clone())
        .prompt("Go on")
        .block("msg_miss", text("Then the rows."))
        .with("/message/usage", usage)
}

/// | Title | Project | Days ago | Cost |
/// |---|---|---|---|
/// | Why does the pool hang? | api | 0 | $0.027, with advice |
/// | Style the login page | web shop | 1 | $0.003 |
/// | Plan the storage migration | api | 20 | $0.20, with a cache miss |
/// | An old question | api | 100 | $0.003 |
pub fn four_conversations() -> Home {
    let home = Home::new();
    let styling = Log::default().turn("Style the login page", "The queue of rules is done.");
    let old = Log::default().turn("An old question", "An old answer.");

    save(&home, "pool", "/work/api", 0, working_session());
    save(&home, "login", "/work/web shop", 1, styling);
    save(&home, "storage", "/work/api", 20, with_a_cache_miss());
    save(&home, "old", "/work/api", 100, old);
    home
}

/// The first frame of `counsel open`, before any job has run.
pub fn first_frame(home: Home) -> Ui {
    let mut ui = Ui::new(home, "");
    let rows = FirstRows::read(&ui.app.session.resources);
    ui.hold_jobs().app.start_at_home(rows);
    ui
}

/// `counsel open`, once it has read everything.
pub fn at_home(home: Home) -> Ui {
    let mut ui = first_frame(home);
    ui.release_jobs().wait(0);
    ui
}

/// The text of the cells that the cursor highlights.
pub fn selected(ui: &mut Ui) -> String {
    let buffer = ui.buffer();
    let cells = buffer.content.iter().filter(|cell| cell.bg != Color::Reset);
    cells.map(|cell| cell.symbol()).collect()
}
