//! Where each pane goes, and putting the frame together.

use ratatui::layout::{Constraint, Layout, Margin, Rect};

use super::app::{App, Focus};
use super::canvas::{self, Canvas, Labels};
use super::overlay::Overlay;
use super::overlay::picker::draw_input;
use super::sidebar::{self, Sidebar};
use super::source::Source;
use super::transcript::Marker;
use crate::text::{Line, ThemeColor};

/// The least width at which each pane stands beside the transcript.
const SIDEBAR_FROM: u16 = 100;
const DETAIL_FROM: u16 = 116;
const BOTH_FROM: u16 = 180;
const TALLEST_TOAST: usize = 4;

/// Where things were last drawn, for the mouse.
#[derive(Clone, Copy, Debug, Default)]
pub struct Areas {
    pub transcript: Rect,
    pub detail: Rect,
    /// The composer, or a replay's timeline.
    pub dock: Rect,
}

impl App {
    pub fn compose(&mut self, screen: Rect) -> Canvas {
        self.catch_up();
        self.refresh_completion();
        let mut canvas = Canvas::default();
        let text_width = canvas::size(screen).0.saturating_sub(2);
        let toast = self
            .toast
            .clone()
            .map(|toast| toast.wrapped(text_width))
            .unwrap_or_default();
        let window = self.source.chatting_mut().map(|chatting| {
            chatting.composer.window(
                text_width.saturating_sub(2),
                (canvas::size(screen).1 / 3).max(1),
            )
        });
        let dock_height = window.as_ref().map_or(
            if self.source.replay().is_some() { 2 } else { 0 },
            |window| window.lines.len() as u16 + 2,
        );
        let has_sidebar = !self.is_plain
            && screen.width
                >= if self.detail.is_some() {
                    BOTH_FROM
                } else {
                    SIDEBAR_FROM
                };
        let trouble = self
            .trouble()
            .map(|trouble| Line::new(trouble, ThemeColor::Error).wrapped(text_width))
            .unwrap_or_default();
        let heights = [
            trouble.len() as u16,
            u16::from(!has_sidebar),
            dock_height,
            toast.len().clamp(1, TALLEST_TOAST) as u16,
        ]
        .map(Constraint::Length);
        let [body, banner, summary, dock, foot] =
            Layout::vertical([&[Constraint::Fill(1)], &heights[..]].concat()).areas(screen);
        let [main, side] = Layout::horizontal([
            Constraint::Fill(1),
            Constraint::Length(if has_sidebar { sidebar::WIDTH } else { 0 }),
        ])
        .areas(body);
        let [header, main] = Layout::vertical([
            Constraint::Length(if screen.height > 16 { 2 } else { 1 }),
            Constraint::Fill(1),
        ])
        .areas(main);
        let [transcript, detail] = match &self.detail {
            None => [main, Rect::ZERO],
            Some(_) if screen.width >= DETAIL_FROM => {
                Layout::horizontal([Constraint::Fill(1); 2]).areas(main)
            }
            Some(_) => [main, main],
        };
        self.areas = Areas {
            transcript,
            detail,
            dock,
        };
        let padded = |area: Rect| area.inner(Margin::new(1, 0));

        canvas.text(
            padded(header),
            vec![self.header(canvas::size(padded(header)).0)],
        );
        canvas.text(padded(banner), trouble);
        let has_more = self.draw_transcript(&mut canvas, transcript);
        self.draw_sidebar(&mut canvas, side, padded(summary));
        self.draw_detail(&mut canvas, detail);
        if let Some(replay) = self.source.replay() {
            canvas.text(padded(dock), replay.lines(text_width).into());
        }
        if let Some((chatting, window)) = self.source.chatting_mut().zip(window) {
            chatting.draw(
                &mut canvas,
                dock,
                window,
                self.focus == Focus::Composer,
                &self.session,
                self.now,
            );
            if self.focus == Focus::Composer {
                chatting.draw_completion(&mut canvas, main.union(summary));
            }
        }
        let above_foot = Rect {
            height: screen.height - foot.height,
            ..screen
        };
        self.draw_overlays(&mut canvas, above_foot);
        if let Some(chatting) = self.source.chatting_mut() {
            chatting.draw_approval(&mut canvas, above_foot, &self.session, self.now);
        }
        let status = self
            .pane
            .search
            .as_ref()
            .map(|search| Line::new(search.status(), ThemeColor::Warning));
        match &mut self.search_input {
            Some((input, _)) => {
                canvas.text(
                    padded(foot),
                    vec![Line::default().spread(&status.unwrap_or_default(), text_width)],
                );
                draw_input(
                    &mut canvas,
                    Rect {
                        width: foot.width.saturating_sub(22),
                        ..padded(foot)
                    },
                    "/",
                    input,
                    "",
                );
            }
            None if !toast.is_empty() => canvas.text(padded(foot), toast),
            None => {
                let query = self.pane.search.as_ref().map(|search| {
                    Line::new(format!("/{}  ", search.text), ThemeColor::Muted).clipped(24)
                });
                let more = Line::new(
                    if has_more && self.source.is_live(&self.session) {
                        "↓ more below"
                    } else {
                        ""
                    },
                    ThemeColor::Accent,
                );
                let right = query
                    .zip(status)
                    .map_or(more, |(query, status)| query.then(&status));
                canvas.text(
                    padded(foot),
                    vec![
                        self.hints(text_width.saturating_sub(right.width() + 1))
                            .spread(&right, text_width),
                    ],
                );
            }
        }
        canvas
    }

