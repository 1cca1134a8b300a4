use serde_json::{Value, json};

use super::{Mode, SERVER_SIDE, Store, widget, yaml};
use crate::admit::apply::Takeover;
use crate::base::labels::LAST_APPLIED;

/// A live Widget. Each manager is a name and its `fieldsV1` below `spec`. Those called `edit…` did not apply.
fn managed(spec: &str, managers: &[(&str, &str)]) -> Value {
    let mut live = widget(spec);
    let entry = |(name, fields): &(&str, &str)| {
        let operation = if name.starts_with("edit") { "Update" } else { "Apply" };
        let fields = json!({"f:spec": yaml(fields)});
        json!({"manager": name, "operation": operation, "apiVersion": live["apiVersion"], "fieldsV1": fields})
    };
    live["metadata"]["managedFields"] = managers.iter().map(entry).collect();
    live
}

const PORT_A: &str = r#"{"f:ports": {'k:{"name":"a"}': {".": {}, "f:name": {}, "f:port": {}}}}"#;
const PORT_B: &str = r#"{"f:ports": {'k:{"name":"b"}': {".": {}, "f:name": {}}}}"#;
const SIZE: &str = r#"{"f:size": {}}"#;

#[test]
fn a_field_goes_only_when_its_last_owner_drops_it() {
    // The live spec, our fields, another manager's, the manifest, and what is stored.
    let ports = "{ports: [{name: a, port: 1}, {name: b}]}";
    let (group_a, group_b) = (r#"{"f:groups": {'v:"a"': {}}}"#, r#"{"f:groups": {'v:"b"': {}}}"#);
    let rows = [
        ("ours alone", "{size: 1}", SIZE, "{}", "{zone: z}", "{zone: z}"),
        ("shared", "{size: 1}", SIZE, SIZE, "{zone: z}", "{size: 1, zone: z}"),
        ("never ours", "{size: 1}", "{}", "{}", "{zone: z}", "{size: 1, zone: z}"),
        ("an item", ports, PORT_A, PORT_B, "{ports: [{name: c}]}", "{ports: [{name: b}, {name: c}]}"),
        ("an item's field", ports, PORT_A, PORT_B, "{ports: [{name: a}]}", "{ports: [{name: a}, {name: b}]}"),
        ("a set", "{groups: [a, b]}", group_a, group_b, "{groups: [c]}", "{groups: [b, c]}"),
        ("a plain list", "{commands: [a, b]}", "{}", "{}", "{commands: [c]}", "{commands: [c]}"),
        ("an atomic map", "{selector: {a: b}}", "{}", "{}", "{selector: {c: d}}", "{selector: {c: d}}"),
        ("a map", "{tags: {a: b}}", "{}", "{}", "{tags: {c: d}}", "{tags: {a: b, c: d}}"),
        ("our order wins", "{groups: [a, b]}", group_a, group_b, "{groups: [b, a]}", "{groups: [b, a]}"),
    ];
    for (label, live, ours, theirs, manifest, stored) in rows {
        let live = managed(live, &[("kubectl", ours), ("other", theirs)]);
        assert_eq!(Store::with_widgets(&[live]).apply(&widget(manifest), SERVER_SIDE).spec(), yaml(stored), "{label}");
    }
}

#[test]
fn changing_another_managers_field_is_a_conflict_unless_forced() {
    let live = [managed("{size: 1, ports: [{name: a, port: 1}]}", &[("editor", SIZE), ("other", PORT_A)])];
    let apply = |spec, mode| Store::with_widgets(&live).apply(&widget(spec), mode);
    let change = "{size: 2, ports: [{name: b}, {name: a, port: 2}]}";

    let refused = apply(change, SERVER_SIDE);
    assert_eq!(refused.complaints(), "field-conflict@spec.ports[1].port field-conflict@spec.size");
    assert!(refused.writes[0].after.is_none());
    assert_eq!(apply("{size: 1}", SERVER_SIDE).complaints(), "");
    assert_eq!(
        apply(
            change,
            Mode::ServerSide { manager: "kubectl", force: true, previous: None, takeover: Takeover::Kubectl }
        )
        .spec(),
        yaml(change)
    );
}

#[test]
fn kubectl_takes_over_the_fields_of_its_own_plain_apply() {
    let last = "{size: 1, tags: {a: b}}";
    let mut live = managed(last, &[("edit-by-plain-apply", r#"{"f:size": {}, "f:tags": {".": {}, "f:a": {}}}"#)]);
    live["metadata"]["annotations"] = json!({ LAST_APPLIED: widget(last).to_string() });
    live["metadata"]["managedFields"][0]["fieldsV1"]["f:metadata"] =
        json!({"f:annotations": { format!("f:{LAST_APPLIED}"): {} }});
    let apply = |mode| Store::with_widgets(std::slice::from_ref(&live)).apply(&widget("{size: 2}"), mode);

    assert_eq!(apply(SERVER_SIDE).spec(), yaml("{size: 2}"));
    let as_flux = Mode::ServerSide { manager: "flux", force: false, previous: None, takeover: Takeover::Kubectl };
    assert_eq!(apply(as_flux).complaints(), "field-conflict@spec.size");
}

#[test]
fn without_managed_fields_the_previous_manifest_says_what_we_own() {
    let previous = widget("{size: 1, groups: [a]}");
    let mode = Mode::ServerSide {
        manager: "capi-topology",
        force: true,
        previous: Some(&previous),
        takeover: Takeover::Kubectl,
    };
    let applied = Store::with_widgets(&[widget("{size: 1, groups: [a, b]}")]).apply(&widget("{groups: [c]}"), mode);
    assert_eq!(applied.spec(), yaml("{groups: [b, c]}"));
}

#[test]
fn without_a_crd_the_managers_show_which_lists_merge() {
    let live = managed("{ports: [{name: a, port: 1}, {name: b}]}", &[("kubectl", PORT_A), ("other", PORT_B)]);
    let applied = Store::new("v1.13", &live.to_string()).apply(&widget("{ports: [{name: c}]}"), SERVER_SIDE);
    assert_eq!(applied.spec(), yaml("{ports: [{name: b}, {name: c}]}"));
}

#[test]
fn ownership_recorded_in_v1beta1_holds_for_a_v1beta2_manifest() {
    let manifest = "{apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfig,
        metadata: {name: a, namespace: ns}, spec: {joinConfiguration: {timeouts: {tlsBootstrapSeconds: 9}}}}";
    let mut live = yaml(&manifest.replace('9', "5"));
    live["metadata"]["managedFields"] = json!([{
        "manager": "other", "operation": "Apply", "apiVersion": "bootstrap.cluster.x-k8s.io/v1beta1",
        "fieldsV1": {"f:spec": {"f:joinConfiguration": {"f:discovery": {"f:timeout": {}}}}},
    }]);
    let applied = Store::new("v1.13", &live.to_string()).apply(manifest, SERVER_SIDE);
    assert_eq!(applied.complaints(), "field-conflict@spec.joinConfiguration.timeouts.tlsBootstrapSeconds");
}

#[test]
fn a_manifest_cannot_bring_its_own_managed_fields() {
    let applied = Store::with_widgets(&[]).apply(&managed("{size: 1}", &[("kubectl", SIZE)]), SERVER_SIDE);
    assert_eq!(applied.complaints(), "stale-manifest@metadata.managedFields");
}
