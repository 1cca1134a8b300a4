//! The Secrets that new Machines need are looked for, as far as the user may.

use capi_check_tests::Run;
use tempfile::tempdir;

use super::*;

const NAMESPACE: &str = "live-readiness";

#[test]
fn a_secret_or_key_is_absent_only_for_a_user_who_may_look() {
    let server = server_with_shop(NAMESPACE);
    let metadata = json!({"name": "mirror", "namespace": NAMESPACE});
    server.load([json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"login": "x"}})]);
    let (user, without_secrets) = (reader(server), server.user(&[Grant::read(&GROUPS, &["*"])]));
    let folder = tempdir().unwrap();
    let saved = folder.path().join("state.json");

    for (reference, fault) in [
        ("{name: mirror, key: login}", None),
        ("{name: mirror, key: token}", Some("Secret mirror has no key token")),
        ("{name: mirrors, key: login}", Some("Secret mirrors does not exist")),
    ] {
        let files = fixture("live/manifests.yaml", NAMESPACE).replace("{name: registry, key: login}", reference);
        let plan = |user: &User| user.capi_check(&["plan", "-f", "-", "-o", "json"]);
        let report = plan(&user).run_with(&files).exits(i32::from(fault.is_some())).json();
        assert_says(&messages(&report, "bootstrap-secret-missing").join("\n"), fault.as_slice());
        assert_eq!(report["summary"]["held"], usize::from(fault.is_some()), "{report}");

        user.capi_check(&["snapshot", "-f", "-"]).arg(&saved).run_with(&files).exits(0);
        let later = plan(&user).arg("--state").arg(&saved).run_with(&files).json();
        assert_eq!(later["findings"], report["findings"]);

        let unseen = plan(&without_secrets).run_with(&files).exits(0).json();
        assert_eq!(messages(&unseen, "bootstrap-secret-missing"), [""; 0]);
    }
}
