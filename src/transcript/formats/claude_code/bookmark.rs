//! Reading on from the latest response of a log that has grown, for its costs.
//!
//! The rest of a log means the same without what came before, unless it names a record from there.
//! So a bookmark keeps the ids that came before, and a reading that meets one of them is void.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::record::Parent;
use super::session::SessionState;
use super::{Line, LogReader};
use crate::model::{
    Block, Conversation, Digest, EntryId, ExchangeId, Kind, Notice, RequestKey, Seam, Tool,
};
use crate::transcript::formats::output::whole_line;
use crate::transcript::formats::{FileContext, FormatReader, Output};

/// Half of a digest. Two ids that share one cost a whole reading, and never a wrong one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
struct ShortId(#[serde(with = "postcard::fixint::le")] u32);

impl From<Digest> for ShortId {
    fn from(Digest(digest): Digest) -> Self {
        Self(digest as u32)
    }
}

/// All that a reader needs to begin in the middle of a log. It holds no text.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Bookmark {
    /// Where the line of the seam begins in the file.
    pub offset: u64,
    pub seam: Seam,
    session: SessionState,
    is_agent_file: Option<bool>,
    earlier_ids: Vec<ShortId>,
}

/// The latest response at which the log could be taken up again.
struct Candidate {
    offset: u64,
    line: u32,
    request: RequestKey,
    session: SessionState,
    first_uncovered: Option<RequestKey>,
    ids_before: usize,
}

/// What a reader notes as it goes, to leave a bookmark at its end.
#[derive(Default)]
pub struct Trail {
    /// The ids of the records, responses and requests so far, in their order.
    ids: Vec<ShortId>,
    ids_before_line: usize,
    requests: u32,
    candidate: Option<Candidate>,
    /// The bookmark that this reading began at.
    start: Option<Bookmark>,
    /// What a reading from a bookmark has seen records refer to.
    references: Vec<ShortId>,
}

impl Trail {
    pub fn note_id(&mut self, id: Digest) {
        self.ids.push(id.into());
    }

    pub fn note_line(&mut self, line: &Line) {
        let record = &line.record;
        self.ids_before_line = self.ids.len();
        self.ids.extend(record.id().map(ShortId::from));

        if record.kind() == "assistant"
            && let Some(message) = &record.message
        {
            self.note_id(Digest::of(message.id.as_deref()));
        }
        if self.start.is_none() {
            return;
        }

        // The first line's parent is known to lie before it.
        if let Parent::Record(parent) = record.parent()
            && self.ids_before_line > 0
        {
            self.references.push(parent.into());
        }
        self.references
            .extend(record.request_ref.map(ShortId::from));
    }

    /// `session` is as it was before the line opened its request.
    pub fn note_response(
        &mut self,
        line: &Line,
        request: RequestKey,
        session: Option<SessionState>,
        first_uncovered: Option<RequestKey>,
    ) {
        if request.0 < self.requests {
            return;
        }
        self.requests = request.0 + 1;

        if let Some(session) = session
            && let Some(span) = whole_line(line.text, line.origin)
        {
            self.candidate = Some(Candidate {
                offset: span.offset,
                line: line.origin.line,
                request,
                session,
                first_uncovered,
                ids_before: self.ids_before_line,
            });
        }
    }
}

impl LogReader {
    /// A reader whose first line will be that of the bookmark.
    pub fn at_bookmark(file: &FileContext, bookmark: Bookmark, out: &mut Output) -> Self {
        let mut reader = Self::new(file);
        reader.session.restore(&bookmark.session);

        let turn = reader.tree.begin_midway(bookmark.is_agent_file, out);
        if bookmark.seam.follows_compaction {
            out.notice(None, turn, Block::notice(Notice::Compacted, "", 0));
        }

        reader.trail.start = Some(bookmark);
        reader
    }

    /// Whether what was read from a bookmark means the same as it does in the whole log.
    pub(super) fn is_independent_of_start(&self, conversation: &Conversation) -> bool {
        let trail = &self.trail;
        let Some(start) = &trail.start else {
            return true;
        };

        let has_stray_advice = conversation
            .entries()
            .iter()
            .any(|entry| entry.kind() == Kind::Result(Tool::Advisor) && entry.partner.is_none());
        let named: HashSet<_> = trail.ids.iter().chain(&trail.references).collect();

        conversation.thread_ids().len() == 1
            && !has_stray_advice
            && !start.earlier_ids.iter().any(|id| named.contains(id))
    }

    /// `None` if what comes next could change the books before the latest response.
    pub(super) fn take_bookmark(&mut self, conversation: &Conversation) -> Option<Bookmark> {
        let mut trail = std::mem::take(&mut self.trail);
        let candidate = trail.candidate?;
        let exchange = conversation.exchange_of(candidate.request)?;
        if conversation.thread_ids().len() > 1 || conversation[exchange].owner().session.is_none() {
            return None;
        }

        let start = trail.start.unwrap_or_default();
        let seam = seam_at(conversation, exchange, &candidate, start.seam)?;

        let mut earlier_ids = start.earlier_ids;
        trail.ids.truncate(candidate.ids_before);
        earlier_ids.append(&mut trail.ids);

        Some(Bookmark {
            offset: candidate.offset,
            seam,
            session: candidate.session,
            is_agent_file: self.tree.is_agent_file,
            earlier_ids,
        })
    }
}

/// `start` is the seam at which `conversation` begins, which for a whole log is the default one.
fn seam_at(
    conversation: &Conversation,
    exchange: ExchangeId,
    candidate: &Candidate,
    start: Seam,
) -> Option<Seam> {
    let turn_id = conversation[exchange].turn;
    let turn = &conversation[turn_id];

    // What becomes of such a call depends on how its turn ends.
    let has_unanswered_call = turn.entries.iter().any(|&entry| {
        let entry = &conversation[entry];
        entry.kind() == Kind::Call(Tool::Advisor) && entry.partner.is_none()
    });
    if has_unanswered_call {
        return None;
    }

    let mut totals = conversation.running_totals().iter();
    let first_uncovered_request = if totals.any(|total| total.line < candidate.line) {
        start.requests + candidate.first_uncovered?.0
    } else {
        start.first_uncovered_request
    };

    let began_here = exchange.index() == 0 && start.line > 0;
    let entries = conversation.entries();
    let last_before = entries
        .iter()
        .rposition(|entry| entry.line < candidate.line);
    let next_entry = EntryId::new(last_before.map_or(0, |position| position + 1));

    Some(Seam {
        line: candidate.line,
        requests: start.requests + exchange.index() as u32,
        first_uncovered_request,
        opens_turn: if began_here {
            start.opens_turn
        } else {
            turn.exchanges.first() == Some(&exchange)
        },
        follows_compaction: conversation.would_follow_compaction(turn_id, next_entry),
    })
}
