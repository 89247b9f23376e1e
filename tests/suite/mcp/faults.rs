//! A server that crashes, hangs or floods gives the model an error, and the turn goes on.

use super::{Rig, text_of};
use crate::support::{assert_has, mcp};

/// Makes a call that goes wrong and then one that is sound. Returns the first one's error.
#[track_caller]
fn error_before_recovery(rig: &Rig, call: &str) -> String {
    rig.ask(&format!("#use {call} #use fake__echo {{}}"));

    let results = rig.last_results();
    assert_eq!(results[0]["is_error"], true);
    assert_eq!(text_of(&results[1]), "echo {}");
    assert_eq!(rig.api.bodies()[0]["tools"], rig.api.last_body()["tools"]);
    text_of(&results[0])
}

#[test]
fn a_crash_is_reported_with_its_cause() {
    assert_eq!(
        error_before_recovery(&Rig::new(), "fake__crash {}"),
        "[no result from the server fake: it ended with status 3 (Error: out of cheese)]"
    );
}

#[test]
fn a_server_that_hangs_is_replaced() {
    let rig = Rig::with_config(&format!("tool-timeout = 2\n{}", mcp::config("fake", "")));

    assert_has(
        &error_before_recovery(&rig, "fake__hang {}"),
        "timed out after 2 s",
    );
}

#[test]
fn a_flood_is_stopped() {
    let ping = r#"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\n"#;
    let endless_line = "{".repeat(50_000);

    for filler in [r"y\n", ping, &endless_line] {
        let call = format!(r#"fake__flood {{"with":"{filler}"}}"#);
        assert_has(&error_before_recovery(&Rig::new(), &call), "flood");
    }
}

#[test]
fn a_message_beyond_the_limit_is_refused() {
    let error = error_before_recovery(&Rig::new(), r#"fake__big {"bytes":17000000}"#);

    assert_has(&error, "more than 16 MB");
}

#[test]
fn a_long_log_and_stray_output_do_no_harm() {
    assert_eq!(
        text_of(&Rig::new().result_of("#use fake__chatter {}")),
        "done"
    );
}

#[test]
fn a_turn_goes_on_without_a_server_that_does_not_start() {
    for (config, cause) in [
        (
            mcp::config("fake", "dies"),
            "status 4 (Error: no such database)",
        ),
        (
            mcp::config("fake", "silent") + "start-timeout = 0.2",
            "not ready after 0.2 s",
        ),
        (mcp::config("fake", "endless"), "200 pages"),
        (
            "[mcp.fake]\ncommand = './missing'".to_owned(),
            "cannot run ./missing",
        ),
    ] {
        let rig = Rig::with_config(&(config + "\n" + &mcp::config("other", "")));

        let ran = rig
            .home
            .run(&["ask", "--tool", "fake,other", "hello"])
            .with_status(0);

        assert_has(&ran.errors, "the server fake did not start");
        assert_has(&ran.errors, cause);
        assert_eq!(rig.offered()[0], "other__big");
        assert_has(
            &rig.home.run(&["tools"]).with_status(1).out,
            "did not start",
        );
    }
}
