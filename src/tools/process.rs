//! Running a local tool: with no terminal, no credentials, and a limit on its time.

use std::io::{self, PipeReader, Read, Write};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::process::Child;
use tokio::sync::mpsc;

use super::Invocation;
use super::output::CappedOutput;
use crate::model::secrets::Secrets;
use crate::platform;

/// A process that left the group may hold the pipe open for ever.
const WAIT_FOR_LAST_OUTPUT: Duration = Duration::from_millis(250);

/// How a call ended, apart from its output.
#[derive(Debug, Default)]
pub struct ToolOutcome {
    pub failed: bool,
    /// Remarks for the model, which follow the output.
    pub notes: Vec<String>,
}

impl ToolOutcome {
    pub fn succeeded() -> Self {
        Self::default()
    }

    pub fn failed(note: impl Into<String>) -> Self {
        Self {
            failed: true,
            notes: vec![note.into()],
        }
    }

    fn of(status: io::Result<ExitStatus>) -> Self {
        match status {
            Ok(status) if status.success() => Self::default(),
            Ok(status) => Self::failed(format!("exit status {}", platform::exit_code(status))),
            Err(error) => Self::failed(error.to_string()),
        }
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

impl Invocation {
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
                return ToolOutcome::failed(format!("cannot run {program}: {error}"));
            }
        };

        let mut output = CappedOutput::new(emit);
        let mut deadline = std::pin::pin!(tokio::time::sleep(limit));
        let mut outcome = loop {
            tokio::select! {
                Some(chunk) = process.output.recv() => output.add(&chunk),
                status = process.child.wait() => break ToolOutcome::of(status),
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
        platform::hide_own_environment();
        let mut command = platform::child(&self.command.program);
        platform::remove_variables_holding(&mut command, secrets.values());
        platform::detach(&mut command);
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
