//! Copying, saving and exporting. What leaves is always the source, never what the screen made of it.

use super::actions::Action;
use super::app::{App, Focus};
use super::detail::exchange_of;
use super::overlay::picker::{Choice, Picker};
use super::overlay::{Overlay, Purpose, Question};
use super::tasks::Task;
use crate::config::{self, Refused};
use crate::export::{self, Format};
use crate::render::view::{self, Look};
use crate::render::{Ink, figures};

impl App {
    pub(super) fn take_out(&mut self, action: Action, argument: &str) -> Result<(), Refused> {
        if action == Action::Export {
            return self.export(argument);
        }
        let row = self.pane.selected().ok_or_else(|| Refused("there is no block yet".into()))?;
        let (transcript, conversation) = (&self.session.transcript, self.session.conversation());
        let unreadable = |error: std::io::Error| Refused(error.to_string());
        let view = view::describe(conversation, &transcript.store, row);
        let json = || view::row_json(conversation, &transcript.store, row).map_err(unreadable);
        let in_details =
            self.detail.as_ref().filter(|_| self.focus == Focus::Details).and_then(|detail| detail.copyable());
        let (text, what) = match (action, in_details.as_deref().or(view.source_text())) {
            (Action::Save, text) => {
                let as_text = || {
                    Ok((
                        if text.is_some() { "txt" } else { "json" }.to_owned(),
                        text.map_or_else(json, |text| Ok(text.to_owned()))?.into_bytes(),
                    ))
                };
                let (extension, bytes) = view::embedded_file(conversation, &transcript.store, row)
                    .filter(|_| in_details.is_none())
                    .map_or_else(as_text, Ok)?;
                if argument.is_empty() {
                    let explanation = format!("{} will be written to this file.", figures::bytes(bytes.len()));
                    self.overlays.push(Overlay::Question(Question::new(
                        "Save as",
                        explanation,
                        &format!("block-{}.{extension}", row.0),
                        Purpose::Save(bytes),
                    )));
                } else {
                    self.save(argument, bytes);
                }
                return Ok(());
            }
            (Action::Copy, Some(text)) => {
                (text.to_owned(), if view.look == Look::Advisor { "the advice" } else { "the text" })
            }
            (Action::Copy, None) => {
                return Err(Refused(format!(
                    "this block has no readable text; {} copies its JSON",
                    self.keymap.mention(Action::CopyJson)
                )));
            }
            (Action::CopyCode, _) => match self.choose_code(view.code(), argument)? {
                Some(code) => (code, "the code"),
                None => return Ok(()),
            },
            (Action::CopyCurl, _) => {
                let command = exchange_of(conversation, row)
                    .map(|id| export::curl_command(transcript, &conversation[id]))
                    .transpose()
                    .map_err(unreadable)?;
                (
                    command.flatten().ok_or_else(|| Refused("this transcript does not hold the request".into()))?,
                    "the curl command",
                )
            }
            _ => (json()?, "the JSON"),
        };
        let what = format!("{what} ({})", figures::bytes(text.len()));
        self.start(Task::Copy { text, what, setting: self.settings.clipboard });
        Ok(())
    }

    /// `None` while the user is choosing among several.
    fn choose_code(&mut self, mut pieces: Vec<(String, String)>, number: &str) -> Result<Option<String>, Refused> {
        let index = if pieces.len() == 1 {
            Some(0)
        } else {
            number.parse::<usize>().ok().and_then(|number| number.checked_sub(1))
        };
        if let Some(index) = index.filter(|index| *index < pieces.len()) {
            return Ok(Some(pieces.swap_remove(index).1));
        }
        let describe = |(number, (language, code)): (usize, &(String, String))| {
            let first = code.trim_start().lines().next().unwrap_or_default();
            let choice = Choice::new(
                format!("{number} {language}"),
                &first[..first.floor_char_boundary(200)],
                Action::CopyCode.with(number),
            );
            choice.tagged(figures::count(code.lines().count(), "line"), Ink::Muted)
        };
        if pieces.is_empty() {
            return Err(Refused("this block holds no code".into()));
        }
        self.pane.hold_selection();
        self.overlays
            .push(Overlay::Picker(Picker::new("Copy which code?", (1..).zip(&pieces).map(describe).collect())));
        Ok(None)
    }

    fn export(&mut self, argument: &str) -> Result<(), Refused> {
        let (name, file) = argument.split_once(' ').map_or((argument, ""), |(name, file)| (name, file.trim()));
        let format: Format =
            name.parse().map_err(|_| Refused(format!("there is no format `{name}`; /export alone lists them")))?;
        let path = config::expand_home(file);
        if file.is_empty() || path.exists() {
            let (explanation, offered) = match file {
                "" => (
                    format!("The {format} export: {}.", format.description()),
                    format!("conversation.{}", format.extension()),
                ),
                file => (format!("{file} exists, and is left as it is. Give another name."), file.to_owned()),
            };
            self.overlays.push(Overlay::Question(Question::new(
                "Export to",
                explanation,
                &offered,
                Purpose::Complete(Action::Export.with(format)),
            )));
        } else {
            self.say(&format!("Exporting to {file}…"));
            self.start(Task::Export {
                transcript: self.session.transcript.snapshot().into(),
                leaf: self.pane.rows.leaf,
                format,
                path,
            });
        }
        Ok(())
    }
}
