use serde_json::json;

use super::KCP;
use super::releases::under_each_release;
use crate::report::Pace;
use crate::testing::*;

const COMMANDS: &str = "spec.kubeadmConfigSpec.preKubeadmCommands";

#[test]
fn each_edit_has_the_same_outcome_against_a_state_and_between_manifests() {
    under_each_release(|release| {
        let cases = [
            ("spec.version", json!("v1.33.5"), "controlPlane replace 3", "version-changed"),
            (COMMANDS, json!(["swapoff -a"]), "controlPlane replace 3", "kubeadm-config-changed"),
            (COMMANDS, json!(null), "controlPlane replace 3", "kubeadm-config-changed"),
            (
                "spec.machineTemplate.spec.infrastructureRef.name",
                json!("large"),
                "controlPlane replace 3",
                "infrastructure-template-changed",
            ),
            (
                "spec.machineTemplate.spec.infrastructureRef.name",
                json!("absent"),
                "controlPlane unknown 3",
                "input-missing",
            ),
            ("spec.replicas", json!(1), "controlPlane delete 2", "scaled-down"),
            ("spec.replicas", json!(5), "controlPlane create 2", ""),
            ("spec.kubeadmConfigSpec.format", json!("cloud-config"), "", ""),
            ("spec.kubeadmConfigSpec.clusterConfiguration.dns.imageRepository", json!("mirror.example"), "", ""),
            ("spec.machineTemplate.metadata.labels.team", json!("shop"), "", ""),
        ];
        for (path, value, expected, reason) in cases {
            let files = plain().set(KCP, path, value);
            for report in [release.against(&plain().running(), &files), release.between(&plain(), &files)] {
                assert!(report.admitted, "{path}: {:?}", report.findings);
                assert_eq!(moves(&report), expected, "{path}");
                assert!(reason.is_empty() || reasons(&report).contains(&reason), "{path}");
            }
        }
    });
}

#[test]
fn a_refused_edit_changes_nothing_and_names_its_field() {
    under_each_release(|release| {
        let report = release.against(&plain().running(), &plain().set(KCP, "spec.version", json!("v1.35.0")));
        assert_eq!((report.admitted, &*moves(&report)), (false, ""));
        assert_eq!(report.findings[0].path.as_deref(), Some("spec.version"));
    });
}

#[test]
fn drift_is_told_apart_from_what_the_change_causes() {
    under_each_release(|release| {
        let state = plain().running().set("KubeadmConfig/plane-0", "spec.ntp.enabled", json!(true));
        let report = release.against(&state, &plain().set(KCP, COMMANDS, json!(["swapoff -a"])));
        let machine = report.machines.iter().find(|it| it.name == "plane-0").unwrap();
        let told: Vec<_> = machine.reasons.iter().map(|it| (it.preexisting, &*it.changes[0].path)).collect();
        assert_eq!(told, [(false, "preKubeadmCommands[0]"), (true, "ntp")]);
    });
}

#[test]
fn the_surge_decides_the_pace() {
    under_each_release(|release| {
        let pace = |surge| {
            let strategy = json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge}});
            let files = plain().set(KCP, "spec.version", json!("v1.33.5")).set(KCP, "spec.rollout.strategy", strategy);
            release.against(&plain().running(), &files).owners[0].pace
        };
        assert_eq!(pace(1), Some(Pace { at_a_time: 1, spare_hosts: 1, unavailable: 0 }));
        assert_eq!(pace(0), Some(Pace { at_a_time: 1, spare_hosts: 0, unavailable: 1 }));
    });
}

#[test]
fn a_rollout_time_counts_once_it_has_passed_and_only_for_older_machines() {
    under_each_release(|release| {
        let at = |time: &str| release.against(&plain().running(), &plain().set(KCP, "spec.rollout.after", json!(time)));
        assert_eq!(moves(&at("2030-03-01T00:00:00Z")), "controlPlane replace 3");
        assert_eq!(moves(&at("2029-03-01T00:00:00Z")), "");
        let scheduled = at("2031-03-01T00:00:00Z");
        assert_eq!((&*moves(&scheduled), complaints(&scheduled)), ("", vec!["rollout-scheduled"]));
    });
}

#[test]
fn expiring_certificates_replace_only_their_machine() {
    under_each_release(|release| {
        let state =
            plain().running().set("Machine/plane-1", "status.certificatesExpiryDate", json!("2030-06-10T00:00:00Z"));
        let within = |days| {
            moves(
                &release.against(&state, &plain().set(KCP, "spec.rollout.before.certificatesExpiryDays", json!(days))),
            )
        };
        assert_eq!((&*within(7), &*within(21)), ("", "controlPlane replace 1"));
    });
}

#[test]
fn a_pause_or_an_unhealthy_member_holds_the_rollout() {
    under_each_release(|release| {
        let files = plain().set(KCP, "spec.version", json!("v1.33.5"));
        let paused = release.against(&plain().running(), &files.set("Cluster/", "spec.paused", json!(true)));
        assert_eq!(moves(&paused), "controlPlane held 3");
        let sick = json!([{"type": "EtcdMemberHealthy", "status": "False"}]);
        let report = release.against(&plain().running().set("Machine/plane-2", "status.conditions", sick), &files);
        assert_eq!(
            (&*moves(&report), reasons(&report)),
            ("controlPlane held 3", vec!["preflight-check-fails", "version-changed"])
        );
    });
}

#[test]
fn a_machine_whose_inputs_are_missing_is_never_kept() {
    under_each_release(|release| {
        for gap in ["KubeadmConfig/plane-0", "AWSMachine/plane-0"] {
            assert_eq!(
                moves(&release.against(&plain().running().without(gap), &plain())),
                "controlPlane unknown 1",
                "{gap}"
            );
        }
        assert_eq!(release.against(&plain().running().without(KCP), &plain().only("Cluster/")).summary.unknown, 3);
    });
}

#[test]
fn a_misspelled_group_is_not_passed_over_as_unrelated() {
    under_each_release(|release| {
        let report =
            release.between(&plain(), &plain().set(KCP, "apiVersion", json!("controlplane.cluster.x-k8s.oi/v1beta2")));
        assert_eq!(complaints(&report), ["kind-not-served", "deleted-in-use", "left-the-files"]);
    });
}
