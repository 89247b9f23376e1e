//! The page's `<head>`: its policy, and a style sheet in the colours of the built-in themes.

use anstyle::{Color, RgbColor};
use strum::VariantArray;

use crate::text::ThemeColor;
use crate::text::theme::{Background, Theme};

const STYLE: &str = include_str!("../../../assets/page.css");

/// Should outside text ever get through as markup, the browser still runs and fetches nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

// A theme leaves these to the terminal.
const LIGHT_SURFACES: &str = "--paper:#fff;--body:#1f2329;--shade:#f4f5f8;";
const DARK_SURFACES: &str = "--paper:#16161c;--body:#d8d8d8;--shade:#1f2029;";

/// `title` is escaped already.
pub fn head(title: &str) -> String {
    let light = variables("light", LIGHT_SURFACES);
    let dark = variables("dark", DARK_SURFACES);
    let classes = color_classes();
    format!(
        "<head><meta charset=\"utf-8\">\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\
         <meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\
         <title>{title}</title>\n\
         <style>{light}@media(prefers-color-scheme:dark){{{dark}}}{classes}\n\
         {STYLE}</style></head>"
    )
}

/// A rule that sets a CSS variable for each colour of a theme.
fn variables(theme_name: &str, surfaces: &str) -> String {
    let theme = Theme::built_in(theme_name, Background::Dark).unwrap_or_default();

    let mut declarations = surfaces.to_owned();
    for &purpose in ThemeColor::VARIANTS {
        if let Some(Color::Rgb(RgbColor(red, green, blue))) = theme.color(purpose) {
            declarations.push_str(&format!("--{purpose}:#{red:02x}{green:02x}{blue:02x};"));
        }
    }
    format!(":root{{{declarations}}}")
}

/// A class for each colour, under the colour's name.
fn color_classes() -> String {
    ThemeColor::VARIANTS
        .iter()
        .map(|purpose| format!(".{purpose}{{color:var(--{purpose})}}"))
        .collect()
}
