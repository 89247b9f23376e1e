//! The rules for blocks on their own, for where a system message stands, and for the sum of images.

use super::{Allowance, Item, Message, Violated, Violation};
use crate::model::images::MANY_IMAGES;
use crate::model::{Kind, Marks, Role, Skeleton, Tool};

/// Finds the violations that one block of a message commits by itself.
pub(super) fn examine_message<T>(message: &Message<T>, found: &mut Vec<Violated>) {
    let trailing_thinking = message
        .items
        .iter()
        .rev()
        .take_while(|item| item.skeleton.kind == Kind::Thinking)
        .count();
    let first_trailing = message.items.len() - trailing_thinking;

    for (index, item) in message.items.iter().enumerate() {
        let skeleton = item.skeleton;
        let at = message.start + index;
        if skeleton.is(Marks::EMPTY) {
            found.push(Violation::EmptyText.at(at));
        } else if skeleton.is(Marks::BLANK) && !is_spacing(message.items, index) {
            found.push(Violation::BlankText.at(at));
        } else if skeleton.is(Marks::UNSIGNED) {
            found.push(Violation::UnsignedThinking.at(at));
        } else if index >= first_trailing {
            found.push(Violation::TrailingThinking.at(at));
        } else if skeleton.kind == Kind::Thinking && skeleton.is(Marks::BREAKPOINT) {
            found.push(Violation::BreakpointOnThinking.at(at));
        } else if skeleton.is(Marks::BAD_INPUT) {
            found.push(Violation::BadToolInput.at(at));
        } else if skeleton.is(Marks::BAD_STATUS) {
            found.push(Violation::StatusWithIsError.at(at));
        }

        if skeleton.is(Marks::BAD_IMAGE) {
            found.push(Violation::BadImage.at(at));
        }
    }
}

/// The API itself writes a block of white space between two cited passages.
fn is_spacing<T>(message: &[Item<T>], index: usize) -> bool {
    let is_cited = |index: usize| {
        message
            .get(index)
            .is_some_and(|item| item.skeleton.kind == Kind::Text && item.skeleton.is(Marks::CITED))
    };
    index > 0 && is_cited(index - 1) && is_cited(index + 1)
}

/// System text follows a user turn or a server result, and is last or precedes an assistant turn.
pub(super) fn examine_system_message<T>(
    items: &[Item<T>],
    message: &Message<T>,
    allowance: Allowance,
    found: &mut Vec<Violated>,
) {
    if message.role != Role::System {
        return;
    }

    let follows_rightly = match items[..message.start].last() {
        Some(before) => before.role == Role::User || is_server_result(before.skeleton),
        None => allowance.starts_midway,
    };
    let precedes_rightly = items
        .get(message.start + message.items.len())
        .is_none_or(|after| after.role == Role::Assistant);
    if follows_rightly && precedes_rightly {
        return;
    }

    for (at, skeleton) in message.skeletons() {
        if matches!(skeleton.kind, Kind::Text | Kind::Harness(_)) {
            found.push(Violation::MisplacedSystemMessage.at(at));
        }
    }
}

fn is_server_result(skeleton: Skeleton) -> bool {
    matches!(skeleton.kind, Kind::Result(Tool::Server | Tool::Advisor))
}

/// Names the oldest blocks whose images must go for the rest to be within the limits.
pub(super) fn examine_image_limits<T>(
    items: &[Item<T>],
    allowance: Allowance,
    found: &mut Vec<Violated>,
) {
    let image_count = |item: &Item<T>| item.skeleton.marks.image_count();
    let mut count: usize = items.iter().map(image_count).sum();

    for (at, item) in items.iter().enumerate() {
        if count <= MANY_IMAGES {
            return;
        }

        if item.skeleton.is(Marks::WIDE_IMAGE) {
            found.push(Violation::WideImageAmongMany.at(at));
            count -= image_count(item);
        } else if count > allowance.max_images && image_count(item) > 0 {
            found.push(Violation::TooManyImages.at(at));
            count -= image_count(item);
        }
    }
}
