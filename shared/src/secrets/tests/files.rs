//! Secrets in inline files that another line, or the file's path, gives away.

use super::recognition::masked;
use super::*;
use crate::testing::moves;

const FILES: &str = "spec.template.spec.kubeadmConfigSpec.files";

/// Each `X` is a secret, and all else is to be shown.
const CONTENTS: [&str; 12] = [
    "env:\n- name: DB_PASSWORD\n  value: X\n- name: DB_USER\n  value: me\n",
    "env:\n  - value: \"X\"\n    name: API_TOKEN\n  - value: me\n",
    "env: [{name: DB_PASSWORD, value: X}, {name: DB_USER, value: me}]",
    "[\n  {\n    \"name\": \"DB_PASSWORD\",\n    \"value\": \"X\"\n  }\n]",
    "kind: Secret\nmetadata: {name: a}\nstringData:\n  conf: X\n  more: |\n    X\n\n    X\ntype: Opaque\n",
    "cat <<EOF | kubectl apply -f -\ndata:\n  a: X\nkind: Secret\n---\nkind: ConfigMap\ndata:\n  a: b\nEOF\n",
    "kind: ConfigMap\ndata:\n  crs.yaml: |\n    kind: Secret\n    data: {a: X, b: 'X'}\n  other: b\n",
    r#"echo '{"kind":"Secret","metadata":{"name":"a"},"data":{"a":"X"}}' | kubectl apply -f -"#,
    "password:\n  X\nuser:\n  me\n",
    "passwords:\n- X\n- 'X'\nusers:\n- me\n",
    "password:\n  secretKeyRef:\n    name: creds\ntoken:\n\n  \"X\"\n",
    "write_files:\n- path: /etc/vsphere/password\n  content: |\n    X\n- path: /etc/motd\n  content: hello\n",
];

/// The running objects. They are made by `render`, so the secrets are put back: a whole file's, and the others.
fn running(objects: &Objects) -> Objects {
    let all = json!(objects.running().0).to_string().replace(r#""(withheld)\n""#, r#""whole-hunter1\n""#);
    Objects(serde_json::from_str(&all.replace("(withheld)", "hunter1")).unwrap())
}

#[test]
fn a_secret_is_cut_out_of_embedded_yaml_and_the_rest_stays() {
    for content in CONTENTS {
        assert_eq!(masked(&content.replace('X', "hunter2")), content.replace('X', "#"));
    }
    assert_eq!(masked(r#"stringData: {a: '{"b":{"c":"d"}}'}"#), "stringData: {a: '#'}");
    for harmless in [
        "- name: DB_PASSWORD\n  valueFrom: {secretKeyRef: {name: a, key: b}}\n- name: DB_USER\n  value: me",
        "- name: DB_PASSWORD\n  value: {{ .login }}\n- name: API_TOKEN\n  value: ${TOKEN}",
        "kind: Secret\nstringData:\n  {{- if .a }}\n  a: {{ .a }}\n  {{- end }}",
    ] {
        assert_eq!(masked(harmless), harmless);
    }
}

#[test]
fn inline_secrets_are_in_no_output_and_their_change_is_still_seen() {
    let with = |secret: &str| {
        let contents = CONTENTS.iter().map(|content| content.replace('X', secret)).enumerate();
        let mut files: Vec<_> =
            contents.map(|(at, it)| json!({"path": format!("/etc/f{at}"), "content": it})).collect();
        files.push(json!({"path": "/etc/vsphere/password", "content": format!("whole-{secret}\n")}));
        files.push(json!({"path": "/usr/bin/get-token", "content": "#!/bin/sh\nreadable"}));
        files.push(json!({"path": "/etc/pam.d/common-password", "content": "readable"}));
        let name = json!(secret.replace("hunter", "version-"));
        fleet(&["idle"], "none")
            .set("KubeadmControlPlaneTemplate/", FILES, files.into())
            .set("KubeadmControlPlaneTemplate/", "metadata.name", name.clone())
            .set("ClusterClass/", "spec.controlPlane.templateRef.name", name)
    };
    let (old, new) = (with("hunter1"), with("hunter2"));
    let state = running(&old);
    let saved = reopened(&state);
    for inputs in [between(&old, &new), against(&state, &new), against(&saved, &new)] {
        for report in [planned(&inputs), planned_remotely(&inputs)].iter().map(text) {
            assert!(!report.contains("hunter") && report.contains(r#""to":"(withheld, changed)\n""#), "{report}");
        }
    }
    let snapshot = snapshot_of(&state);
    assert!(!snapshot.contains("hunter") && snapshot.contains("nreadable") && snapshot.contains("\"readable"));
    assert_eq!(moves(&planned(&against(&saved, &old))), "");
    assert_eq!(moves(&planned_remotely(&against(&state, &old))), "");
}

#[test]
fn a_secret_file_that_a_patch_spells_out_is_withheld() {
    let path = COMMANDS.replace("preKubeadmCommands", "files");
    let file = |secret: &str| json!({"path": "/etc/vsphere/password", "content": secret});
    let as_value = |secret: &str| json!({"op": "add", "path": path, "value": file(secret)});
    let as_template =
        |secret: &str| json!({"op": "add", "path": path, "valueFrom": {"template": file(secret).to_string()}});
    for operation in [&as_value as &dyn Fn(&str) -> Value, &as_template] {
        let [old, new] = ["hunter1", "hunter2"].map(|secret| patched(vec![operation(secret)], "none"));
        let report = planned(&between(&old, &new));
        assert_eq!(moves(&report), "controlPlane replace 3");
        for text in [text(&report), snapshot_of(&running(&old))] {
            assert!(!text.contains("hunter"), "{text}");
        }
        assert_eq!(moves(&planned_remotely(&against(&running(&old), &old))), "");
    }
}

#[test]
fn base64_in_an_embedded_secret_is_withheld_whole() {
    let entry = BASE64.encode(b"region = north-north-north\npassword = hunter2");
    let manifest = format!("kind: Secret\ndata:\n  cloud.conf: {entry}\n");
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"a.yaml": manifest}});
    let upload = format!("{:?}", sent(&Upload::new(&inputs(&map.to_string()), Salt::new(1))));
    assert!(upload.contains("cloud.conf: withheld:") && !upload.contains(&entry[..12]), "{upload}");
}

#[test]
fn a_finding_does_not_quote_a_file_that_holds_a_secret() {
    let header = "apiVersion: bootstrap.cluster.x-k8s.io/v1beta2\nkind: KubeadmConfig\nmetadata: {name: a}";
    for file in ["path: /etc/password, content: hunter2", r#"path: /a, content: "name: PASSWORD\nvalue: hunter2""#] {
        let document =
            format!("{header}\nspec:\n  files:\n  - {{{file}, contentFrom: {{secret: {{name: a, key: b}}}}}}");
        let report = validate(&inputs(&document), &Options::default()).unwrap();
        assert!(report.summary.errors > 0 && !text(&report).contains("hunter"), "{}", text(&report));
    }
}
