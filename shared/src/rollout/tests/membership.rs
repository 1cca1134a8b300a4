use serde_json::{Value, json};

use super::releases::under_each_release;
use super::{KCP, MD};
use crate::base::labels::{CONTROL_PLANE, DELETE_MACHINE, TEMPLATE_HASH};
use crate::report::{Action, Report};
use crate::testing::*;

const HOST: &str = "spec.template.spec.infrastructureRef.name";
const SET: &str = "MachineSet/";
const OWNERS: &str = "metadata.ownerReferences";

fn selecting(objects: &Objects, which: &str, labels: Value) -> Objects {
    objects.set(which, "spec.selector.matchLabels", labels.clone()).set(which, "spec.template.metadata.labels", labels)
}

/// `plain().running()`, with the labels that the controllers write.
fn labelled() -> Objects {
    let label = |object: &mut Value| {
        object["metadata"]["labels"]["pool"] = "web".into();
        object["metadata"]["labels"][TEMPLATE_HASH] = "1".into();
    };
    let state = plain().running().edit(SET, label).edit("Machine/web", label);
    selecting(&state, SET, json!({"pool": "web", TEMPLATE_HASH: "1"}))
}

/// An object of the state, as a manifest would have it.
fn manifest(state: &Objects, which: &str) -> Objects {
    let bare = state.only(which).set(which, "status", json!(null)).set(which, OWNERS, json!(null));
    bare.set(which, "metadata.creationTimestamp", json!(null))
}

fn going(report: &Report) -> Vec<&str> {
    report.machines.iter().filter(|it| it.action != Action::Keep).map(|it| &*it.name).collect()
}

#[test]
fn a_selector_that_misses_the_machines_orphans_them() {
    under_each_release(|release| {
        for labels in [json!({"pool": "shop"}), json!({"pool": "web", "tier": "front"})] {
            let files = selecting(&plain(), MD, labels);
            for report in [release.against(&labelled(), &files), release.between(&plain(), &files)] {
                assert_eq!((&*moves(&report), complaints(&report)), ("web create 4", vec!["machines-orphaned"]));
            }
        }
    });
}

#[test]
fn a_selector_of_labels_that_the_machines_have_orphans_nothing() {
    under_each_release(|release| {
        let base = plain().set(MD, "spec.template.metadata.labels.tier", json!("front"));
        let files = base.set(MD, "spec.selector.matchLabels.tier", json!("front"));
        for report in [release.against(&base.running(), &files), release.between(&base, &files)] {
            assert_eq!((&*moves(&report), complaints(&report)), ("", vec![]));
        }
    });
}

#[test]
fn an_export_without_selectors_and_labels_shows_no_orphans() {
    let state =
        plain().running().set(SET, "spec.selector", json!(null)).set(SET, "spec.template.metadata", json!(null));
    assert_eq!(moves(&against(&state, &plain().set(MD, "spec.replicas", json!(3)))), "web delete 1");
    assert_eq!(moves(&against(&state, &selecting(&plain(), MD, json!({"pool": "shop"})))), "web create 4");
}

#[test]
fn orphans_of_an_old_set_go_with_it_even_under_on_delete() {
    let files = selecting(&plain(), MD, json!({"pool": "shop"})).set(MD, HOST, json!("large"));
    under_each_release(|release| assert_eq!(moves(&release.against(&labelled(), &files)), "web replace 4"));

    let files = files.set(MD, "spec.rollout.strategy.type", json!("OnDelete"));
    assert_eq!(moves(&against(&labelled(), &files)), "web replace 4");
    assert_eq!(moves(&between(&plain(), &files)), "web replace 4");
    assert_eq!(between(&plain(), &files).owners.pop().unwrap().pace.map(|pace| pace.at_a_time), Some(4));
    assert_eq!(moves(&run(crate::plan, &files, &labelled(), None, "v1.11")), "web held 4");
}

#[test]
fn a_relabelled_machine_stays_and_is_not_counted() {
    let files = manifest(&labelled(), "Machine/web-0").set("Machine/", "metadata.labels.pool", json!("debug"));
    assert_eq!(moves(&against(&labelled(), &files)), "web create 1");

    let state = labelled().set("Machine/web-0", "metadata.labels.pool", json!("debug"));
    let state = state.set(MD, "spec.replicas", json!(3)).set(SET, "spec.replicas", json!(3));
    assert_eq!(moves(&run(crate::rollout, &Objects::default(), &state, None, "v1.13")), "");
}

