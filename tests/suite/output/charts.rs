//! Bars and column charts are to scale, and can be read without colour.

use counsel::text::chart::{self, Column, ColumnChart, Fill, Part, Spacing};
use counsel::text::{Line, ThemeColor};
use proptest::prelude::*;

#[test]
fn a_bar_ends_on_an_eighth_of_a_cell() {
    let bar = |share| chart::solid_bar(share, ThemeColor::Text, 4);

    assert_eq!(bar(0.0).text(), "");
    assert_eq!(bar(0.0001).text(), "▏");
    assert_eq!(bar(0.375).text(), "█▌");
    assert_eq!(bar(7.0).text(), "████");
    assert_eq!(bar(f64::NAN).text(), "");
}

#[test]
fn the_parts_of_a_bar_differ_without_colour() {
    assert_eq!(chart::split_bar(0.6, 0.4, 10).text(), "██████▓▓▓▓");
    assert_eq!(chart::split_bar(0.3, 0.25, 10).text(), "███▓▓▌");
    assert_eq!(chart::split_bar(0.999, 0.001, 10).text(), "█████████▓");
    assert_eq!(chart::split_bar(0.001, 0.999, 10).text(), "█▓▓▓▓▓▓▓▓▓");
}

fn column(executor: f64, advisor: f64, label: &str) -> Column {
    let part = |size, fill| Part { size, fill };
    Column {
        parts: vec![part(executor, Fill::EXECUTOR), part(advisor, Fill::ADVISOR)],
        mark: None,
        label: label.into(),
    }
}

fn chart_of(columns: Vec<Column>, width: usize) -> ColumnChart {
    ColumnChart {
        columns,
        spacing: Spacing::Apart,
        max_column_width: 4,
        height: 3,
        width,
        figure: |value| format!("${value}"),
    }
}

#[test]
fn columns_are_stacked_and_labels_never_collide() {
    let mut columns = vec![
        column(2.0, 1.0, "Mon"),
        column(0.0, 0.0, "Tue"),
        column(1.5, 0.0, "Wed"),
        column(0.001, 0.0, "Thu"),
    ];
    columns[2].mark = Some(Line::new("▲", ThemeColor::Accent));
    let chart = chart_of(columns, 40);

    let lines: Vec<_> = chart.lines().iter().map(Line::trimmed).collect();
    let rows: Vec<_> = lines.iter().map(Line::text).collect();
    let expected = [
        "  $3 ┤ ▓▓▓",
        "     │ ███     ▄▄▄",
        "     │ ███     ███ ▁▁▁",
        "   0 └──────────▲─────",
        "       Mon     Wed",
    ];
    assert_eq!(rows, expected);

    let clicked = [5, 6, 16, 21, 22].map(|x| chart.column_at(x));
    assert_eq!(clicked, [None, Some(0), Some(2), Some(3), None]);
}

proptest! {
    #[test]
    fn a_bar_is_as_long_as_its_parts_together(executor in 0.0..0.5, advisor in 0.0..0.5, width in 0..40_usize) {
        let split = chart::split_bar(executor, advisor, width);
        let whole = chart::solid_bar(executor + advisor, ThemeColor::Text, width);
        prop_assert_eq!(split.text().replace('▓', "█"), whole.text());
    }

    #[test]
    fn a_chart_keeps_to_its_width(sizes in prop::collection::vec(0..9_u8, 0..90), width in 8..80_usize) {
        let columns = sizes.iter().map(|&size| column(size.into(), 1.0, "label"));
        let mut chart = chart_of(columns.collect(), width);
        chart.figure = |value| format!("{value:.0}");

        for line in chart.lines() {
            prop_assert!(line.width() <= width);
        }
    }
}
