//! `compare --dry-run`: how many runs are to be made, and about what they will cost.

use anyhow::{Context, Result};
use serde_json::json;

use super::Arguments;
use crate::analysis::comparison::Design;
use crate::chat::resume::known_secrets;
use crate::cli::output::Output;
use crate::compare::{ASSUMED_OUTPUT, Basis, Estimate, Experiment, Store};
use crate::config::Resources;
use crate::cost::Amount;
use crate::present::{self, muted, plain};
use crate::text::{Line, Table, figures};

pub fn print(
    arguments: &Arguments,
    experiment: &Experiment,
    design: Design,
    resources: &Resources,
) -> Result<()> {
    let secrets = known_secrets(resources);
    let store = match &arguments.out {
        Some(folder) => Store::preview(folder, design, resources)
            .with_context(|| folder.display().to_string())?,
        None => Store::temporary(design, &resources.folders, secrets.clone())?,
    };
    let estimate = Estimate::of(experiment, &store.comparison, &resources.catalog);

    let mut out = Output::standard();
    if arguments.json {
        out.json(&secrets.mask_json(&to_json(&estimate, &store)))?;
    } else {
        out.lines(lines(&estimate, &store, experiment, out.prose_width()))?;
    }
    Ok(())
}

fn to_json(estimate: &Estimate, store: &Store) -> String {
    let design = &store.comparison.design;
    let dollars =
        |amount: Amount| (!amount.is_unknown()).then(|| amount.share_of(Amount::exact(1.into())));

    let mut setups = Vec::new();
    for (setup, part) in design.setups.iter().zip(&estimate.setups) {
        setups.push(
            json!({ "setup": setup.name, "runs": part.runs, "estimated_usd": dollars(part.cost) }),
        );
    }
    let all = json!({
        "tasks": design.tasks.len(),
        "runs": estimate.runs(),
        "runs_done": design.run_count() - estimate.runs(),
        "estimated_usd": dollars(estimate.total()),
        "estimated_judge_usd": dollars(estimate.judging),
        "complete": estimate.total().is_complete(),
        "setups": setups,
    });
    all.to_string()
}

fn lines(estimate: &Estimate, store: &Store, experiment: &Experiment, width: usize) -> Vec<Line> {
    let design = &store.comparison.design;
    let runs = figures::count(estimate.runs(), "run");
    let headline = match estimate.total() {
        total if total.is_unknown() => format!("{runs} to make, at a cost that is unknown."),
        total if total.is_complete() => format!("{runs} to make, for an estimated {total}."),
        total => {
            format!("{runs} to make, for an estimated {total} and what the unpriced models cost.")
        }
    };

    let mut table = Table::new(&["setup", ">runs", ">estimate", "from"]);
    for (setup, part) in design.setups.iter().zip(&estimate.setups) {
        let basis = match part.basis {
            Basis::EarlierRuns(count) => figures::count(count, "earlier run"),
            Basis::Assumptions => "assumptions".to_owned(),
        };
        table.row(row(&setup.name, part.runs, part.cost, &basis));
    }
    if let Some(judge) = &design.judge {
        let name = format!("judging by {judge}");
        table.row(row(
            &name,
            estimate.judged_runs,
            estimate.judging,
            "assumptions",
        ));
    }

    let mut lines = present::strong(&headline).wrapped(width);
    lines.extend(table.lines(width));
    for note in notes(estimate, store, experiment) {
        lines.extend(present::note(note, width));
    }
    lines
}

fn row(name: &str, runs: usize, cost: Amount, basis: &str) -> [Line; 4] {
    let runs = figures::grouped(runs as u64);
    [
        plain(name),
        plain(runs),
        plain(cost.to_string()),
        muted(basis),
    ]
}

fn notes(estimate: &Estimate, store: &Store, experiment: &Experiment) -> Vec<String> {
    let mut notes = Vec::new();
    let done = store.comparison.design.run_count() - estimate.runs();
    if done > 0 {
        notes.push(format!("Done already: {}.", figures::count(done, "run")));
    }

    if estimate
        .setups
        .iter()
        .any(|setup| setup.basis == Basis::Assumptions)
    {
        notes.push(format!(
            "The assumptions are one request to a run, {} tokens of output, and one consultation for a pair. \
             Tools and long thinking can cost many times that; a few runs in the same --out give a better estimate.",
            figures::grouped(ASSUMED_OUTPUT)
        ));
    }

    if let Some(budget) = experiment.base.budget
        && (store.budget_used() + estimate.total()).usd > budget
        && estimate.runs() > 0
    {
        notes.push(format!(
            "The budget of ${budget} is likely to run out first."
        ));
    }
    notes.push("Nothing was sent.".to_owned());
    notes
}
