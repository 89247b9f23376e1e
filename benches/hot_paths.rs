//! The hot paths on made-up input, each at two sizes a factor of ten apart, so that growth shows.

#![allow(clippy::unwrap_used)]

#[allow(dead_code)]
#[path = "../tests/suite/support/mod.rs"]
mod support;

use std::io;
use std::path::PathBuf;

use counsel::catalog::Catalog;
use counsel::cost::Ledger;
use counsel::export::{Export, Format};
use counsel::model::history::Target;
use counsel::model::sse::Decoder;
use counsel::text::{Document, Form, JsonTree, Section};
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
const ROWS: [usize; 2] = [10_000, 100_000];
const KILOBYTES: [usize; 2] = [200, 2_000];

/// About what one TCP packet holds.
const PACKET_BYTES: usize = 1400;

fn main() {
    divan::Divan::default()
        .sample_count(10)
        .config_with_args()
        .main();
}

/// A transcript in a folder of its own, which lasts as long as this does.
struct Sample {
    home: Home,
    path: PathBuf,
    size: BytesCount,
}

impl Sample {
    fn new(content: &str) -> Self {
        let home = Home::new();
        Self {
            path: home.write("transcript", content),
            size: BytesCount::of_str(content),
            home,
        }
    }

    /// A log in which each turn runs one command.
    fn log(turns: usize) -> Self {
        let output = "test pool::drains ... ok\n".repeat(80);

        let mut log = Log::default();
        for number in 0..turns {
            let message = format!("msg_{number}");
            let tool = format!("toolu_{number}");
            log = log
                .prompt("Run the tests.")
                .block(&message, text("I will."))
                .block(&message, call(&tool, "Bash", json!({ "command": "make" })))
                .user(json!([result(&tool, &output)]))
                .block(&format!("{message}_end"), text(&answer(1)));
        }
        Self::new(&log.text())
    }

    /// A log whose one answer is a table.
    fn table(rows: usize) -> Self {
        let body = "| `pool<T>` | drains *first* |\n".repeat(rows);
        let table = format!("| name | effect |\n|-|-|\n{body}");
        Self::new(&Log::default().turn("List them.", &table).text())
    }

    fn load(&self) -> Transcript {
        Transcript::load(&self.path).unwrap()
    }
}

fn answer(kilobytes: usize) -> String {
    let paragraph = "Some *words* in a row. ".repeat(39);
    (0..kilobytes)
        .map(|number| format!("## Part {number}\n\n{paragraph}\n\n{}\n\n", api::ANSWER))
        .collect()
}

/// The events of one long answer, as the API sends them.
fn stream(kilobytes: usize) -> String {
    api::sse(&api::events_for(&format!("#say {}", answer(kilobytes))))
}

fn bench_export(bencher: Bencher, sample: &Sample, format: Format) {
    let catalog = Catalog::built_in();
    let transcript = sample.load();

    bencher.counter(sample.size).bench_local(|| {
        let export = Export::new(&catalog, &transcript, None);
        export.write(format, &mut io::sink()).unwrap();
    });
}

#[divan::bench(args = TURNS)]
fn index_a_log(bencher: Bencher, turns: usize) {
    let log = Sample::log(turns);
    bencher.counter(log.size).bench_local(|| log.load());
}

#[divan::bench(args = TURNS)]
fn price_a_log(bencher: Bencher, turns: usize) {
    let log = Sample::log(turns);
    let catalog = Catalog::built_in();

    bencher.counter(log.size).bench_local(|| {
        let mut loader = Loader::open(&log.path, Need::Costs).unwrap();
        let transcript = Transcript::read_all(&mut loader).unwrap();
        Ledger::of(&catalog, &transcript.conversation)
    });
}

#[divan::bench(args = TURNS)]
fn search_a_log(bencher: Bencher, turns: usize) {
    let log = Sample::log(turns);
    let transcript = log.load();
    let query = Query::new("needle").unwrap();

    bencher.counter(log.size).bench_local(|| {
        let bodies = transcript.store.sequential();
        let entries = transcript.conversation.entries().iter();
        let hits = entries.map(|entry| query.count(&searchable(entry), &bodies));
        hits.sum::<usize>()
    });
}

#[divan::bench(args = TURNS)]
fn export_as_markdown(bencher: Bencher, turns: usize) {
    bench_export(bencher, &Sample::log(turns), Format::Markdown);
}

#[divan::bench(args = ROWS)]
fn export_a_table_as_markdown(bencher: Bencher, rows: usize) {
    bench_export(bencher, &Sample::table(rows), Format::Markdown);
}

#[divan::bench(args = ROWS)]
fn export_a_table_as_html(bencher: Bencher, rows: usize) {
    bench_export(bencher, &Sample::table(rows), Format::Html);
}

#[divan::bench(args = TURNS)]
fn derive_the_history(bencher: Bencher, turns: usize) {
    let log = Sample::log(turns);
    let transcript = log.load();
    let conversation = &transcript.conversation;

    bencher.bench_local(|| {
        let history = conversation.sendable_history(conversation.head(), Target::ANY);
        conversation.messages(&history, &transcript.store.sequential())
    });
}

#[divan::bench(args = TURNS)]
fn page_and_draw(bencher: Bencher, turns: usize) {
    let log = Sample::log(turns);
    let mut ui = Ui::opening(log.home, &log.path);
    bencher.bench_local(|| ui.keys("<pagedown>").buffer());
}

#[divan::bench(args = KILOBYTES)]
fn decode_a_stream(bencher: Bencher, kilobytes: usize) {
    let stream = stream(kilobytes);
    let size = BytesCount::of_str(&stream);

    bencher.counter(size).bench_local(|| {
        let mut decoder = Decoder::default();
        for packet in stream.as_bytes().chunks(PACKET_BYTES) {
            let decoded = decoder.push(packet, &mut |data| divan::black_box_drop(data));
            assert!(decoded.is_ok());
        }
    });
}

#[divan::bench(args = KILOBYTES)]
fn fold_a_stream(bencher: Bencher, kilobytes: usize) {
    let stream = Sample::new(&stream(kilobytes));
    bencher.counter(stream.size).bench_local(|| stream.load());
}

#[divan::bench(args = KILOBYTES)]
fn lay_out_one_more_delta(bencher: Bencher, kilobytes: usize) {
    let mut document = Document::new(vec![Section::new(Form::Markdown, answer(kilobytes))]);

    bencher.bench_local(|| {
        document.append("One more *sentence* arrives.\n\n");
        document.lines(document.piece_count() - 1, 100)
    });
}

#[divan::bench(args = KILOBYTES)]
fn open_a_json_string(bencher: Bencher, kilobytes: usize) {
    let source = json!(answer(kilobytes)).to_string();

    bencher
        .counter(BytesCount::of_str(&source))
        .with_inputs(|| JsonTree::new(source.clone(), 100))
        .bench_local_refs(|tree| tree.toggle(0));
}
