//! The messages of a captured request: what must leave them, and what a pause adds.

use foldhash::HashSet;

use super::CapturedRequest;
use super::request::edited_list;
use crate::catalog::Catalog;
use crate::check;
use crate::json;
use crate::model::meaning::meaning;
use crate::model::sendable::message_json;
use crate::model::{Digest, Kind, Role, Skeleton, Tool, as_block, blocks_of, role_of};

fn is_call_or_result(block: &Skeleton) -> bool {
    matches!(block.kind, Kind::Call(_) | Kind::Result(_))
}

impl CapturedRequest {
    /// Whether the system prompt and the tools say the same as in `other`. Breakpoints do not count.
    pub(super) fn has_preamble_of(&self, other: &Self) -> bool {
        ["system", "tools"]
            .into_iter()
            .all(|name| self.has_field_of(other, name))
    }

    /// Whether the messages have the same content. The effort that one sets does not count.
    pub(super) fn has_history_of(&self, other: &Self) -> bool {
        self.field("messages") == other.field("messages") || self.contents().eq(other.contents())
    }

    fn contents(&self) -> impl Iterator<Item = Digest> {
        let spoken = self
            .list("messages")
            .into_iter()
            .filter(|message| !blocks_of(message).is_empty());
        spoken.map(|message| meaning(&json::without_field(message, "output_config")))
    }

    pub(super) fn has_field_of(&self, other: &Self, name: &str) -> bool {
        let own = self.field(name);
        let others = other.field(name);
        own == others || own.map(meaning) == others.map(meaning)
    }

    fn skeletons(&self) -> impl Iterator<Item = Skeleton> {
        self.list("messages")
            .into_iter()
            .flat_map(blocks_of)
            .map(Skeleton::scan)
    }

    pub(in crate::chat) fn has_block(&self, is_wanted: impl Fn(&Skeleton) -> bool) -> bool {
        self.skeletons().any(|block| is_wanted(&block))
    }

    /// Removes blocks, each with its call or result, and the messages that this empties.
    pub(super) fn leave_out(&mut self, is_culprit: impl Fn(&Skeleton) -> bool) {
        let paired = self
            .skeletons()
            .filter(|block| is_culprit(block) && is_call_or_result(block));
        let calls: HashSet<Digest> = paired.map(|block| block.call).collect();
        let goes = |block: &Skeleton| {
            is_culprit(block) || (is_call_or_result(block) && calls.contains(&block.call))
        };

        self.edit_list("messages", |message| {
            let content = json::field(message, "content").unwrap_or_default();
            let kept = edited_list(content, |block| {
                (!goes(&Skeleton::scan(block))).then(|| block.to_owned())
            });
            match kept.as_deref() {
                None => Some(message.to_owned()),
                Some("[]") => None,
                Some(kept) => Some(json::with_field(message, "content", kept)),
            }
        });
    }

    /// Leaves out blocks that the API has rejected, and keeps the rest valid.
    pub(in crate::chat) fn drop_rejected(
        &mut self,
        is_culprit: fn(&Skeleton) -> bool,
        catalog: &Catalog,
    ) {
        let rejected = self.body.clone();
        self.leave_out(is_culprit);
        self.body = check::adapt(catalog, &rejected, &self.body, &self.betas)
            .body
            .into();

        self.unbind_thinking(catalog.get(&self.model()));
        for beta in check::missing_betas(catalog, &self.body, &self.betas) {
            self.add_beta(&beta);
        }
    }

    /// A call to the advisor that is still to be answered cannot outlive the tool.
    pub(super) fn drop_pending_consultation(&mut self) {
        let mut pending = HashSet::default();
        for block in self.skeletons() {
            match block.kind {
                Kind::Call(Tool::Advisor) => pending.insert(block.call),
                Kind::Result(Tool::Advisor) => pending.remove(&block.call),
                _ => continue,
            };
        }
        if pending.is_empty() {
            return;
        }

        // Without the call, a paused response would be a prefill, so it is asked for from its start.
        let messages = self.list("messages");
        let paused = messages
            .iter()
            .rev()
            .take_while(|message| role_of(message) == Role::Assistant);
        let asked = &messages[..messages.len() - paused.count()];
        let asked = json::with_items(self.field("messages").unwrap_or_default(), asked);
        self.set("messages", &asked);

        self.leave_out(|block| {
            block.kind == Kind::Call(Tool::Advisor) && pending.contains(&block.call)
        });
        self.note("the call to the advisor that was pending is left out");
    }

    pub(in crate::chat) fn has_system_messages(&self) -> bool {
        self.list("messages")
            .into_iter()
            .any(|message| role_of(message) == Role::System)
    }

    /// For a model that takes no system messages. Their text goes as the user's.
    pub(in crate::chat) fn recast_system_messages(&mut self) {
        self.edit_list("messages", |message| {
            if role_of(message) != Role::System {
                return Some(message.to_owned());
            }

            let mut blocks = blocks_of(message);
            blocks.retain(|block| Skeleton::scan(block).kind == Kind::Text && *block != "\"\"");
            let blocks: Vec<_> = blocks
                .into_iter()
                .map(|block| as_block(block.into()))
                .collect();
            (!blocks.is_empty()).then(|| message_json(Role::User, &blocks))
        });
    }

    /// Makes this the request that resumes `response`, a Message that has paused.
    pub(in crate::chat) fn resume(&mut self, response: &str) {
        self.push_to_list(
            "messages",
            &message_json(Role::Assistant, &blocks_of(response)),
        );

        let container = json::field(response, "container").unwrap_or_default();
        if let Some(id) = json::field(container, "id")
            && self.field("container").is_none()
        {
            self.set("container", id);
        }
    }
}
