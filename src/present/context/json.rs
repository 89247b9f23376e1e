//! A context report as JSON.

use std::collections::BTreeMap;
use std::io::{self, Write};

use rayon::prelude::*;
use serde::Serialize;
use strum::VariantArray;

use super::names::{group_name, part_name};
use crate::analysis::context::{Category, ContextReport, Grouping, Groups, Part, Sample};
use crate::cost::{Certainty, Usd};
use crate::json;
use crate::model::Conversation;
use crate::text::sanitise::inert_json;

const ITEMS_PER_BATCH: usize = 256;
const ITEMS_PER_ROUND: usize = ITEMS_PER_BATCH * 32;

/// All but the parts.
#[derive(Serialize)]
struct SummaryJson {
    usd: Usd,
    complete: bool,
    has_usage: bool,
    requests: u64,
    tools: Vec<GroupJson>,
    files: Vec<GroupJson>,
    kinds: Vec<GroupJson>,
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

/// Writes one object, as inert text. `conversation` is given if the report is of that one alone.
pub fn write_json(
    report: &ContextReport,
    conversation: Option<&Conversation>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let summary = json::encode(&summary(report));
    out.write_all(inert_json(summary.trim_end_matches('}')).as_bytes())?;

    let project = conversation.and_then(|conversation| conversation.facts.project.as_deref());
    out.write_all(br#","parts":["#)?;
    write_items(
        &report.parts,
        |part| part_json(part, conversation, project),
        out,
    )?;

    out.write_all(br#"],"timeline":["#)?;
    if let Some(conversation) = conversation {
        write_items(
            &report.samples,
            |sample| sample_json(sample, conversation),
            out,
        )?;
    }
    out.write_all(b"]}\n")
}

/// A huge log has a million parts, so all cores encode them, and only some are in memory at a time.
fn write_items<'a, T: Sync, J: Serialize>(
    items: &'a [T],
    to_json: impl Fn(&'a T) -> J + Sync,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut separator = "";

    for round in items.chunks(ITEMS_PER_ROUND) {
        let encode = |batch: &'a [T]| json::encode(&batch.iter().map(&to_json).collect::<Vec<_>>());
        let arrays: Vec<_> = round.par_chunks(ITEMS_PER_BATCH).map(encode).collect();

        for array in arrays {
            let inside_brackets = &array[1..array.len() - 1];
            write!(out, "{separator}{}", inert_json(inside_brackets))?;
            separator = ",";
        }
    }
    Ok(())
}

fn summary(report: &ContextReport) -> SummaryJson {
    let (tools, files) = rayon::join(
        || groups_json(report, Grouping::Tool),
        || groups_json(report, Grouping::File),
    );

    SummaryJson {
        usd: Usd(report.total.usd),
        complete: report.total.certainty == Certainty::Exact,
        has_usage: report.has_usage(),
        requests: report.requests,
        tools,
        files,
        kinds: groups_json(report, Grouping::Kind),
    }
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

    for group in Groups::of(&report.parts, grouping, usize::MAX).list {
        let label = match grouping {
            Grouping::Kind => <&str>::from(group.costliest.kind).into(),
            Grouping::Tool if group.costliest.subject.tool.is_none() => continue,
            _ => group_name(&group, grouping, None).title,
        };
        listed.push(GroupJson {
            label,
            blocks: group.figures.blocks,
            tokens: group.figures.tokens,
            estimated: group.figures.is_estimate,
            usd: Usd(group.figures.costs.total()),
            advisor_usd: Usd(group.figures.costs.advisor),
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
