//! What the docs and the layout promise.

use std::path::Path;

use counsel::config::Setting;
use counsel::tui::keys::Keymap;
use strum::VariantArray;

use crate::support::assert_has;

fn source(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

#[test]
fn the_docs_list_every_key_and_setting() {
    let (tables, page) = (
        counsel::tui::keys_as_markdown(&Keymap::new(&Default::default()).unwrap()),
        source("docs/keys.md"),
    );
    assert!(
        page.ends_with(&tables),
        "docs/keys.md must end with:\n{tables}"
    );
    Setting::VARIANTS.iter().for_each(|setting| {
        assert_has(
            &source("docs/configuration.md"),
            &format!("| `{setting}` |"),
        )
    });
}

/// The table in docs/architecture.md is the rule: a module may import only those listed above it.
#[test]
fn imports_run_one_way() {
    let page = source("docs/architecture.md");
    let layers: Vec<_> = page
        .lines()
        .filter_map(|row| {
            Some(
                row.strip_prefix("| `")?
                    .split_once("` |")?
                    .0
                    .trim_end_matches('/'),
            )
        })
        .collect();
    assert_eq!(
        layers.len(),
        source("src/lib.rs").matches("pub mod ").count()
    );
    for (level, module) in layers.iter().enumerate() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("src")
            .join(module);
        let files = walkdir::WalkDir::new(if folder.is_dir() {
            folder
        } else {
            folder.with_extension("rs")
        });
        for file in files
            .into_iter()
            .map(Result::unwrap)
            .filter(|file| file.file_type().is_file())
        {
            let text = source(file.path());
            let imported =
                text.split("crate::")
                    .skip(1)
                    .flat_map(|rest| match rest.strip_prefix('{') {
                        Some(list) => list.split('}').next().unwrap().split(", ").collect(),
                        None => vec![rest],
                    });
            for name in
                imported.map(|path| path.split(|c: char| !c.is_alphabetic()).next().unwrap())
            {
                assert!(
                    layers[..=level].contains(&name),
                    "{:?} imports {name}",
                    file.path()
                );
            }
        }
    }
}
