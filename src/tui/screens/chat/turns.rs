//! Between the composer and the turn loop: sending, queueing, asking again, and handing back.

use anyhow::{Context as _, Result, ensure};
use strum::VariantArray;

use super::comparison::{ComparedAnswer, Comparison};
use crate::catalog::Caching;
use crate::chat::{Chat, FinishedTurn, Prompt, PromptPlace, Setup, TurnOutcome};
use crate::config::{Setting, Settings};
use crate::model::{Notice, TurnId};
use crate::session::Session;
use crate::tui::component::Context;
use crate::tui::jobs::{JobHandle, take_result};
use crate::tui::panes::composer::{Composer, Draft};

const MAX_COMPARED_SETUPS: usize = 3;

/// A prompt to ask again, and the turn to ask it after.
pub struct EarlierPrompt {
    turn: TurnId,
    parent: Option<TurnId>,
    prompt: Prompt,
}

impl EarlierPrompt {
    /// The prompt of the chosen turn if that has one, and else the latest.
    pub fn find(chosen: Option<TurnId>, session: &Session) -> Result<Self> {
        let conversation = session.conversation();
        let PromptPlace { turn, parent } = match chosen {
            Some(turn) if conversation.prompt_of(turn).is_some() => {
                let parent = conversation[turn].parent;
                PromptPlace { turn, parent }
            }
            Some(_) | None => session
                .last_prompt()
                .context("there is no prompt yet; send one first")?,
        };

        Ok(Self {
            turn,
            parent,
            prompt: session.prompt_of(turn)?,
        })
    }
}

/// Where the next prompt goes.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    EndOfBranch,
    /// An earlier prompt is being edited, and the new one becomes its sibling.
    After(Option<TurnId>),
}

/// The turn loop, with what the screen must remember about the prompts that it was given.
pub struct Turns {
    chat: Chat,
    target: Target,
    /// The running turn's prompt as it was in the composer, to hand back if nothing comes of it.
    sent: Option<Draft>,
    /// Reads the file of a `/system @FILE`.
    reading_system: Option<JobHandle<Result<Settings>>>,
}

impl Turns {
    pub fn new(chat: Chat) -> Self {
        Self {
            chat,
            target: Target::EndOfBranch,
            sent: None,
            reading_system: None,
        }
    }

    pub fn chat(&self) -> &Chat {
        &self.chat
    }

    pub fn chat_mut(&mut self) -> &mut Chat {
        &mut self.chat
    }

    /// The executor of the next turn.
    pub fn model(&self) -> &str {
        &self.chat.settings.model
    }

    /// The turn that the next prompt will follow.
    pub fn parent(&self, session: &Session) -> Option<TurnId> {
        match self.target {
            Target::EndOfBranch => session.conversation().head(),
            Target::After(parent) => parent,
        }
    }

    pub fn is_editing(&self) -> bool {
        self.target != Target::EndOfBranch
    }

    /// Whether keys should wait for a job.
    pub fn is_loading(&self) -> bool {
        self.reading_system.is_some()
    }

    pub fn poll(&mut self, context: &mut Context) -> Result<()> {
        let Some(read) = take_result(&mut self.reading_system) else {
            return Ok(());
        };

        let text = read?.typed(Setting::System);
        self.set(Setting::System, &text, context)
    }

    /// Sends the composer's prompt, or queues it while a turn runs.
    pub fn send(
        &mut self,
        draft: Draft,
        composer: &mut Composer,
        context: &mut Context,
    ) -> Result<()> {
        if self.chat.is_busy() {
            composer.enqueue(draft);
        } else {
            self.ask(&draft, context)?;
        }
        composer.mark_sent();
        Ok(())
    }

    pub fn ask(&mut self, draft: &Draft, context: &mut Context) -> Result<()> {
        let parent = self.parent(context.session);
        self.chat
            .ask(context.session, &draft.to_prompt(), parent, context.now)?;

        self.target = Target::EndOfBranch;
        self.sent = Some(draft.clone());
        Ok(())
    }

    /// The last of the turns that have ended, once none is running.
    pub fn take_finished(&mut self) -> Option<FinishedTurn> {
        let last = self.chat.take_finished().pop()?;
        (!self.chat.is_busy()).then_some(last)
    }

    /// Sends the next queued prompt. After a failure the queue may no longer make sense, so it goes
    /// back to the user instead.
    pub fn go_on_after(
        &mut self,
        finished: FinishedTurn,
        composer: &mut Composer,
        context: &mut Context,
    ) -> Result<()> {
        if finished.outcome != TurnOutcome::Answered {
            self.hand_back(finished, composer);
            return Ok(());
        }

        self.sent = None;
        self.send_queued(composer, context)
    }

    /// Gives the user the queue back, and the turn's own prompt if nothing came of it.
    pub fn hand_back(&mut self, finished: FinishedTurn, composer: &mut Composer) {
        let sent = self.sent.take();
        if finished.outcome != TurnOutcome::Withdrawn {
            composer.give_back(None);
            return;
        }

        let draft = sent.unwrap_or_else(|| Draft::of_prompt(finished.prompt));
        composer.give_back(Some(draft));
    }

