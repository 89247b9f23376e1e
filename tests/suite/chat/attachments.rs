//! Which files go with a prompt, and the limits on them.

use counsel::chat::{Prompt, TurnOutcome, attach};

use super::in_process::LiveChat;
use crate::support::program::Home;
use crate::support::server::Server;
use crate::support::{assert_has, assert_lacks};

fn png(side: u32) -> Vec<u8> {
    let side = side.to_be_bytes();
    [
        &b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..],
        &side,
        &side,
        &[8, 6, 0, 0, 0],
    ]
    .concat()
}

fn pdf(pages: u32) -> Vec<u8> {
    format!("%PDF-1.4\n1 0 obj << /Type /Pages /Count {pages} >> endobj").into_bytes()
}

#[test]
fn a_typed_mention_attaches_and_says_so_and_a_piped_one_does_not() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.write("notes.txt", "minutes ".repeat(250));
    home.write(".env", "PRIVATE=1");

    for command in [&["ask"][..], &["compare", "--setup", "sonnet-5"]] {
        let arguments = [command, &["sum up @notes.txt."]].concat();
        let ran = home
            .pipe(b"see @~/.env and @.env", &arguments)
            .with_status(0);

        assert_has(&ran.errors, "attached notes.txt (2 KB)");
        assert_has(&server.last_body().to_string(), "minutes minutes");
        assert_lacks(&server.last_body().to_string(), "PRIVATE");
    }
}

#[test]
fn a_file_of_prompts_attaches_nothing() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.write(".env", "PRIVATE=1");
    home.write("prompts", "read @.env");

    home.run(&["compare", "--prompts", "prompts", "--setup", "sonnet-5"])
        .with_status(0);

    assert_lacks(&server.last_body().to_string(), "PRIVATE");
}

#[test]
fn punctuation_inside_quotes_is_part_of_the_path() {
    let home = Home::new();
    let path = home.write("a.txt", "").display().to_string();

    assert_eq!(attach::mentioned_files(&format!("@{path}!")).len(), 1);
    assert_eq!(attach::mentioned_files(&format!("@\"{path}!\"")).len(), 0);
}

#[test]
fn a_mention_knows_its_place_in_the_prompt() {
    let home = Home::new();
    let plain = home.write("a.txt", "").display().to_string();
    let spaced = home.write("b c.txt", "").display().to_string();
    let text = format!("é (@{plain}), me@{plain} @nobody @\"{spaced}\"!");

    let mentions = attach::mentions(&text);

    let spelled: Vec<_> = mentions
        .into_iter()
        .map(|mention| &text[mention.range])
        .collect();
    assert_eq!(spelled, [format!("@{plain}"), format!("@\"{spaced}\"")]);
}

#[test]
fn a_withdrawn_prompt_comes_back_with_its_files() {
    let server = Server::api();
    let home = Home::new();
    let files = [
        home.write("notes.txt", "minutes"),
        home.write("dot.png", png(1)),
    ];
    let prompt = Prompt::with_files("#busy", &files, None).unwrap();
    let mut live = LiveChat::new(&home, &server, "");

    live.start(&prompt).unwrap();
    let finished = live.run().chat.take_finished().remove(0);

    assert_eq!(finished.outcome, TurnOutcome::Withdrawn);
    assert_eq!(finished.prompt, prompt);

    let turn = live.session.conversation().head().unwrap();
    let recorded = live.session.prompt_of(turn).unwrap().attachments;
    let labels: Vec<_> = recorded
        .iter()
        .map(|file| (&*file.name, file.size))
        .collect();
    assert_eq!(labels, [("notes.txt", 7), ("image", png(1).len())]);
}

#[test]
fn images_and_pdfs_are_attached_unless_they_pass_a_limit() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);

    for (bytes, problem) in [
        (png(9000), "limit is 8000"),
        (pdf(601), "601 PDF pages"),
        (vec![0, 159, 146], "not UTF-8"),
    ] {
        home.write("file", bytes);
        let ran = home
            .run(&["ask", "look", "--attach", "file"])
            .with_status(2);
        assert_has(&ran.errors, problem);
    }

    home.write("a", png(10));
    home.write("b", pdf(2));
    home.run(&["ask", "look", "--attach", "a", "--attach", "b"])
        .with_status(0);

    let content = &server.bodies()[0]["messages"][0]["content"];
    assert_eq!(content[0]["source"]["media_type"], "image/png");
    assert_eq!(content[1]["source"]["media_type"], "application/pdf");
}

#[test]
fn the_images_of_earlier_turns_count_towards_the_limits() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.write("wide", png(3000));
    home.write("small", png(10));
    let nineteen_more = ["--attach", "small"].repeat(19);
    home.run(&[&["ask", "look", "--attach", "wide"], &nineteen_more[..]].concat())
        .with_status(0);

    let ran = home
        .run(&["ask", "--resume", "--attach", "small"])
        .with_status(2);

    assert_has(&ran.errors, "the limit is 2000");
    assert_eq!(server.received().len(), 1);
    home.run(&["ask", "no image, then", "--resume"])
        .with_status(0);
}
