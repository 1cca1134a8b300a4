//! Cluster.

mod topology;
mod update;
mod upgrade;

use capi_check_go::parse_cidr;
use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::defaults::Mutation;
use super::validation::{Checked, Validation};
use crate::admit::variables::{Definitions, check_definition_from};
use crate::base::json::Json;
use crate::base::kinds::CLUSTER;
use crate::base::release::Behaviour;
use crate::load::field_error::FieldError;
use crate::load::model::{Cursor, Topology};
use crate::report::Advice;
use crate::report::codes::admission::{IMMUTABLE_FIELD, INVALID_CIDR, MISSING_FIELD};
use crate::report::codes::variables::OLD_VALUE_UNSEEN;

const VERSION: &str = "spec.topology.version";
const VARIABLES: &str = "spec.topology.variables";
const REFERENCES: [&str; 2] = ["infrastructureRef", "controlPlaneRef"];

pub(super) fn mutate(mutation: &mut Mutation) {
    mutation.prefix_version(VERSION);
    if !mutation.is_v1beta2() {
        REFERENCES.iter().for_each(|field| mutation.fill_namespace(&format!("spec.{field}")));
    }
    if mutation.has(Behaviour::DefaultsRemediationNamespace) {
        for holder in ["controlPlane", "workers.machineDeployments.*"] {
            mutation.fill_namespace(&format!("spec.topology.{holder}.machineHealthCheck.remediationTemplate"));
        }
    }
    // Defaults would overwrite variables of the wrong type, which validation is yet to report.
    if !matches!(Topology::read(mutation.object), Ok(Some(_))) {
        return;
    }
    let context = mutation.context;
    let entry = context.class_of(mutation.object).and_then(|class| context.class(&class).ok());
    let issues = match entry.filter(|entry| entry.unreconciled.is_none()) {
        Some(entry) => {
            let mut issues = entry.definitions.admit(mutation.object, mutation.old);
            // Beside other stored Clusters, one that is not stored is new.
            if context.state.of_kind(CLUSTER).is_empty() {
                issues.extend(unseen_old_values(&entry.definitions, mutation.object));
            }
            issues
        }
        None => check_definition_from(mutation.object, mutation.release),
    };
    mutation.issues.extend(issues);
}

fn unseen_old_values(definitions: &Definitions, cluster: &Value) -> Vec<FieldError> {
    let names = cluster.items_at(VARIABLES).iter().map(|variable| variable.str_at("name"));
    let note = |name| {
        let message = format!("the Cluster was checked as new, so the rule with oldSelf on {name:?} did not run");
        FieldError::new(&OLD_VALUE_UNSEEN, FieldPath::of(VARIABLES).key(name), message).help(Advice::SupplyPast)
    };
    names.filter(|name| definitions.reads_old_value(name)).map(note).collect()
}

pub(super) fn validate(validation: &mut Validation) -> Checked {
    let spec = validation.at("spec")?;
    validation.check_name_is_label_value();
    check_references(validation, &spec)?;
    for field in ["clusterNetwork.pods.cidrBlocks", "clusterNetwork.services.cidrBlocks"] {
        for (index, block) in spec.texts(field)?.into_iter().enumerate().filter(|(_, it)| parse_cidr(it).is_none()) {
            let issue = FieldError::new(
                &INVALID_CIDR,
                spec.path.fields(field).index(index),
                format!("{block:?} is not a network"),
            );
            validation.push(issue.help("write an address and a prefix length, as in 192.168.0.0/16"));
        }
    }
    match Topology::read(validation.object)? {
        Some(topology) => topology::check(validation, &topology)?,
        None if validation.old.is_some_and(|old| old.has("spec.topology")) => {
            let issue = spec.issue(&IMMUTABLE_FIELD, "topology", "a Cluster cannot give up its topology");
            validation.push(issue.help("put spec.topology back"));
        }
        None => {}
    }
    Ok(())
}

fn check_references(validation: &mut Validation, spec: &Cursor) -> Checked {
    for field in REFERENCES {
        validation.check_same_namespace(spec, field)?;
        let is_removed = !spec.has(field) && validation.old.is_some_and(|old| old["spec"].has(field));
        if is_removed && validation.has(Behaviour::ClusterRefsCannotBeRemoved) {
            let issue = spec.issue(&IMMUTABLE_FIELD, field, "this cannot be removed once it is set");
            validation.push(issue.help("put the reference back"));
        }
    }
    let is_bare = !spec.has("topology") && !REFERENCES.iter().any(|field| spec.has(field));
    if is_bare && validation.has(Behaviour::ClusterNeedsTopologyOrRef) {
        let issue = spec.issue(&MISSING_FIELD, "", "the Cluster has neither a topology nor a reference");
        validation.push(issue.help("add topology, infrastructureRef or controlPlaneRef"));
    }
    Ok(())
}
