//! All of a request but its messages.

use serde_json::{Map, Value};

use crate::json;
use crate::model::{Bodies, Digest, Exchange, RequestPart};
use crate::transcript::Transcript;

/// How the first system block of Claude Code begins. The API strips that block before it looks at the cache.
const ATTRIBUTION_OPENING: &str = "x-anthropic-billing-header:";

/// The top-level fields of a request, without `messages`.
pub type RequestSettings = Map<String, Value>;

impl Transcript {
    /// `None` where the transcript does not have the request.
    pub fn request_settings(&self, exchange: &Exchange) -> Option<RequestSettings> {
        let mut settings = match exchange.sent() {
            Some(_) => self.recorded_fields(exchange, |_| true)?,
            None => self.described_settings(exchange)?,
        };

        if let Some(Value::Array(blocks)) = settings.get_mut("system")
            && let Some(first) = blocks.first_mut()
            && is_attribution(first)
        {
            // It keeps its place, so that the other blocks keep their numbers.
            *first = Value::Null;
        }
        Some(settings)
    }

    /// The settings without the system prompt and the tools, which take far longer to read than the rest.
    pub fn request_parameters(&self, exchange: &Exchange) -> Option<RequestSettings> {
        if exchange.sent().is_some() {
            return self.recorded_fields(exchange, |name| !matches!(name, "system" | "tools"));
        }

        let description = self.read_description(self.description_of(exchange)?)?;
        Some(description.params)
    }

    /// The same for two requests with the same system prompt and tools.
    pub fn preamble_id(&self, exchange: &Exchange) -> Option<Digest> {
        if let Some(sent) = exchange.sent() {
            return Some(Digest::of((sent.setup.system, sent.setup.tools)));
        }

        let record = self.store.read(self.description_of(exchange)?).ok()?;
        json::parse(json::field(&record, "shapeHash")?).ok()
    }

    /// The first message of the `earlier` request that a log says was not sent again in the `later` one.
    pub fn first_dropped_message(&self, earlier: &Exchange, later: &Exchange) -> Option<usize> {
        let old = self.read_description(self.description_of(earlier)?)?;
        let new = self.read_description(self.description_of(later)?)?;

        let extends_earlier = new.base.as_deref().map(Digest::of) == earlier.request_ref();
        let drops_some = new.keep < old.keep + old.tail.len();
        (extends_earlier && drops_some).then_some(new.keep)
    }

    fn recorded_fields(
        &self,
        exchange: &Exchange,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Option<RequestSettings> {
        let mut settings = Map::new();

        for (name, body) in self.conversation.request_fields(exchange.sent()?) {
            if let Some(body) = body
                && is_wanted(name)
            {
                let value = serde_json::from_str(&body.json(&self.store).ok()?).ok()?;
                settings.insert(name.into(), value);
            }
        }
        Some(settings)
    }

    fn described_settings(&self, exchange: &Exchange) -> Option<RequestSettings> {
        let description = self.read_description(self.description_of(exchange)?)?;
        let part = RequestPart::Shape(Digest::of(description.shape_hash.as_str()));
        let Value::Object(shape) = self.read_part(part, "shape")? else {
            return None;
        };

        let mut settings = description.params;
        settings.extend(shape);
        Some(settings)
    }
}

/// Whether a system block is the one in which Claude Code names its version.
pub fn is_attribution(block: &Value) -> bool {
    let text = block["text"].as_str().unwrap_or_default();
    text.starts_with(ATTRIBUTION_OPENING)
}
