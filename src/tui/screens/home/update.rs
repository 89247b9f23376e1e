//! Home's actions: changing the view, stepping down and back, and acting on a conversation.

use anyhow::{Result, ensure};

use super::choice::Choice;
use super::header::View;
use super::library::{Library, Row};
use super::resume;
use super::screen::{Above, HomeScreen};
use crate::transcript::Format;
use crate::tui::actions::{Action, AppAction, HomeAction};
use crate::tui::component::{Context, Outcome, Request};
use crate::tui::landing::Destination;
use crate::tui::motion::Direction;

impl HomeScreen {
    pub(super) fn switch_to(&mut self, view: View) {
        self.view = view;
        self.above = None;
    }

    /// Undoes the latest step down, and with none left leaves Home.
    pub(super) fn go_back(&mut self, context: &Context) -> Option<Request> {
        if let Some(Above { view, typed }) = self.above.take() {
            self.conversations.set_typed(&typed, &self.library, context);
            self.view = view;
            return None;
        }

        match self.view {
            View::Conversations if self.conversations.typed().is_empty() => {
                return Some(self.leave());
            }
            View::Conversations => self.conversations.set_typed("", &self.library, context),
            View::Spending if self.spending.has_selected_column() => self.spending.select_period(),
            View::Spending | View::Advisor | View::Cache => self.view = View::Conversations,
        }
        None
    }

    pub(super) fn leave(&self) -> Request {
        if self.is_first_screen {
            return Action::App(AppAction::Quit).into();
        }
        Request::CloseHome
    }

    pub fn update(&mut self, action: HomeAction, context: &Context) -> Outcome {
        match action {
            HomeAction::Open => return self.open(context),
            HomeAction::View(direction) => self.switch_to(self.view.beside(direction)),
            HomeAction::Find => self.switch_to(View::Conversations),
            HomeAction::Sort if self.view == View::Conversations => {
                self.conversations.next_order(&self.library, context);
            }
            HomeAction::Step if self.view == View::Spending => self.spending.next_step(),
            HomeAction::Sort | HomeAction::Step => {}
            HomeAction::Period => {
                self.period = Some(self.period(context).next());
                self.spending.select_period();
            }
            HomeAction::Sideways(direction) => match self.view {
                View::Conversations => {}
                View::Spending => self.spending.select_column(direction),
                View::Advisor => self.advisor.focus(direction),
                View::Cache => self.cache.focus(direction),
            },
            HomeAction::Resume | HomeAction::Rename | HomeAction::Delete => {
                return self.act_on_conversation(action, context);
            }
        }
        Ok(None)
    }

    fn choice(&mut self) -> Option<Choice> {
        match self.view {
            View::Conversations => self.conversations.choice(&self.library),
            View::Spending => self.spending.choice(&self.library),
            View::Advisor => self.advisor.choice(&self.library),
            View::Cache => self.cache.choice(&self.library),
        }
    }

    fn open(&mut self, context: &Context) -> Outcome {
        match self.choice() {
            Some(Choice::Conversation { row, block }) => {
                let path = existing(&self.library, row)?.summary.path.clone();
                let destination = block.unwrap_or(Destination::top_of(path));
                return Ok(Some(Request::OpenAt(destination)));
            }
            Some(Choice::Search(text)) => {
                self.above = Some(Above {
                    view: self.view,
                    typed: self.conversations.typed().to_owned(),
                });
                self.view = View::Conversations;
                self.conversations.set_typed(&text, &self.library, context);
            }
            // From a report, Enter leads to its list.
            None => return self.update(HomeAction::Sideways(Direction::Forward), context),
        }
        Ok(None)
    }

    fn act_on_conversation(&mut self, action: HomeAction, context: &Context) -> Outcome {
        let Some(Choice::Conversation { row, .. }) = self.choice() else {
            return Ok(None);
        };
        let row = existing(&self.library, row)?;

        if action == HomeAction::Rename {
            self.changes.ask_for_title(row, context)?;
        } else if action == HomeAction::Delete {
            self.changes.ask_to_delete(row, context)?;
        } else if row.summary.format == Some(Format::ClaudeCode) {
            let summary = row.summary.clone();
            self.resuming = Some(context.jobs.start(move || resume::in_claude_code(&summary)));
        } else {
            return Ok(Some(Request::Resume(row.summary.path.clone())));
        }
        Ok(None)
    }
}

/// The row, unless only the history knows of its conversation.
fn existing(library: &Library, row: usize) -> Result<&Row> {
    let row = &library.rows[row];
    ensure!(
        !row.summary.is_deleted,
        "its log has been deleted, and only what it cost is remembered"
    );
    Ok(row)
}
