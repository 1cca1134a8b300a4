//! What a Cluster depends on beside its own objects is read too, so that only a real edit makes Machines unknown.

use capi_check_tests::Run;

use super::*;

const NAMESPACE: &str = "live-accounting";

const SURROUNDINGS: &str = "
apiVersion: v1
kind: Secret
metadata: {name: shop-ca, namespace: live-accounting}
stringData: {tls.crt: first-certificate}
---
apiVersion: v1
kind: Secret
metadata: {name: unrelated, namespace: live-accounting}
stringData: {greeting: first-greeting}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: acme, namespace: live-accounting, labels: {cluster.x-k8s.io/provider: infrastructure-acme}}
spec:
  selector: {matchLabels: {app: acme}}
  template:
    metadata: {labels: {app: acme}}
    spec:
      containers:
      - name: manager
        image: example.com/acme:first-image
        env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
      volumes: [{name: certificate, secret: {secretName: serving}}]
";

#[test]
fn a_providers_controller_and_a_clusters_secret_are_compared_with_what_is_stored() {
    let server = server_with_shop(NAMESPACE);
    server.load(objects_in(SURROUNDINGS));
    let user = reader(server);
    let plan = |files: &str| user.capi_check(&["plan", "-f", "-", "-o", "json"]).run_with(files).exits(0).json();

    // The worker is outdated already.
    let unedited = plan(SURROUNDINGS);
    assert_eq!(totals(&unedited), [1, 1, 0], "{unedited}");
    assert_eq!(messages(&unedited, "harmless-change"), [""; 0]);
    assert_eq!(totals(&plan(&SURROUNDINGS.replace("first-greeting", "second"))), [1, 1, 0]);
    for edited in ["first-certificate", "first-image"] {
        assert_eq!(totals(&plan(&SURROUNDINGS.replace(edited, "second"))), [0, 1, 1], "{edited}");
    }
    assert!(!server.requests_of(&user).iter().any(|request| request.uri.contains("/secrets/unrelated")));
}
