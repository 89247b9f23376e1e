//! What each of the chat's actions does.

use anyhow::Result;

use super::screen::ChatScreen;
use super::turns::EarlierPrompt;
use crate::config::Setting;
use crate::transcript::journal::record::{self, Record};
use crate::tui::actions::{ChatAction, ComposerAction};
use crate::tui::component::{Context, Outcome};
use crate::tui::panes::composer::path_to_attach;
use crate::tui::screens::viewer::Focus;

impl ChatScreen {
    /// Stops the turn, else clears the prompt. Returns false if there was neither.
    pub fn interrupt(&mut self, context: &mut Context) -> Result<bool> {
        if self.chat().is_busy() {
            self.stop_turn(context)?;
        } else if self.composer.text().is_empty() {
            return Ok(false);
        } else {
            self.composer.clear();
        }
        Ok(true)
    }

    pub fn change(&mut self, setting: Setting, value: &str, context: &mut Context) -> Result<()> {
        self.turns.change(setting, value, context)
    }

    pub fn update_composer(
        &mut self,
        action: ComposerAction,
        argument: &str,
        context: &Context,
    ) -> Outcome {
        self.autosave.schedule(context.now);
        if action == ComposerAction::Send {
            self.asking.note_done_typing();
        }
        self.composer
            .update(action, argument, self.turns.model(), context)
    }

    pub fn update(
        &mut self,
        action: ChatAction,
        argument: &str,
        context: &mut Context,
    ) -> Result<()> {
        self.autosave.schedule(context.now);

        let settings = &self.turns.chat().settings;
        match action {
            ChatAction::NextAdvisorCache => {
                let current = settings.advisor_cache;
                self.turns
                    .next_cache(Setting::AdvisorCache, current, context)?;
            }
            ChatAction::NextCache => {
                let current = settings.cache;
                self.turns.next_cache(Setting::Cache, current, context)?;
            }
            ChatAction::Retry => {
                let earlier = self.earlier_prompt(context)?;
                self.turns.retry(earlier, &mut self.composer, context)?;
                self.watch_answer();
            }
            ChatAction::Edit => {
                let earlier = self.earlier_prompt(context)?;
                self.turns.edit(earlier, &mut self.composer);
                self.viewer.focus_composer();
            }
            ChatAction::Compare => {
                self.require_idle(context.keymap)?;
                self.comparison =
                    Some(self.turns.compare(argument, &mut self.composer, context)?);
                self.watch_answer();
            }
            ChatAction::Compact => {
                self.require_idle(context.keymap)?;
                self.turns
                    .chat_mut()
                    .compact(context.session, context.now)?;
                self.viewer.follow();
            }
            ChatAction::Consult => {
                self.turns.consult(context)?;
                if !argument.is_empty() {
                    self.composer.submit_argument(self.turns.model(), context)?;
                }
            }
            ChatAction::Attach => self.attach(&[path_to_attach(argument)], context),
            ChatAction::Rename => {
                let text = record::text(argument);
                let transcript = &mut context.session.transcript;
                transcript.record(Some(context.now), Record::Title { text });
            }
        }
        Ok(())
    }

    /// The selected prompt, or from the composer the latest one.
    fn earlier_prompt(&self, context: &Context) -> Result<EarlierPrompt> {
        self.require_idle(context.keymap)?;
        let chosen = match self.viewer.focus() {
            Focus::Composer => None,
            Focus::Transcript | Focus::Details => {
                self.viewer.selected_turn(context.session.conversation())
            }
        };
        EarlierPrompt::find(chosen, context.session)
    }

    fn watch_answer(&mut self) {
        self.viewer.focus_composer();
        self.viewer.follow();
    }
}
