//! Numbers, durations and bars, the same everywhere.

use std::time::Duration;

use super::{Line, ThemeColor};
use crate::model::Timestamp;

/// At most four characters: `135`, `2.5k`, `311k`, `1M`.
pub fn tokens(count: u64) -> String {
    let (unit, suffix) = match count {
        0..1000 => return count.to_string(),
        1000..999_500 => (1e3, "k"),
        999_500..999_500_000 => (1e6, "M"),
        _ => (1e9, "G"),
    };
    let value = count as f64 / unit;
    let digits = if value < 9.95 {
        format!("{value:.1}")
    } else {
        format!("{value:.0}")
    };
    format!(
        "{}{suffix}",
        if suffix == "k" {
            &digits
        } else {
            digits.trim_end_matches(".0")
        }
    )
}

pub fn grouped(count: u64) -> String {
    let digits = count.to_string();
    let groups = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(|group| String::from_utf8_lossy(group));
    groups.collect::<Vec<_>>().join(",")
}

pub fn bytes(count: usize) -> String {
    match count {
        0..1000 => format!("{count} B"),
        1000..999_500 => format!("{:.0} KB", count as f64 / 1e3),
        _ => format!("{:.1} MB", count as f64 / 1e6),
    }
}

pub fn duration(span: Duration) -> String {
    match span.as_secs() {
        0 if span.as_millis() < 100 => format!("{} ms", span.as_millis()),
        0..60 => format!("{:.1} s", span.as_secs_f32()),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

/// A running timer, which changes once a second.
pub fn clock(span: Duration) -> String {
    match span.as_secs() {
        seconds @ 0..60 => format!("{seconds} s"),
        _ => duration(span),
    }
}

pub fn count(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(0);
    format!(
        "{} {noun}{}",
        grouped(count),
        if count == 1 { "" } else { "s" }
    )
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

pub fn local_time(at: Timestamp, format: &str) -> String {
    at.timestamp()
        .to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime(format)
        .to_string()
}

/// A bar of the executor's and the advisor's shares of `width`. They differ in shape as well as colour.
pub fn bar(executor: f64, advisor: f64, width: usize) -> Line {
    let cells =
        |share: f64| ((share * width as f64).round() as usize).max(usize::from(share > 0.0));
    let executor = cells(executor).min(width.saturating_sub(usize::from(advisor > 0.0)));
    Line::new("■".repeat(executor), ThemeColor::Executor).and(
        "◆".repeat(cells(advisor).min(width - executor)),
        ThemeColor::Advisor,
    )
}

pub fn sparkline(values: &[f64]) -> String {
    let most = values.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    values
        .iter()
        .map(|value| {
            ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][((value / most * 7.0).round() as usize).min(7)]
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_stay_short() {
        assert_eq!(
            [135, 2543, 9_960, 311_423, 999_700, 1_000_000, 1_250_000].map(tokens),
            ["135", "2.5k", "10k", "311k", "1M", "1M", "1.2M"]
        );
        assert_eq!(grouped(1_234_567), "1,234,567");
    }
}
