//! The walk through a transcript that the Markdown and the HTML export share.

use std::io;

use foldhash::HashMap;
use rayon::prelude::*;

use super::Export;
use crate::model::{Bodies, EntryId, ThreadId, TurnId};
use crate::present::view::{self, Look, View};
use crate::present::{captions, rows};

/// How many places one thread describes at a time, which lets it read ahead in the file.
const BATCH_PLACES: usize = 64;
/// How many places are rendered before any is written, which bounds the memory in use.
const WINDOW_PLACES: usize = BATCH_PLACES * 32;

const FACT_SEPARATOR: &str = " · ";

/// One thing that a reader sees. Its text is not yet inert.
pub enum Part {
    /// The title of a thread other than the first, such as a sub-agent's.
    ThreadHeading(String),
    Row(Row),
    /// The facts under a turn.
    TurnFooter(String),
}

/// A row of the transcript.
pub struct Row {
    pub id: EntryId,
    pub view: View,
    /// What follows its title: how it came out, or what a consultation cost.
    pub facts: String,
}

/// A place in the transcript that may give a [`Part`].
#[derive(Clone, Copy)]
pub enum Place {
    Thread(ThreadId),
    Entry(EntryId),
    EndOfTurn(TurnId),
}

/// The facts on each consultation, by its row.
type Consultations = HashMap<EntryId, Vec<String>>;

/// Has all cores `render` the parts, and hands the results to `write` in order.
///
/// `plan` sees the parts in order too, for what depends on the parts before.
pub fn render_parts<Plan: Send, T: Send>(
    export: &Export,
    places: &[Place],
    mut plan: impl FnMut(&Part) -> Plan,
    render: impl Fn(Part, Plan) -> T + Sync,
    mut write: impl FnMut(T) -> io::Result<()>,
) -> io::Result<()> {
    let consultations = captions::consultations(export.catalog, &export.transcript.conversation);

    for window in places.chunks(WINDOW_PLACES) {
        let parts: Vec<Part> = window
            .par_chunks(BATCH_PLACES)
            .flat_map_iter(|batch| parts_at(export, &consultations, batch))
            .collect();
        let plans: Vec<Plan> = parts.iter().map(&mut plan).collect();

        let rendered: Vec<T> = parts
            .into_par_iter()
            .zip(plans)
            .map(|(part, plan)| render(part, plan))
            .collect();
        for part in rendered {
            write(part)?;
        }
    }
    Ok(())
}

fn parts_at(export: &Export, consultations: &Consultations, batch: &[Place]) -> Vec<Part> {
    let bodies = export.transcript.store.sequential();
    batch
        .iter()
        .filter_map(|&place| part_at(export, consultations, &bodies, place))
        .collect()
}

/// The chosen branch, and then the current branch of each other thread.
pub fn places(export: &Export) -> Vec<Place> {
    let conversation = &export.transcript.conversation;
    let chosen_thread = export.leaf.map(|leaf| conversation[leaf].thread);

    let mut places = Vec::new();
    push_branch(export, export.leaf, &mut places);
    for thread in conversation.listed_threads() {
        if Some(thread) != chosen_thread && export.holds_thread(thread) {
            places.push(Place::Thread(thread));
            push_branch(export, conversation[thread].head, &mut places);
        }
    }
    places
}

/// The entries of the chosen branch, and nothing else.
pub fn entry_places(export: &Export) -> Vec<Place> {
    let entries = export.transcript.conversation.branch_entries(export.leaf);
    entries
        .filter(|&id| export.holds_entry(id))
        .map(Place::Entry)
        .collect()
}

fn push_branch(export: &Export, leaf: Option<TurnId>, places: &mut Vec<Place>) {
    for (turn, entries) in export.transcript.conversation.branch(leaf) {
        let held = entries.iter().copied().filter(|&id| export.holds_entry(id));
        places.extend(held.map(Place::Entry));

        // A footer has the cost of the whole turn.
        if export.holds(turn, |portion| portion.whole_turns.contains(&turn)) {
            places.push(Place::EndOfTurn(turn));
        }
    }
}

fn part_at(
    export: &Export,
    consultations: &Consultations,
    bodies: &dyn Bodies,
    place: Place,
) -> Option<Part> {
    match place {
        Place::Thread(thread) => Some(Part::ThreadHeading(thread_heading(export, thread))),
        Place::Entry(id) => row(export, consultations, bodies, id).map(Part::Row),
        Place::EndOfTurn(turn) => turn_footer(export, turn).map(Part::TurnFooter),
    }
}

fn thread_heading(export: &Export, thread: ThreadId) -> String {
    let conversation = &export.transcript.conversation;
    let kind = if conversation[thread].is_side_request() {
        "Side request"
    } else if conversation[thread].is_sub_agent {
        "Sub-agent"
    } else {
        "Conversation"
    };
    let title = export.transcript.thread_title(thread).unwrap_or_default();
    let cost = export.ledger.thread(thread).headline();
    format!("{kind}: {title} ({cost})")
}

fn row(
    export: &Export,
    consultations: &Consultations,
    bodies: &dyn Bodies,
    id: EntryId,
) -> Option<Row> {
    let conversation = &export.transcript.conversation;
    if !rows::is_shown_by_default(conversation, id) {
        return None;
    }

    let view = view::describe(conversation, bodies, id);
    let facts = match view.look {
        Look::Advisor => match consultations.get(&id) {
            Some(facts) => facts.clone(),
            // It is only in a request's history, and no response holds it.
            None => captions::consultation(export.catalog, conversation, id, None),
        },
        _ => outcome_facts(&view),
    };
    let facts = facts.join(FACT_SEPARATOR);
    Some(Row { id, view, facts })
}

fn outcome_facts(view: &View) -> Vec<String> {
    let mut facts = Vec::new();
    if view.failed {
        facts.push("failed".to_owned());
    }
    if !view.outcome.is_empty() {
        facts.push(view.outcome.clone());
    }
    facts
}

fn turn_footer(export: &Export, turn: TurnId) -> Option<String> {
    let facts = captions::turn(export.catalog, export.transcript, &export.ledger, turn);
    if facts.is_empty() {
        return None;
    }
    Some(facts.join(FACT_SEPARATOR))
}
