//! How each screen looks, and that it survives any size.

use crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::style::Color;

use counsel::text::ThemeColor;
use counsel::text::theme::{BUILT_IN, Depth, Theme};
use counsel::tui::Appearance;
use strum::VariantArray;

use crate::support::log::working_session;
use crate::support::ui::Ui;

#[test]
fn an_empty_chat_says_what_to_do() {
    insta::assert_snapshot!(Ui::chat("").screen());
}

#[test]
fn a_consultation_while_it_runs_and_once_it_is_over() {
    let mut ui = Ui::chat("");
    ui.is_holding = true;
    insta::assert_snapshot!(
        "waiting",
        ui.say("How do I stop the pool? #advise")
            .deliver_until("consulting")
            .deliver(2)
            .wait(65_000)
            .screen()
    );
    insta::assert_snapshot!("advised", ui.release().screen());
    ui.size = (80, 24);
    insta::assert_snapshot!("narrow", ui.screen());
    insta::assert_snapshot!("advisor_picker", ui.keys("<f2>").screen());
    insta::assert_snapshot!("arithmetic", ui.keys("<esc><tab>[<enter>ll").screen());
}

#[test]
fn markdown_is_laid_out() {
    let source = "# Title\n\n- one\n  1. *nested* `code`\n\n> quoted\n\n| a | b |\n|---|--:|\n| left | 1 |\n\n[a link](https://example.test)";
    let mut ui = Ui::chat("thinking = 'off'");
    ui.size = (60, 34);
    insta::assert_snapshot!(ui.say(&format!("#say {source}")).screen());
}

#[test]
fn a_claude_code_log_reads_as_what_happened() {
    insta::assert_snapshot!(Ui::viewing(&working_session().text()).screen());
}

#[test]
fn no_size_crashes_any_screen() {
    let screens = [
        "",
        "/",
        "<f1>",
        "<f2>",
        "<f7>",
        "<ctrl+p>",
        "<ctrl+o>",
        "<f9>",
        "/compare<enter><enter>",
        "/rename<enter>",
        "#run ls<enter>",
        "<tab>/queue",
        "<tab>o",
        "<tab><enter>",
        "<tab><enter>l",
        "<tab><enter>ll",
        "<tab><enter>llll",
    ];
    for keys in screens {
        let mut ui = Ui::chat("tool = 'bash'");
        ui.say("日本語 🦀 #advise #say | a | b |\n|-|-|\n| 日本 | 🦀 |\n\n> - x")
            .keys(keys);
        for width in [1, 2, 3, 5, 9, 20, 99, 100, 116, 180] {
            for height in [1, 2, 3, 4, 7, 17] {
                ui.size = (width, height);
                let (buffer, cursor) = ui.keys("<pagedown>").buffer();
                assert!(
                    cursor.is_none_or(|cursor| buffer.area.contains(cursor)),
                    "{keys} at {width}x{height}"
                );
            }
        }
    }
}

#[test]
fn each_theme_keeps_the_advisors_colour_for_the_advisor() {
    for ((name, _), is_light) in BUILT_IN
        .into_iter()
        .flat_map(|theme| [(theme, false), (theme, true)])
    {
        let theme = Theme::built_in(name, is_light).unwrap();
        let sharing: Vec<_> = ThemeColor::VARIANTS
            .iter()
            .filter(|&&ink| theme.colour(ink) == theme.colour(ThemeColor::Advisor))
            .collect();
        assert_eq!(sharing, [&ThemeColor::Advisor], "{name}");
    }
}

#[test]
fn colours_come_down_to_what_the_terminal_has() {
    let mut ui = Ui::chat("");
    let mut colours = |depth| {
        ui.app.appearance = Appearance::new(depth, false);
        let buffer = ui
            .say("#advise")
            .say("/theme dark")
            .keys("<tab>")
            .shows("▌")
            .keys("<tab>")
            .buffer()
            .0;
        buffer
            .content
            .iter()
            .flat_map(|cell| [cell.fg, cell.bg])
            .filter(|colour| *colour != Color::Reset)
            .collect::<Vec<_>>()
    };
    let is_indexed = |colour: &Color| matches!(colour, Color::Indexed(_));
    assert!(
        colours(Depth::Full)
            .iter()
            .any(|colour| matches!(colour, Color::Rgb(..)))
    );
    assert!(colours(Depth::Indexed).iter().all(is_indexed));
    assert!(
        !colours(Depth::Sixteen)
            .iter()
            .any(|colour| matches!(colour, Color::Rgb(..)) || is_indexed(colour))
    );
    assert_eq!(colours(Depth::None), []);
}

#[test]
fn a_users_theme_is_previewed_until_the_picker_closes() {
    let mut ui = Ui::chat("");
    ui.home.write(
        "config/counsel/themes/mine.toml",
        "inherits = 'dark'\naccent = '#010203'",
    );
    let accent = |ui: &mut Ui| ui.buffer().0[(1, 0)].fg;
    let usual = accent(&mut ui);
    assert_eq!(accent(ui.say("/theme").keys("mine")), Color::Rgb(1, 2, 3));
    assert_eq!(accent(ui.keys("<esc>")), usual);
}

#[test]
fn hints_and_help_follow_rebound_keys() {
    let mut ui = Ui::chat("keys.advisor = 'ctrl+t'");
    ui.shows("ctrl+t advisor")
        .keys("<f2>")
        .hides("no advisor")
        .keys("<ctrl+t>")
        .shows("no advisor")
        .keys("<esc><f1>")
        .shows("ctrl+t       /advisor");
}

#[test]
fn the_mouse_folds_and_scrolls_and_can_be_turned_off() {
    let mouse = |kind, row| {
        vec![Event::Mouse(MouseEvent {
            kind,
            column: 8,
            row,
            modifiers: KeyModifiers::NONE,
        })]
    };
    let mut ui = Ui::chat("");
    let thinking = ui
        .say("#advise")
        .hides("may still be busy")
        .screen()
        .lines()
        .position(|line| line.contains("thinking"))
        .unwrap();
    ui.input(mouse(
        MouseEventKind::Down(MouseButton::Left),
        thinking as u16,
    ))
    .shows("may still be busy")
    .size = (80, 10);
    ui.keys("g")
        .shows("❯ #advise")
        .input(mouse(MouseEventKind::ScrollDown, 2))
        .hides("❯ #advise");
    assert!(ui.app.wants_mouse() && !ui.keys("<f8>").app.wants_mouse());
}
