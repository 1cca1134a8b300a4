//! Secrets are planted in every field that can hold one, and no format, snapshot or error may show them.

use std::process::Command;

use capi_check_tests::{Run, plugin};
use data_encoding::BASE64_NOPAD;
use tempfile::tempdir;

use super::*;

const FORMATS: [&str; 7] = ["text", "json", "yaml", "markdown", "html", "sarif", "junit"];

/// Each makes a finding that is about a secret, or stands on a line with one.
const MISTAKES: [(&str, &str); 12] = [
    ("value: PLANTED-login-1", "value: PLANTED-login-1!"),
    ("value: PLANTED-login-1", "value: PLANTED-login-1-and-far-too-long-for-its-schema"),
    ("value: PLANTED-login-1", "value: PLANTED-login-weak"),
    ("value: PLANTED-login-1", "value: [PLANTED-login-1]"),
    ("value: PLANTED-login-1", "value: 'PLANTED-login-1"),
    ("name: login, value: PLANTED-login-1", "name: fallback, value: PLANTED-login-1"),
    ("name: login, value: PLANTED-login-1", "name: logni, value: PLANTED-login-1"),
    ("classRef: {name: vault}", "classRef: {name: absent}"),
    ("default: PLANTED-default-1", "default: PLANTED-other-1"),
    ("{{ .login }}", "{{ fail .login }}"),
    ("plain: {{ .login }}", "plain: x\n            [{{ .login }}"),
    ("passwd: PLANTED-worker-1", "passwd: PLANTED-worker-1\n        passwdFrom: {secret: {name: a, key: b}}"),
];

fn planted(namespace: &str) -> String {
    ["live/manifests.yaml", "secrets/planted.yaml"].map(|name| fixture(name, namespace)).join("---\n")
}

/// The same manifests with other secrets.
fn rotated(manifests: &str) -> String {
    let edits = [
        ("-1\n", "-2\n"),
        ("-1}", "-2}"),
        ("-1]", "-2]"),
        ("-1,", "-2,"),
        ("-1 ", "-2 "),
        ("-1\"", "-2\""),
        ("0001", "0002"),
    ];
    edits.iter().fold(manifests.into(), |text, (old, new)| text.replace(old, new))
}

/// Looks for the mark as it is, in lower case, and in base64 at each alignment.
#[track_caller]
fn assert_clean(what: &str, text: &str) {
    let encoded = ["PLANTE", "LANTED", "ANTED-"].map(|part| BASE64_NOPAD.encode(part.as_bytes()));
    for trace in encoded.iter().map(String::as_str).chain(["PLANTED", "planted-", "plante.d"]) {
        let shown: Vec<_> = text.lines().filter(|line| line.contains(trace)).collect();
        assert!(shown.is_empty(), "{what} shows a secret:\n{}", shown.join("\n"));
    }
}

/// Runs a check into every format, none of which may hold a secret or a digest. Gives the report.
#[track_caller]
fn clean_report(what: &str, command: &mut Command, manifests: &str) -> Value {
    let folder = tempdir().unwrap();
    for format in FORMATS {
        command.arg(format!("--save={format}={}", folder.path().join(format).display()));
    }
    let outcome = command.arg("--verbose").run_with(manifests);
    assert!(matches!(outcome.code, Some(0 | 1)), "{what}: {outcome:?}");
    let saved = FORMATS.map(|format| fs::read_to_string(folder.path().join(format)).unwrap());
    for text in saved.iter().chain([&outcome.stdout, &outcome.stderr]) {
        assert_clean(what, text);
        assert!(!text.contains("withheld:sha256"), "{what} shows a digest:\n{text}");
    }
    serde_json::from_str(&saved[1]).unwrap()
}

#[test]
fn no_report_on_files_shows_a_secret() {
    let (manifests, folder) = (planted("retail"), tempdir().unwrap());
    let base = folder.path().join("base.yaml");
    fs::write(&base, &manifests).unwrap();

    let rendered = clean_report("render", plugin().args(["render", "-f", "-"]), &manifests);
    assert_eq!(rendered["summary"]["errors"], 0, "{}", rendered["findings"]);
    assert_says(&rendered["objects"].to_string(), &["plain: (withheld)", "\\\"user\\\":\\\"squid\\\"", "welcome"]);

    let plan = |what, manifests| clean_report(what, plugin().args(["plan", "-f", "-", "--base"]).arg(&base), manifests);
    assert_eq!(totals(&plan("no change", &manifests)), [4, 0, 0]);
    let other_secrets = rotated(&manifests);
    let rotation = plan("a rotation", &other_secrets);
    assert_eq!(totals(&rotation), [1, 3, 0]);
    assert_says(&rotation["machines"].to_string(), &["(withheld, changed)"]);
}

