//! Where the money went: the context over time and the cache misses, as inline SVG.

use strum::VariantArray;

use super::sections::escaped;
use crate::analysis::cache::CacheReport;
use crate::analysis::context::{Category, ContextReport, Grouping, Groups, Subjects};
use crate::cost::{Amount, Books};
use crate::export::Export;
use crate::present::cache::{cause_name, count_of_misses, lifetime_verdicts};
use crate::present::context::{self, Column, Mark, category_color, category_name, group_name};
use crate::text::{ThemeColor, figures};

const MAX_COLUMNS: usize = 240;
const MAX_PARTS: usize = 10;

/// Empty for a transcript of less than two requests, which has no course to show.
pub fn section(export: &Export) -> String {
    let books = &Books::of(export.catalog, &export.transcript.conversation);
    let report = ContextReport::of(
        export.catalog,
        export.transcript,
        books,
        export.leaf,
        Subjects::OfCostliest(MAX_PARTS),
    );
    if report.samples.len() < 2 {
        return String::new();
    }

    let project = export.transcript.conversation.facts.project.as_deref();
    let misses = CacheReport::of_transcript(export.catalog, export.transcript, books);
    format!(
        "<details class=\"money\" open><summary><b>{}</b> {}</summary>{}{}{}{}</details>\n",
        escaped(&context::headline(&report)),
        escaped(&context::facts(&report)),
        chart(&report),
        legend(&report),
        costliest_parts(&report, project),
        cache_causes(&misses)
    )
}

/// Places are percentages, and only the areas are stretched, so that text keeps its size on a narrow page.
fn chart(report: &ContextReport) -> String {
    let columns = context::columns(&report.samples, MAX_COLUMNS);
    let count = columns.len();
    let mut svg = format!(
        "<svg role=\"img\" aria-label=\"The context over time\">\
         <svg viewBox=\"0 0 {count} 100\" preserveAspectRatio=\"none\">"
    );

    // Each area reaches down to the axis, so the top of the stack is drawn first.
    for (index, &category) in Category::VARIANTS.iter().enumerate().rev() {
        if columns.iter().any(|column| column.by_category[index] > 0) {
            svg.push_str(&area(&columns, category, report.peak()));
        }
    }
    svg.push_str("</svg>");

    for (y, tokens) in [("10", report.peak()), ("100%", 0)] {
        let figure = figures::tokens(tokens);
        svg += &format!(
            "<text class=\"muted\" x=\"-6\" y=\"{y}\" text-anchor=\"end\">{figure}</text>"
        );
    }

    for (index, column) in columns.iter().enumerate() {
        if let Some(mark) = Mark::of(column) {
            let middle = (index as f64 + 0.5) / count as f64 * 100.0;
            svg += &format!(
                "<text class=\"{}\" x=\"{middle:.1}%\" y=\"100%\" dy=\"16\" text-anchor=\"middle\">{}</text>",
                mark.color(),
                mark.glyph()
            );
        }
    }
    svg + "</svg>"
}

/// The steps that the stack makes up to the top of one category.
fn area(columns: &[Column], category: Category, peak: u64) -> String {
    let mut path = String::from("M0 100");
    for (index, column) in columns.iter().enumerate() {
        let tokens: u64 = column.by_category[..=category as usize].iter().sum();
        let top = 100.0 - tokens as f64 / peak.max(1) as f64 * 100.0;
        path.push_str(&format!("V{top:.1}H{}", index + 1));
    }

    format!(
        "<path class=\"{}\" d=\"{path}V100Z\"><title>{}</title></path>",
        category_color(category),
        category_name(category)
    )
}

fn legend(report: &ContextReport) -> String {
    let mut html = String::from("<p class=\"facts legend\">");

    for item in context::legend(report).iter().rev() {
        let text = format!(
            "{} {}",
            category_name(item.category),
            figures::percent(item.share)
        );
        html.push_str(&legend_item(category_color(item.category), "■", &text));
    }
    for &mark in Mark::VARIANTS {
        if report.samples.iter().any(|sample| mark.applies_to(sample)) {
            html.push_str(&legend_item(mark.color(), mark.glyph(), mark.name()));
        }
    }
    html + "</p>"
}

fn legend_item(color: ThemeColor, glyph: &str, text: &str) -> String {
    format!("<span><span class=\"{color}\">{glyph}</span> {text}</span> ")
}

fn costliest_parts(report: &ContextReport, project: Option<&str>) -> String {
    let groups = Groups::of(&report.parts, Grouping::Part, MAX_PARTS).list;
    let costliest = groups
        .first()
        .map(|first| first.figures.costs.total())
        .unwrap_or_default();

    let mut html = table_head(["The costliest parts", "tokens", "sent", "cost"]);

    for group in &groups {
        let sum = group.figures;
        let cost = report.amount(sum.costs.total(), sum.is_estimate);
        let cells = [
            group_name(group, Grouping::Part, project).to_label(),
            context::token_count(sum.tokens, sum.is_estimate),
            format!("{}×", group.costliest.requests),
            cost.to_string(),
        ];
        let color = category_color(group.costliest.kind.category());
        html.push_str(&table_row(
            cells,
            cost.share_of(Amount::exact(costliest)),
            color,
        ));
    }
    html + "</table>"
}

fn cache_causes(report: &CacheReport) -> String {
    let Some(costliest) = report.causes.first().filter(|total| total.misses > 0) else {
        return String::new();
    };
    let title = format!(
        "Lost to the cache: {} in {}",
        report.lost,
        count_of_misses(report.misses.len())
    );
    let mut html = table_head([&title, "tokens", "misses", "lost"]);

    for total in report.causes.iter().filter(|total| total.misses > 0) {
        let doubt = if total.cause.is_only_likely() {
            " (likely)"
        } else {
            ""
        };
        let cells = [
            format!("{}{doubt}", cause_name(total.cause)),
            figures::tokens(total.tokens),
            total.misses.to_string(),
            total.lost.to_string(),
        ];
        html.push_str(&table_row(
            cells,
            total.lost.share_of(costliest.lost),
            ThemeColor::Chart,
        ));
    }

    let verdicts = lifetime_verdicts(&report.other_lifetime).join(" ");
    format!(
        "{html}</table><p class=\"facts\">{}</p>",
        escaped(&verdicts)
    )
}

fn table_head(headings: [&str; 4]) -> String {
    let cells = headings.map(|heading| format!("<th>{}</th>", escaped(heading)));
    format!("<table><tr>{}<th></th></tr>", cells.concat())
}

/// The cells, and a bar that is `share` of its column.
fn table_row(cells: [String; 4], share: f64, color: ThemeColor) -> String {
    let cells = cells.map(|cell| format!("<td>{}</td>", escaped(&cell)));
    format!(
        "<tr>{}<td><svg viewBox=\"0 0 100 8\"><rect class=\"{color}\" width=\"{:.1}\" height=\"8\"/></svg></td></tr>",
        cells.concat(),
        share * 100.0
    )
}
