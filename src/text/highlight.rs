//! Syntax highlighting, one line at a time.
//!
//! Each line's result is remembered under a digest of everything before it. So a fence that grows,
//! or is laid out again at another width, costs only its new lines.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::LazyLock;

use foldhash::HashMap;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use super::{Line, ThemeColor};
use crate::model::Digest;

/// The cost of a line grows faster than its length, and minified code gains nothing from colour.
const LONGEST_LINE: usize = 400;
const REMEMBERED_LINES: usize = 1024;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// The first prefix that matches a scope gives its ink.
static INKS: LazyLock<Vec<(Scope, ThemeColor)>> = LazyLock::new(|| {
    let inks = [
        ("comment", ThemeColor::Comment),
        ("meta.mapping.key", ThemeColor::Function),
        ("string", ThemeColor::String),
        ("constant", ThemeColor::Number),
        ("keyword.operator", ThemeColor::Text),
        ("keyword", ThemeColor::Keyword),
        ("storage", ThemeColor::Keyword),
        ("variable.language", ThemeColor::Keyword),
        ("entity.name.tag", ThemeColor::Keyword),
        ("entity.name.function", ThemeColor::Function),
        ("entity.other.attribute-name", ThemeColor::Function),
        ("variable.function", ThemeColor::Function),
        ("support.function", ThemeColor::Function),
        ("support.macro", ThemeColor::Function),
        ("entity.name", ThemeColor::Type),
        ("support", ThemeColor::Type),
        ("markup.inserted", ThemeColor::Good),
        ("markup.deleted", ThemeColor::Error),
        ("markup.heading", ThemeColor::Heading),
    ];
    inks.into_iter()
        .filter_map(|(scope, ink)| Some((Scope::new(scope).ok()?, ink)))
        .collect()
});

#[derive(Clone)]
struct Parsed {
    line: Line,
    state: ParseState,
    scopes: ScopeStack,
}

thread_local! {
    /// The newer and the older half of what is remembered.
    static MEMORY: RefCell<[HashMap<Digest, Rc<Parsed>>; 2]> = RefCell::default();
}

/// A place in a piece of code, from which highlighting can go on.
#[derive(Clone, Default)]
pub struct Highlighter {
    history: Digest,
    last: Option<Rc<Parsed>>,
}

impl Highlighter {
    /// `language` is a fence's label or a file's extension. An unknown one gives plain text.
    pub fn new(language: &str) -> Self {
        let token = match language.to_ascii_lowercase().as_str() {
            "" | "text" | "txt" | "plain" => return Self::default(),
            "shell" | "console" | "zsh" => "bash",
            "jsonc" | "jsonl" | "json5" => "json",
            "csharp" => "cs",
            "golang" => "go",
            "python3" => "py",
            "jsx" | "mjs" => "js",
            _ => language,
        };
        let start = |syntax| {
            Rc::new(Parsed {
                line: Line::default(),
                state: ParseState::new(syntax),
                scopes: ScopeStack::new(),
            })
        };
        Self {
            history: Digest::of(token),
            last: SYNTAXES.find_syntax_by_token(token).map(start),
        }
    }

    pub fn line(&mut self, text: &str) -> Line {
        let Some(last) = self.last.as_ref().filter(|_| text.len() <= LONGEST_LINE) else {
            return Line::new(text, ThemeColor::Text);
        };
        self.history = Digest::of((self.history, text));
        let parsed = MEMORY.with_borrow_mut(|[newer, older]| {
            if newer.len() >= REMEMBERED_LINES / 2 {
                *older = std::mem::take(newer);
            }
            newer
                .entry(self.history)
                .or_insert_with(|| {
                    older
                        .remove(&self.history)
                        .unwrap_or_else(|| Rc::new(parse(last, text)))
                })
                .clone()
        });
        self.last.insert(parsed).line.clone()
    }
}

fn parse(before: &Parsed, text: &str) -> Parsed {
    let (mut state, mut scopes, mut line) =
        (before.state.clone(), before.scopes.clone(), Line::default());
    let text = super::sanitise::inert(text);
    let mut done = 0;
    for (at, operation) in state
        .parse_line(&format!("{text}\n"), &SYNTAXES)
        .unwrap_or_default()
    {
        if let Some(part) = text
            .get(done..at.min(text.len()))
            .filter(|part| !part.is_empty())
        {
            line.push(part, ink_of(&scopes));
            done += part.len();
        }
        let _ = scopes.apply(&operation);
    }
    line.push(&text[done..], ink_of(&scopes));
    Parsed {
        line,
        state,
        scopes,
    }
}

fn ink_of(scopes: &ScopeStack) -> ThemeColor {
    let mut inks = scopes
        .as_slice()
        .iter()
        .rev()
        .filter_map(|scope| INKS.iter().find(|(prefix, _)| prefix.is_prefix_of(*scope)));
    match (inks.next(), inks.next()) {
        // A key is a string inside a key, and reads better in a colour of its own.
        (Some((_, ThemeColor::String)), Some(outer)) if outer.0 == INKS[1].0 => outer.1,
        (innermost, _) => innermost.map_or(ThemeColor::Text, |(_, ink)| *ink),
    }
}

/// The licences of the syntax definitions inside the binary.
pub fn acknowledgements() -> String {
    two_face::acknowledgement::listing().to_md()
}
