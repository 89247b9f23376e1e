//! Inside `tui/`, imports run one way: among its folders, and among its files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// A module may import only from its own layer and those after it. The last layer is all the rest.
const LAYERS: [&[&str]; 9] = [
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

/// A module's path below `tui`. That of `tui` itself is empty.
type Module = Vec<String>;
type Imports = BTreeMap<Module, BTreeSet<Module>>;

fn sources() -> BTreeMap<Module, String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tui");

    let mut sources = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&folder) {
        let path = entry.unwrap().into_path();
        if path.is_dir() {
            continue;
        }

        let relative = path.strip_prefix(&folder).unwrap().with_extension("");
        let mut module: Module = relative
            .iter()
            .map(|name| name.display().to_string())
            .collect();
        module.pop_if(|name| name == "mod");
        sources.insert(module, std::fs::read_to_string(path).unwrap());
    }
    sources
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

/// The file that a path in the module `from` leads to, if that is inside `tui`.
fn resolve(path: &str, from: &Module, sources: &BTreeMap<Module, String>) -> Option<Module> {
    let (mut module, rest) = match path.strip_prefix("crate::tui::") {
        Some(rest) => (Module::new(), rest),
        None => (from.clone(), path),
    };

    for name in rest.split("::") {
        if name == "super" {
            module.pop()?;
            continue;
        }
        module.push(name.to_owned());
        if !sources.contains_key(&module) {
            module.pop();
            break;
        }
    }
    (module != *from).then_some(module)
}

fn imports(sources: &BTreeMap<Module, String>) -> Imports {
    let mut imports = Imports::new();
    for (module, source) in sources {
        let paths = paths_in(source);
        let targets = paths
            .iter()
            .filter_map(|path| resolve(path, module, sources));
        imports.insert(module.clone(), targets.collect());
    }
    imports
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

fn layer_of(module: &Module) -> usize {
    let Some(top) = module.first() else {
        return 0;
    };
    let named = LAYERS
        .iter()
        .position(|layer| layer.contains(&top.as_str()));
    named.unwrap_or(LAYERS.len() - 1)
}

#[test]
fn folders_import_only_from_those_after_them() {
    for (module, targets) in imports(&sources()) {
        for target in targets {
            let is_allowed = layer_of(&target) >= layer_of(&module);
            assert!(is_allowed, "{module:?} imports {target:?}");
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let left = files_in_or_above_a_cycle(imports(&sources()));
    assert!(left.is_empty(), "{left:#?}");
}

#[test]
fn the_check_finds_a_circle_however_its_imports_are_written() {
    let mut sources = sources();
    let motion = vec!["motion".to_owned()];

    for import in [
        "use super::app::App;",
        "use crate::tui::{keys::Key, host};",
        "fn f(_: crate::tui::App) {}",
    ] {
        sources.insert(motion.clone(), import.to_owned());
        let left = files_in_or_above_a_cycle(imports(&sources));
        assert!(left.contains_key(&motion), "{import}");
    }
}