#[test]
fn a_selector_that_a_set_cannot_use_is_unknown() {
    let files = plain().set(MD, "spec.selector.matchExpressions", json!([{"key": "pool", "operator": "Exists"}]));
    assert_eq!(moves(&against(&labelled(), &files)), "web unknown 4");
}

#[test]
fn a_deployment_adopts_the_set_that_it_selects() {
    under_each_release(|release| {
        let state = labelled().without(MD).set(SET, OWNERS, json!(null));
        let base = plain().without(MD).and(&manifest(&state, SET));
        for (path, value, expected) in [
            (HOST, json!("small"), ""),
            (HOST, json!("large"), "web replace 4"),
            ("spec.replicas", json!(1), "web delete 3"),
        ] {
            let deployment = plain().only(MD).set(MD, path, value);
            let report = release.against(&state, &deployment);
            assert_eq!(moves(&report), expected);
            assert!(report.machines.iter().flat_map(|it| &it.reasons).all(|it| !it.preexisting));
            assert_eq!(moves(&release.between(&base, &base.and(&deployment))), expected);
        }
        let other = selecting(&plain().only(MD), MD, json!({"pool": "shop"}));
        assert_eq!(moves(&release.against(&state, &other)), "web create 4");
    });
}

#[test]
fn a_set_without_a_hash_stops_the_deployment_that_updates_it() {
    let state = labelled().without(MD).set(SET, OWNERS, json!(null));
    let state = state.set(SET, &format!("metadata.labels.{TEMPLATE_HASH}"), json!(null));
    let files = plain().only(MD).set(MD, HOST, json!("large"));
    assert_eq!(moves(&against(&state, &files)), "web held 4");
    assert_eq!(moves(&run(crate::plan, &files, &state, None, "v1.11")), "web replace 4");
}

#[test]
fn two_deployments_that_select_one_set_leave_it_open() {
    let state = labelled().without(MD).set(SET, OWNERS, json!(null));
    let files = plain().only(MD).and(&plain().only(MD).set(MD, "metadata.name", json!("west")));
    assert_eq!(moves(&against(&state, &files)), "web unknown 4; west create 4");
}

#[test]
fn a_larger_twin_set_displaces_the_running_one() {
    let twin = manifest(&labelled(), SET).set(SET, "metadata.name", json!("twin")).set(SET, "spec.replicas", json!(5));
    assert_eq!(moves(&against(&labelled(), &twin)), "web replace 4");
    assert_eq!(moves(&between(&plain(), &plain().and(&twin))), "web replace 4");
}

#[test]
fn a_set_adopts_machines_and_scales_down_to_its_replicas() {
    let state = labelled().without(MD).without(SET).set("Machine/web", OWNERS, json!(null));
    let files = manifest(&labelled(), SET).set(SET, "spec.replicas", json!(3));
    let report = against(&state, &files);
    assert_eq!((&*moves(&report), going(&report)), ("web-set delete 1", vec!["web-0"]));
}

#[test]
fn a_control_plane_adopts_all_its_machines_or_none() {
    under_each_release(|release| {
        let state = plain().running().without(KCP).edit("Machine/plane", |machine| {
            machine["metadata"]["labels"][CONTROL_PLANE] = "".into();
            machine["metadata"]["ownerReferences"][0]["controller"] = false.into();
        });
        let at = |version| release.against(&state, &plain().only(KCP).set(KCP, "spec.version", json!(version)));
        assert_eq!(moves(&at("v1.33.4")), "");
        assert_eq!(moves(&at("v1.34.0")), "controlPlane replace 3");
        assert_eq!(moves(&at("v1.35.0")), "");
        assert!(complaints(&at("v1.35.0")).contains(&"creation-held"));
    });
}

#[test]
fn an_added_machine_counts_towards_the_replicas() {
    let added = |which| manifest(&labelled(), which).set("Machine/", "metadata.name", json!("extra"));
    assert_eq!(going(&against(&labelled(), &added("Machine/web-0"))), ["extra"]);

    let files = added("Machine/plane-0").edit("Machine/", |it| it["metadata"]["labels"][CONTROL_PLANE] = "".into());
    let report = against(&labelled(), &files);
    assert_eq!(going(&report), ["plane-0"]);
    assert!(report.machines.iter().flat_map(|it| &it.reasons).all(|it| !it.preexisting));
    assert!(moves(&between(&plain(), &plain().and(&files))).starts_with("controlPlane delete 1"));
}

