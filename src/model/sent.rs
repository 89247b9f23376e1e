//! Requests as they were sent. Each is stored as its difference from the one that it extends.

use std::io;
use std::sync::Arc;

use super::{Bodies, Body, Conversation, Digest, Exchange, RequestKey, json};

pub const ADVISOR_TOOL: &str = "advisor_20260301";

#[derive(Clone, Debug, Default)]
pub struct Sent {
    pub extends: Option<RequestKey>,
    /// How many of the extended request's messages come first.
    pub keep: usize,
    pub messages: Vec<Body>,
    /// The body's top-level fields in order. `None` stands for the same value as before.
    pub fields: Vec<(Box<str>, Option<Body>)>,
    pub headers: Option<Body>,
    pub setup: Setup,
}

impl Sent {
    /// Completes the setup with the fields that are the same as in the extended request.
    pub(super) fn inherit(&mut self, earlier: &Setup) {
        for (name, _) in self.fields.iter().filter(|(_, value)| value.is_none()) {
            let Setup { model, system, .. } = self.setup.clone();
            match &**name {
                "model" => self.setup.model.clone_from(&earlier.model),
                "system" => self.setup.system = earlier.system,
                "tools" => {
                    self.setup = Setup {
                        model,
                        system,
                        ..earlier.clone()
                    }
                }
                _ => {}
            }
        }
    }
}

/// The few things about a request that are needed without reading it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setup {
    pub model: Option<Arc<str>>,
    pub advisor: Option<Arc<str>>,
    pub advisor_max_tokens: Option<u64>,
    pub system: Digest,
    pub tools: Digest,
}

impl Setup {
    /// Takes in one top-level field of the request.
    pub fn set(&mut self, name: &str, value: &str) {
        let digest = || Digest::of(json::one_line(value));
        match name {
            "model" => self.model = json::string(value).map(Into::into),
            "system" => self.system = digest(),
            "tools" => {
                let tool = advisor_tool(value).unwrap_or_default();
                self.tools = digest();
                self.advisor = json::text_field(tool, "model").map(Into::into);
                self.advisor_max_tokens =
                    json::field(tool, "max_tokens").and_then(|cap| cap.parse().ok());
            }
            _ => {}
        }
    }

    /// What thinking signatures are bound to, apart from the messages.
    pub fn binding(&self) -> (Digest, Digest) {
        (self.system, self.tools)
    }
}

pub fn advisor_tool(tools: &str) -> Option<&str> {
    let is_advisor = |tool: &&str| {
        json::text_field(tool, "type").is_some_and(|kind| kind.starts_with("advisor_"))
    };
    json::items(tools).into_iter().find(is_advisor)
}

/// A request put together again from its differences.
#[derive(Default)]
pub struct WholeRequest<'a> {
    pub fields: Vec<(&'a str, Option<&'a Body>)>,
    pub messages: Vec<&'a Body>,
}

impl WholeRequest<'_> {
    pub fn field(&self, name: &str) -> Option<&Body> {
        self.fields.iter().find(|field| field.0 == name)?.1
    }

    pub fn to_json(&self, bodies: &dyn Bodies) -> io::Result<String> {
        let mut fields = Vec::new();
        for &(name, value) in &self.fields {
            if name == "messages" {
                let messages = self.messages.iter().map(|message| message.json(bodies));
                fields.push((
                    name,
                    json::array(messages.collect::<io::Result<Vec<_>>>()?).into(),
                ));
            } else if let Some(value) = value {
                fields.push((name, value.json(bodies)?));
            }
        }
        Ok(json::object(fields))
    }
}

impl Conversation {
    pub fn whole_request<'a>(&'a self, exchange: &'a Exchange) -> Option<WholeRequest<'a>> {
        let sent = exchange.sent()?;
        let mut fields: Vec<_> = sent
            .fields
            .iter()
            .map(|(name, value)| (&**name, value.as_ref()))
            .collect();
        let mut backwards: Vec<_> = sent.messages.iter().rev().collect();
        let (mut needed, mut link) = (sent.keep, sent.extends);
        let lacks = |field: &(&str, Option<&Body>)| field.1.is_none() && field.0 != "messages";
        while needed > 0 || fields.iter().any(lacks) {
            let Some(earlier) = link.and_then(|key| self[self.exchange_of(key)?].sent()) else {
                break;
            };
            let taken = needed
                .saturating_sub(earlier.keep)
                .min(earlier.messages.len());
            backwards.extend(earlier.messages[..taken].iter().rev());
            for field in fields.iter_mut().filter(|field| lacks(field)) {
                field.1 = earlier
                    .fields
                    .iter()
                    .find(|old| *old.0 == *field.0)
                    .and_then(|old| old.1.as_ref());
            }
            (needed, link) = (needed.min(earlier.keep), earlier.extends);
        }
        backwards.reverse();
        Some(WholeRequest {
            fields,
            messages: backwards,
        })
    }
}
