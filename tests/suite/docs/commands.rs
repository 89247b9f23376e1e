//! Every command in the docs and in `--help` is typed at a terminal, and has to work.

use std::collections::BTreeSet;

use counsel::config::Config;
use rayon::prelude::*;

use super::examples::{Code, Help, commands_in};
use super::{pages, workplace};
use crate::support::program::{Home, eventually};
use crate::support::pty::Pty;

/// The programs whose commands are not run, and why.
const NOT_RUN: [(&str, &str); 3] = [
    (
        "cargo",
        "it would build, install or test counsel from within its own tests",
    ),
    ("scripts/package", "it makes a release build"),
    ("tar", "it unpacks a release archive"),
];

/// What the docs write in place of an argument, and what is typed for it.
const PLACEHOLDERS: [(&str, &str); 14] = [
    ("DAY", "2026-12-01"),
    ("DIR", "run1"),
    ("FILE", "capture.har"),
    ("FILE...", "capture.har"),
    ("FILE:LINE", "session.jsonl:12"),
    ("FORMAT", "html"),
    ("NAME", "api"),
    ("PATH...", "session.jsonl"),
    ("[PATH]...", "session.jsonl"),
    ("PROMPT", "hello"),
    ("SHELL", "bash"),
    ("[SERVER]...", "files"),
    ("TASKS", "tasks.jsonl"),
    ("TEXT", "pool"),
];

/// Subcommands that need an argument. With none, the docs only name them.
const NEED_ARGUMENTS: [&str; 8] = [
    "ask", "check", "compare", "export", "forget", "replay", "resend", "search",
];

/// Ends a sample that shows only the start of the output.
const MORE: &str = "…";

/// A command as the docs have it, made fit for the tests' files and ports.
fn as_typed(command: &str) -> String {
    let mut words = Vec::new();
    for word in command.split(' ') {
        let filled = PLACEHOLDERS
            .iter()
            .find(|(placeholder, _)| *placeholder == word);
        words.push(filled.map_or(word, |(_, value)| value));
    }

    let mut typed = words
        .join(" ")
        .replace("counsel tap", "counsel tap --port 0");
    for address in ["http://127.0.0.1:8484", "http://127.0.0.1:8080"] {
        typed = typed.replace(address, &workplace::API.url);
    }
    if typed.starts_with("counsel status") {
        typed += " <status.json";
    }
    typed
}

/// What the command printed, or `None` if it stays open until the user quits.
fn run(home: &Home, command: &str) -> Result<Option<String>, String> {
    // A page has no colours, so its charts need their patterns.
    let setup = "stty cols 100; export NO_COLOR=1";
    let script = format!("{setup}; {}\necho \"[status $?]\"", as_typed(command));
    let terminal = Pty::start(home, "bash", &["-o", "pipefail", "-c", &script]);

    let has_ended = || terminal.output().contains("[status ");
    let is_listening = || command.contains("--headless") && terminal.output().contains("127.0.0.1");
    let has_got_somewhere =
        eventually(|| has_ended() || terminal.shows_a_screen() || is_listening());
    if has_got_somewhere && !has_ended() {
        return Ok(None);
    }

    // Findings are what `check` is for.
    let status = u8::from(command == "counsel check stuck.jsonl");
    let printed = terminal.printed();
    let has_complaint = printed.lines().any(|line| line.starts_with("counsel: "));
    match printed.strip_suffix(&format!("[status {status}]")) {
        Some(output) if !has_complaint => Ok(Some(output.to_owned())),
        _ => Err(format!("`{command}` failed:\n{printed}")),
    }
}

