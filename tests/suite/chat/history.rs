//! Whatever a person does and whenever a stream breaks, the API accepts the next request.

use counsel::chat::resume;
use counsel::chat::resume::Journaling;
use counsel::export::Format;
use counsel::transcript::Transcript;
use proptest::prelude::*;
use proptest::sample::select;
use ratatui::layout::Size;

use crate::support::program::Home;
use crate::support::ui::Ui;
use crate::support::{export, seeded, total};

/// One thing that happens to a chat.
#[derive(Clone, Debug)]
enum Step {
    /// A prompt or a command, and how many of the chat's events arrive before the next step.
    Say(&'static str, usize),
    /// Keys that stop a turn or answer its question, and how many events arrive before the next step.
    Keys(&'static str, usize),
    /// The process is killed, and the conversation resumed from a copy of what is on disk.
    Crash,
}

const PROMPTS: &[&str] = &[
    "plain",
    "#advise",
    "#advise",
    "#pause",
    "#defer",
    "#run a #run b",
    "#advise #run a",
    "#max",
    "#advise #max",
    "#refuse",
    "#advise #refuse",
    "#cut",
    "#pause #cut",
    "#defer #error",
    "#advise #error",
    "#busy",
    "#say  \n",
    "#advise #say  ",
];

const COMMANDS: &[&str] = &[
    "/advisor off",
    "/advisor auto",
    "/advisor opus-5-5",
    "/advisor opus-4-8",
    "/advisor-cache 1h",
    "/advisor-cache off",
    "/cache off",
    "/model sonnet-5",
    "/model sonnet-5-5",
    "/model haiku-5-5",
    "/model haiku-4-5",
    "/effort max",
    "/effort default",
    "/thinking off",
    "/thinking summarized",
    "/system Be kind.",
    "/guidance coding",
    "/tool bash",
    "/max-advisor-calls 2",
    "/consult",
    "/compact",
    "/retry",
    "/previous-branch",
];

const KEYS: &[&str] = &["<esc>", "<esc>", "y<enter>", "n<enter>", "a<enter>"];

const MODELS: &[&str] = &["sonnet-5", "sonnet-5-5", "haiku-5-5", "haiku-4-5"];

/// A few events, or all of them.
fn event_counts() -> impl Strategy<Value = usize> {
    prop_oneof![0..32_usize, Just(usize::MAX)]
}

fn saying(texts: &'static [&'static str]) -> impl Strategy<Value = Step> {
    (select(texts), event_counts()).prop_map(|(text, events)| Step::Say(text, events))
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let keys = (select(KEYS), event_counts()).prop_map(|(keys, events)| Step::Keys(keys, events));
    let step = prop_oneof![
        6 => saying(PROMPTS),
        5 => saying(COMMANDS),
        5 => keys,
        1 => Just(Step::Crash),
    ];
    prop::collection::vec(step, 1..24)
}

fn crash(ui: &mut Ui) {
    let journal = ui.app.session.transcript.journal();
    let Some(journal) = journal.filter(|journal| journal.exists()) else {
        return;
    };
    let copy = journal.path().with_added_extension("copy");
    std::fs::copy(journal.path(), &copy).unwrap();

    let resumed = resume::resume(&copy, &ui.app.session.resources, Journaling::On).unwrap();
    ui.app.resume_chat(resumed, None).unwrap();
    ui.wait(0);
}

fn play(model: &str, steps: &[Step]) -> Ui {
    let mut ui = Ui::chat_with_config(&format!("model = '{model}'\ntool = 'bash'"));
    ui.is_holding = true;
    ui.size = Size::new(40, 8);

    for step in steps {
        match *step {
            Step::Say(text, events) => {
                ui.keys("<ctrl+u>").say(text).deliver(events);
            }
            Step::Keys(keys, events) => {
                ui.wait(1000).keys(keys).deliver(events);
            }
            Step::Crash => crash(&mut ui),
        }
    }

    ui.keys("<esc><ctrl+u>").release().say("#say The end.");
    ui
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn no_sequence_causes_a_400(model in select(MODELS), steps in steps()) {
        let ui = play(model, &steps);

        prop_assert_eq!(ui.rejections(), [""; 0]);
        prop_assert!(ui.last_request().to_string().contains("The end."));
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_replay_ends_where_the_live_chat_did(steps in steps()) {
        let mut live = play("sonnet-5", &steps);
        live.app.session.catch_up();
        let tally = *live.app.session.ledger.total();
        let transcript = live.app.session.transcript.snapshot();
        let path = live.app.session.transcript.journal().unwrap().path().to_owned();
        live.say("/new");

        let mut replay = Ui::replaying(Home::new(), &path);
        replay.wait(3000).keys("<left>").wait(1 << 40).shows("■ end");

        prop_assert_eq!(replay.app.session.ledger.total(), &tally);
        for read_back in [&replay.app.session.transcript, &Transcript::load(&path).unwrap()] {
            prop_assert_eq!(total(read_back), total(&transcript));
            for format in [Format::Responses, Format::Messages, Format::Markdown] {
                prop_assert_eq!(export(read_back, format), export(&transcript, format));
            }
        }
    }

    #[test]
    fn every_request_can_be_shown_as_it_was_sent(steps in steps()) {
        let ui = play("sonnet-5-5", &steps);
        let transcript = &ui.app.session.transcript;

        let mut kept = Vec::new();
        for exchange in transcript.conversation.exchanges() {
            kept.push(transcript.request_body(exchange).unwrap().unwrap());
        }

        let sent: Vec<_> = ui.traffic.iter().map(|(body, _)| body.to_string()).collect();
        prop_assert_eq!(kept, sent);
    }
}
