//! The list of a transcript's sub-agents and conversations.

use anyhow::ensure;
use ratatui::layout::Rect;

use super::listing::OverlayListing;
use crate::model::ThreadId;
use crate::present::muted;
use crate::session::Session;
use crate::text::figures;
use crate::tui::component::{Context, Overlay, Place, Reply, Request};
use crate::tui::input::Input;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::picker::{Choice, Picker};

pub const LISTING: OverlayListing = OverlayListing {
    name: "threads",
    has_slash_command: true,
    keys: "t",
    help: "List the sub-agents and conversations in this transcript",
    open,
};

struct ThreadList {
    picker: Picker<ThreadId>,
}

fn open(context: &Context, place: &Place) -> anyhow::Result<Box<dyn Overlay>> {
    let conversation = context.session.conversation();
    let shown = place.leaf.map(|leaf| conversation[leaf].thread);

    let mut requests = vec![0; conversation.thread_ids().len()];
    for turn in conversation.turns() {
        requests[turn.thread.index()] += turn.exchanges.len();
    }

    let mut choices = Vec::new();
    for thread in conversation.listed_threads() {
        let choice = describe(context.session, thread, requests[thread.index()]);
        choices.push(choice.current_if(Some(thread) == shown));
    }
    ensure!(
        !choices.is_empty(),
        "there are no sub-agents and conversations here yet"
    );

    let picker = Picker::new("Sub-agents and conversations", choices);
    Ok(Box::new(ThreadList { picker }))
}

fn describe(session: &Session, thread: ThreadId, requests: usize) -> Choice<ThreadId> {
    let title = session.transcript.thread_title(thread);
    let mut label = title.unwrap_or_else(|| "(no prompt)".to_owned());
    if session.conversation()[thread].is_sub_agent {
        label.insert_str(0, "↳ ");
    } else if session.conversation()[thread].is_side_request() {
        label.insert_str(0, "side request: ");
    }

    let requests = figures::count(requests, "request");
    let cost = session.ledger.thread(thread).headline();
    Choice::new(label, thread).tagged(muted(format!("{requests}{cost:>10}")))
}

impl Overlay for ThreadList {
    fn on_input(&mut self, input: &Input, _: &mut Context) -> Reply {
        if !self.picker.on_input(input) {
            return Reply::Stay;
        }

        match self.picker.value() {
            Some(&thread) => Reply::Finish(Request::GoToThread(thread)),
            None => Reply::Close,
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, _: &Context) {
        self.picker.draw(canvas, area);
    }
}