    fn trouble(&self) -> Option<&str> {
        match &self.source {
            Source::Chat(chatting) => chatting.save_trouble.as_deref(),
            Source::Tap(tapping) => tapping.trouble.as_deref(),
            _ => None,
        }
    }

    /// Returns whether there is more below.
    fn draw_transcript(&mut self, canvas: &mut Canvas, area: Rect) -> bool {
        let (width, height) = canvas::size(area);
        let marker = match self.focus {
            _ if self.is_plain => Marker::Bare,
            Focus::Composer => Marker::Hidden,
            Focus::Transcript => Marker::Shown(ThemeColor::Accent),
            Focus::Details => Marker::Shown(ThemeColor::Muted),
        };
        let (lines, has_more) = self.pane.view(
            self.source.scene(&self.session, self.now),
            width,
            height,
            marker,
        );
        if lines.is_empty() {
            let inner = area.inner(Margin::new(3, u16::from(height > 12)));
            canvas.text(
                inner,
                self.empty_state()
                    .into_iter()
                    .flat_map(|line| line.wrapped(inner.width.into()))
                    .collect(),
            );
        }
        canvas.text(area, lines);
        has_more
    }

    fn draw_sidebar(&self, canvas: &mut Canvas, side: Rect, summary: Rect) {
        let conversation = self.session.conversation();
        let is_reading = self.focus != Focus::Composer && !self.pane.selects_last();
        let sidebar = Sidebar {
            session: &self.session,
            chat: self.source.chatting().map(|chatting| &chatting.chat),
            leaf: self.pane.rows.leaf,
            chosen: self
                .pane
                .selected()
                .filter(|_| is_reading)
                .map(|row| conversation[row].turn),
            now: self.source.scene(&self.session, self.now).now,
        };
        if side.is_empty() {
            return canvas.text(summary, vec![sidebar.one_line(summary.width.into())]);
        }
        let inner = Rect {
            x: side.x + 2,
            width: side.width.saturating_sub(3),
            ..side
        };
        canvas.rule(side);
        canvas.text(
            inner,
            sidebar.lines(inner.width.into(), inner.height.into()),
        );
    }

    fn draw_detail(&mut self, canvas: &mut Canvas, area: Rect) {
        let Some(detail) = &mut self.detail else {
            return;
        };
        let inside = canvas::inside(area);
        let (lines, cursor, has_more) = detail.view(
            &self.session,
            self.pane.selected(),
            inside.width.into(),
            inside.height.into(),
        );
        let labels = Labels {
            title: detail.tabs(),
            foot: Line::new(if has_more { "↓ more" } else { "" }, ThemeColor::Muted),
            ..Labels::default()
        };
        canvas.frame(
            area,
            if self.focus == Focus::Details {
                ThemeColor::Accent
            } else {
                ThemeColor::Faint
            },
            labels,
        );
        canvas.text(inside, lines);
        cursor
            .into_iter()
            .for_each(|cursor| canvas.highlight(inside, cursor));
    }

    fn draw_overlays(&mut self, canvas: &mut Canvas, area: Rect) {
        let scene = self.source.scene(&self.session, self.now);
        let runs = self
            .source
            .chatting()
            .map_or(&[][..], |chatting| chatting.chat.runs());
        for overlay in &mut self.overlays {
            canvas.cursor = None;
            match overlay {
                Overlay::Picker(picker) => picker.draw(canvas, area),
                Overlay::Question(question) => question.draw(canvas, area),
                Overlay::Page(page) => {
                    page.draw(canvas, area, self.session.catalog(), &self.keymap)
                }
                Overlay::Library(library) => library.draw(canvas, area),
                Overlay::Comparison(comparison) => {
                    let below_header = Rect {
                        y: area.y + 1,
                        ..area
                    }
                    .intersection(area);
                    comparison.draw(canvas, below_header, scene, |turn| {
                        runs.iter()
                            .any(|run| run.turn == self.session.conversation()[turn].key)
                    });
                }
            }
        }
    }
}
