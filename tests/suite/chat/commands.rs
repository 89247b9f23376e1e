//! The command line's conduct, and the config file.

use counsel::config::{Config, Folders, TEMPLATE};
use counsel::tui::keys::Keymap;

use crate::support::assert_has;
use crate::support::log::Log;
use crate::support::program::Home;

const COMMANDS: [&str; 13] = [
    "demo",
    "ask",
    "open",
    "replay",
    "export",
    "cost",
    "check",
    "compare",
    "tap",
    "models",
    "config",
    "completions",
    "man",
];

#[test]
fn every_command_has_examples_a_manual_section_and_completions() {
    let home = Home::new();
    let (manual, completions) = (
        home.run(&["man"]).out,
        home.run(&["completions", "fish"]).out,
    );
    for command in COMMANDS {
        assert_has(
            home.run(&[command, "--help"])
                .with_status(0)
                .out
                .split_once("Example")
                .unwrap()
                .1,
            &format!("counsel {command}"),
        );
        assert_has(&manual, &format!("COUNSEL {}", command.to_uppercase()));
        assert_has(&completions, &format!("-a \"{command}\""));
    }
}

#[test]
fn the_printed_config_is_valid_with_every_line_switched_on() {
    let home = Home::new();
    assert_has(
        &home.run(&["config"]).out,
        &home.folders().config_file().display().to_string(),
    );
    let lines = TEMPLATE
        .lines()
        .filter_map(|line| line.strip_prefix("# "))
        .filter(|line| line.contains(" = ") || line.starts_with('['));
    let config = Config::parse(&lines.collect::<Vec<_>>().join("\n"), Folders::default()).unwrap();
    Keymap::new(&config.keys).unwrap();
    assert_eq!(
        (
            config.settings.max_advisor_calls,
            config.resources.tools.len()
        ),
        (Some(10), 1)
    );
}

#[test]
fn a_bad_config_or_flag_is_named_with_its_remedy() {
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
    home.configure("\u{feff}model = 'opus-5-5'\r\n");
    assert_has(
        &home
            .run(&["ask", "hi", "--advisor", "sonnet-5"])
            .with_status(2)
            .errors,
        "Valid advisors for it: opus-5-5",
    );
    assert_has(
        &home.run(&["ask", "hi"]).with_status(2).errors,
        "set ANTHROPIC_API_KEY",
    );
}

#[test]
fn models_are_listed_with_the_date_of_their_prices() {
    let listing = Home::new().run(&["models"]).with_status(0).out;
    [
        "list prices as of 20",
        "claude-opus-4-8",
        "readable",
        "Valid advisors",
    ]
    .into_iter()
    .for_each(|text| assert_has(&listing, text));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let home = Home::new();
    home.write(
        "log",
        Log::default().turn("go", &"words ".repeat(100_000)).text(),
    );
    for arguments in [
        &["export", "log"][..],
        &["cost", "log", "--csv"],
        &["models"],
        &["man"],
        &["completions", "bash"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = home.command(arguments).stdout(writer).output().unwrap();
        assert_eq!(
            (output.status.code(), output.stderr),
            (Some(0), vec![]),
            "{arguments:?}"
        );
    }
}
