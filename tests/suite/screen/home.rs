//! The list of conversations.

use std::path::PathBuf;

use crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Size;
use serde_json::json;

use super::saved::{at_home, first_frame, four_conversations, save, selected};
use crate::reading::sized_log::SizedLog;
use crate::support::log::{Log, call, working_session};
use crate::support::program::{Home, KEY};
use crate::support::ui::Ui;
use crate::support::{assert_has, capture, read};

struct Listed {
    ui: Ui,
    own: PathBuf,
    claude_codes: PathBuf,
}

/// Home, over a new chat, with one journal and one Claude Code log in it.
fn listed() -> Listed {
    let mut ui = Ui::chat();
    let claude_codes = ui
        .home
        .write("claude/projects/p/a.jsonl", working_session().text());
    let own = ui.say("My own chat").home.journal();

    ui.say("/new").say("/open");
    Listed {
        ui,
        own,
        claude_codes,
    }
}

#[test]
fn home_searches_titles_and_texts_and_opens_a_conversation() {
    let mut ui = listed().ui;
    ui.shows("My own chat")
        .shows("Why does the pool hang?")
        .shows("$0.0270");

    ui.keys("needle");
    ui.shows("the needle timed out").hides("My own chat");
    ui.keys("<enter>").shows("/needle  1 of 1");
}

#[test]
fn home_renames_and_deletes_only_our_own() {
    let Listed {
        mut ui,
        own,
        claude_codes,
    } = listed();
    ui.keys("needle<ctrl+x>").shows("only counsel's own");

    ui.keys("<ctrl+u>own chat<f2>Renamed own chat<enter>");
    ui.shows("Renamed own chat");
    assert_eq!(
        read(&ui.home.read(&own)).title().unwrap(),
        "Renamed own chat"
    );

    assert_eq!(ui.keys("<ctrl+x>n").home.journals(), [own]);
    assert!(ui.keys("<ctrl+x>y").home.journals().is_empty());
    assert!(claude_codes.exists());

    ui.keys("<ctrl+u>pool<enter>")
        .shows("I will run the tests.");
}

#[test]
fn home_resumes_a_chat_in_its_own_journal() {
    let Listed { mut ui, own, .. } = listed();
    ui.keys("own chat<ctrl+r>").say("more");

    assert_eq!(ui.last_request()["messages"].as_array().unwrap().len(), 3);
    assert_eq!(ui.home.journals(), [own]);
}

#[test]
fn a_turn_goes_on_beneath_home() {
    let mut ui = Ui::holding();
    ui.say("hello")
        .keys("<ctrl+o>")
        .release()
        .hides("pool.join()");
    ui.keys("<esc>").shows("pool.join()");
}

#[test]
fn the_first_frame_has_titles_and_days_and_no_figures() {
    let mut ui = first_frame(four_conversations());

    ui.shows("Today")
        .shows("Yesterday")
        .shows("Style the login page");
    ui.hides("$");
}

#[test]
fn logs_that_were_copied_have_titles_in_the_first_frame_too() {
    let home = Home::new();
    for number in 0..80 {
        let log = Log::default().turn("A question", "An answer");
        save(&home, &format!("s{number}"), "/work/api", 2000, log);
    }

    first_frame(home).shows("A question").hides("untitled");
}

#[test]
fn the_cursor_stays_on_its_conversation_when_the_figures_come() {
    let mut ui = first_frame(four_conversations());
    ui.keys("<down><down>").release_jobs().wait(0);

    let row = selected(&mut ui);
    assert_has(&row, "Plan the storage migration");
    assert_has(&row, "$0.2000");
}

#[test]
fn the_preview_is_of_the_selected_conversation() {
    let mut ui = at_home(four_conversations());

    ui.shows("/work/api · pool-branch")
        .shows("2 turns")
        .shows("advisor 56%");
    ui.shows("❯ Thanks").shows("You are welcome.");
    ui.keys("<down>")
        .shows("The queue of rules")
        .hides("You are welcome.");
}

