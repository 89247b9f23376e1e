//! Making a survey of a history that is level with the folders.

use foldhash::HashSet;
use rayon::prelude::*;

use super::Visit;
use super::blob::Blob;
use super::database::{Database, HistoryError};
use super::logs::{Log, LogId, Part};
use super::sync::Synced;
use crate::cost::{Account, FileNumber, Subtotal};
use crate::session::{Detail, Survey, SurveyedFile};
use crate::transcript::Need;

/// So many accounts wait in memory to go into the books, in their order.
const ACCOUNTS_AT_A_TIME: usize = 64;
const MIN_LOGS_FOR_A_THREAD: usize = 256;

/// A log with the part of it that the survey is made from.
struct Stored {
    file: FileNumber,
    log: Log,
    blob: Blob,
}

pub fn survey(
    visit: &Visit,
    database: &Database,
    synced: Synced,
    detail: Detail,
) -> Result<Survey, HistoryError> {
    let first_unreadable = synced.logs.len() as u32;
    let groups_in_detail = groups_in_detail(visit, database, &synced.logs, detail)?;
    let mut subtotals = database.all_parts(Part::Subtotals)?;

    let mut summed = Vec::with_capacity(synced.logs.len());
    let mut detailed = Vec::new();
    for (number, log) in (0..).zip(synced.logs) {
        let file = FileNumber(number);
        if groups_in_detail.contains(&log.group) {
            let blob = database.part(log.id, Part::Accounts)?;
            detailed.push(Stored { file, log, blob });
        } else {
            let blob = subtotals.remove(&log.id);
            let blob = blob.ok_or_else(|| Part::Subtotals.is_missing())?;
            summed.push(Stored { file, log, blob });
        }
    }
    synced.transaction.commit()?;

    let mut survey = Survey::default();
    add_subtotals(&mut survey, summed)?;
    add_accounts(visit, &mut survey, &detailed, detail)?;

    // Reading one fails again, and is reported as any such failure is.
    for (number, path) in (first_unreadable..).zip(synced.unreadable) {
        let file = FileNumber(number);
        let surveyed = visit.files.read(&path, file, Need::Costs, |_, _| {});
        if surveyed.was_refused() {
            survey.add_file(file, surveyed);
        }
    }

    survey.settle(visit.files.catalog);
    Ok(survey)
}

/// A group's accounts are only right together, so each group is loaded whole or not at all.
fn groups_in_detail(
    visit: &Visit,
    database: &Database,
    logs: &[Log],
    detail: Detail,
) -> Result<HashSet<LogId>, HistoryError> {
    let mut groups = HashSet::default();
    for log in logs {
        if detail != Detail::Subtotals && has_wanted_times(visit, database, log)? {
            groups.insert(log.group);
        }
    }
    Ok(groups)
}

/// What has no time may be of any.
fn has_wanted_times(visit: &Visit, database: &Database, log: &Log) -> Result<bool, HistoryError> {
    let label = &log.facts.label;
    let times = &visit.times;
    let Some((first, last)) = label.started.zip(label.ended) else {
        return Ok(true);
    };
    if first < times.end && last >= times.start {
        return Ok(true);
    }

    // A sub-agent's report may come after the last response of the log itself.
    let subtotals: Vec<Subtotal> = database.part(log.id, Part::Subtotals)?.value()?;
    let is_wanted = |subtotal: &Subtotal| subtotal.at.is_none_or(|at| times.contains(&at));
    Ok(subtotals.iter().any(is_wanted))
}

fn add_subtotals(survey: &mut Survey, stored: Vec<Stored>) -> Result<(), HistoryError> {
    let decoded: Vec<Result<Vec<Subtotal>, _>> = stored
        .par_iter()
        .with_min_len(MIN_LOGS_FOR_A_THREAD)
        .map(|stored| stored.blob.value())
        .collect();

    let count = decoded.iter().flatten().map(Vec::len).sum();
    survey.subtotals.reserve(count);
    survey.labels.reserve(stored.len());

    for (Stored { file, log, .. }, subtotals) in stored.into_iter().zip(decoded) {
        for subtotal in subtotals? {
            survey.subtotals.push(Subtotal { file, ..subtotal });
        }
        survey.add_label(file, log.facts.label);
    }
    Ok(())
}

fn add_accounts(
    visit: &Visit,
    survey: &mut Survey,
    stored: &[Stored],
    detail: Detail,
) -> Result<(), HistoryError> {
    if detail == Detail::Transcripts {
        let visited = stored
            .iter()
            .filter(|stored| is_visited(visit, &stored.log));
        let bytes = visited.map(|stored| stored.log.facts.label.bytes).sum();
        visit.files.watcher.expect(bytes);
    }

    for some in stored.chunks(ACCOUNTS_AT_A_TIME) {
        let surveyed: Vec<_> = some
            .par_iter()
            .with_max_len(1)
            .map(|stored| surveyed(visit, stored, detail))
            .collect();

        for (stored, surveyed) in some.iter().zip(surveyed) {
            survey.add_file(stored.file, surveyed?);
        }
    }
    Ok(())
}

fn surveyed(visit: &Visit, stored: &Stored, detail: Detail) -> Result<SurveyedFile, HistoryError> {
    let Stored { file, log, blob } = stored;

    // What the watcher finds is matched with the books by position, so both come from one reading.
    if detail == Detail::Transcripts && is_visited(visit, log) {
        let path = &log.facts.path;
        let mut fresh = visit
            .files
            .read(path, *file, Need::Everything, |transcript, _| {
                visit.files.watcher.visit(*file, path, transcript);
            });
        fresh.label.bytes = log.facts.label.bytes;
        if !fresh.was_refused() {
            return Ok(fresh);
        }
    }

    let account: Account = blob.decompressed()?;
    Ok(SurveyedFile {
        label: log.facts.label.clone(),
        account: account.priced(visit.files.catalog, *file),
        error: None,
    })
}

fn is_visited(visit: &Visit, log: &Log) -> bool {
    log.facts.exists() && visit.files.watcher.wants_to_visit(&log.facts.label)
}
