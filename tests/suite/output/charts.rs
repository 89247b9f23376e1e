//! Bars and column charts are to scale, and can be read without colour.

use counsel::text::chart::{Bar, Column, ColumnChart, Fill, Part, Spacing};
use counsel::text::theme::{Background, ColorDepth, Theme};
use counsel::text::{Line, Table, ThemeColor};
use proptest::prelude::*;

fn cells(bar: &Bar, width: usize) -> String {
    bar.line(width).trimmed().text().to_owned()
}

#[test]
fn a_bar_is_to_scale_and_never_hides_a_small_share() {
    let bar = |share| cells(&Bar::solid(share, ThemeColor::Text), 4);

    assert_eq!(bar(0.0), "");
    assert_eq!(bar(0.0001), "▖");
    assert_eq!(bar(0.45), "▆▆");
    assert_eq!(bar(7.0), "▆▆▆▆");
    assert_eq!(bar(f64::NAN), "");
}

#[test]
fn the_parts_of_a_bar_differ_without_colour() {
    assert_eq!(cells(&Bar::split(0.6, 0.4), 10), "▆▆▆▆▆▆▓▓▓▓");
    assert_eq!(cells(&Bar::split(0.999, 0.001), 10), "▆▆▆▆▆▆▆▆▆▓");
    assert_eq!(cells(&Bar::split(0.001, 0.999), 10), "▆▓▓▓▓▓▓▓▓▓");
}

#[test]
fn a_pattern_gives_way_only_to_colours_that_are_sure_to_differ() {
    let has_pattern = |depth| {
        let theme = Theme::built_in("dark", Background::Dark).unwrap();
        let bar = Bar::split(0.5, 0.5).line(4);
        theme.at_depth(depth).paint(&bar).contains('▓')
    };

    assert!(has_pattern(ColorDepth::None));
    assert!(has_pattern(ColorDepth::Sixteen));
    assert!(!has_pattern(ColorDepth::Indexed));
    assert!(!has_pattern(ColorDepth::Full));
}

#[test]
fn a_table_lines_up_its_dollars_and_drops_its_bars_before_a_figure() {
    let rows = |width| {
        let mut table = Table::new(&["day", ">cost"]);
        for (day, cost, share) in [("Mon", "≥$12.50", 1.0), ("Tue", "$6.2500", 0.5)] {
            let cells = [day, cost].map(|text| Line::new(text, ThemeColor::Text));
            table.row_with_bar(cells, Bar::solid(share, ThemeColor::Text));
        }
        let lines = table.lines(width).into_iter().skip(1);
        Vec::from_iter(lines.map(|line| line.trimmed().text().to_owned()))
    };

    assert_eq!(rows(22), ["Mon  ≥$12.50    ▆▆▆▆▆▆", "Tue    $6.2500  ▆▆▆"]);
    assert_eq!(rows(21), ["Mon  ≥$12.50", "Tue    $6.2500"]);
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
        let split = cells(&Bar::split(executor, advisor), width);
        let whole = cells(&Bar::solid(executor + advisor, ThemeColor::Text), width);
        prop_assert_eq!(split.replace('▓', "▆"), whole);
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
