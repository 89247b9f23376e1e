//! Imports run one way: among the modules of the crate, and among the folders inside the largest two.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// A module may import only from its own layer and those after it. The last layer is all the rest.
type Layers<'a> = &'a [&'a [&'a str]];

const TUI_LAYERS: Layers = &[
    &["runtime"],
    &["app"],
    &["layers", "launcher", "outbox", "preferences", "bindings"],
    &["screens"],
    &["panes"],
    &["overlays"],
    &["component"],
    &["widgets"],
    &[],
];

/// The first layer is the methods of `Transcript` itself.
const TRANSCRIPT_LAYERS: Layers = &[
    &[
        "adopt",
        "recording",
        "requests",
        "request_settings",
        "search",
        "wire_events",
    ],
    &["read"],
    &["formats"],
    &["http"],
    &["journal"],
    &[],
];

/// A module's path below the folder that is being checked. That of the folder itself is empty.
type Module = Vec<String>;
type Imports = BTreeMap<Module, BTreeSet<Module>>;

/// The files of one folder of the crate.
struct Folder {
    /// How a path from the crate's root to something in it begins.
    prefix: &'static str,
    sources: BTreeMap<Module, String>,
}

impl Folder {
    fn read(path: &str, prefix: &'static str) -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);

        let mut sources = BTreeMap::new();
        for entry in walkdir::WalkDir::new(&folder) {
            let path = entry.unwrap().into_path();
            if path.extension().is_none_or(|extension| extension != "rs")
                || path.ends_with("main.rs")
            {
                continue;
            }

            let relative = path.strip_prefix(&folder).unwrap().with_extension("");
            let mut module: Module = relative
                .iter()
                .map(|name| name.display().to_string())
                .collect();
            module.pop_if(|name| name == "mod" || name == "lib");
            sources.insert(module, std::fs::read_to_string(path).unwrap());
        }
        Self { prefix, sources }
    }

    fn tui() -> Self {
        Self::read("src/tui", "crate::tui::")
    }

    /// The file that a path in the module `from` leads to, if that is in this folder.
    fn resolve(&self, path: &str, from: &Module) -> Option<Module> {
        let (mut module, rest) = match path.strip_prefix(self.prefix) {
            Some(rest) => (Module::new(), rest),
            None => (from.clone(), path),
        };

        for name in rest.split("::") {
            if name == "super" {
                module.pop()?;
                continue;
            }
            module.push(name.to_owned());
            if !self.sources.contains_key(&module) {
                module.pop();
                break;
            }
        }
        (module != *from).then_some(module)
    }

    fn imports(&self) -> Imports {
        let mut imports = Imports::new();
        for (module, source) in &self.sources {
            let paths = paths_in(source);
            let targets = paths.iter().filter_map(|path| self.resolve(path, module));
            imports.insert(module.clone(), targets.collect());
        }
        imports
    }

    #[track_caller]
    fn assert_layered(&self, layers: Layers) {
        for (module, targets) in self.imports() {
            for target in targets {
                let is_allowed = layer_of(&target, layers) >= layer_of(&module, layers);
                assert!(is_allowed, "{module:?} imports {target:?}");
            }
        }
    }
}

/// Every path in a file, with each `a::{b, c}` spelled out. Comments and unit tests do not count.
fn paths_in(source: &str) -> Vec<String> {
    let (code, _) = source.split_once("#[cfg(test)]").unwrap_or((source, ""));
    let lines = code
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let code: String = lines.collect::<Vec<_>>().join(" ");

    let mut paths = Vec::new();
    let mut prefixes = vec![String::new()];
    let is_in_path = |character: char| character.is_alphanumeric() || "_:".contains(character);
    for token in code.split_inclusive(|character| !is_in_path(character)) {
        let path = format!(
            "{}{}",
            prefixes.last().unwrap(),
            token.trim_end_matches(|c| !is_in_path(c))
        );
        if token.ends_with("::{") {
            prefixes.push(path);
            continue;
        }
        if path.contains("::") && !path.ends_with("::") {
            paths.push(path);
        }
        if token.ends_with('}') && prefixes.len() > 1 {
            prefixes.pop();
        }
    }
    paths
}

/// What is left after taking away, again and again, the files that import none of the rest.
fn files_in_or_above_a_cycle(mut imports: Imports) -> Imports {
    loop {
        let rest: BTreeSet<Module> = imports.keys().cloned().collect();
        imports.retain(|_, targets| !targets.is_disjoint(&rest));
        if imports.len() == rest.len() {
            return imports;
        }
    }
}

fn layer_of(module: &Module, layers: Layers) -> usize {
    let Some(top) = module.first() else {
        return 0;
    };
    let named = layers
        .iter()
        .position(|layer| layer.contains(&top.as_str()));
    named.unwrap_or(layers.len() - 1)
}

/// The table in docs/architecture.md is the rule, and lists the lowest module first.
#[test]
fn the_crates_modules_import_only_those_listed_above_them() {
    let mut listed = Vec::new();
    for row in include_str!("../../docs/architecture.md").lines().rev() {
        if let Some(row) = row.strip_prefix("| `")
            && let Some((name, _)) = row.split_once("` |")
        {
            listed.push([name.trim_end_matches('/')]);
        }
    }
    assert_eq!(
        listed.len(),
        include_str!("../../src/lib.rs").matches("pub mod ").count()
    );

    let layers: Vec<&[&str]> = listed.iter().map(|layer| layer.as_slice()).collect();
    Folder::read("src", "crate::").assert_layered(&layers);
}

#[test]
fn the_folders_of_the_screen_import_only_those_after_them() {
    Folder::tui().assert_layered(TUI_LAYERS);
}

#[test]
fn the_folders_of_transcripts_import_only_those_after_them() {
    Folder::read("src/transcript", "crate::transcript::").assert_layered(TRANSCRIPT_LAYERS);
}

#[test]
fn no_files_of_the_screen_import_each_other_in_a_circle() {
    let left = files_in_or_above_a_cycle(Folder::tui().imports());
    assert!(left.is_empty(), "{left:#?}");
}

#[test]
fn the_check_finds_a_circle_however_its_imports_are_written() {
    let mut tui = Folder::tui();
    let motion = vec!["motion".to_owned()];

    for import in [
        "use super::app::App;",
        "use crate::tui::{keys::Key, host};",
        "fn f(_: crate::tui::App) {}",
    ] {
        tui.sources.insert(motion.clone(), import.to_owned());
        let left = files_in_or_above_a_cycle(tui.imports());
        assert!(left.contains_key(&motion), "{import}");
    }
}
