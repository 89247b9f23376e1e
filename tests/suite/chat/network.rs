//! `ask` and `compare`: the real binary against a real server.

use std::io::Write;

use counsel::transcript::Transcript;
use serde_json::{Value, json};

use crate::support::program::{Home, KEY};
use crate::support::server::{self, Server, closed_port, head, stream_head};
use crate::support::{api, assert_has, assert_lacks, read, responses, total};

#[test]
fn the_answer_goes_to_standard_output_and_advice_and_cost_to_standard_error() {
    let server = Server::api();
    let home = Home::talking_to(&server.url).with("ANTHROPIC_CUSTOM_HEADERS", "X-Team: blue");
    let ran = home.pipe(b"piped\r\n", &["ask", "#advise"]).with_status(0);
    assert_eq!(ran.out, format!("Let me ask.\n\n{}\n", api::ANSWER));
    ["Close the queue first", "$0.0210"]
        .into_iter()
        .for_each(|text| assert_has(&ran.errors, text));
    let request = &server.received()[0];
    assert_eq!(
        request.json()["messages"][0]["content"][0]["text"],
        "#advise\n\npiped\n"
    );
    assert_eq!(request.target, "POST /v1/messages HTTP/1.1");
    let headers = ["x-api-key", "anthropic-version", "anthropic-beta", "x-team"]
        .map(|name| &request.headers[name]);
    assert_eq!(
        headers,
        [KEY, "2023-06-01", "advisor-tool-2026-03-01", "blue"]
    );
    [KEY, "blue", "made-up-cookie"]
        .into_iter()
        .for_each(|secret| assert_lacks(&home.read(home.journal()), secret));
}

#[test]
fn a_stream_that_comes_a_byte_at_a_time_is_read_whole() {
    let stream = api::sse(&api::events_for("#advise #say 日本語 🦀 é"));
    let bytes = stream_head() + &stream;
    let server = Server::new(move |_, socket| {
        socket
            .set_nodelay(true)
            .and(bytes.bytes().try_for_each(|byte| socket.write_all(&[byte])))
    });
    let printed = Home::talking_to(&server.url)
        .run(&["ask", "--json", "hello"])
        .with_status(0)
        .json();
    assert_eq!(printed["responses"], json!(responses(&read(&stream))));
    assert_eq!(
        [
            &printed["responses"][0]["content"][4]["text"],
            &printed["cost"]["usd"]
        ],
        [&json!("日本語 🦀 é"), &json!(0.021)]
    );
}

#[test]
fn each_failure_gives_one_message_and_keeps_the_prompt() {
    let elsewhere = Server::api();
    let (_socket, unreachable) = closed_port();
    let servers = [
        head(401, "") + &api::error_body(&format!("invalid x-api-key {KEY}")).to_string(),
        head(403, "content-type: text/html\r\n")
            + "<html><title>Blocked by policy</title><body>\x1b[2J</body></html>",
        head(200, "content-type: text/html\r\n") + "<html><title>Sign in</title></html>",
        head(307, &format!("location: {}/v1/messages\r\n", elsewhere.url)),
    ]
    .map(Server::fixed);
    let urls = servers
        .iter()
        .map(|server| &server.url)
        .chain([&unreachable]);
    for (url, expected) in urls.zip([
        "ANTHROPIC_API_KEY",
        "Blocked by policy",
        "Sign in",
        "Redirects are not followed",
        "ANTHROPIC_BASE_URL",
    ]) {
        let home = Home::talking_to(url);
        let (ran, journal) = (
            home.run(&["ask", "precious words"]).with_status(1),
            home.read(home.journal()),
        );
        assert_has(&ran.errors, expected);
        assert_eq!(
            (ran.errors.matches("counsel: ").count(), &*ran.out),
            (1, ""),
            "{ran:?}"
        );
        assert_has(&journal, "precious words");
        assert_lacks(&(journal + &ran.errors), KEY);
    }
    assert_eq!(
        servers.each_ref().map(|server| server.received().len()),
        [1; 4]
    );
    assert!(elsewhere.received().is_empty());
}

#[test]
fn an_overloaded_server_is_tried_again() {
    let server = Server::new(|request, socket| match request.number {
        0 | 1 => socket.write_all(head(529, "retry-after-ms: 1\r\n").as_bytes()),
        _ => server::answer(request, socket),
    });
    let ran = Home::talking_to(&server.url)
        .run(&["ask", "--json", "hello"])
        .with_status(0);
    assert_eq!(
        (&ran.json()["cost"]["usd"], &ran.json()["cost"]["complete"]),
        (&json!(0.003), &json!(true))
    );
    assert_has(&ran.errors, "HTTP 529; retrying");
}

