//! Autoscaled pools between manifests.

use serde_json::{Value, json};

use crate::base::labels::{AUTOSCALER_MAX_SIZE, AUTOSCALER_MIN_SIZE};
use crate::report::{Policy, Report, Size};
use crate::testing::*;

const MD: &str = "MachineDeployment/";

fn bounds(min: usize, max: usize) -> Value {
    json!({AUTOSCALER_MIN_SIZE: min.to_string(), AUTOSCALER_MAX_SIZE: max.to_string()})
}

fn direct(min: usize, max: usize) -> Objects {
    plain().set(MD, "spec.replicas", Value::Null).set(MD, "metadata.annotations", bounds(min, max))
}

fn of_class(min: usize, max: usize) -> Objects {
    let web = json!({"name": "web", "class": "general", "metadata": {"annotations": bounds(min, max)}});
    fleet().set("Cluster/", WORKERS, json!([web]))
}

fn moved(files: &Objects) -> Objects {
    files.set(MD, "spec.template.spec.failureDomain", json!("b"))
}

fn passes(report: &Report, limit: &str) -> bool {
    let mut report = report.clone();
    report.judge(&Policy { max_replace: Some(limit.parse().unwrap()), ..Policy::default() });
    report.passed()
}

#[test]
fn a_pool_is_counted_at_its_maximum_where_machines_go() {
    let listed = |entry: Value| fleet().set("Cluster/", WORKERS, json!([entry]));
    let in_domain = of_class(0, 40).set("Cluster/", &format!("{WORKERS}.0.failureDomain"), json!("b"));
    let cases = [
        ("replaced", direct(0, 40), moved(&direct(0, 40)), "web replace 40"),
        ("pinned", direct(0, 40), plain(), "web delete 36"),
        ("pinned at the minimum", direct(4, 40), plain(), "web delete 36"),
        (
            "pinned beside the autoscaler",
            direct(0, 40),
            direct(0, 40).set(MD, "spec.replicas", json!(0)),
            "web delete 40",
        ),
        ("left at its size", direct(2, 40), plain().set(MD, "spec.replicas", Value::Null), ""),
        ("a lower maximum", direct(0, 40), direct(0, 30), "web unknown 10"),
        ("wider bounds", direct(2, 40), direct(0, 50), ""),
        ("a higher minimum", direct(2, 40), direct(5, 40), ""),
        ("replaced by a class", of_class(0, 40), in_domain, "web replace 40"),
        ("removed", of_class(0, 40), fleet().set("Cluster/", "spec.topology.workers", Value::Null), "web delete 40"),
        (
            "pinned in a topology",
            of_class(1, 40),
            listed(json!({"name": "web", "class": "general", "replicas": 1})),
            "web delete 39",
        ),
        ("a lower maximum in a topology", of_class(0, 40), of_class(0, 30), "web unknown 10"),
    ];
    for (label, base, files, expected) in cases {
        assert_eq!(moves(&between(&base, &files)), expected, "{label}");
    }
}

#[test]
fn the_report_has_the_bounds_and_the_gates_the_maximum() {
    let report = between(&direct(2, 40), &moved(&direct(2, 40)));
    assert_eq!(
        report.owners.iter().map(|it| it.autoscaled).collect::<Vec<_>>(),
        [None, Some(Size { min: 2, max: 40 })]
    );
    assert_eq!((report.summary.replace, report.summary.above_minimum), (40, 38));
    assert_eq!(["39", "40", "90%", "95%"].map(|limit| passes(&report, limit)), [false, true, false, true]);
}

#[test]
fn a_pool_that_stays_raises_no_percentage() {
    let base = direct(1, 99_999);
    let upgraded = base.set("KubeadmControlPlane/", "spec.version", json!("v1.33.5"));
    let report = between(&base, &upgraded);
    assert_eq!((report.summary.keep, complaints(&report), passes(&report, "50%")), (1, vec![], false));

    let base = direct(1, 100).set(MD, "spec.paused", json!(true));
    let report = between(&base, &moved(&base).set("KubeadmControlPlane/", "spec.version", json!("v1.33.5")));
    assert_eq!((report.summary.held, passes(&report, "50%")), (100, false));
}

#[test]
fn a_doubt_reaches_a_pool_that_is_not_edited_and_starts_at_zero() {
    let files = direct(0, 40).set("Cluster/", "spec.controlPlaneRef.name", json!("other"));
    assert_eq!(moves(&between(&direct(0, 40), &files)), "controlPlane unknown 3; web unknown 40");
    assert_eq!(moves(&between(&direct(0, 40), &direct(0, 40).without(MD))), "web unknown 40");
}

#[test]
fn a_state_is_counted_as_it_is() {
    let state = plain().set(MD, "metadata.annotations", bounds(0, 40)).running();
    assert_eq!(moves(&against(&state, &moved(&direct(0, 40)))), "web replace 4");
}

#[test]
fn a_count_without_a_bound_passes_no_limit() {
    let outside = plain().set(MD, "metadata.annotations", json!({"cluster.x-k8s.io/replicas-managed-by": "cloud"}));
    for base in [outside, direct(0, 99_999)] {
        assert!(passes(&between(&base, &base), "0"));
        assert!(!passes(&between(&base, &moved(&base)), "100%"));
    }
}

#[test]
fn any_write_of_an_owner_puts_its_replicas_back() {
    let base = direct(0, 40).set(MD, "spec.replicas", json!(4));
    assert_eq!(moves(&between(&base, &base)), "");
    assert_eq!(moves(&between(&base, &base.set(MD, "metadata.labels.team", json!("a")))), "web delete 36");
}

#[test]
fn replicas_over_a_size_that_the_base_does_not_set_pass_no_limit() {
    let in_topology = format!("{WORKERS}.0.replicas");
    let outside = plain().set(MD, "metadata.annotations", json!({"cluster.x-k8s.io/replicas-managed-by": "cloud"}));
    assert!(!passes(&between(&outside, &outside.set(MD, "spec.replicas", json!(5))), "100%"));
    assert!(!passes(&between(&outside, &plain()), "100%"));
    assert!(!passes(&between(&outside.set(MD, "spec.replicas", Value::Null), &outside), "100%"));
    for (files, which, path) in [(plain(), MD, "spec.replicas"), (fleet(), "Cluster/", &*in_topology)] {
        let base = files.set(which, path, Value::Null);
        assert!(passes(&between(&base, &base), "0"));
        for replicas in [1, 5] {
            let report = between(&base, &files.set(which, path, json!(replicas)));
            assert_eq!((complaints(&report), passes(&report, "100%")), (vec!["size-unknown"], false));
            assert!(report.findings.iter().all(|it| it.code != "edit-not-stored"));
        }
        assert!(passes(&between(&files.set(which, path, json!(1)), &files), "0"));
    }
}

#[test]
fn a_pool_that_adopts_is_counted_at_its_maximum_too() {
    let bare = |objects: Objects| {
        let unowned = objects.set("", "metadata.ownerReferences", Value::Null).set("", "status", Value::Null);
        unowned.set("", "metadata.creationTimestamp", Value::Null).set("", "metadata.labels.pool", json!("web"))
    };
    let set = bare(plain().running().only("MachineSet/")).set("", "spec.replicas", Value::Null);
    let base = plain().without(MD).and(&set.set("", "metadata.annotations", bounds(0, 40)));
    let stray = bare(plain().running().only("Machine/web-0"));
    let report = between(&base, &base.set("MachineSet/", "spec.replicas", json!(1)).and(&stray));
    assert_eq!(moves(&report), "web-set delete 40");
}
