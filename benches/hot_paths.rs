//! The hot paths on made-up input, each at two sizes a factor of ten apart, so that growth shows.

#![allow(clippy::unwrap_used)]

#[allow(dead_code)]
#[path = "../tests/suite/support/mod.rs"]
mod support;

use std::path::PathBuf;

use counsel::catalog::Catalog;
use counsel::cost::Ledger;
use counsel::export::{Export, Format};
use counsel::model::history::Target;
use counsel::model::sse::Decoder;
use counsel::text::{Document, Form, Section};
use counsel::transcript::search::{Query, searchable};
use counsel::transcript::{Loader, Need, Transcript};
use divan::Bencher;
use divan::counter::BytesCount;
use serde_json::json;
use support::api;
use support::log::{Log, call, result, text};
use support::program::Home;
use support::ui::Ui;

const TURNS: [usize; 2] = [1_000, 10_000];
const KILOBYTES: [usize; 2] = [200, 2_000];

fn main() {
    divan::Divan::default()
        .sample_count(10)
        .config_with_args()
        .main();
}

fn answer(kilobytes: usize) -> String {
    let part = |number| {
        format!(
            "## Part {number}\n\n{}\n\n{}\n\n",
            "Some *words* in a row. ".repeat(39),
            api::ANSWER
        )
    };
    (0..kilobytes).map(part).collect()
}

/// A log in which each turn runs one command.
fn log(turns: usize) -> (Home, PathBuf, BytesCount) {
    let output = "test pool::drains ... ok\n".repeat(80);
    let turn = |log: Log, number: usize| {
        let (id, tool) = (format!("msg_{number}"), format!("toolu_{number}"));
        let log = log
            .prompt("Run the tests.")
            .block(&id, text("I will."))
            .block(&id, call(&tool, "Bash", json!({ "command": "make" })));
        log.user(json!([result(&tool, &output)]))
            .block(&format!("{id}_end"), text(&answer(1)))
    };
    let (home, text) = (Home::new(), (0..turns).fold(Log::default(), turn).text());
    let path = home.write("log", &text);
    (home, path, BytesCount::of_str(&text))
}

#[divan::bench(args = TURNS)]
fn index_a_log(bencher: Bencher, turns: usize) {
    let (_home, path, size) = log(turns);
    bencher
        .counter(size)
        .bench_local(|| Transcript::load(&path).unwrap());
}

#[divan::bench(args = TURNS)]
fn price_a_log(bencher: Bencher, turns: usize) {
    let ((_home, path, size), catalog) = (log(turns), Catalog::built_in());
    let read = || Transcript::read_all(&mut Loader::open(&path, Need::Costs).unwrap()).unwrap();
    bencher
        .counter(size)
        .bench_local(|| Ledger::of(&catalog, &read().conversation));
}

#[divan::bench(args = TURNS)]
fn search_a_log(bencher: Bencher, turns: usize) {
    let (_home, path, size) = log(turns);
    let (transcript, query) = (
        Transcript::load(&path).unwrap(),
        Query::new("needle").unwrap(),
    );
    bencher.counter(size).bench_local(|| {
        let bodies = transcript.store.sequential();
        transcript
            .conversation
            .entries()
            .iter()
            .map(|entry| query.count(&searchable(entry), &bodies))
            .sum::<usize>()
    });
}

#[divan::bench(args = TURNS)]
fn export_as_markdown(bencher: Bencher, turns: usize) {
    let ((_home, path, size), catalog) = (log(turns), Catalog::built_in());
    let transcript = Transcript::load(&path).unwrap();
    bencher.counter(size).bench_local(|| {
        Export::new(&catalog, &transcript, None).write(Format::Markdown, &mut std::io::sink())
    });
}

#[divan::bench(args = TURNS)]
fn derive_the_history(bencher: Bencher, turns: usize) {
    let (_home, path, _) = log(turns);
    let Transcript {
        conversation,
        store,
        ..
    } = Transcript::load(&path).unwrap();
    bencher.bench_local(|| {
        conversation.messages(
            &conversation.sendable_history(conversation.head(), Target::ANY),
            &store.sequential(),
        )
    });
}

#[divan::bench(args = TURNS)]
fn page_and_draw(bencher: Bencher, turns: usize) {
    let (home, path, _) = log(turns);
    let mut ui = Ui::opening(home, &path, false);
    bencher.bench_local(|| ui.keys("<pagedown>").buffer());
}

#[divan::bench(args = KILOBYTES)]
fn decode_a_stream(bencher: Bencher, kilobytes: usize) {
    let stream = api::sse(&api::events_for(&format!("#say {}", answer(kilobytes))));
    bencher
        .counter(BytesCount::of_str(&stream))
        .bench_local(|| {
            let mut decoder = Decoder::default();
            stream
                .as_bytes()
                .chunks(1400)
                .try_for_each(|chunk| decoder.push(chunk, &mut |data| divan::black_box_drop(data)))
        });
}

#[divan::bench(args = KILOBYTES)]
fn fold_a_stream(bencher: Bencher, kilobytes: usize) {
    let (home, stream) = (
        Home::new(),
        api::sse(&api::events_for(&format!("#say {}", answer(kilobytes)))),
    );
    let path = home.write("stream", &stream);
    bencher
        .counter(BytesCount::of_str(&stream))
        .bench_local(|| Transcript::load(&path).unwrap());
}

#[divan::bench(args = KILOBYTES)]
fn lay_out_one_more_delta(bencher: Bencher, kilobytes: usize) {
    let mut document = Document::new(vec![Section::new(Form::Markdown, answer(kilobytes))]);
    bencher.bench_local(|| {
        document.append("One more *sentence* arrives.\n\n");
        document.lines(document.piece_count() - 1, 100)
    });
}
