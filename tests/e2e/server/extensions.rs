//! When the server asks its cluster's runtime extensions.

use capi_check_tests::{ApiServer, Grant, User, cluster_api_crds};
use serde_json::{Value, json};

use super::{Ask, Server};
use crate::asking::{Acme, assert_finds, cluster, extension_config, external_class, install, text, worker};

#[test]
fn it_asks_only_if_told_to_about_its_own_clusters_and_for_those_who_may_update_them() {
    let (acme, api) = (Acme::start(), ApiServer::start());
    api.load(cluster_api_crds("v1beta2"));
    let sized = |name: &str, size: &str| cluster("retail", name, json!({"size": size}));
    install(&api, &external_class("retail"), &sized("shop", "large"), &[&acme.flag("http")]);
    let config = extension_config(acme.client_config(acme.url("mutual")));
    api.load([config.clone()]);

    let with = |flag: &str, file: &str| format!("--extension-client-{flag}={}", acme.file(file).display());
    let silent = Server::start_live(&api.admin(), &[]);
    let asking =
        Server::start_live(&api.admin(), &["--call-extensions", &with("cert", "tls.crt"), &with("key", "tls.key")]);
    let update = Grant::new(&["update"], &["cluster.x-k8s.io"], &["clusters"]).in_namespace("retail");
    let (owner, reader) = (api.user(&[Grant::read_all(), update]), api.user(&[Grant::read_all()]));
    let plan = |server: &Server, user: &User, change: &Value| {
        server.post_yaml("/v1/plan", text([change])).bearer_auth(&user.token).ok()
    };

    let (change, before) = (sized("shop", "LARGE"), acme.heard().len());
    assert_eq!(worker(&plan(&silent, &owner, &change), "shop"), "unknown");
    let forbidden = plan(&asking, &reader, &change);
    assert_eq!(worker(&forbidden, "shop"), "unknown");
    assert_finds(&forbidden, &["callers who may update the Cluster"]);
    let side = |size| {
        let content = text(external_class("retail").iter().chain([&config, &sized("shop", size)]));
        json!([{"name": "fleet.yaml", "content": content}])
    };
    let brought = json!({"base": side("large"), "files": side("LARGE")});
    assert_eq!(worker(&asking.post("/v1/plan").json(&brought).bearer_auth(&owner.token).ok(), "shop"), "unknown");
    assert_eq!(acme.heard().len(), before);

    assert_finds(&plan(&asking, &owner, &sized("new", "large")), &["only about Clusters that exist"]);
    assert_eq!(worker(&plan(&asking, &owner, &change), "shop"), "keep");
    assert!(acme.heard().iter().all(|it| it["cluster"] != "new" && it["authorization"].is_null()));
}
