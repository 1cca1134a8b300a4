//! SARIF names files as code scanning finds them.

use capi_check_tests::{Run, plugin};
use serde_json::Value;

use super::{Site, write};

fn results(site: &Site, folder: &str, path: &str) -> Vec<Value> {
    let arguments = ["plan", "-f", path, "--base-ref=HEAD", "--prune", "--fail-on=replace", "-o", "sarif"];
    let sarif = plugin().current_dir(site.at(folder)).args(arguments).run().exits(1).json();
    sarif["runs"][0]["results"].as_array().unwrap().clone()
}

fn uri(result: &Value) -> &str {
    result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap()
}

#[test]
fn paths_and_fingerprints_depend_on_neither_the_working_folder_nor_the_line() {
    let site = Site::new();
    site.edit_class();
    let identities = |results: Vec<Value>| -> Vec<_> {
        results.iter().map(|result| (uri(result).to_owned(), result["partialFingerprints"].clone())).collect()
    };
    let expected = identities(results(&site, "origin", "fleet"));
    assert_eq!(expected[0].0, "fleet/class.yaml");
    assert!(expected[0].1["primaryLocationLineHash"].is_string());

    write(&site.at("origin/fleet/class.yaml"), format!("# Moved down.\n{}", site.read("origin/fleet/class.yaml")));
    assert_eq!(identities(results(&site, "origin/fleet/clusters", "..")), expected);
    assert_eq!(identities(results(&site, ".", site.at("origin/fleet").to_str().unwrap())), expected);
}

#[test]
fn a_pruned_cluster_is_shown_at_a_file_that_exists() {
    let site = Site::new();
    site.git("origin", "rm -q fleet/clusters/shop.yaml");
    let results = results(&site, "origin", "fleet");
    for result in &results {
        assert!(site.at("origin").join(uri(result)).is_file(), "{result}");
    }
    assert!(results[0]["message"]["text"].as_str().unwrap().contains("At HEAD:fleet/clusters/shop.yaml:"));
}
