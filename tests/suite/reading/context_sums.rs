//! Whatever the transcript, the parts of the context add up to its bill.

use counsel::analysis::context::{Part, PartKind};
use counsel::transcript::{Loader, Transcript};
use proptest::prelude::*;
use rust_decimal::Decimal;
use serde_json::Value;

use super::context::{assert_adds_up, report_on, usd};
use super::robustness::mangled_transcript;
use super::samples::every_format;
use super::sized_log::SizedLog;
use crate::support::{read, seeded};

#[test]
fn every_format_adds_up() {
    for (format, text) in every_format() {
        let report = report_on(&read(&text));

        assert_adds_up(&report);
        let advisor: Decimal = report.parts.iter().map(|part| part.costs.advisor).sum();
        assert_eq!(advisor, usd("0.015"), "{format}");
    }
}

#[derive(Clone, Debug)]
enum Step {
    Turn,
    Read(u64),
    Consult,
    Compact,
    Miss(u64),
    /// The client takes this much out, or puts it in, and says nothing.
    Drift(i64),
    LoseFinalUsage,
    Rewind,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        Just(Step::Turn),
        (1..30_000_u64).prop_map(Step::Read),
        Just(Step::Consult),
        Just(Step::Compact),
        (0..40_000_u64).prop_map(Step::Miss),
        (-30_000..30_000_i64).prop_map(Step::Drift),
        Just(Step::LoseFinalUsage),
        Just(Step::Rewind),
    ]
}

fn log_of(steps: &[Step]) -> SizedLog {
    let trunk = SizedLog::new().turn();
    let mut log = trunk.clone().prompt();

    for (number, step) in steps.iter().enumerate() {
        let id = format!("call{number}");
        log = match *step {
            Step::Turn => log.answer().prompt(),
            Step::Read(tokens) => log.read(&id, tokens),
            Step::Consult => log.consult(&id).prompt(),
            Step::Compact => log.compact(1000),
            Step::Miss(read) => log.reading_only(read),
            Step::Drift(change) => {
                log.context = log.context.saturating_add_signed(change).max(1);
                log
            }
            Step::LoseFinalUsage => log
                .answer()
                .with("/message/stop_reason", Value::Null)
                .prompt(),
            Step::Rewind => log.rewind_to(&trunk),
        };
    }
    log.answer()
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn the_parts_sum_to_the_bill_and_none_is_negative(steps in prop::collection::vec(step(), 0..25)) {
        let report = report_on(&read(&log_of(&steps).text()));
        assert_adds_up(&report);

        // Only a leftover that no iteration accounts for lacks a name.
        let is_leftover = |part: &Part| part.kind == PartKind::Unexplained && part.subject.text.is_empty();
        prop_assert!(!report.parts.iter().any(is_leftover));
    }

    #[test]
    fn a_mangled_transcript_adds_up_too(text in mangled_transcript()) {
        if let Ok(transcript) = Transcript::read_all(&mut Loader::of_text(text).unwrap()) {
            assert_adds_up(&report_on(&transcript));
        }
    }
}
