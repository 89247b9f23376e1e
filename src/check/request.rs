//! Checking and mending a request body, or a bare array of messages.

use std::borrow::Cow;

use super::settings::{self, breakpoints};
use super::{Finding, Problem};
use crate::catalog::Catalog;
use crate::model::rules::{self, Item, Source};
use crate::model::sendable::{block_json, message_json};
use crate::model::{Kind, Role, Skeleton, Tool, as_block, blocks_of, json, role_of};

/// A message's number, and a block's within it.
type Position = (usize, usize);

pub struct Request<'a> {
    body: &'a str,
    list: &'a str,
    messages: Vec<(&'a str, Role, Vec<&'a str>)>,
}

impl<'a> Request<'a> {
    pub fn parse(body: &'a str) -> Option<Self> {
        let list = if body.trim_start().starts_with('[') {
            body.trim()
        } else {
            json::field(body, "messages")?
        };
        let parts = |message| (message, role_of(message), blocks_of(message));
        Some(Self {
            body,
            list,
            messages: json::items(list).into_iter().map(parts).collect(),
        })
    }

    fn items(&self) -> Vec<Item<Position>> {
        let messages = self
            .messages
            .iter()
            .enumerate()
            .flat_map(|(message, (_, role, blocks))| {
                let item = move |(index, block): (usize, &&str)| Item {
                    role: *role,
                    skeleton: Skeleton::scan(block),
                    source: Source::Own((message, index)),
                };
                blocks.iter().enumerate().map(item)
            });
        messages.collect()
    }

