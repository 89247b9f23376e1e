//! Finding the examples in a page or a help text.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::support::program::Home;

/// A fenced block of a page.
pub struct Block {
    pub language: String,
    pub text: String,
}

/// The code in one page.
#[derive(Default)]
pub struct Code {
    pub blocks: Vec<Block>,
    pub inline: Vec<String>,
}

impl Code {
    pub fn of(page: &str) -> Self {
        let mut code = Self::default();
        let mut open = None;

        for event in Parser::new_ext(page, pulldown_cmark::Options::ENABLE_TABLES) {
            match event {
                Event::Code(text) => code.inline.push(text.into_string()),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                    open = Some(Block {
                        language: language.into_string(),
                        text: String::new(),
                    });
                }
                Event::Text(text) => {
                    if let Some(block) = &mut open {
                        block.text += &text;
                    }
                }
                Event::End(TagEnd::CodeBlock) => code.blocks.extend(open.take()),
                _ => {}
            }
        }
        code
    }

    pub fn blocks_in(&self, language: &str) -> impl Iterator<Item = &str> {
        let blocks = self
            .blocks
            .iter()
            .filter(move |block| block.language == language);
        blocks.map(|block| block.text.as_str())
    }
}

/// The commands of a script, without what is said about each: a comment, or words after two spaces.
pub fn commands_in(script: &str) -> Vec<String> {
    let mut commands = Vec::new();
    let mut start = String::new();

    for line in script.lines().map(str::trim) {
        if let Some(part) = line.strip_suffix('\\') {
            start += part;
        } else if !line.is_empty() {
            let (end, _) = line.split_once("  ").unwrap_or((line, ""));
            commands.push(std::mem::take(&mut start) + end);
        }
    }
    commands
}

/// One `--help`.
pub struct Help {
    /// Empty for counsel's own.
    pub subcommand: String,
    pub text: String,
}

impl Help {
    pub fn all() -> Vec<Self> {
        let home = Home::new();
        let of = |subcommand: &str| {
            let arguments = Vec::from_iter(subcommand.split_whitespace().chain(["--help"]));
            Self {
                subcommand: subcommand.to_owned(),
                text: home.run(&arguments).with_status(0).out,
            }
        };

        let main = of("");
        let mut all = Vec::new();
        for line in main.section("Commands:").lines() {
            // A description that is wrapped goes on further in.
            let (name, _) = line[2..].split_once(' ').unwrap();
            if !name.is_empty() && name != "help" {
                all.push(of(name));
            }
        }
        all.push(main);
        all
    }

    /// The lines from a heading to the next blank line.
    pub fn section(&self, heading: &str) -> &str {
        let Some((_, rest)) = self.text.split_once(&format!("\n{heading}")) else {
            panic!("the help of `counsel {}` has no {heading}", self.subcommand);
        };
        let (_, lines) = rest.split_once('\n').unwrap();
        lines.split("\n\n").next().unwrap()
    }
}
