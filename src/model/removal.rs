//! What a notice takes out of the history.

use super::{
    Conversation, EntryId, Harness, HistoryEdit, Kind, Marks, Notice, RecordRef, Tool, TurnId,
};

/// The earlier blocks that are sent no more from some notice on.
#[derive(Clone, Copy, Debug)]
pub enum Removal<'a> {
    All,
    AllBut(&'a [RecordRef]),
    Only(&'a [RecordRef]),
    /// All but this turn, which loses only its thinking and any summary.
    AllButTurn(TurnId),
    Thinking,
    BlankText,
    EncryptedAdvice,
}

impl Conversation {
    pub fn removal_at(&self, notice: EntryId) -> Option<Removal<'_>> {
        if let Some(edit) = self.history_edits.get(&notice) {
            return match edit {
                HistoryEdit::Preserve { records, .. } => Some(Removal::AllBut(records)),
                HistoryEdit::Remove(records) => Some(Removal::Only(records)),
                HistoryEdit::ReplaceResult(_) => None,
            };
        }

        match self[notice].kind() {
            Kind::Notice(Notice::Compacted) => Some(Removal::All),
            Kind::Notice(Notice::CompactedOlder) => {
                let kept = self.last_sent_turn_before(self[notice].turn);
                Some(kept.map_or(Removal::Thinking, Removal::AllButTurn))
            }
            Kind::Notice(Notice::DroppedThinking) => Some(Removal::Thinking),
            Kind::Notice(Notice::DroppedSpacing) => Some(Removal::BlankText),
            Kind::Notice(Notice::DroppedAdvice) => Some(Removal::EncryptedAdvice),
            _ => None,
        }
    }

    fn last_sent_turn_before(&self, turn: TurnId) -> Option<TurnId> {
        self.lineage(self[turn].parent).find(|&earlier| {
            let mut kinds = self[earlier].entries.iter().map(|&id| self[id].kind());
            self.is_sent(earlier) && kinds.any(|kind| !matches!(kind, Kind::Notice(_)))
        })
    }

    fn comes_from(&self, id: EntryId, records: &[RecordRef]) -> bool {
        let entry = &self[id];
        records.iter().any(|record| match *record {
            RecordRef::Bytes(bytes) => entry.span().is_some_and(|span| bytes.contains(span)),
            RecordRef::Response(key) => entry
                .exchange
                .is_some_and(|exchange| self[exchange].key == key),
        })
    }

    fn is_of_encrypted_advice(&self, id: EntryId) -> bool {
        let result = match self[id].kind() {
            Kind::Call(Tool::Advisor) => self[id].partner,
            Kind::Result(Tool::Advisor) => Some(id),
            _ => None,
        };
        result.is_some_and(|result| self[result].is(Marks::ENCRYPTED))
    }
}

impl Removal<'_> {
    pub fn takes(self, conversation: &Conversation, block: EntryId) -> bool {
        let entry = &conversation[block];
        match self {
            Self::All => true,
            Self::AllBut(records) => !conversation.comes_from(block, records),
            Self::Only(records) => conversation.comes_from(block, records),
            Self::AllButTurn(kept) => {
                entry.turn != kept
                    || matches!(
                        entry.kind(),
                        Kind::Thinking | Kind::Harness(Harness::Summary)
                    )
            }
            Self::Thinking => entry.kind() == Kind::Thinking,
            Self::BlankText => entry.is(Marks::BLANK),
            Self::EncryptedAdvice => conversation.is_of_encrypted_advice(block),
        }
    }
}
