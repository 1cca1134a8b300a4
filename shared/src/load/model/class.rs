//! A ClusterClass.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::{Cursor, HasName, Metadata, Named, Patch, TemplateRef, WorkerKind};
use crate::load::field_error::FieldError;

#[derive(Clone, Debug)]
pub(crate) struct Class {
    pub namespace: String,
    pub name: String,
    pub infrastructure: InfrastructureClass,
    pub control_plane: ControlPlaneClass,
    deployments: Named<WorkerClass>,
    pools: Named<WorkerClass>,
    /// The names in `spec.variables`.
    pub variable_names: Vec<String>,
    pub patches: Named<Patch>,
    pub kubernetes_versions: Vec<String>,
    /// The extension that generates upgrade plans.
    pub upgrade_extension: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct InfrastructureClass {
    pub template: TemplateRef,
    pub naming: Option<Naming>,
}

#[derive(Clone, Debug)]
pub(crate) struct ControlPlaneClass {
    pub template: TemplateRef,
    pub machine_infrastructure: Option<TemplateRef>,
    pub metadata: Metadata,
    pub naming: Option<Naming>,
    /// The entry as written, for the settings that pass through.
    pub raw: Value,
    pub path: FieldPath,
}

#[derive(Clone, Debug)]
pub(crate) struct WorkerClass {
    /// The `class` field.
    pub name: String,
    pub metadata: Metadata,
    pub bootstrap: TemplateRef,
    pub infrastructure: TemplateRef,
    pub naming: Option<Naming>,
    /// The entry as written, for the settings that pass through.
    pub raw: Value,
    pub path: FieldPath,
}

/// A Go template for the name of a generated object.
#[derive(Clone, Debug)]
pub(crate) struct Naming {
    pub template: String,
    pub path: FieldPath,
}

impl Class {
    pub fn read(class: &Value) -> Result<Self, FieldError> {
        let root = Cursor::root(class);
        let namespace = root.text("metadata.namespace")?;
        let spec = root.object("spec")?;
        let workers = |kind: WorkerKind| -> Result<Named<_>, FieldError> {
            let entries = spec.object("workers")?.named_items(kind.list_field())?;
            entries.into_iter().map(|entry| WorkerClass::read(entry, namespace)).collect()
        };
        let variables = spec.named_items("variables")?;
        Ok(Self {
            namespace: namespace.into(),
            name: root.text("metadata.name")?.into(),
            infrastructure: InfrastructureClass {
                template: TemplateRef::read(&spec.object("infrastructure")?, namespace)?,
                naming: Naming::read(&spec, "infrastructure.naming", "infrastructureNamingStrategy")?,
            },
            control_plane: ControlPlaneClass::read(spec.object("controlPlane")?, namespace)?,
            deployments: workers(WorkerKind::Deployment)?,
            pools: workers(WorkerKind::Pool)?,
            variable_names: variables.iter().map(|it| it.text("name").map(String::from)).collect::<Result<_, _>>()?,
            patches: spec.named_items("patches")?.into_iter().map(Patch::read).collect::<Result<_, _>>()?,
            kubernetes_versions: spec.texts("kubernetesVersions")?.into_iter().map(String::from).collect(),
            upgrade_extension: spec.filled_text("upgrade.external.generateUpgradePlanExtension")?.map(String::from),
        })
    }

    pub fn workers(&self, kind: WorkerKind) -> &Named<WorkerClass> {
        match kind {
            WorkerKind::Deployment => &self.deployments,
            WorkerKind::Pool => &self.pools,
        }
    }

    pub fn worker(&self, kind: WorkerKind, name: &str) -> Option<&WorkerClass> {
        self.workers(kind).first_named(name)
    }
}

impl ControlPlaneClass {
    fn read(entry: Cursor, namespace: &str) -> Result<Self, FieldError> {
        let machines = entry.object("machineInfrastructure")?;
        let has_machines = machines.has("templateRef") || machines.has("ref");
        Ok(Self {
            template: TemplateRef::read(&entry, namespace)?,
            machine_infrastructure: has_machines.then(|| TemplateRef::read(&machines, namespace)).transpose()?,
            metadata: Metadata::read(&entry, "metadata")?,
            naming: Naming::read(&entry, "naming", "namingStrategy")?,
            raw: entry.value.clone(),
            path: entry.path,
        })
    }
}

impl WorkerClass {
    fn read(entry: Cursor, namespace: &str) -> Result<Self, FieldError> {
        // v1beta1 keeps the metadata and both references one level down.
        let holder = if entry.has("template") { entry.object("template")? } else { entry.clone() };
        Ok(Self {
            name: entry.text("class")?.into(),
            metadata: Metadata::read(&holder, "metadata")?,
            bootstrap: TemplateRef::read(&holder.object("bootstrap")?, namespace)?,
            infrastructure: TemplateRef::read(&holder.object("infrastructure")?, namespace)?,
            naming: Naming::read(&entry, "naming", "namingStrategy")?,
            raw: entry.value.clone(),
            path: entry.path,
        })
    }
}

impl HasName for WorkerClass {
    fn name(&self) -> &str {
        &self.name
    }
}

impl HasName for Patch {
    fn name(&self) -> &str {
        &self.name
    }
}

impl Naming {
    /// Reads the `template` of whichever of the two fields is set.
    pub fn read(holder: &Cursor, v1beta2: &str, v1beta1: &str) -> Result<Option<Self>, FieldError> {
        let naming = holder.object(holder.either(v1beta2, v1beta1))?;
        let template = naming.optional_text("template")?;
        Ok(template.map(|template| Self { template: template.into(), path: naming.path.field("template") }))
    }
}
