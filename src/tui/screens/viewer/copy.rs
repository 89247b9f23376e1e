//! Copying and saving a block. What leaves is always the source, never what the screen made of it.

use anyhow::{Context as _, Result, bail};

use crate::api::Route;
use crate::api::endpoint::variable;
use crate::config::SignIn;
use crate::export;
use crate::model::EntryId;
use crate::present::muted;
use crate::present::rows::exchange_of;
use crate::present::view::{self, Look, View};
use crate::text::figures;
use crate::transcript::Transcript;
use crate::tui::actions::{Action, Command, CopyAction, ViewerAction};
use crate::tui::component::{FileContent, Request};
use crate::tui::keys::Keymap;
use crate::tui::overlays::ask::ask;
use crate::tui::overlays::menu::Menu;

use crate::tui::widgets::dialog::Dialog;
use crate::tui::widgets::picker::Choice;

/// No menu is wider.
const MAX_CODE_PREVIEW_BYTES: usize = 200;

/// A block to take something from. It holds all that a job needs for that.
pub struct CopySource {
    pub transcript: Transcript,
    pub row: EntryId,
    pub sign_in: SignIn,
    /// What the detail pane has in place of the block's text.
    pub text_in_details: Option<String>,
}

/// What was taken from a block.
pub enum Extracted {
    Text {
        text: String,
        what: &'static str,
    },
    NoText,
    /// The block has several pieces of code, and these commands each copy one.
    SeveralPieces(Vec<Choice<Command>>),
    File {
        bytes: Vec<u8>,
        /// Empty if the user has yet to give one.
        name: String,
        suggested_name: String,
    },
}

impl CopySource {
    pub fn extract(self, action: CopyAction, argument: &str) -> Result<Extracted> {
        match action {
            CopyAction::Text => Ok(self.text()),
            CopyAction::Code => self.code(argument),
            CopyAction::Json => Ok(Extracted::Text {
                text: self.json()?,
                what: "the JSON",
            }),
            CopyAction::Curl => self.curl(),
            CopyAction::Save => self.file(argument),
        }
    }

    fn view(&self) -> View {
        view::describe(
            &self.transcript.conversation,
            &self.transcript.store,
            self.row,
        )
    }

    fn json(&self) -> Result<String> {
        let transcript = &self.transcript;
        Ok(view::row_json(
            &transcript.conversation,
            &transcript.store,
            self.row,
        )?)
    }

    fn text(self) -> Extracted {
        let view = self.view();
        let what = if view.look == Look::Advisor {
            "the advice"
        } else {
            "the text"
        };

        match self.text_in_details.as_deref().or(view.source_text()) {
            Some(text) => Extracted::Text {
                text: text.to_owned(),
                what,
            },
            None => Extracted::NoText,
        }
    }

    /// `number` says which piece, counted from 1, if there are several.
    fn code(&self, number: &str) -> Result<Extracted> {
        let mut pieces = self.view().code();
        let number = match pieces.len() {
            0 => bail!("this block holds no code"),
            1 => 1,
            _ => number.parse().unwrap_or(0),
        };

        if (1..=pieces.len()).contains(&number) {
            let text = pieces.swap_remove(number - 1).text;
            let what = "the code";
            return Ok(Extracted::Text { text, what });
        }

        let mut choices = Vec::new();
        for (number, piece) in (1..).zip(&pieces) {
            choices.push(code_choice(number, &piece.language, &piece.text));
        }
        Ok(Extracted::SeveralPieces(choices))
    }

    fn curl(&self) -> Result<Extracted> {
        const MISSING: &str = "this transcript does not hold the request";
        let conversation = &self.transcript.conversation;

        let exchange = exchange_of(conversation, self.row).context(MISSING)?;
        let route = Route::choose(&self.sign_in, variable)?;
        let command = export::curl_command(&self.transcript, &conversation[exchange], &route)?;
        Ok(Extracted::Text {
            text: command.context(MISSING)?,
            what: "the curl command",
        })
    }

    fn file(mut self, name: &str) -> Result<Extracted> {
        let transcript = &self.transcript;
        let (extension, bytes) = if let Some(text) = self.text_in_details.take() {
            ("txt".to_owned(), text.into_bytes())
        } else if let Some(embedded) =
            view::embedded_file(&transcript.conversation, &transcript.store, self.row)
        {
            (embedded.extension, embedded.bytes)
        } else if let Some(text) = self.view().source_text() {
            ("txt".to_owned(), text.into())
        } else {
            ("json".to_owned(), self.json()?.into_bytes())
        };

        Ok(Extracted::File {
            bytes,
            name: name.to_owned(),
            suggested_name: format!("block-{}.{extension}", self.row.index()),
        })
    }
}

fn code_choice(number: usize, language: &str, code: &str) -> Choice<Command> {
    let command = Action::Viewer(ViewerAction::Copy(CopyAction::Code)).with(number);
    let first_line = code.trim_start().lines().next().unwrap_or_default();

    Choice::new(format!("{number} {language}"), command)
        .described(&first_line[..first_line.floor_char_boundary(MAX_CODE_PREVIEW_BYTES)])
        .tagged(muted(figures::count(code.lines().count(), "line")))
}

impl Extracted {
    /// The request that brings it to the clipboard or a file, or that asks the user what is missing.
    pub fn into_request(self, keymap: &Keymap) -> Result<Request> {
        match self {
            Self::Text { text, what } => Ok(Request::Copy { text, what }),
            Self::NoText => {
                let key = keymap.mention(Action::Viewer(ViewerAction::Copy(CopyAction::Json)));
                bail!("this block has no readable text; {key} copies its JSON")
            }
            Self::SeveralPieces(choices) => {
                let menu = Menu::new("Copy which code?", choices);
                Ok(Request::Show(Box::new(menu)))
            }
            Self::File {
                bytes,
                name,
                suggested_name,
            } => Ok(save(bytes, &name, &suggested_name)),
        }
    }
}

fn save(bytes: Vec<u8>, name: &str, suggested_name: &str) -> Request {
    let size = figures::bytes(bytes.len());
    let content = FileContent::Bytes(bytes);
    if !name.is_empty() {
        return content.save_as(name);
    }

    let explanation = format!("{size} will be written to this file.");
    let dialog = Dialog::new("Save as", explanation, suggested_name);
    ask(dialog, |name| content.save_as(name))
}
