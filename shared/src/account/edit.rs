//! What happens to one object, field by field.

use std::sync::Arc;

use capi_check_schema::path::{FieldPath, Step};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::provider;
use crate::base::json::Json;
use crate::base::kinds::{BOOTSTRAP_GROUP, DEPLOYMENT, EXTENSION_CONFIG, Kind, SECRET};
use crate::base::labels;
use crate::load::api::convert::ApiVersion;
use crate::load::api::go_types::{self, Shape, is_own_kind};
use crate::load::before_after::{ApiObject, BeforeAfter};
use crate::load::controller_flags;
use crate::load::diff::{self, Difference};
use crate::load::extensions::{SERVICE, may_serve};
use crate::load::installation::Role;
use crate::load::manifest::Object;
use crate::rollout::secret_content;
use crate::topology::Patched;

/// Fields that the API server or an injector fills in, within the lists of a Deployment or a webhook configuration.
const BUILT_IN_DEFAULTS: &str = "apiVersion defaultMode divisor imagePullPolicy terminationMessagePath \
    terminationMessagePolicy protocol scheme resources failureThreshold successThreshold periodSeconds timeoutSeconds \
    caBundle port scope failurePolicy matchPolicy reinvocationPolicy namespaceSelector objectSelector";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Event {
    Added,
    /// It is written, and the state may have left it out: it is of a kind that is seldom saved with Cluster API's.
    Unseen,
    Edited,
    Removed,
}

pub(super) struct Edit<'a> {
    pub kind: Kind<'a>,
    pub name: &'a str,
    pub event: Event,
    /// Its latest version. Absent for what a topology is yet to write.
    pub object: Option<&'a Arc<Object>>,
    /// What an edited object becomes.
    pub resource: Option<ApiObject>,
    /// What it was, if it is stored.
    previous: Option<ApiObject>,
    /// The single values that differ in an edited object.
    pub fields: Vec<Difference>,
    /// Whether the change is planned as an upgrade of Cluster API itself.
    pub is_in_upgrade: bool,
    /// What of an extension it is, where the topology asks that extension about the edit.
    pub asked: Option<Asked>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Asked {
    /// Its ExtensionConfig, and the build that runs answers.
    Settings,
    /// Its ExtensionConfig or Deployment, and the user's address leads to the new build.
    Build,
}

fn asked(states: BeforeAfter, object: &Object) -> Option<Asked> {
    let answers = &states.installation.answers;
    match object.group_kind() {
        EXTENSION_CONFIG if answers.is_at_url(object.name()) => Some(Asked::Build),
        EXTENSION_CONFIG if answers.consults(object.name()) => Some(Asked::Settings),
        DEPLOYMENT if matches!(provider::role_of(object), None | Some(Role::Extension)) => {
            let configs = states.before.of_kind(EXTENSION_CONFIG).iter();
            let served: Vec<_> = configs.filter(|config| may_serve(states.before, object, config)).collect();
            (!served.is_empty() && served.iter().all(|config| answers.is_at_url(config.name()))).then_some(Asked::Build)
        }
        _ => None,
    }
}

/// The latest version of each object that is added, edited or removed.
pub(super) fn changed_objects(states: BeforeAfter<'_>) -> Vec<&Arc<Object>> {
    let written = states.after.all().par_iter().filter(|object| states.is_edited(object));
    let removed = states.before.all().par_iter().filter(|object| states.after.counterpart(object).is_none());
    let removed_unseen = states.after.lost().par_iter().filter(|object| states.before.counterpart(object).is_none());
    written.chain(removed).chain(removed_unseen).collect()
}

impl<'a> Edit<'a> {
    pub fn provider_role(&self) -> Option<Role> {
        provider::role_of(self.object?)
    }

    pub fn of_stored(states: BeforeAfter, object: &'a Arc<Object>) -> Self {
        let (kind, name) = (object.group_kind(), object.name());
        let whole = |event| Self {
            kind,
            name,
            event,
            object: Some(object),
            resource: None,
            previous: None,
            fields: Vec::new(),
            is_in_upgrade: !states.installation.upgrade.steps.is_empty(),
            asked: asked(states, object),
        };
        match (states.before.counterpart(object), states.after.counterpart(object)) {
            (_, None) => whole(Event::Removed),
            (None, _) if provider::may_run_already(states, object) => whole(Event::Unseen),
            (None, _) if states.is_from_manifests() || kind.is_cluster_api() => whole(Event::Added),
            (None, _) => whole(Event::Unseen),
            (Some(old), Some(new)) => {
                let (old, new) = (states.read(old), states.read(new));
                let mut contents = [content(&old), content(&new)];
                if kind == DEPLOYMENT && provider::role_of(object).is_some() {
                    contents.iter_mut().for_each(drop_tuning_flags);
                }
                let mut fields = diff::leaves(diff::between(&contents[0], &contents[1]));
                fields.retain(|field| !is_built_in_default(kind, field));
                Self { resource: Some(new), previous: Some(old), fields, ..whole(Event::Edited) }
            }
        }
    }

