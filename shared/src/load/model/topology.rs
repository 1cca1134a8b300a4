//! The `spec.topology` of a Cluster.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::{Class, Cursor, HasName, Metadata, Named, WorkerKind};
use crate::base::json::Json;
use crate::base::labels::HOLD_UPGRADE;
use crate::load::field_error::FieldError;

#[derive(Clone, Debug)]
pub(crate) struct Topology {
    /// The Cluster's own, unless it names another.
    pub class_namespace: String,
    pub class_name: String,
    /// Where the class is named.
    pub class_path: FieldPath,
    pub version: String,
    pub control_plane: ControlPlane,
    deployments: Named<Worker>,
    pools: Named<Worker>,
    pub variables: Named<Variable>,
    /// Of the deployments and of the pools.
    first_holders: [Option<usize>; 2],
}

#[derive(Clone, Debug)]
pub(crate) struct ControlPlane {
    pub replicas: Option<i64>,
    pub metadata: Metadata,
    pub overrides: Named<Variable>,
    /// The entry as written, for the settings that pass through. Null when there is none.
    pub raw: Value,
    pub path: FieldPath,
}

#[derive(Clone, Debug)]
pub(crate) struct Worker {
    pub name: String,
    pub class: String,
    pub replicas: Option<i64>,
    pub metadata: Metadata,
    pub overrides: Named<Variable>,
    /// The entry as written, for the settings that pass through.
    pub raw: Value,
    pub path: FieldPath,
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: String,
    /// The patch whose definition the value is for. Empty means every definition.
    pub definition_from: String,
    pub value: Value,
    pub path: FieldPath,
}

impl Topology {
    /// `None` for a Cluster that has no topology.
    pub fn read(cluster: &Value) -> Result<Option<Self>, FieldError> {
        let topology = Cursor::root(cluster).object("spec.topology")?;
        if topology.value.is_null() {
            return Ok(None);
        }
        let workers = |kind: WorkerKind| -> Result<Named<_>, FieldError> {
            topology.object("workers")?.named_items(kind.list_field())?.into_iter().map(Worker::read).collect()
        };
        let class_field = topology.either("classRef.name", "class");
        let class_namespace = topology.filled_text(topology.either("classRef.namespace", "classNamespace"))?;
        let mut read = Self {
            class_namespace: class_namespace.unwrap_or(cluster.str_at("metadata.namespace")).into(),
            class_name: topology.text(class_field)?.into(),
            class_path: topology.path.fields(class_field),
            version: topology.text("version")?.into(),
            control_plane: ControlPlane::read(topology.object("controlPlane")?)?,
            deployments: workers(WorkerKind::Deployment)?,
            pools: workers(WorkerKind::Pool)?,
            variables: Variable::read_list(&topology, "variables")?,
            first_holders: [None; 2],
        };
        let holds = |worker: &Worker| worker.metadata.annotations.contains_key(HOLD_UPGRADE);
        read.first_holders = [&read.deployments, &read.pools].map(|workers| workers.iter().position(holds));
        Ok(Some(read))
    }

    /// The namespace and name of a Cluster's class, without reading the rest.
    pub fn class_key(cluster: &Value) -> Option<(&str, &str)> {
        let topology = cluster.at("spec.topology");
        let first_set =
            |fields: [&str; 2]| fields.map(|field| topology.str_at(field)).into_iter().find(|it| !it.is_empty());
        let namespace = first_set(["classRef.namespace", "classNamespace"]);
        Some((namespace.unwrap_or(cluster.str_at("metadata.namespace")), first_set(["classRef.name", "class"])?))
    }

    pub fn is_of(&self, class: &Class) -> bool {
        self.class_namespace == class.namespace && self.class_name == class.name
    }

    /// The position of the first worker that holds the upgrade of those from it on.
    pub fn first_holder(&self, kind: WorkerKind) -> Option<usize> {
        match kind {
            WorkerKind::Deployment => self.first_holders[0],
            WorkerKind::Pool => self.first_holders[1],
        }
    }

    pub fn workers(&self, kind: WorkerKind) -> &Named<Worker> {
        match kind {
            WorkerKind::Deployment => &self.deployments,
            WorkerKind::Pool => &self.pools,
        }
    }
}

impl ControlPlane {
    fn read(entry: Cursor) -> Result<Self, FieldError> {
        Ok(Self {
            replicas: entry.integer("replicas")?,
            metadata: Metadata::read(&entry, "metadata")?,
            overrides: Variable::read_list(&entry, "variables.overrides")?,
            raw: entry.value.clone(),
            path: entry.path,
        })
    }
}

impl Worker {
    fn read(entry: Cursor) -> Result<Self, FieldError> {
        Ok(Self {
            name: entry.text("name")?.into(),
            class: entry.text("class")?.into(),
            replicas: entry.integer("replicas")?,
            metadata: Metadata::read(&entry, "metadata")?,
            overrides: Variable::read_list(&entry, "variables.overrides")?,
            raw: entry.value.clone(),
            path: entry.path,
        })
    }
}

impl HasName for Worker {
    fn name(&self) -> &str {
        &self.name
    }
}

impl HasName for Variable {
    fn name(&self) -> &str {
        &self.name
    }
}

impl Variable {
    fn read_list(holder: &Cursor, dotted: &str) -> Result<Named<Self>, FieldError> {
        let read = |entry: Cursor| {
            Ok(Self {
                name: entry.text("name")?.into(),
                definition_from: entry.text("definitionFrom")?.into(),
                value: entry.value["value"].clone(),
                path: entry.path,
            })
        };
        holder.named_items(dotted)?.into_iter().map(read).collect()
    }
}
