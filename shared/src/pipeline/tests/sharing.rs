//! What is loaded serves any number of checks, and none changes it.

use serde_json::json;

use crate::testing::*;
use crate::{Inputs, Manifests, Options, plan, validate};

#[test]
fn a_report_does_not_depend_on_the_checks_before_it() {
    let running = plain().running();
    let mistyped = json!(running.set("Machine/", "spec.version", 1.into()).0).to_string();
    let too_large =
        json!(running.set("Machine/", "spec.size", 1234567.into()).0).to_string().replace("1234567", "1e999");
    for items in [mistyped, too_large] {
        let load = || Inputs {
            files: plain().manifests(),
            state: Manifests::read("state.json", format!(r#"{{"kind": "List", "items": {items}}}"#).into()),
            ..Inputs::at(NOW.parse().unwrap())
        };
        let (options, one, other) = (Options::default(), load(), load());
        let (planned, validated) = (plan(&one, &options).unwrap(), validate(&one, &options).unwrap());
        assert_eq!(validate(&other, &options).unwrap(), validated);
        assert_eq!(plan(&other, &options).unwrap(), planned);
        let faults = planned.findings.iter().filter(|finding| finding.code == "unreadable-document");
        assert_eq!(faults.count(), running.only("Machine/").0.len());
    }
}

#[test]
fn a_base_that_does_not_parse_is_no_empty_base() {
    let items = json!(plain().set("MachineDeployment/", "spec.size", 1234567.into()).0).to_string();
    let base = format!(r#"{{"kind": "List", "items": {}}}"#, items.replace("1234567", "1e999"));
    let base = Some(Manifests::read("base.json", base.into()));
    let inputs = Inputs { files: plain().manifests(), base, ..Inputs::at(NOW.parse().unwrap()) };
    assert!(complaints(&plan(&inputs, &Options::default()).unwrap()).contains(&"unreadable-document"));
}
