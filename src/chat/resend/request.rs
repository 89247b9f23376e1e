//! A captured request: its body, the headers that shape it, and small edits to those.

use std::borrow::Cow;

use crate::api::{ApiRequest, Options};
use crate::catalog::{Caching, Catalog, Thinking};
use crate::config::{Advisor, Settings};
use crate::json;
use crate::model::secrets::MASK;

/// This beta belongs to a subscription's token, and not to the request.
const OAUTH_BETA: &str = "oauth-";

/// What can be sent again of a request. Its address and its credentials are never a part of that.
#[derive(Clone, Debug)]
pub struct CapturedRequest {
    pub body: json::Indexed,
    pub betas: Vec<String>,
    /// Its `anthropic-version`.
    pub version: Option<String>,
    /// What had to change beyond what was asked for, and what may go wrong.
    pub notes: Vec<String>,
    /// The API rejected it, and nothing has changed. It is then sent to see that, and never fixed.
    pub repeats_a_rejection: bool,
}

impl CapturedRequest {
    /// `headers` are the recorded ones, as a JSON object.
    pub(super) fn new(body: String, headers: &str, catalog: &Catalog) -> Self {
        let betas = json::text_field(headers, "anthropic-beta").unwrap_or_default();
        let version = json::text_field(headers, "anthropic-version");
        let mut request = Self {
            body: body.into(),
            betas: Vec::new(),
            version: version.filter(|text| is_date(text)).map(String::from),
            notes: Vec::new(),
            repeats_a_rejection: false,
        };

        for beta in betas.split(',') {
            request.add_beta(beta.trim());
        }
        request.take_headers_from_body(catalog);
        request
    }

    /// An SDK's arguments and a cloud's request have in the body what the Claude API takes as headers.
    pub(super) fn take_headers_from_body(&mut self, catalog: &Catalog) {
        for name in ["betas", "anthropic_beta"] {
            let listed = self.field(name).unwrap_or_default().to_owned();
            for beta in json::items(&listed).into_iter().filter_map(json::string) {
                self.add_beta(&beta);
            }
            self.remove(name);
        }

        let Some(version) = self.text("anthropic_version").map(String::from) else {
            return;
        };
        self.remove("anthropic_version");
        if is_date(&version) {
            self.version = Some(version);
        } else if let Some(model) = catalog.get(&self.model()) {
            let id = catalog.complete(&model.name);
            self.note(format!(
                "the request was made for a cloud, so {} is asked for as {id}",
                self.model()
            ));
            self.set("model", &json::quote(&id));
        }
    }

    /// The request as one JSON document that has its headers too, and that reads back as the same.
    pub fn to_document(&self) -> String {
        let mut document = self.body.to_string();
        if !self.betas.is_empty() {
            document = json::with_field(&document, "betas", &json::encode(&self.betas));
        }
        if let Some(version) = &self.version {
            document = json::with_field(&document, "anthropic_version", &json::quote(version));
        }
        document
    }

    /// [`Self::to_document`], laid out for an editor.
    pub fn to_editable(&self) -> String {
        json::indented(&self.to_document())
    }

    pub fn to_api_request(&self) -> ApiRequest {
        ApiRequest {
            body: self.body.to_string(),
            betas: self.betas.clone(),
            version: self.version.clone(),
        }
    }

