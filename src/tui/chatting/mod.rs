//! Chatting: starting a chat, sending and queueing prompts, and keeping what was typed.

mod approval;
mod commands;
mod completion;
mod composer;

use std::collections::VecDeque;
use std::path::PathBuf;

use anyhow::anyhow;

use super::actions::Action;
use super::app::App;
use super::editor::Editor;
use super::overlay::Overlay;
use super::source::{Progress, Source};
use super::tasks::Task;
use crate::api::demo;
use crate::chat::resume::{self, Resumed};
use crate::chat::{Chat, Consent, Outcome, Prompt, Signal, attach};
use crate::config::Settings;
use crate::model::{Notice, Timestamp, TurnId};
use crate::transcript::Transcript;
use crate::transcript::journal::record::{self, Record};
use approval::Approval;
use completion::Completion;

const RECALLED_PROMPTS: usize = 200;

pub struct Chatting {
    pub chat: Chat,
    pub composer: Editor,
    /// Why the journal cannot be written at the moment.
    pub save_trouble: Option<String>,
    /// Files for the next prompt, beside those that it mentions.
    files: Vec<PathBuf>,
    queue: VecDeque<Prompt>,
    /// An earlier prompt is being edited: the turn to ask after, and the files that it had.
    editing: Option<(Option<TurnId>, Prompt)>,
    /// Earlier prompts, oldest first, and which one is shown in place of what draft.
    history: Vec<String>,
    recalled: Option<(usize, String)>,
    completion: Completion,
    approval: Option<Approval>,
    last_typed: Option<Timestamp>,
}

impl Chatting {
    fn remember(&mut self, text: &str) {
        self.recalled = None;
        if !text.trim().is_empty() && self.history.last().is_none_or(|last| last != text) {
            self.history.push(text.to_owned());
        }
    }

    fn clear(&mut self) {
        let text = self.composer.text().to_owned();
        self.remember(&text);
        self.composer.set("");
    }

    pub fn stop_editing(&mut self) {
        if self.editing.take().is_some() {
            self.clear();
        }
    }

    /// Puts prompts that were not answered back in the composer. A draft that is there keeps its place.
    fn give_back(&mut self, texts: Vec<String>) {
        match self.composer.text() {
            _ if texts.is_empty() => {}
            "" => self.composer.offer(&texts.join("\n\n")),
            _ => texts.iter().for_each(|text| self.remember(text)),
        }
    }

    /// Everything that was typed and has not been sent.
    pub fn unsent(&self) -> String {
        let draft = Some(self.composer.text())
            .filter(|text| !text.trim().is_empty() && !text.starts_with('/'));
        self.queue
            .iter()
            .map(|prompt| prompt.text.as_str())
            .chain(draft)
            .collect::<Vec<_>>()
            .join("\n\n")
    }
}

impl App {
    pub fn start_chat(&mut self, transcript: Transcript, settings: Settings) -> anyhow::Result<()> {
        let (backend, conversation) = (self.connect()?, &transcript.conversation);
        let prompts = conversation
            .lineage(conversation.head())
            .filter_map(|turn| conversation.prompt_of(turn))
            .take(RECALLED_PROMPTS);
        let mut history: Vec<_> = prompts
            .filter_map(|prompt| conversation[prompt].text(&transcript.store).ok()?)
            .collect();
        history.reverse();
        let notes = settings.notes(self.session.catalog()).join(" · ");
        let (files, queue, editing, recalled, completion, approval, last_typed) =
            Default::default();
        let (chat, composer) = (
            Chat::new(settings, backend, Consent::Ask),
            Editor::selected(&conversation.facts.draft),
        );
        let chatting = Chatting {
            chat,
            composer,
            save_trouble: None,
            files,
            queue,
            editing,
            history,
            recalled,
            completion,
            approval,
            last_typed,
        };
        self.show(transcript, Source::Chat(chatting.into()));
        if !notes.is_empty() {
            self.session.announce(Notice::Setting, &notes, self.now);
        }
        Ok(())
    }

    pub fn new_chat(&mut self) -> anyhow::Result<()> {
        self.stop_turn();
        let settings = self.chat_settings().clone();
        let (saves, draft) = (
            !self.connect()?.is_demo(),
            self.source.chatting().map(Chatting::unsent),
        );
        self.start_chat(
            resume::new_transcript(&self.session.resources, saves),
            settings,
        )?;
        self.source
            .chatting_mut()
            .into_iter()
            .zip(draft)
            .for_each(|(chatting, draft)| chatting.composer.offer(&draft));
        Ok(())
    }

    /// Plays the demo's first turn.
    pub fn open_demo(&mut self) -> anyhow::Result<()> {
        self.ask_now(&Prompt::from(demo::opening_prompt().as_str()))
    }

    pub fn resume_chat(
        &mut self,
        resumed: Resumed,
        settings: Option<Settings>,
    ) -> anyhow::Result<()> {
        let settings = settings.unwrap_or_else(|| {
            resume::settings_of(&resumed.transcript, &self.settings, &self.session.resources)
        });
        self.start_chat(resumed.transcript, settings)?;
        resumed
            .note
            .iter()
            .for_each(|note| self.session.announce(Notice::Setting, note, self.now));
        Ok(())
    }

    pub(super) fn continue_in_chat(&mut self) -> anyhow::Result<()> {
        if matches!(&self.source, Source::File(reading) if reading.progress != Progress::CaughtUp && !reading.is_pipe)
        {
            return Err(anyhow!(
                "the file is still being read; try again in a moment"
            ));
        }
        let saves = !self.connect()?.is_demo();
        self.start(Task::Continue {
            source: self.session.transcript.snapshot().into(),
            leaf: self.pane.rows.leaf,
            saves,
        });
        Ok(())
    }

