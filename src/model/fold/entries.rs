//! The part of the fold that adds blocks and notices, and pairs calls with their results.

use std::sync::Arc;

use crate::json;
use crate::model::{
    Block, Body, Content, Conversation, Damage, Entry, EntryId, ExchangeId, HistoryEdit, Kind,
    Marks, Notice, Partial, Role, Skeleton, Tool, TurnId, TurnKey,
};
use crate::timestamp::Timestamp;

impl Conversation {
    /// Adds a whole block to a turn. A result replaces the entry that has been collecting its output.
    pub(super) fn add_block(
        &mut self,
        turn: TurnId,
        role: Role,
        exchange: Option<ExchangeId>,
        block: Block,
        at: Option<Timestamp>,
    ) -> EntryId {
        self.count_inline(&block.body);
        let Block {
            skeleton,
            body,
            line,
        } = block;
        let content = Content::Whole(body);

        if let Some(running) = self.running_result(&skeleton) {
            let entry = &mut self.entries[running.index()];
            entry.skeleton = skeleton;
            entry.content = content;
            entry.at = at.into();
            entry.line = line;
            return running;
        }

        self.add_entry(Entry {
            skeleton,
            role,
            turn,
            exchange,
            partner: None,
            at: at.into(),
            line,
            content,
        })
    }

    /// The entry that has been collecting the output of this result's call.
    fn running_result(&self, result: &Skeleton) -> Option<EntryId> {
        if result.kind != Kind::Result(Tool::Client) {
            return None;
        }

        let call = self.call_with(result.call)?;
        let partner = self[call].partner?;
        self[partner].partial().is_some().then_some(partner)
    }

    pub(super) fn add_output(
        &mut self,
        turn: TurnKey,
        call: &str,
        text: &str,
        at: Option<Timestamp>,
    ) {
        let call = json::quote(call);
        let opening = json::object([("type", "\"tool_result\""), ("tool_use_id", &call)]);

        let id = match self.running_result(&Skeleton::scan(&opening)) {
            Some(id) => id,
            None => {
                let turn = self.find_or_add_turn(turn);
                self.open_entry(turn, Role::User, None, &opening, at)
            }
        };
        if let Content::Arriving(partial) = &mut self.entries[id.index()].content {
            partial.add_output(text);
        }
    }

    /// Adds a block whose content is still to come.
    pub(super) fn open_entry(
        &mut self,
        turn: TurnId,
        role: Role,
        exchange: Option<ExchangeId>,
        opening: &str,
        at: Option<Timestamp>,
    ) -> EntryId {
        let mut skeleton = Skeleton::scan(opening);
        skeleton.marks.remove(Marks::BLANK | Marks::EMPTY);
        skeleton.marks.insert(Marks::UNFINISHED);

        let line = exchange.map_or(0, |exchange| self[exchange].line);
        let content = Content::Arriving(Box::new(Partial::new(opening)));
        self.add_entry(Entry {
            skeleton,
            role,
            turn,
            exchange,
            partner: None,
            at: at.into(),
            line,
            content,
        })
    }

    fn add_entry(&mut self, mut entry: Entry) -> EntryId {
        let id = EntryId::new(self.entries.len());

        match entry.kind() {
            Kind::Call(_) => self.note_call(id, &entry),
            Kind::Result(_) => entry.partner = self.pair_with_call(id, &entry),
            Kind::Notice(Notice::Torn | Notice::Damage | Notice::DamagedLine) => {
                self.note_damage(id, &entry)
            }
            _ => {}
        }

        let turn = &mut self.turns[entry.turn.index()];
        turn.entries.push(id);
        if !turn.children.is_empty() {
            self.reshapes += 1;
        }

        if let Some(exchange_id) = entry.exchange {
            let exchange = &mut self.exchanges[exchange_id.index()];
            exchange.turn_length = turn.entries.len() as u32;
            if !matches!(entry.kind(), Kind::Notice(_)) {
                exchange.blocks.push(id);
            }
            if matches!(
                entry.kind(),
                Kind::Call(Tool::Advisor) | Kind::Result(Tool::Advisor)
            ) {
                self.revised.push(exchange_id);
            }
        }

        self.entries.push(entry);
        id
    }

    fn note_call(&mut self, id: EntryId, call: &Entry) {
        let thread = self[call.turn].thread;
        let call_id = call.skeleton.call;

        let first = self.call_with(call_id);
        if first.is_some_and(|first| self[self[first].turn].thread != thread) {
            self.links.repeated_calls.insert((thread, call_id), id);
        } else {
            let id_at = |known: EntryId| self.entries[known.index()].skeleton.call;
            self.links.calls.insert(call_id, id, id_at);
        }
    }

    /// Returns the call in the result's own thread, unless it has a result already.
    fn pair_with_call(&mut self, id: EntryId, result: &Entry) -> Option<EntryId> {
        let thread = self[result.turn].thread;
        let call_id = result.skeleton.call;

        let repeated = self.links.repeated_calls.get(&(thread, call_id));
        let call = repeated.copied().or_else(|| self.call_with(call_id))?;
        if self[call].partner.is_some() || self[self[call].turn].thread != thread {
            return None;
        }

        self.entries[call.index()].partner = Some(id);
        Some(call)
    }

    fn note_damage(&mut self, notice: EntryId, entry: &Entry) {
        let description = match &entry.content {
            Content::Whole(Body::Inline(quoted)) => json::string(quoted).map(Arc::from),
            _ => None,
        };

        self.damage.push(Damage {
            notice,
            description: description.unwrap_or_else(|| "a value could not be read".into()),
            exchanges_before: self.exchanges.len() as u32,
        });
        self.other_revisions += 1;
    }

    pub(super) fn heal(&mut self, line: u32) {
        let position = self.damage.iter().rposition(|damage| {
            let notice = &self[damage.notice];
            notice.kind() == Kind::Notice(Notice::Torn) && notice.line == line
        });

        if let Some(position) = position {
            let healed = self.damage.remove(position);
            self.retire(healed.notice);
            self.other_revisions += 1;
        }
    }

    /// Hides a notice that has stopped being true.
    pub(super) fn retire(&mut self, notice: EntryId) {
        self.entries[notice.index()].skeleton.marks |= Marks::RETRACTED;
        self.reshapes += 1;
    }

    pub(super) fn edit_history(&mut self, turn: TurnKey, edit: &HistoryEdit) {
        if let HistoryEdit::ReplaceResult(block) = edit {
            self.replace_result(block);
            return;
        }

        let turn = self.find_or_add_turn(turn);
        if let Some(&notice) = self[turn].entries.last() {
            self.history_edits.insert(notice, edit.clone());
        }
    }

    fn replace_result(&mut self, replacement: &Block) {
        let call = self.call_with(replacement.skeleton.call);
        let Some(result) = call.and_then(|call| self[call].partner) else {
            return;
        };

        let id = EntryId::new(self.entries.len());
        self.count_inline(&replacement.body);
        self.entries.push(Entry {
            skeleton: replacement.skeleton,
            content: Content::Whole(replacement.body.clone()),
            ..self[result].clone()
        });
        self.replacements.insert(result, id);
    }
}
