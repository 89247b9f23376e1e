//! Requests as they were sent. Each is stored as its difference from the one that it extends.

use std::io;
use std::sync::Arc;

use super::{Bodies, Body, Conversation, Digest, Exchange, RequestKey};
use crate::catalog::Effort;
use crate::json;

pub const ADVISOR_TOOL: &str = "advisor_20260301";

/// A request, as its difference from an earlier one.
#[derive(Clone, Debug, Default)]
pub struct Sent {
    pub extends: Option<RequestKey>,
    /// How many of the extended request's messages come first.
    pub keep: usize,
    pub messages: Vec<Body>,
    /// The body's top-level fields, in order.
    pub fields: Vec<SentField>,
    pub headers: Option<Body>,
    pub setup: RequestSetup,
}

/// A top-level field of a request.
#[derive(Clone, Debug)]
pub struct SentField {
    pub name: Box<str>,
    /// `None` stands for the same value as in the extended request.
    pub value: Option<Body>,
}

impl Sent {
    /// Completes the setup with the fields that are the same as in the extended request.
    pub(super) fn inherit(&mut self, earlier: &RequestSetup) {
        for field in &self.fields {
            if field.value.is_none() {
                self.setup.inherit(&field.name, earlier);
            }
        }
    }

    pub(super) fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Body> {
        let values = self
            .fields
            .iter_mut()
            .filter_map(|field| field.value.as_mut());
        values.chain(&mut self.messages).chain(&mut self.headers)
    }

    fn value_of(&self, name: &str) -> Option<&Body> {
        let field = self.fields.iter().find(|field| &*field.name == name)?;
        field.value.as_ref()
    }
}

/// The few things about a request that are needed without reading it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RequestSetup {
    pub model: Option<Arc<str>>,
    pub advisor: Option<Arc<str>>,
    pub advisor_max_tokens: Option<u64>,
    pub effort: Option<Effort>,
    pub system: Digest,
    pub tools: Digest,
    /// The Claude Code session that `metadata` names.
    pub session: Option<Digest>,
}

/// What thinking signatures are bound to, apart from the messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    system: Digest,
    tools: Digest,
}

impl RequestSetup {
    /// Takes in one top-level field of the request.
    pub fn set(&mut self, name: &str, value: &str) {
        match name {
            "model" => self.model = json::string(value).map(Into::into),
            "system" => self.system = Digest::of(json::one_line(value)),
            "metadata" => self.session = session_in_metadata(value),
            "output_config" => {
                let effort = json::text_field(value, "effort");
                self.effort = effort.and_then(|level| level.parse().ok());
            }
            "tools" => {
                let advisor = advisor_tool(value).unwrap_or_default();
                let max_tokens = json::field(advisor, "max_tokens");
                self.tools = Digest::of(json::one_line(value));
                self.advisor = json::text_field(advisor, "model").map(Into::into);
                self.advisor_max_tokens = max_tokens.and_then(|count| count.parse().ok());
            }
            _ => {}
        }
    }

    fn inherit(&mut self, name: &str, earlier: &Self) {
        match name {
            "model" => self.model.clone_from(&earlier.model),
            "system" => self.system = earlier.system,
            "metadata" => self.session = earlier.session,
            "output_config" => self.effort = earlier.effort,
            "tools" => {
                self.tools = earlier.tools;
                self.advisor.clone_from(&earlier.advisor);
                self.advisor_max_tokens = earlier.advisor_max_tokens;
            }
            _ => {}
        }
    }

    pub fn binding(&self) -> Binding {
        Binding {
            system: self.system,
            tools: self.tools,
        }
    }
}

/// `user_id` is a string of JSON, or in older clients ends with `_session_ID`.
fn session_in_metadata(metadata: &str) -> Option<Digest> {
    let user_id = json::text_field(metadata, "user_id")?;
    if let Some(session) = json::text_field(&user_id, "session_id") {
        return Some(Digest::of(&*session));
    }

    let (_, session) = user_id.rsplit_once("_session_")?;
    Some(Digest::of(session))
}

fn advisor_tool(tools: &str) -> Option<&str> {
    json::items(tools).into_iter().find(|tool| {
        let kind = json::text_field(tool, "type").unwrap_or_default();
        kind.starts_with("advisor_")
    })
}

/// A request put together again from its differences.
#[derive(Default)]
pub struct WholeRequest<'a> {
    /// `messages` holds its place with no value.
    fields: Vec<(&'a str, Option<&'a Body>)>,
    pub messages: Vec<&'a Body>,
}

impl WholeRequest<'_> {
    pub fn to_json(&self, bodies: &dyn Bodies) -> io::Result<String> {
        let mut fields = Vec::new();
        for &(name, value) in &self.fields {
            if name == "messages" {
                fields.push((name, self.messages_json(bodies)?.into()));
            } else if let Some(value) = value {
                fields.push((name, value.json(bodies)?));
            }
        }
        Ok(json::object(fields))
    }

    fn messages_json(&self, bodies: &dyn Bodies) -> io::Result<String> {
        let mut messages = Vec::new();
        for message in &self.messages {
            messages.push(message.json(bodies)?);
        }
        Ok(json::array(messages))
    }
}

impl Conversation {
    pub(super) fn extended_by(&self, sent: &Sent) -> Option<&Sent> {
        self[self.exchange_of(sent.extends?)?].sent()
    }

    /// `sent`, the request that it extends, and so on.
    fn chain_of<'a>(&'a self, sent: &'a Sent) -> impl Iterator<Item = &'a Sent> {
        std::iter::successors(Some(sent), |sent| self.extended_by(sent))
    }

    /// A request's top-level fields in their order. `messages` holds its place with no value.
    pub fn request_fields<'a>(&'a self, sent: &'a Sent) -> Vec<(&'a str, Option<&'a Body>)> {
        let mut fields = Vec::new();
        for SentField { name, .. } in &sent.fields {
            let mut value = None;
            if &**name != "messages" {
                value = self.chain_of(sent).find_map(|link| link.value_of(name));
            }
            fields.push((&**name, value));
        }
        fields
    }

    pub fn whole_request<'a>(&'a self, exchange: &'a Exchange) -> Option<WholeRequest<'a>> {
        let sent = exchange.sent()?;

        let fields = self.request_fields(sent);

        let mut messages = Vec::new();
        let mut missing = sent.keep.saturating_add(sent.messages.len());
        for link in self.chain_of(sent) {
            let taken = missing.saturating_sub(link.keep).min(link.messages.len());
            messages.extend(link.messages[..taken].iter().rev());
            missing = missing.min(link.keep);
            if missing == 0 {
                break;
            }
        }
        messages.reverse();

        Some(WholeRequest { fields, messages })
    }
}
