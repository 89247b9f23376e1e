//! A request taken apart for the rules, and the edits that they make to it.
//!
//! Edits work on the text, so whatever they do not touch keeps its bytes and its layout.

use std::borrow::Cow;

use foldhash::HashSet;

use crate::catalog::{Catalog, Model};
use crate::check::Finding;
use crate::json;
use crate::model::rules::{Item, ItemSource};
use crate::model::{Kind, Role, Skeleton, Tool, content_blocks, role_of};

/// A request body, or a bare array of messages. All its parts are JSON.
pub struct RequestBody<'a> {
    pub catalog: &'a Catalog,
    pub body: &'a str,
    fields: Vec<(Cow<'a, str>, &'a str)>,
    /// The `anthropic-beta` header, if the request was recorded with its headers.
    beta_header: Option<&'a str>,
    message_list: &'a str,
    pub messages: Vec<Message<'a>>,
    /// The blocks of all the messages, for the history rules.
    pub items: Vec<Item<Position>>,
}

/// One message of a request.
pub struct Message<'a> {
    pub json: &'a str,
    pub role: Role,
    pub blocks: Vec<&'a str>,
    /// How many blocks the earlier messages have.
    blocks_before: usize,
}

/// Where a block is in a request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub message: usize,
    pub block: usize,
}

impl Position {
    pub fn path(self) -> String {
        format!("messages.{}.content.{}", self.message, self.block)
    }
}

impl Message<'_> {
    /// A system message that sets the effort needs no content, and may stand anywhere.
    pub fn sets_output_config(&self) -> bool {
        let config = json::field(self.json, "output_config").unwrap_or_default();
        self.role == Role::System && !json::fields(config).is_empty()
    }

    /// The message with other blocks.
    pub fn with_blocks<S: AsRef<str>>(&self, blocks: &[S]) -> String {
        let content = json::field(self.json, "content").unwrap_or_default();
        json::with_field(self.json, "content", &json::with_items(content, blocks))
    }
}

impl<'a> RequestBody<'a> {
    pub fn parse(
        catalog: &'a Catalog,
        body: &'a str,
        beta_header: Option<&'a str>,
    ) -> Option<Self> {
        let fields = json::fields(body);
        let message_list = if body.trim_start().starts_with('[') {
            body.trim()
        } else {
            json::find(&fields, "messages")?
        };

        let mut request = Self {
            catalog,
            body,
            fields,
            beta_header,
            message_list,
            messages: Vec::new(),
            items: Vec::new(),
        };
        for message in json::items(message_list) {
            request.add_message(message);
        }
        Some(request)
    }

    fn add_message(&mut self, json: &'a str) {
        let content = json::field(json, "content").filter(|content| *content != "\"\"");
        let message = Message {
            json,
            role: role_of(json),
            blocks: content_blocks(content.unwrap_or_default()),
            blocks_before: self.items.len(),
        };

        for (index, block) in message.blocks.iter().enumerate() {
            self.items.push(Item {
                role: message.role,
                skeleton: Skeleton::scan(block),
                source: ItemSource::Own(Position {
                    message: self.messages.len(),
                    block: index,
                }),
            });
        }
        self.messages.push(message);
    }

    /// Whether there are only messages, and the rest of the request is not known.
    pub fn is_bare(&self) -> bool {
        self.fields.iter().all(|(name, _)| name == "messages")
    }

