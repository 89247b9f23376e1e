//! One allocation for a value that comes again and again.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::sync::Arc;

/// Enough for a few agents or models that take turns.
const REMEMBERED: usize = 8;

/// The values that were asked for last, the latest one last.
#[derive(Clone, Debug)]
pub struct Recent<T: ?Sized>(Vec<Arc<T>>);

impl<T: ?Sized> Default for Recent<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: PartialEq + ?Sized> Recent<T> {
    /// The value, in the allocation of an equal one if there was one lately.
    pub fn share(&mut self, value: impl Borrow<T> + Into<Arc<T>>) -> Arc<T> {
        let shared = match self.0.iter().rposition(|known| **known == *value.borrow()) {
            Some(position) => self.0.remove(position),
            None => value.into(),
        };

        if self.0.len() == REMEMBERED {
            self.0.remove(0);
        }
        self.0.push(Arc::clone(&shared));
        shared
    }
}

/// The name of a model or a branch, which a log repeats on every line.
pub fn shared_name(name: &str) -> Arc<str> {
    thread_local! {
        static NAMES: RefCell<Recent<str>> = RefCell::default();
    }
    NAMES.with_borrow_mut(|names| names.share(name))
}
