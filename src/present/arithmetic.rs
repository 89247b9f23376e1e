//! How one response's cost comes about, and why it missed the cache.

use super::cache::miss_lines;
use super::{LIST_PRICES, heading, muted, note, plain};
use crate::analysis::cache;
use crate::catalog::Catalog;
use crate::cost::{Amount, Bill, Charge, Rates};
use crate::json;
use crate::model::{Exchange, ExchangeId, IterationKind, Provenance, Tier, Tokens};
use crate::text::{Document, Line, Section, Table, ThemeColor, diff, figures};
use crate::transcript::Transcript;

/// On a wider screen a figure would stand too far from its name.
pub const MAX_SUM_WIDTH: usize = 60;

/// How one response's cost is worked out, and why it missed the cache if it did.
pub fn lines(
    catalog: &Catalog,
    transcript: &Transcript,
    id: ExchangeId,
    width: usize,
) -> Vec<Line> {
    let exchange = &transcript.conversation[id];
    let message = exchange.message(&transcript.store);
    let bill = Bill::of(catalog, &transcript.conversation, id);

    let mut lines = sums(catalog, &bill, width);
    for text in notes_on_response(catalog, exchange, &bill, &message) {
        lines.extend(note(text, width));
    }

    let misses = cache::misses(catalog, transcript, id);
    if !misses.is_empty() {
        lines.extend([Line::default(), heading("Why the cache missed", width)]);
    }
    for miss in &misses {
        lines.extend(miss_lines(miss, width));
    }

    if let Some(diagnostics) = json::field(&message, "diagnostics") {
        let section = Section::code("json", diff::pretty(diagnostics));
        lines.extend([Line::default(), heading("The API's diagnostics", width)]);
        lines.extend(Document::new(vec![section]).all_lines(width));
    }
    lines
}

fn sums(catalog: &Catalog, bill: &Bill, width: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    for charge in &bill.charges {
        lines.extend(iteration(catalog, charge, width));
        lines.push(Line::default());
    }

    if bill.web_searches > 0 {
        lines.push(plain(format!(
            "web searches  {} × ${} = ${}",
            bill.web_searches, catalog.web_search, bill.searching
        )));
        lines.push(Line::default());
    }

    let name = Line::new("This response", ThemeColor::Text.bold());
    let total = Line::new(bill.total().to_string(), ThemeColor::Text.bold());
    lines.push(name.spread(&total, width.min(MAX_SUM_WIDTH)));
    lines
}

fn notes_on_response(
    catalog: &Catalog,
    exchange: &Exchange,
    bill: &Bill,
    message: &str,
) -> Vec<String> {
    let mut notes = Vec::new();

    if bill.in_flight {
        notes.push("An estimate: the iterations are only reported when the response ends.".into());
    }
    if bill.incomplete {
        notes.push("A lower bound: its final usage never arrived.".into());
    }
    if bill.terms.is_replayed() {
        notes.push("It was replayed from a recording, so nothing was spent.".into());
    }
    if exchange.provenance() == Provenance::Inherited {
        notes.push("It was spent in the conversation that this one continues.".into());
    }
    if !bill.charges.is_empty() {
        notes.push(format!("Service tier: {}.", bill.terms.tier));
    }
    if bill.terms.tier == Tier::Priority {
        notes.push(
            "That tier is the executor's alone: the advisor's model needs a commitment of its own. \
             Its prices are not published, and standard ones are shown."
                .into(),
        );
    }
    if json::field(message, "container").is_some() {
        notes.push(
            "It used a code container, whose hours are billed apart and do not show in usage."
                .into(),
        );
    }

    notes.push(format!("{LIST_PRICES} Catalog of {}.", catalog.as_of));
    notes
}

fn iteration(catalog: &Catalog, charge: &Charge, width: usize) -> Vec<Line> {
    let color = match charge.kind {
        IterationKind::Advisor => ThemeColor::Advisor,
        _ => ThemeColor::Executor,
    };
    let model = charge
        .model
        .as_deref()
        .map_or("?", |model| catalog.short(model));
    let name = Line::new(charge.kind.to_string(), color.bold()).and(format!("  {model}"), color);
    let mut lines = vec![name.spread(&plain(charge.amount.to_string()), width.min(MAX_SUM_WIDTH))];

    let Some(rates) = &charge.rates else {
        let text = format!(
            "{} in and {} out, unpriced: add the model under [models] in the config.",
            figures::grouped(charge.tokens.prompt()),
            figures::grouped(charge.tokens.output)
        );
        lines.extend(note(text, width));
        return lines;
    };

    for product in products(rates, charge.tokens) {
        lines.extend(product.wrapped(width));
    }
    for text in notes_on_iteration(charge, rates) {
        lines.extend(note(format!("  {text}"), width));
    }
    lines
}

/// A line for each kind of token, as in `input  1,128  × $2/M  = $0.002256`.
fn products(rates: &Rates, tokens: Tokens) -> Vec<Line> {
    let factors: String = rates
        .factors
        .iter()
        .map(|factor| format!(" × {}", factor.value))
        .collect();

    let mut table = Table::new(&["", ">", "", ""]);
    for item in rates.items(tokens) {
        let product = Amount::exact(rates.price_of_item(item));
        table.row([
            muted(format!("  {}", item.name)),
            plain(figures::grouped(item.count)),
            plain(format!("× ${}/M{factors}", item.list_price.normalize())),
            plain(format!("= ${}", product.unrounded())),
        ]);
    }
    table.lines(usize::MAX)
}

fn notes_on_iteration(charge: &Charge, rates: &Rates) -> Vec<String> {
    let mut notes = Vec::new();

    for factor in &rates.factors {
        notes.push(format!("× {} for {}.", factor.value, factor.reason));
    }
    if charge.waiver.is_some() {
        notes.push("Not billed: the model declined before it wrote anything.".into());
    }
    if charge.waiver.is_some() && charge.amount.is_unknown() {
        notes.push("Some categories of refusal are billed, and this one's is not reported.".into());
    }
    if charge.lifetime_assumed {
        notes.push(
            "The lifetime of the cache writes is not reported, and is taken as 5 minutes.".into(),
        );
    }
    if rates.lacks_fast_price {
        notes.push("It ran in fast mode, which has no known price on this model.".into());
    }
    notes
}
