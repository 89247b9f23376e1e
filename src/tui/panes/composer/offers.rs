//! Offering to attach the files whose paths have arrived in the prompt.
//!
//! Not every terminal marks a drop as a paste, so this looks at whatever ends at the caret.

use std::ops::Range;
use std::path::PathBuf;

use super::dropped;
use crate::present::muted;
use crate::text::{Line, ThemeColor, figures};
use crate::tui::component::Context;
use crate::tui::jobs::{JobHandle, take_result};

/// How much of the text before the caret may be paths.
const MAX_DROP_BYTES: usize = 16 << 10;
const MAX_DROPPED_FILES: usize = 100;

/// Some words of the prompt, and the files that they name.
pub struct Offer {
    text: String,
    pub paths: Vec<PathBuf>,
    size: usize,
}

impl Offer {
    /// The longest end of `text` that is all files, among those that begin at one of the `starts`.
    fn find(text: &str, starts: &[usize]) -> Option<Self> {
        for &start in starts {
            let text = text[start..].trim_end();
            if let Some(paths) = dropped::files_in(text) {
                let sizes = paths.iter().filter_map(|path| path.metadata().ok());
                return Some(Self {
                    text: text.to_owned(),
                    size: sizes.map(|metadata| metadata.len() as usize).sum(),
                    paths,
                });
            }
        }
        None
    }

    /// Where its words are in the prompt, unless they have been edited or have grown into another path.
    pub fn place_in(&self, prompt: &str) -> Option<Range<usize>> {
        let start = memchr::memmem::rfind(prompt.as_bytes(), self.text.as_bytes())?;
        let end = start + self.text.len();

        let next = prompt[end..].trim_start_matches('.').chars().next();
        let has_ended = next.is_none_or(|next| next.is_whitespace() || ",;:!?)".contains(next));
        has_ended.then_some(start..end)
    }

    /// The files' names without their folders.
    pub fn names(&self) -> String {
        let names = self.paths.iter().filter_map(|path| path.file_name());
        Vec::from_iter(names.map(|name| name.to_string_lossy())).join(" ")
    }
}

/// The offers that stand.
#[derive(Default)]
pub struct Offers {
    offers: Vec<Offer>,
    /// The words of those that the user turned down.
    declined: Vec<String>,
    /// The length of the latest paste, which may begin in the middle of a word.
    pasted_bytes: usize,
    /// The end of the text that was last looked at.
    examined: String,
    looking: Option<JobHandle<Option<Offer>>>,
    is_shown: bool,
}

impl Offers {
    pub fn note_paste(&mut self, text: &str) {
        self.pasted_bytes = text.len();
    }

    /// Drops the offers that the prompt has outgrown, and looks for a new one before the caret.
    pub fn follow(&mut self, prompt: &str, before_caret: &str, context: &Context) {
        if let Some(Some(offer)) = take_result(&mut self.looking) {
            self.add(offer);
        }
        self.offers.retain(|offer| offer.place_in(prompt).is_some());
        if prompt.is_empty() {
            self.declined.clear();
        }

        let start = before_caret.len().saturating_sub(MAX_DROP_BYTES);
        let tail = &before_caret[before_caret.ceil_char_boundary(start)..];
        if self.looking.is_some() || tail == self.examined {
            return;
        }
        tail.clone_into(&mut self.examined);

        let starts = starts_of_paths(tail, std::mem::take(&mut self.pasted_bytes));
        if !starts.is_empty() {
            let tail = tail.to_owned();
            self.looking = Some(context.jobs.start(move || Offer::find(&tail, &starts)));
        }
    }

    fn add(&mut self, offer: Offer) {
        let is_known = self
            .offers
            .iter()
            .any(|known| known.text.contains(&offer.text));
        if is_known || self.declined.contains(&offer.text) {
            return;
        }

        // A file that is dropped right after another joins its offer.
        self.offers
            .retain(|known| !offer.text.contains(&known.text));
        self.offers.push(offer);
        self.is_shown = false;
    }

    /// Whether there is an offer, and the user has seen it.
    pub fn is_open(&self) -> bool {
        self.is_shown && !self.offers.is_empty()
    }

    pub fn mark_shown(&mut self) {
        self.is_shown = true;
    }

    pub fn accept(&mut self) -> Vec<Offer> {
        std::mem::take(&mut self.offers)
    }

    pub fn decline(&mut self) {
        let declined = self.offers.drain(..).map(|offer| offer.text);
        self.declined.extend(declined);
    }

    pub fn line(&self, width: usize) -> Option<Line> {
        let first = self.offers.first()?;
        let count: usize = self.offers.iter().map(|offer| offer.paths.len()).sum();
        let what = match count {
            1 => first.names(),
            _ => figures::count(count, "file"),
        };

        let size = figures::bytes(self.offers.iter().map(|offer| offer.size).sum());
        let rest = muted(format!("  {size} · esc keeps the path as text"));
        let offer = Line::new("tab", ThemeColor::Accent.bold())
            .and(format!(" attaches {what}"), ThemeColor::Accent)
            .clipped(width.saturating_sub(rest.width()).max(width / 2));
        Some(offer.then(&rest).clipped(width))
    }
}

/// The offsets at which a run of paths could begin, in order. Only the last ones count.
fn starts_of_paths(text: &str, pasted_bytes: usize) -> Vec<usize> {
    let start_of_paste = text.len().checked_sub(pasted_bytes);

    let mut starts = Vec::new();
    let mut begins_word = true;
    for (at, character) in text.char_indices() {
        // After an `@`, the path is a mention, which Tab completes.
        let begins_drop = Some(at) == start_of_paste && !text[..at].ends_with('@');
        if (begins_word || begins_drop) && dropped::starts_like_a_path(&text[at..]) {
            starts.push(at);
        }
        begins_word = character.is_whitespace();
    }
    starts.split_off(starts.len().saturating_sub(MAX_DROPPED_FILES))
}
