//! The patches of a ClusterClass.

use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::closest;
use serde_json::Value;

use super::{Cursor, TemplateRef, WorkerKind};
use crate::load::ask::Hook;
use crate::load::field_error::FieldError;
use crate::report::codes::admission::INVALID_PATCH_OPERATION;

#[derive(Clone, Debug)]
pub(crate) struct Patch {
    pub name: String,
    pub enabled_if: Option<String>,
    pub definitions: Vec<Definition>,
    pub external: Option<External>,
    pub path: FieldPath,
}

/// The runtime extensions that an external patch calls.
#[derive(Clone, Debug)]
pub(crate) struct External {
    pub generate: Option<String>,
    pub validate: Option<String>,
    pub discover: Option<String>,
    pub settings: Value,
}

#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub selector: Selector,
    pub json_patches: Vec<Operation>,
    pub path: FieldPath,
}

#[derive(Clone, Debug)]
pub(crate) struct Selector {
    pub api_version: String,
    pub kind: String,
    pub infrastructure_cluster: bool,
    pub control_plane: bool,
    deployment_classes: Vec<String>,
    pool_classes: Vec<String>,
}

/// What a template is used for. Workers go by the name of their class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target<'a> {
    InfrastructureCluster,
    /// The control plane's template, or that of its Machines.
    ControlPlane,
    Deployment(&'a str),
    Pool(&'a str),
}

/// One entry of `jsonPatches`.
#[derive(Clone, Debug)]
pub(crate) struct Operation {
    pub op: Op,
    /// The entry's `path` field: a JSON pointer into the template.
    pub pointer: String,
    /// An explicit null is no value: Go decodes it to a nil pointer.
    pub value: Option<Value>,
    /// Whether `valueFrom` is there, even with nothing in it.
    pub has_value_from: bool,
    pub variable: Option<String>,
    pub template: Option<String>,
    /// Where the entry is in the class.
    pub path: FieldPath,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Add,
    Replace,
    Remove,
}

impl<'a> Target<'a> {
    pub fn worker(kind: WorkerKind, class: &'a str) -> Self {
        match kind {
            WorkerKind::Deployment => Self::Deployment(class),
            WorkerKind::Pool => Self::Pool(class),
        }
    }
}

impl Patch {
    pub fn selects(&self, template: &TemplateRef, target: Target) -> bool {
        self.definitions.iter().any(|it| it.selector.matches(&template.api_version, &template.kind, target))
    }

    /// The handler that it names for the hook.
    pub fn handler(&self, hook: Hook) -> Option<&str> {
        let external = self.external.as_ref()?;
        let name = match hook {
            Hook::DiscoverVariables => &external.discover,
            Hook::GeneratePatches => &external.generate,
            Hook::ValidateTopology => &external.validate,
            _ => return None,
        };
        name.as_deref().filter(|name| !name.is_empty())
    }

    pub(super) fn read(patch: Cursor) -> Result<Self, FieldError> {
        let external = patch.object("external")?;
        Ok(Self {
            name: patch.text("name")?.into(),
            enabled_if: patch.optional_text("enabledIf")?.map(String::from),
            definitions: patch.items("definitions")?.into_iter().map(Definition::read).collect::<Result<_, _>>()?,
            external: external.value.is_object().then(|| External::read(&external)).transpose()?,
            path: patch.path,
        })
    }
}

impl External {
    fn read(external: &Cursor) -> Result<Self, FieldError> {
        let extension = |v1beta2, v1beta1| {
            external.optional_text(external.either(v1beta2, v1beta1)).map(|name| name.map(String::from))
        };
        Ok(Self {
            generate: extension("generatePatchesExtension", "generateExtension")?,
            validate: extension("validateTopologyExtension", "validateExtension")?,
            discover: external.optional_text("discoverVariablesExtension")?.map(String::from),
            settings: external.value["settings"].clone(),
        })
    }
}

impl Definition {
    fn read(definition: Cursor) -> Result<Self, FieldError> {
        Ok(Self {
            selector: Selector::read(&definition.object("selector")?)?,
            json_patches: definition
                .items("jsonPatches")?
                .into_iter()
                .map(Operation::read)
                .collect::<Result<_, _>>()?,
            path: definition.path,
        })
    }
}

impl Selector {
    fn read(selector: &Cursor) -> Result<Self, FieldError> {
        let names = |dotted| selector.texts(dotted).map(|names| names.into_iter().map(String::from).collect());
        Ok(Self {
            api_version: selector.text("apiVersion")?.into(),
            kind: selector.text("kind")?.into(),
            infrastructure_cluster: selector.flag("matchResources.infrastructureCluster")?,
            control_plane: selector.flag("matchResources.controlPlane")?,
            deployment_classes: names("matchResources.machineDeploymentClass.names")?,
            pool_classes: names("matchResources.machinePoolClass.names")?,
        })
    }

    /// The names of worker classes, each of which may start or end with `*`.
    pub fn worker_classes(&self, kind: WorkerKind) -> &[String] {
        match kind {
            WorkerKind::Deployment => &self.deployment_classes,
            WorkerKind::Pool => &self.pool_classes,
        }
    }

    pub fn matches(&self, api_version: &str, kind: &str, target: Target) -> bool {
        let lists = |patterns: &[String], class| patterns.iter().any(|pattern| Self::name_matches(pattern, class));
        self.api_version == api_version
            && self.kind == kind
            && match target {
                Target::InfrastructureCluster => self.infrastructure_cluster,
                Target::ControlPlane => self.control_plane,
                Target::Deployment(class) => lists(&self.deployment_classes, class),
                Target::Pool(class) => lists(&self.pool_classes, class),
            }
    }

    pub fn name_matches(pattern: &str, class: &str) -> bool {
        pattern == class
            || pattern.strip_prefix('*').is_some_and(|suffix| class.ends_with(suffix))
            || pattern.strip_suffix('*').is_some_and(|prefix| class.starts_with(prefix))
    }
}

impl Operation {
    fn read(operation: Cursor) -> Result<Self, FieldError> {
        let op = match operation.text("op")? {
            "add" => Op::Add,
            "replace" => Op::Replace,
            "remove" => Op::Remove,
            other => {
                let issue = operation.issue(&INVALID_PATCH_OPERATION, "op", format!("{other:?} is not an operation"));
                let suggestion = closest(other, ["add", "replace", "remove"]);
                return Err(issue.help("a class may use add, replace and remove").did_you_mean(suggestion));
            }
        };
        Ok(Self {
            op,
            pointer: operation.text("path")?.into(),
            value: Some(&operation.value["value"]).filter(|value| !value.is_null()).cloned(),
            has_value_from: operation.has("valueFrom"),
            variable: operation.optional_text("valueFrom.variable")?.map(String::from),
            template: operation.optional_text("valueFrom.template")?.map(String::from),
            path: operation.path,
        })
    }
}
