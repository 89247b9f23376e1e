//! What a log says of its sub-agents: the calls that start them, and their results.

use foldhash::{HashMap, HashSet};

use super::Line;
use super::record::Record;
use super::session::Session;
use crate::json::{self, Cursor, FromFields, FromJson, Malformed, Str};
use crate::model::{AgentReport, Count, Digest, Marks, Owner, Reported, Skeleton, TurnKey, Usage};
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

    pub(super) fn note_result(&mut self, skeleton: &Skeleton, record: &Record) {
        if let Some(ToolUseResult::OfAgent(details)) = record.tool_use_result
            && self.calls.contains(&skeleton.call)
            && let Some(agent) = json::text_field(details, "agentId")
        {
            self.note_agent(Digest::of(agent), skeleton.call);
        }
    }

    pub(super) fn note_agent(&mut self, agent: Digest, call: Digest) {
        self.by_agent.insert(agent, call);
    }
}

/// The call that started the sub-agent whose first record this is.
pub fn caller(delegations: &Delegations, first: &Record, prompt: Option<&str>) -> Option<Digest> {
    if let Some(call) = first
        .agent_id
        .and_then(|agent| delegations.by_agent.get(&agent))
    {
        return Some(*call);
    }

    // One that is still running has no result to name it, but its first prompt is the call's.
    let text = json::string(prompt?).or_else(|| json::text_field(prompt?, "text"))?;
    delegations.by_prompt.get(&Digest::of(&*text)).copied()
}

/// A record's `toolUseResult`, which has another shape for every tool.
#[derive(Clone, Copy, Debug)]
pub enum ToolUseResult<'a> {
    /// The JSON of one that seems to be a sub-agent's.
    OfAgent(&'a str),
    Other,
}

impl<'a> FromJson<'a> for ToolUseResult<'a> {
    fn read(cursor: &mut Cursor<'a>) -> Result<Self, Malformed> {
        if cursor.peek() != Some(b'{') {
            cursor.skip()?;
            return Ok(Self::Other);
        }

        let start = cursor.mark();
        let mut is_of_agent = false;
        cursor.open_object()?;
        while let Some(key) = cursor.next_key()? {
            is_of_agent |= matches!(key.json(), r#""agentId""# | r#""totalToolUseCount""#);
            cursor.skip()?;
        }

        if is_of_agent {
            return Ok(Self::OfAgent(cursor.since(start)));
        }
        Ok(Self::Other)
    }
}

/// The `toolUseResult` of a call that ran a sub-agent.
#[derive(Default)]
struct AgentResult<'a> {
    status: Option<Str<'a>>,
    agent_id: Option<Digest>,
    resolved_model: Option<Str<'a>>,
    total_tool_use_count: Option<Count>,
    usage: Option<Reported<'a>>,
    /// As JSON.
    content: Option<&'a str>,
}

impl<'a> FromFields<'a> for AgentResult<'a> {
    fn read_field(&mut self, name: &str, cursor: &mut Cursor<'a>) -> Result<(), Malformed> {
        match name {
            "status" => cursor.fill(&mut self.status),
            "agentId" => cursor.fill(&mut self.agent_id),
            "resolvedModel" => cursor.fill(&mut self.resolved_model),
            "totalToolUseCount" => cursor.fill(&mut self.total_tool_use_count),
            "usage" => cursor.fill(&mut self.usage),
            "content" => cursor.fill(&mut self.content),
            _ => cursor.skip(),
        }
    }
}

/// What a tool result reports of the sub-agent that it ran, if it ran one.
pub fn report(
    line: &Line,
    call: Digest,
    turn: TurnKey,
    session: &Session,
) -> Result<Option<AgentReport>, Unreadable> {
    let Some(ToolUseResult::OfAgent(details)) = line.record.tool_use_result else {
        return Ok(None);
    };

    let result: AgentResult = match json::parse(details) {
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

    let answer = result.content.unwrap_or_default();
    let answer_bytes = answer.len().saturating_sub(BLOCK_OVERHEAD);
    let output = last_usage
        .as_ref()
        .map_or(0, |usage| usage.top_level().output);

    Ok(Some(AgentReport {
        identity: Digest::of((call, result.agent_id, line.at)),
        owner: Owner {
            session: session.owner().session,
            agent: result.agent_id,
        },
        turn,
        line: line.origin.line,
        at: line.at,
        is_copied: session.is_copied(line),
        model: result.resolved_model.as_deref().map(Into::into),
        last_usage,
        usage_is_final: output * MAX_OUTPUT_BYTES_PER_TOKEN >= answer_bytes as u64,
        tool_calls: result
            .total_tool_use_count
            .map_or(u32::MAX, |Count(count)| count),
    }))
}