#[test]
fn the_preview_ranks_where_the_money_went() {
    let log = SizedLog::new().prompt().read("schema", 100).consult("s");
    let home = Home::new();
    home.write("claude/projects/p/a.jsonl", log.text());
    let mut ui = at_home(home);
    ui.size = Size::new(160, 50);

    let screen = ui.screen();
    let (_, table) = screen.split_once("Where the money went").unwrap();
    let mut shares = Vec::new();
    for (start_of_row, _) in table.lines().filter_map(|row| row.split_once('%')) {
        let digits = start_of_row.rsplit([' ', '<']).next().unwrap();
        shares.push(digits.parse::<u32>().unwrap());
    }

    assert!(shares.len() > 2, "{screen}");
    assert!(shares.is_sorted_by(|one, next| one >= next), "{screen}");
}

#[test]
fn filters_narrow_the_list() {
    let mut ui = at_home(four_conversations());

    for (typed, listed) in [
        ("project:api", "$0.2300 · 3 of 4"),
        ("project:AP", "Type the project's whole name: api"),
        ("project:\"web shop", "$0.0030 · 1 of 4"),
        ("project:/work/ap", "0 of 4"),
        ("model:opus", "$0.0270 · 1 of 4"),
        ("branch:stor", "$0.2000 · 1 of 4"),
        ("since:7d", "$0.0300 · 2 of 4"),
        ("until:1w", "$0.2030 · 2 of 4"),
        ("has:advisor", "$0.0270 · 1 of 4"),
        ("queue", "$0.0300 · 2 of 4"),
        ("the project:api queue", "$0.0270 · 1 of 4"),
        ("migration plan", "$0.2000 · 1 of 4"),
        ("since:soon", "a day is 2026-12-01"),
    ] {
        ui.keys(typed).shows(listed);
        ui.keys("<esc>").shows("$0.2330 · 4 conversations");
    }
}

#[test]
fn a_project_means_the_same_as_in_the_shell() {
    let mut ui = at_home(four_conversations());

    for project in [
        "api",
        "ap",
        "API",
        "work/api",
        "/work",
        "/work/api/",
        "/api",
    ] {
        let ran = ui.home.run(&["list", "--json", "--project", project]);
        let count = ran.json().as_array().unwrap().len();
        let listed = match count {
            4 => "· 4 conversations".to_owned(),
            _ => format!("{count} of 4 conversations"),
        };
        ui.keys(&format!("<ctrl+u>project:{project}"))
            .shows(&listed);
    }
}

#[test]
fn a_session_that_the_tap_recorded_too_says_what_its_two_rows_cost_together() {
    let home = four_conversations();
    let user = json!({ "session_id": "login" }).to_string();
    let request = json!({
        "model": "claude-sonnet-5", "max_tokens": 1000, "metadata": { "user_id": user },
        "messages": [{ "role": "user", "content": "Through the tap" }],
    });
    let response = json!({
        "type": "message", "id": "msg_tapped", "role": "assistant", "model": "claude-sonnet-5",
        "content": [], "stop_reason": "end_turn",
        "usage": { "input_tokens": 1000, "output_tokens": 100 },
    });
    let name = home.folders().conversations.join("tap-1.jsonl");
    let traffic = capture::line(&request.to_string(), 200, &response.to_string());
    home.write(name.to_str().unwrap(), traffic);

    let mut ui = at_home(home);
    ui.size.width = 200;
    ui.keys("Through").wait(0).shows("tap · Through the tap");
    ui.wait(0)
        .shows("$0.0060 together with “Style the login page”");
    ui.keys("<ctrl+u>login page").wait(0);
    ui.shows("$0.0060 together with “tap · Through the tap”");
}

