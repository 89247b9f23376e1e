//! A key that is planted in every input of the screen turns up in no file, export or copy.

use base64::prelude::{BASE64_STANDARD, Engine};
use counsel::export::Format;
use strum::VariantArray;

use crate::support::assert_lacks;
use crate::support::program::{Home, KEY, eventually};
use crate::support::pty::Pty;
use crate::support::server::Server;

const CTRL_N: &str = "\x0e";
const CTRL_O: &str = "\x0f";
const CTRL_Q: &str = "\x11";
const F2: &str = "\x1bOQ";

/// The one file that the test itself puts the key in.
const PLANTED: &str = "planted.txt";

fn plant_in_every_input(pty: &mut Pty, home: &Home) {
    pty.expect("Ask anything").send(&format!("draft {KEY} end"));
    let has_draft = || {
        home.journals()
            .iter()
            .any(|path| home.read(path).contains(" end"))
    };
    assert!(eventually(has_draft));

    pty.send(&format!("\x15/rename titled {KEY}\r"))
        .expect("counsel · titled");
    pty.send(&format!("/system typed {KEY}\r"))
        .expect("system →");
    pty.send("first\r").expect("$0.0030");

    pty.send(&format!("/system @{PLANTED}\r"))
        .expect("system    the key");
    pty.send(&format!("/attach {PLANTED}\r"));
    pty.expect(&format!("+ {PLANTED}"));
    pty.send(&format!("#run cat {PLANTED}; echo {KEY}\r"))
        .expect("then Enter");
    pty.send(&format!("no answer {KEY}\r"))
        .expect("kept in your prompt");
    pty.send("y\r").expect("$0.0090").expect("enter send");
    pty.send("\x15");
}

/// Copies and saves each block in every way, and exports in every format.
fn copy_and_export_everything(pty: &mut Pty, home: &Home) {
    pty.send("\tg");
    for block in 0..12 {
        pty.send("yYC").send(&format!("s\x15block-{block}\r"));
        assert!(eventually(|| home.path(&format!("block-{block}")).exists()));
        pty.send("j");
    }

    pty.send("\t");
    for format in Format::VARIANTS {
        pty.send(&format!("/export {format} export-{format}\r"));
        assert!(eventually(|| home
            .path(&format!("export-{format}"))
            .exists()));
    }
}

fn rename_from_home(pty: &mut Pty, home: &Home) {
    let journal = home.journal();
    pty.send(CTRL_N).expect("Type a prompt below");
    pty.send(CTRL_O).expect("1/1 by time").expect("titled");
    pty.send(F2)
        .expect("A new title")
        .send(&format!("renamed {KEY}\r"));
    assert!(eventually(|| home.read(&journal).contains("renamed")));
}

fn copies(output: &str) -> Vec<String> {
    let mut copies = Vec::new();
    for sequence in output.split("\x1b]52;c;").skip(1) {
        let (encoded, _) = sequence.split_once('\x1b').unwrap();
        copies.push(String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap()).unwrap());
    }
    copies
}

fn assert_key_goes_nowhere(home: &Home) {
    home.write(PLANTED, format!("the key is {KEY}"));
    let mut pty = Pty::counsel(home, &["--tool", "bash"]);

    plant_in_every_input(&mut pty, home);
    copy_and_export_everything(&mut pty, home);
    rename_from_home(&mut pty, home);
    assert_eq!(pty.send(CTRL_Q).wait(), 0);

    let copies = copies(&pty.output());
    assert!(copies.iter().any(|copy| copy.contains("curl")));
    assert!(copies.iter().any(|copy| copy.contains("the key is")));
    for copy in copies {
        assert_lacks(&copy, KEY);
    }

    for entry in walkdir::WalkDir::new(home.path("")) {
        let path = entry.unwrap().into_path();
        if path.is_file() && !path.ends_with(PLANTED) {
            let bytes = std::fs::read(&path).unwrap();
            assert!(!String::from_utf8_lossy(&bytes).contains(KEY), "{path:?}");
        }
    }
}

#[test]
fn a_key_from_the_environment_goes_nowhere() {
    let server = Server::api();
    assert_key_goes_nowhere(&Home::talking_to(&server.url));
}

#[test]
fn a_key_from_the_key_command_goes_nowhere() {
    let server = Server::api();
    let home = Home::new().with("ANTHROPIC_BASE_URL", &server.url);
    home.configure(&format!(
        "key-command = ['cut', '-d', ' ', '-f', '4', '{PLANTED}']"
    ));
    assert_key_goes_nowhere(&home);
}

#[test]
fn a_key_that_is_being_deleted_from_a_draft_is_not_saved() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    let most_of_the_key = &KEY[..KEY.len() - 1];

    let mut pty = Pty::counsel(&home, &[]);
    pty.expect("Ask anything")
        .send(&format!("{most_of_the_key} end"));

    assert!(eventually(|| home
        .journals()
        .iter()
        .any(|path| home.read(path).contains(" end"))));
    assert_lacks(&home.read(home.journal()), most_of_the_key);
}
