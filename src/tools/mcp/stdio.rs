//! A server that is a child process, and speaks on its standard input and output.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::client::Client;
use super::guard;
use super::launch::Launch;
use super::status::StatusWriter;
use crate::config::Command;
use crate::platform;
use crate::tools::process::isolate;

/// A longer line is read in several pieces.
const MAX_PIECE_BYTES: usize = 64 << 10;
/// So many bytes count as one more message towards a flood.
const BYTES_PER_MESSAGE: usize = 4 << 10;
/// After so many lines of its log, a server waits a moment, so that it cannot keep a core busy.
const LOG_LINES_AT_ONCE: usize = 1000;
const LOG_PAUSE: Duration = Duration::from_millis(10);
/// The guard takes a second at most. This is for a process that not even the system can end.
const MAX_EXIT_WAIT: Duration = Duration::from_secs(5);

/// A server's guard, under which the server itself runs.
pub(super) struct Process {
    guard: Child,
    /// Ends with the line of standard error that is most likely to say what went wrong.
    log_reader: JoinHandle<String>,
}

/// The server's messages, and the way to it.
pub(super) type Pipes = (DuplexStream, ChildStdin);

impl Process {
    pub fn start(
        server: &Command,
        environment: &BTreeMap<String, String>,
        launch: &Launch,
        client: &Client,
    ) -> Result<(Self, Pipes)> {
        let mut command = platform::own_child()?;
        isolate(&mut command, client.status.secrets());
        command
            .args([guard::COMMAND, "--"])
            .arg(&server.program)
            .args(&server.arguments)
            .envs(environment)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());

        if let Some(variable) = &launch.config.token_variable
            && let Some(token) = launch.token()?
        {
            command.env(variable, token);
        }
        if let Some(folder) = &launch.folder {
            command.current_dir(folder);
        }

        let mut guard = tokio::process::Command::from(command)
            .spawn()
            .context("cannot start a process")?;
        let input = guard.stdin.take().context("it has no input")?;
        let output = guard.stdout.take().context("it has no output")?;
        let errors = guard.stderr.take().context("it has no error output")?;

        let (messages, message_writer) = tokio::io::duplex(MAX_PIECE_BYTES);
        tokio::spawn(pass_messages(output, message_writer, client.clone()));
        let log_reader = tokio::spawn(keep_log(errors, client.status.clone()));
        Ok((Self { guard, log_reader }, (messages, input)))
    }

    /// Ends the server if it has not ended, and says how it did.
    pub async fn end(mut self) -> Option<String> {
        if let Some(guard) = self.guard.id() {
            platform::terminate(guard);
        }
        let status = timeout(MAX_EXIT_WAIT, self.guard.wait()).await.ok()?.ok()?;

        let mut words = format!("it ended with status {}", platform::exit_code(status));
        if let Ok(Ok(line)) = timeout(LOG_PAUSE * 20, self.log_reader).await
            && !line.is_empty()
        {
            words.push_str(&format!(" ({line})"));
        }
        Some(words)
    }
}

/// Reads lines, and never holds more of one than a piece.
struct Pieces<R> {
    reader: BufReader<R>,
    bytes: Vec<u8>,
    /// Whether the piece in hand is the first of its line.
    starts_line: bool,
}

impl<R: AsyncRead + Unpin> Pieces<R> {
    fn new(source: R) -> Self {
        Self {
            reader: BufReader::new(source),
            bytes: Vec::new(),
            starts_line: true,
        }
    }

    /// Reads the next piece. Returns false at the end.
    async fn advance(&mut self) -> bool {
        self.starts_line = matches!(self.bytes.last(), None | Some(b'\n'));
        self.bytes.clear();

        let mut limited = (&mut self.reader).take(MAX_PIECE_BYTES as u64);
        matches!(limited.read_until(b'\n', &mut self.bytes).await, Ok(1..))
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

/// Passes on the lines that may be messages. Servers print other things too, and those go to the log.
async fn pass_messages(output: ChildStdout, mut messages: DuplexStream, client: Client) {
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

    let mut pieces = Pieces::new(output);
    let mut is_message = false;
    while pieces.advance().await {
        let bytes = &pieces.bytes;
        client.meter.count(1 + bytes.len() / BYTES_PER_MESSAGE);
        // The reader has a buffer, so without this a flood of short lines would not be noticed for long.
        tokio::task::coop::consume_budget().await;

        if pieces.starts_line {
            let line = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
            is_message = line.trim_ascii_start().starts_with(b"{");
            if !is_message {
                client.status.log(&pieces.text());
            }
        }
        if is_message && messages.write_all(bytes).await.is_err() {
            return;
        }
    }
}

/// Returns the last line that speaks of an error, or else the last of all.
async fn keep_log(errors: ChildStderr, status: StatusWriter) -> String {
    let mut pieces = Pieces::new(errors);
    let mut last = String::new();
    let mut last_error = None;

    for count in 1_usize.. {
        if !pieces.advance().await {
            break;
        }
        if count.is_multiple_of(LOG_LINES_AT_ONCE) {
            sleep(LOG_PAUSE).await;
        }

        if !pieces.starts_line || pieces.bytes.trim_ascii().is_empty() {
            continue;
        }
        last = status.brief(&pieces.text());
        status.log(&last);
        if last.to_ascii_lowercase().contains("error") {
            last_error = Some(last.clone());
        }
    }
    last_error.unwrap_or(last).trim().to_owned()
}
