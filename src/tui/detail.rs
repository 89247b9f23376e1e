//! The detail pane: the selected block rendered, as JSON, priced, and as it went over the wire.

use std::io;

use strum::{IntoStaticStr, VariantArray};

use super::later::Later;
use super::scroll::{Motion, Pager, list_top};
use crate::catalog::Catalog;
use crate::model::{Conversation, Digest, EntryId, ExchangeId, json};
use crate::present::rows;
use crate::present::view::{self, Look};
use crate::present::{self, arithmetic, captions};
use crate::session::Session;
use crate::text::{Cut, Document, Face, Form, JsonTree, Line, Section, ThemeColor, figures};
use crate::transcript::Transcript;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantArray)]
pub enum Tab {
    Block,
    #[strum(serialize = "JSON")]
    Json,
    Cost,
    Request,
    Wire,
    Headers,
}

enum Content {
    /// With the text that copying it gives, if that is not the block's.
    Text(Pager, Option<String>),
    Tree {
        tree: JsonTree,
        cursor: usize,
        top: usize,
    },
}

/// Content as another thread can make it.
enum Made {
    Lines(Vec<Line>),
    Text(Cut, Option<String>),
    Tree(JsonTree),
}

impl From<Made> for Content {
    fn from(made: Made) -> Self {
        match made {
            Made::Lines(lines) => {
                let source = lines
                    .iter()
                    .map(|line| line.text().trim_end().to_owned() + "\n")
                    .collect();
                Self::Text(lines.into(), Some(source))
            }
            Made::Text(cut, source) => Self::Text(Document::from(cut).into(), source),
            Made::Tree(tree) => Self::Tree {
                tree,
                cursor: 0,
                top: 0,
            },
        }
    }
}

pub struct Detail {
    tab: Tab,
    content: Content,
    /// The row and tab that the content is of, and the state that it was made from.
    made_for: Option<((EntryId, Tab), Digest)>,
    awaited: Option<Later<io::Result<Option<Made>>>>,
    width: usize,
    height: usize,
}

/// The exchange that a row came in, or for a prompt or a result, the one that it went out in.
pub fn exchange_of(conversation: &Conversation, row: EntryId) -> Option<ExchangeId> {
    let turn = &conversation[conversation[row].turn];
    let later = turn.entries.iter().skip_while(|&&entry| entry != row);
    later
        .filter_map(|&entry| conversation[entry].exchange)
        .next()
        .or(turn.exchanges.last().copied())
}

impl Detail {
    pub fn new() -> Self {
        Self {
            tab: Tab::Block,
            content: Content::Text(Vec::new().into(), None),
            made_for: None,
            awaited: None,
            width: 1,
            height: 1,
        }
    }

    pub fn turn_tab(&mut self, forward: bool) {
        let count = Tab::VARIANTS.len();
        self.tab = Tab::VARIANTS[(self.tab as usize + if forward { 1 } else { count - 1 }) % count];
    }

    /// Picks the tab whose name is at a column of the tab bar.
    pub fn click_tab(&mut self, column: usize) {
        let mut end = 0;
        let is_under = |tab: &&Tab| {
            end += <&str>::from(**tab).len() + 2;
            column < end
        };
        self.tab = Tab::VARIANTS
            .iter()
            .find(is_under)
            .copied()
            .unwrap_or(self.tab);
    }

    pub fn tabs(&self) -> Line {
        let style = |tab| {
            if tab == self.tab {
                ThemeColor::Accent.with(Face::BOLD | Face::REVERSED)
            } else {
                ThemeColor::Muted.into()
            }
        };
        Tab::VARIANTS.iter().fold(Line::default(), |line, &tab| {
            line.and(format!(" {} ", <&str>::from(tab)), style(tab))
        })
    }

    pub fn scroll(&mut self, motion: Motion) {
        self.wait();
        match &mut self.content {
            Content::Text(pager, _) => pager.scroll(motion),
            Content::Tree { tree, cursor, .. } => {
                *cursor = motion.applied_to(*cursor, tree.row_count(), self.height)
            }
        }
    }

