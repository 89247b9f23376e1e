//! Where a comparison's results are kept: the folder of `--out`, or else a temporary file.
//!
//! Memory holds a few figures for each run. Answers are read back from the log when they are wanted.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use foldhash::{HashMap, HashSet};
use rust_decimal::Decimal;

use super::log::{self, Entry, LOG, Log, Place};
use super::{answer, judge};
use crate::analysis::comparison::{Bought, Comparison, Design, MAX_RUNS, RunId, RunRecord, Status};
use crate::config::{self, Folders, Resources};
use crate::cost::{Amount, Certainty, Ledger};
use crate::export::{Destination, Overwrite};
use crate::json;
use crate::model::Digest;
use crate::model::secrets::Secrets;
use crate::platform;
use crate::present::comparison::{JOURNALS, Records};
use crate::transcript::Transcript;
use crate::transcript::read::discover;

pub const REPORT_JSON: &str = "report.json";
pub const REPORT_HTML: &str = "report.html";
const DESIGN: &str = "design.json";

/// The results of a comparison so far.
#[derive(Debug)]
pub struct Store {
    pub comparison: Comparison,
    /// The folder of the runs' journals.
    pub journals: PathBuf,
    log: Log,
    /// Of each run's latest attempt, in the order of [`Design::listed`].
    places: Vec<Option<Place>>,
    /// Masked in all that is written.
    secrets: Secrets,
    /// Requests that a kill or an interruption cut off before their usage came.
    cut_off: u32,
    costliest_request: Decimal,
}

impl Store {
    fn new(design: Design, journals: PathBuf, log: Log) -> Self {
        Self {
            places: vec![None; design.run_count()],
            comparison: Comparison::new(design),
            journals,
            log,
            secrets: Secrets::default(),
            cut_off: 0,
            costliest_request: Decimal::ZERO,
        }
    }

    /// For a comparison that keeps only its journals, among the user's conversations.
    pub fn temporary(design: Design, folders: &Folders, secrets: Secrets) -> Result<Self> {
        let log = Log::temporary().context("cannot make a temporary file")?;
        let store = Self::new(design, folders.conversations.clone(), log);
        Ok(Self { secrets, ..store })
    }

    pub fn is_in(folder: &Path) -> bool {
        log::is_in(folder)
    }

    /// Starts a comparison in `folder`, or takes up the one that is there.
    pub fn open(
        folder: &Path,
        design: Design,
        resources: &Resources,
        secrets: Secrets,
    ) -> Result<Self> {
        check_nothing_is_lost(folder)?;
        platform::create_private_folder(folder)?;
        let log = Log::for_writing(&folder.join(LOG))?;

        let text = secrets.mask_json(&json::encode(&design)).into_owned();
        let destination = Destination::new(folder.join(DESIGN), &resources.folders);
        destination.write(Overwrite::Confirmed, |out| writeln!(out, "{text}"))?;

        let mut store = Self::new(design, folder.join(JOURNALS), log);
        store.secrets = secrets;
        for entry in store.catch_up(resources)? {
            store.log.append(&entry, &store.secrets)?;
        }
        Ok(store)
    }

    /// What [`Self::open`] would start from. Nothing is written.
    pub fn preview(folder: &Path, design: Design, resources: &Resources) -> Result<Self> {
        check_nothing_is_lost(folder)?;
        if !Self::is_in(folder) {
            return Self::temporary(design, &resources.folders, Secrets::default());
        }

        let log = Log::for_reading(&folder.join(LOG))?;
        let mut store = Self::new(design, folder.join(JOURNALS), log);
        store.catch_up(resources)?;
        Ok(store)
    }

    /// The comparison that was last started in `folder`, as far as it has come. Nothing is written.
    pub fn read(folder: &Path, resources: &Resources) -> Result<Self> {
        let text = config::read_text(&folder.join(DESIGN));
        let design = text.ok().and_then(|text| serde_json::from_str(&text).ok());
        let is_sound = |design: &Design| (1..=MAX_RUNS).contains(&design.run_count());
        let Some(design) = design.filter(is_sound) else {
            bail!("its {DESIGN} is missing or damaged; run the same `counsel compare` again");
        };
        Self::preview(folder, design, resources)
    }

    /// Takes in the log, and then the journals that it does not name. Returns entries for those.
    fn catch_up(&mut self, resources: &Resources) -> io::Result<Vec<Entry>> {
        let accounted_for = self.read_log()?;

        let mut lost = Vec::new();
        for path in discover::walk(&self.journals).flatten() {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if !discover::is_log(&path) || accounted_for.contains(&Digest::of(&*name)) {
                continue;
            }

            let bought = Bought {
                journal: Some(name.to_string()),
                ..price_journal(&path, resources)
            };
            let mut entry = Entry::default();
            if name.contains(judge::IN_JOURNAL_NAME) {
                entry.run.judging = Some(bought);
            } else {
                entry.run.work = bought;
            }
            lost.push(entry);
        }

        for entry in &lost {
            self.count_spending(Purchase::of(&entry.run));
        }
        Ok(lost)
    }

