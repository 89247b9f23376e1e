//! Several files, or several runs in one, that tell of the same spending.

use proptest::prelude::*;
use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::client::{
    LOG_START, Stream, cost, cost_state, message, model_usage, report, total_of, usage,
};
use crate::support::log::{Log, text};
use crate::support::program::Home;
use crate::support::{lines, seeded};

#[test]
fn a_resumed_run_is_billed_for_what_is_new_whether_or_not_it_says_so() {
    let first = Stream::new("s")
        .answer("msg_1", "One", 1000)
        .result(model_usage(1000, 100));
    let resumed = Stream::new("s")
        .answer("msg_2", "Two", 2000)
        .result(model_usage(3000, 300))
        .with("usage", usage(2000, 200))
        .with("uuid", "r2");
    let telling = resumed
        .clone()
        .with("model_usage_since_last_result", model_usage(2000, 200));
    let from_nothing = resumed.clone().with("modelUsage", model_usage(2000, 200));

    assert_eq!(total_of(&telling.text()), "0.006");
    for second in [telling, resumed, from_nothing] {
        let home = Home::new();
        home.write("runs/b.jsonl", first.text());
        home.write("runs/a.jsonl", second.text());
        assert_eq!(cost(&home, &["runs"]), "0.009");
        assert_eq!(total_of(&(first.text() + &second.text())), "0.009");
    }
}

#[test]
fn runs_that_write_to_one_file_at_once_keep_their_own_totals() {
    let one = Stream::new("one")
        .answer("msg_1", "One", 1000)
        .result(model_usage(1000, 100));
    let other = Stream::new("other")
        .answer("msg_2", "Two", 2000)
        .result(model_usage(2500, 250));
    let interleaved = one
        .lines
        .iter()
        .zip(&other.lines)
        .flat_map(|(one, other)| [one, other]);

    assert_eq!(total_of(&lines(interleaved)), "0.0105");
    assert_eq!(total_of(&one.text().repeat(2)), "0.003");
}

#[test]
fn a_total_under_a_gateways_alias_is_not_added_to_its_responses() {
    let totals = json!({ "team-default": { "inputTokens": 1000, "outputTokens": 100 } });
    assert_eq!(
        total_of(
            &Log::default()
                .turn("one", "First")
                .add(cost_state(totals))
                .text()
        ),
        "0.003"
    );
}

#[test]
fn responses_that_only_share_a_gateways_id_and_a_prompt_size_all_count() {
    let home = Home::new();
    let log = Log::default()
        .prompt("one")
        .block("msg_fixed", text("First"))
        .with("/requestId", Value::Null);
    home.write("logs/original.jsonl", log.text());
    home.write("logs/copy.jsonl", log.text());
    home.write(
        "logs/later.jsonl",
        log.with("/timestamp", "2026-03-01T23:30:00Z").text(),
    );

    assert_eq!(cost(&home, &["logs"]), "0.006");
}

#[test]
fn a_forks_row_holds_only_its_own_spending_whichever_file_is_older() {
    let parent = Log::default().turn("one", "First").turn("two", "Second");
    let mut fork = parent.clone().turn("three", "Third");
    fork.records.insert(
        0,
        json!({ "type": "queue-operation", "timestamp": "2026-03-01T23:00:35Z" }),
    );

    let home = Home::new();
    home.write(
        "logs/a.jsonl",
        fork.text().replace("\"session\"", "\"fork\""),
    );
    home.write("logs/b.jsonl", parent.text());

    let groups = &report(&home, &["logs", "--by", "conversation"])["groups"];
    assert_eq!([&groups[0]["usd"], &groups[1]["usd"]], [0.006, 0.003]);
}

/// What one process of the client does.
#[derive(Clone, Debug)]
struct Process {
    /// Which of the sessions so far it goes on from.
    from: prop::sample::Index,
    forks: bool,
    responses: u64,
    sub_agent_responses: u64,
    side_requests: u64,
    keeps_stream: bool,
}

fn process() -> impl Strategy<Value = Process> {
    let fields = (
        any::<prop::sample::Index>(),
        any::<bool>(),
        1..3_u64,
        0..3_u64,
        0..3_u64,
        any::<bool>(),
    );
    fields.prop_map(
        |(from, forks, responses, sub_agent_responses, side_requests, keeps_stream)| Process {
            from,
            forks,
            responses,
            sub_agent_responses,
            side_requests,
            keeps_stream,
        },
    )
}

