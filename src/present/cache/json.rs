//! A cache report as JSON.

use serde::Serialize;

use super::words;
use crate::analysis::cache::{Break, CacheReport, CauseTotal, Comparison, Difference, ListedMiss};
use crate::cost::{Amount, FileNumber, Usd};
use crate::json;

#[derive(Serialize)]
struct ReportJson<'a> {
    lost_usd: Option<Usd>,
    complete: bool,
    causes: Vec<CauseJson>,
    misses: Vec<MissJson<'a>>,
    one_hour_cache: LifetimesJson,
}

#[derive(Serialize)]
struct CauseJson {
    cause: String,
    likely: bool,
    misses: usize,
    tokens: u64,
    lost_usd: Option<Usd>,
    remedy: &'static str,
}

#[derive(Serialize)]
struct MissJson<'a> {
    path: String,
    line: u32,
    time: Option<jiff::Timestamp>,
    by_advisor: bool,
    cause: String,
    likely: bool,
    reason: String,
    tokens: u64,
    lost_usd: Option<Usd>,
    broke_at: Option<&'static str>,
    broke_at_line: Option<u32>,
    difference: Option<&'a Difference>,
}

#[derive(Serialize)]
struct LifetimesJson {
    where_five_minutes_were_used: ComparisonJson,
    where_one_hour_was_used: ComparisonJson,
}

#[derive(Serialize)]
struct ComparisonJson {
    requests: u32,
    pauses: u32,
    saved_usd: Usd,
    premium_usd: Usd,
    net_saving_usd: Usd,
}

pub fn to_json(report: &CacheReport, path_of: &dyn Fn(FileNumber) -> String) -> String {
    let misses = report
        .misses
        .iter()
        .map(|listed| miss_json(listed, path_of(listed.file)));

    json::encode(&ReportJson {
        lost_usd: if_known(report.lost),
        complete: report.is_complete,
        causes: report.causes.iter().map(cause_json).collect(),
        misses: misses.collect(),
        one_hour_cache: LifetimesJson {
            where_five_minutes_were_used: comparison_json(report.other_lifetime.on_five_minutes),
            where_one_hour_was_used: comparison_json(report.other_lifetime.on_one_hour),
        },
    })
}

fn if_known(amount: Amount) -> Option<Usd> {
    (!amount.is_unknown()).then_some(Usd(amount.usd))
}

fn cause_json(total: &CauseTotal) -> CauseJson {
    CauseJson {
        cause: total.cause.to_string(),
        likely: total.cause.is_only_likely(),
        misses: total.misses,
        tokens: total.tokens,
        lost_usd: if_known(total.lost),
        remedy: words::remedy(total.cause),
    }
}

fn miss_json(listed: &ListedMiss, path: String) -> MissJson<'_> {
    let miss = &listed.miss;
    let broke_at = miss.explanation.broke_at;

    MissJson {
        path,
        line: listed.line,
        time: listed.at.map(|at| at.timestamp()),
        by_advisor: miss.by_advisor,
        cause: miss.cause().to_string(),
        likely: miss.cause().is_only_likely(),
        reason: words::explanation(&miss.explanation),
        tokens: miss.tokens,
        lost_usd: if_known(miss.lost),
        broke_at: broke_at.map(|place| match place {
            Break::Start => "start",
            Break::Preamble { .. } => "preamble",
            Break::Message { .. } => "message",
        }),
        broke_at_line: match broke_at {
            Some(Break::Message {
                line: line @ 1.., ..
            }) => Some(line),
            _ => None,
        },
        difference: miss.explanation.reason.difference(),
    }
}

fn comparison_json(comparison: Comparison) -> ComparisonJson {
    ComparisonJson {
        requests: comparison.requests,
        pauses: comparison.pauses,
        saved_usd: Usd(comparison.saved_usd),
        premium_usd: Usd(comparison.premium_usd),
        net_saving_usd: Usd(comparison.net_saving_usd()),
    }
}
