//! The ways to an extension from outside its cluster, and its answers in a snapshot.

use capi_check_tests::{Grant, cluster_api_crds, plugin};

use super::*;

const CALL: &[&str] = &["--call-extensions"];
const LICENCE: &str = "PLANTED-licence-1";

/// They share an API server, whose one ExtensionConfig each of them rewrites.
#[test]
fn an_extension_is_reached_by_each_route() {
    let acme = Acme::start();
    let api = api_server_with_tunnel(&acme);
    api.load(cluster_api_crds("v1beta2"));
    install(&api, &external_class("retail"), &shop("large"), &[&acme.flag("http")]);

    through_the_api_server(&api, &acme);
    with_its_own_manifests(&api);
    at_a_url(&api, &acme);
    from_a_snapshot(&api, &acme);
    assert!(acme.heard().iter().all(|request| request["authorization"].is_null()));
}

fn shop(size: &str) -> Value {
    cluster("retail", "shop", json!({"size": size}))
}

/// Endpoints cannot be on loopback, so the server's traffic to its cluster takes a tunnel, as with Konnectivity.
fn api_server_with_tunnel(acme: &Acme) -> ApiServer {
    let connection = json!({"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": acme.file("tunnel")}}});
    let egress = json!({"apiVersion": "apiserver.k8s.io/v1beta1", "kind": "EgressSelectorConfiguration",
        "egressSelections": [{"name": "cluster", "connection": connection}]});
    fs::write(acme.file("egress.json"), egress.to_string()).unwrap();
    ApiServer::start_with(&[&format!("--egress-selector-config-file={}", acme.file("egress.json").display())])
}

fn through_the_api_server(api: &ApiServer, acme: &Acme) {
    // The proxy takes only the address of a Pod. This one is reserved for documentation, and never dialled.
    let (metadata, ip) = (json!({"name": "acme", "namespace": "extensions"}), "192.0.2.10");
    let address = json!({"ip": ip, "targetRef": {"kind": "Pod", "name": "acme", "namespace": "extensions"}});
    let mut config = acme.client_config("");
    config =
        json!({"service": {"name": "acme", "namespace": "extensions", "path": "/v2"}, "caBundle": config["caBundle"]});
    api.load([
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "status": {"podIP": ip, "podIPs": [{"ip": ip}]},
            "spec": {"containers": [{"name": "acme", "image": "acme"}]}}),
        json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"ports": [{"port": 443}]}}),
        json!({"apiVersion": "v1", "kind": "Endpoints", "metadata": metadata,
            "subsets": [{"addresses": [address], "ports": [{"port": 9443}]}]}),
        extension_config(config),
    ]);
    let proxy = Grant::new(&["create"], &[""], &["services/proxy"]).in_namespace("extensions");
    let (user, reader) = (api.user(&[Grant::read_all(), proxy]), api.user(&[Grant::read_all()]));

    let before = acme.heard().len();
    assert_eq!(worker(&plan(&user, &[], &[shop("LARGE")]).json(), "shop"), "unknown");
    let forbidden = plan(&reader, CALL, &[shop("LARGE")]).json();
    assert_eq!(worker(&forbidden, "shop"), "unknown");
    assert_finds(&forbidden, &["services/proxy in namespace extensions"]);
    assert_eq!(acme.heard().len(), before);

    assert_eq!(worker(&plan(&user, CALL, &[shop("LARGE")]).exits(0).json(), "shop"), "keep");
    assert_eq!(worker(&plan(&user, CALL, &[shop("huge")]).exits(0).json(), "shop"), "replace");
    let proxied = "/api/v1/namespaces/extensions/services/https:acme:443/proxy/v2/hooks.runtime.cluster.x-k8s.io/";
    let requests = api.requests_of(&user);
    assert!(requests.iter().all(|it| it.is_read() || it.uri.starts_with(proxied)), "{requests:?}");

    // As behind a port-forward: the stored caBundle is checked, under the name of the Service.
    assert_eq!(worker(&plan(&reader, &[&acme.flag("https")], &[shop("LARGE")]).json(), "shop"), "keep");
}

