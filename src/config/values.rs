//! Reading the values of settings from text.

use std::fmt::Display;
use std::str::FromStr;

use rust_decimal::Decimal;
use strum::VariantArray;

use super::Advisor;
use crate::catalog::Catalog;

/// The API rejects a lower cap on a piece of advice.
pub const MIN_ADVISOR_TOKENS: u32 = 1024;

/// What a value should have been, worded to follow "must be".
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Expected(String);

type Parsed<T> = Result<T, Expected>;

fn expected<T>(what: impl Into<String>) -> Parsed<T> {
    Err(Expected(what.into()))
}

pub(super) fn join<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(separator)
}

pub(super) fn is_absent(value: &str) -> bool {
    matches!(value, "off" | "none" | "default" | "")
}

/// `None` for a word such as `off`, and otherwise what `parse` makes of the value.
pub(super) fn optional<T>(value: &str, parse: impl Fn(&str) -> Parsed<T>) -> Parsed<Option<T>> {
    if is_absent(value) {
        return Ok(None);
    }
    parse(value).map(Some)
}

pub(super) fn choice<T: FromStr + VariantArray + Display>(value: &str) -> Parsed<T> {
    match value.to_lowercase().parse() {
        Ok(choice) => Ok(choice),
        Err(_) => expected(format!("one of {}", join(T::VARIANTS, ", "))),
    }
}

pub(super) fn count_from(least: u32, value: &str) -> Parsed<u32> {
    match value.parse() {
        Ok(count) if count >= least => Ok(count),
        _ => expected(format!("a whole number from {least}")),
    }
}

pub(super) fn optional_count_from(least: u32, value: &str) -> Parsed<Option<u32>> {
    optional(value, |value| count_from(least, value))
}

pub(super) fn dollars(value: &str) -> Parsed<Decimal> {
    match value.trim_start_matches('$').parse::<Decimal>() {
        Ok(dollars) if dollars.is_sign_positive() => Ok(dollars),
        _ => expected("dollars, such as 2.50"),
    }
}

pub(super) fn switch(value: &str) -> Parsed<bool> {
    match value {
        "on" | "true" => Ok(true),
        "off" | "false" => Ok(false),
        _ => expected("on or off"),
    }
}

pub(super) fn model(value: &str, catalog: &Catalog) -> Parsed<String> {
    if is_absent(value) || value.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return expected("a model id (see `counsel models`)");
    }
    Ok(catalog.complete(value))
}

pub(super) fn advisor(value: &str, catalog: &Catalog) -> Parsed<Advisor> {
    if matches!(value, "auto" | "default" | "on") {
        return Ok(Advisor::Auto);
    }

    if let Some(family) = catalog.family(value) {
        return Ok(Advisor::Family(family));
    }

    let model = optional(value, |value| model(value, catalog))?;
    Ok(model.map_or(Advisor::Off, Advisor::Model))
}

pub(super) fn tool(name: &str, known: &[String]) -> Parsed<String> {
    if !known.iter().any(|known| known == name) {
        return expected(format!("among {}", known.join(", ")));
    }
    Ok(name.to_owned())
}

/// The items in the value of a setting that is a list.
pub fn list_items(value: &str) -> impl Iterator<Item = &str> {
    let value = value.trim();
    let items = if is_absent(value) { "" } else { value };
    items.split([',', ' ', '+']).filter(|item| !item.is_empty())
}

/// Sorted, so that the same choice always makes the same request.
pub(super) fn list<T: Ord>(value: &str, parse: impl Fn(&str) -> Parsed<T>) -> Parsed<Vec<T>> {
    let mut items = list_items(value).map(parse).collect::<Parsed<Vec<_>>>()?;
    items.sort();
    items.dedup();
    Ok(items)
}
