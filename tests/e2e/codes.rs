//! Runs the two examples that `explain` shows for each code. `docs/codes.md` says how to read one.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, thread};

use capi_check::report::Code;
use capi_check_tests::{ApiServer, Grant, Outcome, Run, User, plugin, repository};
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// The codes whose examples run against an API server, as a user with the rights in their `role.yaml`.
const LIVE: [&str; 5] = [
    // It takes a request that fails.
    "unreadable-object",
    "dry-run-failed",
    "dry-run-inconclusive",
    "dry-run-refused",
    "dry-run-warning",
];

/// Before the name of a file that is written after the commit.
const UNCOMMITTED: &str = "uncommitted ";

#[test]
fn each_wrong_example_raises_its_code_and_the_corrected_one_passes() {
    let codes: Vec<_> = Code::all().into_iter().filter(|code| !LIVE.contains(&code.name)).collect();
    let share = codes.len().div_ceil(thread::available_parallelism().map_or(1, usize::from));
    let faults: Vec<_> = thread::scope(|scope| {
        let start = |codes: &[&'static Code]| {
            let codes = codes.to_vec();
            scope.spawn(|| codes.into_iter().flat_map(faults_of).collect::<Vec<_>>())
        };
        let workers: Vec<_> = codes.chunks(share).map(start).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn so_do_the_examples_that_need_an_api_server() {
    let faults: Vec<_> = LIVE.into_iter().flat_map(|name| faults_of(Code::named(name).unwrap())).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// A code without a fixture does not compile.
#[test]
fn each_fixture_has_a_code_and_each_of_its_lines_a_mark() {
    for entry in fs::read_dir(repository().join("shared/codes")).unwrap() {
        let path = entry.unwrap().path();
        if path.is_file() {
            assert!(Code::find(path.file_stem().unwrap().to_str().unwrap()).is_some(), "{path:?}");
            let text = fs::read_to_string(&path).unwrap();
            assert_eq!(text.lines().find(|line| !line.starts_with(['-', '+', ' '])), None, "{path:?}");
        }
    }
}

fn faults_of(code: &Code) -> Vec<String> {
    let mut faults = Vec::new();
    let [wrong, corrected] = [code.wrong, code.corrected].map(|example| run(code, &format!("{example}\n")));
    if !raised(&wrong).contains(code.name) {
        faults.push(format!("{}: the wrong example raises only {:?} {}", code.name, raised(&wrong), wrong.stderr));
    }
    // An error could hide the code, by stopping the check before its rule.
    if corrected.code != Some(0) || raised(&corrected).contains(code.name) {
        faults.push(format!("{}: the corrected one raises {:?} {}", code.name, raised(&corrected), corrected.stderr));
    }
    faults
}

/// The codes of the findings and of the reasons of Machines and hosted control planes.
fn raised(outcome: &Outcome) -> BTreeSet<String> {
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap_or_default();
    let hosted = items(&report["owners"]).iter().map(|owner| &owner["hosted"]);
    let reasons = items(&report["machines"]).iter().chain(hosted).flat_map(|it| items(&it["reasons"]));
    items(&report["findings"]).iter().chain(reasons).map(|it| it["code"].as_str().unwrap().into()).collect()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

#[derive(Deserialize)]
struct Script {
    run: String,
    /// The text of a new file by its name, or the edit of an object by `KIND/NAME in FILE`.
    #[serde(flatten)]
    edits: Map<String, Value>,
}

fn run(code: &Code, example: &str) -> Outcome {
    let script: Script = serde_saphyr::from_str(example).unwrap_or_else(|error| panic!("{}: {error}", code.name));
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let scenes = repository().join("shared/codes/scenes");
    copy(&scenes, folder);
    copy(&scenes, &folder.join("old"));
    let (later, edits): (Vec<_>, Vec<_>) = script.edits.iter().partition(|(key, _)| key.starts_with(UNCOMMITTED));
    for (key, edit) in edits {
        match key.split_once(" in ") {
            Some((object, file)) => edit_object(&folder.join(file), object, edit),
            None => fs::write(folder.join(key), edit.as_str().expect("a new file is text")).unwrap(),
        }
    }
    if script.run.contains("--base-ref") {
        branch_off_main(folder);
    }
    for (key, text) in later {
        fs::write(folder.join(&key[UNCOMMITTED.len()..]), text.as_str().expect("a new file is text")).unwrap();
    }
    let mut command = plugin();
    if LIVE.contains(&code.name) {
        command.env("KUBECONFIG", user_with(&folder.join("role.yaml")).kubeconfig);
    }
    let arguments = script.run.strip_prefix("kubectl capi-check ").expect("the example runs the plugin");
    command.current_dir(folder).args(arguments.split(' ')).args(["-o", "json"]).run()
}

/// Makes the folder a work tree that is one commit behind `main`.
fn branch_off_main(folder: &Path) {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
    for step in ["init -qb main", "add .", "commit -qm one", "commit -qm two --allow-empty", "switch -qc work HEAD~"] {
        std::process::Command::new("git").current_dir(folder).args(identity).args(step.split(' ')).run().exits(0);
    }
}

fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::copy(from, to).unwrap();
        return;
    }
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        copy(&entry.path(), &to.join(entry.file_name()));
    }
}

fn edit_object(file: &Path, title: &str, edit: &Value) {
    let mut objects: Vec<Value> = serde_saphyr::from_multiple(&fs::read_to_string(file).unwrap()).unwrap();
    let (kind, name) = title.split_once('/').expect("an object is KIND/NAME");
    let found = objects.iter().position(|it| it["kind"] == kind && it["metadata"]["name"] == name);
    let index = found.unwrap_or_else(|| panic!("{file:?} has no {title}"));
    match edit {
        Value::Null => drop(objects.remove(index)),
        Value::Object(fields) => fields.iter().for_each(|(path, value)| set(&mut objects[index], path, value)),
        _ => panic!("the edit of {title} is neither fields nor null"),
    }
    fs::write(file, objects.iter().map(|object| format!("---\n{object}\n")).collect::<String>()).unwrap();
}

/// `path` is such as `spec.patches[0].name`. The index after a list's last appends, and null removes a field.
fn set(object: &mut Value, path: &str, value: &Value) {
    let steps: Vec<_> = path.split(['.', '[', ']']).filter(|step| !step.is_empty()).collect();
    let (last, parents) = steps.split_last().unwrap();
    let parent = parents.iter().fold(object, |parent, step| child(parent, step));
    if value.is_null() {
        parent.as_object_mut().map(|fields| fields.remove(*last));
    } else {
        *child(parent, last) = value.clone();
    }
}

fn child<'a>(parent: &'a mut Value, step: &str) -> &'a mut Value {
    let Ok(index) = step.parse::<usize>() else { return &mut parent[step] };
    let list = parent.as_array_mut().expect("an index is of a list");
    if index == list.len() {
        list.push(json!({}));
    }
    &mut list[index]
}

fn user_with(role: &Path) -> User {
    let role: Value = serde_saphyr::from_str(&fs::read_to_string(role).unwrap()).unwrap();
    let rules: Vec<[Vec<&str>; 3]> = items(&role["rules"])
        .iter()
        .map(|rule| ["verbs", "apiGroups", "resources"].map(|field| Vec::deserialize(&rule[field]).unwrap()))
        .collect();
    let grants: Vec<_> = rules.iter().map(|[verbs, groups, resources]| Grant::new(verbs, groups, resources)).collect();
    ApiServer::shared().user(&grants)
}
