//! From choices to a Cluster's manifest.

use std::cell::Cell;
use std::collections::BTreeMap;

use capi_check_go::template::outline::{Handling, Use};
use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::is_dns_label;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::choice::{BUILTIN, Choice, Dimension, Draft};
use super::values::{ENTRY, Variable, Want, versions_around};
use crate::base::json::Json;
use crate::base::labels::{AUTOSCALER_MAX_SIZE, AUTOSCALER_MIN_SIZE};
use crate::load::model::{WorkerClass, WorkerKind};
use crate::topology::blueprint::Blueprint;
use crate::topology::role::worker_key;

/// For a class that lists no versions.
pub(super) const VERSION: &str = "v1.33.0";
/// Generated names are made from a Cluster's and a worker's, and must fit a label.
const LONGEST_NAME: usize = 24;
const PODS: [&str; 2] = ["192.168.0.0/16", "fd00:1::/48"];
const SERVICES: [&str; 2] = ["10.128.0.0/12", "fd00:2::/108"];

/// Makes the Clusters of one class.
pub(super) struct Mould<'a> {
    pub blueprint: &'a Blueprint,
    pub variables: BTreeMap<&'a str, Variable<'a>>,
    /// All that has been spent on the class, in bytes handled.
    pub work: Cell<usize>,
}

/// The name of a class's generated Clusters, up to their number.
pub(crate) fn name_prefix(class: &str) -> String {
    if class.len() <= LONGEST_NAME && is_dns_label(class) {
        return format!("{class}-sample-");
    }
    let start: String = class.chars().take_while(char::is_ascii_alphanumeric).take(LONGEST_NAME / 2).collect();
    format!("{start}-{}-sample-", data_encoding::HEXLOWER.encode(&Sha256::digest(class)[..3]))
}

impl<'a> Mould<'a> {
    pub fn new(blueprint: &'a Blueprint) -> Self {
        let schemas = blueprint.entry.definitions.schemas();
        let variables = schemas.map(|(name, schema, is_required)| (name, Variable::new(schema, is_required)));
        Self { blueprint, variables: variables.collect(), work: Cell::new(0) }
    }

    /// The variables as a manifest has them, or the name of one for which we find no valid value.
    pub fn values<'d>(&'d self, draft: &'d Draft) -> Result<Map<String, Value>, &'d str> {
        let mut orders: BTreeMap<_, Vec<_>> = self.variables.keys().map(|name| (*name, Vec::new())).collect();
        for choice in draft.0.iter().filter(|choice| choice.variable() != BUILTIN) {
            let own = orders.get_mut(choice.variable()).ok_or(choice.variable())?;
            own.push((choice.below_variable(), choice.want.clone()));
        }
        let mut values = Map::new();
        for (name, orders) in orders {
            let value = self.variables[name].value(&orders, &self.work).ok_or(name)?;
            values.extend((!value.is_null()).then(|| (name.to_owned(), value)));
        }
        Ok(values)
    }

    /// In the API version that the class is written in.
    pub fn manifest(&self, draft: &Draft, values: Map<String, Value>) -> Value {
        let (class, object) = (self.blueprint.class(), &self.blueprint.object);
        let api_version = object.manifest().unwrap_or(object).api_version();
        let settings = self.settings(draft);
        let mut topology = json!({"version": settings.at("cluster.topology.version")});
        topology.set_at(if api_version.ends_with("v1beta1") { "class" } else { "classRef.name" }, json!(class.name));
        topology["controlPlane"] = settings["controlPlane"].clone();
        for kind in WorkerKind::ALL.into_iter().filter(|kind| !class.workers(*kind).is_empty()) {
            let entry = |(index, worker)| worker_entry(index, worker, settings[worker_key(kind)].clone());
            topology["workers"][kind.list_field()] = class.workers(kind).iter().enumerate().map(entry).collect();
        }
        let mut cluster = json!({"apiVersion": api_version, "kind": "Cluster", "spec": {"topology": topology}});
        cluster["metadata"] = settings.at("cluster.metadata").clone();
        cluster["metadata"]["name"] = format!("{}1", name_prefix(&class.name)).into();
        cluster["metadata"]["namespace"] = class.namespace.as_str().into();
        for (field, blocks) in settings.at("cluster.network").as_object().into_iter().flatten() {
            let is_blocks = blocks.is_array();
            cluster["spec"]["clusterNetwork"][field] =
                if is_blocks { json!({"cidrBlocks": blocks}) } else { json!(blocks) };
        }
        cluster.drop_nulls();
        if !values.is_empty() {
            let entries = values.into_iter().map(|(name, value)| json!({"name": name, "value": value}));
            cluster["spec"]["topology"]["variables"] = entries.collect();
        }
        cluster
    }

