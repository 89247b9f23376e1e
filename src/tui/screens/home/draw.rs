//! Drawing Home: the header, the view in front, and the hints.

use ratatui::layout::Rect;

use super::header::{self, View};
use super::screen::HomeScreen;
use crate::present::muted;
use crate::tui::actions::{Action, HomeAction};
use crate::tui::component::Context;
use crate::tui::motion::Direction;
use crate::tui::overlays::help;
use crate::tui::widgets::canvas::{self, Canvas};
use crate::tui::widgets::hints::{Hint, HintBar};

impl HomeScreen {
    /// Returns the hints for the foot of the screen.
    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, context: &Context) -> HintBar {
        let padded = canvas::padded(area);
        let body = canvas::rows_from(padded, 2);
        self.catch_up(context);
        self.follow_logs(context);
        let library = &self.library;
        let period = self.period(context);

        if self.view != View::Conversations && library.survey.is_none() {
            canvas.line(canvas::row(body, 1), self.progress.line());
        } else if self.listing.is_none() {
            match self.view {
                View::Conversations => self.conversations.draw(canvas, body, library, context),
                View::Spending => self.spending.draw(canvas, body, library, context),
                View::Advisor => self.advisor.draw(canvas, body, library, period, context),
                View::Cache => self.cache.draw(canvas, body, library, period, context),
            }
        }

        let facts = if self.surveying.is_some() {
            vec![muted(format!("reading {}", self.progress.percent()))]
        } else if self.view == View::Conversations {
            self.conversations.facts(library)
        } else {
            self.spending.facts(period)
        };
        self.header_area = canvas::row(padded, 0);
        canvas.text(
            padded,
            header::lines(self.view, &facts, canvas::width(padded)),
        );

        self.changes.draw(canvas, area);
        self.hints()
    }

    fn hints(&self) -> HintBar {
        let hint = |action, label| Hint::new(Action::Home(action), label);
        let sideways = |label| {
            let [back, forward] = [Direction::Back, Direction::Forward].map(HomeAction::Sideways);
            Hint::pair(Action::Home(back), Action::Home(forward), label)
        };

        let mut hints = vec![
            hint(HomeAction::Open, "open"),
            hint(HomeAction::View(Direction::Forward), "next view"),
        ];
        match self.view {
            View::Conversations => hints.extend([
                hint(HomeAction::Sort, "sort"),
                hint(HomeAction::Resume, "resume"),
                hint(HomeAction::Rename, "rename"),
                hint(HomeAction::Delete, "delete"),
            ]),
            View::Spending => hints.extend([
                hint(HomeAction::Period, "period"),
                sideways("column"),
                hint(HomeAction::Step, "day, week, month"),
            ]),
            View::Advisor | View::Cache => {
                hints.extend([hint(HomeAction::Period, "period"), sideways("report, list")]);
            }
        }
        hints.push(Hint::new(help::LISTING.action(), "help"));

        HintBar {
            hints,
            is_typing: self.view == View::Conversations,
            ..HintBar::default()
        }
    }
}
