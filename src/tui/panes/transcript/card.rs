//! What is kept of a row between frames, and keeping it up to date.

use super::preview::{End, Preview};
use super::render_context::RenderContext;
use crate::analysis::cache;
use crate::model::{Conversation, Digest, Entry, EntryId, Kind, Tool};
use crate::present::cache::miss_summary;
use crate::present::rows;
use crate::present::view::{self, Excerpt, View};
use crate::text::{Document, Line, SplitText, ThemeColor, figures};
use crate::tui::jobs::{JobHandle, Lane, take_result};

/// Below this size, a growing block is simply described again.
const SMALL: usize = 2048;
/// From this size, a growing tool input is described again only once it has grown by a quarter.
const MEDIUM: usize = 64 << 10;
/// From this size, a row is described in a job.
const LARGE: usize = 1 << 20;

/// A row as it is described, with its body ready to be laid out.
#[derive(Default)]
pub struct Card {
    /// Its sections have moved to `document`.
    pub view: View,
    pub document: Document,
    pub is_foldable: bool,
    pub preview: Preview,
    /// The cache miss of the response that this row opens.
    pub miss: Option<Line>,
    /// All that it was made from, except for the size of its last block.
    stamp: Option<Digest>,
    size: usize,
    /// How much of a streaming text is in the document.
    streamed: Option<usize>,
    /// Until this ends, the card shows what it did before, or a placeholder.
    describing: Option<JobHandle<Description>>,
}

/// The part of a card that can be made on another thread.
struct Description {
    view: View,
    split: SplitText,
    is_foldable: bool,
    preview: Preview,
    streamed: Option<usize>,
}

/// What is still arriving in a row.
#[derive(Clone, Copy, Default)]
struct Arriving {
    /// The length so far of a text or a thought.
    text: Option<usize>,
    /// Whether a running command is adding to its output.
    has_output: bool,
}

impl Arriving {
    fn of(conversation: &Conversation, row: EntryId, last_block: &Entry) -> Self {
        let text = match last_block.kind() {
            Kind::Text | Kind::Thinking => last_block.partial(),
            _ => None,
        };
        let result = conversation[row].partner;

        Self {
            text: text.map(|partial| partial.text().len()),
            has_output: result.is_some_and(|result| conversation[result].partial().is_some()),
        }
    }
}

impl Description {
    fn new(mut view: View, arriving: Arriving) -> Self {
        let mut preview = Preview::default();
        if let Some(shown) = view.preview
            && let Some(section) = view.sections.get(shown.section)
        {
            // The newest output of a running command is the part that matters.
            let end = if arriving.has_output {
                End::Last
            } else {
                End::First
            };
            preview = Preview::of(section, shown.lines, end);
        }

        // Only a lone text can be appended to.
        let streamed = if view.sections.len() == 1 {
            arriving.text
        } else {
            None
        };

        Self {
            is_foldable: view.is_foldable(),
            preview,
            streamed,
            split: SplitText::new(std::mem::take(&mut view.sections)),
            view,
        }
    }
}

impl Card {
    /// The size of its last block.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn is_loading(&self) -> bool {
        self.describing.is_some()
    }

    pub fn catch_up(&mut self, row: EntryId, context: RenderContext) {
        let conversation = context.conversation();
        let last = *rows::parts(conversation, row).last().unwrap_or(&row);
        let stamp = stamp_of(conversation, row, last);

        if self.miss.is_none() {
            self.miss = miss_before(row, context);
        }

        let earlier = self.stamp.replace(stamp);
        if earlier == Some(stamp) && self.keep_up_with(&conversation[last]) {
            return;
        }

        self.describe(row, &conversation[last], context);
        if earlier.is_none() && self.is_loading() {
            let size = figures::bytes(rows::size(conversation, row));
            let placeholder = View::notice(ThemeColor::Muted, format!("reading {size}…"));
            self.show(Description::new(placeholder, Arriving::default()));
        }
    }

    fn describe(&mut self, row: EntryId, last_block: &Entry, context: RenderContext) {
        let conversation = context.conversation();
        let store = context.session.transcript.store.clone();
        let excerpt = Excerpt::of(conversation, &store, row);
        let arriving = Arriving::of(conversation, row, last_block);
        let describe = move || Description::new(view::describe_excerpt(&excerpt, &store), arriving);

        self.size = last_block.size();
        if rows::size(conversation, row) < LARGE {
            self.describing = None;
            self.show(describe());
        } else {
            self.describing = Some(context.jobs.start_in(Lane::Cards, describe));
        }
    }

    /// Returns whether a description has arrived.
    pub fn poll(&mut self) -> bool {
        self.preview.poll();

        let Some(description) = take_result(&mut self.describing) else {
            return false;
        };
        self.show(description);
        true
    }

    fn show(&mut self, description: Description) {
        self.view = description.view;
        self.document = description.split.into();
        self.is_foldable = description.is_foldable;
        self.preview = description.preview;
        self.streamed = description.streamed;
    }

    /// Follows a block that grows. Returns false if the card must be described again for that.
    fn keep_up_with(&mut self, block: &Entry) -> bool {
        let size = block.size();
        if size == self.size || self.is_loading() {
            return true;
        }
        if self.size < SMALL {
            return false;
        }

        if let Some(streamed) = self.streamed
            && let Some(partial) = block.partial()
        {
            self.document.append(&partial.text()[streamed..]);
            self.streamed = Some(partial.text().len());
            self.size = size;
            return true;
        }

        // Waiting for it to grow by a share keeps the cost linear.
        self.size >= MEDIUM && size < self.size + self.size / 4
    }
}

fn miss_before(row: EntryId, context: RenderContext) -> Option<Line> {
    let conversation = context.conversation();
    let catalog = context.session.catalog();
    let id = conversation[row].exchange?;

    let first_row = conversation[id]
        .blocks
        .iter()
        .find(|&&block| rows::is_shown_by_default(conversation, block))?;
    if *first_row != row {
        return None;
    }

    // The explanation reads files, so it is only asked for once there is a miss.
    cache::executor_loss(catalog, conversation, id)?;
    let misses = cache::misses(catalog, &context.session.transcript, id);
    misses.first().map(miss_summary)
}

fn stamp_of(conversation: &Conversation, row: EntryId, last: EntryId) -> Digest {
    let mut progress = None;
    if conversation[row].kind() == Kind::Call(Tool::Advisor) {
        progress = Some(conversation.consultation(row).progress as u8);
    }

    let block = &conversation[last];
    let is_arriving = block.partial().is_some();
    Digest::of((last, block.skeleton.marks.bits(), is_arriving, progress))
}
