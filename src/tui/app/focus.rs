//! Notifying a user who has gone to another window.

use crossterm::event::Event;

use super::{App, Effect};
use crate::config::Notify;
use crate::tui::notification::Notification;

impl App {
    pub(super) fn follow_focus(&mut self, events: &[Event]) {
        for event in events {
            match event {
                Event::FocusLost => self.has_focus = false,
                // Keys count too, since a change goes unreported while another program has the terminal.
                Event::FocusGained | Event::Key(_) => self.has_focus = true,
                _ => {}
            }
        }
    }

    pub(super) fn pass_on_alert(&mut self) {
        let chat = self.parts.layers.chat_mut();
        let Some(mut text) = chat.and_then(|chat| chat.take_alert()) else {
            return;
        };
        let route = self.settings.notify;
        if self.has_focus || route == Notify::Off {
            return;
        }

        if let Some(title) = self.session.transcript.title() {
            text = format!("{text} · {title}");
        }
        self.effects
            .push(Effect::Notify(Notification { text, route }));
    }
}
