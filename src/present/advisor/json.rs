//! The audit as JSON. The fields are in docs/advisor-audit.md.

use std::time::Duration;

use strum::VariantArray;

use super::changes::{Wording, wording};
use crate::analysis::advisor::{
    Action, AdvisorReport, CacheSetting, CallGroup, Change, ExecutorRate, Failures, Moment,
    PricedCall, Rate, Stake, StateGroup, Waits,
};
use crate::catalog::Catalog;
use crate::cost::{Amount, Certainty};
use crate::json::{self, encode};
use crate::model::advisor::explain_error;

type Field = (&'static str, String);

pub fn to_json(catalog: &Catalog, report: &AdvisorReport) -> String {
    let changes = report
        .changes
        .iter()
        .map(|change| change_json(catalog, report, change));
    let calls = report.calls.iter().map(|call| call_json(catalog, call));

    let mut fields = vec![("changes", json::array(changes))];
    fields.extend(rate_fields(catalog, report));
    fields.extend(usage_fields(report));
    fields.extend(total_fields(report));
    fields.extend(setup_fields(catalog, report));
    fields.push(("calls", json::array(calls)));
    json::object(fields)
}

fn usd(amount: Amount) -> String {
    if amount.is_unknown() {
        "null".into()
    } else {
        amount.unrounded()
    }
}

/// An object that ends with `usd`, and with whether that is more than a lower bound.
fn with_dollars(fields: impl IntoIterator<Item = Field>, amount: Amount) -> String {
    let dollars = [
        ("usd", usd(amount)),
        ("complete", amount.is_complete().to_string()),
    ];
    json::object(fields.into_iter().chain(dollars))
}

/// Like [`with_dollars`], for a sum to which a call that was not read might have added.
fn with_sum(
    report: &AdvisorReport,
    fields: impl IntoIterator<Item = Field>,
    sum: Amount,
) -> String {
    let is_complete = sum.is_complete() && !report.may_lack_calls;
    let dollars = [("usd", usd(sum)), ("complete", is_complete.to_string())];
    json::object(fields.into_iter().chain(dollars))
}

fn seconds(span: Option<Duration>) -> String {
    encode(&span.map(|span| span.as_secs_f64()))
}

fn model_id(catalog: &Catalog, model: Option<&str>) -> String {
    encode(&model.map(|model| catalog.canonical(model)))
}

fn change_json(catalog: &Catalog, report: &AdvisorReport, change: &Change) -> String {
    let Wording { title, detail } = wording(catalog, &change.action);

    let is_estimate = change.amount.certainty == Certainty::Estimate;

    json::object([
        ("kind", json::quote(change.kind())),
        ("title", json::quote(&title)),
        ("detail", json::quote(&detail)),
        ("stake", json::quote(&change.stake().to_string())),
        ("usd", usd(change.amount)),
        ("estimate", is_estimate.to_string()),
        ("complete", rests_on_all_usage(report, change).to_string()),
    ])
}

/// A change is worked out from what is known and priced, and there may have been more.
fn rests_on_all_usage(report: &AdvisorReport, change: &Change) -> bool {
    if !change.amount.is_complete() || report.may_lack_calls {
        return false;
    }
    if matches!(change.action, Action::AdvisorModelAlone { .. }) {
        return report.actual.is_complete() && report.advisor_alone.is_complete();
    }
    change.stake() != Stake::Saving || report.advisor.is_complete()
}

fn rate_fields(catalog: &Catalog, report: &AdvisorReport) -> [Field; 5] {
    let rates = &report.rates;
    let by_unit = [
        ("turns", rates.turns),
        ("conversations", rates.conversations),
        ("requests", rates.requests),
    ];
    let offers = by_unit.map(|(unit, rate)| (unit, json::object(counts_of(rate))));
    let by_executor = rates
        .by_executor
        .iter()
        .map(|rate| executor_json(catalog, report, rate));
    let unknown = json::object([
        ("turns", rates.unknown_turns.to_string()),
        ("calls", rates.calls_in_unknown_turns.to_string()),
    ]);

    [
        ("consult_rate", encode(&rates.turns.share())),
        ("consult_rate_unit", json::quote("turn")),
        ("offers", json::object(offers)),
        ("offer_unknown", unknown),
        ("by_executor", json::array(by_executor)),
    ]
}

fn counts_of(rate: Rate) -> [Field; 3] {
    [
        ("offered", rate.offered.to_string()),
        ("consulted", rate.consulted.to_string()),
        ("consult_rate", encode(&rate.share())),
    ]
}

fn executor_json(catalog: &Catalog, report: &AdvisorReport, rate: &ExecutorRate) -> String {
    let mut fields = vec![
        ("executor", model_id(catalog, Some(&rate.executor))),
        ("effort", encode(&rate.effort)),
    ];
    fields.extend(counts_of(rate.turns));
    fields.push(("calls", rate.calls.to_string()));
    with_sum(report, fields, rate.advisor)
}

fn usage_fields(report: &AdvisorReport) -> [Field; 8] {
    let counts = report
        .outcomes
        .iter()
        .map(|outcome| (state_name(outcome), outcome.group.calls.to_string()));
    let costs = report.outcomes.iter().map(|outcome| {
        (
            state_name(outcome),
            with_sum(report, [], outcome.group.cost),
        )
    });
    let moments = Moment::VARIANTS
        .iter()
        .map(|&moment| (moment.to_string(), report.calls_at(moment).to_string()));

    let errors = report
        .failures
        .iter()
        .map(|failures| failures_json(report, failures));

    let waits = report.waits.as_ref();
    let waits_in_detail = waits.map(|waits| waits_json(report, waits));
    [
        ("outcomes", json::object(counts)),
        ("outcome_costs", json::object(costs)),
        ("errors", json::array(errors)),
        ("wait_seconds", seconds(waits.map(|waits| waits.total))),
        ("waits", waits_in_detail.unwrap_or_else(|| "null".into())),
        ("asked", json::object(moments)),
        (
            "sub_agents",
            group_json(report, Vec::new(), report.in_sub_agents),
        ),
        ("cost_parts", parts_json(report)),
    ]
}

fn state_name(outcome: &StateGroup) -> String {
    match outcome.state {
        Some(state) => state.to_string(),
        None => "unknown".into(),
    }
}

fn group_json(report: &AdvisorReport, mut fields: Vec<Field>, group: CallGroup) -> String {
    fields.push(("calls", group.calls.to_string()));
    with_sum(report, fields, group.cost)
}

fn failures_json(report: &AdvisorReport, failures: &Failures) -> String {
    let code = failures.code.as_deref();
    let fields = vec![
        ("error_code", encode(&code)),
        ("explanation", encode(&code.map(explain_error))),
    ];
    group_json(report, fields, failures.group)
}

/// Whether every call is known, and was timed.
fn has_every_wait(report: &AdvisorReport, waits: &Waits) -> bool {
    waits.calls == report.calls.len() && !report.may_lack_calls
}

fn waits_json(report: &AdvisorReport, waits: &Waits) -> String {
    json::object([
        ("timed_calls", waits.calls.to_string()),
        ("median_seconds", seconds(Some(waits.median))),
        ("p90_seconds", seconds(Some(waits.p90))),
        ("longest_seconds", seconds(Some(waits.longest))),
        ("complete", has_every_wait(report, waits).to_string()),
    ])
}

fn parts_json(report: &AdvisorReport) -> String {
    let parts = &report.parts;
    let all = [
        ("input", parts.input_tokens, parts.input),
        ("reread", parts.reread_tokens, parts.reread),
        ("output", parts.output_tokens, parts.output),
    ];

    json::object(all.map(|(name, tokens, amount)| {
        let tokens = ("tokens", tokens.to_string());
        (name, with_sum(report, [tokens], amount))
    }))
}

/// The totals are bare numbers, so a list beside them names those that are lower bounds.
fn total_fields(report: &AdvisorReport) -> Vec<Field> {
    let totals = [
        ("advisor_usd", report.advisor),
        ("actual_usd", report.actual),
        ("without_consultations_usd", report.without),
        ("advisor_model_alone_usd", report.advisor_alone),
    ];

    let mut fields = vec![
        ("conversations", report.conversations.to_string()),
        ("unassigned_usd", report.unassigned().unrounded()),
    ];
    let mut lower_bounds = Vec::new();
    for (name, amount) in totals {
        fields.push((name, usd(amount)));
        if !amount.is_complete() {
            lower_bounds.push(name);
        }
    }

    if report
        .other_advisors
        .iter()
        .any(|other| !other.total.is_complete())
    {
        lower_bounds.push("other_advisors_usd");
    }
    fields.push(("complete", lower_bounds.is_empty().to_string()));

    if let Some(waits) = &report.waits
        && !has_every_wait(report, waits)
    {
        lower_bounds.push("wait_seconds");
    }
    fields.push(("lower_bounds", encode(&lower_bounds)));
    fields
}

fn setup_fields(catalog: &Catalog, report: &AdvisorReport) -> [Field; 3] {
    let other_advisors = report
        .other_advisors
        .iter()
        .map(|other| (catalog.complete(&other.model), usd(other.total)));
    let caching = report.caching.iter().map(|option| {
        (
            option.setting.to_string(),
            cache_setting_json(report, option),
        )
    });
    let cheapest = report
        .cheapest_caching()
        .map(|cheapest| cheapest.setting.to_string());

    [
        ("other_advisors_usd", json::object(other_advisors)),
        ("advisor_cache", json::object(caching)),
        ("cheapest_advisor_cache", encode(&cheapest)),
    ]
}

fn cache_setting_json(report: &AdvisorReport, option: &CacheSetting) -> String {
    let breaks_even = ("breaks_even_at_call", encode(&option.breaks_even_at));
    with_sum(report, [breaks_even], option.total)
}

fn call_json(catalog: &Catalog, priced: &PricedCall) -> String {
    let call = &priced.call;
    let outcome = call.progress.map(|progress| progress.to_string());
    let tokens = priced.spend.as_ref().map(|spend| spend.tokens);
    let path = priced.path.as_ref().map(|path| path.to_string_lossy());

    let fields = [
        ("time", encode(&call.at.map(|at| at.timestamp()))),
        ("path", encode(&path)),
        ("line", call.line.to_string()),
        ("model", model_id(catalog, call.model.as_deref())),
        ("executor", model_id(catalog, priced.executor.as_deref())),
        ("effort", encode(&priced.effort)),
        ("asked", json::quote(&priced.moment.to_string())),
        ("sub_agent", call.is_in_sub_agent.to_string()),
        ("wait_seconds", seconds(call.wait)),
        ("timed", call.is_timed.to_string()),
        ("outcome", encode(&outcome)),
        ("error_code", encode(&priced.error_code.as_deref())),
        ("tokens", encode(&tokens)),
    ];
    with_dollars(fields, priced.cost)
}
