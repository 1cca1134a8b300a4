use serde_json::json;

use super::{Mode::ClientSide, Store, widget, yaml};
use crate::base::labels::LAST_APPLIED;

#[test]
fn the_last_manifest_the_new_one_and_the_live_object_merge_three_ways() {
    // The last manifest, the live object, the new manifest, and what is stored.
    let rows = [
        ("a dropped field goes", "{size: 1, tags: {a: b}}", "{size: 1, tags: {a: b}}", "{size: 1}", "{size: 1}"),
        ("another's field stays", "{size: 1}", "{size: 1, zone: z}", "{size: 2}", "{size: 2, zone: z}"),
        ("a hand edit is undone", "{size: 1}", "{size: 5}", "{size: 1}", "{size: 1}"),
        ("null deletes", "{size: 1}", "{size: 1, tags: {a: b}}", "{size: 1, tags: null}", "{size: 1}"),
        ("maps merge", "{tags: {a: b}}", "{tags: {a: b, c: d}}", "{tags: {e: f}}", "{tags: {c: d, e: f}}"),
        ("a dropped map goes whole", "{size: 1, tags: {a: b}}", "{tags: {a: b, c: d}}", "{size: 1}", "{size: 1}"),
        ("keys do not merge lists", "{}", "{ports: [{name: a}]}", "{ports: [{name: b}]}", "{ports: [{name: b}]}"),
        ("an empty map is sent", "{}", "{}", "{tags: {}}", "{tags: {}}"),
        ("a default returns", "{disk: {kind: hdd}}", "{disk: {kind: hdd}}", "{disk: {}}", "{disk: {kind: ssd}}"),
    ];
    for (label, last, live, new, stored) in rows {
        let mut live = widget(live);
        live["metadata"]["annotations"] = json!({ LAST_APPLIED: widget(last).to_string() });
        let applied = Store::with_widgets(&[live]).apply(&widget(new), ClientSide);
        assert_eq!((applied.spec(), applied.complaints()), (yaml(stored), String::new()), "{label}");
    }
}

#[test]
fn without_a_record_nothing_is_removed_and_a_warning_says_so() {
    let applied = Store::with_widgets(&[widget("{size: 1, tags: {a: b}}")]).apply(&widget("{size: 2}"), ClientSide);
    assert_eq!(applied.spec(), yaml("{size: 2, tags: {a: b}}"));
    assert_eq!(applied.complaints(), "field-not-removed@spec.tags");
}

#[test]
fn a_manifest_saved_from_an_older_revision_is_refused() {
    let at_revision = |spec, revision: &str| {
        let mut object = widget(spec);
        object["metadata"]["resourceVersion"] = revision.into();
        object
    };
    let mut store = Store::with_widgets(&[at_revision("{size: 1}", "7")]);
    let stale = store.apply(&at_revision("{size: 2}", "6"), ClientSide);
    assert_eq!(stale.complaints(), "stale-manifest@metadata.resourceVersion");
    assert_eq!(store.apply(&at_revision("{size: 2}", "7"), ClientSide).spec()["size"], 2);
}

#[test]
fn a_v1beta1_manifest_is_merged_into_the_v1beta1_view_of_a_v1beta2_object() {
    let manifest = |version, spec| {
        let header = "kind: KubeadmConfig, metadata: {name: a, namespace: ns}";
        format!("{{apiVersion: bootstrap.cluster.x-k8s.io/{version}, {header}, spec: {spec}}}")
    };
    let live = "{clusterConfiguration: {scheduler: {extraArgs: [{name: z, value: '1'}]}},
        initConfiguration: {timeouts: {discoverySeconds: 7}}}";
    let change = manifest("v1beta1", "{clusterConfiguration: {scheduler: {extraArgs: {a: '2'}}}}");
    let stored = "{clusterConfiguration: {scheduler: {extraArgs: [{name: a, value: '2'}, {name: z, value: '1'}]}},
        initConfiguration: {timeouts: {discoverySeconds: 7}}}";
    assert_eq!(Store::new("v1.13", &manifest("v1beta2", live)).apply(&change, ClientSide).spec(), yaml(stored));
}