    /// What was typed and not sent, and is in no journal.
    pub fn unsaved_draft(&self) -> Option<String> {
        let is_saved = |chatting: &&Chatting| {
            chatting.save_trouble.is_none()
                && self
                    .session
                    .transcript
                    .journal()
                    .is_some_and(|journal| journal.exists())
        };
        self.source
            .chatting()
            .filter(|chatting| !is_saved(chatting))
            .map(Chatting::unsent)
            .filter(|unsent| !unsent.is_empty())
    }

    /// Attaches files to the next prompt.
    pub fn attach(&mut self, files: &[PathBuf]) -> anyhow::Result<()> {
        let Some(chatting) = self.source.chatting_mut() else {
            return Ok(());
        };
        let files = [&chatting.files[..], files].concat();
        Prompt::with_files(
            "",
            &files,
            self.session.catalog().get(&chatting.chat.settings.model),
        )?;
        chatting.files = files;
        Ok(())
    }

    pub fn is_busy(&self) -> bool {
        self.source
            .chatting()
            .is_some_and(|chatting| chatting.chat.is_busy())
    }

    pub(super) fn require_idle(&self) -> anyhow::Result<()> {
        if self.is_busy() {
            Err(anyhow!(
                "a turn is running; {} stops it",
                self.keymap.mention(Action::Back)
            ))
        } else {
            Ok(())
        }
    }

    pub fn stop_turn(&mut self) {
        if let Some(chatting) = self.source.chatting_mut() {
            chatting.chat.cancel(&mut self.session, self.now);
            self.after_turns();
        }
    }

    /// Keeps what was typed and not sent in the journal, for `--resume`.
    pub fn keep_draft(&mut self) {
        if let Some(unsent) = self
            .source
            .chatting()
            .map(Chatting::unsent)
            .filter(|unsent| **unsent != *self.session.conversation().facts.draft)
        {
            self.session.transcript.record(
                Some(self.now),
                Record::Draft {
                    text: record::text(&unsent),
                },
            );
        }
    }

    /// Writes out what has happened. It comes before each frame, so what was seen is on disk.
    pub fn save_journal(&mut self) {
        let trouble = self
            .session
            .transcript
            .flush()
            .err()
            .map(|error| format!("not saved: {error}; /export can still write it elsewhere"));
        if let Some(chatting) = self.source.chatting_mut() {
            chatting.save_trouble = trouble;
        }
    }

    pub(super) fn hear_from_chat(&mut self, signal: Signal) {
        if let Some(chatting) = self.source.chatting_mut() {
            chatting.chat.hear(&mut self.session, signal);
            self.after_turns();
        }
    }

    fn after_turns(&mut self) {
        let Some(chatting) = self.source.chatting_mut() else {
            return;
        };
        let finished = chatting.chat.take_finished();
        let is_comparing = self
            .overlays
            .iter()
            .any(|overlay| matches!(overlay, Overlay::Comparison(_)));
        let Some(last) = finished
            .last()
            .filter(|_| !chatting.chat.is_busy() && !is_comparing)
        else {
            return;
        };
        // After a failure the queued prompts may no longer make sense, so they wait for the user.
        if last.outcome != Outcome::Answered {
            let withdrawn = (last.outcome == Outcome::Withdrawn).then(|| last.prompt.clone());
            let texts = withdrawn
                .into_iter()
                .chain(chatting.queue.drain(..).map(|prompt| prompt.text))
                .collect();
            chatting.give_back(texts);
        } else if let Some(next) = chatting.queue.pop_front() {
            if let Err(refused) = self.ask_now(&next) {
                self.source.chatting_mut().into_iter().for_each(|chatting| {
                    let texts = std::iter::once(next.text.clone())
                        .chain(chatting.queue.drain(..).map(|prompt| prompt.text))
                        .collect();
                    chatting.give_back(texts);
                });
                self.refuse(refused);
            }
            self.keep_draft();
        }
    }

    fn ask_now(&mut self, prompt: &Prompt) -> anyhow::Result<()> {
        let Some(chatting) = self.source.chatting_mut() else {
            return Ok(());
        };
        let parent = chatting
            .editing
            .as_ref()
            .map_or(self.session.conversation().head(), |(parent, _)| *parent);
        chatting
            .chat
            .ask(&mut self.session, prompt, parent, self.now)?;
        chatting.editing = None;
        Ok(())
    }

    fn send(&mut self, text: &str) -> anyhow::Result<()> {
        let Some(chatting) = self.source.chatting_mut() else {
            return Ok(());
        };
        let kept = chatting.editing.as_ref().map(|(_, earlier)| earlier);
        let known = kept
            .map(|earlier| attach::mentioned_files(&earlier.text))
            .unwrap_or_default();
        let mut files = chatting.files.clone();
        files.extend(
            attach::mentioned_files(text)
                .into_iter()
                .filter(|file| !known.contains(file) && !chatting.files.contains(file)),
        );
        let mut prompt = Prompt::with_files(
            text,
            &files,
            self.session.catalog().get(&chatting.chat.settings.model),
        )?;
        prompt.attachments.splice(
            ..0,
            kept.map(|earlier| earlier.attachments.clone())
                .unwrap_or_default(),
        );
        if chatting.chat.is_busy() {
            chatting.queue.push_back(prompt);
        } else {
            self.ask_now(&prompt)?;
            self.pane.follow();
        }
        if let Some(chatting) = self.source.chatting_mut() {
            chatting.files.clear();
            chatting.clear();
        }
        self.keep_draft();
        Ok(())
    }
}
