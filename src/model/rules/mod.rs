//! The rules of a history that the API accepts. Sending, `check` and repair all use these.
//!
//! They work on skeletons alone, so a history of any size is judged without reading it.

mod blocks;
mod calls;
mod fix;
mod ids;

use serde::Serialize;

pub use fix::{Fixed, edit, fix};
pub use ids::{give_new_id, new_ids};

use super::{Role, Skeleton, images};

/// One block of a history. Consecutive items of one role make up a message.
#[derive(Clone, Copy, Debug)]
pub struct Item<T> {
    pub role: Role,
    pub skeleton: Skeleton,
    pub source: ItemSource<T>,
}

/// Which block an item is, given as the caller's own handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemSource<T> {
    Own(T),
    /// An error result, made up for this unanswered call.
    ResultFor(T),
    /// A call, made up for this advisor result that had none.
    CallFor(T),
}

impl<T: Copy> ItemSource<T> {
    /// The block that the item is, or was made up for.
    pub fn handle(self) -> T {
        let (Self::Own(handle) | Self::ResultFor(handle) | Self::CallFor(handle)) = self;
        handle
    }
}

/// What the rest of a request allows its history.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub max_images: usize,
    /// The request declares the `wait` tool, so a result may keep its call open.
    pub running_results: bool,
    /// The server holds the earlier messages, so the first ones may answer calls that are not here.
    pub starts_midway: bool,
}

impl Default for Allowance {
    fn default() -> Self {
        Self {
            max_images: images::max_images(None),
            running_results: false,
            starts_midway: false,
        }
    }
}

/// A way in which a history breaks a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Violation {
    EmptyText,
    BlankText,
    UnsignedThinking,
    TrailingThinking,
    /// Thinking has `cache_control`.
    BreakpointOnThinking,
    BadToolInput,
    DuplicateCallId,
    MalformedCallId,
    UnansweredToolCall,
    UnansweredServerCall,
    /// A tool result that comes after other content of its message.
    LateResult,
    /// A server call and its result have other content of the user's between them.
    SplitCall,
    ResultWithoutCall,
    /// A result keeps its call open, and the request has no `wait` tool.
    RunningResult,
    /// A further result for a call that was kept open, and the request has no `wait` tool.
    FurtherResult,
    /// A result has both `status` and `is_error`.
    StatusWithIsError,
    BadImage,
    /// This block's images must go, for the request to be within its count.
    TooManyImages,
    /// This block's images must go, since one is too wide for a request with so many.
    WideImageAmongMany,
    MisplacedSystemMessage,
}

/// A violation, and the position in the history of the item that commits it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Violated {
    pub at: usize,
    pub violation: Violation,
}

impl Violation {
    fn at(self, at: usize) -> Violated {
        Violated {
            at,
            violation: self,
        }
    }
}

/// The rules that a history breaks, in the order of its items.
pub fn examine<T>(items: &[Item<T>], allowance: Allowance) -> Vec<Violated> {
    let mut found = Vec::new();
    for message in messages(items) {
        blocks::examine_message(&message, &mut found);
        blocks::examine_system_message(items, &message, allowance, &mut found);
    }
    blocks::examine_image_limits(items, allowance, &mut found);
    calls::examine(items, allowance, &mut found);

    found.sort_by_key(|violated| violated.at);
    found
}

/// A run of items of one role.
struct Message<'a, T> {
    role: Role,
    /// The position of its first item in the history.
    start: usize,
    items: &'a [Item<T>],
}

impl<T> Message<'_, T> {
    /// The skeletons, each with its position in the history.
    fn skeletons(&self) -> impl Iterator<Item = (usize, Skeleton)> {
        (self.start..).zip(self.items.iter().map(|item| item.skeleton))
    }
}

fn messages<T>(items: &[Item<T>]) -> impl Iterator<Item = Message<'_, T>> {
    let mut end = 0;
    items
        .chunk_by(|one, next| one.role == next.role)
        .map(move |items| {
            let start = end;
            end += items.len();
            Message {
                role: items[0].role,
                start,
                items,
            }
        })
}