#[test]
fn a_stalled_stream_is_given_up_and_the_conversation_goes_on() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.configure("stall-timeout = 1");
    assert_has(
        &home.run(&["ask", "#advise #hang"]).with_status(1).errors,
        "nothing arrived for 1 s",
    );
    home.configure("");
    home.run(&["ask", "next", "--resume"]).with_status(0);
    assert_eq!(
        total(&Transcript::load(&home.journal()).unwrap()),
        "≥0.00501"
    );
}

#[test]
fn spacing_between_citations_goes_back_until_a_server_rejects_it() {
    let cited = json!({ "type": "text", "text": "So", "citations": [{ "cited_text": "So" }] });
    let content = json!([cited, { "type": "text", "text": " " }, cited]);
    let server = Server::new(|request, socket| match request.number {
        0 => write!(
            socket,
            "{}{}",
            head(400, ""),
            api::error_body("text content blocks must contain non-whitespace text")
        ),
        _ => server::answer(request, socket),
    });
    let home = Home::talking_to(&server.url);
    home.write(
        "history",
        json!([{ "role": "user", "content": "Search" }, { "role": "assistant", "content": content }]).to_string(),
    );
    assert_has(
        &home
            .run(&["ask", "more", "--resume", "history"])
            .with_status(0)
            .errors,
        "left out",
    );
    let sent: Vec<_> = server
        .received()
        .iter()
        .map(|request| request.json()["messages"][1]["content"].take())
        .collect();
    assert_eq!(sent, [content, json!([cited, cited])]);
}

#[test]
fn limits_survive_a_resume_and_so_does_a_torn_line() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.run(&[
        "ask",
        "#advise",
        "--max-advisor-calls",
        "1",
        "--budget",
        "0.022",
    ])
    .with_status(0);
    std::fs::File::options()
        .append(true)
        .open(home.journal())
        .unwrap()
        .write_all(br#"{"t":1,"counsel":{"ev"#)
        .unwrap();
    home.run(&["ask", "#advise", "--resume"]).with_status(0);
    assert_has(
        &home.run(&["ask", "more", "--resume"]).with_status(1).errors,
        "budget of $0.022 is spent",
    );
    let tools: Vec<_> = server
        .received()
        .iter()
        .map(|request| request.json()["tools"][0]["max_uses"].clone())
        .collect();
    assert_eq!(
        (
            tools,
            responses(&Transcript::load(&home.journal()).unwrap()).len()
        ),
        (vec![json!(1), Value::Null], 2)
    );
}

#[test]
fn another_programs_conversation_goes_on_in_a_new_journal() {
    let (server, log) = (Server::api(), crate::support::log::working_session().text());
    let home = Home::talking_to(&server.url);
    home.write("log", &log);
    home.run(&["ask", "And now?", "--resume", "log"])
        .with_status(0);
    assert_has(
        &server.received()[0].json().to_string(),
        "Close the queue before the join.",
    );
    assert_eq!(
        (
            home.read("log"),
            &home.run(&["cost", "--json", "."]).json()["usd"]
        ),
        (log, &json!(0.03))
    );
}

#[test]
fn images_and_pdfs_are_attached_unless_they_pass_a_limit() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    let png = |side: u32| {
        [
            &b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..],
            &side.to_be_bytes(),
            &side.to_be_bytes(),
            &[8, 6, 0, 0, 0],
        ]
        .concat()
    };
    let pdf =
        |pages| format!("%PDF-1.4\n1 0 obj << /Type /Pages /Count {pages} >> endobj").into_bytes();
    for (bytes, problem) in [
        (png(9000), "limit is 8000"),
        (pdf(601), "601 PDF pages"),
        (vec![0, 159, 146], "not UTF-8"),
    ] {
        home.write("file", bytes);
        assert_has(
            &home
                .run(&["ask", "look", "--attach", "file"])
                .with_status(2)
                .errors,
            problem,
        );
    }
    home.write("a", png(10));
    home.write("b", pdf(2));
    home.run(&["ask", "look", "--attach", "a", "--attach", "b"])
        .with_status(0);
    let content = &server.received()[0].json()["messages"][0]["content"];
    assert_eq!(
        [0, 1].map(|index| &content[index]["source"]["media_type"]),
        ["image/png", "application/pdf"]
    );
}

