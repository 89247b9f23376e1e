//! The composer's keys and its box.

use crossterm::event::KeyCode;
use ratatui::layout::Rect;

use super::Chatting;
use crate::api::MAX_RETRIES;
use crate::chat::Phase;
use crate::model::{Kind, Timestamp, Tool};
use crate::session::Session;
use crate::text::{Line, ThemeColor, figures};
use crate::tui::actions::Action;
use crate::tui::app::App;
use crate::tui::canvas::{self, Canvas, Labels};
use crate::tui::editor::Window;
use crate::tui::keys::Key;
use crate::tui::scroll::Motion;

const MOST_COMPLETIONS: usize = 8;

impl App {
    /// Whether the composer took the key. If not, its `action` applies.
    pub(in crate::tui) fn press_in_composer(&mut self, key: Key, action: Option<Action>) -> bool {
        if key.character().is_none() {
            self.refresh_completion();
        }
        let is_busy = self.is_busy();
        let Some(chatting) = self.source.chatting_mut() else {
            return false;
        };
        chatting.last_typed = key.character().map(|_| self.now);
        let (completion, is_down) = (&mut chatting.completion, key.code == KeyCode::Down);
        let chosen = completion
            .choices
            .get(completion.cursor.index)
            .map(|choice| choice.label.clone());
        let accepts = key.code == KeyCode::Tab
            || (key.code == KeyCode::Enter && completion.is_for_files && completion.was_browsed);
        match (key.code, chosen) {
            (_, Some(label)) if accepts => {
                let word = completion.start..chatting.composer.before_caret().len();
                chatting.composer.replace(
                    word,
                    &if label.ends_with('/') {
                        label
                    } else {
                        label + " "
                    },
                );
            }
            (KeyCode::Up | KeyCode::Down, Some(_)) => {
                completion.cursor.go(
                    Motion::Lines(if is_down { 1 } else { -1 }),
                    completion.choices.len(),
                );
                completion.was_browsed = true;
            }
            (KeyCode::Esc, Some(_)) if !is_busy => completion.choices.clear(),
            _ if action.is_some() => return false,
            (KeyCode::Up | KeyCode::Down, _) if !chatting.composer.move_by_row(is_down) => {
                chatting.recall(is_down)
            }
            (KeyCode::Up | KeyCode::Down, _) => {}
            _ if key.control() == Some('d') && chatting.composer.text().is_empty() => self.quit(),
            _ => {
                chatting.composer.press(key);
                chatting.leave_recall_if_edited();
            }
        }
        true
    }
}

impl Chatting {
    fn recall(&mut self, later: bool) {
        // A queued prompt is the most recent one, and taking it back is the way to change it.
        if let Some(queued) = (!later && self.composer.text().is_empty())
            .then(|| self.queue.pop_back())
            .flatten()
        {
            return self.composer.set(&queued.text);
        }
        self.leave_recall_if_edited();
        let (index, draft) = self
            .recalled
            .take()
            .unwrap_or_else(|| (self.history.len(), self.composer.text().to_owned()));
        let index = if later {
            index + 1
        } else {
            index.saturating_sub(1)
        };
        self.composer.set(self.history.get(index).unwrap_or(&draft));
        self.recalled = (index < self.history.len()).then_some((index, draft));
    }

    /// An edited recall is the new draft, and the old draft joins the history so that it is not lost.
    fn leave_recall_if_edited(&mut self) {
        if let Some((_, draft)) = self.recalled.take_if(|(index, _)| {
            self.history
                .get(*index)
                .is_none_or(|shown| shown != self.composer.text())
        }) {
            self.remember(&draft);
        }
    }

