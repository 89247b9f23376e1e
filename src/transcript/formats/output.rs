//! Where readers put their events.

use super::claude_code::Delegations;
use crate::model::compact::shared_name;
use crate::model::{
    Block, Change, Failure, Logged, MessageFields, Origin, Provenance, RequestKey, RequestStart,
    Role, Span, ThreadKey, TurnKey, WireEvent,
};
use crate::timestamp::Timestamp;
use crate::transcript::http::Threader;
use crate::transcript::journal::sink::EventSink;

/// How much of a log a job needs. Lines that it does not need are not parsed.
#[derive(Clone, Debug, Default)]
pub enum Need {
    #[default]
    Everything,
    /// Usage, advisor calls, prompts and titles.
    Costs,
}

impl Need {
    /// Whether even the blocks that no server tool wrote are needed.
    pub(super) fn covers_every_block_of(&self, message: &MessageFields) -> bool {
        // Whether a refusal is billed depends on whether it wrote anything.
        matches!(self, Self::Everything) || message.stop_reason.as_deref() == Some("refusal")
    }
}

/// What the readers of a log and of its sub-agents' logs share.
#[derive(Default)]
pub struct Output {
    pub sink: EventSink,
    pub need: Need,
    pub(super) threader: Threader,
    pub(super) delegations: Delegations,
}

/// What a reader knows of a request that its file does not hold.
#[derive(Default)]
pub(super) struct RequestFacts<'a> {
    pub advisor: Option<&'a str>,
    pub provenance: Provenance,
    pub logged: Logged,
}

impl Output {
    pub fn new(need: Need) -> Self {
        Self {
            need,
            ..Self::default()
        }
    }

    pub fn needs_everything(&self) -> bool {
        matches!(self.need, Need::Everything)
    }

    pub(super) fn emit(&mut self, at: Option<Timestamp>, change: Change) {
        self.sink.emit(at, change);
    }

    pub(super) fn new_thread(&mut self) -> ThreadKey {
        self.threader.keys.thread()
    }

    pub(super) fn open_turn(
        &mut self,
        at: Option<Timestamp>,
        thread: ThreadKey,
        parent: Option<TurnKey>,
    ) -> TurnKey {
        let turn = self.threader.keys.turn();
        self.emit(
            at,
            Change::Turn {
                turn,
                thread,
                parent,
                fork: None,
            },
        );
        turn
    }

    /// Opens a new thread, and returns its first turn.
    pub fn open_thread(&mut self, at: Option<Timestamp>) -> TurnKey {
        let thread = self.new_thread();
        self.open_turn(at, thread, None)
    }

    pub(super) fn open_request(
        &mut self,
        at: Option<Timestamp>,
        turn: TurnKey,
        facts: RequestFacts,
        origin: &Origin,
    ) -> RequestKey {
        let key = self.threader.keys.request();
        let request = RequestStart {
            key,
            turn,
            source: origin.source(),
            line: origin.line,
            provenance: facts.provenance,
            advisor: facts.advisor.map(shared_name),
            sent: None,
            logged: facts.logged,
        };
        self.emit(at, Change::Request(request.into()));
        key
    }

    pub(super) fn end(&mut self, request: RequestKey) {
        self.emit(
            None,
            Change::End {
                request,
                failure: None,
            },
        );
    }

    /// Ends a response that the file breaks off. It goes on if more of it follows.
    pub(super) fn end_unfinished(&mut self, request: RequestKey) {
        let failure = Some(Failure::unfinished().into());
        self.emit(None, Change::End { request, failure });
    }

    pub(super) fn input(&mut self, at: Option<Timestamp>, turn: TurnKey, block: Block) {
        self.emit(
            at,
            Change::Entry {
                turn,
                role: Role::User,
                request: None,
                block,
            },
        );
    }

    /// A block of the assistant's. It has no `request` if the client made it up.
    pub(super) fn assistant_block(
        &mut self,
        at: Option<Timestamp>,
        turn: TurnKey,
        request: Option<RequestKey>,
        block: Block,
    ) {
        let role = Role::Assistant;
        self.emit(
            at,
            Change::Entry {
                turn,
                role,
                request,
                block,
            },
        );
    }

    /// A stream event. `stored` is its line, if it can be read from the file again.
    pub(super) fn wire_event(
        &mut self,
        request: RequestKey,
        event: WireEvent,
        stored: Option<Span>,
    ) {
        self.emit(
            None,
            Change::Wire {
                request,
                event,
                stored,
            },
        );
    }

    pub fn notice(&mut self, at: Option<Timestamp>, turn: TurnKey, block: Block) {
        self.emit(
            at,
            Change::Entry {
                turn,
                role: Role::System,
                request: None,
                block,
            },
        );
    }
}

/// The span of a record that has a line to itself, and so can be found again by reading lines.
pub(super) fn whole_line(record: &str, origin: &Origin) -> Option<Span> {
    let is_alone = origin.breaks.is_empty() && origin.text.trim_ascii().len() == record.len();
    if is_alone { origin.span } else { None }
}
