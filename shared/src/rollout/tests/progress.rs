//! What `rollout` says of an owner that is part way.

use serde_json::{Value, json};

use super::{KCP, MD};
use crate::report::{Awaited, Progress};
use crate::testing::*;

const SINCE: &str = "2030-05-31T22:00:00Z";

fn progress(state: &Objects, owner: &str) -> Option<Progress> {
    let report = run(crate::rollout, &Objects::default(), state, None, "v1.13");
    report.owners.into_iter().find(|it| it.name == owner).unwrap().progress
}

fn conditions(name: &str, status: &str, reason: &str) -> Value {
    let message = "* it says: Invalid value: \"s3cr3t\"";
    json!([{"type": name, "status": status, "reason": reason, "message": message, "lastTransitionTime": SINCE}])
}

#[test]
fn an_owner_at_rest_has_no_progress() {
    assert_eq!(progress(&plain().running(), "web"), None);
}

#[test]
fn a_machine_says_what_it_waits_for_in_either_api_version() {
    let new = plain().running().set("Machine/web-0", "status", json!({}));
    let old = plain().running().set("Machine/web-0", "metadata.deletionTimestamp", json!(CREATED));
    for (state, (name, status, reason), on) in [
        (&new, ("BootstrapReady", "False", "Waiting"), Awaited::BootstrapData),
        (&new, ("BootstrapConfigReady", "False", "NotReady"), Awaited::BootstrapData),
        (&new, ("InfrastructureReady", "False", "NotReady"), Awaited::Infrastructure),
        (&new, ("NodeHealthy", "Unknown", "NodeDoesNotExist"), Awaited::Node),
        (&old, ("DrainingSucceeded", "False", "Draining"), Awaited::Drain),
        (&old, ("Deleting", "True", "DrainingNode"), Awaited::Drain),
        (&old, ("Deleting", "True", "WaitingForVolumeDetach"), Awaited::VolumeDetach),
        (&old, ("PreTerminateDeleteHookSucceeded", "False", "WaitingExternalHook"), Awaited::DeletionHook),
        (&old, ("Deleting", "True", "WaitingForInfrastructureDeletion"), Awaited::Deletion),
    ] {
        let state = state.set("Machine/web-0", "status.conditions", conditions(name, status, reason));
        let Progress { up_to_date, waits, .. } = progress(&state, "web").unwrap();
        let [wait] = &waits[..] else { panic!("{name}: {waits:?}") };
        assert_eq!((up_to_date, wait.on, wait.since), (3, on, SINCE.parse().ok()), "{name}");
        assert_eq!(wait.reported.as_deref(), Some("it says: Invalid value: (withheld)"));
    }
}

#[test]
fn a_hold_says_what_releases_it() {
    let state = plain().running().set(MD, "spec.template.spec.infrastructureRef.name", json!("large"));
    let Progress { outdated, waits, .. } = progress(&state.set(MD, "spec.paused", json!(true)), "web").unwrap();
    assert_eq!((outdated, waits[0].on), (4, Awaited::Hold));
    assert!(waits[0].released_by.contains("spec.paused"));
}

#[test]
fn a_control_plane_that_waits_for_its_new_machine_is_told_the_cause() {
    let flag = json!([{"name": "cloud-provider", "value": "external"}]);
    let state = (plain().set(KCP, "spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs", flag))
        .set(KCP, "spec.replicas", json!(4))
        .running()
        .set(KCP, "spec.replicas", json!(3))
        .set("Machine/plane", "spec.version", json!("v1.32.4"))
        .set("Machine/plane-3", "spec.version", json!("v1.33.4"))
        .set("Machine/plane-3", "status.conditions", conditions("APIServerPodHealthy", "False", "Failed"));
    let Progress { outdated, starting, waits, .. } = progress(&state, "plane").unwrap();
    let awaited: Vec<_> = waits.iter().map(|wait| wait.on).collect();
    assert_eq!((outdated, starting, awaited), (3, 1, vec![Awaited::Repair, Awaited::Health]));
    assert!(waits[0].released_by.contains("cloud-provider"));
}