#[test]
fn a_comparison_has_exact_costs_and_one_failure_loses_no_other_run() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.write(
        "prompts",
        "\u{feff}#advise\r\n\r\n{\"prompt\": \"#error\"}\r\n",
    );
    let setups = [
        "--setup",
        "sonnet-5",
        "--setup",
        "sonnet-5+opus-4-8@medium",
        "--setup",
        "opus-4-8",
    ];
    let runs = home
        .run(&[&["compare", "--json", "--prompts", "prompts"][..], &setups].concat())
        .with_status(1)
        .json();
    let summary = |run: &Value| {
        format!(
            "{} {} {} {}",
            run["setup"].as_str().unwrap(),
            run["usd"],
            run["advisor_calls"],
            run["complete"]
        )
    };
    let summaries: Vec<_> = runs.as_array().unwrap().iter().map(summary).collect();
    assert_eq!(
        summaries[..4],
        [
            "sonnet-5 0.003 0 true",
            "sonnet-5+opus-4-8@medium 0.021 1 true",
            "opus-4-8 0.0075 0 true",
            "sonnet-5 0.00201 0 false"
        ]
    );
    assert_eq!((summaries.len(), home.journals().len()), (6, 6));
    assert_eq!(
        server
            .received()
            .iter()
            .filter(|request| request.json()["output_config"]["effort"] == "medium")
            .count(),
        2
    );
}

#[test]
fn a_workload_shares_one_budget() {
    let server = Server::api();
    let ran = Home::talking_to(&server.url).pipe(
        b"a\nb\nc\nd\n",
        &[
            "compare",
            "--prompts",
            "-",
            "--setup",
            "sonnet-5",
            "--jobs",
            "1",
            "--budget",
            "0.005",
        ],
    );
    assert_has(&ran.with_status(1).errors, "2 runs not started");
    assert_eq!(server.received().len(), 2);
}

#[cfg(unix)]
mod local_programs {
    use super::*;
    use crate::support::program::eventually;

    fn result_of(home: &Home, server: &Server, arguments: &[&str]) -> String {
        home.run(&[&["ask", "--tool", "bash"], arguments].concat())
            .with_status(0);
        server.received().last().unwrap().json()["messages"][2]["content"][0]["content"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    #[test]
    fn a_command_needs_yes_and_gets_no_key_and_no_input() {
        let server = Server::api();
        let home = Home::talking_to(&server.url).with("MY_COPY", KEY);
        assert_has(&result_of(&home, &server, &["#run touch ran"]), "not run");
        assert!(!home.path("ran").exists());
        assert_eq!(
            result_of(
                &home,
                &server,
                &[
                    "--yes",
                    "#run echo \"[$ANTHROPIC_API_KEY$MY_COPY]\"; cat; exit 3"
                ]
            ),
            "[]\n[exit status 3]"
        );
    }

    #[test]
    fn output_is_capped_and_a_time_out_ends_the_whole_group() {
        let server = Server::api();
        let home = Home::talking_to(&server.url);
        let capped = result_of(&home, &server, &["--yes", "#run yes | head -c 100000"]);
        assert!(
            capped.len() < 33_000 && capped.ends_with("67232 more bytes were left out]"),
            "{}",
            capped.len()
        );
        home.configure("tool-timeout = 1");
        let result = result_of(&home, &server, &["--yes", "#run sleep 600 & echo $!; wait"]);
        assert_has(&result, "timed out");
        let state = || {
            std::process::Command::new("ps")
                .args(["-o", "stat=", "-p", result.lines().next().unwrap()])
                .output()
                .unwrap()
                .stdout
        };
        assert!(eventually(|| state()
            .first()
            .is_none_or(|state| *state == b'Z')));
    }

    #[test]
    fn a_users_tool_gets_its_input_as_json() {
        let server = Server::new(|request, socket| {
            let events = api::respond(&request.json(), "advisor-tool-2026-03-01", request.number);
            write!(
                socket,
                "{}{}",
                stream_head(),
                api::sse(events.events()).replace("\"bash\"", "\"echo\"")
            )
        });
        let home = Home::talking_to(&server.url);
        home.configure("[tools.echo]\ndescription = 'Echoes.'\ncommand = ['cat']");
        assert_eq!(
            result_of(
                &home,
                &server,
                &["--yes", "--tool", "echo", "#run $(touch ran)"]
            ),
            r#"{"command":"$(touch ran)"}"#
        );
        assert!(!home.path("ran").exists());
    }

    #[test]
    fn the_key_may_come_from_a_command_and_the_journal_is_private() {
        use std::os::unix::fs::PermissionsExt;
        let server = Server::api();
        let home = Home::new().with("ANTHROPIC_BASE_URL", &server.url);
        home.configure(&format!("key-command = ['echo', '{KEY}']"));
        home.run(&["ask", "hello"]).with_status(0);
        assert_eq!(
            (
                &*server.received()[0].headers["x-api-key"],
                home.journal().metadata().unwrap().permissions().mode() & 0o777
            ),
            (KEY, 0o600)
        );
    }
}
