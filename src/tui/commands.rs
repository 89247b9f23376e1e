//! Carries out an action, whether it came from a key, a slash command or a picker.

use anyhow::anyhow;

use super::actions::{Action, Command, Scope};
use super::app::{App, Effect, Focus};
use super::detail::Detail;
use super::editor::Editor;
use super::overlay::library::Library;
use super::overlay::{Overlay, Page, Subject as PageSubject};
use super::replay::{Replay, Stride};
use super::scroll::Motion;
use super::source::Source;
use super::tasks::{Lease, Task};
use super::transcript::{Search, Subject};
use crate::config::{self, Setting};
use crate::model::{EntryId, ThreadId, TurnId};
use crate::present::rows::{self, Category};
use crate::session::Session;
use crate::transcript::journal::record::Record;

/// One press of a seek key, as a share of the whole replay.
const SEEK: f64 = 0.05;

impl App {
    pub fn perform(&mut self, command: Option<Command>) {
        if let Some(Err(refused)) = command.map(|command| self.try_to(&command)) {
            self.refuse(refused);
        }
    }

    pub(super) fn try_to(&mut self, command: &Command) -> anyhow::Result<()> {
        use Action::*;
        self.catch_up();
        let (action, argument) = (command.action, command.argument.as_str());
        if argument.is_empty() && self.offer_menu(action)? {
            return Ok(());
        }
        match action {
            Help => {
                let first = if self.source.chatting().is_some() {
                    vec![Scope::Composer, Scope::Chat]
                } else if self.source.replay().is_some() {
                    vec![Scope::Replay, Scope::Transcript]
                } else {
                    vec![Scope::Transcript, Scope::Anywhere]
                };
                self.overlays
                    .push(Overlay::Page(Page::new(PageSubject::Help(first))));
            }
            Quit => self.quit(),
            Interrupt if self.is_busy() => self.stop_turn(),
            Interrupt
                if self
                    .source
                    .chatting()
                    .is_some_and(|chatting| !chatting.composer.text().is_empty()) =>
            {
                self.chat_action(Clear, "")?
            }
            Interrupt => self.quit(),
            Back => self.go_back(),
            NextPane => self.move_focus(),
            Suspend => self.effects.push(Effect::Suspend),
            Redraw => self.effects.push(Effect::Redraw),
            Plain => self.is_plain = !self.is_plain,
            New => self.new_chat()?,
            Open if argument.is_empty() => self.browse(),
            Open => self.open(&config::expand_home(argument))?,
            Cost => {
                let lease = Lease::default();
                self.effects.push(Effect::Start(
                    lease.ticket(),
                    Task::Costs(self.session.transcript.snapshot().into()),
                ));
                self.overlays
                    .push(Overlay::Page(Page::new(PageSubject::AwaitedCosts {
                        _lease: lease,
                    })));
            }
            Set(setting) if !setting.shapes_requests() => self.set_screen(setting, argument)?,
            Set(_) | NextAdvisorCache | NextCache | Retry | Edit | Consult | Compact | Compare
            | Attach | Rename | Send | Newline | Editor | Clear | Undo | Redo => {
                self.chat_action(action, argument)?;
            }
            Continue if self.source.chatting().is_some() => self.focus = Focus::Composer,
            Continue => self.continue_in_chat()?,
            Copy | CopyCode | CopyJson | CopyCurl | Save | Export => {
                self.take_out(action, argument)?
            }
            Pause | Faster | Slower | SeekForward | SeekBack | StepEvent | StepEventBack
            | StepBlock | StepBlockBack | StepTurn | StepTurnBack | SkipIdle => {
                self.steer_replay(|replay, session| steer(action, replay, session));
            }
            _ => self.navigate(action, argument)?,
        }
        Ok(())
    }

