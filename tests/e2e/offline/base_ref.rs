//! What `--base-ref` finds in a commit. A file that it missed would make a Cluster look new, and its Machines safe.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use capi_check_tests::{Outcome, Run, plugin};

use super::{example, fleet, plan, write};

pub(super) fn git(folder: &Path, arguments: &[&str]) {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
    Command::new("git").current_dir(folder).args(identity).args(arguments).run().exits(0);
}

pub(super) fn commit(folder: &Path) {
    for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "fleet"]] {
        git(folder, arguments);
    }
}

/// A work tree with the class in `fleet`, and the Clusters in the folder `clusters` below `parent`.
fn checkout(parent: &str) -> tempfile::TempDir {
    let top = tempfile::tempdir().unwrap();
    for (path, text) in fleet() {
        let folder = if path.starts_with("clusters/") { parent } else { "fleet" };
        write(&top.path().join(folder).join(path), text);
    }
    top
}

fn plan_change(top: &Path) -> Outcome {
    write(&top.join("fleet/class.yaml"), example("change/class.yaml"));
    plugin().current_dir(top).args(["plan", "-f", "fleet", "--base-ref", "HEAD", "-o", "json"]).run()
}

fn assert_whole_base(top: &Path) {
    let expected = plan(&["-o", "json"]).exits(0).json()["summary"]["replace"].take();
    assert_ne!(expected, 0);
    assert_eq!(plan_change(top).exits(0).json()["summary"]["replace"], expected);
}

#[test]
fn links_are_followed_inside_the_repository_and_refused_out_of_it() {
    let top = checkout("elsewhere");
    symlink("../elsewhere/clusters", top.path().join("fleet/clusters")).unwrap();
    symlink(".", top.path().join("fleet/loop")).unwrap();
    commit(top.path());
    assert_whole_base(top.path());

    let outside = tempfile::tempdir().unwrap();
    symlink(outside.path(), top.path().join("fleet/outside")).unwrap();
    commit(top.path());
    assert!(plan_change(top.path()).exits(2).stderr.contains("fleet/outside is a link out of the repository"));
}

#[test]
fn a_submodule_is_read_at_the_commit_that_the_base_names() {
    let top = checkout("fleet");
    let submodule = top.path().join("fleet/clusters");
    commit(&submodule);
    commit(top.path());
    fs::remove_file(submodule.join("shop.yaml")).unwrap();
    commit(&submodule);
    write(&submodule.join("shop.yaml"), example("fleet/clusters/shop.yaml"));
    assert_whole_base(top.path());
}

#[test]
fn a_file_that_was_moved_into_the_paths_is_not_new() {
    let top = checkout("elsewhere");
    commit(top.path());
    git(top.path(), &["mv", "elsewhere/clusters", "fleet/clusters"]);
    assert_whole_base(top.path());
}

#[test]
fn a_file_of_the_commit_that_was_passed_over_is_named() {
    let top = checkout("fleet");
    let shop = top.path().join("fleet/clusters/shop.yaml");
    fs::rename(&shop, shop.with_extension("txt")).unwrap();
    commit(top.path());
    fs::rename(shop.with_extension("txt"), &shop).unwrap();
    let findings = plan_change(top.path()).exits(0).json()["findings"].take();
    let warning = findings.as_array().unwrap().iter().find(|finding| finding["code"] == "file-passed-over").unwrap();
    assert_eq!(warning["source"]["file"], "HEAD:fleet/clusters/shop.txt");
}
