//! Themes, and colours on terminals that have few.

use counsel::text::ThemeColor;
use counsel::text::theme::{BUILT_IN, Background, ColorDepth, Theme};
use ratatui::style::Color;
use strum::VariantArray;

use crate::support::program::Home;
use crate::support::ui::Ui;

#[test]
fn each_theme_keeps_the_advisors_colour_for_the_advisor() {
    for (name, _) in BUILT_IN {
        for background in [Background::Dark, Background::Light] {
            let theme = Theme::built_in(name, background).unwrap();
            let advisors = theme.color(ThemeColor::Advisor);

            let mut with_budget = ThemeColor::VARIANTS.to_vec();
            with_budget.retain(|&color| theme.color(color) == advisors);
            assert_eq!(with_budget, [ThemeColor::Advisor], "{name}");
        }
    }
}

/// Every colour of a screen that shows advice, on a terminal of some depth.
fn colours_at(depth: ColorDepth) -> Vec<Color> {
    let mut ui = Ui::at_depth(Home::new(), "", depth);
    ui.start_chat().say("#advise").say("/theme dark");
    ui.keys("<tab>").shows("▌").keys("<tab>");

    let cells = ui.buffer().content.into_iter();
    let colours = cells.flat_map(|cell| [cell.fg, cell.bg]);
    colours.filter(|colour| *colour != Color::Reset).collect()
}

fn is_rgb(colour: &Color) -> bool {
    matches!(colour, Color::Rgb(..))
}

fn is_indexed(colour: &Color) -> bool {
    matches!(colour, Color::Indexed(_))
}

#[test]
fn colours_come_down_to_what_the_terminal_has() {
    assert!(colours_at(ColorDepth::Full).iter().any(is_rgb));
    assert!(colours_at(ColorDepth::Indexed).iter().all(is_indexed));

    let sixteen = colours_at(ColorDepth::Sixteen);
    assert!(!sixteen.iter().any(is_rgb) && !sixteen.iter().any(is_indexed));
    assert_eq!(colours_at(ColorDepth::None), []);
}

/// The colour of the program's name in the header.
fn accent(ui: &mut Ui) -> Color {
    ui.buffer()[(1, 0)].fg
}

#[test]
fn a_users_theme_is_previewed_until_the_picker_closes() {
    let mut ui = Ui::chat();
    let theme = "inherits = 'dark'\naccent = '#010203'";
    ui.home.write("config/counsel/themes/mine.toml", theme);
    let usual = accent(&mut ui);

    assert_eq!(accent(ui.say("/theme").keys("mine")), Color::Rgb(1, 2, 3));
    assert_eq!(accent(ui.keys("<esc>")), usual);
    assert_eq!(
        accent(ui.say("/theme").keys("mine<enter>")),
        Color::Rgb(1, 2, 3)
    );
}
