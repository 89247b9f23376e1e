//! The process between counsel and a server, which ends the server and all that it started.
//!
//! counsel cannot do that itself once it has been killed. But its end, of whatever kind, closes the
//! guard's standard input.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::platform::{self, Interruptions, Suspend};

/// The hidden subcommand that runs a guard.
pub const COMMAND: &str = "guard-server";

/// How long a server has to end when its input closes, and then when it is asked to.
const TIME_TO_NOTICE: Duration = Duration::from_millis(200);
const TIME_TO_END: Duration = Duration::from_millis(700);
/// What a shell reports for a command that it cannot find.
const CANNOT_RUN: u8 = 127;

/// Runs the server until it ends, its input closes or a signal comes. Returns its exit status.
pub async fn run(words: &[OsString]) -> Result<u8> {
    let (program, arguments) = words.split_first().context("the command is empty")?;
    let mut interruptions = Interruptions::listen(Suspend::LeaveToSystem)?;
    platform::adopt_orphans();

    // The guard's own environment is the one that was made for the server.
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped());
    platform::detach(&mut command);
    let mut server = match command.spawn() {
        Ok(server) => server,
        Err(error) => {
            writeln!(io::stderr(), "cannot run {}: {error}", program.display())?;
            return Ok(CANNOT_RUN);
        }
    };

    let leader = server.id();
    let mut relay = Relay::start(server.stdin.take().context("the server has no input")?);
    let (report_exit, mut exit) = oneshot::channel();
    thread::spawn(move || report_exit.send(platform::wait_among_orphans(server)));

    let mut status = tokio::select! {
        status = &mut exit => Some(status),
        _ = &mut relay.input_closed => None,
        _ = interruptions.next() => None,
    };

    if status.is_none() {
        relay.close();
        status = timeout(TIME_TO_NOTICE, &mut exit).await.ok();
    }
    if status.is_none() {
        platform::terminate_group(leader);
        status = timeout(TIME_TO_END, &mut exit).await.ok();
    }
    platform::kill_group(leader);
    let status = match status {
        Some(status) => status,
        None => exit.await,
    };

    platform::kill_orphans();
    Ok(status? as u8)
}

/// Copies our input to the server's. Reading and writing are apart, so that the end of the input
/// is seen even if the server has stopped reading.
struct Relay {
    /// An empty chunk ends the writer.
    chunks: mpsc::Sender<Vec<u8>>,
    input_closed: oneshot::Receiver<()>,
}

impl Relay {
    fn start(mut server: ChildStdin) -> Self {
        let (chunks, queue) = mpsc::channel::<Vec<u8>>();
        thread::spawn(move || {
            for chunk in queue {
                if chunk.is_empty() || server.write_all(&chunk).is_err() {
                    break;
                }
            }
        });

        let (report_closed, input_closed) = oneshot::channel();
        let sender = chunks.clone();
        thread::spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(count @ 1..) = io::stdin().read(&mut buffer) {
                let _ = sender.send(buffer[..count].to_vec());
            }
            report_closed.send(())
        });

        Self {
            chunks,
            input_closed,
        }
    }

    /// Closes the server's input, after all that has been read.
    fn close(&self) {
        let _ = self.chunks.send(Vec::new());
    }
}