    pub fn fold(&mut self) {
        self.wait();
        if let Content::Tree { tree, cursor, .. } = &mut self.content {
            *cursor = tree.toggle(*cursor);
        }
    }

    pub fn click(&mut self, y: usize) {
        self.wait();
        if let Content::Tree { tree, cursor, top } = &mut self.content
            && *top + y < tree.row_count()
        {
            *cursor = tree.toggle(*top + y);
        }
    }

    /// What copying gives here: the value at the cursor, or the tab's text.
    pub fn copyable(&mut self) -> Option<String> {
        self.wait();
        match &self.content {
            Content::Text(_, text) => text.clone(),
            Content::Tree { tree, cursor, .. } => Some(
                json::string(tree.value(*cursor))
                    .unwrap_or(tree.value(*cursor).into())
                    .into_owned(),
            ),
        }
    }

    /// The lines in view, the one that the cursor is on, and whether there are more below.
    pub fn view(
        &mut self,
        session: &Session,
        row: Option<EntryId>,
        width: usize,
        height: usize,
    ) -> (Vec<Line>, Option<usize>, bool) {
        let Some(row) = row else {
            return (
                present::note("Select a block to see its details.", width),
                None,
                false,
            );
        };
        (self.width, self.height) = (width, height);
        self.refresh(session, row);
        match &mut self.content {
            Content::Text(pager, _) => {
                let (lines, has_more) = pager.view(width, height);
                (lines, None, has_more)
            }
            Content::Tree { tree, cursor, top } => {
                *top = list_top(*top, *cursor, tree.row_count(), height);
                let shown = *top..tree.row_count().min(*top + height);
                (
                    shown
                        .clone()
                        .map(|index| tree.line(index).clipped(width))
                        .collect(),
                    Some(*cursor - *top),
                    shown.end < tree.row_count(),
                )
            }
        }
    }

    fn refresh(&mut self, session: &Session, row: EntryId) {
        let (conversation, width) = (session.conversation(), self.width);
        let exchange = exchange_of(conversation, row);
        // While a block streams, the pane is made again each time that it has grown by about a tenth.
        let size = rows::size(conversation, row);
        let growth = (self.tab != Tab::Request).then(|| {
            (
                (size as f64).log(1.1) as u32,
                exchange.map(|id| (conversation[id].is_open(), conversation[id].blocks.len())),
            )
        });
        let (subject, state) = ((row, self.tab), Digest::of((growth, exchange, width)));
        let earlier = self.made_for.replace((subject, state));
        if earlier.is_none_or(|earlier| earlier.0 != subject) {
            self.content = self.saying("Reading…");
        }
        if earlier != self.made_for {
            let (resources, transcript, tab) = (
                session.resources.clone(),
                session.transcript.snapshot(),
                self.tab,
            );
            self.awaited = Some(Later::start(move || {
                make(&resources.catalog, &transcript, row, tab, width)
            }));
        }
        self.take_arrival();
    }

    fn saying(&self, text: &str) -> Content {
        Content::Text(present::note(text, self.width).into(), None)
    }

    /// A key acts on the content, never on its placeholder.
    fn wait(&mut self) {
        Later::insist(&mut self.awaited);
        self.take_arrival();
    }

    fn take_arrival(&mut self) {
        let content = match Later::take(&mut self.awaited) {
            None => return,
            Some(Ok(Some(made))) => made.into(),
            Some(Ok(None)) => self.saying("This transcript does not record that for this block."),
            Some(Err(error)) => self.saying(&format!("Cannot read it: {error}")),
        };
        self.content = match (content, &self.content) {
            (Content::Text(pager, text), Content::Text(old, _)) => {
                Content::Text(pager.at_position_of(old), text)
            }
            (content, _) => content,
        };
    }
}

