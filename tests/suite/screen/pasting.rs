//! Ctrl+V.

use base64::prelude::{BASE64_STANDARD, Engine};
use counsel::tui::Clip;
use image::RgbaImage;
use serde_json::Value;

use crate::support::pictures::clip;
use crate::support::ui::Ui;

fn pixels_of(block: &Value) -> RgbaImage {
    assert_eq!(block["source"]["media_type"], "image/png");
    let png = BASE64_STANDARD.decode(block["source"]["data"].as_str().unwrap());
    image::load_from_memory(&png.unwrap()).unwrap().into_rgba8()
}

#[test]
fn an_image_is_listed_and_then_sent_pixel_for_pixel() {
    let mut ui = Ui::chat();
    ui.put_on_clipboard(clip(40, 30)).keys("<ctrl+v>");
    ui.shows("+ clipboard image, 40×30");

    ui.say("/effort low").say("What is this?");

    let sent = pixels_of(&ui.last_prompt()[0]);
    assert_eq!(sent.dimensions(), (40, 30));
    assert_eq!(sent.get_pixel(39, 2).0, [39, 2, 7, 255]);
    assert_eq!(ui.rejections(), [""; 0]);
    ui.hides("+ clipboard");
}

#[test]
fn an_image_is_not_sent_before_it_has_been_listed() {
    let mut ui = Ui::chat();
    ui.put_on_clipboard(clip(4, 3)).keys("hello");

    ui.burst("<ctrl+v><enter>").shows("not sent yet");
    assert_eq!(ui.traffic.len(), 0);

    assert_eq!(ui.keys("<enter>").last_prompt().len(), 2);
}

#[test]
fn an_image_past_the_limits_is_reduced_and_says_so() {
    let mut ui = Ui::chat();
    ui.put_on_clipboard(clip(9000, 8)).keys("<ctrl+v>");

    ui.shows("reduced to 4500×4").keys("<enter>");
    assert_eq!(pixels_of(&ui.last_prompt()[0]).width(), 4500);
}

#[test]
fn copied_files_are_attached_and_text_is_a_paste() {
    let mut ui = Ui::chat();
    let path = ui.home.write("notes.txt", "words");

    ui.put_on_clipboard(Clip::Text(format!("@{} ", path.display())));
    ui.keys("<ctrl+v>").shows("not attached");

    ui.put_on_clipboard(Clip::Files(vec![path]));
    ui.keys("<ctrl+v>").shows("notes.txt  5 B");
}

#[test]
fn an_empty_clipboard_is_reported_and_ctrl_u_takes_an_image_off() {
    let mut ui = Ui::chat();
    ui.keys("<ctrl+v>").shows("the clipboard is empty");

    ui.put_on_clipboard(clip(4, 3)).keys("<ctrl+v><ctrl+u>");
    ui.hides("+ clipboard");
}

#[cfg(target_os = "linux")]
mod on_x11 {
    use std::io::{BufRead, BufReader};
    use std::process::{Child, Command, Stdio};

    use super::*;
    use crate::support::program::{Home, eventually};
    use crate::support::pty::Pty;
    use crate::support::server::Server;

    /// An X server of the test's own. `xclip` ends when it does.
    struct Display {
        server: Child,
        name: String,
    }

    impl Display {
        fn start() -> Self {
            let mut server = Command::new("Xvfb")
                .args(["-displayfd", "1", "-noreset", "-nolisten", "tcp"])
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();

            let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
            let name = format!(":{}", lines.next().unwrap().unwrap());
            Self { server, name }
        }

        fn xclip(&self, target: &str) -> Command {
            let mut xclip = Command::new("xclip");
            xclip.args([
                "-display",
                &self.name,
                "-selection",
                "clipboard",
                "-t",
                target,
            ]);
            xclip.stderr(Stdio::null());
            xclip
        }

        fn copy(&self, home: &Home, target: &str, bytes: &[u8]) {
            let mut xclip = self.xclip(target);
            xclip.arg(home.write("copied", bytes)).stdout(Stdio::null());
            assert!(xclip.status().unwrap().success());

            let read = || self.xclip(target).arg("-o").output().unwrap().stdout;
            assert!(eventually(|| read() == bytes));
        }
    }

    impl Drop for Display {
        fn drop(&mut self) {
            let process = rustix::process::Pid::from_child(&self.server);
            let _ = rustix::process::kill_process(process, rustix::process::Signal::TERM);
            let _ = self.server.wait();
        }
    }

    #[test]
    #[ignore = "needs Xvfb and xclip"]
    fn a_real_clipboard_gives_an_image_a_file_and_text() {
        let display = Display::start();
        let server = Server::api();
        let home = Home::talking_to(&server.url).with("DISPLAY", &display.name);
        let mut pty = Pty::counsel(&home, &[]);
        pty.expect("Ask anything")
            .send("\x16")
            .expect("holds no image");

        let pixels = RgbaImage::from_fn(64, 48, |x, y| [x as u8, y as u8, 7, 200].into());
        pixels.save(home.path("shot.png")).unwrap();
        let png = std::fs::read(home.path("shot.png")).unwrap();
        display.copy(&home, "image/png", &png);
        pty.send("\x16").expect("+ clipboard image, 64×48");

        let url = format!("file://{}\r\n", home.write("a b.txt", "words").display());
        display.copy(&home, "text/uri-list", url.replace(' ', "%20").as_bytes());
        pty.send("\x16").expect("a b.txt  5 B");

        display.copy(&home, "UTF8_STRING", b"#say Seen");
        pty.send("\x16")
            .expect("#say Seen")
            .send("\r")
            .expect("$0.0030");

        let sent = &server.last_body()["messages"][0]["content"];
        assert_eq!(pixels_of(&sent[0]), pixels);
        assert_eq!(sent[2]["text"], "#say Seen");
    }
}