    fn navigate(&mut self, action: Action, argument: &str) -> anyhow::Result<()> {
        use Action::*;
        let (scene, conversation) = (
            self.source.scene(&self.session, self.now),
            self.session.conversation(),
        );
        let detail = self
            .detail
            .as_mut()
            .filter(|_| self.focus == Focus::Details);
        let number = || {
            argument
                .parse::<u32>()
                .map_err(|_| anyhow!("/{} takes no argument", action.name()))
        };
        match (action, detail, action.motion()) {
            (_, Some(detail), Some(motion)) => detail.scroll(motion),
            (Fold, Some(detail), _) => detail.fold(),
            (NextTab | PreviousTab, Some(detail), _) => detail.turn_tab(action == NextTab),
            (Enter | Details, Some(_), _) => self.go_back(),
            (_, None, Some(Motion::Lines(by))) => self.pane.step(scene, by > 0),
            (_, None, Some(motion)) => self.pane.scroll(scene, motion),
            (NextBlock | PreviousBlock, ..) => {
                let by = Motion::Lines(if action == NextBlock { 1 } else { -1 });
                self.pane.select(
                    scene,
                    by.applied_to(self.pane.selected_index(), self.pane.rows.list.len(), 0),
                );
            }
            (Fold | FoldAll, ..) => self.pane.fold(scene, action == FoldAll),
            (Enter, ..)
                if let Some(thread) = self
                    .pane
                    .selected()
                    .and_then(|row| conversation.sub_agent_of(row)) =>
            {
                self.show_thread(thread)
            }
            (Enter | Details, ..) => {
                self.pane.hold_selection();
                (self.detail, self.focus) = (
                    self.detail.take().or_else(|| Some(Detail::new())),
                    Focus::Details,
                );
            }
            (
                NextAdvice | PreviousAdvice | NextPrompt | PreviousPrompt | NextError
                | PreviousError,
                ..,
            ) => self.jump(action)?,
            (NextBranch | PreviousBranch, ..) => self.switch_branch(action == NextBranch)?,
            (Search, ..) => {
                // In a chat the end is in view, and what is sought lies above it.
                let from = if self.pane.selects_last() {
                    0
                } else {
                    self.pane.selected_index()
                };
                self.pane.search = self::Search::new(argument, from);
                self.search_input = argument.is_empty().then(|| (self::Editor::default(), from));
                self.focus = Focus::Transcript;
            }
            (NextMatch | PreviousMatch, ..) if self.pane.search.is_none() => {
                return Err(anyhow!(
                    "press {} to search first",
                    self.keymap.mention(Search)
                ));
            }
            (NextMatch | PreviousMatch, ..) => self.pane.next_match(scene, action == NextMatch),
            (Bookkeeping, ..) => {
                self.pane.rows.filter.with_bookkeeping ^= true;
                self.say(if self.pane.rows.filter.with_bookkeeping {
                    "Bookkeeping is shown"
                } else {
                    "Bookkeeping is hidden"
                });
            }
            (Filter, ..) => {
                let unknown =
                    |_| anyhow!("there is no kind `{argument}`; /filter alone lists them");
                self.pane.rows.filter.only = (!matches!(argument, "all" | "off"))
                    .then(|| argument.parse())
                    .transpose()
                    .map_err(unknown)?;
            }
            (Outline, ..) => {
                let row = EntryId(number()?);
                self.pane.jump_to(scene, self.pane.rows.position(row));
                self.focus = Focus::Transcript;
            }
            (Threads, ..) => conversation
                .thread_ids()
                .nth(number()? as usize)
                .into_iter()
                .for_each(|thread| self.show_thread(thread)),
            _ => {}
        }
        Ok(())
    }

    fn jump(&mut self, action: Action) -> anyhow::Result<()> {
        let (scene, conversation) = (
            self.source.scene(&self.session, self.now),
            self.session.conversation(),
        );
        let forward = matches!(
            action,
            Action::NextAdvice | Action::NextPrompt | Action::NextError
        );
        let flagged: foldhash::HashSet<_> = scene
            .findings
            .iter()
            .filter_map(|finding| finding.entry)
            .collect();
        let (what, wanted): (_, &dyn Fn(EntryId) -> bool) = match action {
            Action::NextAdvice | Action::PreviousAdvice => ("advisor call", &|row| {
                rows::category(conversation, row) == Some(Category::Advisor)
            }),
            Action::NextPrompt | Action::PreviousPrompt => {
                ("prompt", &|row| conversation[row].is_prompt())
            }
            _ => ("error", &|row| {
                rows::is_error(conversation, row) || flagged.contains(&row)
            }),
        };
        let has_moved = self.pane.jump_to_next(scene, forward, wanted);
        has_moved
            .then_some(())
            .ok_or_else(|| anyhow!("no {what} {}", if forward { "below" } else { "above" }))
    }

    /// Switches at the nearest fork at or above the selection, or else at the last one on the branch.
    fn switch_branch(&mut self, forward: bool) -> anyhow::Result<()> {
        self.require_idle()?;
        let conversation = self.session.conversation();
        let fork_above = |turn| {
            conversation
                .lineage(turn)
                .find(|&turn| conversation.siblings(turn).len() > 1)
        };
        let fork = fork_above(self.pane.selected().map(|row| conversation[row].turn))
            .or_else(|| fork_above(self.pane.rows.leaf));
        let fork = fork.ok_or_else(|| anyhow!("this conversation has only one branch"))?;
        let siblings = conversation.siblings(fork);
        let position = siblings
            .iter()
            .position(|&sibling| sibling == fork)
            .unwrap_or(0);
        let position = (position + if forward { 1 } else { siblings.len() - 1 }) % siblings.len();
        let (other, note) = (
            siblings[position],
            format!("Branch {} of {}", position + 1, siblings.len()),
        );
        self.select_turn(conversation.newest_leaf(other));
        self.catch_up();
        let conversation = self.session.conversation();
        if let Some(row) = self
            .pane
            .rows
            .list
            .iter()
            .position(|&row| conversation[row].turn == other)
            .filter(|_| self.focus != Focus::Composer)
        {
            self.pane
                .jump_to(self.source.scene(&self.session, self.now), row);
        }
        self.say(&note);
        Ok(())
    }

