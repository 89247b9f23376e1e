//! One prompt under several setups, streaming side by side.

use ratatui::layout::{Constraint, Layout, Position, Rect};

use crate::model::{Tokens, TurnId};
use crate::present::captions;
use crate::text::{Line, ThemeColor, figures};
use crate::tui::canvas::{self, Canvas, Labels};
use crate::tui::scroll::Motion;
use crate::tui::transcript::{Marker, Pane, Scene, Subject};

pub struct Comparison {
    columns: Vec<(String, TurnId, Pane, Rect)>,
    pub chosen: usize,
    /// The branch to go back to if none is picked.
    pub came_from: TurnId,
}

impl Comparison {
    pub fn new(runs: impl Iterator<Item = (String, TurnId)>, came_from: TurnId) -> Self {
        Self {
            columns: runs
                .map(|(name, turn)| {
                    (
                        name,
                        turn,
                        Pane::new(Subject::Answer(turn), true),
                        Rect::ZERO,
                    )
                })
                .collect(),
            chosen: 0,
            came_from,
        }
    }

    pub fn choose(&mut self, index: usize) {
        self.chosen = index.min(self.columns.len() - 1);
    }

    pub fn click(&mut self, at: Position) {
        self.chosen = self
            .columns
            .iter()
            .position(|column| column.3.contains(at))
            .unwrap_or(self.chosen);
    }

    pub fn chosen(&self) -> (&str, TurnId) {
        (&self.columns[self.chosen].0, self.columns[self.chosen].1)
    }

    pub fn scroll(&mut self, scene: Scene, motion: Motion) {
        self.columns
            .iter_mut()
            .for_each(|(_, _, pane, _)| pane.scroll(scene, motion));
    }

    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        area: Rect,
        scene: Scene,
        is_running: impl Fn(TurnId) -> bool,
    ) {
        let (session, conversation) = (scene.session, scene.session.conversation());
        let areas = Layout::horizontal(vec![Constraint::Fill(1); self.columns.len()]).split(area);
        for (index, ((name, turn, pane, drawn_at), &area)) in
            self.columns.iter_mut().zip(areas.iter()).enumerate()
        {
            let (is_chosen, tally) = (
                index == self.chosen,
                session.ledger.turn(conversation, *turn),
            );
            let title = Line::new(
                format!(
                    "{} {name}",
                    if is_chosen {
                        "▌".into()
                    } else {
                        (index + 1).to_string()
                    }
                ),
                if is_chosen {
                    ThemeColor::Accent.bold()
                } else {
                    ThemeColor::Text.into()
                },
            );
            canvas.frame(
                area,
                if is_chosen {
                    ThemeColor::Accent
                } else {
                    ThemeColor::Faint
                },
                Labels {
                    title,
                    ..Labels::default()
                },
            );
            let [text, figures] = Layout::vertical([Constraint::Fill(1), Constraint::Length(4)])
                .areas(area.inner(ratatui::layout::Margin::new(1, 1)));
            pane.catch_up(conversation);
            canvas.text(
                text,
                pane.view(scene, text.width.into(), text.height.into(), Marker::Hidden)
                    .0,
            );

            let tokens: Tokens = conversation[*turn]
                .exchanges
                .iter()
                .map(|&exchange| session.bill(exchange).tokens())
                .sum();
            let time = captions::turn_span(conversation, *turn).map(|(began, ended)| {
                match scene.now.filter(|_| is_running(*turn)) {
                    Some(now) => format!("running {}", figures::clock(now.since(began))),
                    None => figures::duration(ended.since(began)),
                }
            });
            let (figures_area, about) = (
                canvas::inside(Rect {
                    y: figures.y.saturating_sub(1),
                    height: figures.height + 2,
                    ..area
                }),
                if is_running(*turn) { "~" } else { "" },
            );
            let width = canvas::size(figures_area).0;
            let lines = vec![
                Line::new("─".repeat(width), ThemeColor::Faint),
                Line::new(tally.headline(), ThemeColor::Text.bold()).spread(
                    &Line::new(time.unwrap_or_default(), ThemeColor::Text),
                    width,
                ),
                Line::new(
                    figures::count(tally.advisor_calls, "advisor call"),
                    if tally.advisor_calls > 0 {
                        ThemeColor::Advisor
                    } else {
                        ThemeColor::Muted
                    },
                ),
                Line::new(
                    format!(
                        "{about}{} in · {about}{} out",
                        figures::tokens(tokens.prompt()),
                        figures::tokens(tokens.output)
                    ),
                    ThemeColor::Muted,
                ),
            ];
            canvas.text(figures_area, lines);
            *drawn_at = area;
        }
    }
}
