//! The base commit as a checkout would give it, or else an error.

use std::path::Path;

use super::*;

const UPGRADE: [&str; 2] = ["v1.33.1", "v1.34.1"];

fn files_below(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries
        .flat_map(|it| if it.is_dir() { files_below(&it) } else { vec![(it.clone(), fs::read(it).unwrap())] })
        .collect()
}

#[test]
fn nothing_in_the_repository_is_touched() {
    let repository = Repository::of(&OVERLAY);
    repository.git("config core.splitIndex true");
    repository.edit("prod/version.yaml", "v1.33.4", "v1.34.1");
    let before = files_below(&repository.top);
    assert_eq!(repository.causes("-k prod").len(), 1);
    assert!(before == files_below(&repository.top));
}

#[test]
fn a_filter_is_run_and_one_that_does_not_restore_the_file_is_an_error() {
    let repository = Repository::of(&[(".gitattributes", "*.yaml filter=code\n")]);
    repository.git("config filter.code.clean base64");
    repository.write("fleet/shop.yaml", CLUSTER);
    commit(&repository.top);
    repository.edit("fleet/shop.yaml", UPGRADE[0], UPGRADE[1]);
    assert_refused(repository.plan("-f fleet"), &["fleet/shop.yaml", "filter code"]);
    repository.git("config filter.code.smudge false");
    assert_refused(repository.plan("-f fleet"), &["external filter"]);
    git(&repository.top, &["config", "filter.code.smudge", "base64 -d"]);
    assert_eq!(repository.causes("-f fleet"), ["fleet/shop.yaml:14"]);
}

#[test]
fn a_pointer_of_lfs_is_no_empty_file() {
    let repository =
        Repository::of(&[("shop.yaml", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")]);
    repository.write("shop.yaml", CLUSTER);
    assert_refused(repository.plan("-f ."), &["HEAD:shop.yaml", "git lfs pull"]);
}

#[test]
fn a_blob_that_a_partial_clone_cannot_fetch_is_an_error() {
    let repository = Repository::of(&[("shop.yaml", CLUSTER)]);
    repository.edit("shop.yaml", UPGRADE[0], UPGRADE[1]);
    commit(&repository.top);
    repository.git("config uploadpack.allowFilter true");
    repository.git(&format!("clone -q --filter=blob:none file://{} ../clone", repository.top.display()));
    fs::remove_dir_all(&repository.top).unwrap();
    fs::rename(repository.top.with_file_name("clone"), &repository.top).unwrap();
    repository.git("remote set-url origin file:///nowhere");
    assert_refused(repository.run("plan -f . --base-ref HEAD~"), &["HEAD~", "git says"]);
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_not_deleted() {
    let repository =
        Repository::of(&[("fleet/eu/shop.yaml", CLUSTER), ("fleet/us/empty.yaml", ""), ("docs/a.yaml", "")]);
    repository.git("sparse-checkout set fleet/us");
    assert_refused(repository.plan("-f fleet"), &["fleet/eu/shop.yaml is outside the sparse checkout"]);
    repository.git("sparse-checkout set --sparse-index fleet");
    assert_eq!(repository.plan("-f fleet").exits(0).json()["summary"]["keep"], 3);
}

#[test]
fn a_submodule_is_read_by_the_refs_of_its_parent_or_is_an_error() {
    let (inner, outer) = (Repository::of(&[("shop.yaml", CLUSTER)]), Repository::of(&[("fleet/empty.yaml", "")]));
    outer.git(&format!("-c protocol.file.allow=always submodule -q add {} fleet/eu", inner.top.display()));
    commit(&outer.top);
    outer.edit("fleet/eu/shop.yaml", UPGRADE[0], UPGRADE[1]);
    commit(&outer.top.join("fleet/eu"));
    for path in ["fleet", "fleet/eu", "fleet/eu/shop.yaml"] {
        assert_eq!(outer.causes(&format!("-f {path}")), ["fleet/eu/shop.yaml:14"]);
    }
    outer.git("submodule -q deinit -f fleet/eu");
    assert_refused(outer.plan("-f fleet"), &["fleet/eu is a submodule that is not checked out"]);
    outer.git("rm -q fleet/eu");
    assert_eq!(outer.plan("-f fleet").exits(1).json()["summary"]["delete"], 3);
    fs::remove_dir_all(outer.top.join(".git/modules")).unwrap();
    assert_refused(outer.plan("-f fleet"), &["fleet/eu is a submodule that is not here"]);
}

#[test]
fn three_dots_leave_out_what_others_have_merged_since() {
    let repository = Repository::of(&[("shop.yaml", CLUSTER)]);
    repository.git("switch -qc trunk");
    repository.edit("shop.yaml", "echo ready", "echo set");
    commit(&repository.top);
    repository.git("switch -q -");
    let plan = |base: &str| {
        let outcome = repository.run(&format!("plan -f . --base-ref {base}")).exits(0);
        (outcome.json()["summary"]["replace"].take(), found(&outcome, "branch-behind").len())
    };
    assert_eq!([plan("trunk"), plan("trunk...")], [(3.into(), 1), (0.into(), 0)]);
}

#[test]
fn before_the_first_commit_everything_is_new() {
    let repository = Repository::of(&[("shop.yaml", CLUSTER)]);
    fs::remove_dir_all(repository.top.join(".git")).unwrap();
    repository.git("init -q");
    assert_eq!(repository.plan("-f .").exits(0).json()["summary"]["create"], 3);
}

#[test]
fn what_git_ignores_is_left_out_of_a_folder_and_refused_as_a_source() {
    let repository = Repository::of(&[("shop.yaml", CLUSTER), (".gitignore", "out/\n")]);
    repository.write("out/shop.yaml", &CLUSTER.replace(UPGRADE[0], UPGRADE[1]));
    assert_eq!(repository.plan("-f .").exits(0).json()["summary"]["keep"], 3);
    assert_refused(repository.plan("-f out"), &["git ignores out", "--render"]);
}