    /// The executor's id, or nothing.
    pub fn model(&self) -> Cow<'_, str> {
        self.text("model").unwrap_or_default()
    }

    /// The request's own value for each of [`CHANGEABLE`](super::CHANGEABLE) but the system prompt.
    pub fn settings(&self) -> Settings {
        let effort = self.inner_text("output_config", "effort");
        let mut settings = Settings {
            model: self.model().into_owned(),
            advisor: Advisor::Off,
            cache: self.caching(),
            effort: effort.and_then(|level| level.parse().ok()),
            thinking: self.thinking(),
            max_tokens: self.max_tokens(),
            ..Settings::default()
        };

        if let Some(advisor) = self.advisor() {
            settings.advisor = Advisor::Model(advisor.model);
            settings.advisor_cache = advisor.caching;
            settings.advisor_max_uses = advisor.max_uses;
            settings.advisor_max_tokens = advisor.max_tokens;
        }
        settings
    }

    /// As much of the request as the budget and the remedies for a rejection go by.
    pub(in crate::chat) fn options(&self) -> Options {
        Options {
            model: self.model().into_owned(),
            max_tokens: self.max_tokens(),
            advisor: self.advisor(),
            tools: self.other_tools().map(String::from).collect(),
            betas: self.betas.clone(),
            ..Options::default()
        }
    }

    fn thinking(&self) -> Option<Thinking> {
        if self.is_thinking_off() {
            return Some(Thinking::Off);
        }
        self.inner_text("thinking", "display")?.parse().ok()
    }

    pub(in crate::chat) fn max_tokens(&self) -> Option<u32> {
        self.field("max_tokens")?.parse().ok()
    }

    /// A recording keeps no credential, so one that the request needs is gone.
    pub(super) fn note_masking(&mut self) {
        if self
            .field("mcp_servers")
            .is_some_and(|servers| servers.contains(MASK))
        {
            self.note(format!(
                "an MCP server's credential was not kept, and is sent as {MASK}"
            ));
        }
    }

    pub(super) fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub(super) fn add_beta(&mut self, beta: &str) {
        let is_known = self.betas.iter().any(|known| known == beta);
        if !beta.is_empty() && !beta.starts_with(OAUTH_BETA) && !is_known {
            self.betas.push(beta.to_owned());
        }
    }

    /// A top-level field as JSON, unless it is absent or null.
    pub fn field(&self, name: &str) -> Option<&str> {
        self.body.field(name)
    }

    fn text(&self, name: &str) -> Option<Cow<'_, str>> {
        json::string(self.field(name)?)
    }

    pub(super) fn inner_text(&self, outer: &str, name: &str) -> Option<Cow<'_, str>> {
        json::text_field(self.field(outer)?, name)
    }

    pub(super) fn list(&self, name: &str) -> Vec<&str> {
        json::items(self.field(name).unwrap_or_default())
    }

    pub(super) fn set(&mut self, name: &str, value: &str) {
        if self.field(name) != Some(value) {
            self.body = json::with_field(&self.body, name, value).into();
        }
    }

    pub(in crate::chat) fn remove(&mut self, name: &str) {
        if self.body.names().any(|present| present == name) {
            self.body = json::without_field(&self.body, name).into();
        }
    }

    /// Sets or removes a field of a top-level object, which goes too if that empties it.
    pub(super) fn set_inner(&mut self, outer: &str, name: &str, value: Option<&str>) {
        let old = self.field(outer).unwrap_or("{}");
        let new = with_optional(old, name, value);
        if new == old {
            return;
        }

        if new == "{}" {
            self.remove(outer);
        } else {
            self.set(outer, &new);
        }
    }

    /// Replaces each element of a top-level list by what `edit` makes of it, or by nothing.
    pub(super) fn edit_list(&mut self, name: &str, edit: impl FnMut(&str) -> Option<String>) {
        if let Some(edited) = self.field(name).and_then(|list| edited_list(list, edit)) {
            self.set(name, &edited);
        }
    }

    pub(super) fn push_to_list(&mut self, name: &str, element: &str) {
        let mut elements = self.list(name);
        elements.push(element);
        let list = json::with_items(self.field(name).unwrap_or_default(), &elements);
        self.set(name, &list);
    }
}

/// A list after an edit of each element. `None` if that changes nothing.
pub(super) fn edited_list(list: &str, edit: impl FnMut(&str) -> Option<String>) -> Option<String> {
    let old = json::items(list);
    let new: Vec<_> = old.iter().copied().filter_map(edit).collect();
    if new == old {
        return None;
    }
    if new.is_empty() {
        return Some("[]".to_owned());
    }
    Some(json::with_items(list, &new))
}

/// An object with this value for a field, or without the field.
pub(super) fn with_optional(object: &str, name: &str, value: Option<&str>) -> String {
    match value {
        Some(value) => json::with_field(object, name, value),
        None => json::without_field(object, name),
    }
}

/// The lifetime that a `cache_control` or the advisor's `caching` asks for.
pub(super) fn caching_of(control: Option<&str>) -> Caching {
    match control.map(|control| json::field(control, "ttl")) {
        None => Caching::Off,
        Some(Some("\"1h\"")) => Caching::OneHour,
        Some(_) => Caching::FiveMinutes,
    }
}

fn is_date(text: &str) -> bool {
    text.len() == "2023-06-01".len() && text.parse::<jiff::civil::Date>().is_ok()
}
