//! The plugin in a pipeline.

use std::fs;
use std::process::Command;

use capi_check_tests::{Run, plugin};

use super::{example, fleet, plan, write};

#[test]
fn a_crossed_gate_fails_the_run_and_says_which() {
    let cases = [
        ("--max-replace", "11", 0),
        ("--max-replace", "10", 1),
        ("--max-replace", "26%", 0),
        ("--max-replace", "25%", 1),
        ("--max-spare-hosts", "4", 0),
        ("--max-spare-hosts", "3", 1),
        ("--fail-on", "control-plane", 1),
        ("--fail-on", "on-delete", 1),
        ("--fail-on", "warning,unknown", 0),
    ];
    for (flag, value, status) in cases {
        let text = plan(&[flag, value]).exits(status).stdout;
        assert!(status == 0 || text.contains(&format!("{flag} {value}")), "{text}");
    }
}

#[test]
fn every_format_has_the_digest_that_approves_the_plan() {
    let digest = plan(&["-o", "json"]).exits(0).json()["digest"].as_str().unwrap().to_owned();
    for format in ["text", "yaml", "markdown", "html", "sarif", "junit"] {
        assert!(plan(&["--fail-on", "replace", "-o", format]).exits(1).stdout.contains(&digest), "{format}");
    }
    let text = plan(&["--fail-on", "replace", "--approve", "another", "--approve", &digest]).exits(0).stdout;
    assert!(text.contains("Gate approved (--fail-on replace): 11 of 43"), "{text}");
    let text = plan(&["--approve", &digest, "--cluster", "shop"]).exits(1).stdout;
    assert!(text.contains("in no gate: 4 clusters"), "{text}");
}

#[test]
fn the_machines_of_a_refused_change_do_not_read_as_kept() {
    let shop = example("fleet/clusters/shop.yaml").replace("\nspec:\n", "\nspec:\n  colour: red\n");
    let shop = shop.replace("replicas: 6", "replicas: 4");
    let text = plugin().args(["plan", "--base", "examples/fleet", "-f", "-"]).run_with(&shop).exits(1).stdout;
    assert!(text.contains("2 due once the errors are mended, 41 kept"), "{text}");
    assert!(text.contains("Not admitted. Once mended: 2 to delete."), "{text}");
}

#[test]
fn an_unknown_does_not_slip_under_a_replacement_gate() {
    let random = example("fleet/class.yaml").replace("{{ .auditBackups }}", "{{ randInt 1 9 }}");
    let run =
        |gate: &[&str]| plugin().args(["plan", "--base", "examples/fleet", "-f", "-"]).args(gate).run_with(&random);
    assert!(run(&[]).exits(0).stdout.contains("0 to replace, 0 to create, 0 to delete, 0 held, 15 unknown"));
    for gate in
        [["--max-replace", "14"], ["--fail-on", "replace"], ["--fail-on", "control-plane"], ["--fail-on", "warning"]]
    {
        run(&gate).exits(1);
    }
    run(&["--fail-on", "warning", "--ignore", "patch-unpredictable"]).exits(0);
}

