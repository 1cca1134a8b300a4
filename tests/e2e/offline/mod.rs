//! The plugin on files alone.

#[cfg(unix)]
mod base_ref;
#[cfg(unix)]
mod ci;
mod compact;
mod deleting;
mod examples;
mod gates;
mod limits;
mod migrating;
#[cfg(unix)]
mod ocm;
#[cfg(unix)]
mod outputs;
#[cfg(unix)]
mod rendering;
mod saving;

use std::fs;
use std::path::Path;

use capi_check_tests::{Outcome, Run, plugin, repository};

const PLAN: [&str; 5] = ["plan", "--base", "examples/fleet", "-f", "examples/change"];

fn example(path: &str) -> String {
    fs::read_to_string(repository().join("examples").join(path)).unwrap()
}

/// Plans the example's change, with more arguments.
fn plan(more: &[&str]) -> Outcome {
    plugin().args(PLAN).args(more).run()
}

/// Every file of the example fleet, by its path in `examples/fleet`.
fn fleet() -> Vec<(String, String)> {
    let clusters = ["checkout", "ledger", "search", "shop", "warehouse"].map(|name| format!("clusters/{name}.yaml"));
    let paths = ["class.yaml".into(), "templates.yaml".into()].into_iter().chain(clusters);
    paths.map(|path| (path.clone(), example(&format!("fleet/{path}")))).collect()
}

fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}
