//! Whatever a person does and whenever a stream breaks, the API accepts the next request.

use counsel::chat::resume;
use counsel::export::Format;
use counsel::transcript::Transcript;
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::program::Home;
use crate::support::ui::Ui;
use crate::support::{export, seeded, total};

#[derive(Clone, Debug)]
enum Step {
    /// A prompt or a command, and how much of the news arrives before the next step.
    Say(&'static str, usize),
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

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let news = || prop_oneof![0..32_usize, Just(usize::MAX)];
    let step = prop_oneof![
        6 => (select(PROMPTS), news()).prop_map(|(text, news)| Step::Say(text, news)),
        5 => (select(COMMANDS), news()).prop_map(|(text, news)| Step::Say(text, news)),
        5 => (select(&["<esc>", "<esc>", "y", "n", "a"][..]), news()).prop_map(|(keys, news)| Step::Keys(keys, news)),
        1 => Just(Step::Crash),
    ];
    prop::collection::vec(step, 1..24)
}

fn crash(ui: &mut Ui) {
    let Some(journal) = ui
        .app
        .session
        .transcript
        .journal()
        .filter(|journal| journal.exists())
    else {
        return;
    };
    let copy = journal.path().with_added_extension("copy");
    // Reading it while it is locked fails on Windows, where this step is then left out.
    if std::fs::copy(journal.path(), &copy).is_ok() {
        ui.app
            .resume_chat(
                resume::resume(&copy, &ui.app.session.resources, true).unwrap(),
                None,
            )
            .unwrap();
        ui.wait(0);
    }
}

fn play(model: &str, steps: &[Step]) -> Ui {
    let mut ui = Ui::chat(&format!("model = '{model}'\ntool = 'bash'"));
    (ui.is_holding, ui.size) = (true, (40, 8));
    for step in steps {
        match *step {
            Step::Say(text, news) => drop(ui.keys("<ctrl+u>").say(text).deliver(news)),
            Step::Keys(keys, news) => drop(ui.wait(1000).keys(keys).deliver(news)),
            Step::Crash => crash(&mut ui),
        }
    }
    ui.keys("<esc><ctrl+u>").release().say("#say The end.");
    ui
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn no_sequence_earns_a_400(model in select(&["sonnet-5", "sonnet-5-5", "haiku-5-5", "haiku-4-5"][..]), steps in steps()) {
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
        let (ledger, transcript) = (*live.app.session.ledger.total(), live.app.session.transcript.snapshot());
        let path = live.app.session.transcript.journal().unwrap().path().to_owned();
        live.say("/new");
        let mut replay = Ui::opening(Home::new(), &path, true);
        replay.wait(3000).keys("<left>").wait(1 << 40).shows("■ end");
        prop_assert_eq!(replay.app.session.ledger.total(), &ledger);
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
        let (conversation, store) = (ui.app.session.conversation(), &ui.app.session.transcript.store);
        let kept = conversation.exchanges().iter().map(|exchange| conversation.whole_request(exchange).unwrap().to_json(store).unwrap());
        prop_assert_eq!(kept.collect::<Vec<_>>(), ui.traffic.iter().map(|(body, _)| body.to_string()).collect::<Vec<_>>());
    }
}