    /// A top-level field, unless it is absent or null.
    pub fn field(&self, name: &str) -> Option<&'a str> {
        json::find(&self.fields, name)
    }

    /// A string inside a top-level object, such as the `type` of `thinking`.
    pub fn inner_text(&self, outer: &str, name: &str) -> Option<Cow<'a, str>> {
        json::text_field(self.field(outer)?, name)
    }

    /// The elements of a top-level list.
    pub fn list(&self, name: &str) -> Vec<&'a str> {
        json::items(self.field(name).unwrap_or_default())
    }

    pub fn max_tokens(&self) -> Option<u32> {
        self.field("max_tokens")?.parse().ok()
    }

    pub fn thinking_budget(&self) -> Option<u32> {
        let budget = json::field(self.field("thinking")?, "budget_tokens")?;
        budget.parse().ok()
    }

    pub fn model_id(&self) -> Cow<'a, str> {
        let id = self.field("model").and_then(json::string);
        id.unwrap_or_default()
    }

    /// The model, if the catalog knows which settings it takes.
    pub fn model(&self) -> Option<&'a Model> {
        let model = self.catalog.get(&self.model_id())?;
        model.has_known_settings().then_some(model)
    }

    /// Whether the request was recorded on its way to `/v1/messages`.
    pub fn was_sent(&self) -> bool {
        self.beta_header.is_some()
    }

    /// The places that name betas. An SDK's arguments and a cloud's request have them in the body.
    fn beta_lists(&self) -> impl Iterator<Item = &'a str> {
        let in_body = self.field("betas").or(self.field("anthropic_beta"));
        self.beta_header.into_iter().chain(in_body)
    }

    pub fn has_beta(&self, name: &str) -> bool {
        self.beta_lists().any(|list| list.contains(name))
    }

    /// False where the betas are not known.
    pub fn lacks_beta(&self, name: &str) -> bool {
        self.beta_lists().next().is_some() && !self.has_beta(name)
    }

    /// Whether the server holds the earlier messages, the system prompt and the tools.
    pub fn continues_thread(&self) -> bool {
        self.inner_text("thread", "type").as_deref() == Some("continue")
    }

    /// Whether its own `system` and `tools` are all that the model will get.
    pub fn is_complete(&self) -> bool {
        !self.is_bare() && !self.continues_thread()
    }

    pub fn forces_a_tool(&self) -> bool {
        let choice = self.inner_text("tool_choice", "type");
        matches!(choice.as_deref(), Some("tool" | "any"))
    }

    pub fn block(&self, position: Position) -> &'a str {
        self.messages[position.message].blocks[position.block]
    }

    /// The blocks since the user last spoke.
    pub fn last_turn(&self) -> &[Item<Position>] {
        let is_prompt = |item: &Item<_>| item.role == Role::User && item.skeleton.opens_turn();
        self.items.rsplit(is_prompt).next().unwrap_or_default()
    }

    /// The server calls that the response to this request would have to answer.
    pub fn pending_calls(&self) -> Vec<Position> {
        let mut answered = HashSet::default();
        let mut pending = Vec::new();
        for item in self.last_turn().iter().rev() {
            let Skeleton { kind, call, .. } = item.skeleton;
            if let Kind::Result(_) = kind {
                answered.insert(call);
            } else if let Kind::Call(Tool::Server | Tool::Advisor) = kind
                && !answered.contains(&call)
            {
                pending.push(item.source.handle());
            }
        }
        pending.reverse();
        pending
    }

    /// The number of the block that a finding's path names, counted through all the messages.
    pub fn block_number(&self, finding: &Finding) -> Option<usize> {
        let numbers = finding.path.as_ref()?.strip_prefix("messages.")?;
        let (message, block) = numbers.split_once(".content.")?;
        let message = self.messages.get(message.parse::<usize>().ok()?)?;
        Some(message.blocks_before + block.parse::<usize>().ok()?)
    }

    pub fn with(&self, name: &str, value: &str) -> String {
        json::with_field(self.body, name, value)
    }

    pub fn without(&self, name: &str) -> String {
        json::without_field(self.body, name)
    }

    /// Removes a field of a top-level object, and the object too if that empties it.
    pub fn without_inner(&self, outer: &str, name: &str) -> String {
        let rest = json::without_field(self.field(outer).unwrap_or("{}"), name);
        if rest == "{}" {
            self.without(outer)
        } else {
            self.with(outer, &rest)
        }
    }

    pub fn with_messages<S: AsRef<str>>(&self, messages: &[S]) -> String {
        let place = json::range_in(self.body, self.message_list).unwrap_or_default();
        let list = json::with_items(self.message_list, messages);
        [&self.body[..place.start], &list, &self.body[place.end..]].concat()
    }

    pub fn with_list<S: AsRef<str>>(&self, name: &str, elements: &[S]) -> String {
        if elements.is_empty() {
            return self.without(name);
        }
        let old = self.field(name).unwrap_or_default();
        self.with(name, &json::with_items(old, elements))
    }

    /// The messages after an edit of each block. One whose blocks are all unchanged keeps its bytes.
    pub fn messages_with(&self, edit: impl Fn(&'a str) -> Cow<'a, str>) -> Vec<Cow<'a, str>> {
        let mut messages = Vec::new();
        for message in &self.messages {
            let blocks: Vec<_> = message.blocks.iter().map(|block| edit(block)).collect();
            if blocks == message.blocks {
                messages.push(message.json.into());
            } else {
                messages.push(message.with_blocks(&blocks).into());
            }
        }
        messages
    }
}

/// The `type` of a tool or a block, or nothing.
pub fn type_of(object: &str) -> Cow<'_, str> {
    json::text_field(object, "type").unwrap_or_default()
}

/// The `name` of a tool, a call or a server, or nothing.
pub fn name_of(object: &str) -> Cow<'_, str> {
    json::text_field(object, "name").unwrap_or_default()
}
