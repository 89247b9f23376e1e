//! The intervals hold the truth as often as they say, by a seeded simulation.

use counsel::analysis::statistics::{Interval, Sample};
use fastrand::Rng;

const TRIALS: usize = 2000;
const TASK_COUNTS: [usize; 4] = [5, 12, 30, 100];
const REPEATS: [usize; 3] = [1, 3, 10];

/// A kind of work: each of its tasks has one of these chances of passing, all equally likely.
type Work = &'static [f64];

const WORKS: [Work; 8] = [
    &[0.0, 1.0],
    &[0.0, 1.0, 1.0, 1.0, 1.0],
    &[0.5],
    &[0.85],
    &[0.1, 0.3, 0.5, 0.7, 0.9],
    &[0.0, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9],
    &[0.05, 0.05, 0.05, 0.95],
    &[0.6, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
];

/// The same tasks under two setups.
const MATCHUPS: [(Work, Work); 6] = [
    (&[0.5], &[0.5]),
    (&[0.0, 1.0, 1.0], &[1.0, 0.0, 1.0]),
    (&[0.0, 1.0, 1.0, 1.0], &[0.0, 0.0, 1.0, 1.0]),
    (&[0.2, 0.6, 0.9, 1.0], &[0.1, 0.3, 0.8, 1.0]),
    (
        &[1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
        &[0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
    ),
    (&[0.9], &[0.2]),
];

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn score(chance: f64, repeats: usize, random: &mut Rng) -> f64 {
    (0..repeats).filter(|_| random.f64() < chance).count() as f64 / repeats as f64
}

/// For each number of tasks and of repeats, the share of trials whose interval holds `truth`.
fn coverages(
    truth: f64,
    interval_of: fn(&Sample) -> Option<Interval>,
    draw: impl Fn(usize, &mut Rng) -> f64,
) -> Vec<f64> {
    let mut random = Rng::with_seed(1);
    let mut coverages = Vec::new();

    for tasks in TASK_COUNTS {
        for repeats in REPEATS {
            let mut covered = 0;
            for _ in 0..TRIALS {
                let mut sample = Sample::default();
                for _ in 0..tasks {
                    sample.add(draw(repeats, &mut random));
                }
                let interval = interval_of(&sample).unwrap();
                covered += usize::from((interval.low..=interval.high).contains(&truth));
            }
            coverages.push(covered as f64 / TRIALS as f64);
        }
    }
    coverages
}

/// Counts are whole numbers, so no interval can cover exactly 95% everywhere.
#[track_caller]
fn assert_covers(coverages: &[f64]) {
    let least = coverages.iter().copied().fold(1.0, f64::min);
    let summary = format!(
        "{} cases: mean {:.3}, least {least:.3}",
        coverages.len(),
        mean(coverages)
    );
    println!("{summary}");
    assert!(
        (0.95..0.99).contains(&mean(coverages)) && least >= 0.92,
        "{summary}"
    );
}

#[test]
fn the_interval_of_a_pass_rate_covers_the_true_rate() {
    let cases = WORKS.map(|work| {
        coverages(mean(work), Sample::pass_rate, |repeats, random| {
            score(work[random.usize(..work.len())], repeats, random)
        })
    });

    assert_covers(&cases.concat());
}

#[test]
fn the_interval_of_a_difference_covers_the_true_difference() {
    let cases = MATCHUPS.map(|(pair, rival)| {
        coverages(
            mean(pair) - mean(rival),
            Sample::difference,
            |repeats, random| {
                let task = random.usize(..pair.len());
                score(pair[task], repeats, random) - score(rival[task], repeats, random)
            },
        )
    });

    assert_covers(&cases.concat());
}

fn sample_of(scores: &[f64]) -> Sample {
    let mut sample = Sample::default();
    for &score in scores {
        sample.add(score);
    }
    sample
}

#[test]
fn repeats_narrow_an_interval_only_if_the_tasks_turn_out_alike() {
    let width = |scores: &[f64]| {
        let interval = sample_of(&scores.repeat(10)).pass_rate().unwrap();
        interval.high - interval.low
    };

    // Wilson's interval for 10 of 20 is from 0.2993 to 0.7007.
    assert!((width(&[0.0, 1.0]) - 0.4014).abs() < 0.0001);
    assert!(width(&[0.4, 0.6]) < 0.2);
}

#[test]
fn tasks_that_all_agree_prove_a_difference_from_the_sixth_on_as_in_a_sign_test() {
    let is_clear = |tasks| sample_of(&vec![1.0; tasks]).difference().unwrap().low > 0.0;

    assert_eq!([1, 5, 6].map(is_clear), [false, false, true]);
}
