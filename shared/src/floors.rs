//! A test that holds the order of the core's modules, so that no two import each other.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// A module may import only those before it.
const FLOORS: &str = "
    base::error base::json base::kinds base::labels base::needles base::release
    report
    load::manifest load::compiled load::diff load::value_set load::field_error load::state load::coverage load::ask
    load::request load::gitops load::unrendered load::secret load::sops load::model
    load::controller_flags load::installation load::provider_tables load::api load::before_after
    load::extensions load::owners load::live
    ask rest overview sensitive
    admit::variables admit::webhooks admit::apply
    topology rollout timeline account secrets snapshot ocm migrate pipeline";

fn floor_of(path: &str) -> Option<usize> {
    FLOORS.split_whitespace().position(|floor| format!("{path}::").starts_with(&format!("{floor}::")))
}

fn files_in(path: PathBuf) -> Vec<PathBuf> {
    match path.file_stem().unwrap().to_str().unwrap() {
        "tests" | "testing" | "fuzz" | "floors" | "lib" => Vec::new(),
        // Only tests use it.
        _ if path.ends_with("go_types/samples.rs") => Vec::new(),
        _ if path.is_dir() => fs::read_dir(path).unwrap().flat_map(|entry| files_in(entry.unwrap().path())).collect(),
        _ => Vec::from_iter(path.extension().is_some_and(|it| it == "rs").then_some(path)),
    }
}

/// Each `crate::` and `super::` path in the source of `module`, from the crate's root.
fn imports(module: &str, source: &str, paths: &Regex) -> Vec<String> {
    let lines = source.lines().take_while(|line| *line != "mod tests {");
    let code: Vec<_> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
    let mut imports = Vec::new();
    for found in paths.captures_iter(&code.join(" ")) {
        let mut start: Vec<_> = module.split("::").collect();
        start.truncate(if &found[1] == "crate::" { 0 } else { start.len() - found[1].matches("super").count() });
        start.extend(found[2].split_terminator("::"));
        let ends = found[3].trim_matches(['{', '}']).split(',').map(str::trim).filter(|end| !end.is_empty());
        imports.extend(ends.map(|end| [&start[..], &[end]].concat().join("::")));
    }
    imports
}

/// Each module with its imports.
fn modules() -> Vec<(String, Vec<String>)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let paths = Regex::new(r"\b(crate::|(?:super::)+)((?:\w+::)*)(\{[^;]*\}|\w+|\*)").unwrap();
    let read = |file: PathBuf| {
        let name = file.strip_prefix(&root).unwrap().with_extension("");
        let module =
            name.iter().map(|it| it.to_str().unwrap()).filter(|it| *it != "mod").collect::<Vec<_>>().join("::");
        let imports = imports(&module, &fs::read_to_string(&file).unwrap(), &paths);
        (module, imports)
    };
    files_in(root.clone()).into_iter().map(read).collect()
}

/// The two siblings, at whatever depth, that lead to a module and to what it imports.
fn siblings(module: &str, import: &str) -> Option<[String; 2]> {
    let paths = [module, import].map(|path| Vec::from_iter(path.split("::")));
    let depth = paths[0].iter().zip(&paths[1]).position(|(a, b)| a != b)?;
    Some(paths.map(|path| path[..=depth].join("::")))
}

#[test]
fn no_sibling_modules_import_each_other_however_indirectly() {
    let modules = modules();
    let edges = modules.iter().flat_map(|(module, imports)| imports.iter().filter_map(|it| siblings(module, it)));
    let mut edges: BTreeSet<_> = edges.collect();
    assert!(edges.contains(&["ocm::live", "ocm::operator_writes"].map(String::from)));
    // An import of a module that imports nothing is on no cycle.
    while let Some(edge) = edges.iter().find(|[_, to]| edges.iter().all(|[from, _]| from != to)).cloned() {
        edges.remove(&edge);
    }
    assert!(edges.is_empty(), "these imports form a cycle, or lead to one: {edges:?}");
}

#[test]
fn a_module_imports_only_the_floors_before_it() {
    let mut checked = 0;
    for (module, imports) in modules() {
        let Some(floor) = floor_of(&module) else {
            let is_only_a_list = imports.is_empty() && FLOORS.contains(&format!("{module}::"));
            assert!(is_only_a_list, "add {module} to FLOORS after all that it imports, and to docs/architecture.md");
            continue;
        };
        for import in imports {
            let is_earlier = floor_of(&import).is_some_and(|imported| imported <= floor);
            assert!(is_earlier, "{module} imports {import}, which is not before it in FLOORS: move what both need");
            checked += 1;
        }
    }
    assert!(checked > 1000, "only {checked} paths were found");
}
