//! For the rules that judge each element of a list, such as each tool.

use std::borrow::Cow;

use foldhash::HashMap;

use super::Breach;
use super::body::RequestBody;
use crate::check::Finding;

/// What a rule makes of one element of a list, such as a tool.
pub enum ElementVerdict {
    Sound,
    Unfixable(Finding),
    Replace(Finding, String),
    Remove(Finding),
}

/// Judges each element of a top-level list, which `judge` gets with its path, such as `tools.2`.
pub(super) fn judge_each<'a>(
    request: &RequestBody<'a>,
    name: &str,
    mut judge: impl FnMut(&str, &'a str) -> ElementVerdict,
) -> Option<Breach> {
    let mut findings = Vec::new();
    let mut fixed = Vec::new();
    let mut kept: Vec<Cow<str>> = Vec::new();

    for (index, element) in request.list(name).into_iter().enumerate() {
        match judge(&format!("{name}.{index}"), element) {
            ElementVerdict::Sound => kept.push(element.into()),
            ElementVerdict::Unfixable(finding) => {
                findings.push(finding);
                kept.push(element.into());
            }
            ElementVerdict::Replace(finding, replacement) => {
                fixed.push(finding.clone());
                findings.push(finding);
                kept.push(replacement.into());
            }
            ElementVerdict::Remove(finding) => {
                fixed.push(finding.clone());
                findings.push(finding);
            }
        }
    }
    Breach::partly_fixed_by(findings, fixed, || request.with_list(name, &kept))
}

/// Judges each element of a list that has the key of an earlier one. An empty key is no key.
pub(super) fn no_repeats<'a>(
    request: &RequestBody<'a>,
    list: &str,
    key_of: fn(&'a str) -> Cow<'a, str>,
    describe: fn(&str, &str) -> Finding,
) -> Option<Breach> {
    let mut first_by_key = HashMap::default();
    judge_each(request, list, |path, element| {
        let key = key_of(element);
        let Some(&first) = first_by_key.get(&key) else {
            if !key.is_empty() {
                first_by_key.insert(key, element);
            }
            return ElementVerdict::Sound;
        };

        let finding = describe(path, &key);
        if is_same_json(first, element) {
            ElementVerdict::Remove(finding.remedy("remove it, since it only repeats the first"))
        } else {
            ElementVerdict::Unfixable(finding.remedy("the two differ; keep the one that is meant"))
        }
    })
}

fn is_same_json(one: &str, other: &str) -> bool {
    let parse = |json| serde_json::from_str::<serde_json::Value>(json).ok();
    parse(one) == parse(other)
}