    fn send_queued(&mut self, composer: &mut Composer, context: &mut Context) -> Result<()> {
        let Some(next) = composer.take_queued() else {
            return Ok(());
        };

        let asked = self.ask(&next, context);
        if asked.is_err() {
            composer.give_back(Some(next));
        }
        asked
    }

    pub fn retry(
        &mut self,
        earlier: EarlierPrompt,
        composer: &mut Composer,
        context: &mut Context,
    ) -> Result<()> {
        self.chat.ask(
            context.session,
            &earlier.prompt,
            earlier.parent,
            context.now,
        )?;
        clear_if_handed_back(composer, &earlier.prompt);
        Ok(())
    }

    pub fn edit(&mut self, earlier: EarlierPrompt, composer: &mut Composer) {
        self.target = Target::After(earlier.parent);
        composer.replace(Draft::of_prompt(earlier.prompt));
    }

    pub fn stop_editing(&mut self, composer: &mut Composer) {
        if self.is_editing() {
            self.target = Target::EndOfBranch;
            composer.clear();
        }
    }

    /// Asks the latest prompt again under each of the named setups.
    pub fn compare(
        &mut self,
        names: &str,
        composer: &mut Composer,
        context: &mut Context,
    ) -> Result<Comparison> {
        let session = &mut *context.session;
        let earlier = EarlierPrompt::find(None, session)?;
        let came_from = session.conversation().head().unwrap_or(earlier.turn);

        let setups = self.parse_setups(names, session)?;
        let settings: Vec<Settings> = setups.iter().map(|setup| setup.settings.clone()).collect();
        let turns = self.chat.ask_each(
            session,
            &earlier.prompt,
            earlier.parent,
            &settings,
            context.now,
        )?;
        clear_if_handed_back(composer, &earlier.prompt);

        let mut answers = Vec::new();
        for (setup, turn) in setups.into_iter().zip(turns) {
            if let Some(turn) = session.conversation().turn_of(turn) {
                let setup = setup.label(session.catalog());
                answers.push(ComparedAnswer { setup, turn });
            }
        }
        Ok(Comparison::new(answers, came_from))
    }

    fn parse_setups(&self, names: &str, session: &Session) -> Result<Vec<Setup>> {
        let mut setups = Vec::new();
        for name in names.split([' ', ',']).filter(|name| !name.is_empty()) {
            setups.push(Setup::parse(name, &self.chat.settings, &session.resources)?);
        }

        ensure!(
            (2..=MAX_COMPARED_SETUPS).contains(&setups.len()),
            "give two or three setups, such as sonnet-5 sonnet-5+opus-4-8@medium"
        );
        Ok(setups)
    }

    /// Makes the next turn ask the advisor.
    pub fn consult(&mut self, context: &mut Context) -> Result<()> {
        let advisor = self.chat.settings.advisor_model(context.session.catalog());
        ensure!(
            advisor.is_some(),
            "the advisor is off; choose one with /advisor first"
        );

        self.chat.must_consult = true;
        let notice = "the next turn will consult the advisor";
        context
            .session
            .announce(Notice::Setting, notice, context.now);
        Ok(())
    }

    /// Changes a setting to a value as the user gave it. One name alone turns that item of a list
    /// on or off.
    pub fn change(&mut self, setting: Setting, value: &str, context: &mut Context) -> Result<()> {
        if setting == Setting::System && value.starts_with('@') {
            self.read_system(value, context);
            return Ok(());
        }

        let is_one_name = !value.contains([',', ' ', '+']) && value != "off";
        if setting.is_list() && is_one_name {
            let list = toggled(&self.chat.settings.get(setting), value);
            return self.set(setting, &list, context);
        }
        self.set(setting, value, context)
    }

    fn read_system(&mut self, value: &str, context: &Context) {
        let mut settings = self.chat.settings.clone();
        let resources = context.session.resources.clone();
        let value = value.to_owned();

        self.reading_system = Some(context.jobs.start(move || {
            settings.enter(Setting::System, &value, &resources)?;
            Ok(settings)
        }));
    }

    /// Steps one of the two cache settings on from `current`.
    pub fn next_cache(
        &mut self,
        setting: Setting,
        current: Caching,
        context: &mut Context,
    ) -> Result<()> {
        let next = Caching::VARIANTS[(current as usize + 1) % Caching::VARIANTS.len()];
        self.set(setting, &next.to_string(), context)
    }

    fn set(&mut self, setting: Setting, value: &str, context: &mut Context) -> Result<()> {
        self.chat
            .change(context.session, setting, value, context.now)
    }
}

/// Clears the composer if it still holds a prompt that has now been asked again.
fn clear_if_handed_back(composer: &mut Composer, prompt: &Prompt) {
    if composer.text() == prompt.text {
        composer.clear();
    }
}

/// A list with `item` taken out if it was in it, and else added.
fn toggled(list: &str, item: &str) -> String {
    let mut items: Vec<&str> = list.split(',').filter(|&other| other != "off").collect();
    if items.contains(&item) {
        items.retain(|&other| other != item);
    } else {
        items.push(item);
    }
    items.join(",")
}
