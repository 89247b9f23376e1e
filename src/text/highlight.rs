//! Syntax highlighting, one line at a time.
//!
//! Each line's result is cached under a hash of everything before it. So a fence that grows, or is
//! laid out again at another width, costs only its new lines.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash};
use std::mem;
use std::rc::Rc;
use std::sync::LazyLock;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use super::sanitise::inert;
use super::{Line, ThemeColor};

/// The cost of a line grows faster than its length, and minified code gains nothing from colour.
const MAX_LINE_BYTES: usize = 400;
const CACHED_LINES: usize = 1024;

/// The scope of a key in JSON or YAML.
const KEY_SCOPE: &str = "meta.mapping.key";

/// The first prefix that matches a scope gives its colour.
const SCOPE_COLORS: [(&str, ThemeColor); 19] = [
    ("comment", ThemeColor::Comment),
    (KEY_SCOPE, ThemeColor::Function),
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

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

static RULES: LazyLock<Vec<Rule>> =
    LazyLock::new(|| SCOPE_COLORS.into_iter().filter_map(Rule::new).collect());

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

/// Whether code gets the colours of its language.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Coloring {
    #[default]
    BySyntax,
    /// Its syntax may take longer than a frame to compile.
    Plain,
}

impl Coloring {
    pub fn highlighter(self, language: &str) -> Highlighter {
        match self {
            Self::BySyntax => Highlighter::new(language),
            Self::Plain => Highlighter::default(),
        }
    }
}

/// A place in a piece of code, from which highlighting can go on.
#[derive(Clone, Default)]
pub struct Highlighter {
    /// A hash of the language and of every line so far.
    history: u64,
    /// `None` if the language is not known.
    previous: Option<Rc<ParsedLine>>,
    language: Option<Rc<str>>,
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
        let Some(syntax) = SYNTAXES.find_syntax_by_token(token) else {
            return Self::default();
        };

        let start = ParsedLine {
            line: Line::default(),
            state: ParseState::new(syntax),
            scopes: ScopeStack::new(),
        };
        Self {
            history: hash(token),
            previous: Some(Rc::new(start)),
            language: Some(token.into()),
        }
    }

    /// Forgets the lines so far, for code that does not go on from them.
    pub fn restart(&mut self) {
        if let Some(language) = self.language.take() {
            *self = Self::new(&language);
        }
    }

    /// The next line of the code, in colour.
    pub fn line(&mut self, text: &str) -> Line {
        let previous = match &self.previous {
            Some(previous) if text.len() <= MAX_LINE_BYTES => previous,
            _ => return Line::new(text, ThemeColor::Text),
        };

        self.history = hash((self.history, text));
        let parsed = CACHE.with_borrow_mut(|cache| {
            cache.get_or_parse(self.history, || previous.parse_next(text))
        });

        let line = parsed.line.clone();
        self.previous = Some(parsed);
        line
    }
}

/// The licences of the syntax definitions inside the binary.
pub fn acknowledgements() -> String {
    two_face::acknowledgement::listing().to_md()
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// A line in colour, with the parser's state at its end.
struct ParsedLine {
    line: Line,
    state: ParseState,
    scopes: ScopeStack,
}

impl ParsedLine {
    fn parse_next(&self, text: &str) -> Self {
        let text = inert(text);
        let mut state = self.state.clone();
        let mut scopes = self.scopes.clone();

        // A syntax that fails costs the line its colours, and nothing more.
        let changes = state.parse_line(&format!("{text}\n"), &SYNTAXES);

        let mut line = Line::default();
        let mut done = 0;
        for (at, change) in changes.unwrap_or_default() {
            if let Some(part) = text.get(done..at.min(text.len()))
                && !part.is_empty()
            {
                line.push(part, color_of(&scopes));
                done += part.len();
            }
            let _ = scopes.apply(&change);
        }
        line.push(&text[done..], color_of(&scopes));

        Self {
            line,
            state,
            scopes,
        }
    }
}

/// Parsed lines by their history. When the newer half is full, the older half is dropped.
#[derive(Default)]
struct Cache {
    newer: HashMap<u64, Rc<ParsedLine>>,
    older: HashMap<u64, Rc<ParsedLine>>,
}

impl Cache {
    fn get_or_parse(&mut self, history: u64, parse: impl FnOnce() -> ParsedLine) -> Rc<ParsedLine> {
        if self.newer.len() >= CACHED_LINES / 2 {
            self.older = mem::take(&mut self.newer);
        }
        if let Some(parsed) = self.newer.get(&history) {
            return parsed.clone();
        }

        let parsed = match self.older.remove(&history) {
            Some(parsed) => parsed,
            None => Rc::new(parse()),
        };
        self.newer.insert(history, parsed.clone());
        parsed
    }
}

/// A row of [`SCOPE_COLORS`], ready for matching.
struct Rule {
    prefix: Scope,
    color: ThemeColor,
    is_key: bool,
}

impl Rule {
    fn new((name, color): (&str, ThemeColor)) -> Option<Self> {
        Some(Self {
            prefix: Scope::new(name).ok()?,
            color,
            is_key: name == KEY_SCOPE,
        })
    }

    fn matching(scope: Scope) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.prefix.is_prefix_of(scope))
    }
}

fn color_of(scopes: &ScopeStack) -> ThemeColor {
    let from_innermost = scopes.as_slice().iter().rev().copied();
    let mut rules = from_innermost.filter_map(Rule::matching);
    let Some(innermost) = rules.next() else {
        return ThemeColor::Text;
    };

    // A key is a string inside a key, and reads better in a colour of its own.
    if innermost.color == ThemeColor::String
        && let Some(outer) = rules.next()
        && outer.is_key
    {
        return outer.color;
    }
    innermost.color
}
