//! Slash commands, and the actions that need a live chat.

use strum::VariantArray;

use anyhow::anyhow;

use crate::catalog::Caching;
use crate::chat::Setup;
use crate::config::{self, Setting};
use crate::model::{Notice, TurnId};
use crate::transcript::journal::record::{self, Record};
use crate::tui::actions::Action;
use crate::tui::app::{App, Effect, Focus};
use crate::tui::overlay::Overlay;
use crate::tui::overlay::compare::Comparison;

const MOST_COMPARED: usize = 3;

impl App {
    /// A line that starts with a command's name is that command. Any other line is a prompt.
    fn submit(&mut self) -> anyhow::Result<()> {
        let Some(chatting) = self.source.chatting_mut() else {
            return Ok(());
        };
        let text = chatting.composer.text().to_owned();
        let (word, argument) = text
            .trim_end()
            .split_once(char::is_whitespace)
            .unwrap_or((text.trim_end(), ""));
        let name = word.strip_prefix('/').filter(|name| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_lowercase() || c == '-')
        });
        let typed = name.map(|name| {
            Action::named(if name == "exit" { "quit" } else { name })
                .filter(|spec| spec.argument.is_some())
        });
        let command = match (typed, chatting.completion.command(&text)) {
            _ if text.trim().is_empty() && chatting.files.is_empty() => return Ok(()),
            (Some(Some(spec)), None | Some((_, false))) => spec.action.with(argument.trim()),
            (_, Some((command, _))) => command,
            (Some(None), None) => {
                return Err(anyhow!(
                    "there is no command {word}; /help lists them, and a space before it sends it as text"
                ));
            }
            (None, None) => return self.send(&text),
        };
        chatting.clear();
        self.try_to(&command).inspect_err(|_| {
            self.source
                .chatting_mut()
                .into_iter()
                .for_each(|chatting| chatting.composer.offer(&text))
        })
    }

    pub(in crate::tui) fn chat_action(
        &mut self,
        action: Action,
        argument: &str,
    ) -> anyhow::Result<()> {
        if matches!(
            action,
            Action::Retry | Action::Edit | Action::Compact | Action::Compare
        ) {
            self.require_idle()?;
        }
        let not_a_chat = || {
            anyhow!(
                "that needs a chat; {} continues this conversation in one",
                self.keymap.mention(Action::Continue)
            )
        };
        let (chatting, session, now) = (
            self.source.chatting_mut().ok_or_else(not_a_chat)?,
            &mut self.session,
            self.now,
        );
        let next = |current: Caching| {
            Caching::VARIANTS[(current as usize + 1) % Caching::VARIANTS.len()].to_string()
        };
        match action {
            Action::Set(setting)
                if setting.is_list()
                    && !argument.contains([',', ' ', '+'])
                    && argument != "off" =>
            {
                let current = chatting.chat.settings.get(setting);
                let (same, mut others): (Vec<_>, Vec<_>) = current
                    .split(',')
                    .filter(|on| *on != "off")
                    .partition(|on| *on == argument);
                others.extend(same.is_empty().then_some(argument));
                chatting
                    .chat
                    .change(session, setting, &others.join(","), now)?;
            }
            Action::Set(setting) => chatting.chat.change(session, setting, argument, now)?,
            Action::NextAdvisorCache => chatting.chat.change(
                session,
                Setting::AdvisorCache,
                &next(chatting.chat.settings.advisor_cache),
                now,
            )?,
            Action::NextCache => chatting.chat.change(
                session,
                Setting::Cache,
                &next(chatting.chat.settings.cache),
                now,
            )?,
            Action::Send => self.submit()?,
            Action::Newline => chatting.composer.insert("\n"),
            Action::Clear => chatting.clear(),
            Action::Undo | Action::Redo => chatting.composer.undo(action == Action::Redo),
            Action::Editor => self
                .effects
                .push(Effect::Edit(chatting.composer.text().to_owned())),
            Action::Rename => session.transcript.record(
                Some(now),
                Record::Title {
                    text: record::text(argument),
                },
            ),
            Action::Attach => self.attach(&[config::expand_home(
                argument.trim_start_matches('@').trim_matches('"'),
            )])?,
            Action::Consult
                if chatting
                    .chat
                    .settings
                    .advisor_model(session.catalog())
                    .is_none() =>
            {
                return Err(anyhow!(
                    "the advisor is off; choose one with /advisor first"
                ));
            }
            Action::Consult => {
                chatting.chat.must_consult = true;
                session.announce(
                    Notice::Setting,
                    "the next turn will consult the advisor",
                    now,
                );
                (!argument.is_empty())
                    .then(|| self.send(argument))
                    .transpose()?;
            }
            Action::Compact => {
                chatting.chat.compact(session, now)?;
                self.pane.follow();
            }
            _ => self.ask_again(action, argument)?,
        }
        Ok(())
    }

    /// Retries, edits or compares a prompt. Each makes a new branch, and overwrites nothing.
    fn ask_again(&mut self, action: Action, setups: &str) -> anyhow::Result<()> {
        let conversation = self.session.conversation();
        let chosen = self
            .pane
            .selected()
            .filter(|_| self.focus != Focus::Composer && action != Action::Compare)
            .map(|row| conversation[row].turn);
        let chosen = chosen
            .filter(|&turn| conversation.prompt_of(turn).is_some())
            .map(|turn| (turn, conversation[turn].parent));
        let (turn, parent) = chosen
            .or_else(|| self.session.last_prompt())
            .ok_or_else(|| anyhow!("there is no prompt yet; send one first"))?;
        let (prompt, head) = (
            self.session
                .prompt_of(turn)
                .map_err(|error| anyhow!(error))?,
            conversation.head().unwrap_or(turn),
        );
        let Some(chatting) = self.source.chatting_mut() else {
            return Ok(());
        };
        self.focus = Focus::Composer;
        match action {
            Action::Edit => {
                chatting.clear();
                chatting.composer.set(&prompt.text);
                chatting.editing = Some((parent, prompt));
                return Ok(());
            }
            Action::Compare => {
                let parse =
                    |name| Setup::parse(name, &chatting.chat.settings, &self.session.resources);
                let setups = setups
                    .split([' ', ','])
                    .filter(|name| !name.is_empty())
                    .map(parse)
                    .collect::<Result<Vec<_>, _>>()?;
                if !(2..=MOST_COMPARED).contains(&setups.len()) {
                    return Err(anyhow!(
                        "give two or three setups, such as sonnet-5 sonnet-5+opus-4-8@medium"
                    ));
                }
                let settings: Vec<_> = setups.iter().map(|setup| setup.settings.clone()).collect();
                let turns = chatting.chat.ask_each(
                    &mut self.session,
                    &prompt,
                    parent,
                    &settings,
                    self.now,
                )?;
                let runs = setups.into_iter().zip(turns).filter_map(|(setup, turn)| {
                    Some((setup.name, self.session.conversation().turn_of(turn)?))
                });
                self.overlays
                    .push(Overlay::Comparison(Comparison::new(runs, head)));
            }
            _ => drop(
                chatting
                    .chat
                    .ask(&mut self.session, &prompt, parent, self.now)?,
            ),
        }
        if chatting.composer.text() == prompt.text {
            chatting.clear();
        }
        self.pane.follow();
        Ok(())
    }

    /// Goes on from one of the compared branches. The settings stay as they were.
    pub(in crate::tui) fn keep_compared(&mut self, setup: &str, turn: TurnId) {
        self.select_turn(turn);
        self.session.announce(
            Notice::Setting,
            &format!("going on from the answer of {setup}; the settings are unchanged"),
            self.now,
        );
    }
}
