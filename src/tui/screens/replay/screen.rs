//! The replay's screen: a viewer whose session follows the play head.

use std::time::Duration;

use super::player::Player;
use super::seeker::Seeker;
use super::timeline;
use crate::present::muted;
use crate::text::Line;
use crate::timestamp::Timestamp;
use crate::tui::actions::{Action, AppAction, ReplayAction, Scope, Stride};
use crate::tui::component::{Context, Outcome, Place, Request};
use crate::tui::input::Input;
use crate::tui::keys::Keymap;
use crate::tui::motion::Direction::{self, Back, Forward};
use crate::tui::panes::transcript::Anchor;
use crate::tui::screens::follower::{FileChange, Follower, OpenedFile, REPLACED};
use crate::tui::screens::screen::Screen;
use crate::tui::screens::viewer::{Regions, Surroundings, Viewer, help_hint};
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::hints::{Hint, HintBar};

/// The screen for watching a file play.
pub struct ReplayScreen {
    viewer: Viewer,
    follower: Follower,
    player: Player,
    seeker: Seeker,
    /// When the player was last advanced.
    advanced_at: Timestamp,
}

impl ReplayScreen {
    /// The session must be over the file's empty transcript.
    pub fn new(file: OpenedFile, mut viewer: Viewer, context: &Context) -> Self {
        let (follower, events) = Follower::new(file);
        let mut player = Player::default();
        player.extend(events, 0);

        viewer.reset(Anchor::End);
        Self {
            viewer,
            follower,
            player,
            seeker: Seeker::default(),
            advanced_at: context.now,
        }
    }

    pub fn update(&mut self, action: ReplayAction) {
        self.player.update(action);
    }

    fn on_file_change(&mut self, change: FileChange, context: &mut Context) -> Outcome {
        match change {
            FileChange::Events { events, file } => self.player.extend(events, file),
            FileChange::CaughtUp => {
                if let Some(first_moved) = self.player.interleave() {
                    self.seeker.forget_from(first_moved, context);
                }
            }
            FileChange::Replaced => {
                self.player = Player::default();
                self.seeker = Seeker::default();
                self.viewer.reset(Anchor::End);
                return Ok(Some(Request::Say(REPLACED.to_owned())));
            }
            FileChange::Failed(error) => return self.follower.report(error),
        }
        Ok(None)
    }

    fn empty_state(&self, keymap: &Keymap) -> Line {
        if !self.follower.has_caught_up() {
            return muted("Waiting for input…");
        }
        let key = keymap.mention(Action::Replay(ReplayAction::Pause));
        muted(format!("The start of the replay. {key} plays or pauses."))
    }
}

impl Screen for ReplayScreen {
    fn viewer(&self) -> &Viewer {
        &self.viewer
    }

    fn viewer_mut(&mut self) -> &mut Viewer {
        &mut self.viewer
    }

    fn follower(&self) -> Option<&Follower> {
        Some(&self.follower)
    }

    fn place(&self) -> Place<'_> {
        self.viewer.place(&[Scope::Replay])
    }

    fn on_input(&mut self, input: &Input, context: &mut Context) -> Outcome {
        let dock = self.viewer.dock();
        if let Input::Click(at) = input
            && dock.contains(*at)
        {
            self.player.seek_to(timeline::fraction_at(dock, at.x));
            return Ok(None);
        }

        let scopes = [Scope::Replay, Scope::Transcript, Scope::Anywhere];
        Ok(self.viewer.on_input(input, &scopes, context))
    }

    fn poll(&mut self, context: &mut Context) -> Outcome {
        let outcome = match self.follower.poll(context) {
            Some(change) => self.on_file_change(change, context),
            None => Ok(None),
        };

        self.player.advance(context.now.since(self.advanced_at));
        self.advanced_at = context.now;

        let events = self.player.schedule().events();
        self.seeker.go_to(self.player.played(), events, context);
        if self.seeker.take_has_gone_back() {
            self.viewer.reset(Anchor::End);
        }
        outcome
    }

    fn next_tick(&self, _: &Context) -> Option<Duration> {
        self.player.wait()
    }

    fn draw(
        &mut self,
        canvas: &mut Canvas,
        regions: Regions,
        context: &Context,
    ) -> Option<HintBar> {
        let surroundings = Surroundings {
            heading: self.follower.heading(),
            empty_state: vec![self.empty_state(context.keymap)],
            clock: self.player.recorded_time(),
            dock_height: timeline::HEIGHT,
            ..Surroundings::default()
        };
        self.viewer.draw(canvas, regions, &surroundings, context);
        timeline::draw(canvas, self.viewer.dock(), &self.player);
        self.viewer.foot(canvas, regions, hints())
    }
}

fn hints() -> Vec<Hint> {
    vec![
        Hint::new(Action::Replay(ReplayAction::Pause), "pause"),
        both_ways(ReplayAction::Speed, "speed"),
        both_ways(ReplayAction::Seek, "seek"),
        both_ways(|way| ReplayAction::Step(Stride::Block, way), "block"),
        Hint::new(Action::App(AppAction::Quit), "quit"),
        both_ways(|way| ReplayAction::Step(Stride::Event, way), "event"),
        both_ways(|way| ReplayAction::Step(Stride::Turn, way), "turn"),
        Hint::new(Action::Replay(ReplayAction::SkipIdle), "idle gaps"),
        help_hint(),
    ]
}

fn both_ways(action: fn(Direction) -> ReplayAction, label: &'static str) -> Hint {
    let back = Action::Replay(action(Back));
    let forward = Action::Replay(action(Forward));
    Hint::pair(back, forward, label)
}
