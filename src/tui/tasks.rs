//! Slow work, which runs on threads of its own and reports back.

use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use rayon::prelude::*;

use super::clipboard::{self, Route};
use super::menus;
use super::overlay::costs::Costs;
use super::overlay::library::Summary;
use super::overlay::picker::Choice;
use crate::chat::resume::{self, Resumed};
use crate::config::{Clipboard, Resources};
use crate::export::{self, Export};
use crate::model::{Body, Kind, TurnId};
use crate::platform::write_new;
use crate::text::figures;
use crate::transcript::read::discover::{self, Found};
use crate::transcript::search::{Query, searchable};
use crate::transcript::{Loader, Need, Store, Transcript, Update};

/// Whoever wants a task's results holds its lease. Dropping that stops the task and voids its reports.
#[derive(Debug, Default)]
pub struct Lease(Arc<()>);

#[derive(Clone, Debug)]
pub struct Ticket(Weak<()>);

impl Lease {
    pub fn ticket(&self) -> Ticket {
        Ticket(Arc::downgrade(&self.0))
    }
}

impl Ticket {
    pub fn is_wanted(&self) -> bool {
        self.0.strong_count() > 0
    }
}

pub enum Task {
    Follow(Box<Loader>),
    Search {
        query: Query,
        store: Store,
        bodies: Vec<(usize, Body)>,
    },
    Copy {
        text: String,
        what: String,
        setting: Clipboard,
    },
    Save {
        path: PathBuf,
        bytes: Vec<u8>,
    },
    Export {
        transcript: Box<Transcript>,
        leaf: Option<TurnId>,
        format: export::Format,
        path: PathBuf,
    },
    Costs(Box<Transcript>),
    Outline {
        transcript: Box<Transcript>,
        leaf: Option<TurnId>,
        selected: Option<TurnId>,
    },
    List,
    SearchFiles {
        query: Query,
        files: Arc<[Found]>,
    },
    Resume {
        path: PathBuf,
        saves: bool,
    },
    Continue {
        source: Box<Transcript>,
        leaf: Option<TurnId>,
        saves: bool,
    },
}

pub enum Report {
    Read(Update),
    Hits {
        hits: Vec<(usize, usize)>,
        is_last: bool,
    },
    Copied {
        route: Route,
        what: String,
    },
    NotCopied {
        text: String,
        why: String,
    },
    Done(Result<String, String>),
    Costs(Box<Costs>),
    Choices(Vec<Choice>),
    Listed(Arc<[Found]>),
    Summaries(Vec<(usize, Summary)>),
    /// Files by their place in the list, each with a snippet. An empty batch ends the search.
    Snippets(Vec<(usize, String)>),
    Resumed(Box<Resumed>),
}

impl Task {
    /// Quitting waits for these, or it would lose what the user was told is being saved.
    pub fn must_finish(&self) -> bool {
        matches!(self, Self::Save { .. } | Self::Export { .. })
    }

