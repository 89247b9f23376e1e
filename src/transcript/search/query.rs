//! What to search for, and looking for it in one block or record.

use std::ops::Range;

use regex::{Regex, RegexBuilder};
use regex_syntax::ast::{self, Ast, ClassSetItem};

use super::snippet::{self, Snippet};
use super::spelling::Spelling;
use super::strings::{self, Place, ReadableStrings};
use crate::api::endpoint::environment_secrets;
use crate::model::Body;
use crate::transcript::store::Sequential;

/// Why a pattern cannot be searched for.
#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error("there is no text to search for")]
    Empty,
    #[error(
        "the regular expression is not valid: {0}. Without --regex, the text is taken as it is"
    )]
    Syntax(String),
    #[error("the text to search for is too long or too complex; search for a part of it")]
    TooLarge,
}

impl From<regex_syntax::Error> for PatternError {
    fn from(error: regex_syntax::Error) -> Self {
        Self::Syntax(match error {
            regex_syntax::Error::Parse(error) => error.kind().to_string(),
            regex_syntax::Error::Translate(error) => error.kind().to_string(),
            other => other.to_string(),
        })
    }
}

/// Text to search for. Case counts only if it has a capital letter.
#[derive(Clone, Debug)]
pub struct Query {
    text: Regex,
    pub(super) spelling: Spelling,
}

impl Query {
    /// Literal text. `None` if it is empty, or far too long.
    pub fn new(text: &str) -> Option<Self> {
        Self::regex(&regex::escape(text)).ok()
    }

    /// A regular expression, in which `^` and `$` match at the ends of each line of a text.
    pub fn regex(pattern: &str) -> Result<Self, PatternError> {
        if pattern.is_empty() {
            return Err(PatternError::Empty);
        }

        let ignores_case = !has_capital(pattern);
        let meaning = regex_syntax::ParserBuilder::new()
            .case_insensitive(ignores_case)
            .build()
            .parse(pattern)?;
        let text = RegexBuilder::new(pattern)
            .case_insensitive(ignores_case)
            .multi_line(true)
            .build();

        match (text, Spelling::of(&meaning)) {
            (Ok(text), Ok(spelling)) => Ok(Self { text, spelling }),
            _ => Err(PatternError::TooLarge),
        }
    }

    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.text.find_iter(text).map(|found| found.range())
    }

    /// How many matches a block has.
    pub fn count(&self, body: &Body, bodies: &Sequential) -> usize {
        let count_in = |json: &[u8]| {
            let mut count = 0;
            for string in ReadableStrings::of(json, Place::Block) {
                if self.spelling.may_match(string) {
                    count += self.matches(&strings::decode(string)).count();
                }
            }
            Some(count)
        };
        self.in_body(body, bodies, count_in).unwrap_or(0)
    }

    /// A block's first match, with a few words on either side.
    pub fn snippet(&self, body: &Body, bodies: &Sequential) -> Option<Snippet> {
        self.in_body(body, bodies, |json| self.first_match(json, Place::Block))
    }

    /// Looks into a body, unless it cannot match.
    fn in_body<T>(
        &self,
        body: &Body,
        bodies: &Sequential,
        look: impl Fn(&[u8]) -> Option<T>,
    ) -> Option<T> {
        let look = |json: &[u8]| self.spelling.may_match(json).then(|| look(json))?;
        match body {
            Body::Inline(json) => look(json.as_bytes()),
            Body::Stored(span) => bodies.with_bytes(*span, look).ok()?,
        }
    }

    pub(super) fn first_match(&self, json: &[u8], root: Place) -> Option<Snippet> {
        ReadableStrings::of(json, root).find_map(|string| self.first_match_in(string))
    }

    /// A common word is found early in a long string, so at first only the words around it are decoded.
    fn first_match_in(&self, string: &[u8]) -> Option<Snippet> {
        let whole = 0..string.len();
        match self.spelling.find(string) {
            Some(found) => {
                let near = snippet::words_around(string, found);
                let nearby = self.match_in_part(string, near);
                nearby.or_else(|| self.match_in_part(string, whole))
            }
            None if self.spelling.find_escape(string).is_some() => {
                self.match_in_part(string, whole)
            }
            None => None,
        }
    }

    fn match_in_part(&self, string: &[u8], part: Range<usize>) -> Option<Snippet> {
        let starts_late = part.start > 0;
        let ends_early = part.end < string.len();

        let decoded = strings::decode(&string[part]);
        let text = environment_secrets().mask(&decoded);
        let found = self.text.find(&text)?.range();

        // Where the string was cut, `^`, `$` and `\b` see an end that is not there.
        if (starts_late && found.start == 0) || (ends_early && found.end == text.len()) {
            return None;
        }
        Some(Snippet::of(&text, found, starts_late, ends_early))
    }
}

/// Whether a pattern asks for a capital letter. The one in `\W` or `\p{Greek}` is none.
fn has_capital(pattern: &str) -> bool {
    let Ok(syntax) = ast::parse::Parser::new().parse(pattern) else {
        return false;
    };
    ast::visit(&syntax, Capitals::default()).unwrap_or(false)
}

#[derive(Default)]
struct Capitals {
    has_seen_one: bool,
}

impl ast::Visitor for Capitals {
    type Output = bool;
    type Err = ();

    fn finish(self) -> Result<bool, ()> {
        Ok(self.has_seen_one)
    }

    fn visit_pre(&mut self, syntax: &Ast) -> Result<(), ()> {
        if let Ast::Literal(literal) = syntax {
            self.has_seen_one |= literal.c.is_uppercase();
        }
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), ()> {
        self.has_seen_one |= match item {
            ClassSetItem::Literal(literal) => literal.c.is_uppercase(),
            ClassSetItem::Range(range) => range.start.c.is_uppercase(),
            _ => false,
        };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transcript::Store;

    #[test]
    fn matches_are_found_however_the_json_spells_them() {
        let body = Body::from(
            r#"{"type":"text","text":"Caf\u00e9 \"a\/b\" \u65e5\u672c, café","signature":"cafe"}"#,
        );
        let store = Store::default();

        for (text, count) in [
            ("café", 2),
            ("Café", 1),
            ("\"a/b\"", 1),
            ("日本", 1),
            ("cafe", 0),
            ("text", 0),
        ] {
            let query = Query::new(text).unwrap();
            assert_eq!(query.count(&body, &store.sequential()), count, "{text}");
        }
    }
}
