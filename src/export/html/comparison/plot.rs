//! Cost against pass rate as inline SVG. Places are percentages, so its text keeps its size on a narrow page.

use crate::present::comparison::plot::{Plot, Point};
use crate::present::comparison::{letter, table};

/// Points that are closer than this share of an axis would have their letters on top of each other.
const NEAR: f64 = 0.04;
const LETTER_WIDTH: usize = 12;

fn x(share: f64) -> String {
    format!("{:.2}%", share * 100.0)
}

fn y(rate: f64) -> String {
    x(1.0 - rate)
}

/// From one `[x, rate]` to another.
fn line(class: &str, from: [f64; 2], to: [f64; 2]) -> String {
    let [x1, y1] = [x(from[0]), y(from[1])];
    let [x2, y2] = [x(to[0]), y(to[1])];
    format!("<line class=\"{class}\" x1=\"{x1}\" y1=\"{y1}\" x2=\"{x2}\" y2=\"{y2}\"/>")
}

pub fn figure(plot: &Plot) -> String {
    let title = plot.title();
    let mut svg = format!(
        "<figure><figcaption>The {title}. Bars are 95% ranges, and the dashed line is the frontier.</figcaption>\
         <svg role=\"img\" aria-label=\"{title}\">"
    );
    svg += &axes(plot);

    for (from, to) in plot.frontier() {
        svg += &line(
            "frontier good",
            [from.x, from.pass_rate.value],
            [to.x, to.pass_rate.value],
        );
    }
    for point in &plot.points {
        let class = format!("range {}", point.color);
        svg += &line(
            &class,
            [point.x, point.pass_rate.low],
            [point.x, point.pass_rate.high],
        );
    }
    for (index, point) in plot.points.iter().enumerate() {
        let is_near = |other: &&Point| {
            point.x - other.x < NEAR && (point.pass_rate.value - other.pass_rate.value).abs() < NEAR
        };
        svg += &mark(point, plot.points[..index].iter().filter(is_near).count());
    }
    svg + "</svg></figure>"
}

fn axes(plot: &Plot) -> String {
    let mut svg = String::new();
    for rate in [0.0, 0.25, 0.5, 0.75, 1.0] {
        svg += &line("rule faint", [0.0, rate], [1.0, rate]);
        svg += &format!(
            "<text class=\"muted\" x=\"-8\" y=\"{}\" dy=\"4\" text-anchor=\"end\">{}</text>",
            y(rate),
            table::rate(rate)
        );
    }
    for tick in &plot.ticks {
        svg += &line("rule faint", [tick.x, 0.0], [tick.x, 1.0]);
        svg += &format!(
            "<text class=\"muted\" x=\"{}\" y=\"100%\" dy=\"22\" text-anchor=\"middle\">{}</text>",
            x(tick.x),
            tick.label
        );
    }
    svg
}

/// A dot, solid on the frontier, with its letter after those of its `neighbours`.
fn mark(point: &Point, neighbours: usize) -> String {
    let [x, y] = [x(point.x), y(point.pass_rate.value)];
    let color = point.color;
    let best = if point.on_frontier { "best" } else { "" };
    let offset = 10 + neighbours * LETTER_WIDTH;

    format!(
        "<circle class=\"{color} {best}\" cx=\"{x}\" cy=\"{y}\" r=\"5\"/>\
         <text class=\"name {color}\" x=\"{x}\" y=\"{y}\" dx=\"{offset}\" dy=\"-6\">{}</text>",
        letter(point.setup)
    )
}
