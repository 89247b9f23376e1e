//! The made-up API's rules for messages.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{advisor, binds_thinking, is_word, list, signature, text};

/// A walk through the messages of one request.
struct Walk<'a> {
    body: &'a Value,
    has_binding_beta: bool,
    used_ids: Vec<&'a str>,
    client_calls: Vec<&'a str>,
    running_calls: Vec<&'a str>,
    server_call: Option<&'a str>,
}

pub fn judge<'a>(body: &'a Value, betas: &str) -> Result<Option<&'a str>> {
    let messages = list(&body["messages"]);
    ensure!(!messages.is_empty(), "at least one message is required");

    let mut turns: Vec<_> = messages.iter().collect();
    turns.retain(|message| !only_sets_effort(message));
    judge_roles(&turns)?;

    let mut walk = Walk {
        body,
        has_binding_beta: betas.contains("thinking-binding-controls"),
        used_ids: Vec::new(),
        client_calls: Vec::new(),
        running_calls: Vec::new(),
        server_call: None,
    };
    for message in &turns {
        walk.message(message)?;
    }

    let ends_with_answer = turns.last().is_some_and(|last| last["role"] == "assistant");
    let may_end_so = walk.server_call.is_some() || body.get("compaction").is_some();
    ensure!(
        walk.client_calls.is_empty() && (!ends_with_answer || may_end_so),
        "the user must speak last"
    );
    ensure!(
        walk.server_call.is_none() || advisor(body).is_some(),
        "a call is pending, and its tool is gone"
    );
    Ok(walk.server_call)
}

fn only_sets_effort(message: &Value) -> bool {
    message["role"] == "system"
        && list(&message["content"]).is_empty()
        && message["output_config"]["effort"].is_string()
}

/// Stricter than the real API, which also takes two messages of one role in a row.
fn judge_roles(messages: &[&Value]) -> Result<()> {
    let mut previous = &Value::Null;
    for message in messages {
        let role = text(&message["role"]);
        let is_in_order = match (text(&previous["role"]), role) {
            ("" | "assistant", "user") | ("user", "system") | ("user" | "system", "assistant") => {
                true
            }
            ("assistant", "system") => ends_in_server_result(previous),
            _ => false,
        };
        ensure!(
            is_in_order,
            "roles must alternate, and {role} is out of place"
        );
        previous = message;
    }
    Ok(())
}

fn ends_in_server_result(message: &Value) -> bool {
    let last = list(&message["content"]).last();
    last.is_some_and(|block| text(&block["type"]).ends_with("_tool_result"))
}

impl<'a> Walk<'a> {
    fn message(&mut self, message: &'a Value) -> Result<()> {
        let content = list(&message["content"]);
        let is_assistant = message["role"] == "assistant";
        ensure!(
            content
                .last()
                .is_some_and(|last| last["type"] != "thinking"),
            "a message is empty or ends in thinking"
        );

        for block in content {
            if block["type"] == "tool_result" {
                self.client_result(block)?;
                continue;
            }

            if !is_assistant {
                ensure!(self.client_calls.is_empty(), "tool results must come first");
                ensure!(
                    self.server_call.is_none(),
                    "a server tool use has no result"
                );
            }
            self.block(block)?;
        }

        ensure!(
            is_assistant || self.client_calls.is_empty(),
            "a tool_use has no tool_result"
        );
        Ok(())
    }

    fn block(&mut self, block: &'a Value) -> Result<()> {
        match text(&block["type"]) {
            "text" => ensure!(
                !text(&block["text"]).trim().is_empty(),
                "a text block is blank"
            ),
            "thinking" | "redacted_thinking" => self.thinking(block)?,
            "tool_use" => {
                let id = self.new_id(block)?;
                ensure!(
                    is_word(id, "_-"),
                    "tool_use.id: String should match pattern"
                );
                ensure!(block["input"].is_object(), "input must be an object");
                self.client_calls.push(id);
            }
            "server_tool_use" => {
                let id = self.new_id(block)?;
                let is_ours = id
                    .strip_prefix("srvtoolu_")
                    .is_some_and(|rest| is_word(rest, "_"));
                ensure!(is_ours, "server_tool_use.id: String should match pattern");
                ensure!(
                    self.server_call.replace(id).is_none(),
                    "a call has no result"
                );
            }
            kind if kind.ends_with("_tool_result") => {
                let call = self.server_call.take();
                ensure!(
                    call.is_some() && call == block["tool_use_id"].as_str(),
                    "advice has no call"
                );
                ensure!(
                    block["content"]["encrypted_content"] != "foreign",
                    "Advisor tool result content could not be processed."
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn new_id(&mut self, call: &'a Value) -> Result<&'a str> {
        let id = text(&call["id"]);
        ensure!(
            !self.used_ids.contains(&id),
            "`tool_use` ids must be unique"
        );
        self.used_ids.push(id);
        Ok(id)
    }

    fn client_result(&mut self, result: &'a Value) -> Result<()> {
        let id = text(&result["tool_use_id"]);
        let open = if self.running_calls.contains(&id) {
            &mut self.running_calls
        } else {
            &mut self.client_calls
        };
        let position = open.iter().position(|call| *call == id);
        open.remove(position.context("a tool_result has no tool_use")?);

        ensure!(
            result.get("status").is_none() || result.get("is_error").is_none(),
            "status and is_error cannot be sent together"
        );
        if result["status"] == "running" {
            let tools = list(&self.body["tools"]);
            let can_wait = tools.iter().any(|tool| tool["type"] == "wait_20261101");
            ensure!(can_wait, "a running result needs the wait tool");
            self.running_calls.push(id);
        }
        Ok(())
    }

    fn thinking(&self, block: &Value) -> Result<()> {
        ensure!(
            block.get("cache_control").is_none(),
            "thinking.cache_control: Extra inputs are not permitted"
        );
        if block["type"] == "redacted_thinking" {
            return Ok(());
        }

        let binding = &self.body["thinking"]["block_binding"];
        let drops_stale = binding["prefix_mismatch_behavior"] == "drop_block";
        ensure!(
            !drops_stale || self.has_binding_beta,
            "block_binding needs its beta"
        );

        let signed = text(&block["signature"]);
        let is_stale = binds_thinking(self.body)
            && signed.starts_with("bound")
            && signed != signature(self.body);
        ensure!(
            !signed.is_empty() && (!is_stale || drops_stale),
            "Invalid `signature` in `thinking` block"
        );
        Ok(())
    }
}