#[derive(Clone, Default)]
struct Session {
    id: String,
    records: Vec<Value>,
    /// Its running total, in requests of 1,000 tokens in and 100 out.
    requests: u64,
}

/// A client that writes logs and streams as Claude Code does, and knows what it really spent.
struct Client {
    home: Home,
    sessions: Vec<Session>,
    clock: i64,
    requests: u64,
}

impl Client {
    fn record(&mut self, session: &Session, mut record: Value) -> Value {
        self.clock += 1;
        let time = jiff::Timestamp::from_millisecond(LOG_START + self.clock * 1000).unwrap();
        record["timestamp"] = time.to_string().into();
        record["uuid"] = format!("u{}", self.clock).into();
        record["sessionId"] = session.id.as_str().into();
        record
    }

    fn response(&mut self, session: &Session) -> Value {
        let id = format!("msg_01MadeUp{:08}", self.clock);
        self.record(
            session,
            json!({ "type": "assistant", "message": message(&id, text("Done"), usage(1000, 100)) }),
        )
    }

    fn run(&mut self, process: &Process) {
        let mut position = process.from.index(self.sessions.len());
        if process.forks {
            let mut fork = self.sessions[position].clone();
            fork.id = format!("session-{}", self.sessions.len());
            fork.records.retain(|record| record["type"] != "cost-state");
            position = self.sessions.len();
            self.sessions.push(fork);
        }

        let mut session = self.sessions[position].clone();
        let prompt = self.record(
            &session,
            json!({ "type": "user", "message": { "content": "Go on" } }),
        );
        let mut stream = Stream::new(&session.id).with("written_at", prompt["timestamp"].clone());
        session.records.push(prompt);

        let mut sub_agent = Vec::new();
        for _ in 0..process.sub_agent_responses {
            let mut response = self.response(&session);
            response["isSidechain"] = true.into();
            response["agentId"] = format!("a{}", self.requests).into();
            sub_agent.push(response);
        }
        for _ in 0..process.responses {
            let response = self.response(&session);
            stream = stream.answer(response["message"]["id"].as_str().unwrap(), "Done", 1000);
            session.records.push(response);
        }

        let spent = process.responses + process.sub_agent_responses + process.side_requests;
        session.requests += spent;
        let totals = model_usage(session.requests * 1000, session.requests * 100);
        let mut state = cost_state(totals.clone());
        state["sessionId"] = session.id.as_str().into();
        session.records.push(state);
        stream = stream.result(totals).with(
            "model_usage_since_last_result",
            model_usage(spent * 1000, spent * 100),
        );

        let id = &session.id;
        self.home
            .write(&format!("logs/{id}.jsonl"), lines(&session.records));
        self.home.write(
            &format!("logs/{id}/subagents/agent-a{}.jsonl", self.requests),
            lines(&sub_agent),
        );
        if process.keeps_stream {
            self.home
                .write(&format!("streams/{}.jsonl", self.requests), stream.text());
        }
        self.requests += spent;
        self.sessions[position] = session;
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn resumes_forks_sub_agents_and_streams_add_up_to_what_was_served(processes in prop::collection::vec(process(), 1..7)) {
        let first = Session { id: "session-0".into(), ..Session::default() };
        let mut client = Client { home: Home::new(), sessions: vec![first], clock: 0, requests: 0 };
        client.home.write("streams/.keep", "");

        // A session that has never run has no log to fork.
        client.run(&Process { forks: false, ..processes[0].clone() });
        for process in &processes[1..] {
            client.run(process);
        }

        let served = (Decimal::new(3, 3) * Decimal::from(client.requests)).normalize().to_string();
        prop_assert_eq!(&cost(&client.home, &["logs"]), &served);
        prop_assert_eq!(&cost(&client.home, &["streams", "logs"]), &served);
    }
}

#[test]
fn an_older_copy_of_a_log_changes_nothing() {
    let home = Home::new();
    let older = Log::default()
        .turn("one", "First")
        .add(cost_state(model_usage(1500, 150)))
        .with("/timestamp", Value::Null);
    let newer = older
        .clone()
        .block("msg_two", text("Second"))
        .add(cost_state(model_usage(2500, 250)));

    home.write("logs/a.jsonl", older.text());
    home.write("logs/b.jsonl", newer.text());

    let report = home.run(&["cost", "--json", "logs"]).json();
    assert_eq!(report["usd"], 0.0075);
    assert_eq!(report["complete"], true);
}
