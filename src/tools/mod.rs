//! The tools beside the advisor: their definitions, and running those that are local.

use std::io::{Read, Write};
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;
use tokio::sync::mpsc;

use crate::catalog::ThinkingType;
use crate::config::{BuiltInTool, Command, Resources, Settings};
use crate::model::json;
use crate::model::secrets::Secrets;
use crate::platform;

/// What is kept of a command's output. The rest would cost tokens on every later request.
const OUTPUT_LIMIT: usize = 32 << 10;

const BASH: &str = "Run a command with bash in the user's working folder, once the user has approved it. Each call \
starts a new shell with no terminal and no input, and whatever it leaves running is stopped when it returns.";

pub fn definitions(settings: &Settings, resources: &Resources) -> Vec<String> {
    // The newer versions filter results with code, which models from before adaptive thinking cannot do.
    let model = resources.catalog.get(&settings.model);
    let is_recent = model.is_some_and(|model| model.thinking.contains(&ThinkingType::Adaptive));
    let server = |name: &str, recent, older| json!({ "type": format!("{name}_{}", if is_recent { recent } else { older }), "name": name });
    let define = |name: &String| match name.parse() {
        Ok(BuiltInTool::WebSearch) => Some(server("web_search", "20260318", "20250305")),
        Ok(BuiltInTool::WebFetch) => Some(server("web_fetch", "20260318", "20250910")),
        Ok(BuiltInTool::Code) => Some(server("code_execution", "20260521", "20250825")),
        Ok(BuiltInTool::Bash) => {
            let schema = json!({ "type": "object", "properties": { "command": { "type": "string" } }, "required": ["command"] });
            Some(json!({ "name": "bash", "description": BASH, "input_schema": schema }))
        }
        Err(_) => {
            let tool = resources.tools.get(name)?;
            Some(
                json!({ "name": name, "description": tool.description, "input_schema": tool.input_schema().ok()? }),
            )
        }
    };
    settings
        .tools
        .iter()
        .filter_map(define)
        .map(|tool| tool.to_string())
        .collect()
}

/// A call that can be run here.
#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    pub tool: String,
    /// Everything that the model chose, for the user to approve.
    pub shown: String,
    command: Command,
    input: Option<String>,
}

impl Invocation {
    /// The error is for the model.
    pub fn of(call: &str, settings: &Settings, resources: &Resources) -> Result<Self, String> {
        let tool = json::text_field(call, "name")
            .unwrap_or_default()
            .into_owned();
        let input = json::field(call, "input").unwrap_or("{}");
        match (tool.parse(), resources.tools.get(&tool)) {
            (Ok(BuiltInTool::Bash), _) if settings.tools.contains(&tool) => {
                let line = json::text_field(input, "command")
                    .ok_or("The input needs a `command` string.")?
                    .into_owned();
                let command = Command {
                    program: "bash".into(),
                    arguments: vec!["-c".into(), "--".into(), line.clone()],
                };
                Ok(Self {
                    tool,
                    shown: line,
                    command,
                    input: None,
                })
            }
            (_, Some(own)) if settings.tools.contains(&tool) => Ok(Self {
                tool,
                shown: input.to_owned(),
                command: own.command.clone(),
                input: Some(input.to_owned()),
            }),
            _ => Err(format!("There is no tool named `{tool}` here.")),
        }
    }

    /// Dropping the future ends its process group.
    pub async fn run(
        self,
        limit: Duration,
        secrets: &Secrets,
        mut emit: impl FnMut(String),
    ) -> Ending {
        let (mut child, group, mut chunks) = match self.spawn() {
            Ok(started) => started,
            Err(error) => {
                return Ending::failed(format!(
                    "cannot run {}: {error}",
                    self.command.program.display()
                ));
            }
        };
        let mut output = Capped::default();
        let mut deadline = std::pin::pin!(tokio::time::sleep(limit));
        let mut ending = loop {
            tokio::select! {
                Some(chunk) = chunks.recv() => output.add(&chunk, secrets, &mut emit),
                status = child.wait() => break match status {
                    Ok(status) if status.success() => Ending::default(),
                    Ok(status) => Ending::failed(format!("exit status {}", platform::exit_code(status))),
                    Err(error) => Ending::failed(error.to_string()),
                },
                () = &mut deadline => break Ending::failed(format!("timed out after {} s", limit.as_secs_f32())),
            }
        };
        drop(group);
        // A process that left the group may hold the pipe open for ever.
        let drain = async {
            while let Some(chunk) = chunks.recv().await {
                output.add(&chunk, secrets, &mut emit);
            }
        };
        let _ = tokio::time::timeout(Duration::from_millis(250), drain).await;
        output.flush(output.held.len(), secrets, &mut emit);
        if output.dropped > 0 {
            ending.notes.insert(
                0,
                format!(
                    "output capped at {} KB; {} more bytes were left out",
                    OUTPUT_LIMIT >> 10,
                    output.dropped
                ),
            );
        }
        ending
    }

    fn spawn(&self) -> std::io::Result<(tokio::process::Child, Group, mpsc::Receiver<Vec<u8>>)> {
        platform::hide_own_environment();
        // One pipe for both streams keeps them in order.
        let (mut output, output_end) = std::io::pipe()?;
        let mut command = platform::child(&self.command.program);
        command
            .args(&self.command.arguments)
            .stdin(Stdio::null())
            .stdout(output_end.try_clone()?)
            .stderr(output_end);
        if let Some(input) = self.input.clone() {
            let (input_end, mut writer) = std::io::pipe()?;
            command.stdin(input_end);
            std::thread::spawn(move || writer.write_all(input.as_bytes()));
        }
        platform::detach(&mut command);
        let child = tokio::process::Command::from(command).spawn()?;
        let (sender, chunks) = mpsc::channel(4);
        std::thread::spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            while output.read(&mut buffer).is_ok_and(|count| {
                count > 0 && sender.blocking_send(buffer[..count].to_vec()).is_ok()
            }) {}
        });
        let group = Group(child.id());
        Ok((child, group, chunks))
    }
}

#[derive(Debug, Default)]
pub struct Ending {
    pub failed: bool,
    pub notes: Vec<String>,
}

impl Ending {
    pub fn failed(note: impl Into<String>) -> Self {
        Self {
            failed: true,
            notes: vec![note.into()],
        }
    }
}

struct Group(Option<u32>);

impl Drop for Group {
    fn drop(&mut self) {
        self.0.into_iter().for_each(platform::kill_group);
    }
}

#[derive(Default)]
struct Capped {
    /// An unfinished word, held back so that neither a character nor a credential is cut in two.
    held: Vec<u8>,
    taken: usize,
    dropped: usize,
}

impl Capped {
    fn add(&mut self, chunk: &[u8], secrets: &Secrets, emit: &mut impl FnMut(String)) {
        let (kept, rest) = chunk.split_at(chunk.len().min(OUTPUT_LIMIT - self.taken));
        (self.taken, self.dropped) = (self.taken + kept.len(), self.dropped + rest.len());
        self.held.extend_from_slice(kept);
        self.flush(
            self.held
                .iter()
                .rposition(u8::is_ascii_whitespace)
                .map_or(0, |last| last + 1),
            secrets,
            emit,
        );
    }

    fn flush(&mut self, count: usize, secrets: &Secrets, emit: &mut impl FnMut(String)) {
        if count > 0 {
            emit(
                secrets
                    .mask(&String::from_utf8_lossy(
                        self.held.drain(..count).as_slice(),
                    ))
                    .into_owned(),
            );
        }
    }
}
