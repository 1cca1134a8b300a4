use serde_json::{Value, json};

use super::{KCP, MD};
use crate::base::labels::{
    AUTOSCALER_MAX_SIZE, AUTOSCALER_MIN_SIZE, DELETE_MACHINE, PAUSED, REMEDIATE_MACHINE, SKIP_REMEDIATION,
};
use crate::report::{Action, Pace, Report};
use crate::testing::*;

const CHECK: &str = "MachineHealthCheck/";
const CONDITIONS: &str = "spec.checks.unhealthyNodeConditions";
const LIMIT: &str = "spec.remediation.triggerIf.unhealthyLessThanOrEqualTo";
const RANGE: &str = "spec.remediation.triggerIf.unhealthyInRange";
const A_MINUTE_AGO: &str = "2030-05-31T23:59:00Z";

fn check_on(labels: &str) -> Objects {
    Objects::parse(&format!(
        "{{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineHealthCheck, metadata: {{name: watch, namespace: retail}},
        spec: {{clusterName: shop, selector: {{matchLabels: {labels}}},
        checks: {{nodeStartupTimeoutSeconds: 600,
        unhealthyNodeConditions: [{{type: Ready, status: 'False', timeoutSeconds: 300}}]}}}}}}"
    ))
}

fn check() -> Objects {
    check_on("{pool: web}")
}

fn plane_check() -> Objects {
    check_on("{cluster.x-k8s.io/control-plane: ''}")
}

fn looking_for(check: &Objects, name: &str, status: &str, seconds: u32) -> Objects {
    check.set(CHECK, CONDITIONS, json!([{"type": name, "status": status, "timeoutSeconds": seconds}]))
}

/// Sets each `Type=Status` on the Machines.
fn reporting(state: &Objects, machines: &str, conditions: &[&str], since: &str) -> Objects {
    state.edit(&format!("Machine/{machines}"), |machine| {
        let mut all = machine["status"]["conditions"].as_array().cloned().unwrap_or_default();
        for (name, status) in conditions.iter().filter_map(|it| it.split_once('=')) {
            all.retain(|old| old["type"] != name);
            all.push(json!({"type": name, "status": status, "lastTransitionTime": since}));
        }
        machine["status"]["conditions"] = all.into();
    })
}

fn healthy(manifests: &Objects) -> Objects {
    reporting(&manifests.running(), "", &["NodeReady=True", "NodeHealthy=True"], CREATED)
}

fn sick(state: &Objects, machines: &str) -> Objects {
    reporting(state, machines, &["NodeReady=False", "NodeHealthy=False"], CREATED)
}

fn due(state: &Objects, machines: &str) -> Objects {
    reporting(state, machines, &["HealthCheckSucceeded=False", "OwnerRemediated=False"], CREATED)
}

fn annotated(objects: &Objects, which: &str, key: &str) -> Objects {
    objects.edit(which, |object| object["metadata"]["annotations"][key] = "".into())
}

fn in_template(objects: &Objects, key: &str) -> Objects {
    objects.set(MD, "spec.template.metadata.annotations", json!({key: ""}))
}

fn under(release: &str, state: &Objects, files: &Objects) -> String {
    moves(&run(crate::plan, files, state, None, release))
}

fn as_it_is(state: &Objects, release: &str) -> Report {
    run(crate::rollout, &Objects::default(), state, None, release)
}

fn named(report: &Report, action: Action) -> Vec<&str> {
    report.machines.iter().filter(|it| it.action == action).map(|it| &*it.name).collect()
}

fn is_caused(report: &Report) -> bool {
    report.machines.iter().flat_map(|it| &it.reasons).any(|reason| !reason.preexisting)
}

