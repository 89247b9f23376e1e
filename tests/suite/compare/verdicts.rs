//! From the results of runs to the frontier and the verdicts.

use counsel::analysis::comparison::{
    Comparison, Design, Findings, Grading, Ruling, RunId, RunRecord, SetupLabel, Status, TaskLabel,
};
use counsel::cost::Amount;
use counsel::present::comparison::{Report, verdict};

use crate::support::assert_has;

/// A setup's name, the cost of each run, and a character for each task: 1 passed, 0 failed, ! had an error.
type Row<'a> = (&'a str, &'a str, &'a str);

/// The rows' tasks, `times` over. A pair consults unless its name ends in `@low`.
fn compared(rows: &[Row], times: usize) -> Comparison {
    let setup = |&(name, ..): &Row| {
        let models = name.split('@').next().unwrap();
        SetupLabel {
            key: String::new(),
            name: name.to_owned(),
            executor: models.split('+').next().unwrap().to_owned(),
            advisor: models.split('+').nth(1).map(String::from),
        }
    };
    let task = TaskLabel {
        key: String::new(),
        name: String::new(),
        grading: Grading::Rule,
    };
    let mut comparison = Comparison::new(Design {
        setups: rows.iter().map(setup).collect(),
        tasks: vec![task; rows[0].2.len() * times],
        repeats: 1,
        judge: None,
    });

    for run in comparison.design.listed() {
        let (name, cost, marks) = rows[run.setup];
        let mut record = RunRecord {
            advisor_calls: (name.contains('+') && !name.ends_with("@low")).into(),
            status: match marks.as_bytes()[run.task % marks.len()] {
                b'1' => Status::Passed,
                b'0' => Status::Failed,
                _ => Status::Error,
            },
            ..RunRecord::default()
        };
        record.work.cost = cost.parse().map_or(Amount::UNKNOWN, Amount::exact);
        comparison.set(run, record.figures());
    }
    comparison
}

fn ruling(rows: &[Row], times: usize) -> Ruling {
    Findings::of(&compared(rows, times)).verdicts[0].ruling
}

fn words(rows: &[Row], times: usize) -> String {
    let comparison = &compared(rows, times);
    let findings = &Findings::of(comparison);
    let report = Report {
        comparison,
        findings,
    };
    let first = &findings.verdicts[0];
    format!(
        "{} {}",
        verdict::headline(report, first),
        verdict::reasons(report, first)
    )
}

#[test]
fn a_pair_pays_if_it_solves_more_than_its_executor_and_is_cheaper_than_its_advisor() {
    let rows = [
        ("small", "1", "1000"),
        ("small+big", "2", "1110"),
        ("big", "5", "1110"),
    ];

    assert_eq!(
        words(&rows, 10),
        "small+big pays. It scored 50 points above small at 2.0× the cost, which is ~$2.0000 for each extra task solved. \
         It solved as much as big at 0.40× the cost."
    );
    assert_eq!(ruling(&rows, 1), Ruling::TooFewTasks);
}

#[test]
fn a_pair_does_not_pay_if_any_effort_of_either_model_does_as_well_for_less() {
    let pair = ("small+big", "3", "1110");
    for rival in [
        ("small@high", "2", "1110"),
        ("big@low", "2", "1111"),
        ("third", "2", "1111"),
    ] {
        assert_eq!(
            ruling(&[("small", "1", "1000"), pair, rival], 10),
            Ruling::DoesNotPay
        );
    }

    // It is cheaper for a run, and costlier for each task that it solves.
    assert_eq!(
        ruling(&[("small+big", "4", "1000"), ("big", "5", "1111")], 10),
        Ruling::DoesNotPay
    );
}

#[test]
fn the_number_of_tasks_that_is_asked_for_is_enough_and_not_far_more() {
    for pair in ["11110", "11100", "11000"] {
        let rows = [("small", "1", "11100"), ("small+big", "3", pair)];
        let needed = Findings::of(&compared(&rows, 1)).verdicts[0]
            .tasks_needed
            .unwrap();

        assert_ne!(ruling(&rows, needed.div_ceil(5)), Ruling::TooFewTasks);
        assert_eq!(ruling(&rows, needed / 10), Ruling::TooFewTasks);
    }
}

#[test]
fn a_pair_that_hardly_consulted_is_never_said_to_pay() {
    let text = words(
        &[("small", "1", "1000"), ("small+big@low", "2", "1111")],
        10,
    );

    assert_has(&text, "wins, but it hardly consulted.");
    assert_has(&text, "(0 of 40 runs)");
    assert_has(&text, "add --setup big.");
}

#[test]
fn there_is_no_verdict_without_a_cost_or_a_rival() {
    let pair = ("small+big", "2", "1111");

    assert_eq!(
        ruling(&[("small", "?", "1000"), pair], 10),
        Ruling::CostUnknown
    );
    assert_eq!(
        ruling(&[("other", "1", "1000"), pair], 10),
        Ruling::NothingToCompare
    );
    assert_eq!(
        ruling(&[("small", "1", "1000"), pair, ("big", "1", "!!!!")], 10),
        Ruling::TooFewTasks
    );
}

#[test]
fn errors_on_the_hard_tasks_make_no_setup_look_better() {
    let rows = [
        ("small", "1", "1100"),
        ("small+big", "2", "11!!"),
        ("unpriced", "?", "1111"),
    ];

    let findings = Findings::of(&compared(&rows, 20));

    let frontier = Vec::from_iter(findings.summaries.iter().map(|summary| summary.on_frontier));
    assert_eq!(frontier, [Some(true), Some(false), None]);
    assert_eq!(findings.verdicts[0].matchups[0].gain.value, 0.0);
    assert_eq!(findings.verdicts[0].ruling, Ruling::DoesNotPay);
}

#[test]
fn one_cost_that_is_a_lower_bound_makes_the_ratio_an_estimate_and_keeps_the_verdict() {
    let mut comparison = compared(&[("small", "1", "1000"), ("small+big", "2", "1111")], 10);
    let mut figures = *comparison.get(RunId::default()).unwrap();
    figures.cost += Amount::UNKNOWN;
    comparison.set(RunId::default(), figures);

    let findings = Findings::of(&comparison);

    assert_eq!(findings.verdicts[0].ruling, Ruling::Pays);
    assert!(!findings.verdicts[0].matchups[0].is_exact);
}
