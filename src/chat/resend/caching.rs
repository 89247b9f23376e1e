//! Changing how long a captured request is cached. Its breakpoints stay where they are.

use super::CapturedRequest;
use super::request::{caching_of, edited_list};
use crate::catalog::Caching;
use crate::json;

const BREAKPOINT: &str = "cache_control";
/// The top-level lists whose elements, or their `content`, may have a breakpoint.
const MARKED_LISTS: [&str; 3] = ["tools", "system", "messages"];

impl CapturedRequest {
    /// The lifetime of the last breakpoint.
    pub fn caching(&self) -> Caching {
        let mut last = self.field(BREAKPOINT);
        for name in MARKED_LISTS.into_iter().rev() {
            last = last.or_else(|| last_breakpoint(self.field(name)?));
        }
        caching_of(last)
    }

    /// A request with no breakpoint gets the one that the server places at its end.
    pub(super) fn set_caching(&mut self, caching: Caching) {
        if self.field(BREAKPOINT).is_some() || self.caching() == Caching::Off {
            self.body = with_lifetime(&self.body, BREAKPOINT, caching).into();
        }
        for name in MARKED_LISTS {
            self.edit_list(name, |element| Some(with_breakpoints(element, caching)));
        }
    }
}

fn last_breakpoint(list: &str) -> Option<&str> {
    if !list.contains(BREAKPOINT) {
        return None;
    }
    json::items(list).into_iter().rev().find_map(|element| {
        json::field(element, BREAKPOINT)
            .or_else(|| last_breakpoint(json::field(element, "content")?))
    })
}

/// A tool, a block or a message, in which every breakpoint has this lifetime.
fn with_breakpoints(element: &str, caching: Caching) -> String {
    let mut element = element.to_owned();
    if !element.contains(BREAKPOINT) {
        return element;
    }

    let content = json::field(&element, "content").unwrap_or_default();
    if let Some(content) = edited_list(content, |block| Some(with_breakpoints(block, caching))) {
        element = json::with_field(&element, "content", &content);
    }
    if json::field(&element, BREAKPOINT).is_some() {
        element = with_lifetime(&element, BREAKPOINT, caching);
    }
    element
}

/// An object whose field `name` asks for this lifetime.
pub(super) fn with_lifetime(object: &str, name: &str, caching: Caching) -> String {
    let old = json::field(object, name);
    if caching_of(old) == caching {
        return object.to_owned();
    }
    if caching == Caching::Off {
        return json::without_field(object, name);
    }

    let control = old.unwrap_or(r#"{"type":"ephemeral"}"#);
    let control = json::with_field(control, "ttl", &json::quote(&caching.to_string()));
    json::with_field(object, name, &control)
}