    /// `send` takes `None` from a task that is only asking whether to go on.
    pub fn run(
        self,
        resources: &Resources,
        ticket: &Ticket,
        send: &(dyn Fn(Option<Report>) -> bool + Sync),
    ) {
        let tell = |report| send(Some(report));
        let saved = |path: &Path, result: io::Result<u64>| {
            let described = result.map(|size| {
                format!(
                    "Saved {} to {}",
                    figures::bytes(size as usize),
                    path.display()
                )
            });
            Report::Done(
                described.map_err(|error| format!("cannot write {}: {error}", path.display())),
            )
        };
        let resumed = |result: Result<Resumed, String>| {
            result.map_or_else(
                |why| Report::Done(Err(format!("cannot continue it: {why}"))),
                |resumed| Report::Resumed(resumed.into()),
            )
        };
        let last = match self {
            Self::Follow(loader) => return loader.follow(|update| send(update.map(Report::Read))),
            Self::Search {
                query,
                store,
                bodies,
            } => {
                let count = |part: &[(usize, Body)]| {
                    let reader = store.sequential();
                    part.iter()
                        .map(|(row, body)| (*row, query.count(body, &reader)))
                        .filter(|hit| hit.1 > 0)
                        .collect::<Vec<_>>()
                };
                for window in bodies.chunks(4096).take_while(|_| ticket.is_wanted()) {
                    let hits: Vec<_> = window.par_chunks(512).flat_map_iter(count).collect();
                    (!hits.is_empty()).then(|| {
                        tell(Report::Hits {
                            hits,
                            is_last: false,
                        })
                    });
                }
                Report::Hits {
                    hits: Vec::new(),
                    is_last: true,
                }
            }
            Self::Copy {
                text,
                what,
                setting,
            } => match clipboard::copy(&text, setting) {
                Ok(route) => Report::Copied { route, what },
                Err(why) => Report::NotCopied { text, why },
            },
            Self::Save { path, bytes } => {
                saved(&path, write_new(&path, |out| out.write_all(&bytes)))
            }
            Self::Export {
                transcript,
                leaf,
                format,
                path,
            } => saved(
                &path,
                write_new(&path, |out| {
                    Export::new(&resources.catalog, &transcript, leaf).write(format, out)
                }),
            ),
            Self::Costs(transcript) => {
                Report::Costs(Costs::of(&resources.catalog, &transcript).into())
            }
            Self::Outline {
                transcript,
                leaf,
                selected,
            } => Report::Choices(menus::outline(
                &resources.catalog,
                &transcript,
                leaf,
                selected,
            )),
            Self::List => {
                let files: Arc<[_]> =
                    discover::conversations(&resources.folders.with_conversations()).into();
                tell(Report::Listed(files.clone()));
                return for_each_file(
                    &files,
                    ticket,
                    |file| Some(Summary::of(&resources.catalog, &file.path)),
                    |batch| tell(Report::Summaries(batch)),
                );
            }
            Self::SearchFiles { query, files } => {
                for_each_file(
                    &files,
                    ticket,
                    |file| snippet(&file.path, &query, ticket),
                    |batch| tell(Report::Snippets(batch)),
                );
                Report::Snippets(Vec::new())
            }
            Self::Resume { path, saves } => {
                resumed(resume::resume(&path, resources, saves).map_err(|error| error.to_string()))
            }
            Self::Continue {
                source,
                leaf,
                saves,
            } => {
                let copy = resume::copy_of(&source, leaf, resources, saves)
                    .map_err(|error| error.to_string());
                resumed(copy.map(|transcript| Resumed {
                    transcript,
                    note: Some("continuing in a new journal; the source is not changed".into()),
                }))
            }
        };
        tell(last);
    }
}

/// Works through the files on all cores, newest first, in batches that grow as the list gets longer.
fn for_each_file<T: Send>(
    files: &[Found],
    ticket: &Ticket,
    work: impl Fn(&Found) -> Option<T> + Sync,
    deliver: impl Fn(Vec<(usize, T)>) -> bool,
) {
    let mut start = 0;
    while start < files.len() && ticket.is_wanted() {
        let end = files
            .len()
            .min(start + (start / 4).clamp(rayon::current_num_threads(), 256));
        let results: Vec<_> = (start..end)
            .into_par_iter()
            .with_max_len(1)
            .filter_map(|index| Some((index, work(&files[index])?)))
            .collect();
        (!results.is_empty()).then(|| deliver(results));
        start = end;
    }
}

fn snippet(path: &Path, query: &Query, ticket: &Ticket) -> Option<String> {
    let (mut found, mut searched) = (None, 0);
    let mut look = |transcript: &Transcript, _| {
        let (entries, bodies) = (
            &transcript.conversation.entries()[searched..],
            transcript.store.sequential(),
        );
        // A block that is still arriving is looked at again after the next chunk.
        searched += entries
            .iter()
            .rposition(|entry| entry.partial().is_some())
            .filter(|at| entries.len() - at < 4)
            .unwrap_or(entries.len());
        let mut said = entries
            .iter()
            .filter(|entry| !matches!(entry.kind(), Kind::Notice(_)));
        found = said.find_map(|entry| query.snippet(&searchable(entry), &bodies));
        if found.is_none() && ticket.is_wanted() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    Transcript::read(
        &mut Loader::open(path, Need::Mentions(query.clone())).ok()?,
        &mut look,
    )
    .ok()?;
    found
}
