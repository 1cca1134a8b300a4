//! No output replaces an input, or another output.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Command;

use capi_check_tests::{Run, plugin};
use tempfile::TempDir;

use super::{example, fleet, write};

const PLAN: &str = "plan --base fleet -f change.yaml";

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let at = |path| folder.path().join(path);
    fleet().into_iter().for_each(|(path, text)| write(&at("fleet").join(path), text));
    write(&at("change.yaml"), example("change/class.yaml"));
    write(&at("agent/a.yaml"), "{apiVersion: v1, kind: Namespace, metadata: {name: a}}");
    write(&at("token"), "sesame");
    for (target, link) in [("change.yaml", "link"), ("fleet/clusters", "linked"), ("new", "dangling")] {
        symlink(target, at(link)).unwrap();
    }
    fs::hard_link(at("change.yaml"), at("hard")).unwrap();
    fs::hard_link(at("fleet/class.yaml"), at("hard-class")).unwrap();
    folder
}

fn command(folder: &TempDir, line: &str) -> Command {
    let mut command = plugin();
    command.current_dir(folder).args(line.split(' '));
    command
}

/// Every name and every file's content.
fn content(folder: &std::path::Path) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: std::path::PathBuf| match path.is_dir() {
        true => content(&path),
        false => vec![(path.clone(), fs::read(path).unwrap_or_default())],
    };
    let mut all: Vec<_> = paths.flat_map(read).collect();
    all.sort();
    all
}

#[test]
fn an_output_that_is_an_input_or_another_output_is_refused() {
    let folder = folder();
    let before = content(folder.path());
    let (overwrites, same, inside) = ("would overwrite the input", "are the same file", "is inside the input");
    let saves = [
        ("change.yaml", overwrites),
        ("./fleet/../change.yaml", overwrites),
        ("link", overwrites),
        ("hard", overwrites),
        ("hard-class", overwrites),
        ("linked/shop.yaml", overwrites),
        ("linked/../class.yaml", overwrites),
        ("linked/new.yaml", inside),
        ("new --save json=./new", same),
        ("new --save json=dangling", same),
        ("token --remote http://127.0.0.1:0 --remote-token-file token", overwrites),
        ("token --kubeconfig token", overwrites),
        ("fleet", "it is a folder"),
    ];
    let others = [
        ("rollout --state fleet --save json=fleet/class.yaml", overwrites),
        ("render -f fleet --save text=fleet/rendered.yaml", inside),
        ("ocm apply -f agent --state /dev/null --inventory new --save json=new", same),
        ("ocm apply -f agent --state /dev/null --owner link --save json=hard", overwrites),
        ("ocm cleanup -f change.yaml --state /dev/null --inventory link", overwrites),
        ("ocm sync-secret a/b c/d --state /dev/null --to-state link --save json=hard", overwrites),
        ("snapshot -f change.yaml link", overwrites),
        ("snapshot -f fleet fleet/state.json", inside),
        ("snapshot change.yaml", "is not a snapshot"),
        ("snapshot token", "is not a snapshot"),
    ];
    let lines = saves.map(|(save, says)| (format!("{PLAN} --save yaml={save}"), says));
    for (line, says) in lines.into_iter().chain(others.map(|(line, says)| (line.into(), says))) {
        let refusal = command(&folder, &line).run().exits(2);
        assert!(refusal.stderr.contains(says) && refusal.stdout.is_empty(), "{line}: {refusal:?}");
    }
    assert_eq!(content(folder.path()), before);
}

#[test]
fn a_redirected_stream_is_the_file_behind_it() {
    let folder = folder();
    write(&folder.path().join("log"), "earlier\n");
    let before = content(folder.path());
    let open = |name| File::options().read(true).append(true).open(folder.path().join(name)).unwrap();
    let status = |command: &mut Command| command.output().unwrap().status.code();
    assert_eq!(status(command(&folder, "plan --base fleet -f - --save json=link").stdin(open("hard"))), Some(2));
    assert_eq!(status(command(&folder, PLAN).stdout(open("hard"))), Some(2));
    assert_eq!(status(command(&folder, &format!("{PLAN} --save json=log")).stdout(open("log"))), Some(2));
    assert_eq!(content(folder.path()), before);

    assert_eq!(status(command(&folder, &format!("{PLAN} --save json=/dev/stdout")).stdout(open("log"))), Some(0));
    let log = fs::read_to_string(folder.path().join("log")).unwrap();
    assert!(log.starts_with("earlier\n{") && log.contains("Plan: 11 to replace"), "{log}");
}

#[test]
fn devices_pipes_and_files_that_are_no_input_are_written() {
    let folder = folder();
    let saves = ["/dev/null", "/dev/null", "/dev/stdout", "dangling", "token", "fleet/plan.sarif", "fleet/.out/a.json"];
    fs::create_dir(folder.path().join("fleet/.out")).unwrap();
    for _ in 0..2 {
        let outcome = command(&folder, PLAN).args(saves.map(|path| format!("--save=json={path}"))).run().exits(0);
        assert!(outcome.stdout.starts_with('{'));
    }
    for path in ["new", "token", "fleet/plan.sarif", "fleet/.out/a.json"] {
        assert!(fs::read_to_string(folder.path().join(path)).unwrap().contains("capi-check/v1"), "{path}");
    }
    command(&folder, "ocm apply -f agent --state /dev/null --inventory agent/inventory.json").run().exits(0);
}