    /// What the turn is doing, for the composer's top edge.
    fn activity(&self, session: &Session, now: Timestamp) -> Line {
        let Some(run) = self.chat.runs().first() else {
            return Line::new(
                if self.editing.is_some() {
                    "editing an earlier prompt: enter makes a new branch, esc cancels"
                } else {
                    ""
                },
                ThemeColor::Accent,
            );
        };
        let conversation = session.conversation();
        let doing = match &run.phase {
            Phase::Backoff {
                until,
                retry,
                failure,
            } => {
                let why = failure
                    .status
                    .map_or("no connection".into(), |status| format!("HTTP {status}"));
                let seconds = until.since(now).as_secs_f32().ceil();
                return Line::new(
                    format!("{why} · retry {retry} of {MAX_RETRIES} in {seconds} s · esc cancels"),
                    ThemeColor::Warning,
                );
            }
            Phase::Running { tool, .. } => Line::new(format!("running {tool}"), ThemeColor::Tool),
            Phase::Streaming(request) => match conversation
                .exchange_of(*request)
                .and_then(|id| conversation[id].blocks.last())
                .map(|&last| conversation[last].kind())
            {
                Some(Kind::Call(Tool::Advisor)) => {
                    Line::new("◆ consulting the advisor", ThemeColor::Advisor)
                }
                Some(Kind::Call(_)) => Line::new("calling a tool", ThemeColor::Tool),
                Some(Kind::Thinking) => Line::new("thinking", ThemeColor::Accent),
                Some(_) => Line::new("writing", ThemeColor::Accent),
                None => Line::new("waiting for the model", ThemeColor::Accent),
            },
            _ => Line::new("sending", ThemeColor::Accent),
        };
        doing.and(
            format!(" · {}", figures::clock(now.since(run.began))),
            ThemeColor::Muted,
        )
    }

    pub(in crate::tui) fn draw(
        &self,
        canvas: &mut Canvas,
        area: Rect,
        window: Window,
        has_focus: bool,
        session: &Session,
        now: Timestamp,
    ) {
        let files = self
            .files
            .iter()
            .map(|file| format!("@{}", file.file_name().unwrap_or_default().display()));
        let waiting: Vec<_> = files
            .chain((!self.queue.is_empty()).then(|| format!("{} queued", self.queue.len())))
            .collect();
        let size = Some(self.composer.text().len())
            .filter(|size| *size > 2000)
            .map(figures::bytes)
            .unwrap_or_default();
        let labels = Labels {
            title: self.activity(session, now),
            corner: Line::new(waiting.join(" · "), ThemeColor::Accent),
            foot: Line::new(size, ThemeColor::Muted),
        };
        canvas.frame(
            area,
            if has_focus {
                ThemeColor::Accent
            } else {
                ThemeColor::Faint
            },
            labels,
        );
        let placeholder = match self.queue.front() {
            Some(next) => format!(
                "queued: {}",
                &next.text[..next.text.floor_char_boundary(300)]
            ),
            None if self.chat.is_busy() => "Type to queue the next prompt".into(),
            None => "Ask anything. / for commands, @ for files".into(),
        };
        let inside = canvas::inside(area);
        canvas.text(
            inside,
            if self.composer.text().is_empty() {
                vec![Line::new(placeholder, ThemeColor::Comment)]
            } else {
                window.lines
            },
        );
        if has_focus {
            canvas.put_cursor(inside, window.caret);
        }
    }

    pub(in crate::tui) fn draw_completion(&mut self, canvas: &mut Canvas, above: Rect) {
        let choices = &self.completion.choices;
        let height = (choices.len().min(MOST_COMPLETIONS) as u16 + 2).min(above.height);
        if choices.is_empty() || height < 3 {
            return;
        }
        let area = Rect {
            y: above.bottom() - height,
            height,
            width: above.width.min(100),
            ..above
        };
        canvas.frame(
            area,
            ThemeColor::Faint,
            Labels {
                foot: Line::new("tab completes", ThemeColor::Muted),
                ..Labels::default()
            },
        );
        let (inside, label_width) = (
            canvas::inside(area),
            choices
                .iter()
                .map(|choice| choice.label.len())
                .max()
                .unwrap_or(0),
        );
        self.completion
            .cursor
            .draw(canvas, inside, choices.len(), |index| {
                choices[index].line(label_width, inside.width.into())
            });
    }
}
