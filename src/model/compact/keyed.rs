//! A list whose items can also be found by their ids.

use std::ops::{Deref, DerefMut};

use super::DigestIndex;
use crate::model::Digest;

/// An item that holds its own id, which must not change while it is in a list.
pub trait Keyed {
    fn key(&self) -> Digest;
}

/// Items in the order in which they were added. As a slice, it gives them by position.
#[derive(Clone, Debug)]
pub struct KeyedList<T> {
    items: Vec<T>,
    positions: DigestIndex<u32>,
}

impl<T> Default for KeyedList<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            positions: DigestIndex::default(),
        }
    }
}

impl<T: Keyed> KeyedList<T> {
    /// That of the latest item with this key.
    pub fn position_of(&self, key: Digest) -> Option<usize> {
        let key_at = |position: u32| self.items[position as usize].key();
        let position = self.positions.find(key, key_at)?;
        Some(position as usize)
    }

    pub fn push(&mut self, item: T) {
        let key_at = |position: u32| self.items[position as usize].key();
        let position = self.items.len() as u32;
        self.positions.insert(item.key(), position, key_at);
        self.items.push(item);
    }
}

impl<T> Deref for KeyedList<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for KeyedList<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}
