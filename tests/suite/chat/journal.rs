//! The journal keeps the whole conversation, whatever happens to its file.

use std::path::Path;
use std::sync::Arc;

use counsel::transcript::Transcript;

use super::in_process::LiveChat;
use crate::support::program::Home;
use crate::support::server::Server;
use crate::support::ui::Ui;
use crate::support::{assert_has, total};

fn journal_of(live: &LiveChat) -> &Path {
    live.session.transcript.journal().unwrap().path()
}

/// Asserts that the journal has both of two turns with `accident` between them.
#[cfg(unix)]
fn chat_through(home: &Home, accident: impl Fn(&Path)) {
    let server = Server::api();
    let mut live = LiveChat::new(home, &server, "");
    live.say("#advise");
    let before = home.read(journal_of(&live));

    accident(journal_of(&live));
    live.say("two");

    assert!(home.read(journal_of(&live)).starts_with(&before));
    assert_eq!(
        total(&Transcript::load(journal_of(&live)).unwrap()),
        "0.024"
    );
}

#[cfg(unix)]
#[test]
fn a_journal_that_is_deleted_emptied_or_set_back_is_written_anew_in_its_place() {
    let accidents: [fn(&Path); 4] = [
        |path| std::fs::remove_file(path).unwrap(),
        |path| std::fs::remove_dir_all(path.parent().unwrap()).unwrap(),
        |path| std::fs::write(path, "").unwrap(),
        |path| {
            let older = std::fs::read(path).unwrap()[..300].to_vec();
            std::fs::remove_file(path).unwrap();
            std::fs::write(path, older).unwrap();
        },
    ];

    for accident in accidents {
        let home = Home::new();
        chat_through(&home, accident);
        assert_eq!(home.journals().len(), 1);
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_takes_the_journals_place_is_left_alone() {
    let home = Home::new();

    chat_through(&home, |path| {
        std::fs::rename(home.write("other", "precious"), path).unwrap();
    });

    let texts: Vec<_> = home.journals().iter().map(|path| home.read(path)).collect();
    assert_eq!(texts.len(), 2);
    assert!(texts.contains(&"precious".to_owned()));
}

#[cfg(unix)]
#[test]
fn a_resumed_journal_is_written_anew_with_its_earlier_turns() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.run(&["ask", "#advise"]).with_status(0);

    let prompt = "#run rm data/counsel/conversations/*";
    home.run(&["ask", prompt, "--resume", "--tool", "bash", "--yes"])
        .with_status(0);

    assert_eq!(total(&Transcript::load(&home.journal()).unwrap()), "0.027");
}

#[test]
fn a_journal_that_is_being_written_can_be_read_and_is_resumed_in_a_copy() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    let mut live = LiveChat::new(&home, &server, "");
    live.say("one");

    let ran = home.run(&["ask", "two", "--resume"]).with_status(0);

    assert_has(&ran.errors, "another counsel has it open");
    assert_eq!(
        total(&Transcript::load(journal_of(&live)).unwrap()),
        "0.003"
    );
}

#[test]
fn a_draft_alone_is_kept_and_its_journal_goes_on() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);

    LiveChat::new(&home, &server, "").type_draft("half a thought");
    let kept = Transcript::load(&home.journal()).unwrap();
    assert_eq!(&*kept.conversation.facts.draft, "half a thought");

    home.run(&["ask", "the rest", "--resume"]).with_status(0);
    assert_has(&home.read(home.journal()), "the rest");
}

#[test]
fn a_draft_that_is_cleared_leaves_no_journal() {
    let server = Server::api();
    let home = Home::new();
    let mut live = LiveChat::new(&home, &server, "");

    live.type_draft("never mind");
    live.type_draft("");
    drop(live);

    assert_eq!(home.journals().len(), 0);
}

/// Resumes the home's journal on screen, clears its draft, and quits.
fn clear_draft_after_resume(home: Home) -> Arc<Home> {
    let journal = home.journal();
    let mut ui = Ui::new(home, "");
    ui.resume(&journal).shows("never mind");
    ui.keys("<ctrl+u>").wait(1000);
    ui.home.clone()
}

#[test]
fn a_resumed_draft_that_is_cleared_leaves_no_journal() {
    let home = Home::new();
    LiveChat::new(&home, &Server::api(), "").type_draft("never mind");

    assert_eq!(clear_draft_after_resume(home).journals().len(), 0);
}

#[test]
fn clearing_a_resumed_draft_keeps_a_journal_that_holds_more() {
    let server = Server::api();

    let answered = Home::new();
    LiveChat::new(&answered, &server, "")
        .say("hello")
        .type_draft("never mind");
    assert_eq!(clear_draft_after_resume(answered).journals().len(), 1);

    for line in ["{\"counsel\":{\"inp\n", "{\"counsel\":{\"later\":{}}}\n"] {
        let home = Home::new();
        LiveChat::new(&home, &server, "").type_draft("never mind");
        std::fs::write(home.journal(), home.read(home.journal()) + line).unwrap();
        assert_eq!(clear_draft_after_resume(home).journals().len(), 1, "{line}");
    }
}

#[test]
fn resume_passes_over_journals_with_nothing_in_them() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.run(&["ask", "the real one"]).with_status(0);
    let real = home.journal();
    let long_ago = std::time::SystemTime::UNIX_EPOCH;
    std::fs::File::options()
        .append(true)
        .open(&real)
        .unwrap()
        .set_modified(long_ago)
        .unwrap();

    let header = home.read(&real).lines().next().unwrap().to_owned() + "\n";
    let drafts = r#"{"counsel":{"draft":{"text":"a"}}}
{"counsel":{"draft":{"text":""}}}"#;
    for (name, text) in [
        ("empty", String::new()),
        ("zeros", "\0".repeat(100)),
        ("torn", header[..20].to_owned()),
        ("cleared", header + drafts),
    ] {
        home.write(&format!("data/counsel/conversations/{name}.jsonl"), text);
    }

    home.run(&["ask", "more", "--resume"]).with_status(0);
    assert_has(&server.last_body().to_string(), "the real one");

    let named = home.run(&[
        "ask",
        "new",
        "--resume",
        "data/counsel/conversations/empty.jsonl",
    ]);
    assert_has(&named.with_status(0).errors, "empty.jsonl is empty");
}
