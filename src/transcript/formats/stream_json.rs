//! The output of `claude -p --output-format stream-json`.

use std::sync::Arc;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Output, Unreadable, unfinished, whole_line};
use crate::model::json::Str;
use crate::model::*;

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Record<'a> {
    #[serde(rename = "type")]
    kind: Str<'a>,
    session_id: Option<Str<'a>>,
    parent_tool_use_id: Option<Str<'a>>,
    timestamp: Option<Str<'a>>,
    cwd: Option<Str<'a>>,
    message: Option<&'a RawValue>,
    event: Option<&'a RawValue>,
    is_error: Option<bool>,
    stop_reason: Option<&'a RawValue>,
    usage: Option<&'a RawValue>,
    total_cost_usd: Option<f64>,
    #[serde(rename = "modelUsage")]
    model_usage: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ModelUsage {
    input_tokens: u32,
    output_tokens: u32,
    cache_read_input_tokens: u32,
    cache_creation_input_tokens: u32,
    web_search_requests: u32,
}

#[derive(Default)]
pub struct Run {
    /// The main agent, and each sub-agent by the call that started it.
    agents: HashMap<Option<Digest>, Agent>,
    session: Option<Digest>,
    /// The totals of `result` lines are cumulative from here.
    counted_since: RequestKey,
    next_uncounted: RequestKey,
    cost_so_far: f64,
}

struct Agent {
    thread: ThreadKey,
    turn: TurnKey,
    turn_is_over: bool,
    response: Option<Response>,
}

struct Response {
    id: Option<Arc<str>>,
    request: RequestKey,
    /// Its blocks come as stream events, and the `assistant` lines only repeat them.
    is_streamed: bool,
    has_final_usage: bool,
}

impl Response {
    fn end(&self, out: &mut Output) {
        let request = self.request;
        out.sink.emit(
            None,
            if self.is_streamed {
                unfinished(request)
            } else {
                Change::End {
                    request,
                    failure: None,
                }
            },
        );
    }
}

impl Agent {
    fn next_turn(&mut self, at: Option<Timestamp>, out: &mut Output) {
        if std::mem::take(&mut self.turn_is_over) {
            self.turn = out.open_turn(at, self.thread, Some(self.turn));
        }
    }

    fn begin(
        &mut self,
        id: Option<Arc<str>>,
        is_streamed: bool,
        at: Option<Timestamp>,
        origin: &Origin,
        out: &mut Output,
    ) {
        self.response.take().inspect(|earlier| earlier.end(out));
        self.next_turn(at, out);
        let request = out.open_request(at, self.turn, None, origin);
        self.response = Some(Response {
            id,
            request,
            is_streamed,
            has_final_usage: false,
        });
    }

    fn assistant(
        &mut self,
        json: &str,
        at: Option<Timestamp>,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), Unreadable> {
        let message: MessageFields = serde_json::from_str(json)?;
        if message.model.as_deref() == Some("<synthetic>") {
            out.notice(at, self.turn, Block::record(Notice::Error, origin, json));
            return Ok(());
        }
        let mut reply = Reply::new(&message, json, origin);
        // A later `message_delta` can only add to an envelope that is in memory.
        reply.envelope = Some(json::with_field(json, "content", "[]").as_str().into());
        if self
            .response
            .as_ref()
            .is_none_or(|current| current.id != reply.id)
        {
            self.begin(reply.id.clone(), false, at, origin, out);
        }
        let Some(Response {
            request,
            is_streamed: false,
            has_final_usage,
            ..
        }) = &mut self.response
        else {
            return Ok(());
        };
        *has_final_usage |= reply.usage_is_final;
        out.sink.emit(
            at,
            Change::Reply {
                request: *request,
                reply: reply.into(),
            },
        );
        for block in message.content.blocks(json) {
            let block = Block::read(&block, origin);
            out.sink.emit(
                at,
                Change::Entry {
                    turn: self.turn,
                    role: Role::Assistant,
                    request: Some(*request),
                    block,
                },
            );
        }
        Ok(())
    }

    fn user(&mut self, message: &str, at: Option<Timestamp>, origin: &Origin, out: &mut Output) {
        self.response
            .as_ref()
            .filter(|response| !response.is_streamed)
            .inspect(|response| response.end(out));
        self.next_turn(at, out);
        for block in blocks_of(message) {
            let block = Block::new(Scanned::of(block).user_skeleton(), block, origin);
            out.sink.emit(
                at,
                Change::Entry {
                    turn: self.turn,
                    role: Role::User,
                    request: None,
                    block,
                },
            );
        }
    }

    fn event(&mut self, event: WireEvent, stored: Option<Span>, origin: &Origin, out: &mut Output) {
        if let Step::MessageStart(message) = &event.step {
            self.begin(
                json::text_field(message, "id").map(Arc::from),
                true,
                None,
                origin,
                out,
            );
        }
        let concludes = matches!(event.step, Step::MessageDelta);
        if let Some(response) = self
            .response
            .as_mut()
            .filter(|response| response.is_streamed || concludes)
        {
            response.has_final_usage |= concludes;
            out.sink.emit(
                None,
                Change::Wire {
                    request: response.request,
                    event,
                    stored,
                },
            );
        }
    }

