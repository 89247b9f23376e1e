//! No keys crash the interface, on any transcript and at any size.

use counsel::tui::OpenedFile;
use proptest::prelude::*;
use proptest::sample::select;
use ratatui::layout::Size;

use crate::reading::robustness::mangled_transcript;
use crate::support::program::Home;
use crate::support::seeded;
use crate::support::ui::Ui;

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "j", "k", "g", "G", "]", "[", "}", "e", "h", "l", "<space>", "Z", "<enter>", "<enter>", "<esc>", "<tab>",
    "/e", "n", "N", "y", "c", "Y", "C", "b", "f", "o", "t", "$", "?", "J", "K", "r", "R", ">", "(", ")", ",", "i",
    "<left>", "<right>", "<up>", "<down>", "<pageup>", "<pagedown>", "<f2>", "<f9>", "<ctrl+r>", "<ctrl+n>",
    "<ctrl+o>", "<ctrl+w>", "<alt+z>", "<ctrl+y>", "<backspace>", "<home>", "🦀", "@", "#advise<enter>",
    "v", "v", "F", "T", "d", "x",
];

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn no_keys_crash_the_interface(
        text in mangled_transcript(),
        keys in prop::collection::vec(select(KEYS), 0..40),
        width in 1..130_u16,
        height in 1..40_u16,
        replays: bool,
    ) {
        let mut ui = Ui::new(Home::new(), "");
        ui.size = Size::new(width, height);
        match OpenedFile::read(&ui.home.write("transcript", text)) {
            Ok(file) if replays => ui.app.show_replay(file),
            Ok(file) => ui.app.show_file(file),
            Err(_) => {
                ui.start_chat();
            }
        }

        for key in keys {
            let screen = ui.wait(700).keys(key).screen();
            prop_assert_eq!(screen.lines().count(), usize::from(height));
        }
    }
}
