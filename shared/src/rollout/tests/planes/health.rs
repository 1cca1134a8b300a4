//! What these control planes do about unhealthy Machines.

use super::*;

const ONE: &str = "controlPlane replace 1";
const ONE_HELD: &str = "controlPlane held 1";

/// A health check has left these Machines to their owner.
fn due(state: &Objects, machines: &str) -> Objects {
    let conditions = yaml(
        "[{type: HealthCheckSucceeded, status: 'False'}, {type: OwnerRemediated, status: 'False'},
          {type: EtcdMemberHealthy, status: 'False'}]",
    );
    state.set(&format!("Machine/{machines}"), "status.conditions", conditions)
}

#[test]
fn each_remediates_by_its_own_rules() {
    let expected = [[ONE, ONE_HELD], [ONE, ONE_HELD], [ONE, ONE], [ONE_HELD, ONE_HELD], [ONE, ONE]];
    for (provider, expected) in PROVIDERS.into_iter().zip(expected) {
        let state = due(&provider.state(), "plane-0");
        let failing = json!([{"type": "EtcdMemberHealthy", "status": "False"}]);
        let without_quorum = state.set("Machine/plane-1", "status.conditions", failing);
        assert_eq!([moves(&now(&state)), moves(&now(&without_quorum))], expected, "{}", provider.kind);
        let alone = due(&provider.running(&provider.with("replicas: 1")), "");
        assert_eq!(moves(&now(&alone)), ONE_HELD, "{}", provider.kind);
    }
}

#[test]
fn rke2_remediates_from_a_release_on_and_within_its_retry_limit() {
    let state = due(&rke2::RKE2.state(), "plane-0");
    for (release, expected) in [("v0.14.1", ONE_HELD), ("v0.15.0", ONE), ("v0.99.0", "controlPlane unknown 1")] {
        assert_eq!(moves(&now(&state.and(&installed("rke2", release)))), expected, "{release}");
    }
    let last = r#"{"timestamp": "2030-05-31T23:50:00Z", "retryCount": 1}"#;
    let retried = annotated(&state, "Machine/plane-0", "controlplane.cluster.x-k8s.io/remediation-for", last);
    for (most, expected) in [(2, ONE), (1, ONE_HELD)] {
        let limited = rke2::RKE2.edited(&retried, &format!("remediationStrategy.maxRetry: {most}"));
        assert_eq!(moves(&now(&limited)), expected, "{most}");
    }
}

#[test]
fn k0s_waits_for_its_newest_machine_only_where_that_is_sure() {
    let unavailable = "{nodeRef: {name: a}, conditions: [{type: Available, status: 'False'}]}";
    let files = k0s::K0S.with("machineTemplate.infrastructureRef.name: large");
    for (machine, status, release, expected) in [
        ("Machine/plane-2", "{phase: Provisioning}", "v1.10.0", HELD),
        ("Machine/plane-1", "{phase: Provisioning}", "v1.10.0", ALL),
        ("Machine/plane-2", "{phase: Provisioned}", "v1.10.0", ALL),
        ("Machine/plane-2", unavailable, "v2.0.3", HELD),
        ("Machine/plane-2", unavailable, "v2.0.2", ALL),
    ] {
        let state = k0s::K0S.state().set(machine, "status", yaml(status)).and(&installed("k0smotron", release));
        assert_eq!(moves(&against(&state, &files)), expected, "{machine} {status} {release}");
        let young = state.set(machine, "metadata.creationTimestamp", "2030-05-31T23:50:00Z".into());
        assert_eq!(moves(&against(&young, &files)), ALL, "it may be on its way");
    }
}
