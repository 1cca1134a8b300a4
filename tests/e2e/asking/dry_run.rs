//! `--dry-run=server` with a real mutating and a real validating webhook.

use capi_check_tests::Grant;

use super::*;

const DRY_RUN: &[&str] = &["--dry-run=server"];

/// The Cluster `shop` in a namespace of its own, for which Acme's webhooks are called.
struct Shop {
    _acme: Acme,
    api: &'static ApiServer,
    namespace: &'static str,
    writer: User,
}

impl Shop {
    fn start(namespace: &'static str) -> Self {
        let (acme, api) = (Acme::start(), ApiServer::shared());
        install(api, &class(namespace), &cluster(namespace, "shop", json!({"size": "large", "disk": 40})), &[]);
        let webhook = |kind: &str, name: &str| {
            json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": namespace},
                "webhooks": [{"name": format!("{name}.acme.example.com"), "sideEffects": "None",
                    "admissionReviewVersions": ["v1"], "timeoutSeconds": 30,
                    "clientConfig": acme.client_config(&format!("{}/webhooks/{name}", acme.url("https"))),
                    "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
                    "rules": [{"apiGroups": ["infrastructure.cluster.x-k8s.io"], "apiVersions": ["*"],
                        "resources": ["*"], "operations": ["CREATE", "UPDATE"]}]}]})
        };
        api.load([
            webhook("MutatingWebhookConfiguration", "default"),
            webhook("ValidatingWebhookConfiguration", "validate"),
        ]);
        let writer = api.user(&[Grant::read_all(), Grant::new(&["create", "patch"], &["*"], &["*"])]);
        let shop = Self { _acme: acme, api, namespace, writer };
        let collection = api.path_of(&shop.template(json!({}))).replace("/extra", "?dryRun=All");
        wait_for("the webhooks to be called", || {
            let answer = |size: &str| api.send("POST", &collection, &shop.template(json!({"size": size})));
            (answer("sold-out").status == 400 && answer("large").body["spec"]["template"]["spec"]["disk"] == 40)
                .then_some(())
        });
        shop
    }

    fn with(&self, variables: Value) -> Value {
        cluster(self.namespace, "shop", variables)
    }

    fn template(&self, spec: Value) -> Value {
        json!({"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2", "kind": "AcmeMachineTemplate",
            "metadata": {"name": "extra", "namespace": self.namespace}, "spec": {"template": {"spec": spec}}})
    }

    #[track_caller]
    fn dry_run(&self, manifests: &[Value], status: i32) -> Value {
        plan(&self.writer, DRY_RUN, manifests).exits(status).json()
    }

    #[track_caller]
    fn assert_only_dry_runs(&self) {
        let mut writes = self.api.requests_of(&self.writer);
        writes.retain(|request| !request.is_read());
        assert!(writes.iter().any(|it| it.uri.contains("fieldManager=capi-topology")), "{writes:?}");
        assert!(writes.iter().all(|it| it.verb == "patch" && it.uri.contains("?dryRun=All&")), "{writes:?}");
    }
}

#[test]
fn webhooks_decide_on_what_a_class_generates_and_every_write_is_a_dry_run() {
    let shop = Shop::start("dry-run-generated");
    let spells_out_no_disk = [shop.with(json!({"size": "large"}))];
    assert_eq!(worker(&plan(&shop.writer, &[], &spells_out_no_disk).exits(0).json(), "shop"), "replace");
    assert_eq!(worker(&shop.dry_run(&spells_out_no_disk, 0), "shop"), "keep");

    // The template cannot change, but the controller's comparison is let through and its successor is admitted.
    assert_eq!(worker(&shop.dry_run(&[shop.with(json!({"size": "large", "disk": 80}))], 0), "shop"), "replace");

    let sold_out = shop.dry_run(&[shop.with(json!({"size": "sold-out"}))], 1);
    assert_finds(&sold_out, &["generated-object-refused", "Acme has none left", "after patch"]);
    assert_eq!(worker(&sold_out, "shop"), "held");

    // What is edited in place is sent once more, without the annotation.
    let moved = shop.dry_run(&[shop.with(json!({"size": "large", "disk": 40, "region": "south"}))], 1);
    assert_finds(&moved, &["generated-object-refused", "AcmeCluster", "its spec cannot change"]);

    let new = cluster(shop.namespace, "new", json!({"size": "sold-out"}));
    assert_finds(&shop.dry_run(std::slice::from_ref(&new), 1), &["generated-object-refused", "Acme has none left"]);
    assert_eq!(shop.api.get(&shop.api.path_of(&new)).status, 404);
    shop.assert_only_dry_runs();
}

#[test]
fn a_refused_manifest_is_an_error_unless_it_only_waits_for_the_change() {
    let shop = Shop::start("dry-run-manifests");
    let refused = shop.dry_run(&[shop.template(json!({"size": "sold-out"}))], 1);
    assert_finds(&refused, &["dry-run-refused", "Acme has none left", r#""path":"spec.template.spec.size""#]);
    assert_eq!(refused["admitted"], false);

    let user_of_secret = shop.template(json!({"credentialsSecret": "login"}));
    let secret = |name: &str| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "namespace": shop.namespace}});
    assert_finds(&shop.dry_run(&[user_of_secret.clone(), secret("other")], 1), &["dry-run-refused", "not found"]);
    let waiting = shop.dry_run(&[user_of_secret, secret("login")], 0);
    assert_finds(&waiting, &["dry-run-inconclusive", "the change's Secret login"]);

    let bystander =
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "app", "namespace": shop.namespace}});
    assert_finds(&shop.dry_run(&[bystander], 1), &["dry-run-refused", "spec.ports"]);

    let two_faults = shop.template(json!({"credentialsSecret": "login", "size": "sold-out"}));
    assert_finds(&shop.dry_run(&[two_faults, secret("login")], 1), &["dry-run-refused", "none left", "not found"]);

    let mut elsewhere = class("dry-run-unmade");
    elsewhere.push(cluster("dry-run-unmade", "new", json!({"size": "large"})));
    assert_finds(&shop.dry_run(&elsewhere, 1), &["dry-run-refused", "not found"]);
    elsewhere.push(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "dry-run-unmade"}}));
    assert_finds(&shop.dry_run(&elsewhere, 0), &["dry-run-inconclusive", "the change's Namespace dry-run-unmade"]);
    shop.assert_only_dry_runs();

    // Whoever may apply the Cluster need not have the right to write what its class generates.
    let tenant = shop.api.user(&[Grant::read_all(), Grant::new(&["patch"], &["cluster.x-k8s.io"], &["clusters"])]);
    let unchecked = plan(&tenant, DRY_RUN, &[shop.with(json!({"size": "sold-out"}))]).exits(1).json();
    assert_finds(&unchecked, &["dry-run-failed", "you lack the right to patch acmemachinetemplates"]);
    assert_eq!(worker(&unchecked, "shop"), "replace");
}
