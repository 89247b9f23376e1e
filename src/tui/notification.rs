//! A notification, as the bytes that ask a terminal to show it.

use super::passthrough;
use crate::config::Notify;
use crate::text::sanitise::inert_line;

const BELL: &str = "\x07";
/// A desktop shows no more, and some terminals drop a long sequence.
const MAX_BYTES: usize = 160;

/// What to tell a user who is in another window, and how.
#[derive(Debug)]
pub struct Notification {
    pub text: String,
    pub route: Notify,
}

impl Notification {
    pub fn sequence(&self) -> String {
        // The text holds a title, which could end the sequence, or with `;` add a field to it.
        let text = inert_line(&self.text).replace(';', ",");
        let text = &text[..text.floor_char_boundary(MAX_BYTES)];

        let osc9 = || passthrough::osc(&format!("9;counsel: {text}"));
        match self.route {
            Notify::Auto => osc9() + BELL,
            Notify::Osc9 => osc9(),
            Notify::Osc777 => passthrough::osc(&format!("777;notify;counsel;{text}")),
            Notify::Bell => BELL.to_owned(),
            Notify::Off => String::new(),
        }
    }
}
