//! Which commit the action plans against.

use std::fs;

use capi_check_tests::{Outcome, Run, repository};

use super::{Site, TARGETS, commit, write};

const ZEROS: &str = "0000000000000000000000000000000000000000";

/// Leaves `feature` with a harmless commit, `main` with a later rollout, and `merge` with both.
fn diverged() -> Site {
    let site = Site::new();
    site.git("origin", "checkout -qb feature");
    write(&site.at("origin/README"), "words");
    commit(&site.at("origin"));
    site.git("origin", "checkout -q main");
    site.edit_class();
    commit(&site.at("origin"));
    site.git("origin", "checkout -qb merge");
    site.git("origin", "merge -q --no-edit feature");
    site
}

/// Fetches one commit into `job`, as actions/checkout does.
fn check_out(site: &Site, revision: &str, depth: &str) {
    _ = fs::remove_dir_all(site.at("job"));
    site.git(".", "init -q job");
    site.git("job", &format!("remote add origin file://{}", site.at("origin").display()));
    site.git("job", &format!("fetch {depth} origin {}", site.id(revision)));
    site.git("job", "checkout -q FETCH_HEAD");
}

fn plan(site: &Site, event: &str, variables: &[(&str, &str)]) -> Outcome {
    let mut command = site.script("action/plan", "job");
    let unset = ["BASE", "BASE_REF", "STATE", "LIVE", "EVENT_BASE", "PULL_REQUEST_HEAD", "MERGED"];
    command.envs(unset.map(|name| (name, "")));
    command.envs([("FILES", "fleet"), ("ARGS", "--fail-on replace"), ("DEFAULT_BRANCH", "main")]);
    command.env("GITHUB_OUTPUT", site.at("outputs")).env("GITHUB_STEP_SUMMARY", site.at("summary"));
    command.env("GITHUB_EVENT_NAME", event).envs(variables.iter().copied()).run()
}

#[test]
fn a_pull_request_answers_only_for_its_own_change() {
    let site = diverged();
    let (lagging, tip, head) = (site.id("main^"), site.id("main"), site.id("feature"));
    for (checked_out, base) in [("merge", &lagging), ("feature", &tip)] {
        check_out(&site, checked_out, "--depth=1");
        plan(&site, "pull_request", &[("EVENT_BASE", base), ("PULL_REQUEST_HEAD", &head)]).exits(0);
    }
    site.git("origin", "checkout -qb rollout feature");
    site.git("origin", "merge -q --no-edit main");
    check_out(&site, "rollout", "--depth=1");
    plan(&site, "pull_request", &[("EVENT_BASE", &head), ("PULL_REQUEST_HEAD", &tip)]).exits(1);
    assert!(site.read("summary").contains("11 to replace"));
}

#[test]
fn without_files_the_targets_of_the_base_are_planned() {
    let site = Site::new();
    write(&site.at("origin/capi-check.yaml"), TARGETS);
    commit(&site.at("origin"));
    site.git("origin", "checkout -qb feature");
    site.edit_class();
    write(&site.at("origin/capi-check.yaml"), TARGETS.replace("replace", ""));
    commit(&site.at("origin"));
    let (base, head, old) = (site.id("main"), site.id("feature"), repository().join("examples/fleet"));
    for against in ["", old.to_str().unwrap()] {
        check_out(&site, "feature", "--depth=1");
        let event =
            [("EVENT_BASE", &*base), ("PULL_REQUEST_HEAD", &head), ("BASE", against), ("FILES", ""), ("ARGS", "")];
        assert!(plan(&site, "pull_request", &event).exits(1).stdout.contains("config-changed"));
    }
}

#[test]
fn a_checkout_of_the_base_is_not_planned_against_itself() {
    let site = diverged();
    check_out(&site, "main^", "--depth=1");
    let event = [("EVENT_BASE", &*site.id("main^")), ("PULL_REQUEST_HEAD", &*site.id("main"))];
    assert!(plan(&site, "pull_request_target", &event).exits(2).stdout.contains("does not hold the pull request"));
    assert!(site.read("outputs").contains("status=2") && site.read("summary").contains("could not run"));
}

#[test]
fn pushes_are_planned_against_what_was_there() {
    let site = diverged();
    site.git("origin", "checkout -qb rollout feature");
    site.git("origin", "rm -q fleet/clusters/shop.yaml");
    commit(&site.at("origin"));
    for (checked_out, reference, before, status) in [
        ("main", "refs/heads/main", &*site.id("main^"), 1),
        ("main", "refs/heads/main", ZEROS, 0),
        ("feature", "refs/heads/feature", ZEROS, 0),
        ("rollout", "refs/heads/rollout", ZEROS, 1),
        ("main", "refs/tags/v1", ZEROS, 2),
    ] {
        check_out(&site, checked_out, "--depth=1");
        plan(&site, "push", &[("EVENT_BASE", before), ("GITHUB_REF", reference)]).exits(status);
    }
}

#[test]
fn only_live_turns_to_the_runners_cluster() {
    let site = Site::new();
    check_out(&site, "main", "--depth=1");
    assert!(plan(&site, "schedule", &[]).exits(2).stdout.contains("has no commit to plan against"));
    assert!(plan(&site, "schedule", &[("LIVE", "true")]).exits(2).stdout.contains("kubeconfig"));
    plan(&site, "schedule", &[("BASE", "../origin/fleet")]).exits(0);
}

#[test]
fn a_named_base_is_fetched_however_it_is_spelled() {
    let site = diverged();
    for (base, status) in
        [("origin/main", 1), ("main", 1), ("origin/main...", 0), ("main...", 0), ("HEAD^", 0), ("origin/absent", 2)]
    {
        check_out(&site, "feature", "--depth=1");
        plan(&site, "workflow_dispatch", &[("BASE_REF", base)]).exits(status);
    }
}

#[test]
fn a_full_clone_stays_full() {
    let site = diverged();
    check_out(&site, "feature", "--quiet");
    plan(&site, "push", &[("EVENT_BASE", &site.id("main"))]).exits(1);
    assert!(!site.at("job/.git/shallow").exists());
}
