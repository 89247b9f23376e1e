//! A transcript in other forms.

mod curl;
mod destination;
mod html;
mod markdown;
mod outline;
mod receipts;

use std::io::{self, Write};

use rayon::prelude::*;
use strum::{Display, EnumString, IntoStaticStr, VariantArray, VariantNames};

pub use curl::curl_command;
pub use destination::{Destination, Overwrite, WriteError};

use crate::catalog::Catalog;
use crate::cost::Ledger;
use crate::model::history::Target;
use crate::model::{EntryId, ThreadId, TurnId, json};
use crate::present::captions;
use crate::present::rows::{self, Category};
use crate::present::view::{self, Look, View};
use crate::text::figures;
use crate::text::sanitise::inert_json;
use crate::transcript::Transcript;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
    VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Responses,
    Messages,
    Markdown,
    Html,
    Outline,
}

impl Format {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Responses | Self::Messages => "json",
            Self::Markdown => "md",
            Self::Html => "html",
            Self::Outline => "txt",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Responses => "every response as a Message, from all branches and sub-agents",
            Self::Messages => "this branch, as a history that the API accepts",
            Self::Markdown => "the conversation as text",
            Self::Html => "one self-contained page",
            Self::Outline => "its shape and usage, without its words",
        }
    }
}

pub struct Export<'a> {
    catalog: &'a Catalog,
    transcript: &'a Transcript,
    ledger: Ledger,
    /// The branch to take in its thread. Other threads give their current one.
    leaf: Option<TurnId>,
}

/// One step through a thread, for the formats that people read.
enum Part {
    Row {
        id: EntryId,
        view: View,
        facts: String,
    },
    Footer(String),
}

impl<'a> Export<'a> {
    pub fn new(catalog: &'a Catalog, transcript: &'a Transcript, leaf: Option<TurnId>) -> Self {
        let conversation = &transcript.conversation;
        Self {
            catalog,
            transcript,
            ledger: Ledger::of(catalog, conversation),
            leaf: leaf.or_else(|| conversation.head()),
        }
    }

    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let (conversation, bodies) = (
            &self.transcript.conversation,
            self.transcript.store.sequential(),
        );
        match format {
            Format::Responses => write_array(self.responses(), out),
            Format::Messages => {
                let items = conversation.sendable_history(self.leaf, Target::ANY);
                let messages = items.chunk_by(|one, next| one.role == next.role);
                write_array(
                    messages.map(|message| Ok(conversation.messages(message, &bodies)?.concat())),
                    out,
                )
            }
            Format::Markdown => markdown::write(self, out),
            Format::Html => html::write(self, out),
            Format::Outline => outline::write(self, out),
        }
    }

    pub fn responses(&self) -> impl Iterator<Item = io::Result<String>> {
        let (conversation, bodies) = (
            &self.transcript.conversation,
            self.transcript.store.sequential(),
        );
        let responses = conversation
            .exchange_ids()
            .filter(|&id| conversation[id].is_response() && !self.ledger.is_copy(id));
        responses.map(move |id| conversation.response_json(id, &bodies))
    }

    fn title(&self) -> String {
        self.transcript
            .title()
            .unwrap_or_else(|| "Conversation".into())
    }

    fn summary(&self) -> String {
        let total = self.ledger.total();
        let calls = figures::count(total.advisor_calls, "advisor call");
        let shares = if total.advisor_calls > 0 {
            format!(
                ": executor {}, advisor {} ({calls})",
                total.executor(),
                total.advisor()
            )
        } else {
            String::new()
        };
        format!("Cost {}{shares}, at list prices.", total.headline())
    }

    /// The chosen thread first. Each of the others comes with a heading.
    fn threads(&self) -> Vec<(Option<String>, Option<TurnId>)> {
        let conversation = &self.transcript.conversation;
        let chosen = self.leaf.map(|leaf| conversation[leaf].thread);
        let heading = |thread: ThreadId| {
            let kind = if conversation[thread].is_sub_agent {
                "Sub-agent"
            } else {
                "Conversation"
            };
            format!(
                "{kind}: {} ({})",
                self.transcript.thread_title(thread).unwrap_or_default(),
                self.ledger.thread(thread).headline()
            )
        };
        let others = conversation
            .thread_ids()
            .filter(|&thread| Some(thread) != chosen);
        std::iter::once((None, self.leaf))
            .chain(others.map(|thread| (Some(heading(thread)), conversation[thread].head)))
            .collect()
    }

    /// Writes a branch in order, while all cores format it.
    fn write_branch(
        &self,
        leaf: Option<TurnId>,
        out: &mut dyn Write,
        format: impl Fn(Part, &mut String) + Sync,
    ) -> io::Result<()> {
        const BATCH: usize = 64;
        let conversation = &self.transcript.conversation;
        let branch = conversation.branch(leaf);
        let steps: Vec<_> = branch
            .iter()
            .flat_map(|&(turn, entries)| {
                entries
                    .iter()
                    .map(move |&id| (turn, Some(id)))
                    .chain([(turn, None)])
            })
            .collect();
        let format_batch = |batch: &[(TurnId, Option<EntryId>)]| {
            let (bodies, mut text) = (self.transcript.store.sequential(), String::new());
            for &(turn, row) in batch {
                let Some(id) = row else {
                    let facts = captions::turn(self.catalog, self.transcript, &self.ledger, turn);
                    (!facts.is_empty()).then(|| format(Part::Footer(facts.join(" · ")), &mut text));
                    continue;
                };
                if rows::category(conversation, id)
                    .is_some_and(|category| category != Category::Bookkeeping)
                {
                    let view = view::describe(conversation, &bodies, id);
                    let facts = match view.look {
                        Look::Advisor => {
                            captions::consultation(self.catalog, conversation, id, None).join(" · ")
                        }
                        _ => [
                            view.failed.then_some("failed"),
                            Some(&*view.outcome).filter(|outcome| !outcome.is_empty()),
                        ]
                        .into_iter()
                        .flatten()
                        .collect::<Vec<_>>()
                        .join(" · "),
                    };
                    format(Part::Row { id, view, facts }, &mut text);
                }
            }
            text
        };
        steps.chunks(BATCH * 32).try_for_each(|window| {
            let texts: Vec<_> = window.par_chunks(BATCH).map(format_batch).collect();
            texts
                .iter()
                .try_for_each(|text| out.write_all(text.as_bytes()))
        })
    }
}

/// One item to a line.
fn write_array(
    items: impl Iterator<Item = io::Result<String>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut separator = "[\n";
    for item in items {
        write!(
            out,
            "{}{}",
            std::mem::replace(&mut separator, ",\n"),
            inert_json(&json::one_line(&item?))
        )?;
    }
    out.write_all(if separator == "[\n" {
        b"[]\n"
    } else {
        b"\n]\n"
    })
}
