//! A program on a pseudo-terminal, and the screen that it draws.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};
use rustix::process::{Pid, Signal};

use super::program::{Home, eventually};

/// A running program, with all that it has written to its terminal.
pub struct Pty {
    master: Box<dyn MasterPty + Send>,
    child: Box<dyn Child + Send + Sync>,
    keys: Box<dyn Write + Send>,
    output: Arc<Mutex<Vec<u8>>>,
    /// The terminal's modes before the program started.
    first_modes: String,
}

const PUSH_KEYBOARD_FLAGS: &str = "\x1b[>1u";
const POP_KEYBOARD_FLAGS: &str = "\x1b[<1u";

const SIZE: PtySize = PtySize {
    rows: 30,
    cols: 110,
    pixel_width: 0,
    pixel_height: 0,
};

impl Pty {
    pub fn counsel(home: &Home, arguments: &[&str]) -> Self {
        Self::start(
            home,
            env!("CARGO_BIN_EXE_counsel"),
            &[arguments, &["--theme", "dark"]].concat(),
        )
    }

    pub fn start(home: &Home, program: impl AsRef<OsStr>, arguments: &[&str]) -> Self {
        let mut command = CommandBuilder::new(program);
        command.args(arguments);
        command.cwd(home.path(""));
        command.env_clear();
        command.env("TERM", "xterm-256color");
        for (name, value) in &home.environment {
            command.env(name, value);
        }

        let pair = portable_pty::native_pty_system().openpty(SIZE).unwrap();
        let first_modes = modes(&*pair.master);
        Self {
            child: pair.slave.spawn_command(command).unwrap(),
            output: collect(pair.master.try_clone_reader().unwrap()),
            keys: pair.master.take_writer().unwrap(),
            master: pair.master,
            first_modes,
        }
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.output.lock().unwrap()).into_owned()
    }

    fn terminal(&self) -> vt100::Screen {
        self.terminal_of(SIZE.rows)
    }

    fn terminal_of(&self, rows: u16) -> vt100::Screen {
        let rows = rows.try_into().unwrap();
        let columns = SIZE.cols.try_into().unwrap();

        let mut parser = vt100::Parser::new(rows, columns, 0);
        parser.process(&self.output.lock().unwrap());
        parser.screen().clone()
    }

    pub fn screen(&self) -> String {
        self.terminal().contents()
    }

    /// Whether a program has taken the terminal over, and drawn something.
    pub fn shows_a_screen(&self) -> bool {
        let terminal = self.terminal();
        terminal.alternate_screen() && !terminal.contents().trim().is_empty()
    }

    /// As [`Self::screen`], on a terminal so tall that little scrolls away.
    pub fn printed(&self) -> String {
        self.terminal_of(1000).contents()
    }

    /// Waits until the text is on screen.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> &mut Self {
        let has_shown = eventually(|| self.screen().contains(text));
        assert!(has_shown, "{text:?} never showed:\n{}", self.screen());
        self
    }

    /// Writes the keys all at once.
    pub fn send(&mut self, keys: &str) -> &mut Self {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        let process = Pid::from_raw(self.child.process_id().unwrap() as i32).unwrap();
        rustix::process::kill_process(process, signal).unwrap();
        self
    }

    pub fn wait(&mut self) -> u32 {
        self.child.wait().unwrap().exit_code()
    }

    /// Whether the program took the terminal over, and then put every mode back.
    pub fn is_restored(&self) -> bool {
        let terminal = self.terminal();
        let is_plain = !terminal.alternate_screen()
            && !terminal.bracketed_paste()
            && !terminal.hide_cursor()
            && terminal.mouse_protocol_mode() == vt100::MouseProtocolMode::None;

        let output = self.output();
        let pushes = output.matches(PUSH_KEYBOARD_FLAGS).count();
        let pops = output.matches(POP_KEYBOARD_FLAGS).count();

        is_plain && pushes > 0 && pops == pushes && modes(&*self.master) == self.first_modes
    }
}

/// Reads to the end on a thread of its own.
fn collect(mut reader: Box<dyn Read + Send>) -> Arc<Mutex<Vec<u8>>> {
    let output = Arc::<Mutex<Vec<u8>>>::default();
    let sink = output.clone();

    std::thread::spawn(move || {
        let mut chunk = [0; 4096];
        while let Ok(count @ 1..) = reader.read(&mut chunk) {
            sink.lock().unwrap().extend(&chunk[..count]);
        }
    });
    output
}

fn modes(terminal: &dyn MasterPty) -> String {
    let modes = terminal.get_termios().unwrap();
    format!(
        "{:?} {:?} {:?}",
        modes.local_flags, modes.input_flags, modes.output_flags
    )
}

impl Drop for Pty {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}
