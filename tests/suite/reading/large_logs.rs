//! A log that is large enough to be parsed on a second thread.

use counsel::export::Format;
use counsel::transcript::Transcript;

use crate::support::log::many_turns;
use crate::support::program::Home;
use crate::support::{export, read, total};

#[test]
fn a_large_file_reads_as_the_same_text_does_from_a_pipe() {
    let long_answer = format!(r#""{}""#, "word ".repeat(60_000));
    let mut text = String::new();

    for (number, line) in many_turns(4000).text().lines().enumerate() {
        text += &match number % 1000 {
            101 => format!("{line}\r\n\n"),
            201 => format!("{}\n", &line[..line.len() / 2]),
            301 => format!("{}\n", line.replace(r#""ok""#, r#""\ud83d""#)),
            401 => format!("\u{feff} {line}\n"),
            501 => format!("[{line}]\n"),
            601 => format!("{line}{line}\n"),
            701 => format!("{line}\n{{\"type\":7}}\n{{}}\n"),
            801 => format!("{}\n", line.replace(r#""ok""#, &long_answer)),
            _ => format!("{line}\n"),
        };
    }
    text += r#"{"type":"user","mess"#;

    let home = Home::new();
    let from_file = Transcript::load(&home.write("log", &text)).unwrap();
    let from_pipe = read(&text);

    assert_eq!(total(&from_file), "≥11.976");
    for format in [Format::Outline, Format::Markdown] {
        assert!(export(&from_file, format) == export(&from_pipe, format));
    }
}
