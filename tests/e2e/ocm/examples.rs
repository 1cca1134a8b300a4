//! examples/ocm, on files alone.

use capi_check_tests::{Outcome, plugin};

use super::*;

pub const COMMANDS: [(&str, i32, &str); 6] = [
    ("check -f klusterlet.yaml --state state.yaml", 1, "open-cluster-management-shop/klusterlet-agent"),
    ("check -f hub.yaml --state hub-state.yaml", 0, "retail/shop"),
    ("apply -f agent --owner klusterlet.yaml --state state.yaml", 0, "pool: infra"),
    (
        "cleanup -f agent --state agent",
        0,
        "DELETE /apis/apps/v1/namespaces/open-cluster-management-agent/deployments/exporter",
    ),
    (
        "kubeconfig --secret open-cluster-management-agent/bootstrap-hub-kubeconfig --state state.yaml",
        0,
        "https://hub.example:6443",
    ),
    ("sync-secret retail/shop-kubeconfig shop/copy --state hub-state.yaml", 0, "create Secret shop/copy"),
];

pub fn run(command: &str, more: &[&str]) -> Outcome {
    plugin().current_dir(repository().join("examples/ocm")).arg("ocm").args(command.split(' ')).args(more).run()
}

#[test]
fn every_command_speaks_every_format_and_shows_no_secret() {
    for (command, status, expected) in COMMANDS {
        for format in ["text", "markdown", "html", "junit", "json", "yaml", "sarif"] {
            let shown = run(command, &["-v", "-o", format]).exits(status).stdout;
            let says = if ["text", "markdown", "junit"].contains(&format) { expected } else { "capi-check" };
            assert!(shown.contains(says) && !shown.contains("not-a-real"), "{command} -o {format}: {shown}");
        }
    }
}

#[test]
fn an_inventory_of_format_1_opens() {
    let inventory = repository().join("tests/fixtures/ocm/inventory-v1.json");
    let opened = capi_check::ocm::Inventory::parse(&fs::read_to_string(&inventory).unwrap()).unwrap();
    assert_eq!((opened.related_resources.len(), opened.generations[0].last_generation), (3, 4));
    let report =
        run("cleanup -f agent --state agent -o json --inventory", &[inventory.to_str().unwrap()]).exits(0).json();
    assert_eq!(column(&report, "inventory", "resource"), ["namespaces"]);
}

#[test]
fn write_is_refused_on_a_state() {
    assert!(run("apply -f agent --state state.yaml --write", &[]).exits(2).stderr.contains("--write"));
}
