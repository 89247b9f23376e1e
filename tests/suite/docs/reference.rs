//! The reference tables of the docs are complete, and their links lead somewhere.

use std::path::Path;

use counsel::config::Setting;
use counsel::tui::keys::Keymap;
use counsel::tui::keys_as_markdown;
use pulldown_cmark::{Event, Parser, Tag};
use strum::VariantArray;

use super::pages;
use crate::support::assert_has;

#[test]
fn every_key_is_listed() {
    let tables = keys_as_markdown(&Keymap::new(&Default::default()).unwrap());
    let page = include_str!("../../../docs/keys.md");

    assert!(
        page.ends_with(&tables),
        "docs/keys.md must end with:\n{tables}"
    );
}

#[test]
fn every_setting_is_listed() {
    let page = include_str!("../../../docs/configuration.md");

    for setting in Setting::VARIANTS {
        assert_has(page, &format!("| `{setting}` |"));
    }
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let mut anchors = Vec::new();

    for line in std::fs::read_to_string(page).unwrap().lines() {
        if line.starts_with('#') {
            let mut anchor = line
                .trim_start_matches(['#', ' '])
                .to_lowercase()
                .replace(' ', "-");
            anchor.retain(|c| c.is_alphanumeric() || c == '-' || c == '_');
            anchors.push(anchor);
        }
    }
    anchors
}

fn assert_leads_somewhere(page: &Path, link: &str) {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = match file {
        "" => page.to_owned(),
        _ => page.with_file_name(file),
    };

    assert!(target.exists(), "{page:?} links to {link}");
    assert!(
        anchor.is_empty() || anchors(&target).contains(&anchor.to_owned()),
        "{page:?} links to {link}"
    );
}

#[test]
fn every_link_within_the_project_leads_somewhere() {
    for page in pages() {
        for event in Parser::new(&std::fs::read_to_string(&page).unwrap()) {
            if let Event::Start(Tag::Link { dest_url, .. }) = event
                && !dest_url.contains("://")
            {
                assert_leads_somewhere(&page, &dest_url);
            }
        }
    }
}
