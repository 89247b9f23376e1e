//! Why the API would reject a conversation, and a repaired copy of it.

mod exchanges;
mod finding;
mod log;
mod rejection;
mod repair;
mod request;
mod violations;

pub use exchanges::of_request;
pub use finding::{Finding, Problem, Recovery};
pub use repair::{RepairError, Repaired, repair};
pub use request::{Adapted, adapt, missing_betas};

use crate::catalog::Catalog;
use crate::json;
use crate::model::{EntryId, Marks};
use crate::transcript::{Format, Transcript};

/// All that is wrong with a transcript of any format, in the order of its lines.
pub fn findings(catalog: &Catalog, transcript: &Transcript) -> Vec<Finding> {
    let mut findings = exchanges::findings(catalog, transcript);
    for diagnosis in log::diagnose(catalog, transcript) {
        findings.extend(diagnosis.damage.into_iter().map(|damage| damage.finding));
    }

    let halves = lone_surrogates(transcript);
    if !halves.is_empty() {
        findings.retain(|finding| !finding.is_rejection_for_surrogate());
        findings.extend(halves);
    }

    findings.sort_by_key(|finding| finding.line);
    findings
}

/// What is wrong with these tool definitions, whatever request they are in.
pub fn of_tools(catalog: &Catalog, model: &str, tools: &[String]) -> Vec<Finding> {
    if tools.is_empty() {
        return Vec::new();
    }

    let body = json::object([
        ("model", json::quote(model)),
        ("tools", json::array(tools)),
        ("messages", "[]".into()),
    ]);
    let checked = request::check(catalog, &body, "{}", None);

    let is_of_a_tool = |finding: &Finding| {
        finding
            .path
            .as_ref()
            .is_some_and(|path| path.starts_with("tools"))
    };
    checked
        .into_iter()
        .map(|checked| checked.finding)
        .filter(is_of_a_tool)
        .collect()
}

/// The readers replace each half of a pair, and leave a notice of it.
fn lone_surrogates(transcript: &Transcript) -> Vec<Finding> {
    let conversation = &transcript.conversation;
    let mut findings = Vec::new();
    for (id, entry) in (0..).map(EntryId::new).zip(conversation.entries()) {
        if !entry.is(Marks::LONE_SURROGATE) {
            continue;
        }

        let mut finding = Finding::lone_surrogate().at_entry(conversation, id);
        if transcript.format == Some(Format::ClaudeCode) {
            finding = finding.with_recovery(Recovery::FixesOnLoading);
        }
        findings.push(finding);
    }
    findings
}