#[test]
fn the_list_sorts_by_time_cost_and_size() {
    let mut ui = at_home(four_conversations());

    assert_has(&selected(ui.keys("<ctrl+s>")), "storage");
    ui.shows("by cost").hides("Today");
    assert_has(&selected(ui.keys("<ctrl+s>")), "KB");
    ui.keys("<ctrl+s>").shows("by time").shows("Today");
}

#[test]
fn enter_lands_on_the_hit_and_escape_comes_back_to_the_same_place() {
    let mut ui = at_home(four_conversations());
    let before = ui.keys("queue<down>").screen();

    assert_eq!(ui.keys("<enter>y").copied, ["The queue of rules is done."]);
    assert_eq!(ui.keys("<esc>").screen(), before);

    assert!(!ui.keys("<esc>").has_quit);
    assert!(ui.keys("<esc>").has_quit);
}

#[test]
fn enter_waits_for_the_search_that_was_typed_before_it() {
    let mut ui = at_home(four_conversations());
    ui.hold_jobs()
        .keys("the rows<enter>y")
        .release_jobs()
        .wait(0);

    assert_eq!(ui.copied, ["Then the rows."]);
}

#[test]
fn a_hit_in_a_sub_agent_lists_its_conversation() {
    let home = four_conversations();
    let agent = Log::default()
        .turn("Look around", "A haystack.")
        .of_agent("a");
    let agent = agent.text().replace("\"session\"", "\"old\"");
    home.write("claude/projects/p/old/subagents/agent-a.jsonl", agent);

    let mut ui = at_home(home);
    assert_has(&selected(ui.keys("haystack")), "An old question");
    assert_eq!(ui.keys("<enter>y").copied, ["A haystack."]);
}

#[test]
fn a_conversation_with_a_finding_is_marked_before_it_is_selected() {
    let home = four_conversations();
    let unanswered = Log::default()
        .prompt("Stuck")
        .block("msg_1", call("t1", "Bash", serde_json::json!({})))
        .turn("Hello?", "Yes.");
    save(&home, "stuck", "/work/api", 2, unanswered);

    let mut ui = at_home(home);
    assert_eq!(ui.screen().matches(" ! ").count(), 1);
    assert_has(&selected(ui.keys("<down><down>")), " !");
    ui.shows("! 1 finding");
}

#[test]
fn a_long_list_scrolls_under_the_name_of_its_day() {
    let home = Home::new();
    for number in 10..70 {
        let log = Log::default().turn(&format!("Question {number}"), "Answer");
        save(&home, &format!("s{number}"), "/work/api", 1, log);
    }

    let mut ui = at_home(home);
    ui.keys("<end>")
        .shows("60/60")
        .shows("Yesterday")
        .hides("Question 10");
    ui.keys("<pageup>")
        .shows("37/60")
        .keys("<home>")
        .shows("1/60");
}

#[test]
fn a_click_selects_and_a_second_one_opens() {
    let mut ui = at_home(four_conversations());
    let screen = ui.screen();
    let row = screen.lines().position(|line| line.contains("Style the"));
    let click = Event::Mouse(MouseEvent {
        kind: MouseEventKind::Down(MouseButton::Left),
        column: 5,
        row: row.unwrap() as u16,
        modifiers: KeyModifiers::NONE,
    });

    assert_has(&selected(ui.input(vec![click.clone()])), "Style the");
    ui.input(vec![click]).hides("Spending");
}

#[test]
fn its_keys_are_in_the_help_and_can_be_changed() {
    let mut ui = Ui::new(four_conversations(), "[keys]\nsort = [\"f4\"]");
    ui.app.show_home();

    ui.wait(0).keys("<f4>").shows("by cost");
    ui.keys("<f1>").shows("Sort the conversations");
}

#[test]
fn a_key_in_a_first_prompt_is_no_title() {
    let home = Home::new();
    let log = Log::default().turn(&format!("Use {}", KEY.replace("sk-", "sk-ant-")), "No.");
    save(&home, "key", "/work/api", 0, log);

    assert_has(&selected(&mut first_frame(home)), "Use [masked]");
}
