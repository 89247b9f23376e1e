//! A context report as JSON.

use std::collections::BTreeMap;

use serde::Serialize;
use strum::VariantArray;

use super::names::{group_name, part_name};
use crate::analysis::context::{Category, ContextReport, Grouping, Groups, Part, Sample};
use crate::cost::{Certainty, Usd};
use crate::json;
use crate::model::Conversation;

#[derive(Serialize)]
struct ReportJson<'a> {
    usd: Usd,
    complete: bool,
    has_usage: bool,
    requests: u64,
    parts: Vec<PartJson<'a>>,
    tools: Vec<GroupJson>,
    files: Vec<GroupJson>,
    kinds: Vec<GroupJson>,
    timeline: Vec<SampleJson>,
}

#[derive(Serialize)]
struct PartJson<'a> {
    kind: &'static str,
    id: Option<&'a str>,
    label: String,
    tool: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u32>,
    tokens: u64,
    estimated: bool,
    requests: u64,
    usd: Usd,
    output_usd: Usd,
    written_usd: Usd,
    read_usd: Usd,
    rewritten_usd: Usd,
    advisor_usd: Usd,
}

#[derive(Serialize)]
struct GroupJson {
    label: String,
    blocks: u64,
    tokens: u64,
    estimated: bool,
    usd: Usd,
    advisor_usd: Usd,
}

#[derive(Serialize)]
struct SampleJson {
    line: u32,
    tokens: BTreeMap<&'static str, u64>,
    advisor: bool,
    cache_miss: bool,
    compaction: bool,
}

/// `conversation` is given if the report is of that one alone.
pub fn to_json(report: &ContextReport, conversation: Option<&Conversation>) -> String {
    let project = conversation.and_then(|conversation| conversation.facts.project.as_deref());
    let parts = report
        .parts
        .iter()
        .map(|part| part_json(part, conversation, project));

    let mut timeline = Vec::new();
    if let Some(conversation) = conversation {
        timeline.extend(
            report
                .samples
                .iter()
                .map(|sample| sample_json(sample, conversation)),
        );
    }

    json::encode(&ReportJson {
        usd: Usd(report.total.usd),
        complete: report.total.certainty == Certainty::Exact,
        has_usage: report.has_usage(),
        requests: report.requests,
        parts: parts.collect(),
        tools: groups_json(report, Grouping::Tool),
        files: groups_json(report, Grouping::File),
        kinds: groups_json(report, Grouping::Kind),
        timeline,
    })
}

fn part_json<'a>(
    part: &'a Part,
    conversation: Option<&Conversation>,
    project: Option<&str>,
) -> PartJson<'a> {
    let block = conversation
        .zip(part.entry)
        .map(|(conversation, id)| &conversation[id]);

    PartJson {
        kind: part.kind.into(),
        id: part.subject.call_id.as_deref(),
        label: part_name(part.kind, &part.subject, project).to_label(),
        tool: part.subject.tool.as_deref(),
        file: part.subject.file.as_deref(),
        line: block.map(|block| block.line).filter(|&line| line > 0),
        tokens: part.tokens,
        estimated: part.is_estimate,
        requests: part.requests,
        usd: Usd(part.costs.total()),
        output_usd: Usd(part.costs.output),
        written_usd: Usd(part.costs.written),
        read_usd: Usd(part.costs.read),
        rewritten_usd: Usd(part.costs.rewritten),
        advisor_usd: Usd(part.costs.advisor),
    }
}

fn groups_json(report: &ContextReport, grouping: Grouping) -> Vec<GroupJson> {
    let mut listed = Vec::new();

    for group in Groups::of(&report.parts, grouping).list {
        let label = match grouping {
            Grouping::Kind => <&str>::from(group.dearest.kind).into(),
            Grouping::Tool if group.dearest.subject.tool.is_none() => continue,
            _ => group_name(&group, grouping, None).title,
        };
        listed.push(GroupJson {
            label,
            blocks: group.blocks,
            tokens: group.tokens,
            estimated: group.is_estimate,
            usd: Usd(group.costs.total()),
            advisor_usd: Usd(group.costs.advisor),
        });
    }
    listed
}

fn sample_json(sample: &Sample, conversation: &Conversation) -> SampleJson {
    let mut tokens = BTreeMap::new();
    for (&category, count) in Category::VARIANTS.iter().zip(sample.by_category) {
        if count > 0 {
            tokens.insert(category.into(), count);
        }
    }

    SampleJson {
        line: conversation[sample.exchange].line,
        tokens,
        advisor: sample.consulted_advisor,
        cache_miss: sample.missed_cache,
        compaction: sample.follows_compaction,
    }
}
