//! Budgets and caps, as the screen shows them.

use crate::support::ui::Ui;

#[test]
fn the_cap_on_calls_holds_max_uses_steady_and_then_takes_the_tool_away() {
    let mut ui = Ui::chat_with_config("max-advisor-calls = 4");

    for expected in [Some(3), Some(3), Some(2), Some(1), None] {
        let request = ui.say("#advise").last_request();
        assert_eq!(request["tools"][0]["max_uses"].as_u64(), expected);
    }

    ui.shows("4 of 4").shows("cap reached");
}

#[test]
fn a_budget_stops_a_tool_loop_and_the_next_prompt() {
    let mut ui = Ui::chat_with_config("tool = 'bash'\nbudget = 0.005");

    ui.say("#forever #run ls")
        .keys("a<enter>")
        .shows("budget of $0.005 is spent");

    assert_eq!(ui.say("more").draft(), "more");
    assert_eq!(ui.traffic.len(), 2);
}
