use super::*;
use crate::base::labels::{AUTOSCALER_MAX_SIZE, AUTOSCALER_MIN_SIZE, UPGRADE_CONCURRENCY};

fn lowest(report: &Report) -> Option<(usize, Option<usize>)> {
    totals(report).clusters[0].pools.first().map(|pool| (pool.machines, pool.lowest_available))
}

#[test]
fn a_pool_surges_above_its_new_replicas() {
    // Replicas, surge and unavailable; then hosts, rounds and the lowest capacity.
    let cases = [
        ((4, 1, 0), (1, 4, 4)),
        ((4, 2, 1), (2, 2, 3)),
        ((4, 0, 2), (0, 2, 2)),
        ((6, 1, 1), (3, 2, 4)),
        ((2, 1, 0), (0, 2, 2)),
        ((3, 3, 0), (2, 1, 3)),
    ];
    for ((replicas, surge, unavailable), (hosts, rounds, available)) in cases {
        let files = rotated(&plain()).set(MD, "spec.replicas", json!(replicas));
        let report = plan(&plain(), &files.set(MD, "spec.rollout.strategy", surging(surge, unavailable)));
        assert_eq!(
            (report.summary.extra_hosts, totals(&report).rounds, lowest(&report)),
            (hosts, Some(rounds), Some((4, Some(available)))),
            "{replicas} {surge} {unavailable}"
        );
    }
}

#[test]
fn any_workers_may_meet_whatever_their_stages_are() {
    let worker = |name: &str, surge| json!({"name": name, "class": "general", "replicas": 4, "rollout": {"strategy": surging(surge, 0)}});
    let fleet = fleet().set(CLUSTER, WORKERS, json!([worker("a", 3), worker("b", 1), worker("c", 4)]));
    let fleet = fleet.set(CLUSTER, "metadata.annotations", json!({UPGRADE_CONCURRENCY: "2"}));
    let report = plan(&fleet, &at(&fleet, "v1.34.2"));
    let templates: Vec<_> = totals(&report).templates.iter().map(|it| (&*it.name, it.spare_hosts)).collect();
    assert_eq!((report.summary.extra_hosts, templates), (7, vec![("worker", 7), ("control-plane", 1)]));
}

#[test]
fn machines_that_move_to_other_hosts_each_need_one() {
    let base = plain().on_acme();
    let racked = base.set("AcmeMachineTemplate/large", "spec.template.spec.hostSelector.matchLabels.rack", json!("b"));
    for (base, hosts) in [(base, 1), (racked, 4)] {
        let report = between(&base, &rotated(&base));
        assert_eq!((report.summary.extra_hosts, totals(&report).spare_hosts), (1, hosts));
        assert_eq!(totals(&report).templates[0].name, "large");
    }
}

#[test]
fn a_host_is_not_counted_on_unless_it_is_seen_to_fit() {
    let rack = "spec.template.spec.hostSelector.matchLabels.rack";
    let racked = plain().on_acme().set("AcmeMachineTemplate/", rack, json!("b"));
    let only_new = racked.without("AcmeMachineTemplate/").and(&racked.only("AcmeMachineTemplate/large"));
    let moved = plain().set(MD, "spec.template.spec.failureDomain", json!("north"));
    for (base, files, hosts) in
        [(&racked, rotated(&racked), 1), (&only_new, rotated(&only_new), 4), (&plain(), moved, 4)]
    {
        assert_eq!(totals(&between(base, &files)).spare_hosts, hosts);
    }
}

#[test]
fn an_autoscaled_pool_is_taken_at_its_worst_for_each_total() {
    let sizes = json!({AUTOSCALER_MIN_SIZE: "2", AUTOSCALER_MAX_SIZE: "20"});
    let strategy = json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": 1}});
    let base = plain().set(MD, "spec.replicas", Value::Null).set(MD, "metadata.annotations", sizes);
    let base = base.set(MD, "spec.rollout.strategy", strategy);
    let report = between(&base, &rotated(&base));
    assert_eq!((report.summary.provision, report.summary.extra_hosts, lowest(&report)), (20, 5, Some((2, Some(1)))));
    assert_eq!(between(&base, &base.set(MD, "spec.replicas", json!(10))).summary.extra_hosts, 8);
}

#[test]
fn a_rollout_that_is_scheduled_needs_its_hosts_too() {
    let report = plan(&plain(), &plain().set(MD, "spec.rollout.after", json!("2031-01-01T00:00:00Z")));
    assert_eq!((report.timeline[0].scheduled, report.summary.provision, report.summary.extra_hosts), (4, 0, 1));
}
