//! What every screen that shows a conversation can do.

use std::time::Duration;

use super::follower::Follower;
use super::viewer::{Regions, Viewer};
use crate::tui::actions::Scope;
use crate::tui::component::{Context, Outcome, Place};
use crate::tui::input::Input;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::hints::HintBar;

/// How often a screen with running timers is drawn.
pub const TIMER_TICK: Duration = Duration::from_millis(500);

/// A source of events around a [`Viewer`]. What a screen does not override, its viewer does.
pub trait Screen {
    fn viewer(&self) -> &Viewer;

    fn viewer_mut(&mut self) -> &mut Viewer;

    /// The reader of its file, if it shows one.
    fn follower(&self) -> Option<&Follower> {
        None
    }

    fn place(&self) -> Place<'_> {
        self.viewer().place(&[])
    }

    /// Whether this input depends on a job that has not ended.
    fn must_wait(&mut self, input: &Input, context: &Context) -> bool {
        self.viewer_mut().must_wait(input, context)
    }

    fn on_input(&mut self, input: &Input, context: &mut Context) -> Outcome {
        // A chat's keys are looked up too, so that they can say why they do nothing here.
        let scopes = [Scope::Transcript, Scope::Chat, Scope::Anywhere];
        Ok(self.viewer_mut().on_input(input, &scopes, context))
    }

    /// Closes or undoes the innermost thing.
    fn go_back(&mut self, _: &mut Context) -> anyhow::Result<()> {
        self.viewer_mut().go_back();
        Ok(())
    }

    fn next_pane(&mut self, context: &Context) {
        self.viewer_mut().next_pane(context);
    }

    /// Takes the results of its jobs, and does what has fallen due.
    fn poll(&mut self, context: &mut Context) -> Outcome;

    /// How long it can be left alone if nothing happens.
    fn next_tick(&self, context: &Context) -> Option<Duration>;

    /// Returns the hints for the foot of the screen, unless it has drawn there itself.
    fn draw(&mut self, canvas: &mut Canvas, regions: Regions, context: &Context)
    -> Option<HintBar>;
}