#[test]
fn an_annotation_in_the_same_apply_picks_the_machine_to_go() {
    let marked = manifest(&labelled(), "Machine/web-2");
    let marked = marked.set("Machine/", "metadata.annotations", json!({DELETE_MACHINE: "yes"}));
    assert_eq!(going(&against(&labelled(), &marked.and(&plain().set(MD, "spec.replicas", json!(3))))), ["web-2"]);
}

#[test]
fn an_owner_reference_with_another_uid_is_unknown() {
    let reference = json!([{"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "MachineSet", "name": "web-set",
        "uid": "stale", "controller": true}]);
    let files = manifest(&labelled(), "Machine/web-0").set("Machine/", OWNERS, reference);
    assert_eq!(moves(&against(&labelled(), &files)), "web unknown 4");
}

#[test]
fn what_has_no_controller_goes_as_garbage_once_all_its_owners_dangle() {
    let owner = |uid| json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "anchor", "uid": uid}]);
    let anchor =
        Objects::parse("{apiVersion: v1, kind: ConfigMap, metadata: {name: anchor, namespace: retail, uid: a}}");
    let lone_set = labelled().without(MD).set(SET, OWNERS, json!(null)).and(&anchor);
    let lone_machines = lone_set.without(SET).set("Machine/web", OWNERS, json!(null));
    for (state, which, count) in [(lone_set, SET, 4), (lone_machines, "Machine/web-0", 1)] {
        let owned_by = |uid| against(&state, &manifest(&state, which).set(which, OWNERS, owner(uid)));
        assert_eq!((going(&owned_by("a")).len(), owned_by("stale").summary.unknown), (0, count), "{which}");
    }
}

#[test]
fn an_owned_set_acts_on_its_own_edits() {
    let edited = |path, value| manifest(&labelled(), SET).set(SET, path, value);
    assert_eq!(moves(&against(&labelled(), &edited(HOST, json!("large")))), "web replace 4");
    assert_eq!(moves(&against(&labelled(), &edited("spec.replicas", json!(1)))), "web replace 3");
    assert_eq!(moves(&against(&labelled(), &edited("spec.replicas", json!(6)))), "");

    let marked = labelled().set("Machine/web-1", "metadata.annotations", json!({DELETE_MACHINE: ""}));
    assert_eq!(moves(&against(&marked, &edited("spec.replicas", json!(6)))), "web unknown 1");
    let paused = labelled().set(MD, "metadata.annotations", json!({crate::base::labels::PAUSED: ""}));
    assert_eq!(moves(&against(&paused, &edited("spec.replicas", json!(1)))), "web delete 3");

    let base = plain().and(&manifest(&labelled(), SET));
    assert_eq!(moves(&between(&base, &base)), "");
    assert_eq!(moves(&between(&base, &base.set(SET, HOST, json!("large")))), "web replace 4");
    assert_eq!(moves(&between(&base, &base.set(SET, "spec.replicas", json!(1)))), "web replace 3");
}

#[test]
fn a_field_of_the_wrong_type_is_an_error_and_no_machine_is_kept() {
    for (which, path, value, expected) in [
        (MD, "spec.replicas", json!("4"), "web unknown 4"),
        (MD, "spec.paused", json!("true"), "web unknown 4"),
        (MD, "spec.rollout.after", json!("yesterday"), "web unknown 4"),
        (MD, "spec.rollout", json!([]), "web unknown 4"),
        (SET, "spec.template.spec.version", json!(1.33), "web unknown 4"),
        (KCP, "spec.replicas", json!(-1), "controlPlane unknown 3"),
        (KCP, "spec.rollout.before.certificatesExpiryDays", json!("30"), "controlPlane unknown 3"),
        ("Machine/plane-0", "spec.bootstrap", json!("plane-0"), "controlPlane unknown 1"),
        ("Machine/web-0", "spec.version", json!(1.33), "web unknown 1"),
    ] {
        let state = labelled().set(which, path, value);
        let report = run(crate::rollout, &Objects::default(), &state, None, "v1.13");
        assert_eq!((&*moves(&report), complaints(&report)), (expected, vec!["unreadable-document"]), "{path}");
    }
    let state = labelled().set("Machine/plane-0", "metadata.ownerReferences.0.controller", json!("true"));
    let report = run(crate::rollout, &Objects::default(), &state, None, "v1.13");
    assert!(report.machines.iter().all(|it| it.action == Action::Unknown));
}
