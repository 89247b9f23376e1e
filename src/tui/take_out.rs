//! Copying, saving and exporting. What leaves is always the source, never what the screen made of it.

use anyhow::anyhow;

use super::actions::{Action, Command};
use super::app::{App, Focus};
use super::detail::{Detail, exchange_of};
use super::later::Later;
use super::overlay::picker::{Choice, Picker};
use super::overlay::{Overlay, Purpose, Question};
use super::tasks::Task;
use crate::config::{self};
use crate::export::{self, Format};
use crate::model::EntryId;
use crate::present::view::{self, Look};
use crate::text::{ThemeColor, figures};
use crate::transcript::Transcript;

pub enum Taken {
    /// With what to call it.
    Text(String, &'static str),
    NoText,
    /// Each piece with its language, and the number of the one that was asked for.
    Code(Vec<(String, String)>, String),
    File {
        bytes: Vec<u8>,
        name: String,
        offered: String,
    },
}

/// `in_details` is what the detail pane has in place of the block's text.
fn take(
    transcript: &Transcript,
    row: EntryId,
    Command { action, argument }: Command,
    in_details: Option<String>,
) -> anyhow::Result<Taken> {
    let (conversation, store) = (&*transcript.conversation, &transcript.store);
    let unreadable = |error: std::io::Error| anyhow!(error);
    let view = || view::describe(conversation, store, row);
    let json = || view::row_json(conversation, store, row).map_err(unreadable);
    Ok(match action {
        Action::Save => {
            let (extension, bytes) = match in_details {
                Some(text) => ("txt".into(), text.into()),
                None if let Some(file) = view::embedded_file(conversation, store, row) => file,
                None => match view().source_text() {
                    Some(text) => ("txt".into(), text.into()),
                    None => ("json".into(), json()?.into()),
                },
            };
            Taken::File {
                bytes,
                name: argument,
                offered: format!("block-{}.{extension}", row.0),
            }
        }
        Action::Copy => {
            let view = view();
            let what = if view.look == Look::Advisor {
                "the advice"
            } else {
                "the text"
            };
            in_details
                .or_else(|| view.source_text().map(String::from))
                .map_or(Taken::NoText, |text| Taken::Text(text, what))
        }
        Action::CopyCode => Taken::Code(view().code(), argument),
        Action::CopyCurl => {
            let command = exchange_of(conversation, row)
                .map(|id| export::curl_command(transcript, &conversation[id]));
            let command = command.transpose().map_err(unreadable)?.flatten();
            Taken::Text(
                command.ok_or_else(|| anyhow!("this transcript does not hold the request"))?,
                "the curl command",
            )
        }
        _ => Taken::Text(json()?, "the JSON"),
    })
}

impl App {
    pub(super) fn take_out(&mut self, action: Action, argument: &str) -> anyhow::Result<()> {
        if action == Action::Export {
            return self.export(argument);
        }
        let row = self
            .pane
            .selected()
            .ok_or_else(|| anyhow!("there is no block yet"))?;
        let detail = self
            .detail
            .as_mut()
            .filter(|_| self.focus == Focus::Details);
        let (transcript, in_details) = (
            self.session.transcript.snapshot(),
            detail.and_then(Detail::copyable),
        );
        let command = action.with(argument);
        self.taking = Some(Later::start(move || {
            take(&transcript, row, command, in_details)
        }));
        self.finish_taking()
    }

    pub(super) fn finish_taking(&mut self) -> anyhow::Result<()> {
        let Some(taken) = Later::take(&mut self.taking) else {
            return Ok(());
        };
        match taken? {
            Taken::Text(text, what) => self.copy(text, what),
            Taken::NoText => {
                let key = self.keymap.mention(Action::CopyJson);
                return Err(anyhow!(
                    "this block has no readable text; {key} copies its JSON"
                ));
            }
            Taken::Code(pieces, number) => self
                .choose_code(pieces, &number)?
                .into_iter()
                .for_each(|code| self.copy(code, "the code")),
            Taken::File {
                bytes,
                name,
                offered,
            } if name.is_empty() => {
                let explanation = format!(
                    "{} will be written to this file.",
                    figures::bytes(bytes.len())
                );
                let question =
                    Question::new("Save as", explanation, &offered, Purpose::Save(bytes));
                self.overlays.push(Overlay::Question(question));
            }
            Taken::File { bytes, name, .. } => self.save(&name, bytes),
        }
        Ok(())
    }

    fn copy(&mut self, text: String, what: &str) {
        let what = format!("{what} ({})", figures::bytes(text.len()));
        self.start(Task::Copy {
            text,
            what,
            setting: self.settings.clipboard,
        });
    }

    /// `None` while the user is choosing among several.
    fn choose_code(
        &mut self,
        mut pieces: Vec<(String, String)>,
        number: &str,
    ) -> anyhow::Result<Option<String>> {
        let index = if pieces.len() == 1 {
            Some(0)
        } else {
            number
                .parse::<usize>()
                .ok()
                .and_then(|number| number.checked_sub(1))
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
            choice.tagged(
                figures::count(code.lines().count(), "line"),
                ThemeColor::Muted,
            )
        };
        if pieces.is_empty() {
            return Err(anyhow!("this block holds no code"));
        }
        self.pane.hold_selection();
        self.overlays.push(Overlay::Picker(Picker::new(
            "Copy which code?",
            (1..).zip(&pieces).map(describe).collect(),
        )));
        Ok(None)
    }

    fn export(&mut self, argument: &str) -> anyhow::Result<()> {
        let (name, file) = argument
            .split_once(' ')
            .map_or((argument, ""), |(name, file)| (name, file.trim()));
        let format: Format = name
            .parse()
            .map_err(|_| anyhow!("there is no format `{name}`; /export alone lists them"))?;
        let path = config::expand_home(file);
        if file.is_empty() || path.exists() {
            let (explanation, offered) = match file {
                "" => (
                    format!("The {format} export: {}.", format.description()),
                    format!("conversation.{}", format.extension()),
                ),
                file => (
                    format!("{file} exists, and is left as it is. Give another name."),
                    file.to_owned(),
                ),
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
