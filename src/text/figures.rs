//! Numbers, durations and times, the same everywhere.

use std::time::Duration;

use jiff::tz::TimeZone;

use crate::timestamp::Timestamp;

/// What most sums of dollars have after the point. Large ones have fewer.
const DOLLAR_PLACES: usize = 4;

/// At most four characters: `135`, `2.5k`, `311k`, `1M`.
pub fn tokens(count: u64) -> String {
    let in_units_of = |unit: f64| two_or_three_digits(count as f64 / unit);
    match count {
        0..1000 => count.to_string(),
        1000..999_500 => format!("{}k", in_units_of(1e3)),
        999_500..999_500_000 => format!("{}M", in_units_of(1e6).trim_end_matches(".0")),
        _ => format!("{}G", in_units_of(1e9).trim_end_matches(".0")),
    }
}

fn two_or_three_digits(value: f64) -> String {
    if value < 9.95 {
        format!("{value:.1}")
    } else {
        format!("{value:.0}")
    }
}

/// Every digit: `1,234,567`.
pub fn grouped(count: u64) -> String {
    let digits = count.to_string();

    let mut text = String::new();
    for (index, digit) in digits.char_indices() {
        let digits_left = digits.len() - index;
        if index > 0 && digits_left.is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// A size: `512 B`, `48 KB`, `1.2 MB`.
pub fn bytes(count: usize) -> String {
    match count {
        0..1000 => format!("{count} B"),
        1000..999_500 => format!("{:.0} KB", count as f64 / 1e3),
        _ => format!("{:.1} MB", count as f64 / 1e6),
    }
}

/// A time taken: `80 ms`, `4.2 s`, `1 min 20 s`, `2 h 5 min`.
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

/// A number with its noun: `1 turn`, `1,200 turns`.
pub fn count(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(0);
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", grouped(count))
}

/// A share from 0 to 1, in whole percent.
pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

/// The places after the point of a sum of dollars, such as `≥$4.6915`. `None` for other text.
pub fn dollar_places(text: &str) -> Option<usize> {
    let (_, places) = text.split_once('$')?.1.split_once('.')?;
    Some(places.len())
}

/// A sum of dollars for a right-aligned column, with its point under that of a sum of four places.
pub fn point_aligned(dollars: impl ToString) -> String {
    let text = dollars.to_string();
    let missing = dollar_places(&text).map_or(0, |places| DOLLAR_PLACES.saturating_sub(places));
    text + &" ".repeat(missing)
}

/// A time in the user's zone. `format` is as for `strftime`.
pub fn local_time(at: Timestamp, format: &str) -> String {
    let local = at.timestamp().to_zoned_datetime(TimeZone::system());
    local.strftime(format).to_string()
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
    }

    #[test]
    fn digits_are_grouped_in_threes() {
        assert_eq!(
            [0, 999, 1_000, 123_456, 1_234_567].map(grouped),
            ["0", "999", "1,000", "123,456", "1,234,567"]
        );
    }
}
