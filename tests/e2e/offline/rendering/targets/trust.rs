//! A change to the file has no say in how that change is judged.

use super::*;

#[test]
fn no_edit_of_the_file_gets_a_rollout_past_the_gate() {
    let edits = [
        ("  failOn: [replace]\n", ""),
        ("main...", "HEAD"),
        ("name: prod", "name: other"),
        ("files: [prod]", "files: [stage]"),
        ("prune: true", "exclude: [shop.yaml]"),
        ("prune: true", "namespace: other"),
    ];
    for (old, new) in edits {
        let repository = two_targets(TWO);
        repository.upgrade("prod");
        repository.edit(FILE, old, new);
        commit(&repository.top);
        let outcome = repository.run("plan").exits(1);
        assert_eq!(results(&outcome)[0], "prod failed 3", "{new}");
        assert_eq!(found(&outcome, "config-changed"), ["capi-check.yaml:1"]);
    }
}

#[test]
fn nor_does_deleting_it_hiding_it_or_branching_from_before_it() {
    let repository = two_targets(TWO);
    repository.upgrade("prod");
    repository.git("rm -q capi-check.yaml");
    assert_eq!(found(&repository.run("plan").exits(1), "config-changed").len(), 1);
    repository.write("stage/capi-check.yaml", "targets: [{name: a, sources: {files: [shop.yaml]}}]");
    repository.plugin().current_dir(repository.top.join("stage")).args(["plan", "--base-ref=main"]).run().exits(1);

    let old = branched(&[("prod/shop.yaml", CLUSTER), ("stage/shop.yaml", CLUSTER)]);
    old.git("switch -q main");
    old.write(FILE, TWO);
    commit(&old.top);
    old.git("switch -q work");
    old.upgrade("prod");
    assert_eq!(found(&old.run("plan").exits(1), "config-changed"), [""; 0]);
    old.write(FILE, &TWO.replace("[replace]", "[]"));
    old.run("plan --base-ref main...").exits(1);
    old.run("plan --trust-config").exits(0);
}

#[test]
fn the_work_tree_never_chooses_the_base() {
    let repository = branched(&[("prod/shop.yaml", CLUSTER), ("stage/shop.yaml", CLUSTER)]);
    repository.write(FILE, &TWO.replace("main...", "HEAD"));
    repository.upgrade("prod");
    commit(&repository.top);
    assert_refused(repository.run("plan"), &["names another base, HEAD", "--base-ref"]);
    // As in a job that has fetched one commit, where a local `main` may be a fork's.
    repository.git("remote add origin ../nowhere");
    assert_refused(repository.run("plan"), &["default branch", "--base-ref"]);
    assert_eq!(found(&repository.run("plan --base-ref main").exits(1), "config-changed").len(), 1);
}

#[test]
fn only_the_base_or_a_flag_lets_a_command_run() {
    let config = "baseRef: main...\ntargets: [{name: a, sources: {render: ['touch ~/ran; cat shop.yaml']}, covers: [shop.yaml]}]";
    let repository = branched(&[("shop.yaml", CLUSTER)]);
    let mark = |name: &str| repository.home.path().join(name).exists();
    repository.write(FILE, config);
    for arguments in ["plan", "validate", "render", "plan --config capi-check.yaml"] {
        assert_refused(repository.run(arguments), &["touch ~/ran", "--trust-config"]);
    }
    assert!(!mark("ran"));
    repository.run("plan --trust-config").exits(0);
    assert!(mark("ran"));

    commit(&repository.top);
    repository.git("branch -f main");
    repository.upgrade(".");
    assert_eq!(repository.run("plan").exits(0).json()["summary"]["replace"], 3);
    repository.edit(FILE, "~/ran", "~/new");
    assert_eq!(results(&repository.run("plan").exits(2)), ["a passed 3", "a (changed) couldNotRun null"]);
    assert!(!mark("new"));
}

#[test]
fn a_target_that_the_change_adds_is_planned_under_the_gates_of_the_base() {
    let repository =
        branched(&[(FILE, TWO), ("prod/shop.yaml", CLUSTER), ("stage/shop.yaml", CLUSTER), ("old/shop.yaml", CLUSTER)]);
    let added = |name: &str| format!("- {{name: {name}, sources: {{files: [{name}]}}, exclude: [shop.yaml]}}\n");
    repository.write("edge/shop.yaml", CLUSTER);
    repository.write(FILE, &format!("{TWO}{}{}", added("edge"), added("old")));
    repository.run("plan").exits(0);
    repository.upgrade("old");
    assert_eq!(results(&repository.run("plan").exits(1))[2..], ["edge (new) passed 0", "old (new) failed 3"]);
    repository.run("plan --target prod").exits(1);
}
