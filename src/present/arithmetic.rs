//! How one response's cost comes about, and why it missed the cache.

use super::{LIST_PRICES, heading, note, plain};
use crate::analysis::cache::{self, Miss, Reason};
use crate::catalog::Catalog;
use crate::cost::{Amount, Bill, Charge};
use crate::model::{ExchangeId, IterationKind, Provenance, Tier, json};
use crate::text::{Document, Form, Line, Section, Table, ThemeColor, diff, figures};
use crate::transcript::Transcript;

pub fn lines(
    catalog: &Catalog,
    transcript: &Transcript,
    id: ExchangeId,
    width: usize,
) -> Vec<Line> {
    let (conversation, exchange) = (&transcript.conversation, &transcript.conversation[id]);
    let (bill, mut lines) = (Bill::of(catalog, conversation, id), Vec::new());
    for charge in &bill.charges {
        lines.extend(iteration(catalog, charge, width));
        lines.push(Line::default());
    }
    if bill.web_searches > 0 {
        lines.extend([
            plain(format!(
                "web searches  {} × ${} = ${}",
                bill.web_searches, catalog.web_search, bill.searching
            )),
            Line::default(),
        ]);
    }
    lines.push(Line::new("This response", ThemeColor::Text.bold()).spread(
        &Line::new(bill.total().to_string(), ThemeColor::Text.bold()),
        width.min(60),
    ));
    let message = &exchange.reply.message(&transcript.store);
    let notes = [
        (bill.in_flight, "An estimate: the iterations are only reported when the response ends.".to_owned()),
        (bill.incomplete, "A lower bound: its final usage never arrived.".into()),
        (exchange.provenance == Provenance::Inherited, "It was spent in the conversation that this one continues.".into()),
        (!bill.charges.is_empty(), format!("Service tier: {}.", bill.terms.tier)),
        (bill.terms.tier == Tier::Priority, "That tier is the executor's alone: the advisor's model needs a commitment of its own. Its prices are not published, and standard ones are shown.".into()),
        (json::field(message, "container").is_some(), "It used a code container, whose hours are billed apart and do not show in usage.".into()),
        (true, format!("{LIST_PRICES} Catalog of {}.", catalog.as_of)),
    ];
    lines.extend(
        notes
            .into_iter()
            .filter(|(applies, _)| *applies)
            .flat_map(|(_, text)| note(text, width)),
    );
    let misses = cache::misses(catalog, conversation, &transcript.store, id);
    if !misses.is_empty() {
        lines.extend([Line::default(), heading("Why the cache missed")]);
        lines.extend(misses.iter().flat_map(|miss| miss_lines(miss, width)));
    }
    if let Some(diagnostics) = json::field(message, "diagnostics") {
        lines.extend([Line::default(), heading("The API's diagnostics")]);
        lines.extend(
            Document::new(vec![Section::new(
                Form::Code("json".into()),
                diff::pretty(diagnostics),
            )])
            .all_lines(width),
        );
    }
    lines
}

fn iteration(catalog: &Catalog, charge: &Charge, width: usize) -> Vec<Line> {
    let ink = if charge.kind == IterationKind::Advisor {
        ThemeColor::Advisor
    } else {
        ThemeColor::Executor
    };
    let name = Line::new(charge.kind.to_string(), ink.bold())
        .and("  ", ink)
        .and(
            charge
                .model
                .as_deref()
                .map_or("?", |model| catalog.short(model)),
            ink,
        );
    let mut lines = vec![name.spread(&plain(charge.amount.to_string()), width.min(60))];
    let Some(rates) = &charge.rates else {
        let (prompt, output) = (
            figures::grouped(charge.tokens.prompt()),
            figures::grouped(charge.tokens.output),
        );
        lines.extend(note(
            format!("{prompt} in and {output} out, unpriced: add the model under [models] in the config."),
            width,
        ));
        return lines;
    };
    let factors: String = rates
        .factors
        .iter()
        .map(|factor| format!(" × {}", factor.value))
        .collect();
    let mut table = Table::new(&["", ">", "", ""]);
    for item in rates.items(charge.tokens) {
        let crate::cost::LineItem {
            name: kind,
            count,
            list_price: price,
        } = item;
        let product = format!(
            "= ${}",
            Amount::exact(rates.price_of_item(item)).unrounded()
        );
        table.row([
            Line::new(format!("  {kind}"), ThemeColor::Muted),
            plain(figures::grouped(count)),
            plain(format!("× ${}/M{factors}", price.normalize())),
            plain(product),
        ]);
    }
    lines.extend(
        table
            .lines(usize::MAX)
            .into_iter()
            .flat_map(|line| line.wrapped(width)),
    );
    let factors = rates
        .factors
        .iter()
        .map(|factor| format!("× {} for {}.", factor.value, factor.reason));
    let notes = [
        (
            charge.waived,
            "Not billed: the model declined before it wrote anything.",
        ),
        (
            charge.waived && charge.amount.is_unknown(),
            "Some categories of refusal are billed, and this one's is not reported.",
        ),
        (
            charge.lifetime_assumed,
            "The lifetime of the cache writes is not reported, and is taken as 5 minutes.",
        ),
        (
            rates.lacks_fast_price,
            "It ran in fast mode, which has no known price on this model.",
        ),
    ];
    lines.extend(
        factors
            .chain(
                notes
                    .into_iter()
                    .filter(|note| note.0)
                    .map(|note| note.1.to_owned()),
            )
            .flat_map(|text| note(format!("  {text}"), width)),
    );
    lines
}

pub fn miss_summary(miss: &Miss) -> Line {
    let (who, ink) = if miss.by_advisor {
        ("advisor ", ThemeColor::Advisor)
    } else {
        ("executor", ThemeColor::Executor)
    };
    let loss = if miss.tokens > 0 {
        format!(
            " · {} tokens · {} lost",
            figures::tokens(miss.tokens),
            miss.lost
        )
    } else {
        String::new()
    };
    Line::new(who, ink)
        .and(format!("  {}", miss.reason), ThemeColor::Text)
        .and(loss, ThemeColor::Muted)
}

pub fn miss_lines(miss: &Miss, width: usize) -> Vec<Line> {
    const LONGEST_DIFF: usize = 40;
    let mut lines = miss_summary(miss).wrapped(width);
    if let Reason::Changed { before, after, .. } = &miss.reason {
        // Line breaks inside strings are opened up, or a changed prompt would be one long line.
        let [before, after] = [before, after].map(|side| diff::pretty(side).replace("\\n", "\n"));
        let section = Section::new(Form::Diff, diff::unified(&before, &after));
        lines.extend(
            section
                .text
                .lines()
                .take(LONGEST_DIFF)
                .map(|line| plain("  ").then(&section.plain_line(line)).clipped(width)),
        );
    }
    lines
}