#[test]
fn a_change_that_is_computed_from_a_password_is_not_shown() {
    let manifests = planted("retail").replace("{variable: login}", "{template: '{{ .login | trunc 12 }}'}");
    let base = tempfile::NamedTempFile::new().unwrap();
    fs::write(&base, &manifests).unwrap();
    let edited = manifests.replace("PLANTED-override-1", "PLANTED-another-1");
    let report = clean_report("plan", plugin().args(["plan", "-f", "-", "--base"]).arg(base.path()), &edited);
    assert_eq!(totals(&report), [3, 1, 0]);
}

#[test]
fn no_format_shows_what_a_template_or_a_file_has_of_a_secret() {
    let lines = [
        "plain: {{ .login }}",
        r#"cut: {{ .login | replace "-" "%2D" | trunc 14 }}"#,
        "sum: {{ .proxy.key | sha256sum }}",
        "url: https://me:PLANTED-url-1@proxy",
        "api_token = PLANTED-inline-1",
    ];
    let manifests = planted("retail").replace(lines[0], &lines.join("\n              "));
    let base = tempfile::NamedTempFile::new().unwrap();
    fs::write(&base, &manifests).unwrap();
    let plan =
        clean_report("plan", plugin().args(["plan", "-f", "-", "--base"]).arg(base.path()), &rotated(&manifests));
    let shown =
        ["cut: (withheld)", "sum: (withheld, changed)", "https://me:(withheld)@proxy", "api_token = (withheld)"];
    assert_says(&plan["machines"].to_string(), &shown);
}

#[test]
fn no_finding_shows_a_secret() {
    let manifests = planted("retail");
    for (right, wrong) in MISTAKES {
        assert!(manifests.contains(right), "{right}");
        let report = clean_report(wrong, plugin().args(["validate", "-f", "-"]), &manifests.replace(right, wrong));
        assert_ne!(report["findings"], json!([]), "{wrong}");
    }
}

#[test]
fn no_snapshot_and_no_live_report_shows_a_secret() {
    const NAMESPACE: &str = "live-secrets";
    let (server, folder, manifests) = (server_with_shop(NAMESPACE), tempdir().unwrap(), planted(NAMESPACE));
    let rendered = generated(&manifests);
    // kubectl leaves a copy of each manifest in an annotation.
    server.admin().kubectl().args(["apply", "-f", "-"]).run_with(&manifests).exits(0);
    server.load(rendered);
    let user = reader(server);

    let snapshot = user.capi_check(&["snapshot", "-f", "-"]).run_with(&manifests).exits(0).stdout;
    assert_clean("the snapshot", &snapshot);
    assert_says(&snapshot, &["\"kind\":\"Secret\"", "last-applied-configuration", "squid", "withheld:sha256:"]);
    let saved = folder.path().join("state.json");
    fs::write(&saved, snapshot).unwrap();

    for manifests in [rotated(&manifests), manifests] {
        for args in [&["plan", "-f", "-"][..], &["validate", "-f", "-"], &["render", "-f", "-"], &["rollout"]] {
            let command = || user.capi_check(&[args, &["-n", NAMESPACE]].concat());
            let live = ["--live"].into_iter().filter(|_| ["validate", "render"].contains(&args[0]));
            let from_cluster = clean_report(args[0], command().args(live), &manifests);
            let from_snapshot = clean_report(args[0], command().arg("--state").arg(&saved), &manifests);
            // Findings may differ: a snapshot cannot tell whether an old password fits a new schema.
            for part in ["admitted", "clusters", "machines", "updates", "objects"] {
                assert_eq!(from_snapshot[part], from_cluster[part], "{part} of {args:?}");
            }
        }
    }
}

/// What the topology controller would make, with the secrets in it: rendered under other names, then renamed back.
fn generated(manifests: &str) -> Vec<Value> {
    let disguises = [
        ("format: password", "description: password"),
        ("passwd", "gecos"),
        ("--token ", "--ticket "),
        ("plante.d", "plante-d"),
    ];
    let disguised = disguises.iter().fold(manifests.to_owned(), |text, (real, mask)| text.replace(real, mask));
    let rendered = plugin().args(["render", "-f", "-"]).run_with(&disguised).exits(0).stdout;
    assert_says(&rendered, &["plain: PLANTED-control-plane-1"]);
    let mut objects = objects_in(&disguises.iter().fold(rendered, |text, (real, mask)| text.replace(mask, real)));
    // These fields have no other name to go by.
    let tokens = [
        ("/spec/template/spec/joinConfiguration/discovery/tlsBootstrapToken", "PLANTED-tls-1"),
        ("/spec/template/spec/joinConfiguration/discovery/bootstrapToken/token", "plante.djoin00000000001"),
        ("/spec/kubeadmConfigSpec/initConfiguration/bootstrapTokens/0/token", "plante.dinit00000000001"),
    ];
    for (pointer, token) in tokens {
        objects.iter_mut().filter_map(|object| object.pointer_mut(pointer)).for_each(|field| *field = token.into());
    }
    assert!(!json!(objects).to_string().contains("(withheld)"));
    objects
}
