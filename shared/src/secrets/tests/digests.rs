//! Verdicts when a snapshot or an upload has only the digest of a secret.

use super::*;
use crate::testing::moves;

const REPLACED: &str = "controlPlane replace 3";
const UNKNOWN: &str = "controlPlane unknown 3";

#[test]
fn a_verdict_is_unknown_only_when_it_hinges_on_the_value() {
    let escaped = r#"use {{ .login | replace "@" "%40" }}"#;
    let branch = r#"{{ if hasPrefix "b" .login }}this{{ else }}that{{ end }}"#;
    for ((old, old_login), (new, new_login), with_values, with_digests) in [
        (("use {{ .login }}", "a@pass-1"), ("use {{ .login }}", "a@pass-1"), "", ""),
        (("use {{ .login }}", "a@pass-1"), ("use {{ .login }}", "b@pass-2"), REPLACED, REPLACED),
        (("use {{ .login }}", "a@pass-1"), ("try {{ .login }}", "a@pass-1"), REPLACED, REPLACED),
        (("use {{ b64enc .login }}", "a@pass-1"), ("use {{ b64enc .login }}", "b@pass-2"), REPLACED, REPLACED),
        (("use {{ upper .proxy.user }}", "a@pass-1"), ("use {{ upper .proxy.user }}", "b@pass-2"), "", ""),
        (("use {{ if .login }}it{{ end }}", "a@pass-1"), ("use {{ if .login }}it{{ end }}", "b@pass-2"), "", ""),
        ((escaped, "a@pass-1"), (escaped, "a@pass-1"), "", ""),
        (("use {{ .login }}", "a@pass-1"), (escaped, "a@pass-1"), REPLACED, UNKNOWN),
        (("use {{ trunc 4 .login }}", "a@pass-1"), ("use {{ trunc 4 .login }}", "b@pass-2"), REPLACED, UNKNOWN),
        (("use {{ trunc 50 .login }}", "a@pass-1"), ("use {{ trunc 60 .login }}", "a@pass-1"), "", UNKNOWN),
        (
            ("use {{ b64enc .login | trunc 4 }}", "a@pass-1"),
            ("use {{ b64enc .login | trunc 4 }}", "b@pass-2"),
            REPLACED,
            UNKNOWN,
        ),
        ((branch, "a@pass-1"), (branch, "b@pass-2"), REPLACED, UNKNOWN),
    ] {
        let (before, files) = (fleet(&[old], old_login), marked(&fleet(&[new], new_login)));
        for inputs in [between(&marked(&before), &files), against(&marked(&before.running()), &files)] {
            assert_eq!(moves(&planned(&inputs)), with_values, "{old} to {new}");
            assert_eq!(moves(&planned_remotely(&inputs)), with_digests, "{old} to {new}, with digests");
        }
        if old_login == new_login {
            let saved = reopened(&marked(&before.running()));
            assert_eq!(moves(&planned(&against(&saved, &files))), with_values, "{old} to {new}, from a snapshot");
        }
    }
}

#[test]
fn a_change_beside_a_value_that_is_computed_from_a_digest_is_certain() {
    let before = fleet(&["use {{ trunc 4 .login }}"], "a@pass-1");
    let commands = "spec.template.spec.kubeadmConfigSpec.preKubeadmCommands";
    let files = before.set("KubeadmControlPlaneTemplate/", commands, json!(["sysctl --system", "swapoff -a"]));
    let files = files.set("KubeadmControlPlaneTemplate/", "metadata.name", json!("second")).set(
        "ClusterClass/",
        "spec.controlPlane.templateRef.name",
        json!("second"),
    );
    assert_eq!(moves(&planned_remotely(&against(&marked(&before.running()), &marked(&files)))), REPLACED);
}

#[test]
fn without_its_class_no_variable_of_a_cluster_is_saved_or_sent() {
    let before = fleet(&["use -p{{ .login }}"], "first-pass-1");
    let state = marked(&before.running()).without("ClusterClass/");
    let upload = Upload::new(&against(&state, &before.only("Cluster/")), Salt::new(9));
    for text in [snapshot_of(&state), format!("{:?}", sent(&upload))] {
        assert!(!text.contains("first-pass") && !text.contains("squid") && text.contains("sysctl"), "{text}");
    }
    let saved = reopened(&state).and(&marked(&before).only("ClusterClass/"));
    assert_eq!(moves(&planned(&against(&saved, &before.only("Cluster/")))), "");
}

#[test]
fn a_server_with_the_class_says_which_variables_may_be_sent() {
    let state = marked(&fleet(&["use {{ .proxy.user }}"], "first-pass-1").running());
    let files = fleet(&["idle"], "other-pass-2").only("Cluster/");
    let local =
        against(&Objects::default(), &files.set("Cluster/", "spec.topology.variables.1.value.user", json!("octopus")));
    let answer =
        |upload: &Upload| planned(&Inputs { state: state.manifests(), ..sent(upload).into_inputs(local.now).0 });

    let first = Upload::new(&local, Salt::new(9));
    assert!(!format!("{:?}", sent(&first)).contains("octopus"));
    let second = first.improved(&local, &answer(&first)).unwrap();
    let request = format!("{:?}", sent(&second));
    assert!(request.contains("octopus") && !request.contains("other-pass"), "{request}");
    assert!(second.improved(&local, &answer(&second)).is_none());
    let report = text(&second.restore(answer(&second)));
    assert!(report.contains("use octopus") && !report.contains("-pass-"), "{report}");
}