fn make(
    catalog: &Catalog,
    transcript: &Transcript,
    row: EntryId,
    tab: Tab,
    width: usize,
) -> io::Result<Option<Made>> {
    let conversation = &*transcript.conversation;
    let tree = |json: String| Made::Tree(JsonTree::new(json, width));
    Ok(
        match (
            tab,
            exchange_of(conversation, row).map(|id| (id, &conversation[id])),
        ) {
            (Tab::Block, _) => Some(Made::Text(block(catalog, transcript, row), None)),
            (Tab::Json, _) => Some(tree(view::row_json(conversation, &transcript.store, row)?)),
            (_, None) => None,
            (Tab::Cost, Some((id, _))) => {
                // Advice is billed where its result arrives, which may be a later response than its call.
                let billed = conversation[row]
                    .partner
                    .and_then(|result| conversation[result].exchange)
                    .unwrap_or(id);
                Some(Made::Lines(arithmetic::lines(
                    catalog, transcript, billed, width,
                )))
            }
            (Tab::Request, Some((_, exchange))) => transcript.request_body(exchange)?.map(tree),
            (Tab::Wire, Some((_, exchange))) => {
                let line = |(at, event): (_, String)| match exchange.started.zip(at) {
                    Some((started, at)) => {
                        format!(
                            "{:>8.3} s  {event}\n",
                            crate::model::Timestamp::since(at, started).as_secs_f64()
                        )
                    }
                    None => event + "\n",
                };
                let events: String = transcript
                    .wire_events(exchange)?
                    .into_iter()
                    .map(line)
                    .collect();
                (!events.is_empty()).then(|| {
                    Made::Text(
                        Cut::new(vec![Section::new(Form::Output(ThemeColor::Text), &*events)]),
                        Some(events),
                    )
                })
            }
            (Tab::Headers, Some((_, exchange))) => {
                let mut lines = Vec::new();
                let status = exchange
                    .traffic
                    .as_ref()
                    .and_then(|traffic| traffic.status)
                    .map(|status| format!("  HTTP {status}"))
                    .unwrap_or_default();
                let sides = [
                    (
                        present::heading("Response").and(status, ThemeColor::Text),
                        exchange
                            .traffic
                            .as_ref()
                            .and_then(|traffic| traffic.headers.as_ref()),
                    ),
                    (
                        present::heading("Request"),
                        exchange.sent().and_then(|sent| sent.headers.as_ref()),
                    ),
                ];
                for (heading, headers) in sides
                    .into_iter()
                    .filter_map(|(heading, headers)| Some((heading, headers?)))
                {
                    lines.push(heading);
                    for (name, value) in json::fields(&headers.json(&transcript.store)?) {
                        lines.extend(
                            Line::new(format!("{name}: "), ThemeColor::Muted)
                                .and(json::string(value).unwrap_or_default(), ThemeColor::Text)
                                .wrapped(width),
                        );
                    }
                    lines.push(Line::default());
                }
                (!lines.is_empty()).then(|| {
                    Made::Lines(
                        [
                            lines,
                            present::note("Only known, harmless headers are kept.", width),
                        ]
                        .concat(),
                    )
                })
            }
        },
    )
}

fn block(catalog: &Catalog, transcript: &Transcript, row: EntryId) -> Cut {
    let (conversation, entry) = (&*transcript.conversation, &transcript.conversation[row]);
    let view = view::describe(conversation, &transcript.store, row);
    let mut facts = vec![if view.title.is_empty() {
        entry.role.to_string()
    } else {
        view.title
    }];
    match view.look {
        Look::Advisor => facts.extend(captions::consultation(catalog, conversation, row, None)),
        Look::Thinking => {}
        _ => facts.extend([view.subject, view.outcome]),
    }
    facts.push(figures::bytes(rows::size(conversation, row)));
    facts.extend(
        entry
            .at
            .map(|at| figures::local_time(at, "%Y-%m-%d %H:%M:%S")),
    );
    facts.extend((entry.line > 0).then(|| format!("line {}", entry.line)));
    facts.retain(|fact| !fact.is_empty());
    let ink = if view.look == Look::Advisor {
        ThemeColor::Advisor
    } else {
        ThemeColor::Muted
    };
    Cut::new(
        std::iter::once(Section::new(Form::Plain(ink), facts.join(" · ")))
            .chain(view.sections)
            .collect(),
    )
}
