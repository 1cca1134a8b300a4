//! Extensions at a URL that are slow, answer too much or redirect, and what gives consent to ask them.

use capi_check_tests::plugin;

use super::*;

/// Plans a new size for Clusters of these names, between manifests.
fn resize(names: &[&str], flags: &[&str], client_config: Value) -> Outcome {
    let dir = TempDir::new().unwrap();
    let side = |size: &str| {
        let clusters: Vec<_> = names.iter().map(|name| cluster("retail", name, json!({"size": size}))).collect();
        text(external_class("retail").iter().chain(&clusters).chain([&extension_config(client_config.clone())]))
    };
    fs::write(dir.path().join("base.yaml"), side("large")).unwrap();
    let mut command = plugin();
    command.args(["plan", "-f", "-", "-o", "json", "--base"]).arg(dir.path().join("base.yaml")).args(flags);
    // No test listens there, so a request that took the proxy would fail.
    command.env("HTTP_PROXY", "http://127.0.0.1:0").env_remove("NO_PROXY").run_with(&side("huge"))
}

#[test]
fn an_extension_that_misbehaves_affects_only_the_clusters_that_it_fails() {
    let acme = Acme::start();
    let report = resize(&["moved", "shop", "slow", "wordy"], &[&acme.flag("http")], json!({})).json();
    assert_eq!(worker(&report, "shop"), "replace");
    for (name, fault) in [("slow", "does not answer in time"), ("wordy", "answers too much"), ("moved", "redirects")] {
        assert_eq!(worker(&report, name), "unknown");
        assert_finds(&report, &[name, fault]);
    }
    assert!(acme.heard().iter().all(|it| !it["path"].as_str().unwrap().starts_with("/elsewhere")));
}

#[test]
fn no_file_gives_an_address_or_consent() {
    let acme = Acme::start();
    for flags in [&[][..], &["--call-extensions"]] {
        let report = resize(&["shop"], flags, acme.client_config(acme.url("https"))).json();
        assert_eq!(worker(&report, "shop"), "unknown");
    }
    assert_eq!(acme.heard(), [Value::Null; 0]);

    let refused = resize(&["shop"], &["--extension=acme=http://extension.invalid"], json!({})).exits(2);
    assert!(refused.stderr.contains("plain HTTP is for loopback only"), "{}", refused.stderr);
}
