//! One walk through a thread, for all the blocks whose cost is looked at.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::analysis::context::Lifetimes;
use crate::catalog::Catalog;
use crate::model::{Conversation, ThreadId};
use crate::transcript::Transcript;

/// The lifetimes that were asked for last.
#[derive(Default)]
pub struct KeptLifetimes(Mutex<Option<Kept>>);

struct Kept {
    /// `Arc::make_mut` moves a conversation away from its weak pointers, so any change shows.
    conversation: Weak<Conversation>,
    thread: ThreadId,
    lifetimes: Arc<Lifetimes>,
}

impl KeptLifetimes {
    /// Works them out only for another thread, or after the conversation has changed.
    pub fn of(
        &self,
        catalog: &Catalog,
        transcript: &Transcript,
        thread: ThreadId,
    ) -> Arc<Lifetimes> {
        let conversation = Arc::downgrade(&transcript.conversation);
        let mut latest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        latest.take_if(|kept| kept.thread != thread || !kept.conversation.ptr_eq(&conversation));

        let kept = latest.get_or_insert_with(|| Kept {
            conversation,
            thread,
            lifetimes: Lifetimes::of(catalog, transcript, thread).into(),
        });
        Arc::clone(&kept.lifetimes)
    }
}
