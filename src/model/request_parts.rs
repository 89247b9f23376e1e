//! Where a Claude Code log has the records that describe its requests.

use super::compact::{Keyed, KeyedList, keep_within};
use super::{Digest, Span};

/// A record of a Claude Code log that holds a part of its requests, by the id that others use for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RequestPart {
    /// The parameters, and the hashes of the messages.
    Request(Digest),
    /// The system prompt and the tools.
    Shape(Digest),
    /// A message that the log's other records do not give.
    Message(Digest),
}

#[derive(Clone, Copy, Debug)]
struct Located {
    /// The digest of the part, so that parts of different kinds differ in it.
    key: Digest,
    is_request: bool,
    record: Span,
}

const _: () = keep_within::<Located>(24);

impl Keyed for Located {
    fn key(&self) -> Digest {
        self.key
    }
}

/// The latest record of each part. A recent log has one for every response.
#[derive(Clone, Debug, Default)]
pub(super) struct RequestParts {
    list: KeyedList<Located>,
}

impl RequestParts {
    pub fn insert(&mut self, part: RequestPart, record: Span) {
        let latest = Located {
            key: Digest::of(part),
            is_request: matches!(part, RequestPart::Request(_)),
            record,
        };

        match self.list.position_of(latest.key) {
            Some(position) => self.list[position] = latest,
            None => self.list.push(latest),
        }
    }

    pub fn record_of(&self, part: RequestPart) -> Option<Span> {
        let position = self.list.position_of(Digest::of(part))?;
        Some(self.list[position].record)
    }

    pub fn records_of_requests(&self) -> impl Iterator<Item = Span> {
        let requests = self.list.iter().filter(|located| located.is_request);
        requests.map(|located| located.record)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_has_its_latest_record_whatever_shares_its_id() {
        let id = Digest::of("the same id");
        let at = |offset| Span {
            offset,
            ..Span::default()
        };

        let mut parts = RequestParts::default();
        parts.insert(RequestPart::Request(id), at(1));
        parts.insert(RequestPart::Shape(id), at(2));
        parts.insert(RequestPart::Request(id), at(3));

        assert_eq!(parts.record_of(RequestPart::Request(id)), Some(at(3)));
        assert_eq!(parts.record_of(RequestPart::Shape(id)), Some(at(2)));
        assert_eq!(parts.record_of(RequestPart::Message(id)), None);
        assert_eq!(Vec::from_iter(parts.records_of_requests()), [at(3)]);
    }
}
