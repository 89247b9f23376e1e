//! One allocation for a value that comes again and again.

use std::sync::Arc;

/// Enough for a few agents or models that take turns.
const REMEMBERED: usize = 8;

/// The values that were asked for last, the latest one last.
#[derive(Clone, Debug, Default)]
pub struct Recent<T>(Vec<Arc<T>>);

impl<T: PartialEq> Recent<T> {
    /// The value, in the allocation of an equal one if there was one lately.
    pub fn share(&mut self, value: T) -> Arc<T> {
        let shared = match self.0.iter().rposition(|known| **known == value) {
            Some(position) => self.0.remove(position),
            None => Arc::new(value),
        };

        if self.0.len() == REMEMBERED {
            self.0.remove(0);
        }
        self.0.push(Arc::clone(&shared));
        shared
    }
}
