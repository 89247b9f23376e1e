//! A list of ids that allocates only once it has more than a few.

use std::ops::Deref;

/// As many ids as fit beside their count in the space of two pointers.
const FEW: usize = 3;

/// A list of ids that is usually short, as of a response's blocks.
#[derive(Clone, Debug)]
pub struct ShortList<T>(Items<T>);

#[derive(Clone, Debug)]
enum Items<T> {
    Few {
        len: u8,
        items: [T; FEW],
    },
    #[expect(clippy::box_collection, reason = "a bare Vec makes every list larger")]
    Many(Box<Vec<T>>),
}

impl<T: Copy + Default> Default for ShortList<T> {
    fn default() -> Self {
        Self(Items::Few {
            len: 0,
            items: [T::default(); FEW],
        })
    }
}

impl<T: Copy> ShortList<T> {
    pub fn push(&mut self, item: T) {
        match &mut self.0 {
            Items::Few { len, items } if usize::from(*len) < FEW => {
                items[usize::from(*len)] = item;
                *len += 1;
            }
            Items::Few { items, .. } => {
                let all = [items.as_slice(), &[item]].concat();
                self.0 = Items::Many(all.into());
            }
            Items::Many(items) => items.push(item),
        }
    }

    pub fn remove_last(&mut self) {
        match &mut self.0 {
            Items::Few { len, .. } => *len = len.saturating_sub(1),
            Items::Many(items) => items.truncate(items.len().saturating_sub(1)),
        }
    }
}

impl<T> Deref for ShortList<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.0 {
            Items::Few { len, items } => &items[..usize::from(*len)],
            Items::Many(items) => items,
        }
    }
}

impl<'a, T> IntoIterator for &'a ShortList<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
