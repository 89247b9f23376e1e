//! What is on its way to the clipboard or a file. It carries on when the screen changes.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};

use super::clipboard::Route;
use super::component::{Context, FileContent, Outcome, Place, Request, Saving, Task};
use super::jobs::{JobHandle, take_result};
use super::overlays::ask::ask;
use super::widgets::dialog::Dialog;
use crate::chat::resend::{self, Addition};
use crate::config::Resources;
use crate::export::{Destination, Export, Format, Overwrite, WriteError};
use crate::text::figures;

/// How a copy ended.
enum Copied {
    By { route: Route, what: String },
    Failed { text: String, error: anyhow::Error },
}

/// How a save ended, if it met no error.
enum Saved {
    Written {
        path: PathBuf,
        size: u64,
    },
    /// The file holds something that would be lost.
    Refused(Box<Saving>),
    /// A request is among the tasks, and this says so.
    Task(String),
}

/// The file that the conversation on screen is in, which nothing may be saved over.
struct Source {
    path: PathBuf,
    /// Its Claude Code session id, by which its sub-agents' files are found.
    session: Option<Box<str>>,
}

/// The copy and the saves that are under way.
#[derive(Default)]
pub struct Outbox {
    copying: Option<JobHandle<Copied>>,
    saving: Vec<JobHandle<Result<Saved>>>,
    /// A message that is due after the bytes of an OSC 52 copy.
    copy_report: Option<String>,
}

impl Outbox {
    pub fn copy(&mut self, text: String, what: &str, context: &Context) {
        let what = format!("{what} ({})", figures::bytes(text.len()));
        let host = context.host.clone();
        let setting = context.settings.clipboard;

        let copy = move || match host.copy(&text, setting) {
            Ok(route) => Copied::By { route, what },
            Err(error) => Copied::Failed { text, error },
        };
        self.copying = Some(context.jobs.start(copy));
    }

    /// `viewed_file` is the file that the screen follows, if any.
    pub fn save(&mut self, saving: Box<Saving>, viewed_file: Option<&Path>, context: &Context) {
        let transcript = &context.session.transcript;
        let journal = transcript.journal().map(|journal| journal.path());
        let source = viewed_file.or(journal).map(|path| Source {
            path: path.to_owned(),
            session: transcript.conversation.facts.session.clone(),
        });

        let path = context.host.path_to_write(&saving.name);
        let resources = context.session.resources.clone();
        let save = move || write(saving, path, source, &resources);
        self.saving.push(context.jobs.start(save));
    }

    pub fn add_task(&mut self, task: Task, context: &Context) {
        let path = context.host.path_to_write(&task.name);
        let resources = context.session.resources.clone();
        self.saving.push(
            context
                .jobs
                .start(move || write_task(task, &path, &resources)),
        );
    }

    /// Returns one request at a time, so it is to be polled until there is none.
    pub fn poll(&mut self) -> Outcome {
        if let Some(report) = self.copy_report.take() {
            return Ok(Some(Request::Say(report)));
        }
        if let Some(copied) = take_result(&mut self.copying) {
            return Ok(Some(self.after_copy(copied)));
        }

        for index in 0..self.saving.len() {
            if let Some(saved) = self.saving[index].take() {
                let _ended = self.saving.remove(index);
                return Ok(Some(after_save(saved?)));
            }
        }
        Ok(None)
    }

    fn after_copy(&mut self, copied: Copied) -> Request {
        match copied {
            Copied::By { route, what } => {
                let report = route.describe(&what);
                let Route::Osc52(sequence) = route else {
                    return Request::Say(report);
                };
                self.copy_report = Some(report);
                Request::Write(sequence)
            }
            Copied::Failed { text, error } => {
                let explanation = format!("Not copied: {error:#}. Save it to a file instead?");
                let dialog = Dialog::new("Not copied", explanation, "copied.txt");
                ask(dialog, |name| FileContent::Bytes(text.into()).save_as(name))
            }
        }
    }

