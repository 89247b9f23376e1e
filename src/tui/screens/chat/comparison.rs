//! One prompt under several setups, streaming side by side.

use crossterm::event::KeyCode;
use ratatui::layout::{Constraint, Layout, Margin, Position, Rect};

use crate::chat::Chat;
use crate::model::{Tokens, TurnId};
use crate::present::{captions, muted, plain};
use crate::text::{Line, ThemeColor, figures};
use crate::tui::actions::{Action, AppAction, ViewerAction};
use crate::tui::component::Context;
use crate::tui::input::Input;
use crate::tui::keys::{Key, Keymap};
use crate::tui::motion::{Direction, Motion};
use crate::tui::panes::transcript::{Anchor, Marker, PaneSubject, RenderContext, TranscriptPane};
use crate::tui::widgets::canvas::{self, Border, Canvas};
use crate::tui::widgets::hints::Hint;

const FIGURES_HEIGHT: u16 = 4;

enum ComparisonAction {
    /// The column with this index.
    Choose(usize),
    Step(Direction),
    Click(Position),
    Scroll(Motion),
    Accept,
    Leave,
}

impl ComparisonAction {
    fn of_input(input: &Input, keymap: &Keymap) -> Option<Self> {
        match input {
            Input::Key(key, _) => Self::of_key(*key, keymap),
            Input::Click(at) => Some(Self::Click(*at)),
            Input::Wheel(_, motion) => Some(Self::Scroll(*motion)),
            Input::Paste(_) | Input::Drag(_) => None,
        }
    }

    fn of_key(key: Key, keymap: &Keymap) -> Option<Self> {
        if let Some(number) = key.character().and_then(|digit| digit.to_digit(10)) {
            return Some(Self::Choose((number as usize).saturating_sub(1)));
        }
        if keymap.is_cancel(key) {
            return Some(Self::Leave);
        }
        if key.code == KeyCode::Enter {
            return Some(Self::Accept);
        }

        match keymap.reading_action(key)? {
            Action::App(AppAction::Branch(direction)) => Some(Self::Step(direction)),
            Action::App(AppAction::NextPane) => Some(Self::Step(Direction::Forward)),
            Action::App(AppAction::Quit) => Some(Self::Leave),
            Action::Viewer(ViewerAction::Move(motion)) => Some(Self::Scroll(motion)),
            _ => None,
        }
    }
}

/// How the user ended a comparison.
pub enum ComparisonVerdict {
    /// Go on from this answer.
    Keep(ComparedAnswer),
    /// Go back to the branch that ends at this turn.
    Leave(TurnId),
}

/// The turn in which one setup answers.
#[derive(Clone)]
pub struct ComparedAnswer {
    pub setup: String,
    pub turn: TurnId,
}

struct Column {
    answer: ComparedAnswer,
    pane: TranscriptPane,
    /// Where it was last drawn.
    area: Rect,
}

/// A column for each answer, one of which is chosen.
pub struct Comparison {
    columns: Vec<Column>,
    chosen: usize,
    came_from: TurnId,
}

impl Comparison {
    pub fn new(answers: Vec<ComparedAnswer>, came_from: TurnId) -> Self {
        let mut columns = Vec::new();
        for answer in answers {
            columns.push(Column {
                pane: TranscriptPane::new(PaneSubject::Answer(answer.turn), Anchor::End),
                answer,
                area: Rect::ZERO,
            });
        }

        Self {
            columns,
            chosen: 0,
            came_from,
        }
    }

    pub fn on_input(
        &mut self,
        input: &Input,
        chat: &Chat,
        context: &Context,
    ) -> Option<ComparisonVerdict> {
        match ComparisonAction::of_input(input, context.keymap)? {
            ComparisonAction::Choose(index) => self.choose(index),
            ComparisonAction::Step(direction) => {
                self.choose(self.chosen.saturating_add_signed(direction.step()));
            }
            ComparisonAction::Click(at) => {
                let mut columns = self.columns.iter();
                self.choose(columns.position(|column| column.area.contains(at))?);
            }
            ComparisonAction::Scroll(motion) => {
                for column in &mut self.columns {
                    column.pane.scroll(motion, render_context(chat, context));
                }
            }
            ComparisonAction::Accept => {
                return Some(ComparisonVerdict::Keep(
                    self.columns[self.chosen].answer.clone(),
                ));
            }
            ComparisonAction::Leave => return Some(ComparisonVerdict::Leave(self.came_from)),
        }
        None
    }