    fn block(&self, (message, block): Position) -> &'a str {
        self.messages[message].2[block]
    }

    fn fault(&self, item: &Item<Position>, fault: rules::Violation) -> Finding {
        let (message, block) = item.source.handle();
        let path = Some(format!("messages.{message}.content.{block}"));
        Finding {
            path,
            ..Finding::of_fault(fault, item.skeleton.kind, self.block((message, block)))
        }
    }

    fn empty_messages(&self) -> impl Iterator<Item = Finding> {
        let is_excused = |index: usize| {
            index + 1 == self.messages.len() && self.messages[index].1 == Role::Assistant
        };
        (0..self.messages.len()).filter(move |&index| self.messages[index].2.is_empty() && !is_excused(index)).map(
            |index| {
                let error = "all messages must have non-empty content except for the optional final assistant message";
                Finding {
                    path: Some(format!("messages.{index}")),
                    ..Finding::new(Problem::EmptyMessage, "a message has no content", error, "remove the message")
                }
            },
        )
    }

    /// Each finding, with the number of the block that it is about, counted through the whole body.
    /// `betas` is the `anthropic-beta` header, where headers were recorded.
    pub fn findings(
        &self,
        catalog: &Catalog,
        betas: Option<&str>,
    ) -> Vec<(Option<usize>, Finding)> {
        let items = self.items();
        let general = settings::examine(catalog, self.body)
            .into_iter()
            .map(|fix| fix.finding);
        let general = general
            .chain(breakpoints(self.body))
            .chain(self.empty_messages())
            .chain(self.ending(catalog, &items, betas));
        let faults = rules::examine(&items)
            .into_iter()
            .map(|(at, fault)| (Some(at), self.fault(&items[at], fault)));
        general
            .map(|finding| (None, finding))
            .chain(faults)
            .collect()
    }

    /// What depends on how the history ends, and on what is sent along with it.
    fn ending(
        &self,
        catalog: &Catalog,
        items: &[Item<Position>],
        betas: Option<&str>,
    ) -> Option<Finding> {
        let setting = |path: &str, cause: String, error: String, remedy| {
            Some(Finding {
                path: Some(path.into()),
                ..Finding::new(Problem::InvalidSetting, cause, error, remedy)
            })
        };
        let tools = json::field(self.body, "tools").unwrap_or_default();
        let has_advice = crate::model::advisor_tool(tools).is_some()
            || items
                .iter()
                .any(|item| item.skeleton.kind == Kind::Result(Tool::Advisor));
        if has_advice && betas.is_some_and(|betas| !betas.contains("advisor-tool-")) {
            let error = "advisor tools and blocks need their beta header".into();
            return setting(
                "anthropic-beta",
                "the advisor is used without its beta header".into(),
                error,
                "send `anthropic-beta: advisor-tool-2026-03-01`",
            );
        }
        let model = catalog.get(&json::text_field(self.body, "model")?)?;
        let last_turn = items
            .rsplit(|item| item.role == Role::User && item.skeleton.opens_turn())
            .next()?;
        let is_answered = |call: &Item<_>| {
            last_turn.iter().any(|item| {
                matches!(item.skeleton.kind, Kind::Result(_))
                    && item.skeleton.call == call.skeleton.call
            })
        };
        let mut server_calls = last_turn
            .iter()
            .filter(|item| matches!(item.skeleton.kind, Kind::Call(Tool::Server | Tool::Advisor)))
            .peekable();
        let resumes = server_calls.peek().is_some()
            || last_turn
                .iter()
                .any(|item| item.skeleton.kind == Kind::Compaction);
        if server_calls
            .any(|call| call.skeleton.kind == Kind::Call(Tool::Advisor) && !is_answered(call))
            && crate::model::advisor_tool(tools).is_none()
        {
            let error = "a server tool use is pending but no `advisor` tool was provided".into();
            return setting(
                "tools",
                "an advisor call is pending, and the tool is gone".into(),
                error,
                "attach the advisor tool until the call is answered",
            );
        }
        let error =
            "This model does not support assistant message prefill. The conversation must end with a user message."
                .into();
        let is_prefill = items.last()?.role == Role::Assistant
            && !resumes
            && model.has_known_settings()
            && !model.prefill;
        setting(
            "messages",
            format!(
                "the last message is the assistant's, and {} takes no prefill",
                model.name
            ),
            error,
            "add a user message",
        )
        .filter(|_| is_prefill)
    }

    /// The body with its history mended, and what was done. Messages that need nothing keep their bytes.
    fn with_history_mended(&self) -> (String, Vec<Finding>) {
        let mut items = self.items();
        let mended = rules::mend(&mut items)
            .into_iter()
            .map(|(item, fault)| self.fault(&item, fault));
        let done: Vec<_> = self.empty_messages().chain(mended).collect();
        if done.is_empty() {
            return (self.body.to_owned(), done);
        }
        let same_message = |one: &Item<Position>, next: &Item<Position>| {
            one.role == next.role && one.source.handle().0 == next.source.handle().0
        };
        let rewrite = |group: &[Item<Position>]| {
            let (original, role, blocks) = &self.messages[group[0].source.handle().0];
            let new: Vec<_> = group
                .iter()
                .map(|item| block_json(item.source, self.block(item.source.handle()).into()))
                .collect();
            match json::field(original, "content") {
                _ if *role != group[0].role => Cow::Owned(message_json(group[0].role, &new)),
                Some(content) if new != *blocks => json::with_field(
                    original,
                    "content",
                    &json::with_items(content, &new.into_iter().map(as_block).collect::<Vec<_>>()),
                )
                .into(),
                _ => Cow::Borrowed(*original),
            }
        };
        let mut messages: Vec<Cow<str>> = Vec::new();
        for group in items.chunk_by(|one, next| one.role == next.role) {
            // Results must open the very next message, so a made-up one cannot stand in a message of its own.
            if group
                .iter()
                .any(|item| matches!(item.source, Source::ResultFor(_)))
            {
                let blocks = group.iter().map(|item| {
                    as_block(block_json(
                        item.source,
                        self.block(item.source.handle()).into(),
                    ))
                });
                messages.push(message_json(group[0].role, &blocks.collect::<Vec<_>>()).into());
            } else {
                messages.extend(group.chunk_by(same_message).map(rewrite));
            }
        }
        (self.with_messages(&messages), done)
    }

    fn with_messages(&self, messages: &[Cow<str>]) -> String {
        let range = json::range_in(self.body, self.list).unwrap_or_default();
        [
            &self.body[..range.start],
            &json::with_items(self.list, messages),
            &self.body[range.end..],
        ]
        .concat()
    }

    fn without_breakpoints(&self) -> String {
        let strip = |(message, _, blocks): &(&'a str, Role, Vec<&str>)| match json::field(
            message, "content",
        ) {
            Some(content)
                if blocks
                    .iter()
                    .any(|block| json::field(block, "cache_control").is_some()) =>
            {
                let blocks: Vec<_> = blocks
                    .iter()
                    .map(|block| json::without_field(block, "cache_control"))
                    .collect();
                json::with_field(message, "content", &json::with_items(content, &blocks)).into()
            }
            _ => Cow::Borrowed(*message),
        };
        self.with_messages(&self.messages.iter().map(strip).collect::<Vec<_>>())
    }

    pub fn repaired(&self, catalog: &Catalog) -> (String, Vec<Finding>) {
        const MOST_FIXES: usize = 20;
        let (mut body, mut done) = self.with_history_mended();
        // One fix can settle or uncover another, so each is made on the result of the last.
        for _ in 0..MOST_FIXES {
            let Some(fix) = settings::examine(catalog, &body).into_iter().next() else {
                break;
            };
            body = fix.value.map_or_else(
                || json::without_field(&body, fix.field),
                |value| json::with_field(&body, fix.field, &value),
            );
            done.push(fix.finding);
        }
        if let Some((finding, stripped)) = breakpoints(&body)
            .and_then(|finding| Some((finding, Request::parse(&body)?.without_breakpoints())))
        {
            done.extend((stripped != body).then_some(finding));
            body = stripped;
        }
        (body, done)
    }
}
