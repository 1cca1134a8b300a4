use super::*;
use crate::report::{Code, NotRendered, Policy};
use crate::{Inputs, Options};

fn passes(mut report: Report, limit: usize) -> bool {
    report.judge(&Policy { max_spare_hosts: Some(limit), ignore: Code::all(), ..Policy::default() });
    !report.gates[0].crossed
}

#[test]
fn the_gate_counts_the_peak_in_every_namespace() {
    let base = plain().and(&plain().set("", "metadata.namespace", json!("other")));
    let mut inputs = Inputs::at(NOW.parse().unwrap());
    (inputs.files, inputs.base) = (rotated(&base).manifests(), Some(base.manifests()));
    let report = crate::plan(&inputs, &Options { namespace: Some("retail".into()), ..Options::default() }).unwrap();
    assert_eq!((totals(&report).spare_hosts, totals(&report).spare_hosts_outside), (1, 1));
    assert!(passes(report.clone(), 2) && !passes(report, 1));
    assert!(passes(between(&base, &base), 0));
}

#[test]
fn no_lower_bound_passes() {
    let asking = fleet().set(CLASS, "spec.upgrade.external.generateUpgradePlanExtension", json!("plan.shop"));
    let mut unrendered = between(&plain(), &plain());
    unrendered.add_not_rendered(vec![NotRendered {
        file: "a".into(),
        line: 1,
        message: "a chart".into(),
        help: "".into(),
    }]);
    let paused =
        plain().running().set(CLUSTER, "metadata.annotations", json!({})).set(CLUSTER, "spec.paused", json!(true));
    let cases = [
        (
            "an unknown verdict",
            between(&plain(), &plain().set(MD, "spec.template.spec.infrastructureRef.name", json!("absent"))),
        ),
        ("a new Cluster without its class", between(&plain().only("AWSMachineTemplate/"), &fleet().only(CLUSTER))),
        ("an extension's plan", between(&asking, &at(&asking, "v1.36.0"))),
        ("what was not rendered", unrendered),
        (
            "a scale-up behind a pause that the apply may lift",
            against(&paused, &plain().set(MD, "spec.replicas", json!(6))),
        ),
    ];
    for (label, report) in cases {
        assert!(report.summary.lower_bound && !passes(report, 1000), "{label}");
    }
    assert!(!passes(run(crate::validate, &plain(), &Objects::default(), None, "v1.13"), 1000));
}

#[test]
fn an_approval_does_not_cover_a_greater_surge() {
    let digest = |surge| {
        let base = plain().set(MD, "spec.rollout.strategy", surging(surge, 0));
        between(&base, &rotated(&base)).digest
    };
    assert_ne!(digest(1), digest(3));
}
