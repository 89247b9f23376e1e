//! The part of the fold that places threads and turns.

use crate::model::compact::ShortList;
use crate::model::thread::{Thread, Turn};
use crate::model::{
    Conversation, Digest, RequestKey, SidePurpose, ThreadId, ThreadKey, TurnId, TurnKey,
};

impl Conversation {
    fn find_or_add_thread(&mut self, key: ThreadKey) -> ThreadId {
        if let Some(&id) = self.links.threads.get(&key) {
            return id;
        }

        let id = ThreadId::new(self.threads.len());
        self.threads.push(Thread {
            key,
            ..Thread::default()
        });
        self.links.threads.insert(key, id);
        id
    }

    pub(super) fn mark_sub_agent(&mut self, key: ThreadKey, call: Option<Digest>) {
        let id = self.find_or_add_thread(key);
        self.threads[id.index()].is_sub_agent = true;

        let Some(call) = call.and_then(|call| self.call_with(call)) else {
            return;
        };
        // Only an older thread can be the caller, which rules out cycles.
        let caller = self[self[call].turn].thread;
        if caller >= id {
            return;
        }

        self.threads[id.index()].call = Some(call);
        if !self[id].is_excerpt || !self.links.sub_agents.contains_key(&call) {
            self.links.sub_agents.insert(call, id);
        }
    }

    pub(super) fn mark_excerpt(&mut self, key: ThreadKey) {
        let id = self.find_or_add_thread(key);
        self.threads[id.index()].is_excerpt = true;
    }

    /// The turn with this key. If its own record was lost, it follows the latest turn.
    pub(super) fn find_or_add_turn(&mut self, key: TurnKey) -> TurnId {
        if let Some(id) = self.turn_of(key) {
            return id;
        }

        match self.turns.last() {
            Some(last) => self.add_turn(key, self[last.thread].key, Some(last.key), None),
            None => self.add_turn(key, ThreadKey::default(), None, None),
        }
    }

    pub(super) fn add_turn(
        &mut self,
        key: TurnKey,
        thread: ThreadKey,
        parent: Option<TurnKey>,
        fork: Option<RequestKey>,
    ) -> TurnId {
        let id = TurnId::new(self.turns.len());
        let thread = self.find_or_add_thread(thread);
        let parent = parent.and_then(|parent| self.turn_of(parent).or(self[thread].head));
        let forked_after = fork.and_then(|request| self.exchange_of(request));
        let fork = forked_after.map(|exchange| self[exchange].turn_length);

        self.turns.push(Turn {
            key,
            thread,
            parent,
            fork,
            ..Turn::default()
        });
        self.siblings_mut(id).push(id);
        self.links.previous_head = self.threads[thread.index()].head.replace(id);

        if self.turn_of(key) != Some(id) {
            self.links.turns.insert(key, id);
        }
        self.links.next_turn = self.links.next_turn.max(key.0.saturating_add(1));
        id
    }

    fn siblings_mut(&mut self, turn: TurnId) -> &mut ShortList<TurnId> {
        let Turn { parent, thread, .. } = self[turn];
        match parent {
            Some(parent) => &mut self.turns[parent.index()].children,
            None => &mut self.threads[thread.index()].roots,
        }
    }

    pub(super) fn select(&mut self, key: TurnKey) {
        let turn = self.find_or_add_turn(key);
        let thread = self[turn].thread;
        self.threads[thread.index()].head = Some(turn);
    }

    /// Gives a side request a thread of its own, and puts the conversation back where it stood.
    pub(super) fn set_aside(&mut self, key: TurnKey, purpose: SidePurpose) {
        let id = self.find_or_add_turn(key);
        let old_thread = self[id].thread;
        let has_just_opened = id.index() + 1 == self.turns.len() && self[id].exchanges.is_empty();
        if !has_just_opened || self[old_thread].is_side_request() {
            return;
        }

        if *self[old_thread].roots == [id] {
            self.threads[old_thread.index()].side_purpose = Some(purpose);
            return;
        }

        self.siblings_mut(id).remove_last();
        self.threads[old_thread.index()].head = self.links.previous_head;

        // These keys count down from the top, out of the way of the source's own.
        let new_thread = ThreadId::new(self.threads.len());
        self.threads.push(Thread {
            key: ThreadKey(u32::MAX - new_thread.index() as u32),
            side_purpose: Some(purpose),
            head: Some(id),
            ..Thread::default()
        });

        let turn = &mut self.turns[id.index()];
        turn.thread = new_thread;
        turn.parent = None;
        turn.fork = None;
        self.siblings_mut(id).push(id);
        self.reshapes += 1;
    }
}
