//! The composer's box, as it is laid out for one frame.

use ratatui::layout::Rect;

use crate::present::muted;
use crate::text::{Line, ThemeColor, figures};
use crate::timestamp::Timestamp;
use crate::tui::widgets::canvas::{self, Border, Canvas};
use crate::tui::widgets::editor::EditorWindow;

/// A longer prompt shows its size.
const SIZE_SHOWN_FROM: usize = 2000;
/// No screen is wider.
const MAX_PLACEHOLDER_BYTES: usize = 300;

/// What the chat is doing, and whether keys come to the composer.
pub struct Activity {
    pub title: Line,
    /// What the next turn is likely to cost, if that is worth saying.
    pub price: Line,
    pub is_busy: bool,
    pub has_focus: bool,
}

/// What the box holds. The screen needs its height before it can say where it goes.
pub struct Contents {
    pub(super) files: Vec<Line>,
    pub(super) text: EditorWindow,
    /// Of the text, in bytes.
    pub(super) size: usize,
    pub(super) queued: usize,
    pub(super) next_queued: Option<String>,
    /// When the text was sent, if it was recalled from another chat.
    pub(super) recalled_from: Option<Timestamp>,
}

/// As much of a queued prompt as can show.
pub fn start_of(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_PLACEHOLDER_BYTES)].to_owned()
}

impl Contents {
    /// With the border.
    pub fn height(&self) -> u16 {
        (self.files.len() + self.text.lines.len() + 2) as u16
    }

    pub fn draw(self, canvas: &mut Canvas, area: Rect, activity: &Activity) {
        canvas.border(area, self.border(activity));

        let inside = canvas::inside(area);
        let text_area = canvas::rows_from(inside, self.files.len());
        if activity.has_focus {
            canvas.put_cursor(text_area, self.text.caret);
        }

        if self.size == 0 {
            let placeholder = self.placeholder(activity);
            canvas.line(text_area, Line::new(placeholder, ThemeColor::Comment));
        } else {
            canvas.text(text_area, self.text.lines);
        }
        canvas.text(inside, self.files);
    }

    fn border(&self, activity: &Activity) -> Border {
        let mut border = Border {
            color: canvas::focus_color(activity.has_focus),
            title: activity.title.clone(),
            ..Border::default()
        };
        if self.queued > 0 {
            border.corner = Line::new(format!("{} queued", self.queued), ThemeColor::Accent);
        } else if let Some(at) = self.recalled_from {
            border.corner = muted(figures::local_time(at, "from a chat of %Y-%m-%d %H:%M"));
        }

        border.foot = activity.price.clone();
        if self.size > SIZE_SHOWN_FROM {
            let gap = if border.foot.is_empty() { "" } else { " · " };
            let size = muted(format!("{gap}{}", figures::bytes(self.size)));
            border.foot.append(&size);
        }
        border
    }

    fn placeholder(&self, activity: &Activity) -> String {
        if let Some(next) = &self.next_queued {
            format!("queued: {next}")
        } else if activity.is_busy {
            "Type to queue the next prompt".to_owned()
        } else {
            "Ask anything. / for commands, @ for files".to_owned()
        }
    }
}
