//! What Claude Code's logs and its stream-json have in common.

use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;
use serde::Deserialize;

use super::Unreadable;
use crate::json::{self, Str};
use crate::model::{
    Block, Count, Digest, HistoryEdit, ModelTotal, Notice, Origin, RecordRef, Span, Tokens,
    mentions_token_counts,
};

/// Far above any real total, and low enough that no sum of totals overflows.
const MAX_COUNT: u64 = 1 << 44;

/// One model's entry in `modelUsage`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
struct ModelUsage<'a> {
    input_tokens: Count<u64>,
    output_tokens: Count<u64>,
    #[serde(default)]
    cache_read_input_tokens: Count<u64>,
    #[serde(default)]
    cache_creation_input_tokens: Count<u64>,
    cache_creation_ephemeral_5m_input_tokens: Option<Count<u64>>,
    cache_creation_ephemeral_1h_input_tokens: Option<Count<u64>>,
    #[serde(default)]
    web_search_requests: Count,
    #[serde(rename = "costUSD")]
    cost_usd: Option<f64>,
    cost_basis: Option<Str<'a>>,
    canonical_model: Option<Str<'a>>,
}

/// Reads a `modelUsage` object.
pub fn model_totals(model_usage: &str) -> Result<Vec<ModelTotal>, Unreadable> {
    if !json::is_object(model_usage) {
        return Err(Unreadable::Shape);
    }

    let mut totals = Vec::new();
    for (name, usage) in json::fields(model_usage) {
        let usage: ModelUsage = serde_json::from_str(usage)?;
        totals.push(usage.into_total(&name).ok_or(Unreadable::Shape)?);
    }
    Ok(totals)
}

impl ModelUsage<'_> {
    fn into_total(self, name: &str) -> Option<ModelTotal> {
        let Count(input) = self.input_tokens;
        let Count(output) = self.output_tokens;
        let Count(cache_read) = self.cache_read_input_tokens;
        let Count(written) = self.cache_creation_input_tokens;
        let Count(web_searches) = self.web_search_requests;
        if [input, output, cache_read, written]
            .iter()
            .any(|count| *count > MAX_COUNT)
        {
            return None;
        }

        let Count(stated_5m) = self
            .cache_creation_ephemeral_5m_input_tokens
            .unwrap_or_default();
        let Count(stated_1h) = self
            .cache_creation_ephemeral_1h_input_tokens
            .unwrap_or_default();
        let write_1h = stated_1h.min(written);
        let is_list_price = self
            .cost_basis
            .as_deref()
            .is_none_or(|basis| basis == "list");
        let plausible_usd = self
            .cost_usd
            .filter(|usd| is_list_price && (0.0..1e12).contains(usd));

        // A name that is no model's own, such as an ARN, tells less than the canonical one.
        let model = if name.contains("claude-") {
            name
        } else {
            self.canonical_model.as_deref().unwrap_or(name)
        };
        Some(ModelTotal {
            model: model.into(),
            tokens: Tokens {
                input,
                output,
                cache_read,
                write_5m: written - write_1h,
                write_1h,
            },
            lifetimes_are_known: stated_5m > 0 || write_1h > 0,
            web_searches: web_searches.into(),
            usd: plausible_usd.and_then(Decimal::from_f64),
        })
    }
}

/// A log has these names in camel case, and a stream in snake case.
#[derive(Deserialize)]
struct CompactMetadata {
    #[serde(alias = "preservedMessages")]
    preserved_messages: Option<PreservedMessages>,
    #[serde(alias = "preservedSegment")]
    preserved_segment: Option<PreservedSegment>,
}

#[derive(Deserialize)]
struct PreservedMessages {
    #[serde(alias = "anchorUuid")]
    anchor_uuid: Option<String>,
    uuids: Vec<String>,
}

#[derive(Deserialize)]
struct PreservedSegment {
    #[serde(alias = "anchorUuid")]
    anchor_uuid: Option<String>,
    #[serde(alias = "headUuid")]
    head_uuid: String,
    #[serde(alias = "tailUuid")]
    tail_uuid: String,
}

/// The records that outlive a compaction, given its boundary's metadata and `uuid`.
pub fn preserved(
    metadata: &str,
    boundary: Option<&str>,
    find: impl Fn(Digest) -> Option<RecordRef>,
) -> Option<HistoryEdit> {
    let metadata: CompactMetadata = serde_json::from_str(metadata).ok()?;
    let find = |uuid: &str| find(Digest::of(uuid));

    let (records, anchor) = match (metadata.preserved_messages, metadata.preserved_segment) {
        (Some(messages), _) => (
            messages
                .uuids
                .iter()
                .filter_map(|uuid| find(uuid))
                .collect(),
            messages.anchor_uuid,
        ),
        (None, Some(segment)) => (
            records_between(find(&segment.head_uuid)?, find(&segment.tail_uuid)?),
            segment.anchor_uuid,
        ),
        (None, None) => return None,
    };

    // They follow their anchor, which is the summary or else the boundary before it.
    let after_summary = boundary.is_none() || anchor.as_deref() != boundary;
    Some(HistoryEdit::Preserve {
        records,
        after_summary,
    })
}

fn records_between(head: RecordRef, tail: RecordRef) -> Vec<RecordRef> {
    let (RecordRef::Bytes(first), RecordRef::Bytes(last)) = (head, tail) else {
        return vec![head, tail];
    };

    let len = last
        .end()
        .saturating_sub(first.offset)
        .try_into()
        .unwrap_or(u32::MAX);
    vec![RecordRef::Bytes(Span { len, ..first })]
}

/// The notice for a record of a type that is not known. Clients add new types all the time, and
/// nearly all of them are bookkeeping.
pub fn unknown_record(record: &str, origin: &Origin) -> Result<Block, Unreadable> {
    if mentions_token_counts(record.as_bytes()) {
        return Err(Unreadable::Shape);
    }

    let notice = if has_message_content(record) {
        Notice::Unknown
    } else {
        Notice::Bookkeeping
    };
    Ok(Block::record(notice, origin, record))
}

fn has_message_content(record: &str) -> bool {
    // A search is far quicker than a parse, and few such records have a message.
    if !record.contains("\"message\"") {
        return false;
    }

    let message = json::field(record, "message").unwrap_or_default();
    json::field(message, "content").is_some()
}

/// Whether a record that failed to parse is only of a type with fields of its own.
pub fn is_of_another_type(record: &str) -> bool {
    let kind = json::text_field(record, "type");
    kind.is_some_and(|kind| !matches!(&*kind, "user" | "assistant" | "stream_event"))
}