    /// The iterations of a `result` line are those of the last response, which may have had no final usage.
    fn conclude(&mut self, result: &Record, out: &mut Output) {
        self.turn_is_over = true;
        let Some(response) = self.response.take() else {
            return;
        };
        let iterations = result
            .usage
            .and_then(|usage| json::field(usage.get(), "iterations"))
            .filter(|list| *list != "[]");
        if let (false, Some(iterations), Some(stop)) =
            (response.has_final_usage, iterations, result.stop_reason)
        {
            let usage = json::object([("iterations", iterations)]);
            let parsed = serde_json::from_str::<Reported>(&usage)
                .map(|reported| Usage::from(&reported))
                .unwrap_or_default();
            let output: u64 = parsed
                .iterations()
                .iter()
                .filter(|pass| pass.is_executor())
                .map(|pass| pass.tokens.output)
                .sum();
            let usage = json::with_field(&usage, "output_tokens", &output.to_string());
            let delta = format!(
                r#"{{"type":"message_delta","delta":{{"stop_reason":{stop}}},"usage":{usage}}}"#
            );
            if let Some(event) = WireEvent::parse(&delta) {
                out.sink.emit(
                    None,
                    Change::Wire {
                        request: response.request,
                        event,
                        stored: None,
                    },
                );
            }
        }
        response.end(out);
    }
}

impl Run {
    pub fn read(
        &mut self,
        line: &str,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), Unreadable> {
        let record: Record = serde_json::from_str(line)?;
        let at = record.timestamp.as_deref().and_then(Timestamp::parse);
        if let Some(session) = &record.session_id
            && self.session.replace(Digest::of(&**session)) != self.session
        {
            self.counted_since = out.threader.keys.next_request();
            out.sink
                .emit(at, Change::Fact(Fact::Session((**session).into())));
        }
        if let Some(folder) = &record.cwd {
            out.sink
                .emit(at, Change::Fact(Fact::Project((**folder).into())));
        }
        let call = record.parent_tool_use_id.as_deref().map(Digest::of);
        let agent = self.agents.entry(call).or_insert_with(|| {
            let thread = out.threader.keys.thread();
            if call.is_some() {
                out.sink.emit(at, Change::SubAgent { thread, call });
            }
            Agent {
                thread,
                turn: out.open_turn(at, thread, None),
                turn_is_over: false,
                response: None,
            }
        });
        match (
            &*record.kind,
            record.message.or(record.event).map(RawValue::get),
        ) {
            ("assistant", Some(message)) => agent.assistant(message, at, origin, out)?,
            ("user", Some(message)) => agent.user(message, at, origin, out),
            ("stream_event", Some(event)) => {
                agent.event(
                    WireEvent::parse(event).ok_or(Unreadable::Shape)?,
                    whole_line(line, origin),
                    origin,
                    out,
                );
            }
            ("result", _) => {
                agent.conclude(&record, out);
                let (turn, kind) = (
                    agent.turn,
                    if record.is_error == Some(true) {
                        Notice::Error
                    } else {
                        Notice::Bookkeeping
                    },
                );
                out.notice(at, turn, Block::record(kind, origin, line));
                self.settle(&record, turn, out);
            }
            (
                "system" | "rate_limit_event" | "control_request" | "control_response"
                | "tool_progress",
                _,
            ) => {
                out.notice(
                    at,
                    agent.turn,
                    Block::record(Notice::Bookkeeping, origin, line),
                );
            }
            _ => out.notice(at, agent.turn, Block::record(Notice::Unknown, origin, line)),
        }
        Ok(())
    }

    fn settle(&mut self, result: &Record, turn: TurnKey, out: &mut Output) {
        let cost = result.total_cost_usd.unwrap_or_default();
        // A total that fell belongs to another process, which counted from nothing.
        if cost < std::mem::replace(&mut self.cost_so_far, cost) {
            self.counted_since = self.next_uncounted;
        }
        self.next_uncounted = out.threader.keys.next_request();
        let totals = json::fields(result.model_usage.map_or("{}", RawValue::get))
            .into_iter()
            .filter_map(|(model, totals)| {
                let totals: ModelUsage = serde_json::from_str(totals).ok()?;
                let mut usage = Usage::of(Tokens {
                    input: totals.input_tokens.into(),
                    output: totals.output_tokens.into(),
                    cache_read: totals.cache_read_input_tokens.into(),
                    write_5m: totals.cache_creation_input_tokens.into(),
                    write_1h: 0,
                });
                usage.web_searches = totals.web_search_requests;
                Some((Arc::from(model), usage))
            });
        let by_model: Box<[_]> = totals.collect();
        if !by_model.is_empty() {
            self.pause(out);
            out.sink.emit(
                None,
                Change::Totals {
                    turn,
                    since: self.counted_since,
                    by_model,
                },
            );
        }
    }

    pub fn pause(&mut self, out: &mut Output) {
        let mut open: Vec<_> = self
            .agents
            .values()
            .filter_map(|agent| agent.response.as_ref())
            .collect();
        open.sort_by_key(|response| response.request.0);
        open.into_iter().for_each(|response| response.end(out));
    }
}