#[test]
fn a_new_check_takes_the_machines_that_the_state_shows_to_be_sick() {
    let state = healthy(&plain());
    let report = against(&state, &check());
    assert_eq!((&*moves(&report), complaints(&report)), ("", vec![]));

    let report = against(&sick(&state, "web-2"), &check());
    assert_eq!((named(&report, Action::Replace), reasons(&report)), (vec!["web-2"], vec!["unhealthy"]));
    assert!(is_caused(&report));
    assert_eq!(moves(&against(&sick(&state, "plane-0"), &check())), "");

    let lately = reporting(&state, "web-2", &["NodeReady=False"], A_MINUTE_AGO);
    assert_eq!(moves(&against(&lately, &check())), "web unknown 1");
    let gone = state.set("Machine/web-2", "status.conditions.1.reason", json!("NodeDeleted"));
    assert_eq!(moves(&against(&gone, &check())), "web replace 1");
}

#[test]
fn what_no_machine_reports_is_unknown_only_when_it_is_newly_looked_for() {
    let custom = looking_for(&check(), "KernelDeadlock", "True", 300);
    assert_eq!(moves(&against(&healthy(&plain()), &custom)), "web unknown 4");
    let state = healthy(&plain().and(&custom));
    assert_eq!(moves(&against(&state, &looking_for(&check(), "KernelDeadlock", "True", 10))), "");
    assert_eq!(moves(&as_it_is(&state, "v1.13")), "");

    let cut_off = json!([{"type": "NodeReady", "status": "Unknown", "reason": "ConnectionDown"}]);
    let state = healthy(&plain()).set("Machine/web-1", "status.conditions", cut_off);
    assert_eq!(moves(&against(&state, &check())), "web unknown 1");
}

#[test]
fn between_manifests_only_a_check_that_reaches_further_is_a_doubt() {
    let limited = check().set(CHECK, LIMIT, json!(1));
    let turned_off = looking_for(&check(), "Ready", "False", 999_999_999);
    let cases = [
        (Objects::default(), check(), "web unknown 4"),
        (check(), check(), ""),
        (check(), looking_for(&check(), "Ready", "False", 10), ""),
        (check(), check().set(CHECK, "spec.checks.nodeStartupTimeoutSeconds", json!(60)), ""),
        (turned_off, check(), "web unknown 4"),
        (check(), looking_for(&check(), "Ready", "Unknown", 300), "web unknown 4"),
        (check(), limited.clone(), ""),
        (limited, check(), "web unknown 4"),
        (check(), plane_check(), "controlPlane unknown 3"),
        (check(), check_on("{cluster.x-k8s.io/deployment-name: web}"), ""),
        (annotated(&check(), CHECK, PAUSED), check(), "web unknown 4"),
        (Objects::default(), annotated(&check(), CHECK, PAUSED), ""),
    ];
    for (index, (old, new, expected)) in cases.into_iter().enumerate() {
        assert_eq!(moves(&between(&plain().and(&old), &plain().and(&new))), expected, "case {index}");
    }
}

#[test]
fn a_condition_of_a_healthy_node_replaces_all_without_end() {
    let base = plain().and(&check());
    let of_machine = json!([{"type": "NodeReady", "status": "True", "timeoutSeconds": 60}]);
    let checks = [
        looking_for(&check(), "Ready", "True", 60),
        looking_for(&check(), "DiskPressure", "False", 999_999_999),
        check().set(CHECK, "spec.checks.unhealthyMachineConditions", of_machine),
    ];
    for endless in checks {
        for report in [against(&healthy(&base), &endless), between(&base, &plain().and(&endless))] {
            assert_eq!(moves(&report), "web replace 4");
            assert!(complaints(&report).contains(&"health-check-never-ends"));
            assert!(first_change(&report).path.starts_with("spec.checks.unhealthy"));
        }
    }
}