    pub(super) fn select_turn(&mut self, turn: TurnId) {
        self.session.transcript.record(
            Some(self.now),
            Record::Select {
                turn: self.session.conversation()[turn].key,
            },
        );
    }

    fn show_thread(&mut self, thread: ThreadId) {
        let is_sub_agent = self.session.conversation()[thread].is_sub_agent;
        if let Source::Tap(tapping) = &mut self.source {
            tapping.is_pinned = true;
        }
        let pane = self.pane.like(
            Subject::Thread(thread),
            matches!(self.source, Source::Tap(_)),
        );
        let outer = std::mem::replace(&mut self.pane, pane);
        if is_sub_agent {
            self.outer_panes.push(outer)
        } else {
            self.outer_panes.clear()
        }
    }

    fn go_back(&mut self) {
        if self.detail.take().is_some() {
            self.focus = if self.focus == Focus::Details {
                Focus::Transcript
            } else {
                self.focus
            };
        } else if self.is_busy() {
            self.stop_turn();
        } else if self.pane.search.take().is_some()
            || self.pane.rows.filter.only.take().is_some()
            || std::mem::take(&mut self.is_plain)
        {
        } else if let Some(outer) = self.outer_panes.pop() {
            self.pane = outer;
        } else if let Some(chatting) = self.source.chatting_mut() {
            chatting.stop_editing();
            self.focus = Focus::Composer;
        } else if let Source::Tap(tapping) = &mut self.source {
            tapping.is_pinned = false;
            self.pane.follow();
        }
    }

    fn move_focus(&mut self) {
        self.focus = match self.focus {
            Focus::Transcript if self.detail.is_some() => Focus::Details,
            Focus::Transcript | Focus::Details if self.source.chatting().is_some() => {
                Focus::Composer
            }
            _ => Focus::Transcript,
        };
        if self.focus == Focus::Transcript {
            self.pane
                .scroll(self.source.scene(&self.session, self.now), Motion::Lines(0));
        }
    }

    pub fn browse(&mut self) {
        let library = Box::<Library>::default();
        self.effects
            .push(Effect::Start(library.lease.ticket(), Task::List));
        self.overlays.push(Overlay::Library(library));
    }

    fn set_screen(&mut self, setting: Setting, value: &str) -> anyhow::Result<()> {
        let mut settings = self.settings.clone();
        let toggled = if settings.mouse { "off" } else { "on" };
        settings.enter(
            setting,
            if value.is_empty() { toggled } else { value },
            &self.session.resources,
        )?;
        self.appearance
            .choose(&settings.theme, &self.session.resources.folders.themes())?;
        self.say(&format!("{setting} → {}", settings.get(setting)));
        self.settings = settings;
        Ok(())
    }

    /// `steer` says whether the conversation was folded again.
    pub(super) fn steer_replay(&mut self, steer: impl FnOnce(&mut Replay, &mut Session) -> bool) {
        if self
            .source
            .replay_mut()
            .is_some_and(|replay| steer(replay, &mut self.session))
        {
            self.reset_view(true);
        }
    }
}

fn steer(action: Action, replay: &mut Replay, session: &mut Session) -> bool {
    match action {
        Action::Pause if replay.is_at_end() => {
            replay.is_playing = true;
            return replay.seek_to(0.0, session);
        }
        Action::Pause => replay.is_playing ^= true,
        Action::Faster | Action::Slower => replay.change_speed(action == Action::Faster),
        Action::SkipIdle => replay.toggle_idle_gaps(),
        Action::SeekForward => return replay.seek_by(SEEK, session),
        Action::SeekBack => return replay.seek_by(-SEEK, session),
        Action::StepEvent | Action::StepEventBack => {
            return replay.step(Stride::Event, action == Action::StepEvent, session);
        }
        Action::StepBlock | Action::StepBlockBack => {
            return replay.step(Stride::Block, action == Action::StepBlock, session);
        }
        Action::StepTurn | Action::StepTurnBack => {
            return replay.step(Stride::Turn, action == Action::StepTurn, session);
        }
        _ => {}
    }
    false
}
