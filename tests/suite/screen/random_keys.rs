//! Random keys.

use crate::support::program::Home;
use crate::support::seeded;
use crate::support::ui::Ui;
use proptest::prelude::*;
use proptest::sample::select;

use crate::reading::robustness::mangled_transcript;

const KEYS: &[&str] = &[
    "j",
    "k",
    "g",
    "G",
    "]",
    "[",
    "}",
    "e",
    "h",
    "l",
    "<space>",
    "Z",
    "<enter>",
    "<enter>",
    "<esc>",
    "<tab>",
    "/e",
    "n",
    "N",
    "y",
    "c",
    "Y",
    "C",
    "b",
    "f",
    "o",
    "t",
    "$",
    "?",
    "J",
    "K",
    "r",
    "R",
    ">",
    "(",
    ")",
    ",",
    "i",
    "<left>",
    "<right>",
    "<up>",
    "<down>",
    "<pageup>",
    "<pagedown>",
    "<f2>",
    "<f9>",
    "<ctrl+r>",
    "<ctrl+n>",
    "<ctrl+w>",
    "<alt+z>",
    "<ctrl+y>",
    "<backspace>",
    "<home>",
    "🦀",
    "#advise<enter>",
];

proptest! {
    #![proptest_config(seeded(200))]
    #[test]
    fn no_keys_crash_the_interface(
        text in mangled_transcript(),
        keys in prop::collection::vec(select(KEYS), 0..40),
        size in (1..130_u16, 1..40_u16),
        replays: bool,
    ) {
        let mut ui = Ui::new(Home::new(), "");
        ui.size = size;
        if ui.app.view(&ui.home.write("transcript", text), replays).is_err() {
            ui.app.new_chat().unwrap();
        }
        for key in keys {
            prop_assert_eq!(ui.wait(700).keys(key).screen().lines().count(), usize::from(size.1));
        }
    }

}
