use super::rke2::RKE2;
use super::*;

fn class() -> Objects {
    Objects::parse(include_str!("class.yaml"))
}

fn with_variable(objects: &Objects, index: usize, value: &str) -> Objects {
    objects.set("Cluster/", &format!("spec.topology.variables.{index}.value"), value.into())
}

fn running(class: &Objects) -> Objects {
    Provider { reference: "machineTemplate.spec.infrastructureRef", ..RKE2 }.running(class)
}

#[test]
fn a_rollout_under_a_class_is_traced_to_its_patch_and_variable() {
    let files = with_variable(&class(), 0, "cilium");
    for report in [between(&class(), &files), against(&running(&class()), &files)] {
        assert_eq!(moves(&report), ALL);
        let change = first_change(&report);
        let cause = change.cause.as_ref().unwrap();
        assert_eq!((&*change.path, cause.patch.as_deref()), ("spec.serverConfig.cni", Some("network")));
        assert_eq!(cause.variables, ["cni"]);
    }
    let upgraded = class().set("Cluster/", "spec.topology.version", "v1.34.1+rke2r1".into());
    assert_eq!(moves(&between(&class(), &upgraded)), "controlPlane replace 3; web replace 2");
}

#[test]
fn a_workers_template_rotates_unless_the_provider_defaults_the_edit_away() {
    for (field, value, expected) in [
        ("agentConfig.format", json!("cloud-config"), ""),
        ("agentConfig.format", json!("ignition"), "web replace 2"),
        ("preRKE2Commands", Value::Null, "web replace 2"),
    ] {
        let files = class().set("RKE2ConfigTemplate/", &format!("spec.template.spec.{field}"), value);
        assert_eq!(moves(&between(&class(), &files)), expected, "{field}");
    }
}

#[test]
fn a_workers_template_without_content_gets_its_default() {
    let empty = class().set("RKE2ConfigTemplate/", "spec", json!({}));
    assert_eq!(moves(&between(&empty, &with_variable(&empty, 0, "cilium"))), ALL);
}

#[test]
fn what_a_patch_makes_of_a_password_is_withheld_from_a_machines_annotation() {
    let unmarked = with_variable(&class(), 1, "correct-horse-battery");
    let format = "spec.variables.1.schema.openAPIV3Schema.format";
    let state = running(&unmarked).set("ClusterClass/", format, "password".into());
    let derived = data_encoding::BASE64.encode(b"correct-horse-battery");
    assert!(state.only("Machine/plane-0").0[0].to_string().contains(&derived));
    let salt = capi_check_schema::withheld::Salt::new(7);
    assert!(!crate::snapshot::text(&state.manifests(), &Default::default(), &[], salt).unwrap().contains(&derived));
}
