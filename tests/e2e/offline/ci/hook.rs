//! The hooks, with the variables that git and pre-commit set at each stage.

use capi_check_tests::{Outcome, Run};

use super::{Site, TARGETS, commit, example, write};

const COMMITTING: [(&str, &str); 1] = [("GIT_INDEX_FILE", ".git/index")];

fn hook(site: &Site, variables: &[(&str, &str)]) -> Outcome {
    let mut command = site.script("hooks/plan", "origin");
    command.args(["--filename=.", "--fail-on=replace"]).envs(variables.iter().copied()).run()
}

#[test]
fn a_commit_that_deletes_a_cluster_is_stopped_and_the_first_is_not() {
    let site = Site::new();
    hook(&site, &COMMITTING).exits(0);
    site.git("origin", "rm -q fleet/clusters/shop.yaml");
    hook(&site, &COMMITTING).exits(1);
    site.git("origin", "update-ref -d refs/heads/main");
    hook(&site, &COMMITTING).exits(0);
}

#[test]
fn a_change_that_is_already_committed_crosses_its_gate() {
    let site = Site::new();
    site.edit_class();
    commit(&site.at("origin"));
    assert!(hook(&site, &[]).exits(2).stderr.contains("--from-ref"));

    let range = [("PRE_COMMIT_FROM_REF", "HEAD^"), ("PRE_COMMIT_TO_REF", "HEAD")];
    hook(&site, &range).exits(1);
    hook(&site, &[range[0], range[1], ("PRE_COMMIT_REMOTE_NAME", "origin")]).exits(1);
    hook(&site, &[range[0], ("PRE_COMMIT_TO_REF", "HEAD^")]).exits(2);

    site.git("origin", "update-ref refs/remotes/origin/HEAD HEAD^");
    hook(&site, &[]).exits(1);
}

#[test]
fn without_arguments_the_targets_are_checked_or_else_all_files() {
    let site = Site::new();
    let run = |name: &str, more: &[&str]| site.script(name, "origin").args(more).envs(COMMITTING).run();
    site.edit_class();
    run("hooks/plan", &["--fail-on=replace"]).exits(1);
    site.git("origin", "checkout -q .");
    write(&site.at("origin/capi-check.yaml"), TARGETS);
    write(&site.at("origin/broken.yaml"), "apiVersion: v1\nkind: [");
    commit(&site.at("origin"));
    run("hooks/validate", &[]).exits(0);
    run("hooks/plan", &[]).exits(0);
    site.edit_class();
    site.git("origin", "rm -q capi-check.yaml broken.yaml");
    run("hooks/plan", &[]).exits(1);
}

#[test]
fn what_git_ignores_is_not_validated_unless_it_is_named() {
    let site = Site::new();
    write(&site.at("origin/.gitignore"), "/out");
    write(&site.at("origin/out/class.yaml"), example("change/class.yaml") + "---\nkind: [");
    let validate = |path| site.script("hooks/validate", "origin").arg(format!("--filename={path}")).run();
    validate(".").exits(0);
    validate("out").exits(1);
}
