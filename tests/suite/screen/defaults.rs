//! `/save-defaults`.

use counsel::config::{Config, Setting, TEMPLATE};
use strum::VariantArray;

use crate::support::program::{Home, KEY};
use crate::support::ui::Ui;
use crate::support::{assert_has, assert_lacks};

const PATH: &str = "config/counsel/config.toml";

fn chat_over(config: &str) -> Ui {
    let home = Home::new();
    home.configure(config);

    let mut ui = Ui::new(home, config);
    ui.size.width = 200;
    ui.start_chat();
    ui
}

#[test]
fn only_what_differs_changes_and_every_comment_stays() {
    let before = "# Mine.\nmodel   = 'sonnet-5'  # for now\ncache = '1h'\n\n# Keys.\n[keys]\ncopy = 'y' # yank\n";
    let mut ui = chat_over(before);

    ui.say("/model haiku").say("/budget 2.50");
    ui.say("/save-defaults").shows("Saved model, budget to");

    assert_eq!(
        ui.home.read(PATH),
        "# Mine.\nmodel   = \"haiku\"  # for now\ncache = '1h'\nbudget = 2.50\n\n# Keys.\n[keys]\ncopy = 'y' # yank\n"
    );
    ui.say("/save-defaults").shows("Nothing new to save");
}

#[test]
fn a_new_key_goes_below_its_example() {
    let mut ui = chat_over(TEMPLATE);

    ui.say("/effort low").say("/save-defaults");

    let saved = ui.home.read(PATH);
    assert_has(&saved, "xhigh, max\neffort = \"low\"\n# thinking");
    assert_eq!(saved.replace("effort = \"low\"\n", ""), TEMPLATE);
}

#[test]
fn every_setting_reads_back_as_it_was_saved() {
    let mut ui = Ui::chat();
    ui.home
        .write("prompt", "@not a file\n\"\"\" \\ '''\n# model = 1");
    let system = format!("/system @{}", ui.home.path("prompt").display());
    for command in [
        "/model haiku",
        "/advisor opus",
        "/advisor-cache 1h",
        "/cache off",
        "/effort low",
        "/thinking off",
        "/advisor-max-uses 2",
        "/advisor-max-tokens 2048",
        "/max-advisor-calls 0",
        "/budget 3",
        "/max-tokens 999",
        "/max-steps 7",
        &system,
        "/guidance coding,brief",
        "/tool web-search,code",
        "/save-defaults",
    ] {
        ui.say(command);
    }
    ui.say("/theme light").keys("<f8>").say("/save-defaults");

    let saved = Config::load(ui.home.folders()).unwrap().settings;
    let current = &ui.app.chat().unwrap().chat().settings;
    for &setting in Setting::VARIANTS {
        if setting.shapes_requests() {
            assert_eq!(saved.typed(setting), current.typed(setting));
        }
    }
    assert_eq!(saved.theme, "light");
    assert!(!saved.mouse);
}

#[test]
fn a_family_in_the_config_does_not_slip_to_another_model() {
    let mut ui = chat_over("model = 'sonnet'\nadvisor = 'opus-4-8'");

    ui.say("/advisor off").say("/save-defaults");

    let saved = Config::load(ui.home.folders()).unwrap().settings;
    assert_eq!(saved.model, "claude-sonnet-5");
}

#[test]
fn a_local_tool_is_not_made_a_default_but_stays_one() {
    let own = "tool = ['count']\n[tools.count]\ndescription = 'Counts.'\ncommand = 'wc'\n";
    let mut ui = chat_over(own);

    ui.say("/tool bash").say("/tool web-search");
    ui.say("/save-defaults")
        .shows("not saved: `bash`, which is a local tool");

    assert_has(&ui.home.read(PATH), r#"tool = ["count", "web-search"]"#);
}

#[test]
fn a_credential_is_not_written() {
    for secret in [KEY, &KEY[..KEY.len() - 2], "sk-ant-api03-unknown"] {
        let mut ui = chat_over("");
        let known = &ui.app.session.resources.credentials;
        known.add([KEY].into_iter());

        ui.say(&format!("/system Use {secret}")).say("/effort low");
        ui.say("/save-defaults")
            .shows("`system`, which holds a credential");

        assert_eq!(ui.home.read(PATH), "effort = \"low\"\n");
    }
}

#[test]
fn a_config_that_broke_meanwhile_is_left_alone_and_not_quoted() {
    let mut ui = chat_over("");
    let broken = format!("key = {KEY}");
    ui.home.configure(&broken);

    ui.say("/effort low").say("/save-defaults");

    ui.shows("is unchanged: line 1");
    assert_lacks(&ui.screen(), KEY);
    assert_eq!(ui.home.read(PATH), broken);
}

#[test]
fn the_encoding_and_the_line_ends_stay() {
    let utf_16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let utf_8 = |text: &str| text.as_bytes().to_vec();
    let encodings: [fn(&str) -> Vec<u8>; 2] = [utf_16, utf_8];

    for encode in encodings {
        let mut ui = Ui::chat();
        let path = ui.home.write(PATH, encode("\u{feff}# Größe\r\n"));

        ui.say("/effort low").say("/save-defaults");

        let expected = encode("\u{feff}# Größe\r\neffort = \"low\"\r\n");
        assert_eq!(std::fs::read(path).unwrap(), expected);
    }
}

#[cfg(unix)]
#[test]
fn a_link_and_the_permissions_stay_and_a_protected_file_is_left_alone() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let mut ui = Ui::chat();
    ui.size.width = 200;
    let link = ui.home.path(PATH);
    let target = ui.home.path("config/dotfiles/counsel.toml");
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    symlink("../dotfiles/counsel.toml", &link).unwrap();

    ui.say("/effort low").say("/save-defaults");
    fs::set_permissions(&target, Permissions::from_mode(0o664)).unwrap();
    ui.say("/effort max").say("/save-defaults");

    assert!(link.is_symlink());
    assert_eq!(
        target.metadata().unwrap().permissions().mode() & 0o777,
        0o664
    );

    fs::set_permissions(&target, Permissions::from_mode(0o444)).unwrap();
    ui.say("/effort high").say("/save-defaults");

    ui.shows("is unchanged: it is read-only");
    assert_eq!(ui.home.read(target), "effort = \"max\"\n");
}
