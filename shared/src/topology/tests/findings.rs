use super::*;
use crate::report::Severity;

const BOOTSTRAP: &str = "KubeadmConfigTemplate";
const PLANE: &str = "KubeadmControlPlaneTemplate";

fn add(path: &str, value: Value) -> Value {
    json!({"op": "add", "path": path, "value": value})
}

#[test]
fn patches_that_do_not_do_what_was_meant_are_named() {
    let own_name = "echo {{ .builtin.machineDeployment.bootstrap.configRef.name }}";
    let cases = [
        (fleet().with_patch("all", BOOTSTRAP, add(WORKER_COMMANDS, json!(["one"]))), vec!["patch-overwrites-list"]),
        (fleet().with_patch("all", BOOTSTRAP, add(WORKER_COMMANDS, json!(["sysctl --system", "one"]))), vec![]),
        (
            fleet().with_worker_command("first", "one").with_patch(
                "all",
                BOOTSTRAP,
                add(WORKER_COMMANDS, json!(["sysctl --system"])),
            ),
            vec!["patch-erases-patch"],
        ),
        (
            fleet().with_patch("size2", PLANE, add("/spec/template/spec/replicas", json!(5))),
            vec!["patch-has-no-effect"],
        ),
        (
            fleet().with_patch("meta", BOOTSTRAP, add("/spec/template/metadata", json!({"labels": {"a": "b"}}))),
            vec!["patch-has-no-effect"],
        ),
        (fleet().with_worker_command("loop", own_name), vec!["endless-rotation"]),
    ];
    for (files, expected) in cases {
        assert_eq!(complaints(&plan(&fleet(), &files)), expected);
    }
}

#[test]
fn a_plan_leaves_out_the_lints_that_held_before() {
    let fleet = fleet().with_patch("all", BOOTSTRAP, add(WORKER_COMMANDS, json!(["one"])));
    assert_eq!(complaints(&plan(&fleet, &fleet.upgraded("v1.33.5"))), [""; 0]);
    assert_eq!(
        complaints(&run(crate::validate, &fleet, &Objects::default(), None, "v1.13")),
        ["patch-overwrites-list"]
    );
}

#[test]
fn a_path_of_another_api_version_is_found_without_any_cluster() {
    let class = fleet().with_patch("old", PLANE, add("/spec/template/spec/rolloutBefore", json!({}))).without(CLUSTER);
    let report = run(crate::validate, &class, &Objects::default(), None, "v1.13");
    assert_eq!(complaints(&report), ["class-always-fails", "patch-path-unknown"]);
}

#[test]
fn a_failing_template_names_class_patch_line_and_cluster_and_spares_the_others() {
    let other =
        fleet().with_variable("auditBackups", json!(99)).only(CLUSTER).set(CLUSTER, "metadata.name", json!("ledger"));
    let fleet = fleet().and(&other);
    let picky = "echo\n{{ if gt (int .auditBackups) 50 }}{{ fail \"too many\" }}{{ end }}";
    let report = plan(&fleet, &fleet.with_worker_command("picky", picky));
    let [finding] = &report.findings.iter().filter(|it| it.severity == Severity::Error).collect::<Vec<_>>()[..] else {
        panic!("{report:#?}")
    };
    assert!(
        report.admitted && finding.message.starts_with(r#"patch "picky" of class standard fails in line 2"#),
        "{finding:?}"
    );
    assert_eq!(
        (&*finding.object.as_ref().unwrap().name, &*finding.source.as_ref().unwrap().file),
        ("ledger", "ClusterClass/standard")
    );
    assert_eq!(
        (&*finding.related[0].message, &*moves(&report)),
        ("the variable auditBackups", "batch replace 1; web replace 2")
    );
}

#[test]
fn a_class_that_its_clusters_no_longer_fit_is_admitted_and_an_error() {
    let files = fleet().set(CLASS, "spec.variables.2.required", json!(true)).only(CLASS);
    for report in [plan(&fleet(), &files), run(crate::validate, &files, &fleet().running(), None, "v1.13")] {
        assert_eq!((report.admitted, complaints(&report), report.summary.errors), (true, vec!["reconcile-fails"], 1));
    }
}

#[test]
fn a_refused_control_plane_blocks_the_workers() {
    let wrong = add("/spec/template/spec/kubeadmConfigSpec/preKubeadmCommands", json!("not a list"));
    let report = plan(&fleet(), &fleet().with_patch("wrong", PLANE, wrong).with_worker_command("swap", "swapoff -a"));
    assert_eq!((report.admitted, complaints(&report)), (true, vec!["generated-object-refused"]));
    assert!(report.findings[0].message.contains(r#"after patch "wrong""#), "{:?}", report.findings);
    assert_eq!((report.summary.replace, reasons(&report).contains(&"topology-blocked")), (0, true));
}

#[test]
fn a_cluster_that_was_stuck_before_does_not_fail_another_change() {
    let stuck = fleet().running().with_worker_command("broken", "{{ fail \"no\" }}").set(CLUSTER, "status", json!({}));
    let report = against(&stuck, &Objects::parse("{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}"));
    assert_eq!((complaints(&report), report.summary.errors), (vec!["patch-failed"], 0));
}

#[test]
fn a_worker_class_dropped_with_its_pool_is_refused_in_apply_order() {
    let spare = fleet().only(CLASS).0[0].pointer("/spec/workers/machineDeployments/0").unwrap().clone();
    let before = (fleet().set(CLASS, "spec.workers.machineDeployments.1", spare))
        .set(CLASS, "spec.workers.machineDeployments.1.class", json!("spare"))
        .set(CLUSTER, &format!("{WORKERS}.1.class"), json!("spare"));
    let report = plan(&before, &fleet().set(CLUSTER, &format!("{WORKERS}.1"), json!(null)));
    assert_eq!((report.admitted, complaints(&report)), (false, vec!["refused-in-apply-order"]));
}
