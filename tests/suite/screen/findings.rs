//! Findings on screen.

use crate::support::log::{Log, call};
use crate::support::ui::Ui;
use serde_json::json;

#[test]
fn findings_show_at_their_blocks() {
    let log = Log::default()
        .prompt("Question")
        .block("msg_1", call("t", "Bash", json!({})))
        .turn("Next", "Last");
    Ui::viewing(&log.text())
        .shows("1 finding")
        .shows("the Bash call has no result");
}
