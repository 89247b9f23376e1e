//! Profiles on the command line.

use crate::support::assert_has;
use crate::support::program::Home;
use crate::support::server::Server;

const CONFIG: &str = "
max-tokens = 2000

[profiles.deep]
model = 'opus-4-8'
advisor = 'fable'
effort = 'high'
system = '@reviewer.md'

[profiles.quick]
model = 'haiku'
advisor = 'off'
budget = 100
";

fn home(server: &Server) -> Home {
    let home = Home::talking_to(&server.url);
    home.configure(CONFIG);
    home.write("config/counsel/reviewer.md", "Review it.");
    home
}

#[test]
fn a_profile_lies_between_the_config_and_the_flags() {
    let server = Server::api();
    let home = home(&server);

    home.run(&["--effort", "low", "ask", "--profile", "deep", "hi"])
        .with_status(0);

    let request = server.last_body();
    assert_eq!(request["model"], "claude-opus-4-8");
    assert_eq!(request["tools"][0]["model"], "claude-fable-5-2");
    assert_has(&request["system"].to_string(), "Review it.");
    assert_eq!(request["output_config"]["effort"], "low");
    assert_eq!(request["max_tokens"], 2000);
}

#[test]
fn a_profile_outranks_the_settings_of_a_resumed_chat() {
    let server = Server::api();
    let home = home(&server);

    home.run(&["ask", "one"]).with_status(0);
    home.run(&["ask", "-c", "--profile", "quick", "two"])
        .with_status(0);

    assert_eq!(server.last_body()["model"], "claude-haiku-5-5");
}

#[test]
fn compare_takes_profiles_and_families_as_setups() {
    let server = Server::api();
    let setups = ["quick", "deep+off@low", "sonnet+opus-4-8"].map(|name| ["--setup", name]);
    let arguments = [&["compare", "hi"], setups.as_flattened()].concat();

    let ran = home(&server).run(&arguments).with_status(0);

    let mut sent = Vec::new();
    for body in server.bodies() {
        let advisor = &body["tools"][0]["model"];
        let effort = &body["output_config"]["effort"];
        sent.push(format!("{} {advisor} {effort}", body["model"]).replace('"', ""));
    }
    sent.sort();
    assert_eq!(
        sent,
        [
            "claude-haiku-5-5 null null",
            "claude-opus-4-8 null low",
            "claude-sonnet-5 claude-opus-4-8 null"
        ]
    );
    assert_has(&ran.errors, "sonnet-5, the newest sonnet that suits");
}

#[test]
fn a_setup_does_not_lift_the_budget_of_a_comparison() {
    let server = Server::api();

    home(&server).run(&["compare", "hi", "--setup", "quick", "--budget", "0"]);

    assert_eq!(server.received().len(), 0);
}

#[test]
fn a_missing_system_prompt_stops_only_its_own_profile() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.configure(CONFIG);

    home.run(&["ask", "hi"]).with_status(0);
    let deep = home.run(&["ask", "hi", "--profile", "deep"]).with_status(2);
    assert_has(&deep.errors, "in [profiles.deep]: cannot read the system");
}

#[test]
fn a_bad_profile_is_named_with_its_remedy() {
    let home = Home::new();
    for (config, expected) in [
        ("", "add a table such as [profiles.deep]"),
        (CONFIG, "no profile `x`; the config has deep, quick"),
        ("profiles.a.cache = '2h'", "in [profiles.a]: cache must be"),
        ("profiles.a.tool-timeout = 1", "go above the first table"),
        ("[profiles.'a+b']", "letters, digits"),
        ("[profiles.off]", "is not off"),
        ("profiles.a = 1", "in `profiles`"),
    ] {
        home.configure(config);
        let ran = home.run(&["ask", "hi", "--profile", "x"]).with_status(2);
        assert_has(&ran.errors, expected);
    }
}

#[test]
fn the_budget_of_one_profile_holds_for_a_whole_comparison() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.configure("[profiles.capped]\nmodel = \"sonnet-5\"\nbudget = 0.0000001");

    let setups = ["--setup", "capped", "--setup", "haiku-5-5"];
    home.run(&[&["compare", "hi", "--jobs", "1"][..], &setups].concat());

    assert_eq!(server.received().len(), 1);
}
