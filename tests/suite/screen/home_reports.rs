//! The Spending, Advisor and Cache views of Home, and the way down from each.

use ratatui::layout::Size;

use super::saved::{at_home, four_conversations, save, selected};
use crate::support::assert_has;
use crate::support::log::{Log, working_session};
use crate::support::program::Home;

#[test]
fn spending_covers_the_chosen_period() {
    let mut ui = at_home(four_conversations());

    ui.keys("<tab>")
        .shows("30 days · $0.2300 · 3 conversations");
    ui.shows("sonnet-5")
        .shows("$0.2150")
        .shows("opus-4-8")
        .shows("$0.0150");
    ui.shows("by day").hides("An old question");

    ui.keys("pp").shows("365 days · $0.2330").shows("by week");
    ui.shows("An old question").keys("b").shows("by month");
    ui.keys("pp").shows("7 days · $0.0300").hides("storage");
}

#[test]
fn a_column_narrows_the_figures_to_its_days() {
    let mut ui = at_home(four_conversations());

    ui.keys("<tab><left>").shows("Today: $0.0270").shows("▲");
    ui.keys("<left>")
        .shows("Yesterday: $0.0030")
        .hides("pool hang");
    ui.keys("<right><right>").hides("▲").shows("pool hang");
}

#[test]
fn a_project_leads_to_its_conversations_and_back() {
    let mut ui = at_home(four_conversations());
    ui.keys("<tab>").frame();
    assert_has(&selected(ui.keys("<down>")), "web shop");

    ui.keys("<enter>").shows("1 of 4 conversations");
    ui.keys("<enter>")
        .shows("The queue of rules")
        .hides("Spending");
    ui.keys("<esc><esc>").shows("Projects");
    assert_has(&selected(&mut ui), "web shop");

    assert_has(&selected(ui.keys("<down>")), "Plan the storage migration");
    ui.keys("<enter>").shows("Then the rows.");
}

#[test]
fn an_advisor_call_leads_to_its_advice() {
    let mut ui = at_home(four_conversations());
    ui.keys("<tab><tab>")
        .shows("The advisor cost $0.0150 in 1 call");

    // This screen is too narrow for both panes.
    assert_has(&selected(ui.keys("<enter>")), "$0.0150");
    ui.keys("<enter>y");
    assert_has(&ui.copied[0], "Close the queue before the join.");
    ui.keys("<esc>").shows("30 days");
}

#[test]
fn a_longer_period_has_the_older_logs_read() {
    let home = Home::new();
    save(&home, "pool", "/work/api", 60, working_session());
    save(
        &home,
        "new",
        "/work/api",
        0,
        Log::default().turn("Hello", "Hi."),
    );
    let mut ui = at_home(home);

    ui.keys("<tab><tab>").shows("30 days").hides("in 1 call");
    ui.keys("p").shows("The advisor cost $0.0150 in 1 call");
    ui.keys("pppp").shows("30 days").hides("in 1 call");
}

#[test]
fn a_cache_miss_leads_to_its_response() {
    let mut ui = at_home(four_conversations());
    ui.size = Size::new(140, 40);

    ui.keys("<shift+tab>")
        .shows("Lost to cache misses: ~$0.0920");
    assert_has(&selected(&mut ui), "Plan the storage migration");
    assert_eq!(ui.keys("<enter>y").copied, ["Then the rows."]);

    ui.keys("<esc>pppp").shows("7 days").hides("storage");
}

#[test]
fn a_deleted_log_still_counts_and_is_marked() {
    let home = four_conversations();
    home.run(&["cost"]).with_status(0);
    std::fs::remove_file(home.path("claude/projects/p/pool.jsonl")).unwrap();

    let mut ui = at_home(home);
    ui.shows("deleted log pool")
        .shows("$0.0270")
        .hides("pool hang");
    ui.keys("<enter>").shows("only what it cost is remembered");
    ui.keys("<tab>")
        .shows("$0.2300")
        .shows("$0.0270 is from deleted logs");
    ui.keys("<tab>").shows("The advisor cost $0.0150");
    ui.keys("<tab>").shows("deleted logs are not counted");
}

#[test]
fn every_view_can_be_drawn_at_any_size_with_or_without_conversations() {
    for home in [Home::new(), four_conversations()] {
        let mut ui = at_home(home);
        for keys in [
            "the<down>",
            "<tab><left><down>",
            "<tab><right><end>",
            "<tab><right>",
        ] {
            ui.keys(keys);
            for width in [0, 1, 7, 30, 80, 100, 114, 250] {
                for height in [0, 1, 3, 5, 12, 24, 70] {
                    ui.size = Size::new(width, height);
                    ui.frame();
                }
            }
        }
    }
}
