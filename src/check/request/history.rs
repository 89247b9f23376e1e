//! The history rules, applied to a request's messages.

use std::borrow::Cow;

use super::Breach;
use super::body::{Position, RequestBody};
use crate::check::{Finding, violations};
use crate::model::rules::{self, Allowance, Item, ItemSource, Violation};
use crate::model::sendable::{block_json, message_json};
use crate::model::{Role, as_block, images};

pub(super) fn blocks_follow_the_rules(request: &RequestBody) -> Option<Breach> {
    let model = request.catalog.get(&request.model_id());
    let allowance = Allowance {
        max_images: images::max_images(model.and_then(|model| model.context)),
        // Whether the `wait` tool is there is a rule of its own, with a gentler fix.
        running_results: true,
        starts_midway: request.continues_thread(),
    };

    let covered_elsewhere = super::messages::leading_system_text(request).len();
    let mut findings = Vec::new();
    for found in rules::examine(&request.items, allowance) {
        let is_system = found.violation == Violation::MisplacedSystemMessage;
        if !is_system || found.at >= covered_elsewhere {
            findings.push(describe(request, &request.items[found.at], found.violation));
        }
    }
    if findings.is_empty() {
        return None;
    }

    let mut items = request.items.clone();
    let fixed = rules::fix(&mut items, allowance)
        .iter()
        .map(|fixed| describe(request, &fixed.item, fixed.violation))
        .collect();
    Breach::partly_fixed_by(findings, fixed, || {
        request.with_messages(&rewrite_messages(request, &items))
    })
}

fn describe(request: &RequestBody, item: &Item<Position>, violation: Violation) -> Finding {
    let position = item.source.handle();
    violations::describe(violation, request.block(position)).at_path(position.path())
}

/// The messages for a fixed history. Those that need nothing keep their bytes.
fn rewrite_messages<'a>(request: &RequestBody<'a>, items: &[Item<Position>]) -> Vec<Cow<'a, str>> {
    let mut blockless = blockless_messages(request, items).into_iter().peekable();
    let mut messages = Vec::new();

    for run in items.chunk_by(|one, next| one.role == next.role) {
        for group in groups(run) {
            let number = message_number(&group[0]);
            while let Some(earlier) = blockless.next_if(|kept| kept.number <= number) {
                messages.push(earlier.json);
            }
            messages.push(rewrite_message(request, group));
        }
    }

    messages.extend(blockless.map(|kept| kept.json));
    messages
}

fn message_number(item: &Item<Position>) -> usize {
    item.source.handle().message
}

fn is_made_up_result(item: &Item<Position>) -> bool {
    matches!(item.source, ItemSource::ResultFor(_))
}

/// Cuts a run of one role into messages, where the request had them.
fn groups(run: &[Item<Position>]) -> Vec<&[Item<Position>]> {
    // Results must all open the very next message, so a made-up one cannot have a message of its own.
    if run.iter().any(is_made_up_result) {
        return vec![run];
    }
    run.chunk_by(|one, next| message_number(one) == message_number(next))
        .collect()
}

fn rewrite_message<'a>(request: &RequestBody<'a>, group: &[Item<Position>]) -> Cow<'a, str> {
    let original = &request.messages[message_number(&group[0])];
    let role = group[0].role;

    let mut blocks = Vec::new();
    for item in group {
        let named = as_block(request.block(item.source.handle()).into());
        blocks.push(block_json(item, named));
    }

    let original_blocks = original.blocks.iter().map(|&block| as_block(block.into()));
    if role != original.role {
        message_json(role, &blocks).into()
    } else if original_blocks.eq(blocks.iter().map(AsRef::as_ref)) {
        original.json.into()
    } else {
        original.with_blocks(&blocks).into()
    }
}

/// A message that stays although it has no blocks.
struct Blockless<'a> {
    number: usize,
    json: Cow<'a, str>,
}

/// The messages that never had blocks, and those that lost theirs but still set the effort.
fn blockless_messages<'a>(
    request: &RequestBody<'a>,
    items: &[Item<Position>],
) -> Vec<Blockless<'a>> {
    let mut is_still_system = vec![false; request.messages.len()];
    for item in items {
        is_still_system[message_number(item)] |= item.role == Role::System;
    }

    let mut kept = Vec::new();
    for (number, message) in request.messages.iter().enumerate() {
        let json = if message.blocks.is_empty() {
            message.json.into()
        } else if message.sets_output_config() && !is_still_system[number] {
            message.with_blocks::<&str>(&[]).into()
        } else {
            continue;
        };
        kept.push(Blockless { number, json });
    }
    kept
}
