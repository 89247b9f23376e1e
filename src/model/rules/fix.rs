//! The remedy for each violation.

use foldhash::{HashMap, HashSet};

use super::{Allowance, Item, ItemSource, Violated, Violation, examine, give_new_id, new_ids};
use crate::model::{Digest, Kind, Marks, Role, Skeleton, Tool};

/// A violation that was fixed, and the item as it was then.
#[derive(Clone, Copy, Debug)]
pub struct Fixed<T> {
    pub item: Item<T>,
    pub violation: Violation,
}

/// Applies each violation's remedy until none is left.
pub fn fix<T: Copy>(items: &mut Vec<Item<T>>, allowance: Allowance) -> Vec<Fixed<T>> {
    // A round fixes all that it sees, and what that uncovers is for the next. Few ever take five.
    const MAX_ROUNDS: usize = 32;

    let mut fixed = Vec::new();
    for _ in 0..MAX_ROUNDS {
        let found = examine(items, allowance);
        if found.is_empty() {
            break;
        }

        // Edits go first, since it takes unique ids to tell which blocks must move.
        let edited = edit_all(items, &found);
        if edited.is_empty() {
            fixed.extend(found.iter().map(|violated| violated.as_fixed(items)));
            *items = rearrange(items, &found);
        } else {
            fixed.extend(edited);
        }
    }
    fixed
}

impl Violated {
    fn as_fixed<T: Copy>(self, items: &[Item<T>]) -> Fixed<T> {
        Fixed {
            item: items[self.at],
            violation: self.violation,
        }
    }
}

/// Fixes the violations that leave every block in its place.
fn edit_all<T: Copy>(items: &mut [Item<T>], found: &[Violated]) -> Vec<Fixed<T>> {
    let ids = new_ids(items);
    let mut edited = Vec::new();
    for violated in found {
        let before = violated.as_fixed(items);
        let item = &mut items[violated.at];
        match violated.violation {
            Violation::DuplicateCallId | Violation::MalformedCallId => {}
            Violation::MisplacedSystemMessage => item.role = Role::User,
            violation => match edit(item.skeleton, violation) {
                Some(skeleton) => item.skeleton = skeleton,
                None => continue,
            },
        }
        edited.push(before);
    }

    for (at, id) in ids {
        give_new_id(&mut items[at].skeleton, id);
    }
    edited
}

/// The skeleton of the fixed block, if a change within the block fixes this violation.
pub fn edit(mut skeleton: Skeleton, violation: Violation) -> Option<Skeleton> {
    let images = Marks::IMAGE_COUNT | Marks::WIDE_IMAGE;
    let cleared = match violation {
        Violation::BreakpointOnThinking => Marks::BREAKPOINT,
        Violation::StatusWithIsError => Marks::BAD_STATUS,
        Violation::RunningResult => Marks::RUNNING,
        Violation::BadImage => Marks::BAD_IMAGE,
        Violation::TooManyImages | Violation::WideImageAmongMany => images,
        // The first result now ends the call, so what came later goes as text.
        Violation::FurtherResult => {
            skeleton.kind = Kind::Text;
            Marks::all()
        }
        _ => return None,
    };

    skeleton.marks.remove(cleared);
    skeleton.marks.insert(Marks::EDITED);
    Some(skeleton)
}

/// Removes, adds and moves blocks.
fn rearrange<T: Copy>(items: &[Item<T>], found: &[Violated]) -> Vec<Item<T>> {
    let mut violations = HashMap::default();
    let mut history = Rearranged {
        kept: Vec::with_capacity(items.len()),
        owed_results: Vec::new(),
        held_back: Vec::new(),
        interrupted: HashSet::default(),
        waiting: HashSet::default(),
    };
    for &Violated { at, violation } in found {
        violations.insert(at, violation);
        if matches!(violation, Violation::SplitCall | Violation::LateResult) {
            history.interrupted.insert(items[at].skeleton.call);
        }
    }

    for (at, &item) in items.iter().enumerate() {
        if item.role != Role::Assistant {
            history.kept.append(&mut history.owed_results);
        }

        match violations.get(&at) {
            Some(&violation) => history.add_violating(item, violation),
            None => history.add_sound(item),
        }

        let next_role = items.get(at + 1).map(|next| next.role);
        if item.role != Role::Assistant && next_role == Some(Role::Assistant) {
            history.release_held_back();
        }
    }

    history.kept.append(&mut history.owed_results);
    history.kept.append(&mut history.held_back);
    history.kept
}

/// A history that is being put together again.
struct Rearranged<T> {
    kept: Vec<Item<T>>,
    /// Made-up results, which will open the next user message.
    owed_results: Vec<Item<T>>,
    /// What stood in a result's way. It goes where the user next speaks.
    held_back: Vec<Item<T>>,
    /// The calls that have user content between them and their results.
    interrupted: HashSet<Digest>,
    /// Those of them that are kept already, and whose results are still to come.
    waiting: HashSet<Digest>,
}

impl<T: Copy> Rearranged<T> {
    fn add_sound(&mut self, item: Item<T>) {
        let Skeleton { kind, call, .. } = item.skeleton;
        if item.role != Role::Assistant && !matches!(kind, Kind::Result(_)) {
            self.held_back.push(item);
            self.release_held_back();
            return;
        }

        if matches!(kind, Kind::Call(_)) && self.interrupted.contains(&call) {
            self.waiting.insert(call);
        }
        self.kept.push(item);
    }

    fn add_violating(&mut self, item: Item<T>, violation: Violation) {
        let is_advice =
            item.role == Role::Assistant && item.skeleton.kind == Kind::Result(Tool::Advisor);
        match violation {
            Violation::UnansweredToolCall => {
                self.kept.push(item);
                self.owed_results.push(item.made_up_result());
            }
            Violation::ResultWithoutCall if is_advice => {
                self.kept.push(item.made_up_call());
                self.kept.push(item);
            }
            Violation::SplitCall | Violation::LateResult => {
                self.waiting.remove(&item.skeleton.call);
                self.kept.push(item);
            }
            // For all the rest, the remedy is to leave the block out.
            _ => {}
        }
    }

    fn release_held_back(&mut self) {
        if self.waiting.is_empty() {
            self.kept.append(&mut self.held_back);
        }
    }
}

impl<T: Copy> Item<T> {
    /// An error result for this call.
    pub fn made_up_result(&self) -> Self {
        Self {
            role: Role::User,
            skeleton: self.partner_skeleton(Kind::Result(Tool::Client)),
            source: ItemSource::ResultFor(self.source.handle()),
        }
    }

    /// A call for this advice.
    pub fn made_up_call(&self) -> Self {
        Self {
            role: Role::Assistant,
            skeleton: self.partner_skeleton(Kind::Call(Tool::Advisor)),
            source: ItemSource::CallFor(self.source.handle()),
        }
    }

    fn partner_skeleton(&self, kind: Kind) -> Skeleton {
        let about_the_id = Marks::BAD_ID | Marks::NEW_ID | Marks::EDITED;
        Skeleton {
            marks: self.skeleton.marks & about_the_id,
            call: self.skeleton.call,
            ..Skeleton::bare(kind)
        }
    }
}