/// Its ExtensionConfig still names the Service.
fn with_its_own_manifests(api: &ApiServer) {
    let manifests = |image: &str, mode: &str| {
        let (metadata, labels) = (json!({"name": "acme", "namespace": "extensions"}), json!({"app": "acme"}));
        let container = json!({"name": "acme", "image": image, "envFrom": [{"configMapRef": {"name": "acme"}}]});
        let pods = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}});
        [
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata,
                "spec": {"selector": {"matchLabels": labels}, "template": pods}}),
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"mode": mode}}),
            json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"ports": [{"port": 443}]}}),
        ]
    };
    api.admin().kubectl().args(["apply", "-f", "-"]).run_with(&text(&manifests("acme:1", "a"))).exits(0);
    let verdict = |user: &User, files: &[Value]| worker(&plan(user, &["-A"], files).json(), "shop");
    let reader = api.user(&[Grant::read_all()]);
    let changes = [manifests("acme:1", "a"), manifests("acme:2", "a"), manifests("acme:1", "b")];
    assert_eq!(changes.each_ref().map(|files| verdict(&reader, files)), ["keep", "unknown", "unknown"]);

    let groups =
        ["", "bootstrap.", "controlplane.", "infrastructure.", "runtime."].map(|it| format!("{it}cluster.x-k8s.io"));
    let tenant = api.user(&[Grant::new(&["list"], &groups.each_ref().map(String::as_str), &["*"])]);
    assert_eq!(verdict(&tenant, &changes[1][..1]), "unknown");
}

fn at_a_url(api: &ApiServer, acme: &Acme) {
    let user = api.user(&[Grant::read_all()]);
    let verdict = |config: Value, flags: &[&str]| {
        api.load([extension_config(config)]);
        worker(&plan(&user, flags, &[shop("LARGE")]).json(), "shop")
    };
    assert_eq!(verdict(acme.client_config(acme.url("https")), CALL), "keep");
    assert_eq!(verdict(acme.client_config(acme.url("http")), CALL), "unknown");

    let other_authority = data_encoding::BASE64.encode(&fs::read(api.ca_file()).unwrap());
    let distrusting = json!({"url": acme.url("https"), "caBundle": other_authority});
    assert_eq!(verdict(distrusting.clone(), CALL), "unknown");
    let with = |flag: &str, file: &str| format!("--extension-{flag}={}", acme.file(file).display());
    assert_eq!(verdict(distrusting, &[&acme.flag("https"), &with("ca", "tls.crt")]), "keep");

    let mutual = acme.client_config(acme.url("mutual"));
    assert_eq!(verdict(mutual.clone(), CALL), "unknown");
    assert_eq!(verdict(mutual, &[CALL[0], &with("client-cert", "tls.crt"), &with("client-key", "tls.key")]), "keep");
}

fn from_a_snapshot(api: &ApiServer, acme: &Acme) {
    api.load([extension_config(acme.client_config(acme.url("https")))]);
    let (user, saved) = (api.user(&[Grant::read_all()]), acme.file("state.json"));
    let save = |change: &Value| {
        user.capi_check(&["snapshot", "-A", "-f", "-", CALL[0]]).arg(&saved).run_with(&text([change])).exits(0);
    };
    let replay = |change: &Value| {
        let before = acme.heard().len();
        let outcome = plugin().args(["plan", "-f", "-", "-o", "json", "--state"]).arg(&saved).run_with(&text([change]));
        assert_eq!(acme.heard().len(), before);
        worker(&outcome.json(), "shop")
    };
    save(&shop("LARGE"));
    assert_eq!([shop("LARGE"), shop("Large")].each_ref().map(replay), ["keep", "unknown"]);

    save(&shop("HUGE"));
    assert!(fs::read_to_string(&saved).unwrap().contains(r#"/size","value":"huge""#), "no secret was in the request");

    let licensed = cluster("retail", "shop", json!({"size": "large", "licence": LICENCE}));
    save(&licensed);
    assert_eq!(replay(&licensed), "replace");
    let text = fs::read_to_string(&saved).unwrap();
    let activation = text.split(r#"/activation","value":""#).nth(1).expect("the patch is saved");
    assert!(activation.starts_with("withheld:") && !text.contains(LICENCE), "{activation}");
}
