//! The projects and the conversations that a period's money went to.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::period::Period;
use crate::cost::Sums;
use crate::session::{Label, Survey};

/// What one project or one conversation spent within the period.
#[derive(Clone, Debug)]
pub struct Ranked {
    /// A project's folder, or a conversation's id. It is empty for the logs that name no project.
    pub key: String,
    pub sums: Sums,
}

/// The `most` costliest projects.
pub fn projects(survey: &Survey, period: &Period, most: usize) -> Vec<Ranked> {
    ranked(survey, period, most, |label| {
        label.project.as_deref().unwrap_or_default()
    })
}

/// The `most` costliest conversations.
pub fn conversations(survey: &Survey, period: &Period, most: usize) -> Vec<Ranked> {
    ranked(survey, period, most, |label| &label.conversation)
}

fn ranked(
    survey: &Survey,
    period: &Period,
    most: usize,
    key_of: fn(&Label) -> &str,
) -> Vec<Ranked> {
    let mut totals = HashMap::<&str, Sums>::default();
    for subtotal in &survey.subtotals {
        if period.holds(subtotal.at)
            && let Some(label) = survey.label(subtotal.file)
        {
            *totals.entry(key_of(label)).or_default() += subtotal.sums;
        }
    }

    let mut totals = Vec::from_iter(totals);
    totals.sort_by_key(|&(key, sums)| (Reverse(sums.total.usd), key));
    let costliest = totals.into_iter().take(most);
    let ranked = costliest.map(|(key, sums)| Ranked {
        key: key.to_owned(),
        sums,
    });
    ranked.collect()
}
