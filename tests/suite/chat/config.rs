//! The config file.

use counsel::config::{Config, Folders, TEMPLATE};
use counsel::tui::keys::Keymap;

use crate::support::assert_has;
use crate::support::program::Home;

#[test]
fn the_printed_config_says_where_it_belongs() {
    let home = Home::new();
    let path = home.folders().config_file();

    assert_has(&home.run(&["config"]).out, &path.display().to_string());
}

#[test]
fn the_printed_config_is_valid_with_every_line_switched_on() {
    let lines: Vec<_> = TEMPLATE
        .lines()
        .filter_map(|line| line.strip_prefix("# "))
        .filter(|line| line.contains(" = ") || line.starts_with('['))
        // It is the alternative to `key-command`.
        .filter(|line| !line.starts_with("token-command"))
        .collect();

    let config = Config::parse(&lines.join("\n"), Folders::default()).unwrap();

    Keymap::new(&config.keys).unwrap();
    assert_eq!(config.settings.max_advisor_calls, Some(10));
    assert_eq!(config.resources.tools.len(), 1);
}

#[test]
fn a_bad_config_is_named_with_its_remedy() {
    let home = Home::new();
    for (config, expected) in [
        ("modle = 'x'", "unknown key `modle`"),
        ("cache = '2h'", "one of off, 5m, 1h"),
        ("\n\nmodel = ", "line 3"),
        ("keys.cpy = 'y'", "unknown action `cpy`"),
        ("keys.copy = 'hyper+y'", "`hyper+y` is not a key"),
    ] {
        home.configure(config);
        assert_has(&home.run(&["models"]).with_status(2).errors, expected);
    }
}

#[test]
fn a_bad_flag_and_a_missing_key_are_named_with_their_remedy() {
    let home = Home::new();
    home.configure("\u{feff}model = 'opus-5-5'\r\n");

    let bad_pair = home
        .run(&["ask", "hi", "--advisor", "sonnet-5"])
        .with_status(2);
    assert_has(&bad_pair.errors, "Valid advisors for it: opus-5-5");

    let no_key = home.run(&["ask", "hi"]).with_status(2);
    assert_has(&no_key.errors, "set ANTHROPIC_API_KEY");
}