#[test]
fn a_limit_holds_the_sick_until_it_is_raised() {
    let state = sick(&sick(&healthy(&plain()), "web-0"), "web-1");
    let cases = [
        (LIMIT, json!(2), "web replace 2"),
        (LIMIT, json!(1), "web held 2"),
        (LIMIT, json!("50%"), "web replace 2"),
        (LIMIT, json!("49%"), "web held 2"),
        (RANGE, json!("[2-3]"), "web replace 2"),
        (RANGE, json!("[3-4]"), "web held 2"),
    ];
    for (path, limit, expected) in cases {
        assert_eq!(moves(&against(&state, &check().set(CHECK, path, limit.clone()))), expected, "{limit}");
    }
    let both = check().set(CHECK, LIMIT, json!(0)).set(CHECK, RANGE, json!("[1-2]"));
    assert_eq!(moves(&against(&state, &both)), "web replace 2");

    // Only the check's own record shows these to be sick.
    let custom = looking_for(&check(), "KernelDeadlock", "True", 300);
    let state = healthy(&plain().and(&custom.set(CHECK, LIMIT, json!(0))));
    let state = reporting(&state, "web-", &["HealthCheckSucceeded=True"], CREATED);
    let state = reporting(&state, "web-3", &["HealthCheckSucceeded=False"], CREATED);
    assert_eq!(moves(&as_it_is(&state, "v1.13")), "web held 1");
    let report = against(&state, &custom.set(CHECK, LIMIT, json!(1)));
    assert_eq!((&*moves(&report), is_caused(&report)), ("web replace 1", true));
}

#[test]
fn a_check_that_can_never_act_is_warned_of_once() {
    let single = plain().set(KCP, "spec.replicas", json!(1));
    let cases = [
        (plain(), check().set(CHECK, LIMIT, json!("24%"))),
        (plain(), check().set(CHECK, RANGE, json!("[5-9]"))),
        (plain(), check_on("{pool: wbe}")),
        (plain().set(MD, "spec.remediation.maxInFlight", json!(0)), check()),
        (single, plane_check()),
    ];
    for (base, check) in cases {
        let files = base.and(&check);
        let report = between(&base, &files);
        assert_eq!((&*moves(&report), complaints(&report)), ("", vec!["health-check-cannot-act"]));
        assert!(complaints(&between(&files, &files)).is_empty());
    }
}

#[test]
fn a_node_has_its_time_to_start_from_when_its_host_is_ready() {
    let state = healthy(&plain()).set("Machine/web-0", "status", json!({}));
    assert_eq!(moves(&against(&state, &check())), "web replace 1");
    assert_eq!(moves(&against(&state, &check().set(CHECK, "spec.checks.nodeStartupTimeoutSeconds", json!(0)))), "");

    let starting = reporting(&state, "web-0", &["InfrastructureReady=True"], A_MINUTE_AGO);
    assert_eq!(moves(&against(&starting, &check())), "web unknown 1");
    assert_eq!(moves(&as_it_is(&starting.and(&check()), "v1.13")), "");
    assert_eq!(named(&as_it_is(&starting.and(&check()), "v1.7.3"), Action::Replace).last(), Some(&"web-0"));

    let waiting = json!([{"type": "ControlPlaneInitialized", "status": "False"}]);
    assert_eq!(moves(&against(&state.set("Cluster/", "status.conditions", waiting), &check())), "");
}

#[test]
fn labels_and_annotations_of_a_template_reach_the_machines_in_place() {
    let base = plain().and(&check());
    let marked = in_template(&base, REMEDIATE_MACHINE);
    for report in [against(&healthy(&base), &marked), between(&base, &marked)] {
        assert_eq!(moves(&report), "web replace 4");
        assert!(complaints(&report).contains(&"health-check-never-ends"));
    }
    assert_eq!(moves(&between(&base, &marked.set(CHECK, LIMIT, json!(1)))), "web unknown 4");
    let report = between(&plain(), &in_template(&plain(), REMEDIATE_MACHINE));
    assert_eq!((&*moves(&report), complaints(&report)), ("", vec!["edit-reaches-no-machine"]));

    let base = plain().and(&check_on("{watched: 'yes'}"));
    let labelled = base.set(MD, "spec.template.metadata.labels.watched", json!("yes"));
    let report = against(&sick(&healthy(&base), "web-1"), &labelled);
    assert_eq!(moves(&report), "web replace 1");
    let mut changes = report.machines.iter().flat_map(|it| &it.reasons).flat_map(|it| &it.changes);
    assert!(changes.any(|change| change.path == "spec.template.metadata.labels.watched"));

    let skipping = in_template(&plain().and(&check()), SKIP_REMEDIATION);
    let state = annotated(&sick(&healthy(&skipping), "web-1"), "Machine/web-", SKIP_REMEDIATION);
    assert_eq!(moves(&against(&state, &skipping)), "");
    assert_eq!(moves(&against(&state, &plain())), "web replace 1");
}

