//! The rules, applied to what has changed in a request.

use super::body::RequestBody;
use super::{MAX_FIXES, RULES};
use crate::catalog::Catalog;
use crate::check::Finding;

/// A changed request, after the fixes that its changes called for.
#[derive(Default)]
pub struct Adapted {
    pub body: String,
    pub fixed: Vec<Finding>,
    /// What the changes broke, and no edit can safely fix.
    pub new_faults: Vec<Finding>,
    /// What was wrong before the changes too, and is left so.
    pub old_faults: Vec<Finding>,
}

/// Fixes what is wrong with `changed` and was not with `original`. Betas are for [`missing_betas`].
pub fn adapt(catalog: &Catalog, original: &str, changed: &str, betas: &[String]) -> Adapted {
    let betas = betas.join(",");
    let mut old_causes = Vec::new();
    // A body that has no `max_tokens` was never a whole request, so that is no fault of its sender's.
    if let Some(original) = RequestBody::parse(catalog, original, Some(&betas)) {
        old_causes.extend(faults(&original).map(|finding| finding.cause));
        old_causes.retain(|cause| cause != super::fields::NO_MAX_TOKENS);
    }
    let is_new = |finding: &Finding| !old_causes.contains(&finding.cause);

    let mut adapted = Adapted {
        body: changed.to_owned(),
        ..Adapted::default()
    };
    for _ in 0..MAX_FIXES {
        let Some(request) = RequestBody::parse(catalog, &adapted.body, Some(&betas)) else {
            break;
        };
        let mut fixes = RULES.iter().filter_map(|(rule, _)| rule(&request)?.fix);
        let Some(fix) = fixes.find(|fix| fix.body != request.body && fix.fixed.iter().any(is_new))
        else {
            for fault in faults(&request) {
                if is_new(&fault) {
                    adapted.new_faults.push(fault);
                } else {
                    adapted.old_faults.push(fault);
                }
            }
            break;
        };

        adapted.body = fix.body;
        adapted.fixed.extend(fix.fixed);
    }
    adapted
}

fn faults(request: &RequestBody) -> impl Iterator<Item = Finding> {
    let breaches = RULES.iter().filter_map(|(rule, _)| rule(request));
    breaches
        .filter(|breach| breach.missing_beta.is_none())
        .flat_map(|breach| breach.findings)
}

/// The betas that a request needs beyond `betas`.
pub fn missing_betas(catalog: &Catalog, body: &str, betas: &[String]) -> Vec<String> {
    let betas = betas.join(",");
    let Some(request) = RequestBody::parse(catalog, body, Some(&betas)) else {
        return Vec::new();
    };
    RULES
        .iter()
        .filter_map(|(rule, _)| rule(&request)?.missing_beta)
        .collect()
}
