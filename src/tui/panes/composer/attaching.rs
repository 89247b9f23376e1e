//! The composer's ways to a file: by name, from the clipboard, and from a dropped path.

use std::path::PathBuf;

use anyhow::Result;

use super::pane::Composer;
use crate::chat::Bulk;
use crate::tui::component::Context;
use crate::tui::jobs::take_result;
use crate::tui::pasting::Pasted;
use crate::tui::widgets::traced_text::TracedText;

impl Composer {
    /// `model` is the executor, whose limits the files must keep to.
    pub fn attach(&mut self, paths: &[PathBuf], model: &str, context: &Context) {
        self.attachments.attach(paths, model, context);
    }

    pub(super) fn read_clipboard(&mut self, context: &Context) {
        let host = context.host.clone();
        self.pasting = Some(context.jobs.start(move || Pasted::of(host.paste()?)));
    }

    pub(super) fn poll_clipboard(&mut self, model: &str, context: &Context) -> Result<()> {
        match take_result(&mut self.pasting).transpose()? {
            Some(Pasted::Image(image)) => self.attachments.hold(image),
            Some(Pasted::Files(paths)) => self.attach(&paths, model, context),
            Some(Pasted::Text(text)) => self.paste(&text),
            None => {}
        }
        Ok(())
    }

    /// Attaches the dropped files. Within a sentence, their names take the place of their paths.
    pub(super) fn accept_offers(&mut self, model: &str, context: &Context) {
        let mut paths = Vec::new();
        for offer in self.offers.accept() {
            let Some(place) = offer.place_in(self.text()) else {
                continue;
            };

            if self.text().trim().len() == place.len() {
                self.editor.clear();
            } else {
                self.editor
                    .replace(place, TracedText::pasted(&offer.names()));
            }
            paths.extend(offer.paths);
        }

        let end = self.text().len();
        self.editor.replace(end..end, TracedText::default());
        self.attach(&paths, model, context);
    }

    /// Whether a job may be about to change the files or the text.
    pub fn is_loading(&self) -> bool {
        self.attachments.is_loading() || self.pasting.is_some()
    }

    /// The sizes of the text and the files that Enter would send.
    pub fn bulks(&self) -> Vec<Bulk> {
        let mut bulks = self.attachments.bulks(self.text());
        bulks.push(Bulk::Text {
            bytes: self.text().len(),
        });
        bulks
    }
}