#[test]
fn each_pause_and_guard_of_the_workers_holds_a_marked_machine() {
    let state = annotated(&healthy(&plain()), "Machine/web-1", REMEDIATE_MACHINE);
    assert_eq!(moves(&as_it_is(&state, "v1.13")), "");
    assert_eq!(moves(&against(&annotated(&state, "Machine/web-1", PAUSED), &check())), "");
    let on_delete = plain().set(MD, "spec.rollout.strategy.type", json!("OnDelete"));
    let cases = [
        (plain(), "web replace 1"),
        (plain().set(MD, "spec.paused", json!(true)), "web replace 1"),
        (on_delete.clone(), "web replace 1"),
        (on_delete.set(MD, "spec.template.spec.infrastructureRef.name", json!("large")), "web held 4"),
        (plain().set("Cluster/", "spec.paused", json!(true)), "web held 1"),
        (annotated(&plain(), MD, PAUSED), "web replace 1"),
        (plain().set(MD, "spec.remediation.maxInFlight", json!("0%")), "web held 1"),
        (plain().set(KCP, "spec.version", json!("v1.34.0")), "controlPlane replace 3; web held 1"),
    ];
    for (index, (files, expected)) in cases.into_iter().enumerate() {
        assert_eq!(moves(&against(&state, &files.and(&check()))), expected, "case {index}");
    }

    let reboot = json!({"apiVersion": "example.com/v1", "kind": "RebootTemplate", "name": "reboot"});
    let report = against(&state, &check().set(CHECK, "spec.remediation.templateRef", reboot));
    assert_eq!((&*moves(&report), reasons(&report)), ("web unknown 1", vec!["external-remediation", "unhealthy"]));
}

#[test]
fn the_pause_of_a_set_holds_remediation_and_that_of_its_deployment_does_not() {
    let paused = annotated(&plain(), MD, PAUSED);
    let state = annotated(&sick(&healthy(&plain()), "web-1"), MD, PAUSED);
    let moved = paused.set(MD, "spec.template.spec.infrastructureRef.name", json!("large"));
    assert_eq!(moves(&against(&state, &check())), "web replace 1");
    assert_eq!(moves(&against(&state, &moved.and(&check()))), "web held 3; web replace 1");
    let endless = looking_for(&check(), "Ready", "True", 60);
    assert_eq!(moves(&between(&paused, &paused.and(&endless))), "web replace 4");

    let state = annotated(&sick(&healthy(&plain()), "web-1"), "MachineSet/", PAUSED);
    assert_eq!(moves(&against(&state, &check())), "web held 1");
}

#[test]
fn a_paused_deployment_hands_down_no_metadata() {
    let paused = annotated(&plain(), MD, PAUSED);
    let (state, marked) = (healthy(&paused.and(&check())), in_template(&paused, REMEDIATE_MACHINE));
    assert_eq!(moves(&against(&state, &marked)), "");
    let skipping = in_template(&paused, SKIP_REMEDIATION);
    assert_eq!(moves(&against(&sick(&state, "web-1"), &skipping)), "web replace 1");

    let report = against(&in_template(&state, REMEDIATE_MACHINE), &in_template(&plain(), REMEDIATE_MACHINE));
    assert_eq!((&*moves(&report), is_caused(&report)), ("web replace 4", true));
}

#[test]
fn the_template_of_an_owned_set_reaches_its_machines() {
    let state = healthy(&plain().and(&check()));
    let set = state.only("MachineSet/").set("", "metadata.ownerReferences", Value::Null);
    let marked = set.set("", "spec.template.metadata.annotations", json!({REMEDIATE_MACHINE: ""}));
    assert_eq!(moves(&against(&state, &marked)), "web replace 4");
}