    pub fn of_generated(Patched { resource, differences, .. }: &'a Patched) -> Self {
        Self {
            kind: resource.kind(),
            name: resource.name(),
            event: Event::Edited,
            object: None,
            resource: Some(resource.clone()),
            previous: None,
            fields: diff::leaves(differences.clone()),
            is_in_upgrade: false,
            asked: None,
        }
    }

    /// Whether this is one of Cluster API's own kinds, and our tables of its spec lack the field.
    pub fn is_beyond_our_tables(&self, path: &FieldPath) -> bool {
        let (Some(shape), Some(resource)) = (go_types::spec_of(self.kind), &self.resource) else { return false };
        let Some(within) = path.strip_prefix(&FieldPath::of("spec")) else { return false };
        // A path into a variable leaves out `value`, so it names no field that the object has.
        let mut versions = self.previous.iter().chain([resource]);
        !has_field(shape, within.steps(), version_of(resource)) && versions.any(|it| path.get(&it.value).is_some())
    }
}

/// kubectl merges the lists of built-in kinds item by item, where we replace them and so lose what the server filled in.
fn is_built_in_default(kind: Kind, field: &Difference) -> bool {
    // The server fills in most of a Service, and none of that chooses its Pods.
    if kind == SERVICE {
        return field.to.is_none() && !names(&field.path).contains(&"selector");
    }
    let is_built_in = kind == DEPLOYMENT || kind.group == provider::ADMISSION_GROUP;
    let is_default = |name: &&str| BUILT_IN_DEFAULTS.split_whitespace().any(|default| default == *name);
    is_built_in && field.to.is_none() && names(&field.path).last().is_some_and(is_default)
}

fn version_of(resource: &ApiObject) -> ApiVersion {
    ApiVersion::of(resource.api_version()).unwrap_or(ApiVersion::V1Beta2)
}

fn has_field(shape: Shape, steps: &[Step], version: ApiVersion) -> bool {
    let Some((step, rest)) = steps.split_first() else { return true };
    let inner = match (shape, step) {
        (Shape::Any, _) => return true,
        (Shape::Struct(_), Step::Field(name) | Step::Key(name)) => shape.field(name, version).map(|field| field.shape),
        _ => shape.element(),
    };
    inner.is_some_and(|inner| has_field(inner, rest, version))
}

/// What controllers see of an object, with one spelling for each meaning.
fn content(resource: &ApiObject) -> Value {
    let mut content = go_types::decoded(&resource.value, version_of(resource));
    content.set_at("metadata", written_metadata(&resource.value));
    // Not so for a provider's kind: to drop an empty `spec` removes what its controller has written there.
    if is_own_kind(&resource.value) {
        content.set_if_absent("spec", json!({}));
    }
    if resource.kind() == SECRET {
        content.set_at("data", secret_content(&resource.value));
        content.take_at("stringData");
    }
    content
}

fn drop_tuning_flags(deployment: &mut Value) {
    let containers = deployment.at_mut("spec.template.spec.containers").and_then(Value::as_array_mut);
    containers.into_iter().flatten().for_each(controller_flags::drop_tuning);
}

/// The part of `metadata` that people write, with no section that may be either empty or absent.
pub(super) fn written_metadata(object: &Value) -> Value {
    let metadata = &object["metadata"];
    json!({
        "labels": metadata["labels"].as_object().cloned().unwrap_or_default(),
        "annotations": labels::without_records(&metadata["annotations"]),
        "finalizers": metadata.items_at("finalizers"),
        "ownerReferences": metadata.items_at("ownerReferences"),
    })
}

/// The names on a path, where an index has none.
pub(super) fn names(path: &FieldPath) -> Vec<&str> {
    path.steps()
        .iter()
        .map(|step| match step {
            Step::Field(name) | Step::Key(name) => name.as_str(),
            Step::Index(_) => "",
        })
        .collect()
}

/// Whether objects of the kind do nothing until a Cluster, an owner or a Machine refers to them.
pub(super) fn is_named_by_contract(kind: Kind) -> bool {
    let suffixes = ["Cluster", "Machine", "MachinePool", "ControlPlane", "Template"];
    kind.group == BOOTSTRAP_GROUP
        || (kind.is_cluster_api() && suffixes.iter().any(|suffix| kind.name.ends_with(suffix)))
}
