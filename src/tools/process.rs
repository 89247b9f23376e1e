//! Running a local tool: with no terminal, no credentials, and a limit on its time.

use std::io::{self, PipeReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::process::Child;
use tokio::sync::mpsc;

use super::output::{CappedOutput, ToolOutcome};
use crate::config::Command;
use crate::model::secrets::Secrets;
use crate::platform;

/// A process that left the group may hold the pipe open for ever.
const WAIT_FOR_LAST_OUTPUT: Duration = Duration::from_millis(250);

/// A command to run on this machine, under the rules for tools.
#[derive(Clone, Debug, PartialEq)]
pub struct LocalCommand {
    command: Command,
    /// What it gets on standard input.
    input: Option<String>,
    /// Where it runs, if not in the working folder.
    folder: Option<PathBuf>,
}

/// Keeps the terminal and every credential from a child.
pub(super) fn isolate(command: &mut std::process::Command, secrets: &Secrets) {
    platform::hide_own_environment();
    platform::remove_variables_holding(command, secrets.values());
    platform::detach(command);
}

fn outcome_of(status: io::Result<ExitStatus>) -> ToolOutcome {
    match status {
        Ok(status) if status.success() => ToolOutcome::succeeded(),
        Ok(status) => ToolOutcome::failed(format!("exit status {}", platform::exit_code(status))),
        Err(error) => ToolOutcome::failed(error.to_string()),
    }
}

struct Process {
    child: Child,
    group: ProcessGroup,
    /// Standard output and standard error together.
    output: mpsc::Receiver<Vec<u8>>,
}

/// Ends a process and all that it started, when it is dropped.
struct ProcessGroup {
    leader: Option<u32>,
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Some(leader) = self.leader {
            platform::kill_group(leader);
        }
    }
}

impl LocalCommand {
    pub fn new(command: Command) -> Self {
        Self {
            command,
            input: None,
            folder: None,
        }
    }

    /// Gives it `input` on standard input.
    pub fn reading(mut self, input: String) -> Self {
        self.input = Some(input);
        self
    }

    pub fn in_folder(mut self, folder: Option<&Path>) -> Self {
        self.folder = folder.map(PathBuf::from);
        self
    }

    /// Dropping the future ends its process group.
    pub async fn run(
        self,
        limit: Duration,
        secrets: &Secrets,
        emit: impl FnMut(String),
    ) -> ToolOutcome {
        let mut process = match self.spawn(secrets) {
            Ok(process) => process,
            Err(error) => {
                let program = self.command.program.display();
                return ToolOutcome {
                    never_started: true,
                    ..ToolOutcome::failed(format!("cannot run {program}: {error}"))
                };
            }
        };

        let mut output = CappedOutput::new(emit);
        let mut deadline = std::pin::pin!(tokio::time::sleep(limit));
        let mut outcome = loop {
            tokio::select! {
                Some(chunk) = process.output.recv() => output.add(&chunk),
                status = process.child.wait() => break outcome_of(status),
                () = &mut deadline => {
                    let seconds = limit.as_secs_f32();
                    break ToolOutcome::failed(format!("timed out after {seconds} s"));
                }
            }
        };
        drop(process.group);

        let read_the_rest = async {
            while let Some(chunk) = process.output.recv().await {
                output.add(&chunk);
            }
        };
        let _ = tokio::time::timeout(WAIT_FOR_LAST_OUTPUT, read_the_rest).await;

        if let Some(note) = output.finish(secrets) {
            outcome.notes.insert(0, note);
        }
        outcome
    }

    fn spawn(&self, secrets: &Secrets) -> io::Result<Process> {
        let mut command = platform::child(&self.command.program);
        isolate(&mut command, secrets);
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }

        // One pipe for both streams keeps them in order.
        let (reader, writer) = io::pipe()?;
        command
            .args(&self.command.arguments)
            .stdin(self.standard_input()?)
            .stdout(writer.try_clone()?)
            .stderr(writer);

        let child = tokio::process::Command::from(command).spawn()?;
        Ok(Process {
            group: ProcessGroup { leader: child.id() },
            child,
            output: read_in_background(reader),
        })
    }

    fn standard_input(&self) -> io::Result<Stdio> {
        let Some(input) = self.input.clone() else {
            return Ok(Stdio::null());
        };

        let (reader, mut writer) = io::pipe()?;
        std::thread::spawn(move || writer.write_all(input.as_bytes()));
        Ok(reader.into())
    }
}

fn read_in_background(mut pipe: PipeReader) -> mpsc::Receiver<Vec<u8>> {
    let (sender, chunks) = mpsc::channel(4);
    std::thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(count @ 1..) = pipe.read(&mut buffer) {
            if sender.blocking_send(buffer[..count].to_vec()).is_err() {
                break;
            }
        }
    });
    chunks
}
