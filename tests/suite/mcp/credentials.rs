//! No server gets the API's credentials, and a server's token goes nowhere else.

use super::{Rig, text_of};
use crate::support::mcp::{self, logged};
use crate::support::program::KEY;
use crate::support::{assert_has, assert_lacks};

const TOKEN: &str = "tok-made-up-9f8e7d6c5b4a";

/// `fake` has a token, and `other` has none.
fn with_token() -> Rig {
    let config = mcp::config("fake", "") + "token-env = 'FAKE_TOKEN'\n" + &mcp::config("other", "");
    Rig::with_config(&config)
        .with("FAKE_TOKEN", TOKEN)
        .with("MY_COPY", &format!("Bearer {TOKEN}"))
}

#[test]
fn a_server_gets_no_api_credential() {
    let rig = Rig::new().with("MY_COPY", KEY).with("UNRELATED", "kept");
    rig.ask("#use fake__env {}");

    let seen = rig.home.read("server.log");
    assert_has(&seen, "UNRELATED=kept");
    assert_lacks(&seen, KEY);
    assert_lacks(&seen, "ANTHROPIC");
}

#[test]
fn a_config_that_would_hand_over_the_api_key_starts_nothing() {
    let by_token = Rig::with_config(&(mcp::config("fake", "") + "token-env = 'MY_COPY'"));
    let by_value = Rig::with_config(&mcp::config("fake", KEY));

    for rig in [by_token.with("MY_COPY", KEY), by_value] {
        assert_has(&rig.ask("hello").errors, "your API credential");
        assert_eq!(logged(&rig.home, "process"), [""; 0]);
    }
}

#[test]
fn a_token_that_its_server_repeats_is_masked_everywhere() {
    let rig = with_token();

    let ran = rig.ask("#use fake__env {}");

    assert_eq!(logged(&rig.home, "FAKE_TOKEN="), [TOKEN]);
    assert_has(&text_of(&rig.last_results()[0]), "FAKE_TOKEN=[masked]");
    assert_lacks(&rig.home.read(rig.home.journal()), TOKEN);
    assert_lacks(&format!("{ran:?}"), TOKEN);
}

#[test]
fn a_token_is_masked_in_the_log() {
    let rig = Rig::with_config(
        "[mcp.fake]\ncommand = ['sh', '-c', 'echo bad token $FAKE_TOKEN >&2']\ntoken-env = 'FAKE_TOKEN'",
    )
    .with("FAKE_TOKEN", TOKEN);

    let ran = rig.home.run(&["tools", "--json"]).with_status(1);

    assert_has(&ran.out, "bad token [masked]");
    assert_lacks(&ran.out, TOKEN);
}

#[test]
fn a_token_in_a_command_is_masked() {
    for argument in [
        format!("'--token', '{TOKEN}'"),
        format!("'--api-key={TOKEN}'"),
        format!("'--header', 'Authorization: Bearer {TOKEN}'"),
        format!("'postgres://me:{TOKEN}@localhost/shop'"),
    ] {
        let rig = Rig::with_config(&format!(
            "[mcp.fake]\ncommand = ['echo', {argument}, 'kept']"
        ));

        let ran = rig.home.run(&["tools", "--json"]);

        assert_has(&ran.out, " kept");
        assert_lacks(&ran.out, TOKEN);
    }
}

#[test]
fn no_other_child_gets_a_token() {
    let mut rig = with_token();
    rig.home
        .environment
        .retain(|(name, _)| *name != "ANTHROPIC_API_KEY");
    let config = rig.home.read("config/counsel/config.toml");
    let key_command = format!("key-command = ['sh', '-c', 'env > key.log; echo {KEY}']\n");
    rig.home.configure(&(key_command + &config));

    let prompt = "#use other__env {} #run env > bash.log";
    rig.home
        .run(&["ask", "--yes", "--tool", "other,bash", prompt])
        .with_status(0);

    for seen in ["server.log", "bash.log", "key.log"] {
        assert_has(&rig.home.read(seen), "PATH=");
        assert_lacks(&rig.home.read(seen), TOKEN);
    }
}

#[test]
fn a_token_that_is_not_set_is_reported() {
    let rig = Rig::with_config(&(mcp::config("fake", "") + "token-env = 'FAKE_TOKEN'"));

    assert_has(&rig.ask("hello").errors, "`token-env` names is not set");
}