/// Each script runs in a home of its own.
fn assert_all_work(scripts: BTreeSet<Vec<String>>) {
    let work = |script: &Vec<String>| {
        let home = workplace::after_some_use();
        for command in script {
            if !NOT_RUN
                .iter()
                .any(|(program, _)| command.split(' ').next() == Some(program))
            {
                run(&home, command)?;
            }
        }
        Ok(())
    };

    assert!(!scripts.is_empty());
    let failures: Vec<String> = scripts
        .par_iter()
        .filter_map(|script| work(script).err())
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

fn code_of_pages() -> Vec<Code> {
    let read = |page| Code::of(&std::fs::read_to_string(page).unwrap());
    pages().iter().map(read).collect()
}

#[test]
fn every_block_of_commands_works() {
    let mut scripts = BTreeSet::new();
    for code in code_of_pages() {
        scripts.extend(code.blocks_in("sh").map(commands_in));

        for block in &code.blocks {
            let is_tested = ["sh", "console", "toml", "json", "text"].contains(&&*block.language);
            assert!(is_tested, "name the language of:\n{}", block.text);
        }
    }
    assert_all_work(scripts);
}

#[test]
fn every_command_within_a_sentence_works() {
    let mut scripts = BTreeSet::new();
    for code in code_of_pages().into_iter().flat_map(|code| code.inline) {
        let command = match code.split(' ').collect::<Vec<_>>()[..] {
            ["counsel", name] if NEED_ARGUMENTS.contains(&name) => format!("{code} --help"),
            ["counsel", ..] => code,
            _ => continue,
        };
        scripts.insert(vec![command]);
    }
    assert_all_work(scripts);
}

#[test]
fn every_example_in_the_help_works() {
    let helps = Help::all();
    let scripts = helps
        .iter()
        .map(|help| commands_in(help.section("Example")));
    assert_all_work(scripts.collect());
}

#[test]
fn every_help_opens_with_what_the_list_of_commands_says() {
    let words_of = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let list = words_of(&Home::new().run(&["--help"]).out);

    for help in Help::all()
        .iter()
        .filter(|help| !help.subcommand.is_empty())
    {
        let (opening, _) = help.text.split_once("Usage:").unwrap();
        let row = format!("{} {}", help.subcommand, words_of(opening));
        assert!(list.contains(&row), "{row}");
    }
}

#[test]
fn every_flag_that_is_mentioned_exists() {
    let helps = Help::all();
    let has_flag =
        |help: &Help, flag: &str| help.text.split([' ', '\n', ',']).any(|word| word == flag);

    for code in code_of_pages().into_iter().flat_map(|code| code.inline) {
        let first = code.split(' ').next().unwrap();
        let is_about = |help: &&Help| first.starts_with("--") || help.subcommand == first;
        let about = Vec::from_iter(helps.iter().filter(is_about));

        for flag in code.split(' ').filter(|word| word.starts_with("--")) {
            // That one is an MCP server's.
            let is_ours = !about.is_empty() && flag != "--token";
            assert!(
                !is_ours || about.iter().any(|help| has_flag(help, flag)),
                "`{code}`"
            );
        }
    }
}

#[test]
fn every_config_and_theme_loads() {
    for code in code_of_pages() {
        for block in code.blocks_in("toml") {
            let home = workplace::with_files();
            if block.starts_with("inherits") {
                home.write("config/counsel/themes/mine.toml", block);
                run(&home, "counsel demo --theme mine").unwrap();
            } else {
                home.configure(block);
                home.run(&["models"]).with_status(0);
            }
        }
    }
}

#[test]
fn every_example_in_the_printed_config_loads() {
    let mut config = String::new();
    for line in counsel::config::TEMPLATE.lines() {
        let line = line.trim_start_matches("# ");
        let is_example = line.starts_with('[') || line.split(' ').nth(1) == Some("=");
        // It cannot stand beside `key-command`.
        if is_example && !line.starts_with("token-command") {
            config += &format!("{line}\n");
        }
    }

    let config = Config::parse(&config, Default::default()).unwrap();
    assert_eq!(config.resources.servers.len(), 2);
}

/// A `console` block as it should be: its command, and as many lines of the output as it has room for.
fn true_sample(sample: &str) -> String {
    let (prompt, shown) = sample.split_once('\n').unwrap();
    let home = workplace::with_files();
    let output = run(&home, prompt.strip_prefix("$ ").unwrap())
        .unwrap()
        .unwrap();

    let mut lines = Vec::from_iter(output.trim_end().lines().map(str::trim_end));
    if shown.lines().next_back() == Some(MORE) {
        lines.truncate(shown.lines().count() - 1);
        lines.push(MORE);
    }
    format!("{prompt}\n{}\n", lines.join("\n"))
}

#[test]
fn every_sample_of_output_is_what_counsel_prints() {
    let may_update = std::env::var("INSTA_UPDATE").is_ok_and(|value| value == "always");

    pages().par_iter().for_each(|path| {
        let mut page = std::fs::read_to_string(path).unwrap();
        for sample in Code::of(&page).blocks_in("console") {
            let printed = true_sample(sample);
            if printed != sample {
                assert!(
                    may_update,
                    "{path:?} is out of date; INSTA_UPDATE=always would put in:\n{printed}"
                );
                page = page.replacen(&format!("{sample}```"), &format!("{printed}```"), 1);
                std::fs::write(path, &page).unwrap();
            }
        }
    });
}