    /// What the Cluster says beside its variables, laid out as the builtins that show it.
    fn settings(&self, draft: &Draft) -> Value {
        let class = self.blueprint.class();
        let version = class.kubernetes_versions.last().map_or(VERSION, String::as_str);
        let network = json!({"pods": [PODS[0]], "services": [SERVICES[0]], "serviceDomain": "cluster.local"});
        let mut settings = json!({
            "cluster": {"topology": {"version": version}, "network": network},
            "machineDeployment": {"replicas": 1},
            "machinePool": {"replicas": 1},
        });
        if class.control_plane.machine_infrastructure.is_some() {
            settings["controlPlane"] = json!({"replicas": 3});
        }
        for choice in draft.settings().0 {
            let value = if let Want::Exactly(value) = &choice.want { Some(value.clone()) } else { None };
            // A Cluster has services of the families of its pods.
            if let Some(Value::Array(pods)) = value.as_ref() {
                let families = PODS.iter().zip(SERVICES).filter(|(block, _)| pods.contains(&json!(block)));
                settings["cluster"]["network"]["services"] = families.map(|(_, block)| block).collect();
            }
            choice.below_variable().put(&mut settings, value);
        }
        settings
    }

    /// What a Cluster can do about a builtin that a template reads.
    pub fn setting(&self, used: &Use, constants: Vec<Value>) -> Dimension {
        let names: Vec<&str> = used.path.iter().map(|key| key.name().unwrap_or(ENTRY)).collect();
        let own = || names.iter().fold(FieldPath::root(), |path, name| path.field(name));
        let (path, values): (FieldPath, Vec<Value>) = match names[1..] {
            [_, "version"] | ["cluster", "topology", "version"] => {
                let listed = &self.blueprint.class().kubernetes_versions;
                let near = used.constants.iter().flat_map(versions_around).filter(|it| it.starts_with("v1."));
                let versions: Vec<_> = if listed.is_empty() { near.collect() } else { listed.clone() };
                (FieldPath::of("builtin.cluster.topology.version"), versions.into_iter().map(Value::from).collect())
            }
            ["cluster", "network", ..] => {
                (FieldPath::of("builtin.cluster.network.pods"), vec![json!([PODS[1]]), json!(PODS)])
            }
            [owner, "replicas"] => {
                let counts = constants.iter().filter_map(Value::as_u64).chain([1, 3]);
                (own(), counts.filter(|count| owner != "controlPlane" || count % 2 == 1).map(Value::from).collect())
            }
            [_, "metadata", "labels" | "annotations", _] => {
                (own(), constants.into_iter().filter(Value::is_string).chain([ENTRY.into()]).collect())
            }
            [_, "metadata", "labels" | "annotations"] => (own().field(ENTRY), vec![ENTRY.into()]),
            _ => (own(), Vec::new()),
        };
        let choice = |value| Choice { path: path.clone(), want: Want::Exactly(value), is_shown: true };
        let mut choices: Vec<_> = values.into_iter().map(choice).collect();
        if names.get(2) == Some(&"network") {
            choices.push(Choice { path: path.parent(), want: Want::Absent, is_shown: true });
        }
        // One name is as good as another to a template that only prints it.
        let is_printed = used.handling == Handling::Plain && used.constants.is_empty();
        let is_complete = is_printed && matches!(names[1..], ["cluster", "name" | "namespace"]);
        Dimension { path, choices, is_complete, zero: None }
    }
}

fn worker_entry(index: usize, worker: &WorkerClass, mut entry: Value) -> Value {
    let is_fit = worker.name.len() <= LONGEST_NAME && is_dns_label(&worker.name);
    entry["name"] = if is_fit { worker.name.clone() } else { format!("sample-{index}") }.into();
    entry["class"] = worker.name.as_str().into();
    if [AUTOSCALER_MIN_SIZE, AUTOSCALER_MAX_SIZE].iter().any(|key| worker.metadata.annotations.contains_key(*key)) {
        entry.take_at("replicas");
    }
    entry
}