#[test]
fn a_limit_holds_an_autoscaled_pool_only_if_it_does_at_every_size() {
    let pool = |min: &str, max: &str| {
        let bounds = json!({AUTOSCALER_MIN_SIZE: min, AUTOSCALER_MAX_SIZE: max});
        plain().set(MD, "spec.replicas", Value::Null).set(MD, "metadata.annotations", bounds)
    };
    let limited = |limit: Value| check().set(CHECK, LIMIT, limit);
    let in_range = looking_for(&check(), "Ready", "True", 60).set(CHECK, RANGE, json!("[3-5]"));
    let none = Objects::default;
    let cases = [
        (pool("0", "40"), none(), limited(json!("40%")), "web unknown 40"),
        (pool("3", "40"), none(), limited(json!("20%")), "web unknown 40"),
        (pool("0", "2"), none(), limited(json!("40%")), ""),
        (pool("1", "40"), none(), in_range.clone(), "web unknown 40"),
        (pool("1", "2"), none(), in_range, "web held 2"),
        (pool("0", "40"), limited(json!(1)), limited(json!("40%")), "web unknown 40"),
        (pool("0", "5"), limited(json!("20%")), limited(json!("30%")), "web unknown 5"),
        (pool("0", "40"), limited(json!("40%")), limited(json!("40%")), ""),
        (pool("0", "40"), limited(json!("40%")), limited(json!("20%")), ""),
        (plain().set(MD, "spec.replicas", Value::Null), none(), limited(json!("40%")), "web unknown 1"),
    ];
    for (index, (pool, old, new, expected)) in cases.into_iter().enumerate() {
        assert_eq!(moves(&between(&pool.and(&old), &pool.and(&new))), expected, "case {index}");
    }
}

#[test]
fn scaling_lifts_a_limit() {
    let base = plain().and(&check().set(CHECK, LIMIT, json!("20%")));
    let (state, larger) = (sick(&healthy(&base), "web-1"), base.set(MD, "spec.replicas", json!(5)));
    assert_eq!(moves(&against(&state, &base)), "web held 1");
    assert_eq!(moves(&against(&state, &larger)), "web create 1; web replace 1");
    let sibling = plain().only(MD).set(MD, "metadata.name", json!("west"));
    assert_eq!(moves(&against(&state, &sibling)), "web replace 1; west create 4");
    assert_eq!(moves(&between(&base, &larger)), "web create 1");

    for strategy in ["RollingUpdate", "OnDelete"] {
        let base = plain().set(MD, "spec.rollout.strategy.type", json!(strategy));
        let state = sick(&healthy(&base.and(&check().set(CHECK, RANGE, json!("[1-2]")))), "web-");
        assert_eq!(moves(&against(&state, &base)), "web held 4");
        assert_eq!(moves(&against(&state, &base.set(MD, "spec.replicas", json!(2)))), "web delete 2; web unknown 2");
    }
}

#[test]
fn remediation_has_no_surge_and_goes_by_max_in_flight() {
    let state = sick(&healthy(&plain()), "web-");
    let pace = |files: &Objects| against(&state, files).owners.pop().unwrap().pace;
    assert_eq!(pace(&check()), Some(Pace { at_a_time: 4, spare_hosts: 0, unavailable: 4 }));
    let paced = plain().set(MD, "spec.remediation.maxInFlight", json!("26%")).and(&check());
    assert_eq!(pace(&paced), Some(Pace { at_a_time: 2, spare_hosts: 0, unavailable: 2 }));
}

#[test]
fn remediation_that_is_due_needs_no_check_in_the_input() {
    let state = due(&due(&healthy(&plain()), "web-0"), "plane-1");
    let report = against(&state, &plain());
    assert_eq!((named(&report, Action::Replace), is_caused(&report)), (vec!["plane-1", "web-0"], false));

    let recovered = reporting(&state, "", &["HealthCheckSucceeded=True"], CREATED);
    assert_eq!(moves(&as_it_is(&recovered, "v1.13")), "");
    assert!(named(&as_it_is(&recovered, "v1.8"), Action::Replace).contains(&"web-0"));
}