    /// Waits for the saves that are under way, and returns why any of them failed.
    pub fn finish(&mut self) -> Vec<anyhow::Error> {
        let mut errors = Vec::new();
        for job in self.saving.drain(..) {
            match job.wait() {
                Some(Ok(Saved::Written { .. } | Saved::Task(_))) | None => {}
                Some(Ok(Saved::Refused(saving))) => {
                    errors.push(anyhow!("{} exists, and was left as it is", saving.name));
                }
                Some(Err(error)) => errors.push(error),
            }
        }
        errors
    }
}

/// The request for `/export FORMAT [FILE]`. Without a file, it asks for one.
pub fn export(argument: &str, place: &Place, context: &Context) -> Result<Request> {
    let (name, file) = argument.split_once(' ').unwrap_or((argument, ""));
    let Ok(format) = name.parse::<Format>() else {
        bail!("there is no format `{name}`; /export alone lists them");
    };

    let content = FileContent::Export {
        transcript: Box::new(context.session.transcript.snapshot()),
        leaf: place.leaf,
        rows: place.range.map(<[_]>::to_vec),
        format,
    };
    if !file.trim().is_empty() {
        return Ok(content.save_as(file.trim()));
    }

    let explanation = match place.range {
        Some(rows) => format!(
            "The {format} export of {}.",
            figures::count(rows.len(), "selected block")
        ),
        None => format!("The {format} export: {}.", format.description()),
    };
    let offered = format!("conversation.{}", format.extension());
    let dialog = Dialog::new("Export to", explanation, &offered);
    Ok(ask(dialog, |file| content.save_as(file)))
}

fn write(
    saving: Box<Saving>,
    path: PathBuf,
    source: Option<Source>,
    resources: &Resources,
) -> Result<Saved> {
    let mut destination = Destination::new(&path, &resources.folders);
    if let Some(source) = source {
        destination = destination.with_source(&source.path, source.session.as_deref());
    }
    ensure!(
        !destination.is_stream(),
        "{} is a pipe or a device; give the name of a file",
        path.display()
    );

    let written = destination.write(saving.overwrite, |out| match &saving.content {
        FileContent::Bytes(bytes) => out.write_all(bytes),
        FileContent::Export {
            transcript,
            leaf,
            rows,
            format,
        } => {
            let mut export = Export::new(&resources.catalog, transcript, *leaf);
            if let Some(rows) = rows {
                export = export.of_rows(rows);
            }
            export.write(*format, out)
        }
    });

    match written {
        Ok(size) => Ok(Saved::Written { path, size }),
        Err(WriteError::NeedsConfirmation(_)) => Ok(Saved::Refused(saving)),
        Err(error) => Err(error.into()),
    }
}

fn write_task(task: Task, path: &Path, resources: &Resources) -> Result<Saved> {
    let Task {
        name,
        transcript,
        exchange,
    } = task;
    let request = resend::Source::of(transcript, exchange, resources)?.request;
    let number = resend::request_number(exchange);

    Ok(Saved::Task(
        match resend::add_task(path, &request, &resources.folders)? {
            Addition::Added { count } => format!("Request {number} is task {count} in {name}"),
            Addition::AlreadyThere => format!("Request {number} is in {name} already"),
        },
    ))
}

fn after_save(saved: Saved) -> Request {
    match saved {
        Saved::Written { path, size } => {
            let size = figures::bytes(size as usize);
            Request::Say(format!("Saved {size} to {}", path.display()))
        }
        Saved::Task(report) => Request::Say(report),
        Saved::Refused(saving) => ask_before_replacing(saving),
    }
}

/// Enter alone offers the same name again, so only a typed `y` replaces the file.
fn ask_before_replacing(mut saving: Box<Saving>) -> Request {
    let explanation = format!(
        "{} exists, and is not an unchanged export of counsel's. \
         Type y to replace it, or give another name.",
        saving.name
    );
    let dialog = Dialog::new("Replace this file?", explanation, &saving.name);

    ask(dialog, |answer| {
        match answer.to_lowercase().as_str() {
            "y" | "yes" => saving.overwrite = Overwrite::Confirmed,
            "n" | "no" => return Request::Say(format!("{} is left as it is", saving.name)),
            _ => saving.name = answer.to_owned(),
        }
        Request::Save(saving)
    })
}
