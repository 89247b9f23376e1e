//! Drawing the chat: the viewer, the composer below it, and a question or a comparison over them.

use super::activity;
use super::comparison::Comparison;
use super::hints;
use super::question::{self, Presence};
use super::screen::{ChatScreen, place_in};
use crate::text::{Line, ThemeColor};
use crate::tui::component::Context;
use crate::tui::panes::composer::Activity;
use crate::tui::screens::viewer::{Focus, Regions, Surroundings};
use crate::tui::widgets::canvas::{self, Canvas};
use crate::tui::widgets::hints::HintBar;

const EDITING: &str = "editing an earlier prompt: enter makes a new branch, esc cancels";

impl ChatScreen {
    /// Returns the hints for the foot of the screen, unless the viewer has drawn there itself.
    pub(super) fn draw_parts(
        &mut self,
        canvas: &mut Canvas,
        regions: Regions,
        context: &Context,
    ) -> Option<HintBar> {
        let chat = self.turns.chat();
        let place = place_in(&self.viewer, chat);
        let contents = self.composer.lay_out(regions.whole, context, &place);
        if regions.has_keys {
            self.composer.mark_shown();
        }

        let mut empty_state = Vec::new();
        if self.viewer.transcript().rows().is_empty() {
            empty_state = activity::empty_state(chat, context);
        }

        let surroundings = Surroundings {
            is_loading: false,
            heading: activity::heading(chat),
            empty_state,
            trouble: self.save_trouble.as_deref(),
            clock: chat.is_busy().then_some(context.now),
            is_live: chat.is_busy(),
            chat: Some(chat),
            dock_height: contents.height(),
        };
        self.viewer.draw(canvas, regions, &surroundings, context);

        let presence = self.presence_of_question(regions, context);
        let activity = self.activity(presence, context);
        contents.draw(canvas, self.viewer.dock(), &activity);
        if let Some(comparison) = &mut self.comparison {
            let below_header = canvas::rows_from(regions.body, 1);
            comparison.draw(canvas, below_header, self.turns.chat(), context);
        }
        self.draw_question(canvas, regions, presence);
        if activity.has_focus && self.comparison.is_none() {
            self.composer
                .draw_completion(canvas, self.viewer.above_dock());
        }

        let hints = if self.asking.has_keys() {
            hints::in_question()
        } else if self.comparison.is_some() {
            Comparison::hints(self.chat())
        } else {
            hints::in_panes(&self.viewer, self.chat(), context.session.conversation())
        };
        let mut bar = self.viewer.foot(canvas, regions, hints)?;
        bar.is_typing &= self.comparison.is_none();
        Some(bar)
    }

    fn presence_of_question(&self, regions: Regions, context: &Context) -> Presence {
        let would_type = self.viewer.focus() == Focus::Composer;
        if !regions.has_keys {
            Presence::Covered
        } else if would_type && self.asking.wants_keys(context.now) {
            Presence::Focused
        } else if would_type && self.composer.is_completing() {
            Presence::Covered
        } else {
            Presence::Visible
        }
    }

    fn activity(&mut self, presence: Presence, context: &Context) -> Activity {
        let leaf = self.turns.parent(context.session);
        let parts = self.composer.bulks();
        let price = self
            .price_tag
            .line(self.turns.chat(), leaf, &parts, context);

        let title = match self.chat().runs().first() {
            Some(run) => activity::of_run(run, context.session.conversation(), context.now),
            None if self.turns.is_editing() => Line::new(EDITING, ThemeColor::Accent),
            None => Line::default(),
        };

        Activity {
            title,
            price,
            is_busy: self.chat().is_busy(),
            has_focus: self.viewer.focus() == Focus::Composer && presence != Presence::Focused,
        }
    }

    /// A question stands above the composer, unless the screen is too short or the composer is hidden.
    fn draw_question(&mut self, canvas: &mut Canvas, regions: Regions, presence: Presence) {
        let mut room = regions.body;
        let above_dock = room.height.saturating_sub(self.viewer.dock().height);
        if above_dock >= question::MIN_HEIGHT && self.comparison.is_none() {
            room.height = above_dock;
        }
        self.asking.draw(canvas, room, presence);
    }
}