#[test]
fn a_control_plane_keeps_its_last_machine_and_its_quorum() {
    let single = plain().set(KCP, "spec.replicas", json!(1));
    let state = due(&healthy(&single), "plane-0");
    assert_eq!(moves(&against(&state, &single)), "controlPlane held 1");
    assert_eq!(moves(&against(&state, &plain())), "controlPlane create 2; controlPlane replace 1");
    let broken = reporting(&state, "plane-0", &["SchedulerPodHealthy=False"], CREATED);
    assert_eq!(moves(&against(&broken, &single.set(KCP, "spec.version", json!("v1.33.5")))), "controlPlane held 1");

    let state = due(&healthy(&plain()), "plane-0");
    let without_etcd = |machine| reporting(&state, machine, &["EtcdMemberHealthy=False"], CREATED);
    assert_eq!(moves(&against(&without_etcd("plane-0"), &plain())), "controlPlane replace 1");
    assert_eq!(moves(&against(&without_etcd("plane-1"), &plain())), "controlPlane held 1");

    let all = due(&state, "plane-");
    assert_eq!(under("v1.13", &all, &plain()), "controlPlane held 3");
    assert_eq!(under("v1.14", &all, &plain()), "controlPlane replace 3");
}

#[test]
fn a_control_plane_retries_as_its_settings_allow() {
    let record = json!({"machine": "old", "timestamp": A_MINUTE_AGO, "retryCount": 2}).to_string();
    let retried = |settings: Value| {
        let state = due(&healthy(&plain().set(KCP, "spec.remediation", settings)), "plane-0");
        state.set(
            "Machine/plane-0",
            "metadata.annotations",
            json!({"controlplane.cluster.x-k8s.io/remediation-for": record}),
        )
    };
    let cases = [
        (json!({"maxRetry": 3}), "controlPlane replace 1"),
        (json!({"maxRetry": 2}), "controlPlane held 1"),
        (json!({"maxRetry": 2, "minHealthyPeriodSeconds": 30}), "controlPlane replace 1"),
        (json!({"retryPeriodSeconds": 600}), "controlPlane held 1"),
    ];
    for (settings, expected) in cases {
        assert_eq!(moves(&as_it_is(&retried(settings.clone()), "v1.13")), expected, "{settings}");
    }
    let report = against(&retried(json!({"maxRetry": 2})), &plain());
    assert_eq!((&*moves(&report), is_caused(&report)), ("controlPlane replace 1", true));
}

#[test]
fn a_control_plane_scales_down_past_an_unhealthy_machine_only_if_that_goes_first() {
    let state = reporting(&healthy(&plain()), "plane-2", &["SchedulerPodHealthy=False"], CREATED);
    let single = plain().set(KCP, "spec.replicas", json!(1));
    assert_eq!(moves(&against(&state, &single)), "controlPlane held 2");
    for state in [annotated(&state, "Machine/plane-2", DELETE_MACHINE), due(&state, "plane-2")] {
        assert_eq!(named(&against(&state, &single), Action::Delete), ["plane-0", "plane-2"]);
    }
}

#[test]
fn the_checks_of_a_class_and_a_topology_count_like_any_other() {
    let in_class = "spec.workers.machineDeployments.0.healthCheck";
    let ready = |status| json!({"checks": {"unhealthyNodeConditions": [{"type": "Ready", "status": status, "timeoutSeconds": 60}]}});
    let base = fleet().set("ClusterClass/", in_class, ready("False"));
    let endless = fleet().set("ClusterClass/", in_class, ready("True"));
    let of_web = |settings| endless.set("Cluster/", &format!("{WORKERS}.0.healthCheck"), settings);
    let cases = [
        (base.clone(), ""),
        (endless.clone(), "batch replace 1; web replace 2"),
        (of_web(json!({"enabled": false})), "batch replace 1"),
        (of_web(ready("False")), "batch replace 1"),
        (of_web(json!({"remediation": {"maxInFlight": 1}})), "batch replace 1"),
        (endless.set("Cluster/", "spec.paused", json!(true)), ""),
    ];
    for (index, (files, expected)) in cases.into_iter().enumerate() {
        for report in [against(&healthy(&base), &files), between(&base, &files)] {
            assert_eq!(moves(&report), expected, "case {index}");
        }
    }
    assert_eq!(moves(&between(&of_web(json!({"enabled": false})), &endless)), "batch replace 1; web replace 2");
}

