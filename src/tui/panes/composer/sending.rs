//! The way from Enter to a command that is run, or to a prompt that is sent, queued or handed back.

use anyhow::{Result, bail};

use super::draft::Draft;
use super::pane::Composer;
use super::slash::SlashLine;
use crate::chat::Attached;
use crate::tui::actions::Command;
use crate::tui::component::{Context, Outcome, Request};

impl Composer {
    pub(super) fn submit(&mut self, model: &str, context: &Context) -> Outcome {
        if let Some(command) = self.command(context)? {
            self.last_command = Some(self.editor.traced_text().clone());
            // Attachments belong to the prompt that this command was typed over.
            self.attachments.replace_kept(Vec::new());
            self.clear();
            return Ok(Some(Request::Perform(command)));
        }

        if !self.draft().is_blank() || self.attachments.has_named() {
            self.prepare(model, context)?;
        }
        Ok(None)
    }

    /// The command that Enter runs. `None` for a prompt.
    fn command(&self, context: &Context) -> Result<Option<Command>> {
        let text = self.text();
        if let Some(picked) = self.completion.picked_command(text) {
            return Ok(Some(picked));
        }
        let Some(line) = SlashLine::parse(text) else {
            return Ok(None);
        };

        if let Some(action) = context.keymap.slash_command(line.name) {
            return Ok(Some(action.with(line.argument)));
        }
        match self.completion.abbreviated_command(text) {
            Some(command) => Ok(Some(command)),
            None => bail!(
                "there is no command /{}; /help lists them, and a space before it sends it as text",
                line.name
            ),
        }
    }

    /// Sends the argument of the slash command that was just run, as a prompt.
    pub fn submit_argument(&mut self, model: &str, context: &Context) -> Result<()> {
        let Some(command) = self.last_command.take() else {
            return Ok(());
        };
        let Some(line) = SlashLine::parse(command.as_str()) else {
            return Ok(());
        };

        let end = line.argument_start + line.argument.len();
        self.editor.set(command.slice(line.argument_start..end));
        self.prepare(model, context)
    }

    fn prepare(&mut self, model: &str, context: &Context) -> Result<()> {
        let text = self.editor.traced_text();
        if let Some(attachments) = self.attachments.read(text, model, context)? {
            self.make_ready(attachments);
        }
        Ok(())
    }

    fn make_ready(&mut self, attachments: Vec<Attached>) {
        self.ready = Some(Draft {
            text: self.editor.traced_text().clone(),
            attachments,
        });
    }

    /// Returns a prompt that is ready to be sent. It stays in the editor until [`Self::mark_sent`].
    pub fn poll(&mut self, model: &str, context: &Context) -> Result<Option<Draft>> {
        self.poll_clipboard(model, context)?;
        if let Some(attachments) = self.attachments.poll(self.editor.text())? {
            self.make_ready(attachments);
        }
        Ok(self.ready.take())
    }

    pub fn mark_sent(&mut self) {
        self.attachments.clear_named();
        self.attachments.replace_kept(Vec::new());
        self.clear();
    }

    pub fn enqueue(&mut self, draft: Draft) {
        self.queue.push_back(draft);
    }

    pub fn take_queued(&mut self) -> Option<Draft> {
        self.queue.pop_front()
    }

    /// Takes back a prompt that was not answered, and the queue behind it, with their attachments.
    /// A draft that is in the editor keeps its place, and Up then recalls them.
    pub fn give_back(&mut self, unanswered: Option<Draft>) {
        let drafts: Vec<Draft> = unanswered.into_iter().chain(self.queue.drain(..)).collect();
        for draft in &drafts {
            self.history.remember(draft.clone());
        }

        if self.editor.is_empty() && !drafts.is_empty() {
            self.offer(Draft::joined(drafts));
        }
    }

    /// Shows the slash command that was just run again, so that it can be corrected.
    pub fn offer_refused_command(&mut self) {
        if let Some(command) = self.last_command.take()
            && self.editor.is_empty()
        {
            self.editor.offer(command);
        }
    }

    /// The user has gone on, so a later error is not that of the last slash command.
    pub fn forget_command(&mut self) {
        self.last_command = None;
    }
}