    fn choose(&mut self, index: usize) {
        self.chosen = index.min(self.columns.len() - 1);
    }

    pub fn hints(chat: &Chat) -> Vec<Hint> {
        let leave = if chat.is_busy() {
            "stop"
        } else {
            "keep the old answer"
        };

        vec![
            Hint::pair(
                Action::App(AppAction::Branch(Direction::Back)),
                Action::App(AppAction::Branch(Direction::Forward)),
                "choose",
            ),
            Hint::new(Action::Viewer(ViewerAction::Enter), "go on from it"),
            Hint::pair(
                Action::Viewer(ViewerAction::Move(Motion::Lines(1))),
                Action::Viewer(ViewerAction::Move(Motion::Lines(-1))),
                "scroll",
            ),
            Hint::new(Action::App(AppAction::Back), leave),
        ]
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, chat: &Chat, context: &Context) {
        let areas = Layout::horizontal(vec![Constraint::Fill(1); self.columns.len()]).split(area);

        for (index, column) in self.columns.iter_mut().enumerate() {
            let is_chosen = index == self.chosen;
            let title = if is_chosen {
                Line::new(
                    format!("▌ {}", column.answer.setup),
                    ThemeColor::Accent.bold(),
                )
            } else {
                plain(format!("{} {}", index + 1, column.answer.setup))
            };
            let border = Border {
                color: canvas::focus_color(is_chosen),
                title,
                ..Border::default()
            };

            column.area = areas[index];
            canvas.border(column.area, border);
            column.draw_inside(canvas, chat, context);
        }
        canvas.hide_cursor();
    }
}

impl Column {
    fn draw_inside(&mut self, canvas: &mut Canvas, chat: &Chat, context: &Context) {
        let [text, figures] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(FIGURES_HEIGHT)])
                .areas(self.area.inner(Margin::new(1, 1)));

        self.pane.catch_up(context.session.conversation());
        let viewport = self.pane.view(
            canvas::width(text),
            canvas::height(text),
            Marker::Hidden,
            render_context(chat, context),
        );
        canvas.text(text, viewport.lines);

        let figures = canvas::padded(figures);
        canvas.text(figures, self.figures(chat, context, canvas::width(figures)));
    }

    fn figures(&self, chat: &Chat, context: &Context, width: usize) -> Vec<Line> {
        let session = &*context.session;
        let conversation = session.conversation();
        let turn = self.answer.turn;

        let key = conversation[turn].key;
        let is_running = chat.runs().iter().any(|run| run.turn == key);
        let time = match captions::turn_span(conversation, turn) {
            Some(span) if is_running => {
                format!("running {}", figures::clock(context.now.since(span.began)))
            }
            Some(span) => figures::duration(span.duration()),
            None => String::new(),
        };

        let tally = session.ledger.turn(conversation, turn);
        let calls_color = if tally.advisor_calls > 0 {
            ThemeColor::Advisor
        } else {
            ThemeColor::Muted
        };

        let exchanges = conversation[turn].exchanges.iter();
        let tokens: Tokens = exchanges.map(|&id| session.bill(id).tokens()).sum();
        let about = if is_running { "~" } else { "" };
        let input = figures::tokens(tokens.prompt());
        let output = figures::tokens(tokens.output);

        vec![
            Line::rule(width),
            Line::new(tally.headline(), ThemeColor::Text.bold()).spread(&plain(time), width),
            Line::new(
                figures::count(tally.advisor_calls, "advisor call"),
                calls_color,
            ),
            muted(format!("{about}{input} in · {about}{output} out")),
        ]
    }
}

fn render_context<'a>(chat: &Chat, context: &'a Context) -> RenderContext<'a> {
    RenderContext {
        session: context.session,
        appearance: context.appearance,
        jobs: context.jobs,
        clock: chat.is_busy().then_some(context.now),
        is_loading: false,
        findings: &[],
    }
}
