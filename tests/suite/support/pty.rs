//! A program on a pseudo-terminal, and the screen that it draws.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};
use rustix::process::{Pid, Signal};

use super::program::{Home, eventually};

pub struct Pty {
    master: Box<dyn MasterPty + Send>,
    child: Box<dyn Child + Send + Sync>,
    keys: Box<dyn Write + Send>,
    output: Arc<Mutex<Vec<u8>>>,
    first_modes: String,
}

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

    pub fn start(home: &Home, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> Self {
        let pair = portable_pty::native_pty_system().openpty(SIZE).unwrap();
        let mut command = CommandBuilder::new(program);
        command.args(arguments);
        command.env_clear();
        command.env("TERM", "xterm-256color");
        command.cwd(home.path(""));
        home.environment
            .iter()
            .for_each(|(name, value)| command.env(name, value));
        let first_modes = modes(&*pair.master);
        let (child, output) = (
            pair.slave.spawn_command(command).unwrap(),
            Arc::<Mutex<Vec<u8>>>::default(),
        );
        let (mut reader, sink) = (pair.master.try_clone_reader().unwrap(), output.clone());
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(count @ 1..) = reader.read(&mut chunk) {
                sink.lock().unwrap().extend(&chunk[..count]);
            }
        });
        Self {
            keys: pair.master.take_writer().unwrap(),
            master: pair.master,
            child,
            output,
            first_modes,
        }
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.output.lock().unwrap()).into_owned()
    }

    pub fn screen(&self) -> vt100::Screen {
        let mut parser = vt100::Parser::new(
            SIZE.rows.try_into().unwrap(),
            SIZE.cols.try_into().unwrap(),
            0,
        );
        parser.process(&self.output.lock().unwrap());
        parser.screen().clone()
    }

    #[track_caller]
    pub fn expect(&mut self, text: &str) -> &mut Self {
        assert!(
            eventually(|| self.screen().contents().contains(text)),
            "{text:?} never showed:\n{}",
            self.screen().contents()
        );
        self
    }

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
        let screen = self.screen();
        let is_plain =
            !screen.alternate_screen() && !screen.bracketed_paste() && !screen.hide_cursor();
        let pushed_keys = self.output().matches("\x1b[>1u").count();
        is_plain
            && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
            && pushed_keys > 0
            && self.output().matches("\x1b[<1u").count() == pushed_keys
            && modes(&*self.master) == self.first_modes
    }
}

fn modes(terminal: &dyn MasterPty) -> String {
    format!(
        "{:?}",
        terminal.get_termios().map(|modes| (
            modes.local_flags,
            modes.input_flags,
            modes.output_flags
        ))
    )
}

impl Drop for Pty {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}
