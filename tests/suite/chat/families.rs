//! `-m`, `-c`, and the names of families.

use counsel::config::{Config, Folders};

use crate::support::assert_has;
use crate::support::program::Home;
use crate::support::server::Server;
use crate::support::ui::Ui;

fn pair_of(config: &str) -> String {
    let config = Config::parse(config, Folders::default()).unwrap();
    let catalog = &config.resources.catalog;
    let advisor = config.settings.advisor_model(catalog);

    let executor = catalog.short(&config.settings.model);
    let advisor = advisor.as_deref().unwrap_or("off");
    format!("{executor}+{}", catalog.short(advisor))
}

#[test]
fn a_family_is_its_newest_model_that_suits_the_pair_in_either_order() {
    for (model, advisor, expected) in [
        ("sonnet", "off", "sonnet-5-6+off"),
        ("sonnet", "opus-4-8", "sonnet-5+opus-4-8"),
        ("sonnet-5", "opus", "sonnet-5+opus-5-5"),
        ("haiku", "fable", "haiku-5-5+fable-5-2"),
        ("Haiku", "auto", "haiku-5-5+opus-4-8"),
        ("claude-opus", "sonnet-5", "opus-4-6+sonnet-5"),
        ("sonnet", "opus", "sonnet-5-6+opus-5-6"),
        ("sonnet", "sonnet", "sonnet-5-5+sonnet-5-5"),
        ("fable", "opus", "fable-5+opus-5-5"),
        ("local", "opus", "local+opus-5-6"),
    ] {
        let model = format!("model = '{model}'\n");
        let advisor = format!("advisor = '{advisor}'\n");

        assert_eq!(pair_of(&format!("{model}{advisor}")), expected);
        assert_eq!(pair_of(&format!("{advisor}{model}")), expected);
    }
}

#[test]
fn the_users_own_models_count() {
    let opus = "model = 'opus'\nadvisor = 'off'\n";

    assert_eq!(pair_of(&format!("{opus}[models.opus]")), "opus+off");
    assert_eq!(
        pair_of(&format!("{opus}[models.claude-opus-5-10]")),
        "claude-opus-5-10+off"
    );
    assert_eq!(
        pair_of(&format!("{opus}models.opus-5-6.retired = true")),
        "opus-5-5+off"
    );
}

#[test]
fn ask_says_which_models_it_took_and_a_continued_chat_keeps_them() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);

    let first = home.run(&["ask", "-m", "haiku", "--advisor", "opus", "one"]);
    let said = first.with_status(0).errors;
    assert_has(&said, "the executor is haiku-5-5, the newest haiku\n");
    assert_has(&said, "is opus-5-5, the newest opus that suits haiku-5-5");

    home.configure("[models.opus-7]\nrank = 9\nadvice = 'readable'");
    home.run(&["ask", "-c", "two"]).with_status(0);

    let request = server.last_body();
    assert_eq!(request["model"], "claude-haiku-5-5");
    assert_eq!(request["tools"][0]["model"], "claude-opus-5-5");
    assert_eq!(request["messages"].as_array().unwrap().len(), 3);
}

#[test]
fn continuing_needs_a_chat_and_takes_no_file() {
    let home = Home::talking_to(&Server::api().url);

    let nothing = home.run(&["ask", "-c", "hi"]).with_status(2);
    assert_has(&nothing.errors, "there is no chat to resume yet");

    let both = home.run(&["ask", "hi", "-c", "--resume", "file"]);
    assert_has(&both.with_status(2).errors, "cannot be used with");
}

#[test]
fn a_chat_names_the_model_and_a_new_advisor_never_changes_the_executor() {
    let mut ui = Ui::chat_with_config("model = 'haiku'");
    ui.shows("the executor is haiku-5-5, the newest haiku");

    ui.say("/advisor sonnet-4-6")
        .shows("sonnet-4-6 cannot advise haiku-5-5");
    ui.say("/advisor sonnet").shows("advisor → sonnet-5-5");
    ui.say("/advisor opus-4-8");
    ui.say("/model sonnet").shows("model → sonnet-5 ");
}
