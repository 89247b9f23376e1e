//! What is kept of a row between frames, and keeping it up to date.

use crate::model::{Conversation, Digest, EntryId, Kind, Tool};
use crate::present::rows;
use crate::present::view::{self, Excerpt, View};
use crate::session::Session;
use crate::text::{Cut, Document, Line, Section, ThemeColor, figures};
use crate::tui::later::Later;

/// Below this, a growing block is simply described again.
const SMALL: usize = 2048;
/// From this size, a row is described on another thread.
const LARGE: usize = 1 << 20;

#[derive(Default)]
pub struct Card {
    pub view: View,
    pub document: Document,
    pub is_foldable: bool,
    /// The lines that show while it is folded, and how many more there are.
    pub preview: (Vec<Line>, usize),
    pub last_used: Option<u64>,
    /// All that it was made from, except for the size of its last block.
    stamp: Option<Digest>,
    size: usize,
    /// How much of a streaming text is in the document.
    streamed: Option<usize>,
    /// Until it arrives, the card shows what it did before, or a placeholder.
    awaited: Option<Later<Contents>>,
}

struct Contents {
    view: View,
    is_foldable: bool,
    preview: (Vec<Line>, usize),
    streamed: Option<usize>,
    cut: Cut,
}

impl Contents {
    fn new(mut view: View, is_running: bool, streamed: Option<usize>) -> Self {
        let preview = view
            .preview
            .and_then(|(index, most)| Some(preview(view.sections.get(index)?, most, is_running)));
        Self {
            is_foldable: view.is_foldable(),
            preview: preview.unwrap_or_default(),
            streamed: streamed.filter(|_| view.sections.len() == 1),
            cut: Cut::new(std::mem::take(&mut view.sections)),
            view,
        }
    }
}

fn preview(section: &Section, most: usize, is_running: bool) -> (Vec<Line>, usize) {
    let text = section.text.trim_matches('\n');
    let total = memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1;
    // The newest output of a running command is the part that matters.
    let lines = text.lines().skip(if is_running {
        total.saturating_sub(most)
    } else {
        0
    });
    // One more line takes no more room than saying that there is one.
    let lines = lines
        .filter(|line| !line.trim_start().is_empty())
        .take(if total == most + 1 { total } else { most });
    let lines: Vec<_> = lines
        .map(|line| section.plain_line(&line[..line.floor_char_boundary(1000)]))
        .collect();
    let more = if total > most + 1 {
        total - lines.len()
    } else {
        0
    };
    (lines, more)
}

impl Card {
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn is_awaited(&self) -> bool {
        self.awaited.is_some()
    }

    pub fn catch_up(&mut self, session: &Session, row: EntryId) {
        let (conversation, store) = (session.conversation(), &session.transcript.store);
        let last = rows::parts(conversation, row)
            .last()
            .copied()
            .unwrap_or(row);
        let (entry, partial) = (&conversation[last], conversation[last].partial());
        let progress = (conversation[row].kind() == Kind::Call(Tool::Advisor))
            .then(|| conversation.consultation(row).progress as u8);
        let stamp = Digest::of((
            last,
            entry.skeleton.marks.bits(),
            partial.is_some(),
            progress,
        ));
        let earlier = self.stamp.replace(stamp);
        if earlier == Some(stamp) && self.keeps_up(conversation, last) {
            return;
        }
        let is_running = conversation[row]
            .partner
            .is_some_and(|result| conversation[result].partial().is_some());
        let text = partial.filter(|_| matches!(entry.kind(), Kind::Text | Kind::Thinking));
        let (excerpt, streamed) = (
            Excerpt::of(conversation, store, row),
            text.map(|partial| partial.text().len()),
        );
        let (store, whole) = (store.clone(), rows::size(conversation, row));
        let describe = move || {
            Contents::new(
                view::describe_excerpt(&excerpt, &store),
                is_running,
                streamed,
            )
        };
        (self.size, self.awaited) = (entry.size(), None);
        if whole < LARGE {
            return self.show(describe());
        }
        self.awaited = Some(Later::start(describe));
        if earlier.is_none() && !self.take_arrival() {
            let placeholder = View::notice(
                ThemeColor::Muted,
                format!("reading {}…", figures::bytes(whole)),
            );
            self.show(Contents::new(placeholder, false, None));
        }
    }

    pub fn take_arrival(&mut self) -> bool {
        Later::take(&mut self.awaited)
            .map(|contents| self.show(contents))
            .is_some()
    }

    fn show(
        &mut self,
        Contents {
            view,
            is_foldable,
            preview,
            streamed,
            cut,
        }: Contents,
    ) {
        (self.view, self.is_foldable, self.preview, self.streamed) =
            (view, is_foldable, preview, streamed);
        self.document = cut.into();
    }

    /// Brings the card up to date if that can be done without making it again.
    fn keeps_up(&mut self, conversation: &Conversation, last: EntryId) -> bool {
        let size = conversation[last].size();
        match (self.streamed, conversation[last].partial()) {
            _ if size == self.size || self.is_awaited() => true,
            _ if self.size < SMALL => false,
            (Some(streamed), Some(partial)) => {
                self.document.append(&partial.text()[streamed..]);
                (self.streamed, self.size) = (Some(partial.text().len()), size);
                true
            }
            // A large tool input is parsed again only each time it has grown by a share, which keeps the cost linear.
            _ => self.size >= 64 << 10 && size < self.size + self.size / 4,
        }
    }
}