    /// Returns the digests of the journals' names that are in it.
    fn read_log(&mut self) -> io::Result<HashSet<Digest>> {
        let design = &self.comparison.design;
        let tasks = index_by_key(design.tasks.iter().map(|task| &task.key));
        let setups = index_by_key(design.setups.iter().map(|setup| &setup.key));
        let repeats = design.repeats;

        let mut journals = HashSet::default();
        for line in self.log.entries()? {
            let (entry, place) = line?;
            let purchase = Purchase::of(&entry.run);
            journals.extend(purchase.bought.journal.as_deref().map(Digest::of));
            self.count_spending(purchase);

            if let Some(&task) = tasks.get(&entry.task)
                && let Some(&setup) = setups.get(&entry.setup)
                && entry.repeat < repeats
            {
                let repeat = entry.repeat;
                self.remember(
                    RunId {
                        task,
                        setup,
                        repeat,
                    },
                    &entry.run,
                    place,
                );
            }
        }
        Ok(journals)
    }

    fn count_spending(&mut self, purchase: Purchase) {
        let cost = purchase.bought.cost;
        if purchase.is_judging {
            self.comparison.spent_on_judging += cost;
        } else {
            self.comparison.spent_on_runs += cost;
        }

        self.costliest_request = self
            .costliest_request
            .max(purchase.bought.costliest_request.usd);
        if purchase.was_stopped && cost.certainty != Certainty::Exact {
            self.cut_off += 1;
        }
    }

    fn remember(&mut self, run: RunId, record: &RunRecord, place: Place) {
        self.comparison.set(run, record.figures());
        self.places[self.comparison.design.index_of(run)] = Some(place);
    }

    /// Adds an attempt, which takes the place of any before it.
    pub(super) fn add(&mut self, run: RunId, record: &RunRecord) -> io::Result<()> {
        self.count_spending(Purchase::of(record));

        let design = &self.comparison.design;
        let entry = Entry {
            task: design.tasks[run.task].key.clone(),
            setup: design.setups[run.setup].key.clone(),
            repeat: run.repeat,
            run: record.clone(),
        };
        let place = self.log.append(&entry, &self.secrets)?;
        self.remember(run, record, place);
        Ok(())
    }

    /// What counts against the budget: all that was spent, and the costliest request so far for each that was cut off.
    pub fn budget_used(&self) -> Amount {
        let spent = self.comparison.spent();
        let allowance = self.costliest_request * Decimal::from(self.cut_off);
        if allowance.is_zero() {
            return spent;
        }
        spent + Amount::estimate(allowance)
    }
}

impl Records for Store {
    fn record(&self, run: RunId) -> io::Result<Option<RunRecord>> {
        let Some(place) = self.places[self.comparison.design.index_of(run)] else {
            return Ok(None);
        };
        Ok(Some(self.log.read(place)?.run))
    }
}

/// What one line of the log adds to the bill. A judged run has had a line for its answer before.
struct Purchase<'a> {
    bought: &'a Bought,
    is_judging: bool,
    was_stopped: bool,
}

impl<'a> Purchase<'a> {
    fn of(record: &'a RunRecord) -> Self {
        Self {
            bought: record.judging.as_ref().unwrap_or(&record.work),
            is_judging: record.judging.is_some(),
            was_stopped: record.status == Status::Stopped,
        }
    }
}

fn index_by_key<'a>(keys: impl Iterator<Item = &'a String>) -> HashMap<String, usize> {
    keys.cloned().zip(0..).collect()
}

fn price_journal(path: &Path, resources: &Resources) -> Bought {
    let Ok(transcript) = Transcript::load_costs(path) else {
        return Bought {
            cost: Amount::UNKNOWN,
            ..Bought::default()
        };
    };

    let catalog = &resources.catalog;
    let conversation = &transcript.conversation;
    Bought {
        journal: None,
        cost: Ledger::of(catalog, conversation).own().total(),
        costliest_request: answer::costliest_request(catalog, conversation),
    }
}

fn check_nothing_is_lost(folder: &Path) -> Result<()> {
    if Store::is_in(folder) {
        return Ok(());
    }
    ensure!(!folder.is_file(), "it is a file; give --out a folder");

    for name in [REPORT_JSON, REPORT_HTML, DESIGN, JOURNALS] {
        ensure!(
            folder.join(name).symlink_metadata().is_err(),
            "it has a `{name}` that is no part of a comparison; give --out another folder"
        );
    }
    Ok(())
}
