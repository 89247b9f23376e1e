//! Whether a pair pays, in plain words.

use super::{Report, table};
use crate::analysis::comparison::{Matchup, Ruling, Standing, Verdict};
use crate::present::{muted, plain};
use crate::text::{Line, Table, ThemeColor, figures};

/// The columns of [`cells`]. Those with `>` hold figures.
pub const HEADINGS: [&str; 6] = ["against", ">points", ">95% range", ">cost", ">won–lost", ""];
const INDENT: usize = 2;

pub fn color(ruling: Ruling) -> ThemeColor {
    match ruling {
        Ruling::Pays => ThemeColor::Good,
        Ruling::DoesNotPay => ThemeColor::Error,
        Ruling::TooFewTasks
        | Ruling::CostUnknown
        | Ruling::HardlyConsulted
        | Ruling::NothingToCompare => ThemeColor::Warning,
    }
}

/// The ruling in a few words.
pub fn headline(report: Report, verdict: &Verdict) -> String {
    let pair = report.name(verdict.pair);
    match (verdict.ruling, verdict.tasks_needed) {
        (Ruling::Pays, _) if verdict.untried.is_empty() => format!("{pair} pays."),
        (Ruling::Pays, _) => format!("{pair} pays against what was tried."),
        (Ruling::DoesNotPay, _) => format!("{pair} does not pay."),
        (Ruling::TooFewTasks, Some(needed)) => {
            let needed = figures::grouped(needed as u64);
            format!("{pair}: too few tasks to tell; about {needed} are needed.")
        }
        (Ruling::TooFewTasks, None) => format!("{pair}: too few tasks to tell."),
        (Ruling::CostUnknown, _) => format!("{pair}: no verdict, because a cost is unknown."),
        (Ruling::HardlyConsulted, _) => format!("{pair} wins, but it hardly consulted."),
        (Ruling::NothingToCompare, _) => format!("{pair} has nothing to be set against."),
    }
}

/// The grounds of the ruling, and what to do next.
pub fn reasons(report: Report, verdict: &Verdict) -> String {
    let mut sentences = Vec::from_iter(main_reason(report, verdict));

    let summary = &report.findings.summaries[verdict.pair];
    if verdict.hardly_consulted {
        sentences.push(format!(
            "It hardly consulted ({} of {}), so this is mostly its executor alone; more effort or `--guidance coding` may make it ask.",
            summary.consulted,
            figures::count(summary.runs, "run")
        ));
    }
    if !verdict.untried.is_empty() && verdict.ruling != Ruling::DoesNotPay {
        let flags = verdict
            .untried
            .iter()
            .map(|model| format!("--setup {model}"));
        let flags = Vec::from_iter(flags).join(" ");
        sentences.push(format!(
            "It must beat each of its models alone: add {flags}."
        ));
    }
    sentences.join(" ")
}

fn main_reason(report: Report, verdict: &Verdict) -> Option<String> {
    let standing = match verdict.ruling {
        Ruling::Pays | Ruling::HardlyConsulted => Standing::Wins,
        Ruling::DoesNotPay => Standing::Loses,
        Ruling::TooFewTasks => Standing::TooFewTasks,
        Ruling::CostUnknown => {
            return Some("A model has no price, or much usage never arrived.".to_owned());
        }
        Ruling::NothingToCompare => return None,
    };

    let mut deciding: Vec<_> = verdict.matchups.iter().collect();
    deciding.retain(|matchup| matchup.standing == standing);
    deciding.sort_by(|one, other| one.gain.value.total_cmp(&other.gain.value));
    let strongest_rival = deciding.first()?;
    let weakest_rival = deciding.last()?;

    let mut sentences = vec![describe(report, strongest_rival)];
    let best_case = (strongest_rival.gain.high * 100.0).ceil() as i64;
    match standing {
        Standing::Wins if deciding.len() > 1 => {
            sentences.insert(0, describe(report, weakest_rival))
        }
        Standing::Loses if best_case > 0 => {
            let points = figures::count(best_case, "point");
            sentences.push(format!(
                "At best it is {points} better, which is too little for that."
            ));
        }
        Standing::TooFewTasks => sentences.push("More tasks could change that.".to_owned()),
        Standing::Wins | Standing::Loses | Standing::CostUnknown => {}
    }
    Some(sentences.join(" "))
}

fn describe(report: Report, matchup: &Matchup) -> String {
    let rival = report.name(matchup.rival);
    let size = (matchup.gain.value.abs() * 100.0).round() as u64;
    let points = figures::count(size, "point");

    let mut sentence = match size {
        0 => format!("It solved as much as {rival}"),
        _ if matchup.gain.value > 0.0 => format!("It scored {points} above {rival}"),
        _ => format!("It scored {points} below {rival}"),
    };
    if let Some(multiple) = multiple(matchup) {
        sentence += &format!(" at {multiple} the cost");
    }
    if let Some(each) = matchup.cost_per_extra_pass {
        sentence += &format!(", which is {each} for each extra task solved");
    }
    sentence + "."
}

/// The pair's cost as a multiple of its rival's.
fn multiple(matchup: &Matchup) -> Option<String> {
    let ratio = matchup.cost_ratio?;
    let about = if matchup.is_exact { "" } else { "~" };
    let places = match ratio {
        ..2.0 => 2,
        ..10.0 => 1,
        _ => 0,
    };
    Some(format!("{about}{ratio:.places$}×"))
}

fn signed(points: f64) -> String {
    if points == 0.0 {
        return "0".to_owned();
    }
    format!("{points:+}")
}

/// One matchup, under [`HEADINGS`].
pub fn cells(report: Report, matchup: &Matchup) -> [Line; 6] {
    let gain = matchup.gain;
    let low = signed((gain.low * 100.0).floor());
    let high = signed((gain.high * 100.0).ceil());
    let standing = match matchup.standing {
        Standing::Wins => Line::new("pair wins", ThemeColor::Good),
        Standing::Loses => Line::new("pair loses", ThemeColor::Error),
        Standing::TooFewTasks | Standing::CostUnknown => {
            Line::new("unsettled", ThemeColor::Warning)
        }
    };

    [
        table::label(report, matchup.rival),
        plain(signed((gain.value * 100.0).round())),
        muted(format!("{low} to {high}")),
        plain(multiple(matchup).as_deref().unwrap_or("–")),
        plain(format!(
            "{}–{} of {}",
            matchup.ahead, matchup.behind, matchup.tasks
        )),
        standing,
    ]
}

/// The ruling, with its [`grounds`] beneath it.
pub fn lines(report: Report, verdict: &Verdict, width: usize) -> Vec<Line> {
    let style = color(verdict.ruling).bold();
    let mut lines = Line::new(headline(report, verdict), style).wrapped(width);

    for line in grounds(report, verdict, width.saturating_sub(INDENT).max(1)) {
        lines.push(Line::spaces(INDENT).then(&line));
    }
    lines
}

/// The reasons, and a row for each matchup.
pub fn grounds(report: Report, verdict: &Verdict, width: usize) -> Vec<Line> {
    let mut lines = plain(reasons(report, verdict)).wrapped(width);
    lines.retain(|line| !line.is_empty());

    if !verdict.matchups.is_empty() {
        let mut table = Table::new(&HEADINGS);
        for matchup in &verdict.matchups {
            table.row(cells(report, matchup));
        }
        lines.extend(table.lines(width));
    }
    lines
}
