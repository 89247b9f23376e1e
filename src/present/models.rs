//! The catalog as a table and as JSON.

use rust_decimal::Decimal;

use super::{MAX_REPORT_WIDTH, heading, muted, note, plain, strong, title};
use crate::catalog::{Catalog, Model, Prices};
use crate::json;
use crate::text::{Line, Table, ThemeColor, figures};

const HEADINGS: [&str; 8] = [
    "model",
    ">input",
    ">output",
    ">read",
    ">5m write",
    ">1h write",
    ">context",
    "advice",
];

/// The JSON names of the prices that [`rates`] gives.
const RATE_NAMES: [&str; 5] = [
    "input",
    "output",
    "cache_read",
    "cache_write_5m",
    "cache_write_1h",
];

const ADVISORS_INDENT: usize = 4;

/// Input and output prices, as in a picker.
pub fn price_tag(model: &Model) -> String {
    let Some(prices) = model.prices else {
        return "unpriced".into();
    };
    format!(
        "${} in, ${} out",
        number(prices.input),
        number(prices.output)
    )
}

/// Which models a table has.
#[derive(Clone, Copy, PartialEq)]
pub enum Listed {
    Current,
    WithRetired,
}

/// The table of prices, its footnotes, and which advisors each model may have.
pub fn lines(catalog: &Catalog, listed: Listed, width: usize) -> Vec<Line> {
    let models: Vec<_> = catalog
        .models()
        .iter()
        .filter(|model| listed == Listed::WithRetired || !model.retired)
        .collect();

    let width = width.min(MAX_REPORT_WIDTH);
    let date = muted(format!("list prices as of {}", catalog.as_of));
    let mut lines = vec![title("Dollars per million tokens").ruled(&date, width)];

    let mut table = Table::new(&HEADINGS);
    for model in &models {
        table.row(price_row(catalog, model));
    }
    lines.extend(table.lines(width));

    for footnote in models.iter().filter_map(|model| long_context_note(model)) {
        lines.extend(note(footnote, width));
    }

    lines.push(Line::default());
    lines.push(heading("Valid advisors", width));
    for group in group_by_advisors(catalog, &models) {
        lines.extend(group.lines(width));
    }
    lines
}

pub fn to_json(catalog: &Catalog) -> String {
    let models = catalog.models().iter();
    let models = models.map(|model| model_json(catalog, model));
    json::object([
        ("as_of", json::quote(&catalog.as_of)),
        ("models", json::array(models)),
    ])
}

fn model_json(catalog: &Catalog, model: &Model) -> String {
    let prices = match model.prices {
        Some(prices) => json::object(RATE_NAMES.into_iter().zip(rates(prices))),
        None => "null".into(),
    };
    let advisors: Vec<_> = catalog
        .advisors_for(&model.name)
        .iter()
        .map(|advisor| catalog.complete(&advisor.name))
        .collect();

    json::object([
        ("id", json::quote(&catalog.complete(&model.name))),
        ("retired", model.retired.to_string()),
        ("usd_per_million", prices),
        ("context", json::encode(&model.context)),
        ("advice", json::encode(&model.advice)),
        ("advisors", json::encode(&advisors)),
        ("advisors_documented", model.rank.is_some().to_string()),
    ])
}

/// Every digit of a price, with no zeros at its end.
fn number(price: Decimal) -> String {
    price.normalize().to_string()
}

fn rates(prices: Prices) -> [String; 5] {
    let rates = [
        prices.input,
        prices.output,
        prices.cache_read,
        prices.cache_write_5m,
        prices.cache_write_1h,
    ];
    rates.map(number)
}

fn price_row(catalog: &Catalog, model: &Model) -> Vec<Line> {
    let mut name = plain(catalog.complete(&model.name));
    if model.long_context.is_some() {
        name.push("*", ThemeColor::Muted);
    }
    let prices = match model.prices {
        Some(prices) => rates(prices).map(plain),
        None => RATE_NAMES.map(|_| plain("–")),
    };
    let context = model.context.map(figures::tokens).unwrap_or_default();

    let mut row = vec![name];
    row.extend(prices);
    row.push(plain(context));
    row.push(advice_cell(model));
    row
}

/// The form that a model's advice takes, or that the model is retired.
fn advice_cell(model: &Model) -> Line {
    match model.advice {
        Some(advice) if model.retired => Line::new(advice.to_string(), ThemeColor::Muted),
        Some(advice) => Line::new(advice.to_string(), ThemeColor::Advisor),
        None if model.retired => Line::new("retired", ThemeColor::Muted),
        None => Line::default(),
    }
}

fn long_context_note(model: &Model) -> Option<String> {
    let tier = model.long_context?;
    let price = match (tier.prices, tier.factor) {
        (Some(prices), _) => format!("${} in and ${} out", prices.input, prices.output),
        (None, Some(factor)) => format!("{factor} times as much"),
        (None, None) => "the same".to_owned(),
    };

    let name = &model.name;
    let limit = figures::grouped(tier.over);
    Some(format!(
        "* {name} costs {price} with a prompt over {limit} tokens."
    ))
}

/// Executors that may have the same advisors.
struct AdvisorGroup<'a> {
    executors: Vec<&'a str>,
    advisors: String,
}

impl AdvisorGroup<'_> {
    fn lines(&self, width: usize) -> Vec<Line> {
        let mut lines = strong(self.executors.join(", ")).wrapped(width);

        let mut margin = Line::new("  ◆", ThemeColor::Advisor).padded(ADVISORS_INDENT);
        for row in note(&self.advisors, width.saturating_sub(ADVISORS_INDENT)) {
            lines.push(margin.then(&row));
            margin = Line::spaces(ADVISORS_INDENT);
        }
        lines
    }
}

fn group_by_advisors<'a>(catalog: &Catalog, models: &[&'a Model]) -> Vec<AdvisorGroup<'a>> {
    let mut groups: Vec<AdvisorGroup> = Vec::new();
    for model in models {
        let Some(advisors) = advisor_list(catalog, model) else {
            continue;
        };
        match groups.iter_mut().find(|group| group.advisors == advisors) {
            Some(group) => group.executors.push(&model.name),
            None => groups.push(AdvisorGroup {
                executors: vec![&model.name],
                advisors,
            }),
        }
    }
    groups
}

/// `None` for a model that can have no advisor.
fn advisor_list(catalog: &Catalog, executor: &Model) -> Option<String> {
    let advisors = catalog.advisors_for(&executor.name);
    if advisors.is_empty() {
        return None;
    }

    let names: Vec<_> = advisors.iter().map(|model| model.name.as_str()).collect();
    let mut list = names.join(", ");
    if executor.rank.is_none() {
        list.push_str(" (likely; not documented)");
    }
    Some(list)
}
