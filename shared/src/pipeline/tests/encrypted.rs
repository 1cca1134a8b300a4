//! Objects that SOPS has encrypted.

use serde_json::{Value, json};

use crate::report::Report;
use crate::rest::CheckRequest;
use crate::secrets::{Salt, Upload};
use crate::testing::*;
use crate::{Inputs, Manifests, Options, plan};

const PLANE: &str = "KubeadmControlPlane/";
const COMMANDS: &str = "spec.kubeadmConfigSpec.preKubeadmCommands";

fn ciphertext(data: &str, of_type: &str) -> Value {
    format!("ENC[AES256_GCM,data:{data},iv:AAAA,tag:AAAA,type:{of_type}]").into()
}

fn sealed(objects: &Objects, which: &str, path: &str, value: Value) -> Objects {
    objects.set(which, path, value).set(which, "sops", json!({"mac": ciphertext("mac", "str")}))
}

fn with_command(data: &str) -> Objects {
    sealed(&plain(), PLANE, COMMANDS, json!([ciphertext(data, "str")]))
}

fn is_blind(report: &Report) -> bool {
    report.findings.iter().any(|finding| finding.blind_spot && finding.code == "encrypted-value")
}

#[test]
fn new_ciphertext_is_unknown_unless_something_else_decides() {
    let (old, new) = (with_command("one"), with_command("two"));
    assert_eq!(moves(&between(&old, &new)), "controlPlane unknown 3");
    assert!(reasons(&between(&old, &new)).contains(&"encrypted-value"));
    let other_checksum = old.set(PLANE, "sops.mac", ciphertext("other", "str"));
    let commented = old.set(PLANE, COMMANDS, json!([ciphertext("why", "comment"), ciphertext("one", "str")]));
    for same in [other_checksum, commented] {
        let report = between(&old, &same);
        assert_eq!((moves(&report), report.admitted, report.updates.len()), (String::new(), true, 0));
    }
    let longer = old.set(PLANE, COMMANDS, json!([ciphertext("one", "str"), ciphertext("two", "str")]));
    assert_eq!(moves(&between(&old, &longer)), "controlPlane replace 3");
    let also = new.set(PLANE, "spec.kubeadmConfigSpec.postKubeadmCommands", json!(["reboot"]));
    assert_eq!(moves(&between(&old, &also)), "controlPlane replace 3");
}

#[test]
fn ciphertext_cannot_be_compared_with_what_runs() {
    let running = plain().set(PLANE, COMMANDS, json!(["echo"])).running();
    assert_eq!(moves(&against(&running, &with_command("one"))), "controlPlane unknown 3");
}

#[test]
fn no_type_or_format_is_held_against_it_and_no_change_is_kept() {
    for (path, of_type) in [("spec.version", "str"), ("spec.replicas", "int")] {
        let [old, new] = ["one", "two"].map(|data| sealed(&plain(), PLANE, path, ciphertext(data, of_type)));
        let report = between(&old, &new);
        assert!(report.admitted && report.summary.errors == 0, "{path}: {:?}", report.findings);
        assert!(
            moves(&report).starts_with("controlPlane unknown") || report.findings.iter().any(|it| it.blind_spot),
            "{path}"
        );
    }
}

#[test]
fn a_count_that_a_topology_needs_is_a_blind_spot_and_no_error() {
    let hidden = sealed(&fleet(), "Cluster/", "spec.topology.controlPlane.replicas", ciphertext("one", "int"));
    let report = between(&hidden, &hidden);
    assert!(is_blind(&report) && report.summary.errors == 0, "{:?}", report.findings);
}

#[test]
fn an_encrypted_switch_is_a_blind_spot_once_its_class_changes() {
    let switch = json!({"name": "switch", "required": false, "schema": {"openAPIV3Schema": {"type": "boolean"}}});
    let push = |list: &mut Value, item: Value| match list.as_array_mut() {
        Some(items) => items.push(item),
        None => *list = json!([item]),
    };
    let hidden = fleet().edit("ClusterClass/", |class| push(&mut class["spec"]["variables"], switch.clone()));
    let hidden = hidden.edit("Cluster/", |cluster| {
        push(
            &mut cluster["spec"]["topology"]["variables"],
            json!({"name": "switch", "value": ciphertext("a", "bool")}),
        );
    });
    assert!(!is_blind(&between(&hidden, &hidden)));
    let edited =
        hidden.edit("ClusterClass/", |class| class["spec"]["patches"][0]["enabledIf"] = "{{ .switch }}".into());
    assert!(is_blind(&between(&hidden, &edited)));
}

#[test]
fn a_field_that_reaches_no_machine_leaves_them_kept() {
    let note = |data| sealed(&plain(), PLANE, "metadata.annotations", json!({"note": ciphertext(data, "str")}));
    assert_eq!(moves(&between(&note("one"), &note("two"))), "");
}

#[test]
fn an_encrypted_reference_or_kind_is_a_blind_spot() {
    let path = "spec.machineTemplate.spec.infrastructureRef.name";
    let hidden = sealed(&plain(), PLANE, path, ciphertext("one", "str"));
    assert!(is_blind(&between(&hidden, &hidden)));

    let whole = |data| {
        let text = ciphertext(data, "str");
        plain().and(&Objects(vec![json!({"apiVersion": text, "kind": text, "metadata": {"name": text}})]))
    };
    assert!(!is_blind(&between(&whole("one"), &whole("one"))));
    assert!(is_blind(&between(&whole("one"), &whole("two"))));
    for (data, is_changed) in [("one", false), ("two", true)] {
        let mut inputs = Inputs::at(NOW.parse().unwrap());
        (inputs.state, inputs.previous) = (plain().running().manifests(), Some(whole("one").manifests()));
        inputs.files = whole(data).manifests();
        assert_eq!(is_blind(&plan(&inputs, &Options::default()).unwrap()), is_changed);
    }
}

#[test]
fn an_upload_gets_the_same_verdicts() {
    let at = || Inputs::at(NOW.parse().unwrap());
    let inputs = Inputs { files: with_command("two").manifests(), base: Some(with_command("one").manifests()), ..at() };
    let mut request = CheckRequest::default();
    Upload::new(&inputs, Salt::new(7)).fill(&mut request);
    let [files, base] =
        [request.files, request.base.unwrap()].map(|it| Manifests::read("sent", it[0].content.clone().into()));
    let report = plan(&Inputs { files, base: Some(base), ..at() }, &Options::default()).unwrap();
    assert_eq!(moves(&report), "controlPlane unknown 3");
}
