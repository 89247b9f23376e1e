//! The catalog as a table and as JSON.

use super::{heading, note, plain};
use crate::catalog::{Catalog, Model, Prices};
use crate::model::json;
use crate::text::{Line, Table, ThemeColor, figures};

/// Input and output prices, as in a picker.
pub fn price_tag(model: &Model) -> String {
    model.prices.map_or("unpriced".into(), |prices| {
        format!(
            "${} in, ${} out",
            prices.input.normalize(),
            prices.output.normalize()
        )
    })
}

fn listed(prices: Prices) -> [(&'static str, String); 5] {
    let Prices {
        input,
        output,
        cache_read,
        cache_write_5m,
        cache_write_1h,
    } = prices;
    [
        ("input", input),
        ("output", output),
        ("cache_read", cache_read),
        ("cache_write_5m", cache_write_5m),
        ("cache_write_1h", cache_write_1h),
    ]
    .map(|(name, price)| (name, price.normalize().to_string()))
}

pub fn lines(catalog: &Catalog, with_retired: bool, width: usize) -> Vec<Line> {
    let models: Vec<_> = catalog
        .models()
        .iter()
        .filter(|model| with_retired || !model.retired)
        .collect();
    let mut prices = Table::new(&[
        "model",
        ">input",
        ">output",
        ">read",
        ">5m write",
        ">1h write",
        ">context",
        "advice",
    ]);
    for model in &models {
        let rates = model.prices.map_or_else(
            || ["–"; 5].map(plain),
            |prices| listed(prices).map(|(_, price)| plain(price)),
        );
        let name = plain(catalog.complete(&model.name)).and(
            if model.long_context.is_some() {
                "*"
            } else {
                ""
            },
            ThemeColor::Muted,
        );
        let advice = model
            .advice
            .map(|advice| advice.to_string())
            .or(model.retired.then(|| "retired".into()))
            .unwrap_or_default();
        let rest = [
            plain(model.context.map(figures::tokens).unwrap_or_default()),
            Line::new(
                advice,
                if model.retired {
                    ThemeColor::Muted
                } else {
                    ThemeColor::Advisor
                },
            ),
        ];
        prices.row([name].into_iter().chain(rates).chain(rest));
    }
    let mut lines = vec![heading("Dollars per million tokens").and(
        format!("  list prices as of {}", catalog.as_of),
        ThemeColor::Muted,
    )];
    lines.extend(prices.lines(width));
    for (model, tier) in models
        .iter()
        .filter_map(|model| Some((model, model.long_context?)))
    {
        let prices = tier
            .prices
            .map(|prices| format!("${} in and ${} out", prices.input, prices.output));
        let price = prices
            .or(tier.factor.map(|factor| format!("{factor} times as much")))
            .unwrap_or("the same".into());
        lines.extend(note(
            format!(
                "* {} costs {price} with a prompt over {} tokens.",
                model.name,
                figures::grouped(tier.over)
            ),
            width,
        ));
    }
    lines.extend([Line::default(), heading("Valid advisors")]);
    let mut groups: Vec<(Vec<&str>, String)> = Vec::new();
    for model in &models {
        let advisors: Vec<_> = catalog
            .advisors_for(&model.name)
            .iter()
            .map(|advisor| advisor.name.as_str())
            .collect();
        let advisors = advisors.join(", ")
            + if model.rank.is_none() && !advisors.is_empty() {
                " (likely; not documented)"
            } else {
                ""
            };
        match groups.iter_mut().find(|group| group.1 == advisors) {
            Some(group) => group.0.push(&model.name),
            None => {
                groups.extend((!advisors.is_empty()).then(|| (vec![model.name.as_str()], advisors)))
            }
        }
    }
    for (executors, advisors) in groups {
        lines.push(Line::new(executors.join(", "), ThemeColor::Executor));
        lines.extend(
            Line::new(advisors, ThemeColor::Advisor)
                .wrapped(width.saturating_sub(4))
                .iter()
                .map(|line| plain("    ").then(line)),
        );
    }
    lines
}

pub fn to_json(catalog: &Catalog) -> String {
    let model = |model: &Model| {
        let advisors: Vec<_> = catalog
            .advisors_for(&model.name)
            .iter()
            .map(|advisor| catalog.complete(&advisor.name))
            .collect();
        json::object([
            ("id", json::quote(&catalog.complete(&model.name))),
            ("retired", model.retired.to_string()),
            (
                "usd_per_million",
                model
                    .prices
                    .map_or("null".into(), |prices| json::object(listed(prices))),
            ),
            ("context", json::encode(&model.context)),
            ("advice", json::encode(&model.advice)),
            ("advisors", json::encode(&advisors)),
            ("advisors_documented", model.rank.is_some().to_string()),
        ])
    };
    json::object([
        ("as_of", json::quote(&catalog.as_of)),
        ("models", json::array(catalog.models().iter().map(model))),
    ])
}
