use serde_json::json;

use super::MD;
use super::releases::under_each_release;
use crate::report::Pace;
use crate::testing::*;

const HOST: &str = "spec.template.spec.infrastructureRef.name";

#[test]
fn each_edit_has_the_same_outcome_against_a_state_and_between_manifests() {
    under_each_release(|release| {
        let cases = [
            (HOST, json!("large"), "web replace 4"),
            ("spec.template.spec.failureDomain", json!("b"), "web replace 4"),
            ("spec.template.spec.version", json!("v1.33.1"), "web replace 4"),
            ("spec.template.spec.version", json!("v1.34.0"), "web held 4"),
            ("spec.template.spec.deletion.nodeDrainTimeoutSeconds", json!(60), ""),
            ("spec.template.metadata.labels.team", json!("shop"), ""),
            ("spec.replicas", json!(1), "web delete 3"),
            ("spec.replicas", json!(6), "web create 2"),
        ];
        for (path, value, expected) in cases {
            let files = plain().set(MD, path, value);
            assert_eq!(moves(&release.against(&plain().running(), &files)), expected, "{path}");
            assert_eq!(moves(&release.between(&plain(), &files)), expected, "{path}");
        }
    });
}

#[test]
fn a_new_template_shows_what_differs_in_it() {
    under_each_release(|release| {
        let report = release.against(&plain().running(), &plain().set(MD, HOST, json!("large")));
        let changes = &report.machines.iter().find(|it| it.name == "web-0").unwrap().reasons[0].changes;
        assert_eq!(changes.iter().map(|it| &*it.path).collect::<Vec<_>>(), [HOST, "instanceType"]);
        assert_eq!(line_of(changes[0].cause.as_ref().unwrap()), ("MachineDeployment/web", r#""name": "large""#));
    });
}

#[test]
fn on_delete_and_a_pause_hold_the_rollout_but_not_scaling() {
    under_each_release(|release| {
        for (path, value) in [("spec.rollout.strategy.type", json!("OnDelete")), ("spec.paused", json!(true))] {
            let files = plain().set(MD, HOST, json!("large")).set(MD, path, value).set(MD, "spec.replicas", json!(5));
            assert_eq!(moves(&release.against(&plain().running(), &files)), "web create 1; web held 4", "{path}");
        }
    });
}

#[test]
fn percentages_round_surge_up_and_unavailability_down() {
    under_each_release(|release| {
        let strategy = json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "30%", "maxUnavailable": "30%"}});
        let report = release
            .between(&plain(), &plain().set(MD, HOST, json!("large")).set(MD, "spec.rollout.strategy", strategy));
        assert_eq!(report.owners[1].pace, Some(Pace { at_a_time: 3, spare_hosts: 2, unavailable: 1 }));
    });
}

#[test]
fn going_back_to_the_running_template_keeps_the_machines() {
    under_each_release(|release| {
        let state = plain().running().set(MD, HOST, json!("large"));
        assert_eq!(moves(&release.rollout(&state)), "web replace 4");
        assert_eq!(moves(&release.against(&state, &plain())), "");
    });
}

#[test]
fn an_annotation_for_a_tool_is_not_taken_for_a_rollout() {
    for key in ["capacity.cluster-autoscaler.kubernetes.io/cpu", "argocd.argoproj.io/sync-wave"] {
        let report = between(&plain(), &plain().set(MD, "metadata.annotations", json!({key: "4"})));
        assert_eq!((&*moves(&report), complaints(&report)), ("", vec![]), "{key}");
    }
}

#[test]
fn an_edit_that_reaches_no_machine_is_warned_of() {
    under_each_release(|release| {
        for (which, path) in [
            ("KubeadmConfigTemplate/", "spec.template.spec.preKubeadmCommands.0"),
            (MD, "spec.template.metadata.annotations.restart"),
        ] {
            let report = release.against(&plain().running(), &plain().set(which, path, json!("now")));
            assert_eq!((&*moves(&report), complaints(&report)), ("", vec!["edit-reaches-no-machine"]), "{path}");
        }
    });
}

#[test]
fn replicas_beside_the_autoscaler_are_warned_of() {
    under_each_release(|release| {
        let sizes =
            json!({crate::base::labels::AUTOSCALER_MIN_SIZE: "1", crate::base::labels::AUTOSCALER_MAX_SIZE: "9"});
        let files = plain().set(MD, "metadata.annotations", sizes);
        assert_eq!(complaints(&release.between(&plain(), &files)), ["replicas-contested"]);
        assert_eq!(complaints(&release.between(&plain(), &files.set(MD, "spec.replicas", json!(null)))), [""; 0]);
    });
}

#[test]
fn lifting_a_hold_between_manifests_is_warned_of() {
    under_each_release(|release| {
        let holds = [
            (MD, "spec.rollout.strategy.type", json!("OnDelete")),
            (MD, "spec.paused", json!(true)),
            ("Cluster/", "spec.paused", json!(true)),
        ];
        for (which, path, value) in holds {
            let held = plain().set(which, path, value);
            assert_eq!(complaints(&release.between(&held, &plain())), ["hold-lifted"], "{which}{path}");
            assert_eq!(complaints(&release.against(&held.running(), &plain())), [""; 0], "{which}{path}");
        }
    });
}