#[test]
fn base_ref_plans_the_work_tree_against_a_commit() {
    let checkout = tempfile::tempdir().unwrap();
    fleet().into_iter().for_each(|(path, text)| write(&checkout.path().join("fleet").join(path), text));
    for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "fleet"]] {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
        Command::new("git").current_dir(&checkout).args(identity).args(arguments).run().exits(0);
    }
    write(&checkout.path().join("fleet/class.yaml"), example("change/class.yaml"));
    fs::remove_file(checkout.path().join("fleet/clusters/ledger.yaml")).unwrap();

    let run =
        |more: &[&str]| plugin().current_dir(&checkout).args(["plan", "-f", "fleet", "-o", "json"]).args(more).run();
    let summary = run(&["--base-ref", "HEAD", "--prune"]).exits(0).json()["summary"].take();
    assert_eq!((&summary["replace"], &summary["delete"]), (&11.into(), &7.into()));
    let unsettled = |flags: &[&str]| run(flags).exits(0).json()["summary"]["unknown"].take();
    assert_eq!(unsettled(&["--base-ref", "HEAD"]), 7);
    assert_eq!(unsettled(&["--base-ref", "HEAD", "--prune=false"]), 0);
    let deleted = |names: &[&str]| {
        let files = names.iter().map(|name| format!("--filename=fleet/clusters/{name}.yaml"));
        let mut plan = plugin();
        plan.current_dir(&checkout).args(["plan", "-o", "json", "--base-ref", "HEAD", "--prune"]).args(files);
        plan.args(["-f", "fleet/class.yaml", "-f", "fleet/templates.yaml"]).run().json()["summary"]["delete"].take()
    };
    assert_eq!(deleted(&["checkout", "search", "shop", "warehouse"]), 7, "every file that is left, as `*` gives them");
    assert_eq!(deleted(&["shop"]), 0);
    assert!(run(&["--base-ref", "no-such-branch"]).exits(2).stderr.contains("no-such-branch"));
}

#[test]
fn what_a_failed_command_leaves_is_refused_as_a_state_or_a_base() {
    let leftovers = [
        "",
        r#"{"apiVersion": "v1", "kind": "List", "items": []}"#,
        r#"{"apiVersion": "v1", "kind": "Status", "metadata": {}, "status": "Failure"}"#,
        "Unable to connect to the server: dial tcp: i/o timeout",
    ];
    for (flag, leftover) in ["--state", "--base"].into_iter().flat_map(|flag| leftovers.map(|it| (flag, it))) {
        let run =
            plugin().args(["plan", "-f", "examples/change", flag, "examples/fleet", flag, "-"]).run_with(leftover);
        assert!(run.exits(2).stderr.contains("holds no Kubernetes object"), "{flag} {leftover}");
    }
}

#[test]
fn a_failed_command_among_the_files_of_a_state_is_not_passed_over() {
    let page = r#"{"apiVersion": "v1", "kind": "List", "metadata": {"continue": "next"}, "items": []}"#;
    for leftover in ["", "error: the server doesn't have a resource type \"clusters\"", page] {
        let state = tempfile::tempdir().unwrap();
        write(&state.path().join("class.yaml"), example("fleet/class.yaml"));
        write(&state.path().join("clusters.yaml"), leftover);
        let run = plugin().args(["plan", "-f", "examples/fleet", "--state"]).arg(state.path()).run();
        assert!(run.exits(2).stderr.contains("clusters.yaml holds no Kubernetes object"), "{leftover}");
    }
}

#[test]
fn a_cluster_whose_base_is_passed_over_does_not_pass_for_new() {
    let base = tempfile::tempdir().unwrap();
    fleet().into_iter().for_each(|(path, text)| write(&base.path().join(path), text));
    fs::rename(base.path().join("clusters/shop.yaml"), base.path().join("clusters/shop.YAML")).unwrap();
    let run = |files| plugin().args(["plan", "-f", files, "--fail-on", "replace", "--base"]).arg(base.path()).run();
    assert!(run("examples/fleet").exits(1).stdout.contains("(file-passed-over)"));
    run("examples/fleet/class.yaml").exits(0);
}

#[test]
fn a_timeline_is_shown_once_for_like_clusters_and_only_with_several_stages() {
    assert!(!plan(&[]).exits(0).stdout.contains("Timeline of"));
    let upgraded = |name: &str| example(&format!("fleet/clusters/{name}.yaml")).replace("v1.33.4", "v1.34.0");
    let files = format!("{}---\n{}", upgraded("shop"), upgraded("search"));
    for format in ["text", "markdown"] {
        let args = ["plan", "--base", "examples/fleet", "--prune=false", "-f", "-", "-o", format];
        let text = plugin().args(args).run_with(&files).exits(0).stdout;
        for part in
            ["Timeline of retail/search, and 1 cluster like it: 2 stages", "v1.34.0  replace 3, 3 rounds, 1 spare host"]
        {
            assert!(text.contains(part), "{part} is not in:\n{text}");
        }
    }
}
