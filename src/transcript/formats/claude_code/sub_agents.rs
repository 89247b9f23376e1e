//! What a log says of its sub-agents: the calls that start them, and their results.

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Line;
use super::record::{Record, digest};
use super::session::Session;
use crate::json::{self, Str};
use crate::model::{AgentReport, Digest, Marks, Owner, Reported, Skeleton, TurnKey, Usage};
use crate::transcript::formats::Unreadable;

/// No model writes more than this for a token, so a lower count is the one from the start of the stream.
const MAX_OUTPUT_BYTES_PER_TOKEN: u64 = 20;
/// About what JSON adds around the text of an answer.
const BLOCK_OVERHEAD: usize = 32;

/// The calls that started sub-agents, by whatever names the sub-agent's own records use.
#[derive(Default)]
pub struct Delegations {
    calls: HashSet<Digest>,
    by_prompt: HashMap<Digest, Digest>,
    by_agent: HashMap<Digest, Digest>,
}

impl Delegations {
    pub(super) fn note_call(&mut self, skeleton: &Skeleton, block: &str) {
        if !skeleton.is(Marks::DELEGATES) {
            return;
        }

        self.calls.insert(skeleton.call);
        let input = json::field(block, "input").unwrap_or_default();
        if let Some(prompt) = json::text_field(input, "prompt") {
            self.by_prompt.insert(Digest::of(&*prompt), skeleton.call);
        }
    }

    pub(super) fn note_result(&mut self, skeleton: &Skeleton, details: Option<&RawValue>) {
        if self.calls.contains(&skeleton.call)
            && let Some(agent) =
                details.and_then(|details| json::text_field(details.get(), "agentId"))
        {
            self.note_agent(Digest::of(&*agent), skeleton.call);
        }
    }

    pub(super) fn note_agent(&mut self, agent: Digest, call: Digest) {
        self.by_agent.insert(agent, call);
    }
}

/// The call that started the sub-agent whose first record this is.
pub fn caller(delegations: &Delegations, first: &Record, prompt: Option<&str>) -> Option<Digest> {
    if let Some(call) = digest(&first.agent_id).and_then(|agent| delegations.by_agent.get(&agent)) {
        return Some(*call);
    }

    // One that is still running has no result to name it, but its first prompt is the call's.
    let text = json::string(prompt?).or_else(|| json::text_field(prompt?, "text"))?;
    delegations.by_prompt.get(&Digest::of(&*text)).copied()
}

/// The `toolUseResult` of a call that ran a sub-agent.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
struct AgentResult<'a> {
    status: Option<Str<'a>>,
    agent_id: Option<Str<'a>>,
    resolved_model: Option<Str<'a>>,
    total_tool_use_count: Option<u32>,
    usage: Option<Reported<'a>>,
    content: Option<&'a RawValue>,
}

/// What a tool result reports of the sub-agent that it ran, if it ran one.
pub fn report(
    line: &Line,
    call: Digest,
    turn: TurnKey,
    session: &Session,
) -> Result<Option<AgentReport>, Unreadable> {
    let Some(details) = line.record.tool_use_result.map(RawValue::get) else {
        return Ok(None);
    };
    if !details.starts_with('{')
        || !details.contains("\"agentId\"") && !details.contains("\"totalToolUseCount\"")
    {
        return Ok(None);
    }

    let result: AgentResult = match serde_json::from_str(details) {
        Ok(result) => result,
        // Other tools have results of every shape.
        Err(_) if json::field(details, "usage").is_none() => return Ok(None),
        Err(error) => return Err(error.into()),
    };
    let last_usage = result
        .usage
        .as_ref()
        .map(Usage::from)
        .filter(Usage::has_prompt);
    let runs_in_background = result.status.as_deref() == Some("async_launched");
    if last_usage.is_none() && !runs_in_background {
        return Ok(None);
    }

    let answer_bytes = result.content.map_or(0, |content| {
        content.get().len().saturating_sub(BLOCK_OVERHEAD)
    });
    let output = last_usage
        .as_ref()
        .map_or(0, |usage| usage.top_level().output);

    Ok(Some(AgentReport {
        identity: Digest::of((call, digest(&result.agent_id), line.at)),
        owner: Owner {
            session: session.owner().session,
            agent: digest(&result.agent_id),
        },
        turn,
        line: line.origin.line,
        at: line.at,
        is_copied: session.is_copied(line),
        model: result.resolved_model.as_deref().map(Into::into),
        last_usage,
        usage_is_final: output * MAX_OUTPUT_BYTES_PER_TOKEN >= answer_bytes as u64,
        tool_calls: result.total_tool_use_count.unwrap_or(u32::MAX),
    }))
}