#[test]
fn v1beta1_has_the_same_settings_and_its_own_conditions() {
    let check = Objects::parse(
        "{apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineHealthCheck, metadata: {name: watch, namespace: retail},
        spec: {clusterName: shop, selector: {matchExpressions: [{key: pool, operator: In, values: [web, db]}]},
        maxUnhealthy: 25%, unhealthyConditions: [{type: Ready, status: Unknown, timeout: 5m}]}}",
    );
    let state = reporting(&plain().running().without(KCP).without("Machine/plane"), "", &["NodeHealthy=True"], CREATED);
    let with = |path, value| state.set("Machine/web-0", path, value);
    let silent = json!({"type": "NodeHealthy", "status": "Unknown", "reason": "NodeConditionsFailed", "lastTransitionTime": CREATED});
    let next = json!([{"type": "NodeReady", "status": "Unknown", "lastTransitionTime": CREATED}]);
    let cases = [
        (state.clone(), ""),
        (with("status.failureMessage", json!("the host is gone")), "web replace 1"),
        (with("status.conditions.0", silent), "web replace 1"),
        (with("status.v1beta2.conditions", next), "web replace 1"),
        (with("status.conditions.0.status", json!("False")), "web unknown 1"),
    ];
    for (index, (state, expected)) in cases.iter().enumerate() {
        assert_eq!(under("v1.10", state, &check), *expected, "case {index}");
    }
    assert_eq!(under("v1.13", &cases[1].0, &check), "");
}

#[test]
fn the_deletion_order_follows_the_controllers_arithmetic_and_release() {
    let first_to_go = |state: &Objects, order: &str, release| {
        let state = state.set(MD, "spec.replicas", json!(3)).set(MD, "spec.deletion.order", json!(order));
        named(&as_it_is(&state, release), Action::Delete).concat()
    };
    let made = |state: &Objects, name, day| {
        state.set(&format!("Machine/{name}"), "metadata.creationTimestamp", json!(format!("{day}T00:00:00Z")))
    };
    let state = healthy(&plain());
    assert_eq!(
        first_to_go(&made(&made(&state, "web-1", "2029-10-01"), "web-2", "2029-09-01"), "Oldest", "v1.13"),
        "web-2"
    );
    let aged = made(&made(&made(&state, "web-", "2028-01-01"), "web-2", "2027-01-01"), "web-3", "2029-01-01");
    assert_eq!(first_to_go(&aged, "Oldest", "v1.13"), "web-0");
    assert_eq!(first_to_go(&aged, "Newest", "v1.13"), "web-0");
    assert_eq!(first_to_go(&sick(&aged, "web-3"), "Oldest", "v1.13"), "web-0");
    assert_eq!(first_to_go(&sick(&aged, "web-3"), "Newest", "v1.13"), "web-3");

    let state = reporting(&state, "web-1", &["NodeHealthy=Unknown"], CREATED);
    let state = reporting(&state, "web-2", &["HealthCheckSucceeded=False"], CREATED);
    assert_eq!(first_to_go(&state, "Random", "v1.7.3"), "web-1");
    assert_eq!(first_to_go(&state, "Random", "v1.7.4"), "web-2");
    let failed = healthy(&plain()).set("Machine/web-3", "status.failureMessage", json!("no capacity"));
    assert_eq!(first_to_go(&failed, "Random", "v1.10"), "web-3");
    assert_eq!(first_to_go(&failed, "Random", "v1.11"), "web-0");
}
