//! Which files `export -o` may replace.

use std::fs;
use std::io;

use counsel::export::{Destination, Overwrite, WriteError};

use crate::support::assert_has;
use crate::support::log::{Log, working_session};
use crate::support::program::{Home, Ran};

/// A home folder with a transcript named `log`.
fn home_with_log() -> Home {
    let home = Home::new();
    home.write("log", working_session().text());
    home
}

fn export_to(home: &Home, target: &str) -> Ran {
    home.run(&["export", "log", "-o", target])
}

fn force_export_to(home: &Home, target: &str) -> Ran {
    home.run(&["export", "log", "-o", target, "--force"])
}

fn markdown_of_log(home: &Home) -> String {
    home.run(&["log"]).out
}

#[test]
fn an_export_replaces_an_earlier_one_and_never_a_transcript() {
    let home = home_with_log();
    let log = home.read("log");
    home.write("other", &log);

    for (target, status) in [("out.md", 0), ("out.md", 0), ("log", 2), ("other", 2)] {
        export_to(&home, target).with_status(status);
    }

    assert_eq!(home.read("log"), log);
    assert_eq!(home.read("other"), log);
    assert_eq!(home.read("out.md"), markdown_of_log(&home));
}

#[test]
fn an_empty_file_and_an_export_of_any_format_are_replaced() {
    let home = home_with_log();
    home.write("out", "");

    for format in ["responses", "messages", "html", "outline", "markdown"] {
        home.run(&["export", "log", "-f", format, "-o", "out"])
            .with_status(0);
    }

    assert_eq!(home.read("out"), markdown_of_log(&home));
}

#[test]
fn any_other_file_needs_force() {
    let home = home_with_log();
    let like_an_export = home.run(&["export", "log", "-f", "messages"]).out;

    for content in ["my notes\n", "\n", "\0\0", &like_an_export] {
        home.write("mine", content);

        let refused = export_to(&home, "mine").with_status(2);
        assert_has(&refused.errors, "--force");
        assert_eq!(home.read("mine"), content);

        force_export_to(&home, "mine").with_status(0);
        assert_eq!(home.read("mine"), markdown_of_log(&home));
    }
}

#[test]
fn an_export_that_was_edited_is_the_users() {
    let home = home_with_log();
    export_to(&home, "out.md").with_status(0);
    let exported = home.read("out.md");

    let longer = format!("{exported}My own remark.\n");
    let same_size = exported.replace("hang", "HANG");
    for edited in [longer, same_size] {
        home.write("out.md", &edited);
        export_to(&home, "out.md").with_status(2);
        assert_eq!(home.read("out.md"), edited);
    }
}

#[test]
fn force_replaces_neither_the_source_nor_a_folder() {
    let home = Home::new();
    let log = working_session().text();
    let agent = Log::default().turn("Look", "Seen.").of_agent("a1").text();
    let agent_file = "session/subagents/agent-a1.jsonl";
    home.write("session.jsonl", &log);
    home.write(agent_file, &agent);

    for target in ["session.jsonl", "./session.jsonl", agent_file, "session"] {
        home.run(&["export", "session.jsonl", "-o", target, "--force"])
            .with_status(2);
    }

    assert_eq!(home.read("session.jsonl"), log);
    assert_eq!(home.read(agent_file), agent);
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
    let home = Home::new();
    let path = home.write("folder/out", "old");

    let result = Destination::new(path, &home.folders()).write(Overwrite::Confirmed, |out| {
        out.write_all(&vec![b'x'; 1 << 20])?;
        Err(io::ErrorKind::StorageFull.into())
    });

    assert!(matches!(result, Err(WriteError::Io { .. })));
    assert_eq!(home.read("folder/out"), "old");
    assert_eq!(fs::read_dir(home.path("folder")).unwrap().count(), 1);
}

#[test]
fn a_file_that_appears_during_the_export_is_kept() {
    let home = Home::new();
    let destination = Destination::new(home.path("out"), &home.folders());

    let result = destination.write(Overwrite::IfNothingIsLost, |out| {
        home.write("out", "written meanwhile");
        out.write_all(b"the export")
    });

    assert!(matches!(result, Err(WriteError::NeedsConfirmation(_))));
    assert_eq!(home.read("out"), "written meanwhile");
}

#[cfg(unix)]
mod unix {
    use std::fs::{File, Permissions};
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
    use std::process::Command;

    use super::*;

    fn mode(home: &Home, name: &str) -> u32 {
        home.path(name).metadata().unwrap().permissions().mode() & 0o777
    }

    fn set_mode(home: &Home, name: &str, mode: u32) {
        fs::set_permissions(home.path(name), Permissions::from_mode(mode)).unwrap();
    }

    #[test]
    fn a_new_file_is_private_and_a_replaced_one_keeps_its_permissions() {
        let home = home_with_log();
        export_to(&home, "out").with_status(0);
        assert_eq!(mode(&home, "out"), 0o600);

        set_mode(&home, "out", 0o644);
        export_to(&home, "out").with_status(0);
        assert_eq!(mode(&home, "out"), 0o644);

        set_mode(&home, "out", 0o444);
        export_to(&home, "out").with_status(2);
    }

    #[test]
    fn a_link_is_judged_by_what_it_leads_to_and_stays_a_link() {
        let home = home_with_log();
        home.write("notes", "mine");
        for (link, file) in [("to-notes", "notes"), ("to-log", "log"), ("broken", "gone")] {
            symlink(file, home.path(link)).unwrap();
            export_to(&home, link).with_status(2);
        }
        assert!(!home.path("gone").exists());

        force_export_to(&home, "to-log").with_status(2);
        force_export_to(&home, "to-notes").with_status(0);
        assert!(home.path("to-notes").is_symlink());
        assert_eq!(home.read("notes"), markdown_of_log(&home));
    }

    #[test]
    fn a_source_on_standard_input_is_protected_too() {
        let home = home_with_log();
        let mut command = home.command(&["export", "-", "-o", "log", "--force"]);
        command.stdin(File::open(home.path("log")).unwrap());

        assert_eq!(command.output().unwrap().status.code(), Some(2));
        assert_eq!(home.read("log"), working_session().text());
    }

    #[test]
    fn standard_output_is_added_to_whatever_it_is_tied_to() {
        let home = home_with_log();
        let markdown = markdown_of_log(&home);
        assert_eq!(export_to(&home, "/dev/stdout").out, markdown);

        let diary = home.write("diary", "earlier\n");
        let mut command = home.command(&["export", "log", "-o", "/dev/stdout"]);
        command.stdout(File::options().append(true).open(diary).unwrap());

        assert!(command.status().unwrap().success());
        assert_eq!(home.read("diary"), format!("earlier\n{markdown}"));
    }

    #[test]
    fn a_named_pipe_is_written_to_and_stays_a_pipe() {
        let home = home_with_log();
        let pipe = home.path("pipe");
        assert!(
            Command::new("mkfifo")
                .arg(&pipe)
                .status()
                .unwrap()
                .success()
        );
        assert!(Destination::new(&pipe, &home.folders()).is_stream());

        let mut export = home
            .command(&["export", "log", "-o", "pipe"])
            .spawn()
            .unwrap();
        let received = home.read("pipe");

        assert!(export.wait().unwrap().success());
        assert_eq!(received, markdown_of_log(&home));
        assert!(pipe.metadata().unwrap().file_type().is_fifo());
    }
}
